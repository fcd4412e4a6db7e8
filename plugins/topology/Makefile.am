plugin_LTLIBRARIES += modules/topology.la
modules_topology_la_SOURCES = \
	plugins/topology/embed.c \
	plugins/topology/lattice.c \
	plugins/topology/lattice.h \
	plugins/topology/mappings.c \
	plugins/topology/meshes.c \
	plugins/topology/module.c \
	plugins/topology/regular_grid.c \
	plugins/topology/sparse_grid.c \
	plugins/topology/topology.h \
	plugins/topology/voxels.c
modules_topology_la_LIBADD = $(MODULE_LIBS)
