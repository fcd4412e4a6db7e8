/* The rounds of one sub-step. Each linearises the forces and the contacts at the present u, and solves that problem.
 * The sub-step ends only at a u whose whole path has been tested, so no mesh comes to cross another unless both are
 * held. The constraints are refined as by Otaduy, Tamstorf, Steinemann and Gross (2009). */
#include "soft.h"

/* The first rounds take full steps: a stiff body that rotates overshoots, and the next step brings it back. */
enum { MAX_ROUNDS = 16, FULL_ROUNDS = 3 };
/* A wedge that is still there after this many halvings of the step is a true one. */
enum { WEDGE_HALVINGS = 3 };

/* After a round that starts with a greater error, the matrix is assembled anew. */
#define STALE 30.0
/* A round's step is shortened if the forces prove stiffer than the matrix by over this fraction. */
#define OVERSHOOT 0.5
#define SHORTEST_STEP 0.1
/* The angle by which a contact force may be off before its work counts, in radians. */
#define OFF_COURSE 0.05
/* How far a frame that carries a mesh or touches something may rotate in a sub-step, in radians. */
#define MAX_ANGLE 0.6
/* In the second half of the rounds an error of this size is accepted, which is ten times the tolerance. */
#define TOLERABLE 100.0

/* The step from one round to the next. */
typedef struct newton_step {
    abut_vec3 *from, *smooth; /* u before it, and the smooth residual that the matrix predicts after it */
    double curvature;         /* of the matrix along it */
} newton_step;

static void record_step(solver *self, newton_step *last)
{
    const size_t mark = abut_scratch_mark();
    abut_vec3 *step = abut_system_vector(self->system);
    for (size_t slot = 0; slot < self->slots; slot++)
        step[slot] = abut_sub(self->u[slot], last->from[slot]);
    last->curvature = abut_operator_apply(&self->matrix, step, abut_system_vector(self->system));
    memcpy(last->smooth, self->smooth, self->slots * sizeof *last->smooth);
    abut_scratch_release(mark);
}

/* Backtracks by the forces' slope along the step, as they give no energy. Returns whether it has changed u. */
static bool backtrack(solver *self, const newton_step *last)
{
    double excess = 0;
    for (size_t slot = 0; slot < self->slots; slot++)
        excess += abut_dot(abut_sub(self->u[slot], last->from[slot]), abut_sub(last->smooth[slot], self->smooth[slot]));
    if (!(excess > OVERSHOOT * last->curvature && last->curvature > 0))
        return false;
    const double alpha = abut_max(SHORTEST_STEP, last->curvature / (last->curvature + excess));
    for (size_t slot = 0; slot < self->slots; slot++)
        self->u[slot] = abut_lerp(last->from[slot], self->u[slot], alpha);
    return true;
}

/* Whether the contacts do more work on the bodies than backward Euler takes from them. Each does none if its direction
 * is right, so that shows one which is far off. */
static bool makes_energy(const solver *self)
{
    const constraint_set *set = &self->constraints;
    double work = 0;
    for (const constraint *con = set->all.at; con < set->all.at + set->all.count; con++)
        if (con->rebound == 0)
            work += abut_dot(con->force, abut_add(con->moved, con->conveyed)) -
                    abut_length(con->force) * (con->found.resting_gap + OFF_COURSE * abut_length(con->moved));
    for (size_t slot = 0; slot < self->slots && work > 0; slot++)
        work -= self->inertia[slot] * abut_square(abut_sub(self->u[slot], self->coasting[slot])) / 2;
    return work > 0;
}

/* Whether a mesh on a frame rotates so far that the straight paths used for detection stray from its arcs. */
static bool mesh_turns_too_far(const detection *detector)
{
    for (size_t m = 0; m < detector->live.count && detector->count > 1; m++) {
        const collider *col = live_collider(detector, m);
        for (size_t k = 0; k < col->active.count && col->thin && col->model->state->root->rigid; k++)
            if (element_angle(detector, col->model, col->active.at[k]) > MAX_ANGLE)
                return true;
    }
    return false;
}

/* Whether a mesh rotates too far, or a frame in contact does so for its contacts to be linearised. */
static bool turns_too_far(const solver *self)
{
    const constraint_set *set = &self->constraints;
    if (mesh_turns_too_far(&self->detector))
        return true;
    for (const constraint *con = set->all.at; con < set->all.at + set->all.count; con++)
        for (uint32_t side = 0; side < 2 && abut_square(con->force) > 0; side++) {
            const abut_model *model = side ? con->found.b : con->found.a;
            const uint32_t element = side ? con->found.j : con->found.i;
            if (collider_of(&self->detector, model)->extent[element].outer > 0 &&
                element_angle(&self->detector, model, element) > MAX_ANGLE)
                return true;
        }
    return false;
}

static bool is_finite(const solver *self)
{
    double sum = 0;
    for (size_t slot = 0; slot < self->slots; slot++)
        sum += abut_square(self->u[slot]);
    return sum < ABUT_MAX_LENGTH * ABUT_MAX_LENGTH;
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
    if (self->joints.linkage)
        joints_begin(self);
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
    constraints_save(self);
    for (size_t k = 0; k < self->constraints.forced.count; k++)
        report_forced_crossing(self, &self->constraints.forced.at[k]);
}

/* Evaluates the equations at the present pose. The matrix lies in scratch memory from `mark` on. */
static void evaluate(solver *self, bool assemble, size_t mark)
{
    if (assemble)
        abut_scratch_release(mark);
    motion_evaluate(self, assemble);
}

/* Brings the constraints up to date with the present pose. Returns how many crossings they must yet prevent. */
static size_t refine_constraints(solver *self, uint32_t round)
{
    if (round == 0) {
        constraints_linearise(self);
        return 0;
    }
    detect_along_paths(&self->detector);
    return constraints_update(self, round);
}

/* Returns the number of rounds, or 0 if they have not converged. */
static uint32_t iterate(solver *self)
{
    newton_step last = {abut_system_vector(self->system), abut_system_vector(self->system)};
    const size_t mark = abut_scratch_mark();
    bool stale = true;
    for (uint32_t round = 0; round < MAX_ROUNDS; round++) {
        evaluate(self, stale, mark);
        if (round > FULL_ROUNDS && backtrack(self, &last)) {
            motion_pose(self, 1);
            evaluate(self, true, mark);
            constraints_follow(self);
        }
        const size_t impacts = refine_constraints(self, round);
        const bool joined = !self->joints.linkage || joints_aim(self, round) || 2 * round >= MAX_ROUNDS;
        const progress now = lagrangian_evaluate(self);
        if (self->detector.undecided || (self->halvings < MAX_HALVINGS && turns_too_far(self)))
            return 0;
        const bool balanced = now.error <= (2 * round < MAX_ROUNDS ? 1 : TOLERABLE);
        if (round > 0 && impacts == 0 && now.apart && balanced && joined) {
            if (grazes_are_harmless(&self->detector))
                return makes_energy(self) || (self->halvings < WEDGE_HALVINGS && spurious_wedged(self)) ? 0 : round + 1;
            self->constraints.keep_spurious = true;
        }

        memcpy(last.from, self->u, self->slots * sizeof *self->u);
        if (!lagrangian_solve(self, now) || !is_finite(self))
            return 0;
        if (round >= FULL_ROUNDS)
            record_step(self, &last);
        motion_pose(self, 1);
        stale = now.error > STALE || round >= FULL_ROUNDS;
    }
    return 0;
}

/* Returns the number of rounds, or 0 if the sub-step is too long or a joint has broken in it. */
static uint32_t attempt(solver *self, bool *broken)
{
    const size_t mark = abut_scratch_mark();
    begin(self);
    uint32_t rounds = iterate(self);
    *broken = false;
    if (rounds > 0 && self->joints.linkage) {
        self->joints.haste = joints_haste(self);
        const bool hasty = self->joints.haste > 1 && self->halvings < MAX_HALVINGS;
        *broken = !hasty && abut_linkage_break(self->joints.linkage);
        rounds = hasty || *broken ? 0 : rounds;
    }
    (rounds > 0 ? finish : motion_undo)(self);
    colliders_end(&self->detector, rounds > 0 && self->constraints.forced.count == 0);
    abut_scratch_release(mark);
    return rounds;
}

uint32_t newton_advance(solver *self)
{
    bool broken = false;
    uint32_t rounds = attempt(self, &broken);
    while (broken) {
        self->detector.updates = 0; /* its bodies may now collide, so the candidates are found anew */
        rounds = attempt(self, &broken);
    }
    return rounds;
}
