# What `abut new plugin` copies, with the plugin's name in place of "starter".
kitdir = $(pkgdatadir)/kit
dist_kit_DATA = kit/Makefile.kit kit/test.sh \
	kit/broad.c kit/broad.scn \
	kit/force.c kit/force.scn \
	kit/groups.c kit/groups.scn \
	kit/intersector.c kit/intersector.scn \
	kit/law.c kit/law.scn \
	kit/method.c kit/method.scn \
	kit/probe.c kit/probe.scn \
	kit/response.c kit/response.scn \
	kit/shape.c kit/shape.scn \
	kit/vectorlaw.c kit/vectorlaw.scn
