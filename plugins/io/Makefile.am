plugin_LTLIBRARIES += modules/loaders.la
modules_loaders_la_SOURCES = \
	plugins/io/loaders/gmsh.c \
	plugins/io/loaders/loader.c \
	plugins/io/loaders/loader.h \
	plugins/io/loaders/module.c \
	plugins/io/loaders/numbers.c \
	plugins/io/loaders/numbers.h \
	plugins/io/loaders/obj.c \
	plugins/io/loaders/off.c \
	plugins/io/loaders/ply.c \
	plugins/io/loaders/spheres.c \
	plugins/io/loaders/stl.c \
	plugins/io/loaders/vtk.h \
	plugins/io/loaders/vtk_bytes.c \
	plugins/io/loaders/vtk_bytes.h \
	plugins/io/loaders/vtk_cells.c \
	plugins/io/loaders/vtk_legacy.c \
	plugins/io/loaders/vtk_xml.c \
	plugins/io/loaders/xsp.c
modules_loaders_la_LIBADD = $(MODULE_LIBS) $(XML_LIBS) $(ZLIB_LIBS)
modules_loaders_la_CPPFLAGS = $(AM_CPPFLAGS) $(XML_CFLAGS) $(ZLIB_CFLAGS)

plugin_LTLIBRARIES += modules/display.la
modules_display_la_SOURCES = plugins/io/display.c
modules_display_la_LIBADD = $(MODULE_LIBS)

plugin_LTLIBRARIES += modules/playback.la
modules_playback_la_SOURCES = \
	plugins/io/playback/module.c \
	plugins/io/playback/playback.h \
	plugins/io/playback/read.c \
	plugins/io/playback/write.c
modules_playback_la_LIBADD = $(MODULE_LIBS) $(ZLIB_LIBS)
modules_playback_la_CPPFLAGS = $(AM_CPPFLAGS) $(ZLIB_CFLAGS)
