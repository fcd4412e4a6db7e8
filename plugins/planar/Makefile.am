plugin_LTLIBRARIES += modules/planar.la
modules_planar_la_SOURCES = \
	plugins/planar/circles.c \
	plugins/planar/concave.c \
	plugins/planar/convex.c \
	plugins/planar/manifold.c \
	plugins/planar/manifold.h \
	plugins/planar/module.c \
	plugins/planar/outline.c \
	plugins/planar/outline.h \
	plugins/planar/planar.h \
	plugins/planar/plane_math.h \
	plugins/planar/polygons.c \
	plugins/planar/shapes.c \
	plugins/planar/surfaces.c \
	plugins/planar/walls.c \
	plugins/planar/zone_lines.c \
	plugins/planar/zone_pairs.c \
	plugins/planar/zones.c \
	plugins/planar/zones.h
modules_planar_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/planar.la
modules_avx2_planar_la_SOURCES = $(modules_planar_la_SOURCES)
modules_avx2_planar_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_planar_la_LIBADD = $(AVX2_LIBS)
endif
