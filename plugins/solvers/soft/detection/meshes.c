/* The connectivity of a thin collider's points, lines or triangles. */
#include "detection.h"

static abut_buckets copy_to_heap(abut_buckets sorted, size_t buckets)
{
    return (abut_buckets){abut_copy(sorted.start, buckets + 1, sizeof(uint32_t)),
                          abut_copy(sorted.members, sorted.start[buckets], sizeof(uint32_t))};
}

/* A grid lists its faces both as quads and as triangles, and those within its volume too. */
static void find_idle(collider *col)
{
    const abut_model *model = col->model;
    abut_hash_map seen = {0};
    for (uint32_t e = 0; e < model->count && model->vertices; e++) {
        uint64_t key = 0;
        for (uint32_t k = 0; k < model->arity; k++)
            key += mix_key(0, abut_model_vertex(model, e, k));
        col->idle[e] |= (model->owns && model->owns[e] & ABUT_INNER_FACE) || abut_hash_map_add(&seen, key, e) != e;
    }
    abut_hash_map_free(&seen);
}

/* Each corner and side goes to the first element that has it. Returns the ends of the sides. */
static abut_indices find_owners(collider *col)
{
    const abut_model *model = col->model;
    const uint32_t sides = model->arity == 3 ? 3 : model->arity - 1;
    bool *taken = ABUT_SCRATCH_ZEROED(bool, model->state->count);
    abut_hash_map side_of = {0};
    abut_indices ends = {0};
    col->owns = ABUT_NEW(uint8_t, model->count);
    for (uint32_t e = 0; e < model->count; e++)
        for (uint32_t k = 0; k < model->arity && !col->idle[e]; k++) {
            const uint32_t from = abut_model_vertex(model, e, k),
                           to = abut_model_vertex(model, e, (k + 1) % model->arity);
            col->owns[e] |= (uint8_t)(taken[from] ? 0 : ABUT_OWNS_CORNER(k));
            taken[from] = true;
            if (k >= sides || from == to)
                continue;
            if (abut_hash_map_add(&side_of, abut_unordered(from, to), (uint32_t)ends.count) == ends.count) {
                col->owns[e] |= (uint8_t)ABUT_OWNS_SIDE(k);
                ABUT_PUSH(ends, from);
                ABUT_PUSH(ends, to);
            }
        }
    abut_hash_map_free(&side_of);
    return ends;
}

/* Whether one can walk once round all the triangles at a point, across their sides, with all of them wound alike. */
static bool fan_is_a_disc(const collider *col, uint32_t point)
{
    const uint32_t *vertices = col->model->vertices, *corners = col->fans.members + col->fans.start[point];
    const uint32_t count = col->fans.start[point + 1] - col->fans.start[point];
    uint32_t at = 0;
    for (uint32_t walked = 1; walked <= count; walked++) {
        const uint32_t before = vertices[corners[at] - corners[at] % 3 + (corners[at] + 2) % 3];
        at = 0;
        while (at < count && vertices[corners[at] - corners[at] % 3 + (corners[at] + 1) % 3] != before)
            at++;
        if (at == 0 || at == count)
            return at == 0 && walked == count;
    }
    return false;
}

void mesh_link(collider *col)
{
    const abut_model *model = col->model;
    const size_t mark = abut_scratch_mark(), points = model->state->count, corners = model->arity * model->count;
    find_idle(col);
    const abut_indices ends = find_owners(col);
    col->neighbours = copy_to_heap(abut_buckets_make(ends.at, ends.count, points), points);
    for (size_t k = 0; k < ends.count; k++)
        col->neighbours.members[k] = ends.at[col->neighbours.members[k] ^ 1U];

    uint32_t *point_of = ABUT_SCRATCH(uint32_t, corners);
    for (uint32_t c = 0; c < corners; c++)
        point_of[c] =
            col->idle[c / model->arity] ? ABUT_NONE : abut_model_vertex(model, c / model->arity, c % model->arity);
    col->fans = copy_to_heap(abut_buckets_make(point_of, corners, points), points);
    col->closed_fan = ABUT_NEW(bool, points);
    col->sunk_in = ABUT_NEW(const abut_model *, points);
    for (uint32_t point = 0; point < points && model->arity == 3; point++)
        col->closed_fan[point] = fan_is_a_disc(col, point);
    abut_free(ends.at);
    abut_scratch_release(mark);
}
