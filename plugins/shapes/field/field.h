/* Signed distance fields, of a closed mesh or of the zeros of a formula. */
#pragma once

#include <abut/abut.h>

/* A formula in x, y and z, as steps of a stack machine. */
typedef struct formula {
    ABUT_ARRAY(struct operation) steps;
} formula;

/* formula.c. Parses a text attribute, and reports errors at it. */
bool formula_parse(const abut_component *owner, const char *attribute, formula *function);
double formula_value(const formula *function, abut_vec3 point);

/* The part of a box in which a formula is negative. */
typedef struct region {
    formula function;
    abut_vec3 centre, half;
    double spacing;
} region;

/* contour.c */
/* The region's level-set function, which is negative inside. */
double region_value(const region *solid, abut_vec3 point);
/* Moves a point that is near the surface onto it, and sets the normal. False if that fails. */
bool region_project(const region *solid, abut_vec3 *point, abut_vec3 *normal);
/* Meshes the region's surface. Reports errors at the attribute. */
bool region_contour(const region *solid, const abut_component *owner, const char *attribute, abut_surface *mesh);
abut_bulk region_bulk(const region *solid, const abut_surface *contour);

/* The distance is sampled in bricks of cells near the surface, and found from the triangles elsewhere. */
typedef struct field {
    const region *source; /* NULL for a mesh */
    abut_bvh whole;       /* of all triangles, for inside tests */
    abut_bvh outer;       /* of the triangles that face the outside */
    abut_nodes nodes;
    abut_bulk bulk;
    double spacing;
    abut_vec3 low;
    uint32_t counts[3]; /* of the blocks, each of which may hold a brick */
    struct block *blocks;
    struct brick *bricks;
} field;

/* bricks.c */
/* Samples the distance. `source`, both hierarchies and `spacing` must be set. */
void field_sample(field *sdf);
double field_distance(const field *sdf, abut_vec3 point, abut_vec3 *normal);
double field_clearance(const field *sdf, abut_vec3 point);
