/* Slow references for the intersectors. They share no geometry with them: a distance is the least over every pair of
 * small sets of corners, and a depth the least over every axis that could part two polytopes. */
#pragma once

#include "tests/support.h"

typedef enum body_kind {
    POINT,
    LINE,
    TRIANGLE,
    SPHERE,
    RIGID_SPHERE,
    CAPSULE,
    RIGID_CAPSULE,
    BOX,
    BODY_KINDS
} body_kind;

/* The hull of some corners, grown by a radius. */
typedef struct body {
    body_kind kind;
    size_t count;
    abut_vec3 corners[8];
    double radius;
    abut_vec3 centre, half; /* on a frame */
    abut_quat turn;
} body;

body random_body(body_kind kind, abut_vec3 centre, double size);
/* On a coarse lattice, with quarter and eighth turns: shapes touch, coincide, lie parallel and collapse. */
body awkward_body(body_kind kind);
body simplex_body(body_kind kind, double radius, size_t count, const abut_vec3 *corners);
body framed_body(body_kind kind, abut_vec3 centre, abut_quat turn, abut_vec3 half, double radius);
/* A node with the body's state and model, then `more`. */
const char *body_node(const body *shape, const char *name, const char *attributes, const char *more);

/* The distance between the hulls if they are apart, with the number of corners that each closest point blends. */
double hull_distance(const body *a, const body *b, size_t blended[2]);
/* Negative where the bodies overlap. */
double signed_gap(const body *a, const body *b);
/* The signed distance of a point from the body's surface. */
double height_above(const body *shape, abut_vec3 point);
/* Checks what holds for any contact of the nodes A and B, and returns the least gap. */
double check_contacts(const abut_contact *contacts, size_t count, const body *a, const body *b, double tolerance);
