# Each module is one job. Those with hot loops have a second entry under AVX2, from the same sources.
AM_LDFLAGS = -module -avoid-version -Wl,--version-script=$(srcdir)/plugins/module.sym -Wl,--gc-sections
MODULE_LIBS = $(LINK_TOOLKIT) libabut.la $(LIBM)
AVX2_LIBS = $(LINK_AVX2_TOOLKIT) $(MODULE_LIBS)
EXTRA_DIST += plugins/module.sym

avx2dir = $(plugindir)/avx2
plugin_LTLIBRARIES =
avx2_LTLIBRARIES =

include plugins/broad/Makefile.am
include plugins/constraints/Makefile.am
include plugins/continuous/Makefile.am
include plugins/forces/Makefile.am
include plugins/granular/Makefile.am
include plugins/groups/Makefile.am
include plugins/io/Makefile.am
include plugins/joints/Makefile.am
include plugins/laws/Makefile.am
include plugins/loops/Makefile.am
include plugins/mechanics/Makefile.am
include plugins/medium/Makefile.am
include plugins/mpi/Makefile.am
include plugins/narrow/Makefile.am
include plugins/planar/Makefile.am
include plugins/probes/Makefile.am
include plugins/response/Makefile.am
include plugins/shapes/Makefile.am
include plugins/solvers/Makefile.am
include plugins/topology/Makefile.am
