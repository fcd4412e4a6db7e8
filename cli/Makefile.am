# The command is a host like any other: it sees only the public headers.
bin_PROGRAMS += abut
abut_SOURCES = \
	cli/cli.h \
	cli/commands.c \
	cli/compare.c \
	cli/console.c \
	cli/decompose.c \
	cli/distance.c \
	cli/help.c \
	cli/inspect.c \
	cli/launch.c \
	cli/loading.c \
	cli/main.c \
	cli/new.c \
	cli/options.c \
	cli/radii.c \
	cli/records.c \
	cli/reference.c \
	cli/run.c \
	cli/saving.c \
	cli/schema.c \
	cli/verify/broad.c \
	cli/verify/command.c \
	cli/verify/faces.c \
	cli/verify/forces.c \
	cli/verify/pairs.c \
	cli/verify/reference.c \
	cli/verify/responses.c \
	cli/verify/specimens.c \
	cli/verify/trial.c \
	cli/verify/verify.h
abut_LDADD = libabut.la libabut-toolkit.a $(LIBM)
abut_LDFLAGS = -Wl,-rpath,'$$ORIGIN/../lib'

nodist_man1_MANS = abut.1
CLEANFILES += abut.1 completions/abut
abut.1: abut$(EXEEXT)
	$(AM_V_GEN)./abut help manual >$@.partial && mv $@.partial $@

completiondir = $(datadir)/bash-completion/completions
nodist_completion_DATA = completions/abut
EXTRA_DIST += cli/completion.sh
completions/abut: cli/completion.sh
	$(AM_V_GEN)$(MKDIR_P) completions && cp $(srcdir)/cli/completion.sh $@

.PHONY: reference
reference: all
	ABUT_PLUGIN_PATH= ./abut components --markdown $(srcdir)/doc
	python3 $(srcdir)/build-aux/interfaces.py $(srcdir)/doc
