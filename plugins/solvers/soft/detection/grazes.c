/* Features that touch on the way and end on their own sides. Their paths prove nothing, so the exact predicates decide
 * whether the meshes cross at the end. An edge can have come to pierce a triangle only through such a touch, so only
 * elements with a vertex of one are tested. */
#include "features.h"

typedef struct inspection {
    const detection *self;
    bool **marks; /* by model and point; NULL for a model with none */
    bool crossed;
} inspection;

static bool pierces(const simplex *edge, const simplex *face, double time)
{
    const abut_vec3 corners[3] = {simplex_point(face, 0, time), simplex_point(face, 1, time),
                                  simplex_point(face, 2, time)};
    return abut_segment_meets_triangle(simplex_point(edge, 0, time), simplex_point(edge, 1, time), corners);
}

/* Tangled meshes may keep the crossings that they start with, and those may slide. */
static void note_crossing(void *data, const simplex *a, const simplex *b)
{
    inspection *look = data;
    const simplex *edge = a->count == 2 ? a : b, *face = a->count == 2 ? b : a;
    look->crossed |= pierces(edge, face, 1) && !(are_tangled(look->self, a->of->model, b->of->model) &&
                                                 (either_has_sunk(a, b) || pierces(edge, face, 0)));
}

static bool is_marked(bool *const *marks, const collider *own, uint32_t element)
{
    bool marked = false;
    for (uint32_t k = 0; k < own->model->arity && marks[own->model->index]; k++)
        marked |= marks[own->model->index][abut_model_vertex(own->model, element, k)];
    return marked;
}

static void mark(bool **marks, const collider *own, uint32_t element)
{
    const abut_model *model = own->model;
    if (!marks[model->index])
        marks[model->index] = ABUT_SCRATCH_ZEROED(bool, model->state->count);
    for (uint32_t k = 0; k < model->arity; k++)
        marks[model->index][abut_model_vertex(model, element, k)] = true;
}

static void inspect(void *data, const candidate *pair)
{
    inspection *look = data;
    const collider *a = &look->self->colliders[pair->a], *b = &look->self->colliders[pair->b];
    if (is_marked(look->marks, a, pair->i) && is_marked(look->marks, b, pair->j))
        piercings_visit(look->self, pair, note_crossing, look);
}

bool grazes_are_harmless(const detection *self)
{
    const size_t scratch = abut_scratch_mark();
    inspection look = {self};
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        for (size_t k = 0; k < self->workers[worker].grazes.count; k++) {
            const candidate *pair = &self->workers[worker].grazes.at[k];
            look.marks = look.marks ? look.marks : ABUT_SCRATCH_ZEROED(bool *, self->count);
            mark(look.marks, &self->colliders[pair->a], pair->i);
            mark(look.marks, &self->colliders[pair->b], pair->j);
        }
    for (size_t k = 0; k < self->candidates.count && look.marks; k++)
        inspect(&look, &self->candidates.at[k]);
    for (size_t m = 0; m < self->count && look.marks; m++)
        for (uint32_t point = 0;
             look.marks[m] && self->colliders[m].folds && point < self->colliders[m].model->state->count; point++)
            fan_visit(&self->colliders[m], point, inspect, &look);
    abut_scratch_release(scratch);
    return !look.crossed;
}
