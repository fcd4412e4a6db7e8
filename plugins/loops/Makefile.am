plugin_LTLIBRARIES += modules/loops.la
modules_loops_la_SOURCES = plugins/loops/loops.c
modules_loops_la_LIBADD = $(MODULE_LIBS)
