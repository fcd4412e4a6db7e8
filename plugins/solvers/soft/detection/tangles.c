/* Meshes that cross at the start of a step. The edges that pierce another surface cut their mesh into patches, and of
 * the two patches at such an edge the smaller has sunk. The edge gets a hit where it pierces, which keeps it from going
 * further in. Features with a sunk vertex are not followed, so that they can slide and come out. All others are, so a
 * crossing cannot spread, even where no patch is cut off. */
#include "features.h"

#include <string.h>

typedef struct piercing {
    simplex sides[2]; /* in the order of their pair */
    uint32_t edge;    /* which of them is the edge */
    closest at;       /* its `apart` is the triangle's normal, towards the edge's second end */
    double depths[2]; /* m: of the edge's ends from the triangle's plane */
    uint32_t sunk;    /* the end that has sunk, or ABUT_NONE */
} piercing;

typedef struct tangling {
    detection *self;
    ABUT_ARRAY(piercing) found;
    ABUT_ARRAY(abut_keyed) order;
} tangling;

static void note_piercing(void *data, const simplex *a, const simplex *b)
{
    tangling *work = data;
    piercing own = {{*a, *b}, a->count == 3, .sunk = ABUT_NONE};
    const simplex *edge = &own.sides[own.edge], *face = &own.sides[!own.edge];
    const abut_vec3 corners[3] = {simplex_point(face, 0, 0), simplex_point(face, 1, 0), simplex_point(face, 2, 0)};
    const abut_vec3 from = simplex_point(edge, 0, 0), to = simplex_point(edge, 1, 0),
                    normal = abut_triangle_normal(corners[0], corners[1], corners[2]);
    const double first = abut_dot(abut_sub(from, corners[0]), normal),
                 second = abut_dot(abut_sub(to, corners[0]), normal);
    if (first * second >= 0 ||
        abut_min(fabs(first), fabs(second)) <= TOUCHING * resting_gap(work->self, a->of, b->of) ||
        !abut_segment_meets_triangle(from, to, corners))
        return;
    const double along = first / (first - second);
    uint32_t part = 0;
    own.at.on_a = abut_lerp(from, to, along);
    const abut_parameters within = abut_triangle_closest(corners[0], corners[1], corners[2], own.at.on_a, &part);
    memcpy(own.at.weight[own.edge], (double[]){1 - along, along, 0}, sizeof own.at.weight[0]);
    memcpy(own.at.weight[!own.edge], (double[]){abut_max(0, 1 - within.s - within.t), within.s, within.t},
           sizeof own.at.weight[0]);
    own.at.apart = abut_scale(copysign(1, second), normal);
    own.depths[0] = fabs(first);
    own.depths[1] = fabs(second);
    ABUT_PUSH(work->order, (abut_keyed){mix_key(mix_key(own.edge, (uint64_t)a->element << 2U | a->first),
                                                (uint64_t)b->element << 2U | b->first),
                                        (uint32_t)work->found.count});
    ABUT_PUSH(work->found, own);
}

/* One mesh of two that cross, cut into patches. */
typedef struct cut_mesh {
    const collider *of;
    uint32_t *patch_of, *sizes;
    double depth; /* m: the greatest of its sunk ends; 0 if it has none */
} cut_mesh;

static cut_mesh cut(const collider *mesh, piercing *const *piercings, size_t count)
{
    const size_t points = mesh->model->state->count;
    cut_mesh made = {mesh, abut_sets_make(points), ABUT_SCRATCH_ZEROED(uint32_t, points)};
    abut_hash_map severed = {0};
    for (size_t k = 0; k < count; k++) {
        const simplex *edge = &piercings[k]->sides[piercings[k]->edge];
        if (edge->of == mesh)
            abut_hash_map_add(&severed, abut_unordered(edge->points[0], edge->points[1]), 0);
    }
    for (uint32_t point = 0; point < points; point++)
        for (uint32_t k = mesh->neighbours.start[point]; k < mesh->neighbours.start[point + 1]; k++)
            if (abut_hash_map_get(&severed, abut_unordered(point, mesh->neighbours.members[k])) == ABUT_NONE)
                abut_sets_join(made.patch_of, point, mesh->neighbours.members[k]);
    abut_hash_map_free(&severed);
    for (uint32_t point = 0; point < points; point++)
        made.sizes[made.patch_of[point] = abut_sets_find(made.patch_of, point)]++;
    for (size_t k = 0; k < count; k++) {
        piercing *own = piercings[k];
        const simplex *edge = &own->sides[own->edge];
        if (edge->of != mesh || made.patch_of[edge->points[0]] == made.patch_of[edge->points[1]])
            continue;
        const uint32_t sizes[2] = {made.sizes[made.patch_of[edge->points[0]]],
                                   made.sizes[made.patch_of[edge->points[1]]]};
        own->sunk = sizes[0] != sizes[1] ? sizes[1] < sizes[0] : own->depths[1] < own->depths[0];
        made.depth = abut_max(made.depth, own->depths[own->sunk]);
    }
    return made;
}

/* A sunk vertex is held against the plane of the nearest triangle that is pierced. */
static void hold_vertex(const detection *self, const collider *mesh, uint32_t point, piercing *const *piercings,
                        size_t count)
{
    const abut_vec3 x = mesh->start_x[point];
    const piercing *nearest = NULL;
    for (size_t k = 0; k < count; k++) {
        const piercing *own = piercings[k];
        if (own->sides[own->edge].of == mesh && own->sunk != ABUT_NONE &&
            (!nearest || abut_square(abut_sub(own->at.on_a, x)) < abut_square(abut_sub(nearest->at.on_a, x))))
            nearest = own;
    }
    if (!nearest)
        return;
    piercing held = *nearest;
    const uint32_t corner = mesh->fans.members[mesh->fans.start[point]], arity = mesh->model->arity;
    held.sides[held.edge] = simplex_make(mesh, corner / arity, corner % arity, 1);
    held.at.weight[held.edge][0] = 1;
    held.at.distance = (held.edge ? 1 : -1) * abut_dot(abut_sub(x, held.at.on_a), held.at.apart);
    held.at.on_a = abut_madd(x, held.edge ? -held.at.distance : 0, held.at.apart);
    if (held.at.distance < 0)
        features_add_hit(self, &held.sides[0], &held.sides[1], &held.at, 0)->nearest = true;
}

/* Where each of two meshes has sunk into the other, the shallower way out is taken. */
static void hold_models(detection *self, piercing *const *piercings, size_t count)
{
    const size_t mark = abut_scratch_mark();
    const collider *a = piercings[0]->sides[0].of, *b = piercings[0]->sides[1].of;
    const cut_mesh first = cut(a, piercings, count), second = a == b ? first : cut(b, piercings, count);
    const cut_mesh *mesh = second.depth == 0 || (first.depth > 0 && first.depth <= second.depth) ? &first : &second;
    const size_t points = mesh->of->model->state->count;
    bool *sunk_patches = ABUT_SCRATCH_ZEROED(bool, points);
    abut_hash_map_add(&self->tangles, models_key(a->model, b->model), 0);
    for (size_t k = 0; k < count; k++) {
        piercing *own = piercings[k];
        const simplex *edge = &own->sides[own->edge];
        if (edge->of != mesh->of || own->sunk == ABUT_NONE)
            continue;
        sunk_patches[mesh->patch_of[edge->points[own->sunk]]] = true;
        own->at.apart = own->sunk != own->edge ? own->at.apart : abut_neg(own->at.apart);
        features_add_hit(self, &own->sides[0], &own->sides[1], &own->at, 0)->nearest = true;
    }
    for (uint32_t point = 0; point < points; point++)
        if (sunk_patches[mesh->patch_of[point]]) {
            mesh->of->sunk_in[point] = (mesh->of == a ? b : a)->model;
            hold_vertex(self, mesh->of, point, piercings, count);
        }
    abut_scratch_release(mark);
}

void tangles_find(detection *self)
{
    tangling work = {self};
    for (const candidate *pair = self->candidates.at; pair < self->candidates.at + self->candidates.count; pair++)
        if (is_thin_pair(self, pair) && slabs_clearance(self, pair) <= 0)
            piercings_visit(self, pair, note_piercing, &work);
    for (size_t m = 0; m < self->count && work.found.count > 0; m++)
        for (size_t i = 0; self->colliders[m].sunk_in && i < self->colliders[m].model->state->count; i++)
            self->colliders[m].sunk_in[i] = NULL;

    const size_t mark = abut_scratch_mark(), count = work.found.count;
    piercing **sorted = ABUT_SCRATCH(piercing *, count);
    abut_sort(work.order.at, count);
    for (size_t k = 0; k < count; k++) {
        const simplex *sides = work.found.at[work.order.at[k].first].sides;
        work.order.at[k].key = models_key(sides[0].of->model, sides[1].of->model);
    }
    abut_sort(work.order.at, count);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        for (; end < count && work.order.at[end].key == work.order.at[begin].key; end++)
            sorted[end] = &work.found.at[work.order.at[end].first];
        hold_models(self, sorted + begin, end - begin);
    }
    abut_free(work.found.at);
    abut_free(work.order.at);
    abut_scratch_release(mark);
}
