/* What a loadable module exports, and how to list what the loaded ones offer. [any thread] */
#pragma once

#include <abut/component.h>
#include <abut/intersector.h>

/* The version of the binary interface. A plugin that was built with another value is refused. */
#define ABUT_ABI_VERSION 2U

/* What a plugin exports. Everything that it points to must be constant, and last as long as the module. */
typedef struct abut_plugin {
    uint32_t abi_version; /* these two come first in every version */
    const char *name;
    const abut_component_type *const *components; /* ends with NULL; may be NULL */
    const abut_intersector *intersectors;         /* ends with {0}; may be NULL */
} abut_plugin;

/* Defines the module's one exported symbol: ABUT_PLUGIN("mine", .intersectors = table); */
#define ABUT_PLUGIN(...) \
    ABUT_API const abut_plugin abut_plugin_entry; \
    const abut_plugin abut_plugin_entry = {.abi_version = ABUT_ABI_VERSION, .name = __VA_ARGS__}

/* The list for `components`: ABUT_PLUGIN("mine", ABUT_COMPONENTS(&first, &second)); */
#define ABUT_COMPONENTS(...) .components = ((const abut_component_type *const[]){__VA_ARGS__, NULL})

/* The loaded plugin with this name or this file name; NULL if there is none. */
ABUT_API const abut_plugin *abut_plugin_find(const abut_context *context, const char *name);

/* A registered component type. The context owns it, and all else that the functions of this header return. */
typedef struct abut_type_info {
    const abut_component_type *type;
    const char *plugin;
    const abut_attribute *attributes; /* with included tables expanded */
    size_t attribute_count;
} abut_type_info;

/* All registered component types, in the order of the plugin path. An earlier type hides a later namesake. */
ABUT_API const abut_type_info *abut_types(const abut_context *context, size_t *count);
/* Finds a component type by any of its names; NULL if it is unknown. */
ABUT_API const abut_type_info *abut_type_find(const abut_context *context, const char *name);
/* The component type whose name is most like this one, for spelling suggestions; NULL if none is close. */
ABUT_API const abut_type_info *abut_type_nearest(const abut_context *context, const char *name);

/* One cell of the IntersectionMap, the table that dispatches a pair of shapes to an intersector. */
typedef struct abut_cell {
    const abut_intersector *intersector; /* NULL when nothing serves the pair */
    const char *plugin;
    bool swapped; /* the intersector takes b first */
} abut_cell;

/* Finds the intersector for two shapes under an intersection method. One that names both shapes comes before one with a
 * wildcard; among equals, the first on the plugin path wins. */
ABUT_API abut_cell abut_cell_find(const abut_context *context, const abut_component_type *method, const abut_shape *a,
                                  const abut_shape *b);
