# `make validate` runs the experiments of doc/validation.md. CK_RUN_CASE picks one.
EXTRA_PROGRAMS += tests/experiments
CLEANFILES += tests/experiments
tests_experiments_SOURCES = $(test_support) \
	tests/plugins/grains.h \
	tests/plugins/ovals.c \
	tests/plugins/ovals.h \
	tests/validation/discharge.c \
	tests/validation/distances.c \
	tests/validation/packings.c \
	tests/validation/validation.h
tests_experiments_CFLAGS = $(TEST_CFLAGS)
tests_experiments_LDADD = $(TEST_LIBS)
tests_experiments_LDFLAGS = -no-install

EXTRA_DIST += tests/validation/lammps.py

.PHONY: validate validate-lammps
validate-lammps: all
	python3 $(srcdir)/tests/validation/lammps.py ./abut

validate: all tests/experiments
	CK_TIMEOUT_MULTIPLIER=100 tests/experiments
