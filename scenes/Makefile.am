dist_pkgdata_DATA = scenes/ball.scn scenes/die.scn scenes/groups.scn scenes/jelly.xml scenes/rules.scn scenes/stack.scn

meshdir = $(pkgdatadir)/mesh
dist_mesh_DATA = scenes/mesh/octahedron.obj
