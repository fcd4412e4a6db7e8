/* The sub-steps of one island. Each is solved twice: for the motion, in which overlaps open, and then for the
 * velocities that are kept, without the speed that opening gave them. */
#include "exact.h"

#include <string.h>

/* An overlap opens by this part of its depth in a sub-step, and at most this many times as fast as a soft one may. */
#define OPENING 0.5
#define FASTER 8.0
/* Contacts are this many times stiffer in a wave of impacts. */
#define IMPACT_STIFFENING 1e6
/* As parts of a problem's greatest speed. A later sub-step mends the error of a lasting contact, but not of an impact.
 */
#define PRECISION 1e-6
#define IMPACT_PRECISION 1e-9

/* What a cone stands for. */
typedef struct site {
    abut_contact *contact;
    const manifold *of;
    abut_mat3 axes; /* the normal and the tangents */
    abut_vec3 arm[2];
    abut_vec3 spin;    /* that the bodies have in common */
    abut_vec3 turning; /* m/s^2: the rate at which that changes their relative velocity */
    double gap;        /* m, less the contact distance */
    abut_vec3 total;   /* N s, in the sub-steps so far */
} site;

/* A body's velocity changes by these matrices times its unknowns. They are square roots of its inverses. */
typedef struct mobility {
    abut_mat3 linear, angular;
} mobility;

typedef struct island_solver {
    span of;
    problem equations;
    site *sites;
    size_t movers;        /* bodies 1 up to this, whose blocks are numbered from 0 */
    mobility *mobilities; /* for each block */
    kinematics *free;     /* for each body: its velocities without this sub-step's impulses */
    spatial *moving;      /* the unknowns by which the bodies move */
    uint32_t done;
} island_solver;

/* Cholesky's factor of a matrix that may be singular. */
static abut_mat3 square_root(abut_mat3 m)
{
    const double negligible = 1e-14 * (m.x.x + m.y.y + m.z.z);
    abut_vec3 columns[3];
    for (uint32_t k = 0; k < 3; k++) {
        const abut_vec3 column = abut_apply(m, abut_vec_from(k, 1, 0, 0));
        const double pivot = abut_along(column, k);
        columns[k] = abut_scale(pivot > negligible ? 1 / sqrt(pivot) : 0, column);
        m = abut_mat_madd(m, -1, abut_mat_outer(columns[k], columns[k]));
    }
    return abut_mat_columns(columns[0], columns[1], columns[2]);
}

static void put(double *to, abut_vec3 v)
{
    to[0] = v.x;
    to[1] = v.y;
    to[2] = v.z;
}

static abut_vec3 get(const double *from)
{
    return abut_vec(from[0], from[1], from[2]);
}

/* False if nothing can move along its normal. */
static bool make_cone(const island_solver *work, const site *at, cone *made)
{
    const abut_vec3 directions[3] = {at->axes.x, at->axes.y, at->axes.z};
    double inverse = 0;
    memset(made, 0, sizeof *made);
    for (uint32_t side = 0; side < 2; side++) {
        made->block[side] = side_moves(&work->of, at->of, side) ? at->of->body[side] - 1 : ABUT_NONE;
        for (uint32_t d = 0; d < 3 && made->block[side] != ABUT_NONE; d++) {
            const mobility *own = &work->mobilities[made->block[side]];
            const abut_vec3 direction = abut_scale(side ? 1 : -1, directions[d]);
            made->jacobian[side][d] =
                (spatial){{double4_of(abut_apply_transposed(own->linear, direction)),
                           double4_of(abut_apply_transposed(own->angular, abut_cross(at->arm[side], direction)))}};
        }
        inverse += spatial_dot(made->jacobian[side][0], made->jacobian[side][0]);
    }
    made->mu = (double)at->of->friction;
    made->mass = 1 / abut_max(inverse, work->equations.compliance);
    return inverse > 0;
}

static site site_of(const island_solver *work, const manifold *own, abut_contact *contact)
{
    const kinematics *a = &work->free[own->body[0]], *b = &work->free[own->body[1]];
    const abut_vec3 tangent = abut_perpendicular(contact->normal), spin = common_spin(a->spin, b->spin),
                    turning = abut_cross(spin, abut_sub(b->v, a->v));
    return (site){.contact = contact,
                  .of = own,
                  .axes = abut_mat_columns(contact->normal, tangent, abut_cross(contact->normal, tangent)),
                  .arm = {abut_sub(contact->on_a, a->x), abut_sub(contact->on_b, b->x)},
                  .spin = spin,
                  .turning = turning,
                  .gap = contact->gap - (double)own->distance};
}

static void make_cones(island_solver *work)
{
    const span *of = &work->of;
    problem *equations = &work->equations;
    size_t count = 0;
    for (size_t m = 0; m < of->manifold_count; m++)
        count += of->manifolds[m].count;
    work->sites = ABUT_SCRATCH(site, count);
    equations->cones = ABUT_SCRATCH(cone, count);
    uint32_t *first = ABUT_SCRATCH(uint32_t, work->movers);
    for (uint32_t k = 0; k < work->movers; k++)
        first[k] = k;
    for (const manifold *own = of->manifolds; own < of->manifolds + of->manifold_count; own++) {
        for (uint32_t k = 0; k < own->count; k++) {
            work->sites[equations->cone_count] = site_of(work, own, &own->contacts[k]);
            equations->cone_count +=
                make_cone(work, &work->sites[equations->cone_count], &equations->cones[equations->cone_count]);
        }
        for (uint32_t side = 0; side < 2 && side_moves(of, own, 0) && side_moves(of, own, 1); side++)
            if (own->body[1 - side] - 1 < first[own->body[side] - 1])
                first[own->body[side] - 1] = own->body[1 - side] - 1;
    }
    equations->matrix = skyline_make(first, work->movers);
}

static island_solver *prepare(const span *of, double compliance)
{
    island_solver *work = ABUT_SCRATCH(island_solver, 1);
    *work = (island_solver){.of = *of, .free = ABUT_SCRATCH(kinematics, of->body_count)};
    for (size_t b = 0; b < of->body_count; b++) {
        work->free[b] = body_motion(&of->bodies[b]);
        work->movers += of->bodies[b].moves;
    }
    const size_t blocks = work->movers;
    work->mobilities = ABUT_SCRATCH(mobility, work->movers);
    work->moving = ABUT_SCRATCH(spatial, blocks);
    work->equations = (problem){.blocks = blocks,
                                .x = ABUT_SCRATCH(spatial, blocks),
                                .step = ABUT_SCRATCH(spatial, blocks),
                                .slope = ABUT_SCRATCH(spatial, blocks),
                                .inverse_mass = ABUT_SCRATCH(double, work->movers)};
    for (size_t k = 0; k < work->movers; k++) {
        const body *own = &of->bodies[1 + k];
        work->mobilities[k] = (mobility){square_root(body_inverse(own, 0)), square_root(body_inverse(own, 1))};
        work->equations.inverse_mass[k] = 1 / own->state->mass[own->index];
    }
    work->equations.compliance = compliance;
    make_cones(work);
    return work;
}

/* Sets a cone's velocity without impulses, at this time since the start of the span. The arms stay as they were, so
 * what the bodies' common turning has since done to their relative velocity is taken out. */
static void set_free_velocity(const island_solver *work, size_t c, double time)
{
    const site *at = &work->sites[c];
    const double square = time * time * abut_square(at->spin); /* of the angle, for Rodrigues' formula as a series */
    abut_vec3 velocity = abut_madd(abut_scale(-time * (1 - square / 6), at->turning),
                                   -time * time / 2 * (1 - square / 12), abut_cross(at->spin, at->turning));
    for (uint32_t side = 0; side < 2; side++) {
        const body *own = &work->of.bodies[at->of->body[side]];
        const kinematics *free = &work->free[at->of->body[side]];
        /* A side that is not pushed may be held up by something else, so its forces are not counted. */
        const abut_vec3 v = at->of->held[side] ? body_velocity(own) : free->v;
        velocity = abut_madd(velocity, side ? 1 : -1, abut_add(v, abut_cross(free->spin, at->arm[side])));
    }
    put(work->equations.cones[c].free, abut_apply_transposed(at->axes, velocity));
}

/* A block's velocities, with the change that some unknowns make. */
static kinematics motion_with(const island_solver *work, size_t block, const spatial *x)
{
    const mobility *own = &work->mobilities[block];
    const kinematics *free = &work->free[1 + block];
    return (kinematics){free->x, abut_add(free->v, abut_apply(own->linear, double4_vec(x[block].halves[0]))),
                        abut_add(free->spin, abut_apply(own->angular, double4_vec(x[block].halves[1])))};
}

static void impact(const span *wave)
{
    const island_solver *work = prepare(wave, wave->compliance / IMPACT_STIFFENING);
    for (size_t c = 0; c < work->equations.cone_count; c++) {
        set_free_velocity(work, c, 0);
        work->equations.cones[c].free[0] -= parting_speed(wave, work->sites[c].of, work->sites[c].contact);
    }
    newton_solve(&work->equations, IMPACT_PRECISION);
    for (size_t k = 0; k < work->movers; k++) {
        const kinematics after = motion_with(work, k, work->equations.x);
        body_set_velocities(&wave->bodies[1 + k], after.v, after.spin);
    }
    for (size_t c = 0; c < work->equations.cone_count; c++) {
        const site *at = &work->sites[c];
        at->contact->force = abut_madd(at->contact->force, 1 / wave->self->dt,
                                       abut_apply(at->axes, get(work->equations.cones[c].impulse)));
    }
}

static void *begin(const span *of)
{
    island_solver *work = prepare(of, of->compliance);
    for (size_t c = 0; c < work->equations.cone_count; c++) {
        const abut_vec3 impulse =
            abut_scale(of->h, abut_apply_transposed(work->sites[c].axes, work->sites[c].contact->history));
        put(work->equations.cones[c].impulse, impulse.x > 0 ? impulse : abut_zero());
    }
    return work;
}

/* A gap may close within the sub-step, and an overlap must open. */
static void solve_motion(const island_solver *work)
{
    const problem *equations = &work->equations;
    const double h = work->of.h;
    for (size_t c = 0; c < equations->cone_count; c++) {
        const site *at = &work->sites[c];
        set_free_velocity(work, c, (work->done + 0.5) * h);
        equations->cones[c].free[0] +=
            at->gap > 0 ? at->gap / h : abut_max(OPENING * at->gap / h, -FASTER * (double)at->of->fastest);
        equations->cones[c].preload = 0;
    }
    newton_solve(equations, PRECISION);
    memcpy(work->moving, equations->x, equations->blocks * sizeof *work->moving);
}

/* A contact that has pushed is closed. One that is still open keeps its speed, with which it may yet bounce. */
static void solve_velocities(const island_solver *work)
{
    const problem *equations = &work->equations;
    const double h = work->of.h;
    for (size_t c = 0; c < equations->cone_count; c++) {
        cone *own = &equations->cones[c];
        site *at = &work->sites[c];
        const double before = at->gap, change = own->velocity[0] - own->free[0];
        set_free_velocity(work, c, (work->done + 0.5) * h);
        at->gap += h * (own->free[0] + change);
        set_free_velocity(work, c, (work->done + 1) * h);
        own->free[0] += before > 0 && own->impulse[0] == 0 ? before / h : 0;
        own->preload = own->impulse[0];
    }
    newton_solve(equations, PRECISION);
    for (size_t c = 0; c < equations->cone_count; c++)
        work->sites[c].total = abut_add(work->sites[c].total, get(equations->cones[c].impulse));
}

static void move_body(const island_solver *work, size_t block)
{
    const body *own = &work->of.bodies[1 + block];
    abut_state *state = own->state;
    const kinematics moving = motion_with(work, block, work->moving);
    kinematics kept = motion_with(work, block, work->equations.x);
    state->x[own->index] = abut_madd(state->x[own->index], work->of.h, moving.v);
    if (state->rigid) {
        abut_vec3 rest = moving.spin;
        if (body_tumbles(own)) {
            rest = abut_sub(moving.spin, kept.spin);
            abut_free_rotation(state->inertia[own->index], work->of.h, &state->q[own->index], &kept.spin);
        }
        state->q[own->index] = abut_quat_advance(state->q[own->index], abut_scale(work->of.h, rest));
    }
    body_set_velocities(own, kept.v, kept.spin);
}

static void advance(void *data, uint32_t substeps)
{
    island_solver *work = data;
    const span *of = &work->of;
    for (uint32_t k = 0; k < substeps; k++, work->done++) {
        for (size_t b = 1; b <= work->movers; b++) {
            const body *own = &of->bodies[b];
            work->free[b].v = abut_madd(body_velocity(own), of->h, body_acceleration(of->self, own, 0));
            work->free[b].spin = abut_madd(body_spin(own), of->h, body_acceleration(of->self, own, 1));
        }
        solve_motion(work);
        solve_velocities(work);
        for (size_t block = 0; block < work->movers; block++)
            move_body(work, block);
    }
}

static void end(void *data)
{
    const island_solver *work = data;
    for (size_t c = 0; c < work->equations.cone_count; c++) {
        const site *at = &work->sites[c];
        at->contact->force = abut_madd(at->contact->force, 1 / work->of.self->dt, abut_apply(at->axes, at->total));
        at->contact->history = abut_scale(1 / work->of.h, abut_apply(at->axes, get(work->equations.cones[c].impulse)));
    }
}

const span_method newton_method = {impact, begin, advance, end};
