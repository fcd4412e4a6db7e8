plugin_LTLIBRARIES += modules/response.la
modules_response_la_SOURCES = \
	plugins/response/constraints.c \
	plugins/response/managers.c \
	plugins/response/module.c \
	plugins/response/penalty.c \
	plugins/response/response.h \
	plugins/response/rigid.c \
	plugins/response/select.c
modules_response_la_LIBADD = $(MODULE_LIBS)
