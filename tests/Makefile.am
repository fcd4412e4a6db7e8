EXTRA_DIST += tests/baseline.sh tests/install.sh tests/installed tests/stranger tests/verify.sh

test_support = tests/fixture.h tests/main.c tests/penalties.h tests/proxies.h tests/support.c tests/support.h
TEST_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS) -DSOURCE_FOLDER='"$(abs_srcdir)"' -DBUILD_FOLDER='"$(abs_builddir)"'
TEST_LIBS = libabut.la libabut-toolkit.a $(CHECK_LIBS) $(LIBM)

if HAVE_CHECK
check_PROGRAMS += tests/core_suites tests/plugin_suites
TESTS += tests/baseline.sh $(SUITES)
check-local:
if !HAVE_GMP
	@echo "SKIP: tests/core/predicates.c, which compares with GMP"
endif
if !HAVE_HDF5
	@echo "SKIP: the tests of checkpoints, which need HDF5"
endif
if !HAVE_MPI
	@echo "SKIP: tests/core/ranks.c, which needs ./bootstrap --mpi"
endif
if !HAVE_PNG
	@echo "SKIP: tests/plugins/picture.c and height_pictures.c, which need libpng"
endif
if !HAVE_QHULL
	@echo "SKIP: the tests of hulls, since ConvexCollisionModel is not built without Qhull"
endif
if !HAVE_SUITESPARSE
	@echo "SKIP: tests/plugins/direct.c and supernodal.c, since SparseLDLSolver is not built without SuiteSparse"
endif
else
check-local:
	@echo "The test suites need Check 0.15 or later; install it and run configure again." >&2; exit 1
endif
TESTS += tests/verify.sh tests/install.sh
EXTRA_DIST += tests/series.py tests/series.sh
TESTS += tests/series.sh
EXTRA_DIST += tests/page tests/page.sh
TESTS += tests/page.sh

# Each source file of tests is a job, so `make -j check` uses every core.
SUITES = $(core_tests) $(plugin_tests)
TEST_EXTENSIONS = .sh .c
C_LOG_COMPILER = $(srcdir)/tests/suite.sh
EXTRA_DIST += tests/suite.sh
# Two jobs run alone, after those that are listed here. Installing links the modules again, and moves the build tree's
# aside meanwhile. A rank that waits yields its core to any other job, and then crawls.
SCRIPT_LOGS = tests/verify.log tests/page.log tests/series.log
shared_logs = $(SCRIPT_LOGS)
if HAVE_CHECK
SCRIPT_LOGS += tests/baseline.log
shared_logs += $(core_tests:.c=.log) $(plugin_tests:.c=.log)
endif
tests/install.log: $(shared_logs) $(ranks_log)
AM_TESTS_ENVIRONMENT = export MAKE='$(MAKE)' CC='$(CC)' CFLAGS='$(CFLAGS)' bindir='$(bindir)' libdir='$(libdir)';

core_tests = \
	tests/core/advice.c \
	tests/core/bodies.c \
	tests/core/changes.c \
	tests/core/command.c \
	tests/core/dialect.c \
	tests/core/edits.c \
	tests/core/exact.c \
	tests/core/extensions.c \
	tests/core/faults.c \
	tests/core/figures.c \
	tests/core/files.c \
	tests/core/graph.c \
	tests/core/limits.c \
	tests/core/memory.c \
	tests/core/proximity.c \
	tests/core/rays.c \
	tests/core/results.c \
	tests/core/rigs.c \
	tests/core/runtime.c \
	tests/core/schema.c \
	tests/core/stillness.c \
	tests/core/threads.c \
	tests/core/tree.c \
	tests/fuzz/replay.c
tests_core_suites_SOURCES = $(test_support) $(core_tests) \
	tests/core/hosts.h \
	tests/core/rigs.h \
	tests/core/shell.h \
	tests/fuzz/targets.c \
	tests/fuzz/targets.h \
	tests/queries.h \
	tests/resumable.h
EXTRA_DIST += tests/fuzz/corpus tests/fuzz/fuzzer.c tests/fuzz/run.sh
tests_core_suites_CFLAGS = $(TEST_CFLAGS) $(XML_CFLAGS) -pthread
tests_core_suites_LDADD = $(TEST_LIBS) $(XML_LIBS)
if HAVE_GMP
core_tests += tests/core/predicates.c
tests_core_suites_LDADD += -lgmp
endif
EXTRA_DIST += tests/checkpoints
if HAVE_HDF5
core_tests += tests/core/checkpoints.c
tests_core_suites_SOURCES += tests/fuzz/forgery.c
tests_core_suites_CFLAGS += -DWITH_HDF5 $(HDF5_CFLAGS)
tests_core_suites_LDADD += $(HDF5_LIBS)
endif
if HAVE_MPI
tests_core_suites_SOURCES += tests/core/ranks.c
if HAVE_CHECK
SUITES += tests/core/ranks.c
tests/core/ranks.log: $(shared_logs)
ranks_log = tests/core/ranks.log
endif
endif
tests_core_suites_LDFLAGS = -no-install

plugin_tests = \
	tests/plugins/broad.c \
	tests/plugins/caches.c \
	tests/plugins/constraints.c \
	tests/plugins/continuous.c \
	tests/plugins/cylinders.c \
	tests/plugins/defaults.c \
	tests/plugins/depths.c \
	tests/plugins/elasticity.c \
	tests/plugins/exact.c \
	tests/plugins/fields.c \
	tests/plugins/formats.c \
	tests/plugins/grain_impacts.c \
	tests/plugins/grain_kinds.c \
	tests/plugins/grain_laws.c \
	tests/plugins/grain_loop.c \
	tests/plugins/grain_seams.c \
	tests/plugins/grain_stiffness.c \
	tests/plugins/groups.c \
	tests/plugins/guarded_solids.c \
	tests/plugins/harmonics.c \
	tests/plugins/height_fields.c \
	tests/plugins/hyperelasticity.c \
	tests/plugins/integrators.c \
	tests/plugins/intersection.c \
	tests/plugins/joints.c \
	tests/plugins/loaders.c \
	tests/plugins/loads.c \
	tests/plugins/machines.c \
	tests/plugins/mappings.c \
	tests/plugins/masses.c \
	tests/plugins/mechanics.c \
	tests/plugins/mixtures.c \
	tests/plugins/overlaps.c \
	tests/plugins/own_solvers.c \
	tests/plugins/plane.c \
	tests/plugins/pipeline_joints.c \
	tests/plugins/pivots.c \
	tests/plugins/planar_bodies.c \
	tests/plugins/planar_gaps.c \
	tests/plugins/planar_states.c \
	tests/plugins/planar_zones.c \
	tests/plugins/holding.c \
	tests/plugins/ordinary.c \
	tests/plugins/playback.c \
	tests/plugins/urdf.c \
	tests/plugins/medium.c \
	tests/plugins/probes.c \
	tests/plugins/replay.c \
	tests/plugins/rigid.c \
	tests/plugins/rigid_joints.c \
	tests/plugins/response.c \
	tests/plugins/shape_mass.c \
	tests/plugins/seams.c \
	tests/plugins/resting.c \
	tests/plugins/smooth.c \
	tests/plugins/soft_crossings.c \
	tests/plugins/soft_forces.c \
	tests/plugins/springs.c \
	tests/plugins/stress.c \
	tests/plugins/topology.c \
	tests/plugins/volumes.c
tests_plugin_suites_SOURCES = $(test_support) $(plugin_tests) \
	tests/plugins/derivatives.c \
	tests/plugins/derivatives.h \
	tests/plugins/grains.h \
	tests/plugins/mesh_files.c \
	tests/plugins/mesh_files.h \
	tests/plugins/ovals.c \
	tests/plugins/ovals.h \
	tests/plugins/untuned.h \
	tests/plugins/rings.c \
	tests/plugins/rings.h \
	tests/plugins/reference.c \
	tests/plugins/reference.h \
	tests/plugins/jointed.h \
	tests/plugins/soft.h \
	tests/plugins/solids.c \
	tests/plugins/solids.h
if HAVE_PNG
plugin_tests += tests/plugins/height_pictures.c tests/plugins/picture.c
endif
if HAVE_QHULL
qhull_tests = -DWITH_QHULL
plugin_tests += \
	tests/plugins/floors.c \
	tests/plugins/hull.c \
	tests/plugins/mesh_pairs.c \
	tests/plugins/sinking.c \
	tests/plugins/sleeping.c \
	tests/plugins/parts.c \
	tests/plugins/polyhedra.c
tests_plugin_suites_SOURCES += \
	tests/plugins/clouds.c \
	tests/plugins/clouds.h \
	tests/plugins/grounds.c \
	tests/plugins/grounds.h
endif
if HAVE_SUITESPARSE
plugin_tests += tests/plugins/direct.c tests/plugins/supernodal.c
endif
tests_plugin_suites_CFLAGS = $(TEST_CFLAGS) $(PNG_CFLAGS) $(ZLIB_CFLAGS) $(qhull_tests)
tests_plugin_suites_LDADD = $(TEST_LIBS) $(PNG_LIBS) $(ZLIB_LIBS)
tests_plugin_suites_LDFLAGS = -no-install

# The suites that `make races` draws on.
EXTRA_PROGRAMS = tests/threaded_suites
CLEANFILES += tests/threaded_suites
tests_threaded_suites_SOURCES = $(test_support) tests/core/bodies.c tests/core/runtime.c tests/core/threads.c \
	tests/plugins/direct.c tests/plugins/parts.c tests/plugins/picture.c tests/plugins/solids.c \
	tests/plugins/supernodal.c
tests_threaded_suites_CFLAGS = $(tests_plugin_suites_CFLAGS) -pthread
tests_threaded_suites_LDADD = $(tests_plugin_suites_LDADD)
tests_threaded_suites_LDFLAGS = -no-install

# Each of these builds Abut again, with other flags, in a folder of its own.
.PHONY: coverage races
EXTRA_DIST += tests/coverage.sh tests/races.sh
coverage races:
	MAKEFLAGS= $(srcdir)/tests/$@.sh "$(abs_builddir)/for-$@"
