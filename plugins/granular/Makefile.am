plugin_LTLIBRARIES += modules/granular.la
modules_granular_la_SOURCES = \
	plugins/granular/balls/balls.h \
	plugins/granular/balls/forces.c \
	plugins/granular/balls/geometry.h \
	plugins/granular/balls/list.c \
	plugins/granular/balls/offers.c \
	plugins/granular/balls/offers.h \
	plugins/granular/balls/records.c \
	plugins/granular/balls/report.c \
	plugins/granular/bodies.c \
	plugins/granular/cement/cement.h \
	plugins/granular/cement/component.c \
	plugins/granular/cement/forces.c \
	plugins/granular/cement/making.c \
	plugins/granular/checkpoint/bodies.c \
	plugins/granular/checkpoint/contacts.c \
	plugins/granular/contact_points.c \
	plugins/granular/decomp/balance.c \
	plugins/granular/decomp/decomp.h \
	plugins/granular/decomp/ghosts.c \
	plugins/granular/decomp/history.c \
	plugins/granular/decomp/migration.c \
	plugins/granular/decomp/packing.c \
	plugins/granular/decomp/start.c \
	plugins/granular/decomp/sums.c \
	plugins/granular/domain.c \
	plugins/granular/grains.h \
	plugins/granular/held.c \
	plugins/granular/images.c \
	plugins/granular/implicit.c \
	plugins/granular/joint_steps.c \
	plugins/granular/joints.c \
	plugins/granular/joints.h \
	plugins/granular/kinematic.c \
	plugins/granular/law.h \
	plugins/granular/laws.c \
	plugins/granular/loop.c \
	plugins/granular/motion.c \
	plugins/granular/neighbours.c \
	plugins/granular/order.c \
	plugins/granular/other_laws.c \
	plugins/granular/overlap.c \
	plugins/granular/release.c \
	plugins/granular/saved.c \
	plugins/granular/seams.c \
	plugins/granular/servo.c \
	plugins/granular/shape_list.c \
	plugins/granular/shapes.c \
	plugins/granular/shapes.h \
	plugins/granular/sizes.c \
	plugins/granular/skin.c \
	plugins/granular/solver.c \
	plugins/granular/speeds.c \
	plugins/granular/stability.c \
	plugins/granular/stepping.c \
	plugins/granular/stiffness.c
modules_granular_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/granular.la
modules_avx2_granular_la_SOURCES = $(modules_granular_la_SOURCES)
modules_avx2_granular_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_granular_la_LIBADD = $(AVX2_LIBS)
endif
