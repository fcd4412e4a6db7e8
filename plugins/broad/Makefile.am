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
