plugin_LTLIBRARIES += modules/probes.la
modules_probes_la_SOURCES = \
	plugins/probes/bonds.c \
	plugins/probes/coordination.c \
	plugins/probes/field.c \
	plugins/probes/flow.c \
	plugins/probes/grains.c \
	plugins/probes/histogram.c \
	plugins/probes/module.c \
	plugins/probes/periodic.c \
	plugins/probes/pieces.c \
	plugins/probes/porosity.c \
	plugins/probes/probes.h \
	plugins/probes/rattlers.c \
	plugins/probes/region.c \
	plugins/probes/shares.c \
	plugins/probes/track.c \
	plugins/probes/walls.c
modules_probes_la_LIBADD = $(MODULE_LIBS)
