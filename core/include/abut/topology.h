/* Meshes: points and the elements that join them. [while loading] */
#pragma once

#include <abut/solid.h>
#include <abut/state.h>
#include <abut/text.h>

/* The kinds of mesh element. */
typedef enum abut_element {
    ABUT_EDGE,
    ABUT_TRIANGLE,
    ABUT_QUAD,
    ABUT_TETRAHEDRON,
    ABUT_HEXAHEDRON,
    ABUT_ELEMENT_KINDS
} abut_element;

/* The number of corners of an element of this kind. */
static inline uint32_t abut_corners(abut_element kind)
{
    return kind == ABUT_EDGE ? 2 : kind == ABUT_TRIANGLE ? 3 : kind == ABUT_HEXAHEDRON ? 8 : 4;
}

/* The interface of meshes. Such a component's struct starts with an abut_topology. Its functions are an abut_embedder,
 * or NULL. */
#define ABUT_TOPOLOGY_ID "abut.topology/1"

/* A point that is made from others, as when an edge is split. It starts as their blend, in position and velocity. */
typedef struct abut_new_point {
    uint32_t parent_count; /* 1 to 4 */
    uint32_t parents[4];   /* points that are there already, or come earlier in the same change */
    double weights[4];     /* they add up to 1 */
} abut_new_point;

/* Interpolates a new point's value, from an array with a value for each point before it. */
static inline abut_vec3 abut_new_point_blend(const abut_new_point *point, const abut_vec3 *values)
{
    abut_vec3 sum = abut_zero();
    for (uint32_t k = 0; k < point->parent_count; k++)
        sum = abut_madd(sum, point->weights[k], values[point->parents[k]]);
    return sum;
}

/* One change of a mesh. Points keep their indices, and new ones come last. The elements that stay keep their order, and
 * new ones come last too. The edges and faces that only removed elements had go with them, and where the mesh has edges
 * or faces, new elements get theirs. */
typedef struct abut_topology_change {
    const abut_new_point *points;
    size_t point_count;
    abut_element kind;       /* of the elements below */
    const uint32_t *removed; /* by their indices before the change */
    size_t removed_count;
    const uint32_t *added; /* abut_corners(kind) points for each */
    size_t added_count;
} abut_topology_change;

/* A mesh: points, and a list of elements of each kind. */
typedef struct abut_topology {
    abut_points points;                        /* may be empty, when a state holds the only positions */
    abut_indices elements[ABUT_ELEMENT_KINDS]; /* the corners of each, one after the other */

    /* Of a regular grid: its points along each axis, and their spacing. Otherwise zeros. */
    uint32_t grid[3];
    abut_vec3 spacing;
    const double *fill; /* for each hexahedron, the fraction that is matter; NULL if all are full */

    /* The elements at each point, in rising order; filled by abut_topology_link. */
    abut_buckets around[ABUT_ELEMENT_KINDS];
    size_t linked_points;
    uint32_t revision; /* the number of changes that it has taken */
} abut_topology;

/* The functions of a topology that can embed points, as a barycentric mapping needs. */
typedef struct abut_embedder {
    size_t size;
    /* Writes each of `count` points as a blend of the topology's own, which lie at `vertices`. Points outside it are
     * extrapolated. False if it has no element to hold them. [while loading] */
    bool (*embed)(const void *self, const abut_vec3 *vertices, const abut_vec3 *points, size_t count, abut_map *map);
} abut_embedder;

/* The attributes position, edges, triangles, quads, tetrahedra and hexahedra, for ABUT_INCLUDE. */
ABUT_TOOLKIT const abut_attribute abut_topology_attributes[];

/* The number of elements of one kind. */
static inline size_t abut_topology_count(const abut_topology *topology, abut_element kind)
{
    return topology->elements[kind].count / abut_corners(kind);
}

/* The point indices of one element. The topology owns them. [any worker] */
static inline const uint32_t *abut_topology_element(const abut_topology *topology, abut_element kind, size_t index)
{
    return topology->elements[kind].at + index * abut_corners(kind);
}

/* The other end of an edge. */
static inline uint32_t abut_topology_across(const abut_topology *topology, uint32_t edge, uint32_t end)
{
    const uint32_t *ends = abut_topology_element(topology, ABUT_EDGE, edge);
    return ends[0] ^ ends[1] ^ end;
}

/* Checks a topology component's indices. Reports the first that is not below `points`, and then returns false. */
ABUT_TOOLKIT bool abut_topology_check(const abut_component *component, size_t points);
/* The topology that a component works on, checked against its state: `link`, or the nearest. Of several in one node
 * the last counts, as in SOFA. NULL after an error. */
ABUT_TOOLKIT abut_topology *abut_topology_need(const abut_component *asker, abut_component *link,
                                               const abut_state *state);
/* As abut_topology_need, but of several in one node it prefers those that have elements of this kind. */
ABUT_TOOLKIT abut_topology *abut_topology_need_with(const abut_component *asker, abut_component *link,
                                                    const abut_state *state, abut_element kind);
/* Fills `around` for a topology that has been checked against this many points. */
ABUT_TOOLKIT void abut_topology_link(abut_topology *topology, size_t points);
/* Makes a change in a mesh that has `points` points before it. If the change does not fit, nothing is changed, and the
 * result says why; otherwise it is NULL. During a run a host does this by abut_scene_edit, so that the body follows. */
ABUT_TOOLKIT const char *abut_topology_apply(abut_topology *topology, size_t points,
                                             const abut_topology_change *change);

/* Whether an edge joins the two points. abut_topology_link must have been called. */
ABUT_TOOLKIT bool abut_topology_joins(const abut_topology *topology, uint32_t a, uint32_t b);

/* For each element of kind `whole`, appends those of its parts that the list of kind `part` lacks. `pattern` gives
 * the parts' corners, as digits. With `lowest_first`, a part's corners are rotated so that the lowest index leads. */
ABUT_TOOLKIT void abut_topology_derive(abut_topology *topology, abut_element whole, abut_element part,
                                       const char *pattern, bool lowest_first);

/* As abut_topology_derive, and sets `uses` to the number of `whole` elements that share each part. */
ABUT_TOOLKIT void abut_topology_derive_counting(abut_topology *topology, abut_element whole, abut_element part,
                                                const char *pattern, bool lowest_first, abut_indices *uses);

/* The edges and faces of each kind of element, as patterns for abut_topology_derive. */
#define ABUT_TRIANGLE_EDGES "12 20 01"
#define ABUT_QUAD_EDGES "12 23 30 01"                               /* a quad's edges */
#define ABUT_TETRAHEDRON_EDGES "01 02 03 12 13 23"                  /* a tetrahedron's edges */
#define ABUT_HEXAHEDRON_EDGES "01 03 04 12 15 23 26 37 45 47 56 67" /* a hexahedron's edges */
#define ABUT_TETRAHEDRON_FACES "123 032 130 021"                    /* a tetrahedron's faces */
#define ABUT_HEXAHEDRON_FACES "0321 4567 0154 1265 2376 3047"       /* a hexahedron's faces */

/* Splits each hexahedron into six tetrahedra, and returns their corners. With `mirror`, neighbours in a grid are mirror
 * images, so that their faces match; with `outwards` too, mirrored tetrahedra get their orientation back. */
ABUT_TOOLKIT abut_indices abut_topology_split_hexahedra(const abut_topology *topology, bool mirror, bool outwards);

/* The interface of mesh loaders. Such a loader also reads the `filename` of other components. */
#define ABUT_MESH_FORMAT_ID "abut.mesh_format/1"

/* The functions of a mesh loader. */
typedef struct abut_mesh_format {
    size_t size;
    const char *extensions; /* in lower case, without the dot */
    /* Fills an empty mesh, with every index in range. self is the loader's, or NULL for its default options. */
    bool (*read)(const void *self, abut_text *text, abut_topology *mesh);
} abut_mesh_format;

/* The format that a path's extension names, or NULL if no loader reads it. [while loading] */
ABUT_TOOLKIT const abut_mesh_format *abut_mesh_format_for(const abut_component *reader, const char *path);

/* Reads the triangles and quads of the mesh that a text attribute names, as they are written. [while loading] */
ABUT_TOOLKIT bool abut_surface_read(const abut_component *reader, const char *attribute, double scale,
                                    abut_surface *surface);
/* Welds points that nearly coincide, and winds every triangle to face out of the solid, which may have cavities. Where
 * the mesh has a hole, reports it at the attribute. [while loading] */
ABUT_TOOLKIT bool abut_surface_close(const abut_component *reader, const char *attribute, abut_surface *mesh);

/* Reads the file that a text attribute names, in the format of its extension. */
ABUT_TOOLKIT bool abut_mesh_read(const abut_component *reader, const char *attribute, abut_topology *mesh);
