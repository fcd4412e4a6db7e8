# It lies in a folder of its own, so that MPI is loaded only by a run on several ranks. MPI cannot be unloaded.
teamdir = $(plugindir)/team
team_LTLIBRARIES =
if HAVE_MPI
team_LTLIBRARIES += modules/team/mpi.la
modules_team_mpi_la_SOURCES = plugins/mpi/messages.c plugins/mpi/module.c plugins/mpi/ranks.h plugins/mpi/regions.c
modules_team_mpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS) $(ZOLTAN_CFLAGS)
modules_team_mpi_la_LIBADD = $(MODULE_LIBS) $(ZOLTAN_LIBS) $(MPI_LIBS)
modules_team_mpi_la_LDFLAGS = $(AM_LDFLAGS) -Wl,-z,nodelete
endif
