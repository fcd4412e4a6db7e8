plugin_LTLIBRARIES += modules/springs.la
modules_springs_la_SOURCES = \
	plugins/forces/springs/mesh_springs.c \
	plugins/forces/springs/module.c \
	plugins/forces/springs/springs.c \
	plugins/forces/springs/springs.h
modules_springs_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/springs.la
modules_avx2_springs_la_SOURCES = $(modules_springs_la_SOURCES)
modules_avx2_springs_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_springs_la_LIBADD = $(AVX2_LIBS)
endif
