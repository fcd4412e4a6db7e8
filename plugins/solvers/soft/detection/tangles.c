/* Meshes that touch or cross at the start of a step. Their features have no side to be kept on, so they are dealt with
 * first. A vertex that only lies on the other surface is taken to start just clear of it. Where meshes still cross, the
 * intersector's signed gaps take the place of the features, and keep them from sinking further. */
#include "features.h"

#include <string.h>

/* A part of the resting gap: how far from the other surface a vertex that lies on it is taken to start. */
#define LIFT 0.02
/* A sine below which a surface counts as lying in another's plane. */
#define COPLANAR 1e-6

typedef struct inspection {
    const detection *self;
    double touching; /* m */
    bool touches;
} inspection;

static void note_touch(void *data, const simplex *a, const simplex *b)
{
    inspection *look = data;
    look->touches |= simplices_closest(a, b, 0).distance <= look->touching;
}

static bool is_tangled(const detection *self, const candidate *pair)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
    inspection look = {self, TOUCHING * resting_gap(self, a, b)};
    if (!a->thin || !b->thin || (double)pair->slack > 2 * look.touching)
        return false;
    features_visit(self, pair, note_touch, &look);
    abut_vec3 one[3], other[3];
    for (uint32_t k = 0; k < 3; k++) {
        one[k] = a->start_x[abut_model_vertex(a->model, pair->i, k % a->model->arity)];
        other[k] = b->start_x[abut_model_vertex(b->model, pair->j, k % b->model->arity)];
    }
    return look.touches || abut_triangles_meet(one, other);
}

static bool can_move(const collider *own, uint32_t point)
{
    const abut_state *state = own->model->state;
    return own->model->simulated && own->model->moving && state->root->yields && !state->one_way && !abut_state_is_locked(state->root, abut_state_driver(state, point));
}

/* The side of a plane on which a vertex belongs: that of its neighbours, else of the whole mesh, else the upper. */
static double side_of(const collider *own, uint32_t point, abut_vec3 normal)
{
    const abut_state *state = own->model->state;
    double sum = 0;
    for (uint32_t k = own->neighbours.start[point]; k < own->neighbours.start[point + 1]; k++)
        sum += abut_dot(abut_unit(abut_sub(state->x[own->neighbours.members[k]], state->x[point])), normal);
    if (fabs(sum) > COPLANAR)
        return copysign(1, sum);
    const size_t stride = 1 + state->count / 256;
    for (size_t k = 0; k < state->count; k += stride)
        sum += abut_dot(abut_unit(abut_sub(state->x[k], state->x[point])), normal);
    return copysign(1, fabs(sum) > COPLANAR * (double)state->count ? sum : -abut_dot(state->component->node->gravity, normal));
}

/* A vertex on a triangle, with the way in which it is to be lifted. */
typedef struct lift {
    const collider *of;
    uint32_t point;
    abut_vec3 by;
} lift;

typedef struct lifting {
    const detection *self;
    ABUT_ARRAY(lift) lifts;
    ABUT_ARRAY(abut_keyed) order; /* by the triangles that they lie on */
} lifting;

static void note_lift(void *data, const simplex *a, const simplex *b)
{
    lifting *work = data;
    const simplex *vertex = a->count == 1 ? a : b, *face = a->count == 1 ? b : a;
    const double gap = resting_gap(work->self, a->of, b->of);
    if (vertex->count != 1 || face->count != 3 || !can_move(vertex->of, vertex->points[0]) || simplices_closest(a, b, 0).distance > LIFT * gap / 2)
        return;
    const abut_vec3 normal = abut_triangle_normal(simplex_point(face, 0, 0), simplex_point(face, 1, 0), simplex_point(face, 2, 0));
    ABUT_PUSH(work->order, (abut_keyed){(uint64_t)face->of->model->index << 32U | face->element, (uint32_t)work->lifts.count});
    ABUT_PUSH(work->lifts, (lift){vertex->of, vertex->points[0], abut_scale(LIFT * gap * side_of(vertex->of, vertex->points[0], normal), normal)});
}

/* A vertex on several triangles is lifted only by what the earlier ones have left to do. */
static void lift_vertices(const detection *self)
{
    lifting work = {self};
    for (const candidate *pair = self->candidates.at; pair < self->candidates.at + self->candidates.count; pair++)
        if (self->colliders[pair->a].thin && self->colliders[pair->b].thin && (double)pair->slack < resting_gap(self, &self->colliders[pair->a], &self->colliders[pair->b]))
            features_visit(self, pair, note_lift, &work);
    abut_sort(work.order.at, work.order.count);
    for (size_t k = 0; k < work.order.count; k++) {
        const lift *own = &work.lifts.at[work.order.at[k].first];
        abut_vec3 *start = &own->of->start_x[own->point];
        const double done = abut_dot(abut_sub(*start, own->of->model->state->x[own->point]), own->by) / abut_square(own->by);
        *start = abut_madd(*start, abut_max(0, 1 - done), own->by);
    }
    abut_free(work.lifts.at);
    abut_free(work.order.at);
}

/* The marks cut a mesh into patches. All but the largest of those that border on them have sunk into the other mesh. */
static void mark_sunk_patches(const collider *own)
{
    const size_t mark = abut_scratch_mark(), count = own->model->state->count;
    uint32_t *patches = abut_sets_make(count), *sizes = ABUT_SCRATCH_ZEROED(uint32_t, count);
    bool *bordering = ABUT_SCRATCH_ZEROED(bool, count);
    for (uint32_t point = 0; point < count; point++)
        for (uint32_t k = own->neighbours.start[point]; k < own->neighbours.start[point + 1]; k++)
            if (!own->tangled[point] && !own->tangled[own->neighbours.members[k]])
                abut_sets_join(patches, point, own->neighbours.members[k]);
    for (uint32_t point = 0; point < count; point++) {
        const uint32_t patch = abut_sets_find(patches, point);
        sizes[patch] += !own->tangled[point];
        for (uint32_t k = own->neighbours.start[point]; k < own->neighbours.start[point + 1]; k++)
            bordering[patch] |= own->tangled[own->neighbours.members[k]];
    }
    uint32_t largest = 0;
    for (uint32_t patch = 0; patch < count; patch++)
        if (bordering[patch] && (!bordering[largest] || sizes[patch] > sizes[largest]))
            largest = patch;
    for (uint32_t point = 0; point < count; point++)
        own->tangled[point] |= bordering[abut_sets_find(patches, point)] && abut_sets_find(patches, point) != largest;
    abut_scratch_release(mark);
}

static void mark_element(const collider *own, uint32_t element)
{
    for (uint32_t k = 0; k < own->model->arity; k++)
        own->tangled[abut_model_vertex(own->model, element, k)] = true;
}

static bool any_is_tangled(const detection *self)
{
    for (size_t k = 0; k < self->candidates.count; k++)
        if (is_tangled(self, &self->candidates.at[k]))
            return true;
    return false;
}

void tangles_find(detection *self)
{
    abut_table_free(&self->tangles);
    if (self->untangled || !any_is_tangled(self))
        return;
    lift_vertices(self);
    bool *involved = ABUT_SCRATCH_ZEROED(bool, self->count);
    for (size_t m = 0; m < self->count; m++)
        if (self->colliders[m].tangled)
            memset(self->colliders[m].tangled, 0, self->colliders[m].model->state->count * sizeof(bool));
    for (candidate *pair = self->candidates.at; pair < self->candidates.at + self->candidates.count; pair++) {
        const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
        pair->slack -= (float)(2 * LIFT * resting_gap(self, a, b));
        if (!is_tangled(self, pair))
            continue;
        abut_table_add(&self->tangles, models_key(a->model, b->model), 0);
        mark_element(a, pair->i);
        mark_element(b, pair->j);
        involved[pair->a] = involved[pair->b] = true;
    }
    for (size_t m = 0; m < self->count; m++)
        if (involved[m])
            mark_sunk_patches(&self->colliders[m]);
}

static bool has_mark(const collider *own, uint32_t element)
{
    bool marked = false;
    for (uint32_t k = 0; k < own->model->arity; k++)
        marked |= own->tangled[abut_model_vertex(own->model, element, k)];
    return marked;
}

bool tangle_holds(const detection *self, const candidate *pair)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
    return self->tangles.count > 0 && has_mark(a, pair->i) && has_mark(b, pair->j) && abut_table_get(&self->tangles, models_key(a->model, b->model)) != ABUT_NONE;
}
