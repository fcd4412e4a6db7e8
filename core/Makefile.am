pkginclude_HEADERS = \
	core/include/abut/abut.h \
	core/include/abut/advice.h \
	core/include/abut/base.h \
	core/include/abut/body.h \
	core/include/abut/bulk.h \
	core/include/abut/checkpoint.h \
	core/include/abut/closest.h \
	core/include/abut/component.h \
	core/include/abut/containers.h \
	core/include/abut/context.h \
	core/include/abut/convex.h \
	core/include/abut/detection.h \
	core/include/abut/draft.h \
	core/include/abut/dynamics.h \
	core/include/abut/edit.h \
	core/include/abut/exact.h \
	core/include/abut/figure.h \
	core/include/abut/implicit.h \
	core/include/abut/intersector.h \
	core/include/abut/layout.h \
	core/include/abut/model.h \
	core/include/abut/nest.h \
	core/include/abut/observer.h \
	core/include/abut/output.h \
	core/include/abut/plugin.h \
	core/include/abut/probe.h \
	core/include/abut/query.h \
	core/include/abut/recorder.h \
	core/include/abut/response.h \
	core/include/abut/runtime.h \
	core/include/abut/scene.h \
	core/include/abut/sheet.h \
	core/include/abut/solid.h \
	core/include/abut/state.h \
	core/include/abut/stress.h \
	core/include/abut/system.h \
	core/include/abut/team.h \
	core/include/abut/text.h \
	core/include/abut/topology.h \
	core/include/abut/travel.h \
	core/include/abut/tree.h \
	core/include/abut/vec.h

# The toolkit uses only the public headers. The AVX2 builds of the plugins link a copy of their own.
toolkit_sources = \
	core/toolkit/anchor.c \
	core/toolkit/blocks.c \
	core/toolkit/bulk.c \
	core/toolkit/clip.c \
	core/toolkit/closest.c \
	core/toolkit/directions.c \
	core/toolkit/epa.c \
	core/toolkit/facet.c \
	core/toolkit/forces.c \
	core/toolkit/forces.h \
	core/toolkit/gjk.c \
	core/toolkit/manifold.c \
	core/toolkit/manifold.h \
	core/toolkit/mapped.c \
	core/toolkit/mapped.h \
	core/toolkit/minkowski.h \
	core/toolkit/operator.c \
	core/toolkit/patch.c \
	core/toolkit/seams.c \
	core/toolkit/seams.h \
	core/toolkit/slices.c \
	core/toolkit/slices.h \
	core/toolkit/spin.c \
	core/toolkit/system.c \
	core/toolkit/tree.c

lib_LTLIBRARIES = libabut.la
libabut_la_SOURCES = \
	core/advice/adviser.c \
	core/advice/adviser.h \
	core/advice/convergence.c \
	core/advice/pace.c \
	core/advice/stiffness.c \
	core/base/containers.c \
	core/base/heap.c \
	core/base/heap.h \
	core/base/formats.c \
	core/base/output.c \
	core/base/paths.c \
	core/base/paths.h \
	core/base/parallel.c \
	core/base/scratch.c \
	core/base/words.c \
	core/base/words.h \
	core/checkpoint/archive.h \
	core/checkpoint/checkpoint.c \
	core/checkpoint/components.c \
	core/checkpoint/contents.c \
	core/checkpoint/identity.c \
	core/checkpoint/shelves.c \
	core/checkpoint/tables.c \
	core/collision/advice.c \
	core/collision/bounds.c \
	core/collision/contacts.c \
	core/collision/crossings.c \
	core/collision/doubt.c \
	core/collision/ghosts.c \
	core/collision/impulses.c \
	core/collision/model.c \
	core/collision/narrow.c \
	core/collision/neighbours.c \
	core/collision/obstacles.c \
	core/collision/obstacles.h \
	core/collision/pairs.c \
	core/collision/pipeline.c \
	core/collision/pipeline.h \
	core/collision/redetection.c \
	core/collision/respond.c \
	core/collision/stages.c \
	core/collision/weld.c \
	core/edit/carry.c \
	core/edit/edit.c \
	core/edit/edit.h \
	core/edit/tree.c \
	core/figure/figures.c \
	core/figure/measure.c \
	core/figure/surface.c \
	core/figure/surface.h \
	core/host/bodies.c \
	core/host/displaced.c \
	core/host/draft.c \
	core/host/events.c \
	core/host/families.c \
	core/host/host.h \
	core/host/stresses.c \
	core/plugin/context.c \
	core/plugin/context.h \
	core/plugin/folders.c \
	core/plugin/loader.c \
	core/plugin/optional.c \
	core/plugin/registry.c \
	core/query/distance.c \
	core/query/query.h \
	core/query/rays.c \
	core/query/strike.c \
	core/scene/attributes.c \
	core/scene/builtin.c \
	core/scene/component.c \
	core/scene/dialect.c \
	core/scene/element.h \
	core/scene/graph.c \
	core/scene/include.c \
	core/scene/input.c \
	core/scene/input.h \
	core/scene/lacking.c \
	core/scene/links.c \
	core/scene/load.c \
	core/scene/markup.c \
	core/scene/markup.h \
	core/scene/observers.c \
	core/scene/probes.c \
	core/scene/probes.h \
	core/scene/recording.c \
	core/scene/report.c \
	core/scene/scene.h \
	core/scene/step.c \
	core/scene/swap.c \
	core/scene/text.c \
	core/scene/values.c \
	core/scene/writers.c \
	core/scene/xml.c \
	core/state/centre.c \
	core/state/drive.c \
	core/state/layout.c \
	core/state/mechanics.h \
	core/state/motion.c \
	core/state/planar.c \
	core/state/state.c \
	core/state/systems.c \
	core/state/ties.c \
	core/team/membership.c \
	core/team/roll.c \
	core/team/rows.c \
	core/team/routing.c \
	core/team/routing.h \
	core/team/states.c \
	core/team/team.h \
	core/team/twin.c \
	core/toolkit/cfl.c \
	core/toolkit/closed.c \
	core/toolkit/crossing.c \
	core/toolkit/extent.c \
	core/toolkit/rates.c \
	core/toolkit/impact.c \
	core/toolkit/mesh_file.c \
	core/toolkit/nest.c \
	core/toolkit/nodes.c \
	core/toolkit/predicates.c \
	core/toolkit/sheet.c \
	core/toolkit/sheet_numbers.c \
	core/toolkit/sheet_numbers.h \
	core/toolkit/slide.c \
	core/toolkit/surface.c \
	core/toolkit/topology.c \
	$(toolkit_sources)
libabut_la_CPPFLAGS = $(AM_CPPFLAGS) -iquote $(srcdir)/core $(XML_CFLAGS) \
	-DABUT_LIBDIR='"$(libdir)"' -DABUT_DATADIR='"$(pkgdatadir)"'
libabut_la_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS) -pthread -fno-semantic-interposition
libabut_la_LIBADD = $(XML_LIBS) $(UNISTRING_LIBS) $(LTDL_LIBS) $(LIBM)
libabut_la_LDFLAGS = -version-info 1:0:0 -Wl,--version-script=$(srcdir)/core/libabut.sym -Wl,-Bsymbolic-functions
EXTRA_libabut_la_DEPENDENCIES = core/libabut.sym
EXTRA_DIST += core/libabut.sym

if AVX2
noinst_LTLIBRARIES += libtoolkit_avx2.la
libtoolkit_avx2_la_SOURCES = $(toolkit_sources)
libtoolkit_avx2_la_CFLAGS = $(AVX2_CFLAGS) -ffunction-sections
libtoolkit_avx2_la_LDFLAGS =
endif

bin_PROGRAMS += abut
abut_SOURCES = \
	core/cli/cli.h \
	core/cli/commands.c \
	core/cli/compare.c \
	core/cli/console.c \
	core/cli/decompose.c \
	core/cli/distance.c \
	core/cli/help.c \
	core/cli/inspect.c \
	core/cli/launch.c \
	core/cli/loading.c \
	core/cli/main.c \
	core/cli/new.c \
	core/cli/options.c \
	core/cli/records.c \
	core/cli/reference.c \
	core/cli/run.c \
	core/cli/saving.c \
	core/cli/schema.c \
	core/cli/verify/broad.c \
	core/cli/verify/command.c \
	core/cli/verify/pairs.c \
	core/cli/verify/reference.c \
	core/cli/verify/specimens.c \
	core/cli/verify/trial.c \
	core/cli/verify/verify.h
abut_LDADD = libabut.la $(LIBM)
abut_LDFLAGS = -Wl,-rpath,'$$ORIGIN/../lib'

nodist_man1_MANS = abut.1
CLEANFILES += abut.1 completions/abut
abut.1: abut$(EXEEXT)
	$(AM_V_GEN)./abut help manual >$@.partial && mv $@.partial $@

completiondir = $(datadir)/bash-completion/completions
nodist_completion_DATA = completions/abut
EXTRA_DIST += core/cli/completion.sh
completions/abut: core/cli/completion.sh
	$(AM_V_GEN)$(MKDIR_P) completions && cp $(srcdir)/core/cli/completion.sh $@

.PHONY: reference
reference: all
	ABUT_PLUGIN_PATH= ./abut components --markdown $(srcdir)/doc

# The released ABI on x86-64, which a later release may only add to.
.PHONY: abi-check abi-record
EXTRA_DIST += core/libabut.abi tests/abi.sh
CLEANFILES += libabut.abi
libabut.abi: libabut.la $(pkginclude_HEADERS)
	$(AM_V_GEN)$(srcdir)/tests/abi.sh .libs/libabut.so $(CC) >$@.partial && mv $@.partial $@
abi-check: libabut.abi
	abidiff --no-added-syms $(srcdir)/core/libabut.abi libabut.abi
abi-record: libabut.abi
	cp libabut.abi $(srcdir)/core/libabut.abi
