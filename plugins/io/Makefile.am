plugin_LTLIBRARIES += modules/loaders.la
modules_loaders_la_SOURCES = \
	plugins/io/loaders/loader.c \
	plugins/io/loaders/loader.h \
	plugins/io/loaders/module.c \
	plugins/io/loaders/obj.c
modules_loaders_la_LIBADD = $(MODULE_LIBS)

plugin_LTLIBRARIES += modules/display.la
modules_display_la_SOURCES = plugins/io/display.c
modules_display_la_LIBADD = $(MODULE_LIBS)
