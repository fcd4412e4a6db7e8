/* Puts an island's joints into Newton's method, as scalar constraints. */
#include "exact.h"

/* A hard row yields as a spring would whose mass is the island's times this. That shares the load among rows that
 * repeat each other, as in a closed loop. */
#define HARDNESS 1e6
/* A row is dropped if the bodies' freedom along it is below this part of what it would be without projections. */
#define LOCKED 1e-12
/* An error above this, in radians or as a part of the lever arms, is a gap. */
#define GAP 0.02

linkage linkage_make(const span *of, problem *eq, uint32_t *first)
{
    linkage all = {posing_make(of), ABUT_SCRATCH(linear_row, ABUT_JOINT_ROWS * of->joint_count)};
    eq->scalars = ABUT_SCRATCH(scalar, ABUT_JOINT_ROWS * of->joint_count);
    for (const joint *jt = of->joints; jt < of->joints + of->joint_count; jt++)
        for (uint32_t a = 0; a < jt->body_count; a++)
            for (uint32_t b = 0; b < jt->body_count && of->bodies[jt->body[a]].moves; b++)
                if (of->bodies[jt->body[b]].moves && jt->body[b] - 1 < first[jt->body[a] - 1])
                    first[jt->body[a] - 1] = jt->body[b] - 1;
    for (size_t k = 0; k < eq->blocks && of->joint_count > 0; k++)
        all.mass += 1 / eq->inverse_mass[k];
    return all;
}

/* Rows measure angles as well as lengths. Each is scaled to have the mass of its lightest body, so that one tolerance
 * serves all. Returns false if no body can move along it. */
static bool make_scalar(const linkage *all, const linear_row *row, const problem *eq, const inverse_root *roots,
                        scalar *sc)
{
    const joint *jt = row->of;
    double inverse = 0, lightest = 0, unprojected = 0;
    sc->count = 0;
    for (uint32_t b = 0; b < jt->body_count; b++) {
        if (!all->poses.of->bodies[jt->body[b]].moves ||
            abut_square(row->linear[b]) + abut_square(row->angular[b]) == 0)
            continue;
        const uint32_t block = sc->block[sc->count] = jt->body[b] - 1;
        const spatial jacobian = sc->jacobian[sc->count++] =
            (spatial){{double4_of(abut_apply_transposed(roots[block].linear, row->linear[b])),
                       double4_of(abut_apply_transposed(roots[block].angular, row->angular[b]))}};
        inverse += spatial_dot(jacobian, jacobian);
        lightest = abut_max(lightest, eq->inverse_mass[block]);
        unprojected += abut_square(row->linear[b]) * eq->inverse_mass[block] +
                       abut_square(row->angular[b]) * abut_square(roots[block].angular.z);
    }
    if (inverse <= LOCKED * unprojected)
        return false;
    sc->scale = sqrt(lightest / inverse);
    for (uint32_t k = 0; k < sc->count; k++)
        sc->jacobian[k] = spatial_madd((spatial){0}, sc->scale, sc->jacobian[k]);
    sc->mass = 1 / lightest;
    sc->stiffness = 0;
    sc->compliance = sc->scale * sc->scale * row->compliance + 1 / (HARDNESS * all->mass);
    sc->max_penalty = 10 * HARDNESS * all->mass;
    sc->low = row->low / sc->scale;
    sc->high = row->high / sc->scale;
    return true;
}

void linkage_linearise(linkage *all, problem *eq, const inverse_root *roots, double time, double h)
{
    const span *of = all->poses.of;
    posing_update(&all->poses, time, h);
    eq->scalar_count = 0;
    *eq->factored = false;
    all->has_gaps = false;
    for (const joint *jt = of->joints; jt < of->joints + of->joint_count; jt++) {
        const linear_row *begin = all->rows + eq->scalar_count,
                         *end = begin + joint_linearise(&all->poses, jt, h, all->rows + eq->scalar_count);
        for (const linear_row *row = begin; row < end; row++) {
            scalar *sc = &eq->scalars[eq->scalar_count];
            if (!make_scalar(all, row, eq, roots, sc))
                continue;
            sc->impulse = abut_clamp(h * jt->of->force[row->number] / sc->scale, sc->low, sc->high);
            all->has_gaps |=
                !row_is_open(row) &&
                fabs(row->push) * h >
                    GAP * (abut_square(row->force) > 0 ? joint_reach(jt) + (joint_reach(jt) == 0 ? HUGE_VAL : 0) : 1);
            all->rows[eq->scalar_count++] = *row;
        }
    }
}

void linkage_aim(const linkage *all, const problem *eq, const kinematics *free, bool pushes)
{
    for (size_t k = 0; k < eq->scalar_count; k++) {
        const linear_row *row = &all->rows[k];
        scalar *sc = &eq->scalars[k];
        double rate = -row->target;
        for (uint32_t b = 0; b < row->of->body_count; b++)
            rate += abut_dot(row->linear[b], free[row->of->body[b]].v) +
                    abut_dot(row->angular[b], free[row->of->body[b]].spin);
        /* A limit that the position solve has not reached stays as far off. */
        const bool open = row_is_open(row) && sc->impulse == 0;
        sc->free = sc->scale * (pushes || open ? rate - row->push : rate);
    }
}

bool linkage_break(const linkage *all, const problem *eq, double time)
{
    bool any = false;
    abut_vec3 force = abut_zero();
    for (size_t k = 0; k < eq->scalar_count; k++) {
        force = abut_madd(force, eq->scalars[k].impulse * eq->scalars[k].scale / time, all->rows[k].force);
        if (k + 1 < eq->scalar_count && all->rows[k + 1].of == all->rows[k].of)
            continue;
        any |= joint_breaks(all->rows[k].of, force);
        force = abut_zero();
    }
    return any;
}

void linkage_set_forces(const linkage *all, const problem *eq, double h)
{
    for (size_t k = 0; k < eq->scalar_count; k++)
        all->rows[k].of->of->force[all->rows[k].number] = eq->scalars[k].impulse * eq->scalars[k].scale / h;
}

void linkage_record(const linkage *all, const problem *eq, double h)
{
    for (size_t k = 0; k < eq->scalar_count; k++)
        row_record(all->poses.of->self, &all->rows[k], eq->scalars[k].impulse * eq->scalars[k].scale, h);
}
