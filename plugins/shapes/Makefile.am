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
	plugins/shapes/sphere.c \
	plugins/shapes/terrain/grid.c \
	plugins/shapes/terrain/model.c \
	plugins/shapes/terrain/png.c \
	plugins/shapes/terrain/terrain.h
modules_shapes_la_LIBADD = $(MODULE_LIBS) $(PNG_LIBS)
modules_shapes_la_CPPFLAGS = $(AM_CPPFLAGS)
if HAVE_PNG
modules_shapes_la_CPPFLAGS += -DWITH_PNG $(PNG_CFLAGS)
endif
if AVX2
avx2_LTLIBRARIES += modules/avx2/shapes.la
modules_avx2_shapes_la_SOURCES = $(modules_shapes_la_SOURCES)
modules_avx2_shapes_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_shapes_la_CPPFLAGS = $(modules_shapes_la_CPPFLAGS)
modules_avx2_shapes_la_LIBADD = $(AVX2_LIBS) $(PNG_LIBS)
endif

plugin_LTLIBRARIES += modules/plane.la
modules_plane_la_SOURCES = \
	plugins/shapes/plane/collide.c \
	plugins/shapes/plane/model.c \
	plugins/shapes/plane/patch.c \
	plugins/shapes/plane/plane.h
modules_plane_la_LIBADD = $(MODULE_LIBS)

if HAVE_QHULL
plugin_LTLIBRARIES += modules/hull.la
modules_hull_la_SOURCES = \
	plugins/shapes/hull/hull.h \
	plugins/shapes/hull/model.c \
	plugins/shapes/hull/module.c \
	plugins/shapes/hull/outlines.c \
	plugins/shapes/hull/parts/collide.c \
	plugins/shapes/hull/parts/cuts.c \
	plugins/shapes/hull/parts/errors.c \
	plugins/shapes/hull/parts/model.c \
	plugins/shapes/hull/parts/parts.h \
	plugins/shapes/hull/parts/piece.c \
	plugins/shapes/hull/parts/piece.h \
	plugins/shapes/hull/parts/split.c \
	plugins/shapes/hull/polyhedron.c \
	plugins/shapes/hull/shape.c \
	plugins/shapes/hull/qhull.c
modules_hull_la_LIBADD = $(MODULE_LIBS) -lqhull_r
if AVX2
avx2_LTLIBRARIES += modules/avx2/hull.la
modules_avx2_hull_la_SOURCES = $(modules_hull_la_SOURCES)
modules_avx2_hull_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_hull_la_LIBADD = $(AVX2_LIBS) -lqhull_r
endif
endif

plugin_LTLIBRARIES += modules/smooth.la
modules_smooth_la_SOURCES = \
	plugins/shapes/smooth/ellipsoid.c \
	plugins/shapes/smooth/enclosing.c \
	plugins/shapes/smooth/module.c \
	plugins/shapes/smooth/newton.c \
	plugins/shapes/smooth/pairs.c \
	plugins/shapes/smooth/smooth.h \
	plugins/shapes/smooth/superquadric.c \
	plugins/shapes/smooth/table.c
modules_smooth_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/smooth.la
modules_avx2_smooth_la_SOURCES = $(modules_smooth_la_SOURCES)
modules_avx2_smooth_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_smooth_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/harmonic.la
modules_harmonic_la_SOURCES = \
	plugins/shapes/harmonic/grain.c \
	plugins/shapes/harmonic/harmonic.h \
	plugins/shapes/harmonic/model.c \
	plugins/shapes/harmonic/series.c \
	plugins/shapes/harmonic/sources.c
modules_harmonic_la_LIBADD = $(MODULE_LIBS)

plugin_LTLIBRARIES += modules/field.la
modules_field_la_SOURCES = \
	plugins/shapes/field/bricks.c \
	plugins/shapes/field/contour.c \
	plugins/shapes/field/field.h \
	plugins/shapes/field/formula.c \
	plugins/shapes/field/model.c
modules_field_la_LIBADD = $(MODULE_LIBS)
