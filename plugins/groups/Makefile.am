plugin_LTLIBRARIES += modules/groups.la
modules_groups_la_SOURCES = plugins/groups/connected.c
modules_groups_la_LIBADD = $(MODULE_LIBS)
