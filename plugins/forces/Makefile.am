plugin_LTLIBRARIES += modules/springs.la
modules_springs_la_SOURCES = \
	plugins/forces/springs/bending.c \
	plugins/forces/springs/listed.c \
	plugins/forces/springs/mesh_springs.c \
	plugins/forces/springs/module.c \
	plugins/forces/springs/springs.c \
	plugins/forces/springs/springs.h
modules_springs_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/springs.la
modules_avx2_springs_la_SOURCES = $(modules_springs_la_SOURCES)
modules_avx2_springs_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_springs_la_LIBADD = $(AVX2_LIBS)
endif

plugin_LTLIBRARIES += modules/loads.la
modules_loads_la_SOURCES = \
	plugins/forces/loads/constant.c \
	plugins/forces/loads/gravity.c \
	plugins/forces/loads/loads.h \
	plugins/forces/loads/module.c \
	plugins/forces/loads/obstacles.c \
	plugins/forces/loads/points.c \
	plugins/forces/loads/rest_springs.c
modules_loads_la_LIBADD = $(MODULE_LIBS)

plugin_LTLIBRARIES += modules/elasticity.la
modules_elasticity_la_SOURCES = \
	plugins/forces/elasticity/corotation.h \
	plugins/forces/elasticity/elements.c \
	plugins/forces/elasticity/elements.h \
	plugins/forces/elasticity/energies.c \
	plugins/forces/elasticity/energies.h \
	plugins/forces/elasticity/frames.c \
	plugins/forces/elasticity/hexahedra.c \
	plugins/forces/elasticity/hyperelastic.c \
	plugins/forces/elasticity/isotropic.c \
	plugins/forces/elasticity/isotropic.h \
	plugins/forces/elasticity/material.c \
	plugins/forces/elasticity/module.c \
	plugins/forces/elasticity/packing.c \
	plugins/forces/elasticity/packing.h \
	plugins/forces/elasticity/simplex.c \
	plugins/forces/elasticity/simplex.h \
	plugins/forces/elasticity/simplex_fields.c \
	plugins/forces/elasticity/spectral.c \
	plugins/forces/elasticity/spectral.h
modules_elasticity_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/elasticity.la
modules_avx2_elasticity_la_SOURCES = $(modules_elasticity_la_SOURCES)
modules_avx2_elasticity_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_elasticity_la_LIBADD = $(AVX2_LIBS)
endif
