plugin_LTLIBRARIES += modules/granular.la
modules_granular_la_SOURCES = \
	plugins/granular/ball_list.c \
	plugins/granular/balls.c \
	plugins/granular/balls.h \
	plugins/granular/bodies.c \
	plugins/granular/checkpoint/bodies.c \
	plugins/granular/checkpoint/contacts.c \
	plugins/granular/domain.c \
	plugins/granular/domain.h \
	plugins/granular/grains.h \
	plugins/granular/hardening.h \
	plugins/granular/images.c \
	plugins/granular/implicit.c \
	plugins/granular/law.h \
	plugins/granular/laws.c \
	plugins/granular/loop.c \
	plugins/granular/motion.c \
	plugins/granular/neighbours.c \
	plugins/granular/order.c \
	plugins/granular/other_laws.c \
	plugins/granular/release.c \
	plugins/granular/restitution.c \
	plugins/granular/seams.c \
	plugins/granular/shape_list.c \
	plugins/granular/shapes.c \
	plugins/granular/shapes.h \
	plugins/granular/sinking.c \
	plugins/granular/sizes.c \
	plugins/granular/solver.c \
	plugins/granular/speeds.c \
	plugins/granular/spread/balance.c \
	plugins/granular/spread/ghosts.c \
	plugins/granular/spread/history.c \
	plugins/granular/spread/migration.c \
	plugins/granular/spread/parcels.c \
	plugins/granular/spread/spread.h \
	plugins/granular/spread/start.c \
	plugins/granular/spread/sums.c \
	plugins/granular/springs.c \
	plugins/granular/stability.c \
	plugins/granular/stepping.c \
	plugins/granular/stiffness.c \
	plugins/granular/tools.c \
	plugins/granular/touches.c
modules_granular_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/granular.la
modules_avx2_granular_la_SOURCES = $(modules_granular_la_SOURCES)
modules_avx2_granular_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_granular_la_LIBADD = $(AVX2_LIBS)
endif
