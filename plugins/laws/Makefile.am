plugin_LTLIBRARIES += modules/laws.la
modules_laws_la_SOURCES = \
	plugins/laws/cohesion.h \
	plugins/laws/components.c \
	plugins/laws/forces.c \
	plugins/laws/laws.h \
	plugins/laws/materials.c \
	plugins/laws/mixing.c \
	plugins/laws/restitution.c
modules_laws_la_LIBADD = $(MODULE_LIBS)
if AVX2
avx2_LTLIBRARIES += modules/avx2/laws.la
modules_avx2_laws_la_SOURCES = $(modules_laws_la_SOURCES)
modules_avx2_laws_la_CFLAGS = $(AVX2_CFLAGS)
modules_avx2_laws_la_LIBADD = $(AVX2_LIBS)
endif
