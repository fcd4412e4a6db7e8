plugin_LTLIBRARIES += modules/brute_force.la
modules_brute_force_la_SOURCES = plugins/broad/brute_force.c
modules_brute_force_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/brute_force.la
modules_avx2_brute_force_la_SOURCES = $(modules_brute_force_la_SOURCES)
modules_avx2_brute_force_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_brute_force_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/incremental_sap.la
modules_incremental_sap_la_SOURCES = plugins/broad/incremental_sap.c
modules_incremental_sap_la_LIBADD = $(MODULE_LIBS)

plugin_LTLIBRARIES += modules/spatial.la
modules_spatial_la_SOURCES = \
	plugins/broad/spatial/aabb_tree.c \
	plugins/broad/spatial/cells.c \
	plugins/broad/spatial/cells.h \
	plugins/broad/spatial/direct_sap.c \
	plugins/broad/spatial/forest.c \
	plugins/broad/spatial/forest.h \
	plugins/broad/spatial/still.c \
	plugins/broad/spatial/still.h \
	plugins/broad/spatial/hierarchical_grid.c \
	plugins/broad/spatial/linked_cells.c \
	plugins/broad/spatial/module.c \
	plugins/broad/spatial/obstacles.c \
	plugins/broad/spatial/obstacles.h \
	plugins/broad/spatial/partition.c \
	plugins/broad/spatial/rows.c \
	plugins/broad/spatial/rows.h \
	plugins/broad/spatial/sap_narrow.c \
	plugins/broad/spatial/spatial.h \
	plugins/broad/spatial/uniform_grid.c
modules_spatial_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/spatial.la
modules_avx2_spatial_la_SOURCES = $(modules_spatial_la_SOURCES)
modules_avx2_spatial_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_spatial_la_LIBADD = $(AVX2_LIBS)
endif
