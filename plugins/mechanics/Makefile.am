plugin_LTLIBRARIES += modules/mechanics.la
modules_mechanics_la_SOURCES = \
	plugins/mechanics/barycentric_mapping.c \
	plugins/mechanics/identity_mapping.c \
	plugins/mechanics/lists.c \
	plugins/mechanics/mass_properties.c \
	plugins/mechanics/mass_properties.h \
	plugins/mechanics/mechanical_object.c \
	plugins/mechanics/mechanics.h \
	plugins/mechanics/mesh_mass.c \
	plugins/mechanics/module.c \
	plugins/mechanics/rigid_mapping.c \
	plugins/mechanics/shape_mass.c \
	plugins/mechanics/subset_mapping.c \
	plugins/mechanics/transform_engine.c \
	plugins/mechanics/uniform_inertia.c \
	plugins/mechanics/uniform_mass.c
modules_mechanics_la_LIBADD = $(MODULE_LIBS)
