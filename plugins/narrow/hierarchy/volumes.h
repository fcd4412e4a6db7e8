/* Eight-way hierarchies of oriented boxes (Gottschalk, Lin and Manocha 1996) or of spheres (Hubbard 1996) around the
 * points of a mesh. They group the elements as a box tree does, and lie in a frame of the mesh's own. */
#pragma once

#include <abut/abut.h>

enum { WIDTH = ABUT_TREE_WIDTH };

/* A sphere has only a centre, and its radius in half[0]. */
typedef struct volume {
    abut_vec3 centre, axes[3];
    double half[3];
} volume;

/* Eight sibling volumes, as a structure of arrays. */
typedef struct volume_node {
    float centre[3][WIDTH], half[3][WIDTH], axes[3][3][WIDTH];
} volume_node;

typedef struct volume_tree {
    abut_tree layout; /* an AABB tree, whose depths and indices the volumes share; its leaves are the deepest volumes */
    bool spheres;
    bool rigid; /* the mesh moves with one rigid frame, in which the volumes need no refit */
    volume_node *nodes;
    size_t depth_start[12];
    abut_mat3 rotation; /* from the frame to the world */
    abut_vec3 origin;
    double radius; /* m: the distance of the furthest point from the origin */
    double margin; /* m: by which every volume is to be grown */
} volume_tree;

/* The number of elements in a full volume at a depth. */
static inline size_t volume_span(const volume_tree *tree, uint32_t depth)
{
    return (size_t)1 << 3 * (tree->layout.levels - depth);
}

void volumes_update(volume_tree *tree, const abut_model *mesh);

/* These implement abut_narrow_phase. They report elements whose boxes overlap, unless their volumes are disjoint. */
void volumes_query(const volume_tree *tree, const abut_model *mesh, const abut_box *box, uint32_t label,
                   abut_overlap_sink *sink, void *data);
void volumes_descend(const volume_tree *const trees[2], const abut_model *const meshes[2], size_t part, size_t parts,
                     abut_overlap_sink *sink, void *data);
