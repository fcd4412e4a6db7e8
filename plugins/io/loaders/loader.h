/* What all mesh loaders share: their outputs, and what is done to a mesh once it is read. */
#ifndef PLUGINS_IO_LOADER_H
#define PLUGINS_IO_LOADER_H

#include <abut/abut.h>

/* A loader's struct starts with this. */
typedef struct loader {
    abut_topology mesh;
    const char *file;
    abut_vec3 translation, rotation, scaling;
    double scale;
    abut_reals transformation;
    bool triangulate, flip, add_parts;
} loader;

extern const abut_attribute loader_attributes[];
extern const abut_component_type obj_loader_type;

#define LOADER_QUIET "loadMaterial computeMaterialFaces defaultMaterial material"

/* Reads the file with the component's abut_mesh_format, and applies the attributes. */
bool loader_init(abut_component *component);

/* Adds an edge, a quad, or for any other number of corners a fan of triangles. */
void loader_add_face(abut_topology *mesh, const uint32_t *corners, size_t count);

#endif
