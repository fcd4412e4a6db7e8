plugin_LTLIBRARIES += modules/joints.la
modules_joints_la_SOURCES = \
	plugins/joints/axial.c \
	plugins/joints/distance.c \
	plugins/joints/fixed.c \
	plugins/joints/gear.c \
	plugins/joints/joints.h \
	plugins/joints/module.c \
	plugins/joints/probe.c \
	plugins/joints/rows.c \
	plugins/joints/spherical.c
modules_joints_la_LIBADD = $(MODULE_LIBS)
