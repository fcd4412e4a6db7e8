/* Maintains the candidate pairs: elements whose fat boxes overlap. The list lasts across rounds and steps, and only
 * elements that have left their boxes are searched for again. It may hold any number of pairs that are out of reach, so
 * no result depends on its history. */
#include "detection.h"

/* The list is rebuilt after MAX_UPDATES, before the drifts lose precision, and whenever that is quicker. A search for
 * one element costs TESTS_IN_A_SEARCH box tests, or SEARCH_IN_ELEMENTS elements of a rebuild. */
enum { MAX_UPDATES = 256, TESTS_IN_A_SEARCH = 200, SEARCH_IN_ELEMENTS = 3, TASK_SEARCHES = 64 };

bool is_solved_here(const detection *self, const abut_model *a, const abut_model *b)
{
    const abut_component *response =
        ((const abut_contact_manager *)self->manager->type->functions)->choose(self->manager->self, a, b);
    return ((const abut_response *)response->type->functions)->kind == ABUT_BY_MULTIPLIER;
}

static void take_pairs(void *data, const abut_pair *pairs, size_t count)
{
    const detection *self = data;
    candidate_list *list = &my_lists(self)->candidates;
    ABUT_RESERVE(*list, list->count + count);
    bool wanted = false;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++) {
        if (pair == pairs || pair->a != pair[-1].a || pair->b != pair[-1].b)
            wanted = is_solved_here(self, pair->a, pair->b);
        list->at[list->count] = (candidate){pair->a->index, pair->b->index, pair->i, pair->j, -INFINITY};
        list->count +=
            wanted && !collider_of(self, pair->a)->idle[pair->i] && !collider_of(self, pair->b)->idle[pair->j];
    }
}

/* A search for one model's escaped elements among the elements of another. */
typedef struct search {
    const detection *self;
    const collider *col, *other;
    const uint32_t *elements;
    bool swapped; /* the other model comes first in a pair */
} search;

/* A pair of two elements that have both escaped is left to the search for the later. */
static void take_overlaps(void *data, const abut_overlap *overlaps, size_t count)
{
    const search *job = data;
    const abut_model *model = job->col->model, *other = job->other->model;
    candidate_list *list = &my_lists(job->self)->candidates;
    for (const abut_overlap *found = overlaps; found < overlaps + count; found++) {
        const bool later = model == other ? found->b >= found->a : other->index > model->index;
        if (job->other->idle[found->b] || (later && job->other->escaped[found->b]) ||
            abut_pair_is_excluded(model, found->a, other, found->b))
            continue;
        if (model == other ? found->b < found->a : job->swapped)
            ABUT_PUSH(*list, (candidate){other->index, model->index, found->b, found->a, -INFINITY});
        else
            ABUT_PUSH(*list, (candidate){model->index, other->index, found->a, found->b, -INFINITY});
    }
}

static void search_elements(void *data, size_t begin, size_t end)
{
    const search *job = data;
    const abut_component *narrow = job->self->narrow;
    const abut_model *other = job->other->model;
    for (const uint32_t *element = job->elements + begin; element < job->elements + end; element++) {
        const abut_box *box = &job->col->fat_boxes[*element];
        if (other->shape->mesh && abut_box_overlaps(box, &other->bounds))
            ((const abut_narrow_phase *)narrow->type->functions)
                ->query(narrow->self, other, box, *element, take_overlaps, data);
        for (uint32_t j = 0; j < other->count && !other->shape->mesh; j++)
            if (abut_box_overlaps(box, &other->boxes[j]))
                take_overlaps(data, &(abut_overlap){*element, j}, 1);
    }
}

static void search_model(const detection *self, const collider *col)
{
    const size_t mark = abut_scratch_mark();
    uint32_t *elements = ABUT_SCRATCH(uint32_t, col->active.count);
    size_t count = 0;
    for (size_t k = 0; k < col->active.count; k++)
        if (col->escaped[col->active.at[k]])
            elements[count++] = col->active.at[k];
    for (size_t m = 0; m < self->count && count > 0; m++) {
        search job = {self, col, &self->colliders[m], elements};
        const abut_model *other = job.other->model;
        if (self->excluded[m] || !abut_box_overlaps(&col->model->bounds, &other->bounds) ||
            !abut_models_collide(col->model, other) || !is_solved_here(self, col->model, other))
            continue;
        abut_models_intersector(col->model, other, &job.swapped);
        abut_parallel_for(count, TASK_SEARCHES, search_elements, &job);
    }
    abut_scratch_release(mark);
}

static void search_for_escaped(detection *self)
{
    size_t kept = 0;
    for (const candidate *pair = self->candidates.at; pair < self->candidates.at + self->candidates.count; pair++) {
        self->candidates.at[kept] = *pair;
        kept += !(self->colliders[pair->a].escaped[pair->i] | self->colliders[pair->b].escaped[pair->j]);
    }
    self->candidates.count = kept;
    for (size_t k = 0; k < self->live.count; k++) {
        abut_model *model = live_collider(self, k)->model;
        if (!model->moving)
            continue;
        model->bounds = abut_box_around(model->boxes, model->count);
        if (model->shape->mesh)
            ((const abut_narrow_phase *)self->narrow->type->functions)->prepare(self->narrow->self, model);
    }
    for (size_t k = 0; k < self->live.count; k++)
        if (live_collider(self, k)->model->moving)
            search_model(self, live_collider(self, k));
}

static bool is_worth_a_whole_search(const detection *self, size_t escapes)
{
    size_t elements = 0;
    for (size_t k = 0; k < self->live.count; k++)
        elements += live_collider(self, k)->model->moving ? live_collider(self, k)->active.count : 0;
    return escapes * (SEARCH_IN_ELEMENTS + self->proxy_count / TESTS_IN_A_SEARCH) > elements;
}

static void add_found(detection *self)
{
    for (uint32_t worker = 0; worker < abut_workers(); worker++) {
        candidate_list *found = &self->workers[worker].candidates;
        ABUT_RESERVE(self->candidates, self->candidates.count + found->count);
        if (found->count > 0)
            memcpy(self->candidates.at + self->candidates.count, found->at, found->count * sizeof *found->at);
        self->candidates.count += found->count;
        found->count = 0;
    }
}

void candidates_update(detection *self, bool anew)
{
    const double start = abut_clock();
    anew |= self->updates == 0;
    self->updates = anew ? 1 : (self->updates + 1) % MAX_UPDATES;
    const size_t escapes = fat_boxes_update(self, anew);
    if (escapes > 0)
        fat_boxes_publish(self);
    if (escapes > 0 && (anew || is_worth_a_whole_search(self, escapes))) {
        self->candidates.count = 0;
        abut_scene_candidates(self->scene, self->excluded, take_pairs, self);
    } else if (escapes > 0) {
        search_for_escaped(self);
    }
    add_found(self);
    abut_stats *stats = abut_scene_mutable_stats(self->scene);
    stats->pairs = self->candidates.count;
    stats->broad_seconds += abut_clock() - start;
    stats->collision_seconds += abut_clock() - start;
}
