/* The components that make, change and save a granular medium. */
#ifndef PLUGINS_MEDIUM_MEDIUM_H
#define PLUGINS_MEDIUM_MEDIUM_H

#include <abut/abut.h>

extern const abut_component_type fill_type;

#endif
