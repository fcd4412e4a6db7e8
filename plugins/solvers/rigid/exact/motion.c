/* Sub-steps one island by Newton's method. Each sub-step is solved twice: for positions, with overlaps pushed apart,
 * and then for the final velocities, without that bias. */
#include "exact.h"

/* An overlap opens by OPENING of its depth in a sub-step, and at most FASTER times as fast as a soft one may. */
#define OPENING 0.5
#define FASTER 8.0
/* Contacts are this many times stiffer in a wave of impacts. */
#define IMPACT_STIFFENING 1e6
/* Relative to the greatest speed. Later sub-steps correct the error of a lasting contact, but not of an impact. */
#define PRECISION 1e-6
#define IMPACT_PRECISION 1e-9
/* Joints split a sub-step into at most MAX_PARTS. A part that proves too long is tried again RETRIES times. */
enum { MAX_PARTS = 4096, RETRIES = 3 };
/* In radians: how far a part may take the vibration of a loaded link, and turn a link beyond what was foreseen. */
#define MAX_PHASE 1.5
#define MAX_SURPRISE 0.01

/* The contact geometry behind a cone. */
typedef struct geometry {
    abut_contact *contact;
    const manifold *of;
    abut_mat3 axes; /* the normal and the tangents */
    abut_vec3 arm[2];
    abut_vec3 spin;    /* the bodies' common_spin */
    abut_vec3 turning; /* m/s^2: the rate at which that changes their relative velocity */
    double gap;        /* m, less the contact distance */
    abut_vec3 total;   /* N s, in the sub-steps so far */
} geometry;

typedef struct island_solver {
    span of;
    problem eq;
    geometry *points;
    size_t movers;       /* the dynamic bodies are 1 to this; their blocks are numbered from 0 */
    inverse_root *roots; /* for each block */
    kinematics *free;    /* for each body: its velocities without this sub-step's impulses */
    spatial *moving;     /* the solution that advances positions */
    linkage joints;
    double substep; /* s: as planned. Joints under load may split it, and `of.h` is then a part */
    double done;    /* the time since the start of the span, in units of `of.h` */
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

static void store3(double *to, abut_vec3 v)
{
    memcpy(to, &v, sizeof v);
}

static abut_vec3 load3(const double *from)
{
    return abut_vec(from[0], from[1], from[2]);
}

/* Returns false if neither body can move along the normal. */
static bool set_jacobian(const island_solver *sys, const geometry *geo, cone *cn)
{
    const abut_vec3 directions[3] = {geo->axes.x, geo->axes.y, geo->axes.z};
    double inverse = 0;
    for (uint32_t side = 0; side < 2; side++) {
        cn->block[side] = side_moves(&sys->of, geo->of, side) ? geo->of->body[side] - 1 : ABUT_NONE;
        for (uint32_t d = 0; d < 3 && cn->block[side] != ABUT_NONE; d++) {
            const inverse_root *root = &sys->roots[cn->block[side]];
            const abut_vec3 direction = abut_scale(side ? 1 : -1, directions[d]);
            cn->jacobian[side][d] =
                (spatial){{double4_of(abut_apply_transposed(root->linear, direction)),
                           double4_of(abut_apply_transposed(root->angular, abut_cross(geo->arm[side], direction)))}};
        }
        inverse += spatial_dot(cn->jacobian[side][0], cn->jacobian[side][0]);
    }
    cn->mu = (double)geo->of->friction;
    cn->mass = 1 / abut_max(inverse, sys->eq.compliance);
    return inverse > 0;
}

static geometry geometry_of(const island_solver *sys, const manifold *mf, abut_contact *contact)
{
    const kinematics *a = &sys->free[mf->body[0]], *b = &sys->free[mf->body[1]];
    const abut_vec3 tangent = abut_perpendicular(contact->normal), spin = common_spin(a->spin, b->spin),
                    turning = abut_cross(spin, abut_sub(b->v, a->v));
    return (geometry){.contact = contact,
                      .of = mf,
                      .axes = abut_mat_columns(contact->normal, tangent, abut_cross(contact->normal, tangent)),
                      .arm = {abut_sub(contact->on_a, a->x), abut_sub(contact->on_b, b->x)},
                      .spin = spin,
                      .turning = turning,
                      .gap = contact->gap - (double)mf->distance};
}

static void make_cones(island_solver *sys)
{
    const span *of = &sys->of;
    problem *eq = &sys->eq;
    size_t count = 0;
    for (size_t m = 0; m < of->manifold_count; m++)
        count += of->manifolds[m].count;
    sys->points = ABUT_SCRATCH(geometry, count);
    eq->cones = ABUT_SCRATCH(cone, count);
    uint32_t *first = ABUT_SCRATCH(uint32_t, sys->movers);
    for (uint32_t k = 0; k < sys->movers; k++)
        first[k] = k;
    for (const manifold *mf = of->manifolds; mf < of->manifolds + of->manifold_count; mf++) {
        for (uint32_t k = 0; k < mf->count; k++) {
            sys->points[eq->cone_count] = geometry_of(sys, mf, &mf->contacts[k]);
            memset(&eq->cones[eq->cone_count], 0, sizeof(cone));
            eq->cone_count += set_jacobian(sys, &sys->points[eq->cone_count], &eq->cones[eq->cone_count]);
        }
        for (uint32_t side = 0; side < 2 && side_moves(of, mf, 0) && side_moves(of, mf, 1); side++)
            if (mf->body[1 - side] - 1 < first[mf->body[side] - 1])
                first[mf->body[side] - 1] = mf->body[1 - side] - 1;
    }
    sys->joints = linkage_make(of, eq, first);
    eq->factored = ABUT_SCRATCH_ZEROED(bool, 1);
    eq->matrix = skyline_make(first, sys->movers);
}

static island_solver *prepare(const span *of, double compliance)
{
    island_solver *sys = ABUT_SCRATCH(island_solver, 1);
    *sys = (island_solver){.of = *of, .substep = of->h, .free = ABUT_SCRATCH(kinematics, of->body_count)};
    for (size_t b = 0; b < of->body_count; b++) {
        sys->free[b] = body_motion(&of->bodies[b]);
        sys->movers += of->bodies[b].moves;
    }
    const size_t blocks = sys->movers;
    sys->roots = ABUT_SCRATCH(inverse_root, sys->movers);
    sys->moving = ABUT_SCRATCH(spatial, blocks);
    sys->eq = (problem){.blocks = blocks,
                        .x = ABUT_SCRATCH(spatial, blocks),
                        .step = ABUT_SCRATCH(spatial, blocks),
                        .descent = ABUT_SCRATCH(spatial, blocks),
                        .inverse_mass = ABUT_SCRATCH(double, sys->movers)};
    for (size_t k = 0; k < sys->movers; k++) {
        const body *rb = &of->bodies[1 + k];
        sys->roots[k] = (inverse_root){square_root(body_inverse(rb, 0)), square_root(body_inverse(rb, 1))};
        sys->eq.inverse_mass[k] = 1 / rb->state->mass[rb->index];
    }
    sys->eq.compliance = compliance;
    make_cones(sys);
    return sys;
}

/* Sets a cone's velocity without impulses, at this time since the start of the span. The lever arms stay fixed, so what
 * the bodies' common rotation has since done to their relative velocity is subtracted. */
static void set_free_velocity(const island_solver *sys, size_t c, double time)
{
    const geometry *geo = &sys->points[c];
    const double square = time * time * abut_square(geo->spin); /* of the angle, for Rodrigues' formula as a series */
    abut_vec3 velocity = abut_madd(abut_scale(-time * (1 - square / 6), geo->turning),
                                   -time * time / 2 * (1 - square / 12), abut_cross(geo->spin, geo->turning));
    for (uint32_t side = 0; side < 2; side++) {
        const body *rb = &sys->of.bodies[geo->of->body[side]];
        const kinematics *free = &sys->free[geo->of->body[side]];
        /* A side that is not pushed may be held up by something else, so its forces are not counted. */
        const abut_vec3 v = geo->of->one_way[side] ? body_velocity(rb) : free->v;
        velocity = abut_madd(velocity, side ? 1 : -1, abut_add(v, abut_cross(free->spin, geo->arm[side])));
    }
    store3(sys->eq.cones[c].free, abut_apply_transposed(geo->axes, abut_add(velocity, manifold_slip(geo->of))));
}

/* A block's velocities after the change that the unknowns x make. */
static kinematics motion_with(const island_solver *sys, size_t block, const spatial *x)
{
    const inverse_root *root = &sys->roots[block];
    const kinematics *free = &sys->free[1 + block];
    return (kinematics){free->x, abut_add(free->v, abut_apply(root->linear, double4_vec(x[block].halves[0]))),
                        abut_add(free->spin, abut_apply(root->angular, double4_vec(x[block].halves[1])))};
}

static void impact(const span *wave)
{
    island_solver *sys = prepare(wave, wave->compliance / IMPACT_STIFFENING);
    for (size_t c = 0; c < sys->eq.cone_count; c++) {
        set_free_velocity(sys, c, 0);
        sys->eq.cones[c].free[0] -= separating_speed(wave, sys->points[c].of, sys->points[c].contact);
    }
    do {
        if (wave->joint_count > 0)
            linkage_linearise(&sys->joints, &sys->eq, sys->roots, 0, 0);
        linkage_aim(&sys->joints, &sys->eq, sys->free, true);
        newton_solve(&sys->eq, IMPACT_PRECISION);
    } while (linkage_break(&sys->joints, &sys->eq, wave->self->dt));
    linkage_record(&sys->joints, &sys->eq, 0);
    for (size_t k = 0; k < sys->movers; k++) {
        const kinematics after = motion_with(sys, k, sys->eq.x);
        body_set_velocities(&wave->bodies[1 + k], after.v, after.spin);
    }
    for (size_t c = 0; c < sys->eq.cone_count; c++) {
        const geometry *geo = &sys->points[c];
        geo->contact->force =
            abut_madd(geo->contact->force, 1 / wave->self->dt, abut_apply(geo->axes, load3(sys->eq.cones[c].impulse)));
    }
}

static void *begin(const span *of)
{
    island_solver *sys = prepare(of, of->compliance);
    for (size_t c = 0; c < sys->eq.cone_count; c++) {
        const abut_vec3 impulse =
            abut_scale(of->h, abut_apply_transposed(sys->points[c].axes, sys->points[c].contact->history));
        store3(sys->eq.cones[c].impulse, impulse.x > 0 ? impulse : abut_zero());
    }
    return sys;
}

/* The position solve: a gap may close within the sub-step, and an overlap must open. */
static void solve_motion(island_solver *sys)
{
    problem *eq = &sys->eq;
    const double h = sys->of.h;
    for (size_t c = 0; c < eq->cone_count; c++) {
        const geometry *geo = &sys->points[c];
        set_free_velocity(sys, c, (sys->done + 0.5) * h);
        eq->cones[c].free[0] +=
            geo->gap > 0 ? geo->gap / h : abut_max(OPENING * geo->gap / h, -FASTER * (double)geo->of->max_speed);
        eq->cones[c].preload = 0;
    }
    do {
        if (sys->of.joint_count > 0)
            linkage_linearise(&sys->joints, eq, sys->roots, sys->done * h, h);
        linkage_aim(&sys->joints, eq, sys->free, true);
        newton_solve(eq, PRECISION);
    } while (linkage_break(&sys->joints, eq, h));
    memcpy(sys->moving, eq->x, eq->blocks * sizeof *sys->moving);
}

/* The velocity solve. A contact that has pushed is closed; one still open keeps its speed, and may yet bounce. */
static void solve_velocities(const island_solver *sys)
{
    const problem *eq = &sys->eq;
    const double h = sys->of.h;
    for (size_t c = 0; c < eq->cone_count; c++) {
        cone *cn = &eq->cones[c];
        geometry *geo = &sys->points[c];
        const double before = geo->gap, change = cn->velocity[0] - cn->free[0];
        set_free_velocity(sys, c, (sys->done + 0.5) * h);
        geo->gap += h * (cn->free[0] + change);
        set_free_velocity(sys, c, (sys->done + 1) * h);
        cn->free[0] += before > 0 && cn->impulse[0] == 0 ? before / h : 0;
        cn->preload = cn->impulse[0];
    }
    linkage_aim(&sys->joints, eq, sys->free, false);
    newton_solve(eq, PRECISION);
    linkage_record(&sys->joints, eq, h);
    for (size_t c = 0; c < eq->cone_count; c++)
        sys->points[c].total = abut_add(sys->points[c].total, load3(eq->cones[c].impulse));
}

static void move_body(const island_solver *sys, size_t block)
{
    const body *rb = &sys->of.bodies[1 + block];
    abut_state *state = rb->state;
    const kinematics moving = motion_with(sys, block, sys->moving);
    kinematics kept = motion_with(sys, block, sys->eq.x);
    state->x[rb->index] = abut_madd(state->x[rb->index], sys->of.h, moving.v);
    if (state->rigid) {
        abut_vec3 rest = moving.spin;
        if (body_tumbles(rb)) {
            rest = abut_sub(moving.spin, kept.spin);
            abut_free_rotation(state->inertia[rb->index], sys->of.h, &state->q[rb->index], &kept.spin);
        }
        state->q[rb->index] = abut_quat_advance(state->q[rb->index], abut_scale(sys->of.h, rest));
    }
    body_set_velocities(rb, kept.v, kept.spin);
}

static void solve_positions(island_solver *sys)
{
    const span *of = &sys->of;
    for (size_t b = 1; b <= sys->movers; b++) {
        const body *rb = &of->bodies[b];
        sys->free[b].v = abut_madd(body_velocity(rb), of->h, body_acceleration(of->self, rb, 0));
        sys->free[b].spin = abut_madd(body_spin(rb), of->h, body_acceleration(of->self, rb, 1));
    }
    for (size_t c = 0; c < sys->eq.cone_count && of->joint_count > 0; c++)
        set_jacobian(sys, &sys->points[c], &sys->eq.cones[c]);
    solve_motion(sys);
}

static void finish_substep(island_solver *sys)
{
    solve_velocities(sys);
    for (size_t block = 0; block < sys->movers; block++)
        move_body(sys, block);
    sys->done++;
}

/* Makes `of.h` an even part of the remaining time that is at most `longest`, and returns the number of parts. */
static double divide(island_solver *sys, double remaining, double longest)
{
    const double parts = ceil(remaining / abut_max(longest, sys->substep / MAX_PARTS) - 1e-9),
                 ratio = remaining / abut_max(parts, 1) / sys->of.h;
    for (size_t c = 0; c < sys->eq.cone_count; c++)
        store3(sys->eq.cones[c].impulse, abut_scale(ratio, load3(sys->eq.cones[c].impulse)));
    sys->done /= ratio;
    sys->of.h *= ratio;
    return parts;
}

static double greatest_frequency(const span *of)
{
    double frequency = 0;
    for (const joint *jt = of->joints; jt < of->joints + of->joint_count; jt++)
        frequency = abut_max(frequency, joint_frequency(jt, of->bodies));
    return frequency;
}

/* The factor by which the part that has just been solved was too long for the joints; at most 1 if it was not. */
static double excess_of(const island_solver *sys)
{
    const span *of = &sys->of;
    linkage_set_forces(&sys->joints, &sys->eq, of->h);
    double surprise = 0;
    for (const joint *jt = of->joints; jt < of->joints + of->joint_count; jt++)
        for (uint32_t side = 0; side < 2; side++) {
            const body *rb = &of->bodies[jt->body[side]];
            if (rb->moves && jt->arm[side] > 0)
                surprise = abut_max(
                    surprise, abut_distance(motion_with(sys, jt->body[side] - 1, sys->moving).spin, body_spin(rb)));
        }
    return abut_max(greatest_frequency(of) * of->h / MAX_PHASE, sqrt(surprise * of->h / MAX_SURPRISE));
}

/* Closing a gap loads the links however short the part is. Their geometric stiffness is then added to their inertia,
 * which keeps them from flipping over (Andrews, Teichmann and Kry 2017). */
static void steady_links(const island_solver *sys)
{
    const span *of = &sys->of;
    double *square = ABUT_SCRATCH_ZEROED(double, of->body_count);
    for (const joint *jt = of->joints; jt < of->joints + of->joint_count; jt++)
        for (uint32_t side = 0; side < 2; side++)
            square[jt->body[side]] = abut_max(square[jt->body[side]], pow(joint_frequency(jt, of->bodies) * of->h, 2));
    for (size_t b = 1; b <= sys->movers; b++)
        sys->roots[b - 1].angular = abut_mat_scale(1 / sqrt(1 + 2 * square[b]), sys->roots[b - 1].angular);
}

/* Takes one sub-step in as many parts as the joints' loads need. */
static void advance_joints(island_solver *sys)
{
    for (double remaining = sys->substep; remaining > 0;) {
        const size_t mark = abut_scratch_mark();
        for (size_t b = 1; b <= sys->movers; b++) /* a link may turn far within a span */
            sys->roots[b - 1].angular = square_root(body_inverse(&sys->of.bodies[b], 1));
        double parts = divide(sys, remaining, abut_min(2 * sys->of.h, 1 / (greatest_frequency(&sys->of) + 1e-290)));
        solve_positions(sys);
        double excess = excess_of(sys);
        for (uint32_t k = 0; k < RETRIES && excess > 1 && !sys->joints.has_gaps; k++) {
            parts = divide(sys, remaining, sys->of.h / abut_min(2 * excess, 16));
            solve_positions(sys);

            excess = excess_of(sys);
        }
        if (excess > 1) {
            steady_links(sys);
            solve_positions(sys);
        }
        finish_substep(sys);
        remaining = parts > 1 ? remaining - sys->of.h : 0;
        abut_scratch_release(mark);
    }
}

static void advance(void *data, uint32_t substeps)
{
    island_solver *sys = data;
    for (uint32_t k = 0; k < substeps; k++)
        if (sys->of.joint_count > 0) {
            advance_joints(sys);
        } else {
            solve_positions(sys);
            finish_substep(sys);
        }
}

static void end(void *data)
{
    const island_solver *sys = data;
    for (size_t c = 0; c < sys->eq.cone_count; c++) {
        const geometry *geo = &sys->points[c];
        geo->contact->force = abut_madd(geo->contact->force, 1 / sys->of.self->dt, abut_apply(geo->axes, geo->total));
        geo->contact->history = abut_scale(1 / sys->of.h, abut_apply(geo->axes, load3(sys->eq.cones[c].impulse)));
    }
}

const span_method newton_method = {impact, begin, advance, end};
