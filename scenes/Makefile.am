dist_pkgdata_DATA = \
	scenes/arm.scn \
	scenes/ball.scn \
	scenes/belt.scn \
	scenes/bin.scn \
	scenes/bowl.scn \
	scenes/bullet.scn \
	scenes/cart.scn \
	scenes/chain.scn \
	scenes/cloth.scn \
	scenes/core.scn \
	scenes/die.scn \
	scenes/dominoes.scn \
	scenes/drum.scn \
	scenes/ellipsoids.scn \
	scenes/groups.scn \
	scenes/heap.scn \
	scenes/hopper.scn \
	scenes/jelly.xml \
	scenes/membrane.scn \
	scenes/organ.scn \
	scenes/planar.scn \
	scenes/ragdoll.scn \
	scenes/repose.scn \
	scenes/ribbon.scn \
	scenes/ring.xml \
	scenes/rules.scn \
	scenes/sieve.scn \
	scenes/silo.scn \
	scenes/sleeper.scn \
	scenes/spinning.scn \
	scenes/stack.scn \
	scenes/start.scn \
	scenes/tool.scn \
	scenes/track.scn \
	scenes/triaxial.scn \
	scenes/tube.scn \
	scenes/tumble.scn \
	scenes/wagon.scn

meshdir = $(pkgdatadir)/mesh
dist_mesh_DATA = scenes/mesh/bracket.obj scenes/mesh/funnel.obj scenes/mesh/octahedron.obj scenes/mesh/organ.obj scenes/mesh/ring.obj scenes/mesh/silo.obj

robotsdir = $(pkgdatadir)/robots
dist_robots_DATA = scenes/robots/arm.urdf

objectsdir = $(pkgdatadir)/Objects
dist_objects_DATA = scenes/Objects/CGImplicit.xml scenes/Objects/CGImplicitSolver.xml

pipelinesdir = $(pkgdatadir)/pipelines
dist_pipelines_DATA = scenes/pipelines/granular.xml scenes/pipelines/rigid.xml scenes/pipelines/soft.xml
