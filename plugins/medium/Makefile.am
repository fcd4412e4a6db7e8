plugin_LTLIBRARIES += modules/medium.la
modules_medium_la_SOURCES = \
	plugins/medium/clump.c \
	plugins/medium/clump.h \
	plugins/medium/contacts.c \
	plugins/medium/fill.c \
	plugins/medium/grid.c \
	plugins/medium/grid.h \
	plugins/medium/lattice.c \
	plugins/medium/library.c \
	plugins/medium/markup.c \
	plugins/medium/markup.h \
	plugins/medium/measured.c \
	plugins/medium/medium.h \
	plugins/medium/module.c \
	plugins/medium/outline.c \
	plugins/medium/packing.c \
	plugins/medium/packing.h \
	plugins/medium/placement.c \
	plugins/medium/portable.c \
	plugins/medium/portable.h \
	plugins/medium/region.c \
	plugins/medium/region.h \
	plugins/medium/roots.c \
	plugins/medium/scatter.c \
	plugins/medium/share.c \
	plugins/medium/sink.c \
	plugins/medium/sizes.c \
	plugins/medium/sizes.h \
	plugins/medium/source.c \
	plugins/medium/spare.c \
	plugins/medium/stock.c \
	plugins/medium/stock.h \
	plugins/medium/writer.c
# A fused multiply and add would make a seed give other grains on some machines.
modules_medium_la_CFLAGS = $(AM_CFLAGS) -ffp-contract=off
modules_medium_la_LIBADD = $(MODULE_LIBS)
