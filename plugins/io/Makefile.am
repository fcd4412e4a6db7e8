plugin_LTLIBRARIES += modules/loaders.la
modules_loaders_la_SOURCES = \
	plugins/io/loaders/faces.c \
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

plugin_LTLIBRARIES += modules/urdf.la
modules_urdf_la_SOURCES = \
	plugins/io/urdf/bodies.c \
	plugins/io/urdf/elements.c \
	plugins/io/urdf/kinematics.c \
	plugins/io/urdf/module.c \
	plugins/io/urdf/overlaps.c \
	plugins/io/urdf/paths.c \
	plugins/io/urdf/read.c \
	plugins/io/urdf/urdf.h
modules_urdf_la_LIBADD = $(MODULE_LIBS) $(XML_LIBS)
modules_urdf_la_CPPFLAGS = $(AM_CPPFLAGS) $(XML_CFLAGS)

if HAVE_ASSIMP
plugin_LTLIBRARIES += modules/assimp.la
modules_assimp_la_SOURCES = plugins/io/loaders/assimp.c plugins/io/loaders/faces.c plugins/io/loaders/loader.c
modules_assimp_la_LIBADD = $(MODULE_LIBS) $(DL_LIBS)
modules_assimp_la_CPPFLAGS = $(AM_CPPFLAGS) $(ASSIMP_CFLAGS) -DASSIMP_SONAME='"$(ASSIMP_SONAME)"'
endif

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

if HAVE_PNG
plugin_LTLIBRARIES += modules/picture.la
modules_picture_la_SOURCES = \
	plugins/io/picture/camera.c \
	plugins/io/picture/instances.c \
	plugins/io/picture/module.c \
	plugins/io/picture/picture.h \
	plugins/io/picture/raster.c \
	plugins/io/picture/shade.c
modules_picture_la_LIBADD = $(MODULE_LIBS) $(PNG_LIBS)
modules_picture_la_CPPFLAGS = $(AM_CPPFLAGS) $(PNG_CFLAGS)
endif

plugin_LTLIBRARIES += modules/series.la
modules_series_la_SOURCES = \
	plugins/io/series/bonds.c \
	plugins/io/series/dataset.c \
	plugins/io/series/elements.c \
	plugins/io/series/folder.c \
	plugins/io/series/folder.h \
	plugins/io/series/frames.c \
	plugins/io/series/module.c \
	plugins/io/series/series.h
modules_series_la_LIBADD = $(MODULE_LIBS) $(ZLIB_LIBS)
modules_series_la_CPPFLAGS = $(AM_CPPFLAGS) $(ZLIB_CFLAGS)

replay_page = \
	plugins/io/replay/page/page.html \
	plugins/io/replay/page/page.css \
	plugins/io/replay/page/packet.js \
	plugins/io/replay/page/recording.js \
	plugins/io/replay/page/colours.js \
	plugins/io/replay/page/batch.js \
	plugins/io/replay/page/bodies.js \
	plugins/io/replay/page/overlays.js \
	plugins/io/replay/page/camera.js \
	plugins/io/replay/page/stage.js \
	plugins/io/replay/page/panel.js \
	plugins/io/replay/page/plots.js \
	plugins/io/replay/page/probes.js \
	plugins/io/replay/page/player.js
EXTRA_DIST += plugins/io/replay/embed.sh $(replay_page)
CLEANFILES += replay_page.c
replay_page.c: plugins/io/replay/embed.sh $(replay_page) Makefile
	$(AM_V_GEN)(cd $(srcdir) && $(SHELL) plugins/io/replay/embed.sh '$(THREE_FOLDER)' $(replay_page)) >$@.new && mv $@.new $@

plugin_LTLIBRARIES += modules/replay.la
modules_replay_la_SOURCES = \
	plugins/io/replay/collisions.c \
	plugins/io/replay/module.c \
	plugins/io/replay/packet.c \
	plugins/io/replay/packet.h \
	plugins/io/replay/page.c \
	plugins/io/replay/poses.c \
	plugins/io/replay/readings.c \
	plugins/io/replay/replay.h \
	plugins/io/replay/scene.c \
	plugins/io/replay/series.c \
	plugins/io/replay/tracks.c
nodist_modules_replay_la_SOURCES = replay_page.c
modules_replay_la_LIBADD = $(MODULE_LIBS) $(ZLIB_LIBS)
modules_replay_la_CPPFLAGS = $(AM_CPPFLAGS) $(ZLIB_CFLAGS)

# HDF5 brings many libraries with it, so this lies in a folder of its own and is loaded only when it is wanted.
storedir = $(plugindir)/store
store_LTLIBRARIES =
if HAVE_HDF5
store_LTLIBRARIES += modules/store/hdf5.la
modules_store_hdf5_la_SOURCES = plugins/io/store/module.c plugins/io/store/seal.c plugins/io/store/store.h
modules_store_hdf5_la_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CFLAGS) $(ZLIB_CFLAGS)
modules_store_hdf5_la_LIBADD = $(MODULE_LIBS) $(HDF5_LIBS) $(ZLIB_LIBS)
modules_store_hdf5_la_LDFLAGS = $(AM_LDFLAGS) -Wl,-z,nodelete
endif
