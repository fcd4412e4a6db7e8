/* The candidate pairs: elements whose paths lie in boxes that overlap. The boxes have room to spare, so the list
 * outlasts small changes of the paths. */
#include "detection.h"

#include <string.h>

enum { TASK_ELEMENTS = 1024 };

/* The room to spare, as a part of an element's travel, and as a multiple of the change that made it leave its box. */
#define SPARE_TRAVEL 0.1
#define SPARE_CHANGE 0.5
/* A pair looks further by this part of the last change of its paths, since the next may be as great; but by no more
 * than that part of its elements' size. */
#define LOOK_AHEAD 0.25

typedef struct bounding {
    const detection *self;
    collider *own;
    bool anew; /* the boxes are set, and not only checked */
} bounding;

double candidate_reach(const detection *self, const candidate *pair)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
    const double size_a = a->model->typical_size > 0 ? a->model->typical_size : HUGE_VAL,
                 size_b = b->model->typical_size > 0 ? b->model->typical_size : HUGE_VAL;
    const double change = self->at_start ? 0 : (double)(a->change[pair->i] + b->change[pair->j]);
    return abut_max(REACH_IN_GAPS * resting_gap(self, a, b), self->method->alarm) + LOOK_AHEAD * abut_min(change, abut_min(size_a, size_b));
}

/* Around an element at both ends of its path. */
static void enclose(const collider *own, uint32_t element, abut_vec3 *low, abut_vec3 *high)
{
    const abut_model *model = own->model;
    const uint32_t first = abut_model_vertex(model, element, 0);
    *low = *high = own->start_x[first];
    for (uint32_t k = 0; k < model->arity; k++) {
        const uint32_t point = abut_model_vertex(model, element, k);
        *low = abut_lowest(*low, abut_lowest(own->start_x[point], model->state->x[point]));
        *high = abut_highest(*high, abut_highest(own->start_x[point], model->state->x[point]));
    }
}

/* Around the whole path of a solid: its box at the end, swept back along its travel and grown by its turn. */
static abut_box sweep_solid(const detection *self, const collider *own, uint32_t element, const abut_box *at_end, double margin)
{
    const abut_model *model = own->model;
    abut_vec3 back = abut_zero(), forth = abut_zero();
    for (uint32_t k = 0; k < model->arity; k++) {
        const uint32_t point = abut_model_vertex(model, element, k);
        back = abut_lowest(back, abut_sub(own->start_x[point], model->state->x[point]));
        forth = abut_highest(forth, abut_sub(own->start_x[point], model->state->x[point]));
    }
    const float *low = at_end->low, *high = at_end->high;
    return abut_box_make(abut_add(abut_vec((double)low[0], (double)low[1], (double)low[2]), back),
                         abut_add(abut_vec((double)high[0], (double)high[1], (double)high[2]), forth),
                         margin + abut_min(2, element_turn(self, model, element)) * own->extent[element].outer);
}

static abut_box path_box(const bounding *work, uint32_t element, const abut_box *at_end, double spare)
{
    const collider *own = work->own;
    const detection *self = work->self;
    const double given = self->method->contact + 2 * own->model->skin;
    const double margin = spare + abut_max(REACH_IN_GAPS * (given > 0 ? given : own->gap), self->method->alarm);
    if (!own->thin)
        return sweep_solid(self, own, element, &at_end[element], margin);
    abut_vec3 low, high;
    enclose(own, element, &low, &high);
    return abut_box_make(low, high, margin);
}

static bool box_holds(const abut_box *outer, const abut_box *inner)
{
    bool holds = true;
    for (uint32_t k = 0; k < 3; k++)
        holds &= (outer->low[k] <= inner->low[k]) & (inner->high[k] <= outer->high[k]);
    return holds;
}

/* How far any of an element's points is from where it was in another pose. */
static double distance_from(const collider *own, uint32_t element, const abut_vec3 *x, const abut_quat *q)
{
    const abut_model *model = own->model;
    const abut_state *state = model->state;
    double square = 0;
    for (uint32_t k = 0; k < model->arity; k++)
        square = abut_max(square, abut_square(abut_sub(state->x[abut_model_vertex(model, element, k)], x[abut_model_vertex(model, element, k)])));
    const uint32_t first = abut_model_vertex(model, element, 0);
    const double angle = q ? abut_length(abut_quat_angles(abut_quat_mul(state->q[first], abut_quat_inverse(q[first])))) : 0;
    return sqrt(square) + angle * own->extent[element].outer;
}

typedef struct solid_bounding {
    bounding work;
    const abut_box *at_end; /* NULL for a thin collider */
} solid_bounding;

static void bound_elements(void *data, size_t begin, size_t end)
{
    const solid_bounding *job = data;
    collider *own = job->work.own;
    const detection *self = job->work.self;
    for (uint32_t e = (uint32_t)begin; e < end; e++) {
        if (own->idle[e]) { /* it makes no pair, so its box need only lie in the mesh */
            const abut_vec3 corner = abut_model_point(own->model, e, 0);
            own->model->boxes[e] = job->work.anew ? abut_box_make(corner, corner, 0) : own->model->boxes[e];
        } else if (job->work.anew) {
            const double spare = self->fall + SPARE_TRAVEL * distance_from(own, e, own->start_x, own->start_q) + SPARE_CHANGE * (double)own->change[e];
            own->model->boxes[e] = path_box(&job->work, e, job->at_end, spare);
            own->drift[e] = 0;
        } else {
            own->change[e] = (float)(1.000001 * distance_from(own, e, own->last_x, own->last_q));
            own->drift[e] += own->change[e];
            const abut_box needed = path_box(&job->work, e, job->at_end, 0);
            own_finds(self)->escapes += !box_holds(&own->model->boxes[e], &needed);
        }
    }
}

static void bound_paths(const detection *self, bool anew)
{
    for (size_t m = 0; m < self->count; m++) {
        collider *own = &self->colliders[m];
        const abut_model *model = own->model;
        if (self->left_out[m])
            continue;
        if (model->moving) {
            const size_t mark = abut_scratch_mark();
            abut_box *at_end = own->thin ? NULL : ABUT_SCRATCH(abut_box, model->count);
            if (at_end)
                abut_model_bounds(model, at_end);
            abut_parallel_for(model->count, TASK_ELEMENTS, bound_elements, &(solid_bounding){{self, own, anew}, at_end});
            abut_scratch_release(mark);
        }
        memcpy(own->last_x, model->state->x, model->state->count * sizeof *own->last_x);
        if (own->last_q)
            memcpy(own->last_q, model->state->q, model->state->count * sizeof *own->last_q);
    }
}

bool is_solved_here(const detection *self, const abut_model *a, const abut_model *b)
{
    const abut_component *response = ((const abut_contact_manager *)self->manager->type->functions)->choose(self->manager->self, a, b);
    return ((const abut_response *)response->type->functions)->kind == ABUT_BY_MULTIPLIER;
}

static void take_pairs(void *data, const abut_pair *pairs, size_t count)
{
    const detection *self = data;
    candidate_list *list = &own_finds(self)->candidates;
    ABUT_RESERVE(*list, list->count + count);
    bool wanted = false;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++) {
        if (pair == pairs || pair->a != pair[-1].a || pair->b != pair[-1].b)
            wanted = is_solved_here(self, pair->a, pair->b);
        const collider *a = collider_of(self, pair->a), *b = collider_of(self, pair->b);
        if (!wanted || a->idle[pair->i] || b->idle[pair->j])
            continue;
        list->at[list->count++] = (candidate){pair->a->index, pair->b->index, pair->i, pair->j, -INFINITY};
    }
}

static void search(detection *self)
{
    const double start = abut_clock();
    COUNT(searches);
    bound_paths(self, true);
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        self->workers[worker].candidates.count = 0;
    abut_scene_candidates(self->scene, self->left_out, take_pairs, self);
    self->candidates.count = 0;
    for (uint32_t worker = 0; worker < abut_workers(); worker++) {
        const candidate_list *found = &self->workers[worker].candidates;
        ABUT_RESERVE(self->candidates, self->candidates.count + found->count);
        if (found->count > 0)
            memcpy(self->candidates.at + self->candidates.count, found->at, found->count * sizeof *found->at);
        self->candidates.count += found->count;
    }
    abut_stats *stats = abut_scene_ledger(self->scene);
    stats->pairs = self->candidates.count;
    stats->broad_seconds += abut_clock() - start;
    stats->collision_seconds += abut_clock() - start;
}

void candidates_find(detection *self)
{
    if (self->count == 0)
        return;
    for (size_t m = 0; m < self->count; m++)
        if (!self->left_out[m])
            memset(self->colliders[m].change, 0, self->colliders[m].model->count * sizeof(float));
    search(self);
}

void candidates_update(detection *self)
{
    bound_paths(self, false);
    size_t escapes = 0;
    for (uint32_t worker = 0; worker < abut_workers(); worker++) {
        escapes += self->workers[worker].escapes;
        self->workers[worker].escapes = 0;
    }
    if (escapes > 0)
        search(self);
}
