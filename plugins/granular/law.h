/* The contact laws as the loop uses them. Any response that acts by force will do; one that is `batched` runs on
 * vectors. */
#pragma once

#include <abut/hardening.h>
#include <abut/law.h>

#include <abut/abut.h>

/* The law between two models. Equal ones have equal bytes. */
typedef struct law {
    double material[ABUT_MATERIAL_WIDTH];
    const abut_component *response;
    const abut_law *batched; /* NULL for a law that takes its contacts one by one */
    double range;            /* m: the gap up to which it acts */
    uint32_t number;         /* of the response, in the order in which the scene has made them */
    bool torque, hardens;
} law;

/* A law's derivatives, for four contacts. */
typedef struct rates4 {
    double4 kn, cn, kt, ct, rolling;
} rates4;

/* The velocities are those of `lag` times the time that has `elapsed` since the last evaluation ago. */
typedef struct timing {
    double elapsed, lag;
    double coming; /* s: the next step, if the depths after it are to be predicted */
    bool implicit;
} timing;

static inline abut_law_call law_call(const law *by, const timing *when)
{
    return (abut_law_call){by->response->self,           by->material, when->elapsed,
                           1 / (when->elapsed + 1e-200), when->lag,    when->implicit};
}

/* The numbers that every contact keeps: the most that any law of the scene needs. Vectors come first. */
typedef struct history_layout {
    uint32_t vectors, scalars, width;
} history_layout;

enum { MAX_HISTORY = 3 * ABUT_HISTORY_VECTORS + ABUT_HISTORY_SCALARS };

static inline abut_history history_unpack(history_layout layout, const double *numbers)
{
    abut_history history = {0};
    memcpy(history.vectors, numbers, layout.vectors * sizeof(abut_vec3));
    memcpy(history.scalars, numbers + 3 * (size_t)layout.vectors, layout.scalars * sizeof(double));
    return history;
}

static inline void history_pack(history_layout layout, const abut_history *history, double *numbers)
{
    memcpy(numbers, history->vectors, layout.vectors * sizeof(abut_vec3));
    memcpy(numbers + 3 * (size_t)layout.vectors, history->scalars, layout.scalars * sizeof(double));
}

/* The greatest depths of contacts. */
typedef struct depths4 {
    double4 depth, next_depth; /* of those that harden, as fractions of their sizes: now, and as predicted */
    double4 strain;            /* of the others, over twice the reduced radius; only if some law stiffens with depth */
} depths4;

/* The predicted depth is that in the middle of the next step, plus one step's travel. So the steps of an impact are
 * nearly symmetric in time, and the remaining error dissipates energy. */
LANES_INLINE depths4 law_depths(const law *by, const timing *when, const abut_contact4 *at, mask4 counted)
{
    const double4 none = double4_all(0);
    counted &= at->depth > 0;
    if (!by->hardens)
        return (depths4){none, none,
                         double4_select(counted & (at->mass > 0), at->depth / (2 * at->radius + 1e-280), none)};
    const double4 scale = double4_select(counted, 1 / at->size, none),
                  travel = -when->coming * vec3x4_dot(at->velocity, at->normal);
    return (depths4){scale * at->depth, scale * (at->depth + 1.5 * travel + double4_abs(travel)), none};
}

LANES_INLINE depths4 depths_join(depths4 a, depths4 b)
{
    return (depths4){double4_max(a.depth, b.depth), double4_max(a.next_depth, b.next_depth),
                     double4_max(a.strain, b.strain)};
}

/* Leaves only the forces of the lanes in the mask. */
LANES_INLINE void forces_mask(abut_force4 *forces, mask4 kept)
{
    const double4 none = double4_all(0);
    forces->force = vec3x4_select(kept, forces->force, (vec3x4){none, none, none});
    forces->torque = vec3x4_select(kept, forces->torque, (vec3x4){none, none, none});
    double4 *const rates[] = {&forces->normal_stiffness, &forces->normal_damping,    &forces->tangent_stiffness,
                              &forces->tangent_damping,  &forces->rolling_stiffness, &forces->rolling_damping};
    for (size_t k = 0; k < ABUT_COUNT(rates); k++)
        *rates[k] = double4_select(kept, *rates[k], none);
}
