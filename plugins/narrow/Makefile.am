plugin_LTLIBRARIES += modules/hierarchy.la
modules_hierarchy_la_SOURCES = \
	plugins/narrow/hierarchy/fit.c \
	plugins/narrow/hierarchy/hierarchy.c \
	plugins/narrow/hierarchy/search.c \
	plugins/narrow/hierarchy/volumes.h
modules_hierarchy_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/hierarchy.la
modules_avx2_hierarchy_la_SOURCES = $(modules_hierarchy_la_SOURCES)
modules_avx2_hierarchy_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_hierarchy_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/intersection.la
modules_intersection_la_SOURCES = \
	plugins/narrow/intersection/cones.c \
	plugins/narrow/intersection/cull.h \
	plugins/narrow/intersection/features.h \
	plugins/narrow/intersection/methods.c \
	plugins/narrow/intersection/methods.h \
	plugins/narrow/intersection/proximity.c \
	plugins/narrow/intersection/triangles.c
modules_intersection_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/intersection.la
modules_avx2_intersection_la_SOURCES = $(modules_intersection_la_SOURCES)
modules_avx2_intersection_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_intersection_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/exact.la
modules_exact_la_SOURCES = \
	plugins/narrow/exact/box_round.c \
	plugins/narrow/exact/boxes.c \
	plugins/narrow/exact/buried.c \
	plugins/narrow/exact/exact.h \
	plugins/narrow/exact/faces.c \
	plugins/narrow/exact/mesh_sphere.c \
	plugins/narrow/exact/meshes.c \
	plugins/narrow/exact/meshes.h \
	plugins/narrow/exact/method.c \
	plugins/narrow/exact/round.c \
	plugins/narrow/exact/shells.c \
	plugins/narrow/exact/surface.c \
	plugins/narrow/exact/surface.h
modules_exact_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/exact.la
modules_avx2_exact_la_SOURCES = $(modules_exact_la_SOURCES)
modules_avx2_exact_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_exact_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/common_plane.la
modules_common_plane_la_SOURCES = \
	plugins/narrow/polyhedra/common_plane.c \
	plugins/narrow/polyhedra/features.c \
	plugins/narrow/polyhedra/features.h
modules_common_plane_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/common_plane.la
modules_avx2_common_plane_la_SOURCES = $(modules_common_plane_la_SOURCES)
modules_avx2_common_plane_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_common_plane_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/vclip.la
modules_vclip_la_SOURCES = \
	plugins/narrow/polyhedra/vclip.c \
	plugins/narrow/polyhedra/features.c \
	plugins/narrow/polyhedra/features.h
modules_vclip_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/vclip.la
modules_avx2_vclip_la_SOURCES = $(modules_vclip_la_SOURCES)
modules_avx2_vclip_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_vclip_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/implicit.la
modules_implicit_la_SOURCES = \
	plugins/narrow/implicit/colliders.c \
	plugins/narrow/implicit/convex.c \
	plugins/narrow/implicit/depth.c \
	plugins/narrow/implicit/manifold.c \
	plugins/narrow/implicit/module.c \
	plugins/narrow/implicit/nodes.c \
	plugins/narrow/implicit/pair_query.h
modules_implicit_la_LIBADD = $(MODULE_LIBS)
