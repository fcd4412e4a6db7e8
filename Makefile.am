ACLOCAL_AMFLAGS = -I m4

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion $(PROMOTIONS) -Wstrict-prototypes -Wmissing-prototypes \
	-Wcast-qual -Wformat=2 -Wvla -Wundef -Wwrite-strings $(WERROR)
# Tables give their leading members by position and leave the rest zero. No vector crosses a call that is not inlined.
WARNINGS += -Wno-missing-field-initializers -Wno-psabi

# Plugins and the command see the public headers, and nothing else of the core.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/core/include -iquote $(srcdir)
AM_CFLAGS = -std=c17 -fvisibility=hidden -fno-math-errno -fno-plt $(WARNINGS)
AVX2_CFLAGS = $(AM_CFLAGS) -mavx2 -mfma -mbmi -mbmi2 -ffp-contract=fast

bin_PROGRAMS =
check_PROGRAMS =
noinst_LTLIBRARIES =
TESTS =
EXTRA_DIST = bootstrap build-aux/interfaces.py build-aux/layers.py build-aux/packages.sh README.md CHANGELOG.md LICENSE doc
# configure removes this only after `rm core`, which fails here because core is a folder.
DISTCLEANFILES = confdefs.h
CLEANFILES =

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = abut.pc

include core/Makefile.am
include cli/Makefile.am
include plugins/Makefile.am
include scenes/Makefile.am
include kit/Makefile.am
include examples/Makefile.am
include tests/Makefile.am
include tests/bench/Makefile.am
include tests/validation/Makefile.am

# The library seeks its plugins and data beside itself, so the build tree gets the layout of an install.
all-local: libabut.la abut.pc
	$(AM_V_at)test ! -h share/abut || rm share/abut
	$(AM_V_at)$(MKDIR_P) modules/.libs .libs/pkgconfig share/abut
	$(AM_V_at)test -h .libs/libabut-toolkit.a || $(LN_S) ../libabut-toolkit.a .libs/
	$(AM_V_at)test -h .libs/abut-$(ABI_VERSION) || $(LN_S) ../modules/.libs .libs/abut-$(ABI_VERSION)
	$(AM_V_at)for folder in avx2 store team; do test -h modules/.libs/$$folder || $(LN_S) ../$$folder/.libs modules/.libs/$$folder; done
	$(AM_V_at)for entry in "$(abs_srcdir)"/scenes/* "$(abs_srcdir)/kit"; do \
	    test -h "share/abut/$${entry##*/}" || $(LN_S) "$$entry" share/abut/; \
	done
	$(AM_V_at)sed -e 's|^libdir=.*|libdir=$(abs_builddir)/.libs|' -e 's|^includedir=.*|includedir=$(abs_srcdir)/core/include|' \
	    -e 's|^command=.*|command=$(abs_builddir)/abut|' abut.pc >.libs/pkgconfig/abut.pc

# All but the portable builds of the plugins that have a build for AVX2, which a processor with AVX2 never loads.
.PHONY: native
native:
	@needed=; for module in $(plugin_LTLIBRARIES); do \
	    case " $(avx2_LTLIBRARIES) " in *" modules/avx2/$${module#modules/} "*) ;; *) needed="$$needed $$module" ;; esac; \
	done; \
	$(MAKE) $(AM_MAKEFLAGS) all plugin_LTLIBRARIES="$$needed"

# Remakes the README's pictures. Each entry is a scene and the time at which it is drawn.
GALLERY = stack:1.5 chain:1.2 cloth:1.5 organ:1.5 bin:2 groups:1.5 silo:0.8 sleeper:2 drum:4 \
	ellipsoids:0.6 heap:2.5 bowl:2.5 spinning:1.2 ribbon:3 tool:0.3 cart:3 arm:3 wagon:2 repose:3.5 belt:2 track:2
.PHONY: gallery
gallery: all
	for entry in $(GALLERY); do \
	    ./abut run "$(srcdir)/scenes/$${entry%:*}.scn" --time $${entry#*:} --size 400x280 \
	        --png "$(srcdir)/doc/gallery/$${entry%:*}.png" || exit 1; \
	done

clean-local:
	rm -rf share for-coverage for-races

# libltdl opens the modules by their files, so libtool's descriptions of them are of no use.
install-data-hook:
	rm -f "$(DESTDIR)$(plugindir)"/*.la "$(DESTDIR)$(plugindir)"/*/*.la

uninstall-hook:
	for module in $(plugin_LTLIBRARIES) $(avx2_LTLIBRARIES) $(store_LTLIBRARIES) $(team_LTLIBRARIES); do \
	    module=$${module#modules/}; rm -f "$(DESTDIR)$(plugindir)/$${module%.la}.so"; \
	done
