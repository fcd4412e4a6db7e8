/* What all mesh loaders share: their outputs, and what is done to a mesh once it is read. */
#pragma once

#include <abut/abut.h>

/* The first member of each mesh loader's struct. */
typedef struct loader {
    abut_topology mesh;
    const char *file;
    abut_vec3 translation, rotation, scaling;
    double scale;
    abut_reals transformation;
    bool triangulate, flip, subelements, drop_unused;
} loader;

extern const abut_attribute loader_attributes[];
extern const abut_component_type obj_loader_type, gmsh_loader_type, vtk_loader_type, stl_loader_type, ply_loader_type,
    off_loader_type, xsp_loader_type, sphere_loader_type;

#define LOADER(extensions, read, type, table, start) \
    .interface_id = ABUT_MESH_FORMAT_ID, \
    .functions = &(const abut_mesh_format){sizeof(abut_mesh_format), extensions, read}, .self_size = sizeof(type), \
    .attributes = (table), .init = (start), \
    .quiet = "loadMaterial computeMaterialFaces defaultMaterial material mergePositionUsingMap"

/* Reads the file with the component's abut_mesh_format, and applies the attributes. */
bool loader_init(abut_component *component);

/* Ends the reading of a file. It refuses a mesh with no points, or with cells of a shape that no element has. */
bool loader_finish(const abut_text *text, abut_topology *mesh, size_t unknown_cells);

/* Warns of a file's first unknown statement, unless it is a comment. */
void loader_warn_unknown(const abut_text *text, abut_word key, bool *warned);

/* Moves past blanks, and the zero bytes with which some exporters pad a file. True if nothing else is left. */
bool is_at_end(abut_text *text);

/* Compares a word with a keyword, ignoring case. */
bool is_keyword(abut_word word, const char *keyword);

/* faces.c. The functions that take a text need the mesh's points, and return false after an error. */
void loader_add_element(abut_topology *mesh, abut_element kind, const uint32_t *corners);
/* Triangulates a face: as a fan from its first corner if that covers it exactly, and otherwise by ear clipping. */
bool loader_add_triangles(const abut_text *text, abut_topology *mesh, const uint32_t *corners, size_t count);
/* Adds an edge, a quad, or for any other number of corners triangles. */
bool loader_add_face(const abut_text *text, abut_topology *mesh, const uint32_t *corners, size_t count);
/* Adds a strip's triangles, all wound as its first is. Degenerate ones, which only join strips, are dropped. */
void loader_add_strip(abut_topology *mesh, const uint32_t *at, size_t count);
/* A quad is split from its first corner to its third. This renumbers a concave one so that the split lies inside it. */
void loader_orient_quads(abut_topology *mesh);
