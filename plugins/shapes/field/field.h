/* Signed distance fields, of a closed mesh or of the zeros of a formula. */
#ifndef PLUGINS_SHAPES_FIELD_H
#define PLUGINS_SHAPES_FIELD_H

#include <abut/abut.h>

/* A formula in x, y and z, as steps of a stack machine. */
typedef struct formula {
    ABUT_ARRAY(struct operation) steps;
} formula;

/* formula.c. Reads the text attribute, and reports its faults. */
bool formula_parse(const abut_component *owner, const char *attribute, formula *made);
double formula_value(const formula *own, abut_vec3 point);

/* The part of a box in which a formula is negative. */
typedef struct region {
    formula function;
    abut_vec3 centre, half;
    double spacing;
} region;

/* contour.c */
/* Negative inside. */
double region_value(const region *own, abut_vec3 point);
/* Moves a point that is near the surface onto it, and sets the normal. False if that fails. */
bool region_project(const region *own, abut_vec3 *point, abut_vec3 *normal);
/* Reports its faults at the attribute. */
bool region_contour(const region *own, const abut_component *owner, const char *attribute, abut_surface *made);
abut_bulk region_bulk(const region *own, const abut_surface *contour);

/* The distance is sampled in bricks of cells near the surface, and found from the triangles elsewhere. */
typedef struct field {
    const region *source; /* NULL for a mesh */
    abut_bvh whole;       /* tells the inside */
    abut_bvh nest;        /* of the triangles that face the open */
    abut_nodes nodes;
    abut_bulk bulk;
    double spacing;
    abut_vec3 low;
    uint32_t counts[3]; /* of the blocks, each of which may hold a brick */
    struct block *blocks;
    struct brick *bricks;
} field;

/* bricks.c */
/* Needs the source, the nest and the spacing. */
void field_sample(field *own);
double field_distance(const field *own, abut_vec3 point, abut_vec3 *normal);
double field_clearance(const field *own, abut_vec3 point);

#endif
