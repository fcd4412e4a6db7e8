/* The bodies of a system, and the scale by which each one's residual is measured.
 *
 * A residual r is measured by r . D^-1 r, with D the diagonal blocks of the matrix, which is an energy. It is compared
 * with the like energies of the body's change of momentum, its weight and its contact forces. So the tolerance is the
 * relative error of the acceleration, in any unit, and a light body is not lost beside a heavy one. */
#include "soft.h"

/* D^-1 understates the slow motions of a body whose stiffness far exceeds its inertia. Beyond this ratio of the two the
 * measure is scaled up to match. */
#define PLAIN_RATIO 30.0
/* Displacements that are always small enough, as fractions of the resting gap and of a coordinate. */
#define OF_GAP 1e-3
#define ROUNDING 1e-14
/* The fraction of a body's motion about its centre that counts like a change of momentum. */
#define OF_MOTION 0.25

static void join_slots(const abut_system *system, uint32_t *sets)
{
    for (size_t r = 0; r < system->roots.count; r++) {
        const abut_state *root = system->roots.at[r];
        const uint32_t first = (uint32_t)root->solver.slot;
        for (size_t e = 0; e < root->solver.edges.count; e++)
            abut_sets_join(sets, first + root->solver.edges.at[e].a, first + root->solver.edges.at[e].b);
        for (uint32_t i = 0; i < root->count && root->rigid; i++)
            abut_sets_join(sets, first + i, first + (uint32_t)root->count + i);
    }
    for (size_t m = 0; m < system->mapped.count; m++) {
        const abut_state *root = system->mapped.at[m]->root;
        for (uint32_t slot = 0; slot < abut_slots(root) && system->mapped.at[m]->solver.edges.count > 0; slot++)
            abut_sets_join(sets, (uint32_t)root->solver.slot, (uint32_t)root->solver.slot + slot);
    }
}

static void take_gaps(solver *self)
{
    for (size_t m = 0; m < self->detector.count; m++) {
        const collider *col = &self->detector.colliders[m];
        const abut_state *state = col->model->state;
        for (size_t i = 0; i < state->count && col->start_x && state->root->solver.system; i++) {
            body *bd = &self->bodies.at[self->body_of[state->root->solver.slot + abut_state_driver(state, i)]];
            bd->gap = bd->gap > 0 ? abut_min(bd->gap, col->gap) : col->gap;
        }
    }
}

void bodies_find(solver *self)
{
    const abut_system *system = self->system;
    const size_t mark = abut_scratch_mark();
    uint32_t *sets = abut_sets_make(self->slots);
    join_slots(system, sets);
    self->body_of = ABUT_NEW(uint32_t, self->slots);
    for (size_t r = 0; r < system->roots.count; r++) {
        const abut_state *root = system->roots.at[r];
        for (uint32_t k = 0; k < abut_slots(root); k++) {
            const uint32_t slot = (uint32_t)root->solver.slot + k, first = abut_sets_find(sets, slot);
            self->body_of[slot] = first == slot ? (uint32_t)self->bodies.count : self->body_of[first];
            if (first == slot)
                ABUT_PUSH(self->bodies, (body){root});
            self->bodies.at[self->body_of[slot]].mass += root->mass && k < root->count ? root->mass[k] : 0;
        }
    }
    take_gaps(self);
    abut_scratch_release(mark);
}

/* The body of one of a root's slots. */
static body *body_at(const solver *self, const abut_state *root, size_t slot)
{
    return &self->bodies.at[self->body_of[root->solver.slot + slot]];
}

void bodies_begin(solver *self)
{
    const abut_system *system = self->system;
    for (body *bd = self->bodies.at; bd < self->bodies.at + self->bodies.count; bd++)
        bd->isolated =
            bd->mass > 0 && !bd->root->solver.grounded && !bd->root->scripted && system->penalties.count == 0;
    for (size_t r = 0; r < system->roots.count; r++) {
        const abut_state *root = system->roots.at[r];
        for (size_t k = 0; k < root->solver.projections.count; k++)
            body_at(self, root, root->solver.projections.at[k].slot)->isolated = false;
    }
    for (size_t m = 0; m < system->mapped.count; m++) {
        const abut_state *state = system->mapped.at[m], *root = state->root;
        for (size_t slot = 0; abut_state_contributes(state) && root->solver.system && slot < abut_slots(root); slot++)
            body_at(self, root, slot)->isolated = false;
    }
    for (const abut_spring *spring = system->springs.at; spring < system->springs.at + system->springs.count; spring++)
        for (uint32_t side = 0; side < 2; side++) {
            const abut_anchor *end = side ? &spring->b.anchor : &spring->a.anchor;
            const abut_state *root = end->state->root;
            if (root->solver.system)
                body_at(self, root, abut_state_driver(end->state, end->index[0]))->isolated = false;
        }
}

void bodies_mark_touched(solver *self)
{
    const constraint_set *set = &self->constraints;
    for (size_t b = 0; b < self->bodies.count; b++)
        self->bodies.at[b].touched = false;
    for (const constraint *con = set->all.at; con < set->all.at + set->all.count; con++)
        for (uint32_t side = 0; side < 2; side++) {
            const abut_model *model = side ? con->found.b : con->found.a;
            const size_t point =
                abut_state_driver(model->state, abut_model_vertex(model, side ? con->found.j : con->found.i, 0));
            if (model->state->root->solver.system)
                body_at(self, model->state->root, point)->touched = true;
        }
}

void bodies_mark_supported(solver *self)
{
    const constraint_set *set = &self->constraints;
    const size_t mark = abut_scratch_mark();
    const uint32_t ground = (uint32_t)self->bodies.count;
    uint32_t *islands = abut_sets_make(ground + 1);
    for (const constraint *con = set->all.at; con < set->all.at + set->all.count; con++) {
        const linear_term *terms = set->linear.at + con->first_linear;
        for (uint32_t k = 0; k < con->linear_count && abut_square(con->force) > 0; k++)
            abut_sets_join(islands, self->body_of[terms[k].slot], con->one_sided ? ground : self->body_of[terms->slot]);
    }
    for (uint32_t b = 0; b < ground; b++)
        if (!self->bodies.at[b].isolated)
            abut_sets_join(islands, b, ground);
    for (uint32_t b = 0; b < ground; b++)
        self->bodies.at[b].supported = abut_sets_find(islands, b) == abut_sets_find(islands, ground);
    abut_scratch_release(mark);
}

/* Sums over the slots of a body. */
typedef struct body_sums {
    double stiffness, inertia;      /* N/m */
    double load;                    /* N: the sum of the sizes of the contact forces on its slots */
    double error, energy, rounding; /* J */
    abut_vec3 travel, force;        /* inertia times u, and the residual */
    double square_travel;           /* inertia times u . u */
} body_sums;

static void add_slot(const solver *self, size_t slot, body_sums *sum)
{
    const abut_state *root = self->bodies.at[self->body_of[slot]].root;
    const size_t k = slot - root->solver.slot;
    const double square_step = self->h * self->h, stiffness = mean_of_diagonal(&self->diagonal[slot]);
    const abut_vec3 change = abut_sub(self->u[slot], self->coasting[slot]),
                    pushed = abut_sub(self->residual[slot], self->smooth[slot]);
    sum->energy += abut_dot(pushed, abut_apply(self->preconditioner[slot], pushed));
    sum->error += abut_dot(self->residual[slot], abut_apply(self->preconditioner[slot], self->residual[slot]));
    if (k >= root->count) {
        sum->energy += abut_dot(change, abut_apply(self->diagonal[slot], change));
        return;
    }
    const double inertia = self->inertia[slot];
    const double gap = OF_GAP * self->bodies.at[self->body_of[slot]].gap;
    sum->stiffness += stiffness;
    sum->inertia += inertia;
    sum->load += abut_length(pushed);
    sum->travel = abut_madd(sum->travel, inertia, self->u[slot]);
    sum->square_travel += inertia * abut_square(self->u[slot]);
    sum->force = abut_add(sum->force, self->residual[slot]);
    sum->energy += inertia * (abut_square(change) +
                              square_step * square_step * abut_square(root->component->node->gravity) + gap * gap);
    sum->rounding += stiffness * ROUNDING * ROUNDING * (abut_square(root->x[k]) + abut_square(self->u[slot]));
}

static void add_sums(body_sums *sum, const body_sums *part)
{
    sum->stiffness += part->stiffness;
    sum->inertia += part->inertia;
    sum->load += part->load;
    sum->error += part->error;
    sum->energy += part->energy;
    sum->rounding += part->rounding;
    sum->travel = abut_add(sum->travel, part->travel);
    sum->force = abut_add(sum->force, part->force);
    sum->square_travel += part->square_travel;
}

typedef struct sum_job {
    const solver *self;
    body_sums *parts; /* for each task */
} sum_job;

/* Sums the slots of the same body as the task's first slot, which in a large body is all of them. */
static void sum_first_body(void *data, size_t begin, size_t end)
{
    const sum_job *job = data;
    const uint32_t *body_of = job->self->body_of;
    body_sums sum = {0};
    for (size_t slot = begin; slot < end; slot++)
        if (body_of[slot] == body_of[begin] && slot_yields(job->self, (uint32_t)slot))
            add_slot(job->self, slot, &sum);
    job->parts[begin / TASK_SLOTS] = sum;
}

/* Returns the sums of each body, in scratch memory. */
static const body_sums *sum_bodies(const solver *self)
{
    body_sums *sums = ABUT_SCRATCH_ZEROED(body_sums, self->bodies.count);
    sum_job job = {self, ABUT_SCRATCH(body_sums, self->slots / TASK_SLOTS + 1)};
    abut_parallel_for(self->slots, TASK_SLOTS, sum_first_body, &job);
    for (size_t slot = 0; slot < self->slots; slot++) {
        const uint32_t b = self->body_of[slot];
        if (slot % TASK_SLOTS == 0)
            add_sums(&sums[b], &job.parts[slot / TASK_SLOTS]);
        else if (b != self->body_of[slot - slot % TASK_SLOTS] && slot_yields(self, (uint32_t)slot))
            add_slot(self, slot, &sums[b]);
    }
    return sums;
}

double bodies_weigh(solver *self)
{
    const size_t mark = abut_scratch_mark();
    const body_sums *sums = sum_bodies(self);
    /* The errors of all bodies are summed. Among N alike, each is thus allowed N^(-1/4) times the tolerance, and one
     * that stands out N^(1/4) times. */
    const double allowed = self->tolerance * self->tolerance * sqrt((double)self->bodies.count);
    double *weights = ABUT_SCRATCH(double, self->bodies.count), error = 0;
    for (size_t b = 0; b < self->bodies.count; b++) {
        const body_sums *sum = &sums[b];
        const double inverse = sum->inertia > 0 ? 1 / sum->inertia : 0;
        const double deforming = abut_max(0, sum->square_travel - inverse * abut_square(sum->travel));
        const double enough = allowed * (sum->energy + OF_MOTION * OF_MOTION * deforming) + sum->rounding + 1e-200;
        const double understated = abut_max(1, sum->stiffness * inverse / PLAIN_RATIO);
        weights[b] = 1 / abut_max(enough / understated, sum->rounding + 1e-200);
        error += sum->error / enough;
        if (self->bodies.at[b].isolated) /* its forces must also add up to its change of momentum */
            error += abut_square(sum->force) /
                     (sum->inertia * enough + allowed * sum->load * sum->load + sum->stiffness * sum->rounding);
    }
    for (size_t slot = 0; slot < self->slots; slot++)
        self->weight[slot] = weights[self->body_of[slot]];
    abut_scratch_release(mark);
    return error;
}
