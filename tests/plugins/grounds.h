/* Bodies of every shape and grounds of every make, with references that share no code with the intersectors. */
#pragma once

#include "solids.h"

typedef enum specimen_kind {
    A_SPHERE,
    A_BOX,
    A_PLATE,
    A_ROD,
    A_CAPSULE,
    A_CYLINDER,
    A_HULL,
    AN_ELLIPSOID,
    A_SUPERQUADRIC,
    A_HARMONIC,
    A_FIELD,
    A_DECOMPOSITION,
    A_MESH,
    A_FINE_MESH,
    A_MESH_PLATE,
    SPECIMEN_KINDS
} specimen_kind;

/* A body about its frame's origin. */
typedef struct specimen {
    specimen_kind kind;
    const char *model;
    double size;      /* m: about its length */
    double thickness; /* m: about half its least width */
    double error;     /* m: of its gaps */
    abut_vec3 half;
    abut_vec3 points[12]; /* of a hull */
} specimen;

specimen specimen_make(specimen_kind kind, double size);
/* Its furthest point along a unit direction of the world, from its frame. */
abut_vec3 specimen_support(const specimen *own, abut_quat turn, abut_vec3 direction);

/* A state, a topology and a triangle model with these attributes. */
const char *mesh_text(const abut_surface *mesh, double scale, const char *attributes);
/* The same in a child node, which the frame above carries. */
const char *skin_text(const abut_surface *mesh, double scale);
/* A box about the origin, with each face cut into cells by cells squares. */
abut_surface box_surface(abut_vec3 half, uint32_t cells);
/* 2 * cells squares each way about the origin, in the plane z = 0. With a `reach`, slivers go on out to there. */
abut_surface grid_surface(uint32_t cells, double cell, double reach);

/* The node Body, with a mass and this model, among the nodes of `ground`, under ExactIntersection. */
abut_scene *load_on(const char *ground, const char *model, double alarm);

/* The contacts of the node Body. Normals point towards it. */
typedef struct outcome {
    size_t count;
    double least;     /* of the gaps, or infinity */
    abut_vec3 normal; /* there */
    double lean;      /* the greatest distance of any normal from the z axis */
} outcome;

outcome detect_at(abut_scene *scene, abut_vec3 at, abut_quat turn);
