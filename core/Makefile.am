pkginclude_HEADERS = \
	core/include/abut/abut.h \
	core/include/abut/advice.h \
	core/include/abut/base.h \
	core/include/abut/body.h \
	core/include/abut/bvh.h \
	core/include/abut/changes.h \
	core/include/abut/checkpoint.h \
	core/include/abut/closest.h \
	core/include/abut/communicator.h \
	core/include/abut/component.h \
	core/include/abut/constraint.h \
	core/include/abut/containers.h \
	core/include/abut/context.h \
	core/include/abut/convex.h \
	core/include/abut/detection.h \
	core/include/abut/draft.h \
	core/include/abut/drawable.h \
	core/include/abut/dynamics.h \
	core/include/abut/edit.h \
	core/include/abut/exact.h \
	core/include/abut/force.h \
	core/include/abut/groups.h \
	core/include/abut/implicit.h \
	core/include/abut/integrator.h \
	core/include/abut/intersector.h \
	core/include/abut/joint.h \
	core/include/abut/layout.h \
	core/include/abut/linkage.h \
	core/include/abut/manifold.h \
	core/include/abut/mapping.h \
	core/include/abut/model.h \
	core/include/abut/neighbours.h \
	core/include/abut/observer.h \
	core/include/abut/output.h \
	core/include/abut/plugin.h \
	core/include/abut/probe.h \
	core/include/abut/query.h \
	core/include/abut/recorder.h \
	core/include/abut/response.h \
	core/include/abut/runtime.h \
	core/include/abut/scene.h \
	core/include/abut/shape.h \
	core/include/abut/solid.h \
	core/include/abut/state.h \
	core/include/abut/stress.h \
	core/include/abut/system.h \
	core/include/abut/table.h \
	core/include/abut/team.h \
	core/include/abut/text.h \
	core/include/abut/topology.h \
	core/include/abut/travel.h \
	core/include/abut/tree.h \
	core/include/abut/vec.h \
	core/include/abut/words.h
simddir = $(pkgincludedir)/simd
simd_HEADERS = \
	core/include/abut/simd/geometry.h \
	core/include/abut/simd/lanes.h \
	core/include/abut/simd/wide.h

# The toolkit is a static library of algorithms that need nothing private of a scene. The AVX2 builds of the plugins link
# a copy of its hot part that is built for AVX2 too.
hot_toolkit_sources = \
	core/collision/anchor.c \
	core/collision/convex/culling.c \
	core/collision/convex/culling.h \
	core/collision/convex/facet.c \
	core/host/joints.c \
	core/host/linkage.c \
	core/world/joined.c \
	core/collision/convex/manifold.c \
	core/collision/convex/patch.c \
	core/collision/convex/seams.c \
	core/dynamics/linkage/linearise.c \
	core/dynamics/linkage/loads.c \
	core/dynamics/linkage/solve.c \
	core/dynamics/system/blocks.c \
	core/dynamics/system/forces.c \
	core/dynamics/system/operator.c \
	core/dynamics/system/slices.c \
	core/dynamics/system/system.c \
	core/geometry/clip.c \
	core/geometry/closest.c \
	core/geometry/directions.c \
	core/geometry/epa.c \
	core/geometry/free_rotation.c \
	core/geometry/gjk.c \
	core/geometry/mass_properties.c \
	core/geometry/tree.c \
	core/world/anchor.c \
	core/world/mapped.c
other_toolkit_sources = \
	core/base/buckets.c \
	core/base/formats.c \
	core/base/hash_map.c \
	core/base/words.c \
	core/collision/curvature.c \
	core/collision/extent.c \
	core/dynamics/rows.c \
	core/dynamics/system/rates.c \
	core/geometry/bvh.c \
	core/geometry/crossing.c \
	core/geometry/impact.c \
	core/geometry/level_set.c \
	core/geometry/nodes.c \
	core/geometry/predicates.c \
	core/geometry/surface.c \
	core/host/drawables/measure.c \
	core/host/drawables/surface.c \
	core/scene/files/closed.c \
	core/scene/files/cursor.c \
	core/scene/files/mesh.c \
	core/scene/files/table.c \
	core/scene/files/table_numbers.c \
	core/scene/states.c \
	core/world/layout.c \
	core/world/planar.c \
	core/world/state.c \
	core/world/topology.c \
	core/world/topology_change.c
lib_LIBRARIES = libabut-toolkit.a
libabut_toolkit_a_SOURCES = $(hot_toolkit_sources) $(other_toolkit_sources)
libabut_toolkit_a_CPPFLAGS = $(AM_CPPFLAGS) -iquote $(srcdir)/core
libabut_toolkit_a_CFLAGS = $(AM_CFLAGS) -fPIC -ffunction-sections
if AVX2
noinst_LIBRARIES = libtoolkit-avx2.a
libtoolkit_avx2_a_SOURCES = $(hot_toolkit_sources) core/world/convex.c
libtoolkit_avx2_a_CPPFLAGS = $(libabut_toolkit_a_CPPFLAGS)
libtoolkit_avx2_a_CFLAGS = $(AVX2_CFLAGS) -fPIC -ffunction-sections
endif

lib_LTLIBRARIES = libabut.la
libabut_la_SOURCES = \
	core/base/communicator.c \
	core/base/communicator.h \
	core/base/containers.c \
	core/base/context.c \
	core/base/context.h \
	core/base/heap.c \
	core/base/heap.h \
	core/base/output.c \
	core/base/parallel.c \
	core/base/paths.c \
	core/base/paths.h \
	core/base/pointer_map.h \
	core/base/scratch.c \
	core/base/words.h \
	core/collision/bounds.c \
	core/collision/contacts.c \
	core/collision/convex/manifold.h \
	core/collision/convex/seams.h \
	core/collision/crossings.c \
	core/collision/error_bounds.c \
	core/collision/filter.c \
	core/collision/drift.c \
	core/collision/ghosts.c \
	core/collision/rest.c \
	core/collision/impulses.c \
	core/collision/narrow.c \
	core/collision/neighbours.c \
	core/collision/numbering.c \
	core/collision/obstacles.c \
	core/collision/obstacles.h \
	core/collision/pairs.c \
	core/collision/pipeline.c \
	core/collision/pipeline.h \
	core/collision/redetection.c \
	core/collision/responses.c \
	core/collision/routing.c \
	core/collision/routing.h \
	core/collision/weld.c \
	core/dynamics/advice/adviser.c \
	core/dynamics/advice/adviser.h \
	core/dynamics/advice/convergence.c \
	core/dynamics/advice/pace.c \
	core/dynamics/advice/stiffness.c \
	core/dynamics/bonds.c \
	core/dynamics/centre.c \
	core/dynamics/cfl.c \
	core/dynamics/groups.c \
	core/dynamics/mappings.c \
	core/dynamics/mechanics.h \
	core/dynamics/motion.c \
	core/dynamics/pivots.c \
	core/dynamics/planar.c \
	core/dynamics/springs.c \
	core/dynamics/step.c \
	core/dynamics/stillness.c \
	core/dynamics/system/forces.h \
	core/dynamics/system/slices.h \
	core/geometry/approach.h \
	core/geometry/free_rotation.h \
	core/geometry/mesh_pair.c \
	core/geometry/mesh_pair.h \
	core/geometry/minkowski.h \
	core/geometry/obb.h \
	core/geometry/obb_tree.c \
	core/geometry/obb_tree.h \
	core/geometry/penetration.c \
	core/geometry/triangle_pair.c \
	core/geometry/triangle_pair.h \
	core/host/access.c \
	core/host/bodies.c \
	core/host/checkpoint/archive.h \
	core/host/checkpoint/checkpoint.c \
	core/host/checkpoint/components.c \
	core/host/checkpoint/contents.c \
	core/host/checkpoint/identity.c \
	core/host/checkpoint/memory_store.c \
	core/host/checkpoint/tables.c \
	core/host/displaced.c \
	core/host/drawables/drawables.c \
	core/host/drawables/surface.h \
	core/host/edit/apply.c \
	core/host/edit/carry.c \
	core/host/edit/edit.c \
	core/host/edit/edit.h \
	core/host/edit/in_place.c \
	core/host/edit/live.c \
	core/host/edit/reload.c \
	core/host/edit/tree.c \
	core/host/events.c \
	core/host/families.c \
	core/host/host.h \
	core/host/lifetime.c \
	core/host/observers.c \
	core/host/probes.c \
	core/host/probes.h \
	core/host/query/balls.c \
	core/host/query/batch.c \
	core/host/query/colliders.c \
	core/host/query/crossings.c \
	core/host/query/followers.c \
	core/host/query/intersect.c \
	core/host/query/measure.c \
	core/host/query/mesh_solid.c \
	core/host/query/neighbours.c \
	core/host/query/pair.c \
	core/host/query/poses.c \
	core/host/query/proximity.h \
	core/host/query/query.h \
	core/host/query/ray_hit.c \
	core/host/query/rays.c \
	core/host/query/sweep.c \
	core/host/recording.c \
	core/host/replica.c \
	core/host/step.c \
	core/host/stresses.c \
	core/scene/attributes.c \
	core/scene/builtin.c \
	core/scene/checks.c \
	core/scene/component.c \
	core/scene/files/input.c \
	core/scene/files/input.h \
	core/scene/files/table_numbers.h \
	core/scene/files/text.c \
	core/scene/files/writers.c \
	core/scene/draft.c \
	core/scene/expansion.c \
	core/scene/graph.c \
	core/scene/links.c \
	core/scene/lists.c \
	core/scene/load.c \
	core/scene/mappings.c \
	core/scene/models.c \
	core/scene/plugins/context.c \
	core/scene/plugins/folders.c \
	core/scene/plugins/loader.c \
	core/scene/plugins/optional.c \
	core/scene/plugins/registry.c \
	core/scene/plugins/registry.h \
	core/scene/ranks.c \
	core/scene/revisions.c \
	core/scene/scene.h \
	core/scene/stages.c \
	core/scene/swap.c \
	core/scene/systems.c \
	core/scene/values.c \
	core/scene/xml/dialect.c \
	core/scene/xml/include.c \
	core/scene/xml/lacking.c \
	core/scene/xml/markup.c \
	core/scene/xml/markup.h \
	core/scene/xml/xml.c \
	core/world/clock.c \
	core/world/collectives.c \
	core/world/components.c \
	core/world/convex.c \
	core/world/convex.h \
	core/world/dependencies.c \
	core/world/distribution.c \
	core/world/element.c \
	core/world/element.h \
	core/world/mapped.h \
	core/world/memory.c \
	core/world/rank_rows.c \
	core/world/rank_rows.h \
	core/world/report.c \
	core/world/world.h
libabut_la_CPPFLAGS = $(AM_CPPFLAGS) -iquote $(srcdir)/core $(XML_CFLAGS) \
	-DABUT_LIBDIR='"$(libdir)"' -DABUT_DATADIR='"$(pkgdatadir)"'
libabut_la_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS) -pthread -fno-semantic-interposition
libabut_la_LIBADD = $(XML_LIBS) $(UNISTRING_LIBS) $(LTDL_LIBS) $(LIBM)
libabut_la_LDFLAGS = -version-info $(ABI_VERSION):0:0 $(LINK_TOOLKIT) -Wl,-Bsymbolic-functions -Wl,--gc-sections
libabut_la_DEPENDENCIES = libabut-toolkit.a $(noinst_LIBRARIES)
