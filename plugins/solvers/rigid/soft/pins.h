/* Joints that keep two anchors together, eight at once: ball joints, hinges and welds. All their other rows act on the
 * bodies' relative spin. These are the rows that joints.c would solve, but they are evaluated at the start of a
 * span, and again only if a joint turns far. In between the lever arms, the axes and the errors follow the bodies, so
 * the states need no visit.
 *
 * pins.c copies joints into packs and back, and pin_sweep.c solves them. Impulses are those on the second body. */
#pragma once

#include "soft.h"

enum { TASK_PINS = 32, ALL_LANES = 0xff };

/* The L D L^T factors of a symmetric 3x3 matrix. */
typedef struct factors {
    vec3x8 inverse; /* of D */
    float8 yx, zx, zy;
} factors;

/* One angular row of each of eight joints. An unused lane has no axis. */
typedef struct angular_row {
    vec3x8 axis;
    float8 impulse, low, high; /* N m s */
    float8 compliance;
    /* Set for each sub-step. */
    vec3x8 response; /* the relative spin that a unit impulse causes, while the pin and the earlier locks hold */
    float8 mass;
    float8 target;   /* rad/s */
    float8 push;     /* rad/s: what is added to that while errors are pushed out */
    float8 strength; /* the softness of that pass: the fraction of the impulse that it keeps */
    mask8 open;      /* it is a limit that has not been reached */
    /* What those are set from. */
    float8 error, speed;
    float8 gain; /* 1/s: for a spring, the speed that it aims at for a unit error */
    mask8 hard;
    uint8_t number[LANES]; /* among the joint's rows; 0 for none */
} angular_row;

/* What a pack needs unless all its joints are bare pins between bodies that are alike in all directions. */
typedef struct angular_part {
    pair3x8 inverse_inertia[2];
    vec3x8 coupling[3];    /* the pin's impulse that offsets a unit torque about x, y and z, negated */
    vec3x8 torque;         /* N m s, summed over earlier sub-steps */
    vec3x8 turned;         /* rad: the relative rotation since a lane's rows were evaluated */
    mask8 curved;          /* the lane has rows, and is free about several axes, so its rows' axes may change */
    uint32_t locks, count; /* of the rows. The first `locks` are hard and unbounded */
    angular_row rows[];
} angular_part;

/* Eight joints that share no body that can move, one to a lane. This holds only what every pass reads. */
struct pin_pack {
    uint32_t body[2][LANES];
    uint32_t moves[2];     /* a bit for each lane */
    uint32_t first, lanes; /* its range in `pin_order` */
    float negligible;      /* N s */
    angular_part *angular; /* NULL if there is none */
    float8 inverse_mass[2];
    float8 inverse_inertia[2]; /* where `angular` is NULL */
    vec3x8 arm[2];
    vec3x8 target; /* m/s: the relative velocity that offsets the arms' arcs */
    factors mass;  /* of the pin's inverse mass */
    vec3x8 impulse;
};

/* The rest of a pack, which only the passes that push read. */
struct pin_error {
    vec3x8 error;     /* m: from the first anchor to the second */
    float8 max_speed; /* m/s, at which that opens */
    vec3x8 total;     /* N s, summed over earlier sub-steps */
};

LANES_INLINE float8 float8_clamp(float8 value, float8 low, float8 high)
{
    return -float8_max(-float8_max(value, low), -high);
}

/* pins.c: evaluates anew the axes and the errors of some lanes' rows, where the bodies have moved to by now. */
void pin_pack_refresh(const step *st, const pin_pack *pk, const mask8 *lanes);

/* The sum of the rows' impulses along their axes. */
LANES_INLINE vec3x8 torque_of(const angular_part *part)
{
    vec3x8 sum = {0};
    for (const angular_row *row = part->rows; row < part->rows + part->count; row++)
        sum = vec3x8_madd(sum, row->impulse, row->axis);
    return sum;
}
