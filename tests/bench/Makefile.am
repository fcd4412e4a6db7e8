# `make bench` times Abut beside other libraries. Each benchmark is built only where its peer is found.
.PHONY: bench bench-broad
BENCHMARKS = bench-broad bench-pairs bench-grains bench-impacts bench-drape bench-ranks bench-loading
bench: all
	@for benchmark in $(BENCHMARKS); do $(MAKE) $(AM_MAKEFLAGS) --no-print-directory $$benchmark || exit 1; done

EXTRA_DIST += tests/bench/broad.c tests/bench/bullet.cpp tests/bench/bullet.h
CLEANFILES += tests/bench/broad tests/bench/broad.o
bench-broad: libabut.la
	@if $(PKG_CONFIG) --exists bullet && command -v $(CXX) >/dev/null; then \
	    $(MKDIR_P) tests/bench && \
	    $(COMPILE) -c $(srcdir)/tests/bench/broad.c -o tests/bench/broad.o && \
	    $(CXX) $(CFLAGS) -DNDEBUG $(srcdir)/tests/bench/bullet.cpp tests/bench/broad.o -o tests/bench/broad \
	        $$($(PKG_CONFIG) --cflags --libs bullet) -L.libs -labut -Wl,-rpath,"$(abs_builddir)/.libs" && \
	    tests/bench/broad; \
	else \
	    echo "SKIP: the broad phases beside Bullet, which needs libbullet-dev and a C++ compiler"; \
	fi

EXTRA_DIST += tests/bench/coal.cpp tests/bench/coal.h tests/bench/pairs.c
CLEANFILES += tests/bench/pairs tests/bench/pairs.o
.PHONY: bench-pairs
bench-pairs: libabut.la
	@if $(PKG_CONFIG) --exists coal && command -v $(CXX) >/dev/null; then \
	    $(MKDIR_P) tests/bench && \
	    $(COMPILE) -c $(srcdir)/tests/bench/pairs.c -o tests/bench/pairs.o && \
	    $(CXX) $(CFLAGS) -DNDEBUG $(srcdir)/tests/bench/coal.cpp tests/bench/pairs.o -o tests/bench/pairs \
	        $$($(PKG_CONFIG) --cflags --libs coal) -L.libs -labut -Wl,-rpath,"$(abs_builddir)/.libs" \
	        -Wl,-rpath,"$$($(PKG_CONFIG) --variable=libdir coal)" && \
	    tests/bench/pairs; \
	else \
	    echo "SKIP: pair queries beside Coal, which needs coal.pc on PKG_CONFIG_PATH and a C++ compiler"; \
	fi

EXTRA_DIST += tests/bench/grains.sh
.PHONY: bench-grains
bench-grains: all
	@$(srcdir)/tests/bench/grains.sh ./abut

EXTRA_DIST += tests/bench/impacts.c tests/bench/tight.cpp tests/bench/tight.h
CLEANFILES += tests/bench/impacts tests/bench/impacts.o
.PHONY: bench-impacts
bench-impacts: libabut.la
	@if test -d "$(TIGHT_INCLUSION)/include/tight_inclusion" && command -v $(CXX) >/dev/null; then \
	    $(MKDIR_P) tests/bench && \
	    $(COMPILE) -DSOURCE_FOLDER='"$(abs_srcdir)"' -c $(srcdir)/tests/bench/impacts.c -o tests/bench/impacts.o && \
	    $(CXX) $(CFLAGS) -DNDEBUG -I"$(TIGHT_INCLUSION)/include" -I"$(TIGHT_INCLUSION)/include/eigen3" \
	        $(srcdir)/tests/bench/tight.cpp tests/bench/impacts.o -o tests/bench/impacts -L.libs -labut \
	        -L"$(TIGHT_INCLUSION)/lib" -ltight_inclusion -Wl,-rpath,"$(abs_builddir)/.libs:$(TIGHT_INCLUSION)/lib" && \
	    tests/bench/impacts; \
	else \
	    echo "SKIP: times of impact beside Tight-Inclusion, which needs TIGHT_INCLUSION=PREFIX and a C++ compiler"; \
	fi

EXTRA_DIST += tests/bench/drape.c
CLEANFILES += tests/bench/drape
.PHONY: bench-drape
bench-drape: all
	@$(MKDIR_P) tests/bench && $(COMPILE) $(srcdir)/tests/bench/drape.c -o tests/bench/drape -L.libs -labut \
	    -Wl,-rpath,"$(abs_builddir)/.libs" && tests/bench/drape

EXTRA_DIST += tests/bench/ranks.sh
.PHONY: bench-ranks
bench-ranks: all
if HAVE_MPI
	@$(srcdir)/tests/bench/ranks.sh ./abut $(srcdir)/scenes
else
	@echo "SKIP: runs on several ranks, which need ./bootstrap --mpi"
endif

EXTRA_DIST += tests/bench/loading.sh
.PHONY: bench-loading
bench-loading: all
	@$(srcdir)/tests/bench/loading.sh ./abut
