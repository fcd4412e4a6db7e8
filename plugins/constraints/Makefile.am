plugin_LTLIBRARIES += modules/constraints.la
modules_constraints_la_SOURCES = \
	plugins/constraints/bilateral.c \
	plugins/constraints/box_roi.c \
	plugins/constraints/constraints.h \
	plugins/constraints/fixed.c \
	plugins/constraints/linear_movement.c \
	plugins/constraints/module.c \
	plugins/constraints/path.c \
	plugins/constraints/projective.c \
	plugins/constraints/region.c \
	plugins/constraints/timed_movement.c \
	plugins/constraints/vibration.c
modules_constraints_la_LIBADD = $(MODULE_LIBS)
