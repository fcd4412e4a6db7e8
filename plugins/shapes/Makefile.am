plugin_LTLIBRARIES += modules/shapes.la
modules_shapes_la_SOURCES = \
	plugins/shapes/box.c \
	plugins/shapes/capsule.c \
	plugins/shapes/cylinder/cylinder.h \
	plugins/shapes/cylinder/model.c \
	plugins/shapes/cylinder/pairs.c \
	plugins/shapes/cylinder/rims.c \
	plugins/shapes/mesh.c \
	plugins/shapes/module.c \
	plugins/shapes/shapes.h \
	plugins/shapes/simplex.c \
	plugins/shapes/sphere.c
modules_shapes_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/shapes.la
modules_avx2_shapes_la_SOURCES = $(modules_shapes_la_SOURCES)
modules_avx2_shapes_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_shapes_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/plane.la
modules_plane_la_SOURCES = \
	plugins/shapes/plane/model.c \
	plugins/shapes/plane/patch.c \
	plugins/shapes/plane/plane.h \
	plugins/shapes/plane/touch.c
modules_plane_la_LIBADD = $(MODULE_LIBS)

if HAVE_QHULL
plugin_LTLIBRARIES += modules/hull.la
modules_hull_la_SOURCES = \
	plugins/shapes/hull/hull.h \
	plugins/shapes/hull/model.c \
	plugins/shapes/hull/outlines.c \
	plugins/shapes/hull/qhull.c
modules_hull_la_LIBADD = $(MODULE_LIBS) -lqhull_r
if AVX2
avx2_LTLIBRARIES += modules/avx2/hull.la
modules_avx2_hull_la_SOURCES = $(modules_hull_la_SOURCES)
modules_avx2_hull_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_hull_la_LIBADD = $(AVX2_LIBS) -lqhull_r
endif
endif
