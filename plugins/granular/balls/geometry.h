/* The geometry of four pairs of balls, or of four balls on a plane: whether they are in range, their relative motion,
 * and where their forces go. */
#pragma once

#include "balls.h"

/* What the indices of a run's pairs refer to. */
typedef struct sides {
    const body *first, *second;
    wrench *on_first, *on_second;
    wall plane; /* in place of the second balls */
} sides;

/* b's row less a's, but for the last lane, which is their sum. */
LANES_INLINE double4 row_between(const abut_vec3 *a, const abut_vec3 *b)
{
    return double4_load3(b) + (double4){-1, -1, -1, 1} * double4_load3(a);
}

LANES_INLINE vec3x4 columns_of(double4 rows[4])
{
    double4_transpose(rows);
    return (vec3x4){rows[0], rows[1], rows[2]};
}

/* The vectors between the centres. Sets the sums of the radii. */
LANES_INLINE vec3x4 pair_spans(const sides *of, const ball_pair pairs[4], double4 *reach)
{
    double4 rows[4];
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++)
        rows[k] = row_between(&of->first[pair_first(pairs[k])].x, &of->second[pair_second(pairs[k])].x);
    const vec3x4 span = columns_of(rows);
    *reach = rows[3];
    return span;
}

LANES_INLINE mask4 pairs_in_range(const sides *of, const ball_pair pairs[4], double range)
{
    double4 reach;
    const vec3x4 span = pair_spans(of, pairs, &reach);
    reach += range;
    return vec3x4_dot(span, span) < reach * reach;
}

static inline double size_of(const body *ball)
{
    return ball->inverse_mass > 0 ? ball->radius : ABUT_NO_SIZE;
}

/* The contact divides the line of centres in the ratio of the radii: at the returned factor times each. The velocities
 * belong to `lag` seconds ago, so the spins act at the lever arms of that time. With the present arms, a ball that
 * rolls round another would seem to slip, and its friction would wedge it into any groove. */
LANES_INLINE double4 pairs_measure(const sides *of, const law *by, const ball_pair pairs[4], double lag,
                                   abut_contact4 *at)
{
    double4 rates[4], rims[4], reach, radii;
    vec3x4 span = pair_spans(of, pairs, &reach);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        const body *a = &of->first[pair_first(pairs[k])], *b = &of->second[pair_second(pairs[k])];
        rates[k] = row_between(&a->v, &b->v);
        rims[k] = a->radius * double4_load3(&a->spin) + b->radius * double4_load3(&b->spin);
        radii[k] = a->radius * b->radius;
    }
    span.x += 1e-140; /* coincident centres separate along x */
    const vec3x4 velocity = columns_of(rates);
    const double4 distance = vec3x4_length(span), per_reach = 1 / (reach + 1e-140);
    at->normal = vec3x4_scale(1 / distance, span);
    at->velocity = vec3x4_madd(velocity, per_reach,
                               vec3x4_cross(vec3x4_madd(span, double4_all(-lag), velocity), columns_of(rims)));
    at->depth = reach - distance;
    at->mass = double4_select(rates[3] > 0, 1 / rates[3], double4_all(0));
    at->radius = radii * per_reach;
    if (by->hardens | by->torque) {
        double4 spins[4], size;
#pragma GCC unroll 4
        for (uint32_t k = 0; k < 4; k++) {
            const body *a = &of->first[pair_first(pairs[k])], *b = &of->second[pair_second(pairs[k])];
            spins[k] = row_between(&a->spin, &b->spin);
            size[k] = abut_min(size_of(a), size_of(b));
        }
        at->spin = columns_of(spins);
        at->size = size;
    }
    return distance * per_reach;
}

LANES_INLINE void pairs_apply(const sides *of, const law *by, const ball_pair pairs[4], const abut_contact4 *at,
                              double4 arms, const abut_force4 *found)
{
    double4 forces[4], turning[4];
    vec3x4_split(found->force, forces);
    vec3x4_split(vec3x4_scale(arms, vec3x4_cross(found->force, at->normal)), turning);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        const uint32_t a = pair_first(pairs[k]), b = pair_second(pairs[k]);
        of->on_first[a].linear -= forces[k];
        of->on_first[a].angular += of->first[a].radius * turning[k];
        of->on_second[b].linear += forces[k];
        of->on_second[b].angular += of->second[b].radius * turning[k];
    }
    if (!by->torque)
        return;
    vec3x4_split(found->torque, turning);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        of->on_first[pair_first(pairs[k])].angular -= turning[k];
        of->on_second[pair_second(pairs[k])].angular += turning[k];
    }
}

/* One row of each of four first balls, by its offset in a body. Sets the rows' last lanes. */
LANES_INLINE vec3x4 first_columns(const sides *of, const ball_pair pairs[4], size_t offset, double4 *last)
{
    double4 rows[4];
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++)
        rows[k] = double4_load((const double *)&of->first[pair_first(pairs[k])] + offset / sizeof(double));
    const vec3x4 columns = columns_of(rows);
    *last = rows[3];
    return columns;
}

/* The balls' centres, from the plane's point. */
LANES_INLINE vec3x4 plane_offsets(const sides *of, const ball_pair pairs[4], double4 *radius)
{
    return vec3x4_sub(first_columns(of, pairs, offsetof(body, x), radius), vec3x4_all(of->plane.point));
}

LANES_INLINE mask4 plane_in_range(const sides *of, const ball_pair pairs[4], double range)
{
    double4 radius;
    const vec3x4 offset = plane_offsets(of, pairs, &radius);
    return vec3x4_dot(offset, vec3x4_all(of->plane.normal)) < radius + range;
}

/* The contact lies midway between the surfaces. Returns its distance from each ball's centre. */
LANES_INLINE double4 plane_measure(const sides *of, const ball_pair pairs[4], abut_contact4 *at)
{
    double4 radius, inverse_mass, unused;
    const vec3x4 offset = plane_offsets(of, pairs, &radius),
                 spin = first_columns(of, pairs, offsetof(body, spin), &unused),
                 v = first_columns(of, pairs, offsetof(body, v), &inverse_mass), turning = vec3x4_all(of->plane.spin);
    at->normal = vec3x4_all(abut_neg(of->plane.normal));
    at->depth = radius + vec3x4_dot(offset, at->normal);
    const double4 length = radius - at->depth / 2, both = inverse_mass + of->plane.inverse_mass;
    const vec3x4 arm = vec3x4_scale(length, at->normal);
    at->velocity =
        vec3x4_sub(vec3x4_add(vec3x4_all(of->plane.velocity), vec3x4_cross(turning, vec3x4_add(offset, arm))),
                   vec3x4_add(v, vec3x4_cross(spin, arm)));
    at->mass = double4_select(both > 0, 1 / both, double4_all(0));
    at->radius = radius;
    at->size = double4_select(inverse_mass > 0, radius, double4_all(ABUT_NO_SIZE));
    at->spin = vec3x4_sub(turning, spin);
    return length;
}

/* Also adds to the run's sums, if a body carries the plane. `elapsed` is the time since the last evaluation. */
LANES_INLINE void plane_apply(const sides *of, run *sums, const ball_pair pairs[4], const abut_contact4 *at,
                              double4 arms, const abut_force4 *found, double elapsed)
{
    double4 forces[4], torques[4];
    vec3x4 torque = vec3x4_cross(vec3x4_scale(arms, at->normal), found->force);
    if (sums->by.torque)
        torque = vec3x4_add(torque, found->torque);
    vec3x4_split(found->force, forces);
    vec3x4_split(torque, torques);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        of->on_first[pair_first(pairs[k])].linear -= forces[k];
        of->on_first[pair_first(pairs[k])].angular -= torques[k];
    }
    if (!of->plane.model->state->rigid)
        return;
    double4 unused;
    vec3x4_split(vec3x4_add(torque, vec3x4_cross(plane_offsets(of, pairs, &unused), found->force)), torques);
    sums->on_plane.linear += (forces[0] + forces[1]) + (forces[2] + forces[3]);
    sums->on_plane.angular += (torques[0] + torques[1]) + (torques[2] + torques[3]);
    sums->impedance += double4_sum(found->normal_stiffness * elapsed + found->normal_damping);
}
