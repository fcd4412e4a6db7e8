# `make bench` prints the figures of doc/performance.md, which also explains the variables. A benchmark that lacks its peer
# or its data says SKIP. Each works in a temporary folder, so there is nothing to clean.
BENCHMARKS = bench-peers bench-corpus bench-settling bench-scale bench-grains bench-ranks bench-loading bench-broad \
	bench-volumes bench-pairs bench-decompose bench-impacts bench-orientation bench-drape bench-soft bench-direct bench-edits \
	bench-obstacles bench-robots bench-meshes bench-sleepers
.PHONY: bench bench-install $(BENCHMARKS)

# One at a time, since they would disturb each other. A failure does not cost the figures that follow it.
bench: all
	@failed=; for benchmark in $(BENCHMARKS); do \
	    printf '\n## %s\n' $$benchmark; \
	    $(MAKE) $(AM_MAKEFLAGS) -s --no-print-directory $$benchmark || failed="$$failed $$benchmark"; \
	done; \
	test -z "$$failed" || { echo "These failed:$$failed" >&2; exit 1; }

bench_folder = $(srcdir)/tests/bench
run_bench_script = ABUT="$(abs_builddir)/abut" $(SHELL)
run_bench_module = ABUT="$(abs_builddir)/abut" PYTHONPATH="$(bench_folder)" python3 -B -m
run_bench_program = CXX="$(CXX)" CFLAGS="$(CFLAGS)" PKG_CONFIG="$(PKG_CONFIG)" $(bench_folder)/compiled.sh
if HAVE_MPI
race_options = --ranks
endif

bench-install:
	@$(bench_folder)/peers/install.sh

bench-peers: all
	@$(run_bench_module) peers.race $(race_options) $(WORKLOADS)
if !HAVE_MPI
	@echo "SKIP: grains on two ranks, which needs ./bootstrap --mpi"
endif

bench-corpus: all
	@$(run_bench_module) peers.corpus

bench-decompose: all
if HAVE_QHULL
	@$(run_bench_module) decompose
else
	@echo "SKIP: convex decomposition, which is not built without Qhull"
endif

bench-direct: all
if HAVE_SUITESPARSE
	@$(run_bench_module) direct
else
	@echo "SKIP: the direct solver, which is not built without SuiteSparse"
endif

bench-robots: all
	@ABUT="$(abs_builddir)/abut" PYTHONPATH="$(bench_folder)" $${ROBOT_PYTHON:-python3} -B -m robots

bench-scale bench-settling bench-soft bench-volumes: all
	@target=$@; $(run_bench_module) $${target#bench-}

bench-grains bench-loading: all
	@target=$@; $(run_bench_script) $(bench_folder)/$${target#bench-}.sh

bench-ranks: all
if HAVE_MPI
	@$(run_bench_script) $(bench_folder)/ranks.sh
else
	@echo "SKIP: runs on several ranks, which need ./bootstrap --mpi"
endif

bench-broad: all
	@$(run_bench_program) broad bullet $(COMPILE)

bench-pairs: all
	@$(run_bench_program) pairs coal $(COMPILE)

bench-meshes: all
	@$(run_bench_program) meshes coal $(COMPILE)

bench-impacts: all
	@$(run_bench_program) impacts tight $(COMPILE) -DQUERY_DATA='"$(IMPACT_QUERIES)/"'

bench-drape bench-edits bench-obstacles bench-orientation bench-sleepers: all
	@target=$@; $(run_bench_program) $${target#bench-} alone $(COMPILE)

EXTRA_DIST += \
	tests/bench/bed.sh \
	tests/bench/bench.h \
	tests/bench/broad.c \
	tests/bench/bullet.cpp \
	tests/bench/bullet.h \
	tests/bench/coal.cpp \
	tests/bench/coal.h \
	tests/bench/common.sh \
	tests/bench/compiled.sh \
	tests/bench/decompose.py \
	tests/bench/direct.py \
	tests/bench/drape.c \
	tests/bench/edits.c \
	tests/bench/grains.sh \
	tests/bench/harness.py \
	tests/bench/impacts.c \
	tests/bench/loading.sh \
	tests/bench/meshes.c \
	tests/bench/obstacles.c \
	tests/bench/orientation.c \
	tests/bench/pairs.c \
	tests/bench/peers/corpus.py \
	tests/bench/peers/corpus.txt \
	tests/bench/peers/entrants.py \
	tests/bench/peers/install.sh \
	tests/bench/peers/jolt_run.cpp \
	tests/bench/peers/race.py \
	tests/bench/peers/sofa_run.cpp \
	tests/bench/peers/workloads.py \
	tests/bench/ranks.sh \
	tests/bench/robots.py \
	tests/bench/scale.py \
	tests/bench/settling.py \
	tests/bench/sleepers.c \
	tests/bench/soft.py \
	tests/bench/tight.cpp \
	tests/bench/tight.h \
	tests/bench/volumes.py
