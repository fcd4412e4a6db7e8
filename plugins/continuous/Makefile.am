plugin_LTLIBRARIES += modules/continuous.la
modules_continuous_la_SOURCES = \
	plugins/continuous/ccd.h \
	plugins/continuous/colliders.c \
	plugins/continuous/energy.c \
	plugins/continuous/meshes.c \
	plugins/continuous/module.c \
	plugins/continuous/paths.c \
	plugins/continuous/rows.c \
	plugins/continuous/search.c \
	plugins/continuous/solids.c \
	plugins/continuous/strain.c \
	plugins/continuous/zones.c
modules_continuous_la_LIBADD = $(MODULE_LIBS)
