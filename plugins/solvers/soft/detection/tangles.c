/* Handles meshes that intersect at the start of a step. The edges that pierce another surface cut their mesh into
 * patches, and of the two patches at such an edge the smaller has sunk. The edge gets a hit where it pierces, which
 * keeps it from going further in. Features with a sunk vertex are not followed, so that they can slide and come out.
 * All others are, so a crossing cannot spread, even where no patch is cut off. */
#include "features.h"

typedef struct piercing {
    simplex sides[2]; /* in the order of their pair */
    uint32_t edge;    /* which of them is the edge */
    closest at;       /* its `apart` is the triangle's normal, towards the edge's second end */
    double depths[2]; /* m: of the edge's ends from the triangle's plane */
    uint32_t sunk;    /* the end that has sunk, or ABUT_NONE */
} piercing;

typedef struct piercing_list {
    detection *self;
    ABUT_ARRAY(piercing) found;
    ABUT_ARRAY(abut_keyed) order;
} piercing_list;

static void note_piercing(void *data, const simplex *a, const simplex *b)
{
    piercing_list *list = data;
    piercing cross = {{*a, *b}, a->count == 3, .sunk = ABUT_NONE};
    const simplex *edge = &cross.sides[cross.edge], *face = &cross.sides[!cross.edge];
    const abut_vec3 corners[3] = {simplex_point(face, 0, 0), simplex_point(face, 1, 0), simplex_point(face, 2, 0)};
    const abut_vec3 from = simplex_point(edge, 0, 0), to = simplex_point(edge, 1, 0),
                    normal = abut_triangle_normal(corners[0], corners[1], corners[2]);
    const double first = abut_dot(abut_sub(from, corners[0]), normal),
                 second = abut_dot(abut_sub(to, corners[0]), normal);
    if (first * second >= 0 ||
        abut_min(fabs(first), fabs(second)) <= TOUCHING * resting_gap(list->self, a->of, b->of) ||
        !abut_segment_meets_triangle(from, to, corners))
        return;
    const double along = first / (first - second);
    uint32_t part = 0;
    cross.at.on_a = abut_lerp(from, to, along);
    const abut_parameters within = abut_triangle_closest(corners[0], corners[1], corners[2], cross.at.on_a, &part);
    memcpy(cross.at.weight[cross.edge], (double[]){1 - along, along, 0}, sizeof cross.at.weight[0]);
    memcpy(cross.at.weight[!cross.edge], (double[]){abut_max(0, 1 - within.s - within.t), within.s, within.t},
           sizeof cross.at.weight[0]);
    cross.at.apart = abut_scale(copysign(1, second), normal);
    cross.depths[0] = fabs(first);
    cross.depths[1] = fabs(second);
    ABUT_PUSH(list->order, (abut_keyed){mix_key(mix_key(cross.edge, (uint64_t)a->element << 2U | a->first),
                                                (uint64_t)b->element << 2U | b->first),
                                        (uint32_t)list->found.count});
    ABUT_PUSH(list->found, cross);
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
    cut_mesh patches = {mesh, abut_sets_make(points), ABUT_SCRATCH_ZEROED(uint32_t, points)};
    abut_hash_map severed = {0};
    for (size_t k = 0; k < count; k++) {
        const simplex *edge = &piercings[k]->sides[piercings[k]->edge];
        if (edge->of == mesh)
            abut_hash_map_add(&severed, abut_unordered(edge->points[0], edge->points[1]), 0);
    }
    for (uint32_t point = 0; point < points; point++)
        for (uint32_t k = mesh->neighbours.start[point]; k < mesh->neighbours.start[point + 1]; k++)
            if (abut_hash_map_get(&severed, abut_unordered(point, mesh->neighbours.members[k])) == ABUT_NONE)
                abut_sets_join(patches.patch_of, point, mesh->neighbours.members[k]);
    abut_hash_map_free(&severed);
    for (uint32_t point = 0; point < points; point++)
        patches.sizes[patches.patch_of[point] = abut_sets_find(patches.patch_of, point)]++;
    for (size_t k = 0; k < count; k++) {
        piercing *cross = piercings[k];
        const simplex *edge = &cross->sides[cross->edge];
        if (edge->of != mesh || patches.patch_of[edge->points[0]] == patches.patch_of[edge->points[1]])
            continue;
        const uint32_t sizes[2] = {patches.sizes[patches.patch_of[edge->points[0]]],
                                   patches.sizes[patches.patch_of[edge->points[1]]]};
        cross->sunk = sizes[0] != sizes[1] ? sizes[1] < sizes[0] : cross->depths[1] < cross->depths[0];
        patches.depth = abut_max(patches.depth, cross->depths[cross->sunk]);
    }
    return patches;
}

/* A sunk vertex is held against the plane of the nearest triangle that is pierced. */
static void constrain_vertex(const detection *self, const collider *mesh, uint32_t point, piercing *const *piercings,
                             size_t count)
{
    const abut_vec3 x = mesh->start_x[point];
    const piercing *nearest = NULL;
    for (size_t k = 0; k < count; k++) {
        const piercing *cross = piercings[k];
        if (cross->sides[cross->edge].of == mesh && cross->sunk != ABUT_NONE &&
            (!nearest || abut_square(abut_sub(cross->at.on_a, x)) < abut_square(abut_sub(nearest->at.on_a, x))))
            nearest = cross;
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
static void constrain_models(detection *self, piercing *const *piercings, size_t count)
{
    const size_t mark = abut_scratch_mark();
    const collider *a = piercings[0]->sides[0].of, *b = piercings[0]->sides[1].of;
    const cut_mesh first = cut(a, piercings, count), second = a == b ? first : cut(b, piercings, count);
    const cut_mesh *mesh = second.depth == 0 || (first.depth > 0 && first.depth <= second.depth) ? &first : &second;
    const size_t points = mesh->of->model->state->count;
    bool *sunk_patches = ABUT_SCRATCH_ZEROED(bool, points);
    abut_hash_map_add(&self->tangles, models_key(a->model, b->model), 0);
    for (size_t k = 0; k < count; k++) {
        piercing *cross = piercings[k];
        const simplex *edge = &cross->sides[cross->edge];
        if (edge->of != mesh->of || cross->sunk == ABUT_NONE)
            continue;
        sunk_patches[mesh->patch_of[edge->points[cross->sunk]]] = true;
        cross->at.apart = cross->sunk != cross->edge ? cross->at.apart : abut_neg(cross->at.apart);
        features_add_hit(self, &cross->sides[0], &cross->sides[1], &cross->at, 0)->nearest = true;
    }
    for (uint32_t point = 0; point < points; point++)
        if (sunk_patches[mesh->patch_of[point]]) {
            mesh->of->sunk_in[point] = (mesh->of == a ? b : a)->model;
            constrain_vertex(self, mesh->of, point, piercings, count);
        }
    abut_scratch_release(mark);
}

void tangles_find(detection *self)
{
    piercing_list list = {self};
    for (const candidate *pair = self->candidates.at; pair < self->candidates.at + self->candidates.count; pair++)
        if (is_thin_pair(self, pair) && slabs_clearance(self, pair) <= 0)
            piercings_visit(self, pair, note_piercing, &list);
    for (size_t m = 0; m < self->count && list.found.count > 0; m++)
        for (size_t i = 0; self->colliders[m].sunk_in && i < self->colliders[m].model->state->count; i++)
            self->colliders[m].sunk_in[i] = NULL;

    const size_t mark = abut_scratch_mark(), count = list.found.count;
    piercing **sorted = ABUT_SCRATCH(piercing *, count);
    abut_sort(list.order.at, count);
    for (size_t k = 0; k < count; k++) {
        const simplex *sides = list.found.at[list.order.at[k].first].sides;
        list.order.at[k].key = models_key(sides[0].of->model, sides[1].of->model);
    }
    abut_sort(list.order.at, count);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        for (; end < count && list.order.at[end].key == list.order.at[begin].key; end++)
            sorted[end] = &list.found.at[list.order.at[end].first];
        constrain_models(self, sorted + begin, end - begin);
    }
    abut_free(list.found.at);
    abut_free(list.order.at);
    abut_scratch_release(mark);
}
