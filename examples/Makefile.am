examplesdir = $(docdir)/examples
dist_examples_DATA = examples/drop.c examples/tower.cpp
