plugin_LTLIBRARIES += modules/integrators.la
modules_integrators_la_SOURCES = plugins/solvers/integrators.c
modules_integrators_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/integrators.la
modules_avx2_integrators_la_SOURCES = $(modules_integrators_la_SOURCES)
modules_avx2_integrators_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_integrators_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/conjugate_gradient.la
modules_conjugate_gradient_la_SOURCES = plugins/solvers/conjugate_gradient.c
modules_conjugate_gradient_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/conjugate_gradient.la
modules_avx2_conjugate_gradient_la_SOURCES = $(modules_conjugate_gradient_la_SOURCES)
modules_avx2_conjugate_gradient_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_conjugate_gradient_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/multipliers.la
modules_multipliers_la_SOURCES = \
	plugins/solvers/cholesky.h \
	plugins/solvers/multipliers/coupled.c \
	plugins/solvers/multipliers/coupling.c \
	plugins/solvers/multipliers/factored.c \
	plugins/solvers/multipliers/gauss_seidel.c \
	plugins/solvers/multipliers/module.c \
	plugins/solvers/multipliers/problem.c \
	plugins/solvers/multipliers/problem.h \
	plugins/solvers/multipliers/projection.c \
	plugins/solvers/multipliers/redundant.c \
	plugins/solvers/multipliers/rows.c \
	plugins/solvers/multipliers/solvers.c \
	plugins/solvers/multipliers/uncoupled.c
modules_multipliers_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/multipliers.la
modules_avx2_multipliers_la_SOURCES = $(modules_multipliers_la_SOURCES)
modules_avx2_multipliers_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_multipliers_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/rigid.la
modules_rigid_la_SOURCES = \
	plugins/solvers/rigid/batches.c \
	plugins/solvers/rigid/bodies.c \
	plugins/solvers/rigid/exact/exact.h \
	plugins/solvers/rigid/exact/joints.c \
	plugins/solvers/rigid/exact/motion.c \
	plugins/solvers/rigid/exact/newton.c \
	plugins/solvers/rigid/exact/skyline.c \
	plugins/solvers/rigid/forces.c \
	plugins/solvers/rigid/groups.c \
	plugins/solvers/rigid/impacts.c \
	plugins/solvers/rigid/islands.c \
	plugins/solvers/rigid/joints.c \
	plugins/solvers/rigid/joints.h \
	plugins/solvers/rigid/levers.c \
	plugins/solvers/rigid/linearise.c \
	plugins/solvers/rigid/linkages.c \
	plugins/solvers/rigid/manifolds.c \
	plugins/solvers/rigid/pace/choice.c \
	plugins/solvers/rigid/pace/joints.c \
	plugins/solvers/rigid/pace/loads.c \
	plugins/solvers/rigid/pace/ordering.c \
	plugins/solvers/rigid/pace/pace.h \
	plugins/solvers/rigid/pace/spans.c \
	plugins/solvers/rigid/rest.c \
	plugins/solvers/rigid/rigid.h \
	plugins/solvers/rigid/rolling.c \
	plugins/solvers/rigid/schedule.c \
	plugins/solvers/rigid/sleep.c \
	plugins/solvers/rigid/soft/colour.c \
	plugins/solvers/rigid/soft/gyroscopic.c \
	plugins/solvers/rigid/soft/joints.c \
	plugins/solvers/rigid/soft/motion.c \
	plugins/solvers/rigid/soft/packs.c \
	plugins/solvers/rigid/soft/pin_sweep.c \
	plugins/solvers/rigid/soft/pins.c \
	plugins/solvers/rigid/soft/pins.h \
	plugins/solvers/rigid/soft/soft.h \
	plugins/solvers/rigid/soft/sweep.c \
	plugins/solvers/rigid/solver.c \
	plugins/solvers/rigid/travel.c
modules_rigid_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/rigid.la
modules_avx2_rigid_la_SOURCES = $(modules_rigid_la_SOURCES)
modules_avx2_rigid_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_rigid_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/soft.la
modules_soft_la_SOURCES = \
	plugins/solvers/soft/bodies.c \
	plugins/solvers/soft/checkpoint.c \
	plugins/solvers/soft/constraints.c \
	plugins/solvers/soft/detection/candidates.c \
	plugins/solvers/soft/detection/colliders.c \
	plugins/solvers/soft/detection/detection.h \
	plugins/solvers/soft/detection/fans.c \
	plugins/solvers/soft/detection/fat_boxes.c \
	plugins/solvers/soft/detection/features.c \
	plugins/solvers/soft/detection/features.h \
	plugins/solvers/soft/detection/grazes.c \
	plugins/solvers/soft/detection/intersection.c \
	plugins/solvers/soft/detection/meshes.c \
	plugins/solvers/soft/detection/search.c \
	plugins/solvers/soft/detection/skin.c \
	plugins/solvers/soft/detection/slabs.c \
	plugins/solvers/soft/detection/solids.c \
	plugins/solvers/soft/detection/tangles.c \
	plugins/solvers/soft/detection/touching.c \
	plugins/solvers/soft/jacobian.c \
	plugins/solvers/soft/joints.c \
	plugins/solvers/soft/kinematic.c \
	plugins/solvers/soft/lagrangian.c \
	plugins/solvers/soft/linear.c \
	plugins/solvers/soft/motion.c \
	plugins/solvers/soft/newton.c \
	plugins/solvers/soft/report.c \
	plugins/solvers/soft/responses.c \
	plugins/solvers/soft/scripted.c \
	plugins/solvers/soft/soft.h \
	plugins/solvers/soft/solver.c \
	plugins/solvers/soft/spurious.c
modules_soft_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/soft.la
modules_avx2_soft_la_SOURCES = $(modules_soft_la_SOURCES)
modules_avx2_soft_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_soft_la_LIBADD = $(AVX2_LIBS)
endif

if HAVE_SUITESPARSE
# CHOLMOD and its BLAS are not linked: direct/libraries.c loads them when they are needed.
DIRECT_CFLAGS = $(OPENMP_CFLAGS) -pthread $(BLAS_FOLDER_FLAG)
DIRECT_LIBS = -lamd -lldl $(DL_LIBS)
plugin_LTLIBRARIES += modules/direct.la
modules_direct_la_SOURCES = \
	plugins/solvers/cholesky.h \
	plugins/solvers/direct/analysis.c \
	plugins/solvers/direct/factor.c \
	plugins/solvers/direct/factor.h \
	plugins/solvers/direct/libraries.c \
	plugins/solvers/direct/libraries.h \
	plugins/solvers/direct/matrix.h \
	plugins/solvers/direct/solver.c \
	plugins/solvers/direct/substitution.c \
	plugins/solvers/direct/supernodal.c \
	plugins/solvers/direct/supernodal.h \
	plugins/solvers/direct/symbolic.c
modules_direct_la_CFLAGS = $(AM_CFLAGS) $(DIRECT_CFLAGS)
modules_direct_la_LIBADD = $(MODULE_LIBS) $(DIRECT_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/direct.la
modules_avx2_direct_la_SOURCES = $(modules_direct_la_SOURCES)
modules_avx2_direct_la_CFLAGS = $(AVX2_CFLAGS) $(DIRECT_CFLAGS)
modules_avx2_direct_la_LIBADD = $(AVX2_LIBS) $(DIRECT_LIBS)
endif
endif
