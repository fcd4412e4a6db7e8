/* The rounds of one sub-step. Each linearises the forces and the contacts at the present u, and solves that problem.
 * The sub-step ends only at a u whose whole path has been tested, so it never ends with a crossing that it did not start
 * with. The constraints are refined as by Otaduy, Tamstorf, Steinemann and Gross (2009). */
#include "soft.h"

#include <string.h>

/* The first rounds take whole steps: a stiff body that turns strays from its valley on the way, and the next step brings
 * it back. Constraints may be dropped in the first rounds only. */
#define MOST_ROUNDS P(MR, 16)
#define BOLD_ROUNDS P(BR, 3)

/* A round's step is shortened if the forces have proved stiffer than the matrix by over this part. */
#define OVERSHOOT 0.5
#define SHORTEST_STEP 0.1
/* The angle by which a contact force may be off, for that. */
#define OFF_COURSE 0.05
/* In the last rounds an error of this size is accepted, which is ten times the tolerance. */
#define TOLERABLE 100.0

/* The step from one round to the next. */
typedef struct stride {
    abut_vec3 *from, *smooth; /* u before it, and the smooth residual that the matrix has foretold after it */
    double curvature;         /* of the matrix along it */
} stride;

static void note_stride(solver *self, stride *last)
{
    const size_t mark = abut_scratch_mark();
    abut_vec3 *step = abut_system_vector(self->system);
    for (size_t slot = 0; slot < self->slots; slot++)
        step[slot] = abut_sub(self->u[slot], last->from[slot]);
    last->curvature = abut_operator_apply(&self->matrix, step, abut_system_vector(self->system));
    memcpy(last->smooth, self->smooth, self->slots * sizeof *last->smooth);
    abut_scratch_release(mark);
}

/* Forces give no energy, so this goes by their slope along the step. Returns whether it has changed u. */
static bool shorten_stride(solver *self, const stride *last)
{
    double excess = 0;
    for (size_t slot = 0; slot < self->slots; slot++)
        excess += abut_dot(abut_sub(self->u[slot], last->from[slot]), abut_sub(last->smooth[slot], self->smooth[slot]));
    if (!(excess > OVERSHOOT * last->curvature && last->curvature > 0))
        return false;
    const double part = abut_max(SHORTEST_STEP, last->curvature / (last->curvature + excess));
    TRACE("  shorten %g\n", part);
    for (size_t slot = 0; slot < self->slots; slot++)
        self->u[slot] = abut_lerp(last->from[slot], self->u[slot], part);
    return true;
}

/* Whether the contacts do more work on the bodies than backward Euler takes from them. Each does none if its direction is
 * right, so that shows one which is far off. */
static bool makes_energy(const solver *self)
{
    const constraint_set *set = &self->constraints;
    double work = 0;
    for (const constraint *own = set->all.at; own < set->all.at + set->all.count; own++)
        work += abut_dot(own->force, own->moved) - abut_length(own->force) * (own->found.resting_gap + OFF_COURSE * abut_length(own->moved));
    for (size_t slot = 0; slot < self->slots && work > 0; slot++)
        work -= self->inertia[slot] * abut_square(abut_sub(self->u[slot], self->coasting[slot])) / 2;
    if (work > 0) TRACE("  energy %g\n", work);
    return work > 0;
}

static bool is_finite(const solver *self)
{
    double sum = 0;
    for (size_t slot = 0; slot < self->slots; slot++)
        sum += abut_square(self->u[slot]);
    return sum < ABUT_FARTHEST * ABUT_FARTHEST;
}

static double greatest_fall(const solver *self)
{
    double square = 0;
    for (size_t r = 0; r < self->system->roots.count; r++)
        square = abut_max(square, abut_square(self->system->roots.at[r]->component->node->gravity));
    return self->h * self->h * sqrt(square);
}

/* Finds the contacts at the start, and a first u. */
static void begin(solver *self)
{
    motion_begin(self);
    bodies_begin(self);
    self->detector.fall = greatest_fall(self);
    colliders_begin(&self->detector);
    detect_at_start(&self->detector);
    constraints_begin(self);
    bodies_mark_touched(self);
    motion_guess_fall(self);
    motion_pose(self, 1);
}

static void finish(solver *self)
{
    bodies_mark_supported(self);
    motion_finish(self);
    constraints_remember(self);
}

uint32_t newton_advance(solver *self)
{
    const size_t outer = abut_scratch_mark(), bytes = self->slots * sizeof *self->u;
    stride last = {abut_system_vector(self->system), abut_system_vector(self->system)};
    const size_t mark = abut_scratch_mark();
    bool solved = false, stale = true;
    begin(self);
    uint32_t round = 0;
    for (; round < MOST_ROUNDS && !solved; round++) {
        COUNT(rounds);
        const bool assemble = round == 0 || stale;
        if (assemble)
            abut_scratch_release(mark);
        motion_evaluate(self, assemble);
        if (round > BOLD_ROUNDS && shorten_stride(self, &last)) {
            motion_pose(self, 1);
            motion_evaluate(self, true);
            constraints_follow(self);
        }
        size_t impacts = 0;
        if (round == 0) {
            constraints_linearise(self);
        } else {
            detect_along_paths(&self->detector);
            impacts = constraints_update(self, round);
        }
        const progress now = lagrangian_evaluate(self);
        TRACE("  round %u candidates %zu hits %zu constraints %zu impacts %zu error %.3g apart %d\n", round, self->detector.candidates.count, self->detector.hits.count, self->constraints.all.count, impacts, now.error, now.apart);
        /*DBG*/ if (P(DUMP, 0)) for (const constraint *c = self->constraints.all.at; c < self->constraints.all.at + self->constraints.all.count; c++) if (abut_square(c->force) > 0 || P(DUMP,0) > 1) { const hit *f = &c->found; TRACE("      %u.%u %u.%u f%x%s%s t %.2f at %.4f %.4f %.4f n %.3f %.3f %.3f w %.2f %.2f %.2f | %.2f %.2f %.2f gap %.3g/%.3g tg %.2f F %.3g b %g\n", f->a->index, f->i, f->b->index, f->j, f->feature, f->impact ? " I" : "", c->lasting ? " L" : "", f->time, f->on_a.x, f->on_a.y, f->on_a.z, f->normal.x, f->normal.y, f->normal.z, f->sides[0].weight[0], f->sides[0].weight[1], f->sides[0].weight[2], f->sides[1].weight[0], f->sides[1].weight[1], f->sides[1].weight[2], f->gap / f->resting_gap, (c->offset + abut_dot(f->normal, c->moved)) / f->resting_gap, c->target / f->resting_gap, abut_length(c->force), c->boost); }
        solved = round > 0 && impacts == 0 && now.apart && now.error <= (2 * round < MOST_ROUNDS ? 1 : TOLERABLE);
        solved = solved && grazes_are_harmless(&self->detector);
        if (!solved) {
            memcpy(last.from, self->u, bytes);
            if (!lagrangian_solve(self, now) || !is_finite(self))
                break;
            if (round >= BOLD_ROUNDS)
                note_stride(self, &last);
            motion_pose(self, 1);
        }
        stale = now.error > P(AS, 30) || round >= BOLD_ROUNDS;
    }
    solved = solved && (P(NE,0) || !makes_energy(self));
    (solved ? finish : motion_undo)(self);
    colliders_end(&self->detector, solved && !self->constraints.unenforced);
    abut_scratch_release(outer);
    return solved ? round : 0;
}
