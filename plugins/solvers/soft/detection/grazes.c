/* Checks grazes: features that touch during the step and end on their own sides. Their paths prove nothing, so the
 * exact predicates decide whether the meshes cross at the end. An edge can come to pierce a triangle only through such
 * a touch, so only elements with a grazing vertex are tested. */
#include "features.h"

typedef struct graze_check {
    const detection *self;
    bool **marks; /* by model and point; NULL for a model with none */
    bool crossed;
    abut_hash_map still_marks; /* in place of `marks` for obstacles that are still, which may be vast */
} graze_check;

static bool pierces(const simplex *edge, const simplex *face, double time)
{
    const abut_vec3 corners[3] = {simplex_point(face, 0, time), simplex_point(face, 1, time),
                                  simplex_point(face, 2, time)};
    return abut_segment_meets_triangle(simplex_point(edge, 0, time), simplex_point(edge, 1, time), corners);
}

/* Tangled meshes may keep the crossings that they start with, and those may slide. */
static void note_crossing(void *data, const simplex *a, const simplex *b)
{
    graze_check *check = data;
    const simplex *edge = a->count == 2 ? a : b, *face = a->count == 2 ? b : a;
    check->crossed |= pierces(edge, face, 1) && !(are_tangled(check->self, a->of->model, b->of->model) &&
                                                  (either_has_sunk(a, b) || pierces(edge, face, 0)));
}

static uint64_t point_key(const abut_model *model, uint32_t element, uint32_t corner)
{
    return (uint64_t)model->index << 32U | abut_model_vertex(model, element, corner);
}

static bool is_marked(const graze_check *check, const collider *col, uint32_t element)
{
    const abut_model *model = col->model;
    bool marked = false;
    for (uint32_t k = 0; k < model->arity && col->still; k++)
        marked |= abut_hash_map_get(&check->still_marks, point_key(model, element, k)) != ABUT_NONE;
    for (uint32_t k = 0; k < model->arity && check->marks[model->index]; k++)
        marked |= check->marks[model->index][abut_model_vertex(model, element, k)];
    return marked;
}

static void mark(graze_check *check, const collider *col, uint32_t element)
{
    const abut_model *model = col->model;
    bool **marks = &check->marks[model->index];
    if (!*marks && !col->still)
        *marks = ABUT_SCRATCH_ZEROED(bool, model->state->count);
    for (uint32_t k = 0; k < model->arity; k++)
        if (col->still)
            abut_hash_map_add(&check->still_marks, point_key(model, element, k), 0);
        else
            (*marks)[abut_model_vertex(model, element, k)] = true;
}

static void inspect(void *data, const candidate *pair)
{
    graze_check *check = data;
    const collider *a = &check->self->colliders[pair->a], *b = &check->self->colliders[pair->b];
    if (is_marked(check, a, pair->i) && is_marked(check, b, pair->j))
        piercings_visit(check->self, pair, note_crossing, check);
}

bool grazes_are_harmless(const detection *self)
{
    const size_t scratch = abut_scratch_mark();
    graze_check check = {self};
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        for (size_t k = 0; k < self->workers[worker].grazes.count; k++) {
            const candidate *pair = &self->workers[worker].grazes.at[k];
            check.marks = check.marks ? check.marks : ABUT_SCRATCH_ZEROED(bool *, self->count);
            mark(&check, &self->colliders[pair->a], pair->i);
            mark(&check, &self->colliders[pair->b], pair->j);
        }
    for (size_t k = 0; k < self->candidates.count && check.marks; k++)
        inspect(&check, &self->candidates.at[k]);
    for (size_t m = 0; m < self->count && check.marks; m++)
        for (uint32_t point = 0;
             check.marks[m] && self->colliders[m].self_collides && point < self->colliders[m].model->state->count;
             point++)
            fan_visit(&self->colliders[m], point, inspect, &check);
    abut_hash_map_free(&check.still_marks);
    abut_scratch_release(scratch);
    return !check.crossed;
}
