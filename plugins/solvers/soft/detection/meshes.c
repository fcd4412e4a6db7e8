/* How the points, lines or triangles of a thin collider hang together. */
#include "detection.h"

static abut_buckets lasting(abut_buckets made, size_t buckets)
{
    return (abut_buckets){abut_copy(made.start, buckets + 1, sizeof(uint32_t)),
                          abut_copy(made.members, made.start[buckets], sizeof(uint32_t))};
}

/* A grid lists its faces both as quads and as triangles, and those within its volume too. */
static void find_idle(collider *own)
{
    const abut_model *model = own->model;
    abut_hash_map seen = {0};
    for (uint32_t e = 0; e < model->count && model->vertices; e++) {
        uint64_t key = 0;
        for (uint32_t k = 0; k < model->arity; k++)
            key += mix_key(0, abut_model_vertex(model, e, k));
        own->idle[e] |= (model->owns && model->owns[e] & ABUT_INNER_FACE) || abut_hash_map_add(&seen, key, e) != e;
    }
    abut_hash_map_free(&seen);
}

/* Each corner and side goes to the first element that has it. Returns the ends of the sides. */
static abut_indices find_owners(collider *own)
{
    const abut_model *model = own->model;
    const uint32_t sides = model->arity == 3 ? 3 : model->arity - 1;
    bool *taken = ABUT_SCRATCH_ZEROED(bool, model->state->count);
    abut_hash_map side_of = {0};
    abut_indices ends = {0};
    own->owns = ABUT_NEW(uint8_t, model->count);
    for (uint32_t e = 0; e < model->count; e++)
        for (uint32_t k = 0; k < model->arity && !own->idle[e]; k++) {
            const uint32_t from = abut_model_vertex(model, e, k),
                           to = abut_model_vertex(model, e, (k + 1) % model->arity);
            own->owns[e] |= (uint8_t)(taken[from] ? 0 : ABUT_OWNS_CORNER(k));
            taken[from] = true;
            if (k >= sides || from == to)
                continue;
            if (abut_hash_map_add(&side_of, abut_unordered(from, to), (uint32_t)ends.count) == ends.count) {
                own->owns[e] |= (uint8_t)ABUT_OWNS_SIDE(k);
                ABUT_PUSH(ends, from);
                ABUT_PUSH(ends, to);
            }
        }
    abut_hash_map_free(&side_of);
    return ends;
}

/* Whether one can walk once round all the triangles at a point, across their sides, with all of them wound alike. */
static bool fan_is_a_disc(const collider *own, uint32_t point)
{
    const uint32_t *vertices = own->model->vertices, *corners = own->fans.members + own->fans.start[point];
    const uint32_t count = own->fans.start[point + 1] - own->fans.start[point];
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

void mesh_link(collider *own)
{
    const abut_model *model = own->model;
    const size_t mark = abut_scratch_mark(), points = model->state->count, corners = model->arity * model->count;
    find_idle(own);
    const abut_indices ends = find_owners(own);
    own->neighbours = lasting(abut_buckets_make(ends.at, ends.count, points), points);
    for (size_t k = 0; k < ends.count; k++)
        own->neighbours.members[k] = ends.at[own->neighbours.members[k] ^ 1U];

    uint32_t *point_of = ABUT_SCRATCH(uint32_t, corners);
    for (uint32_t c = 0; c < corners; c++)
        point_of[c] =
            own->idle[c / model->arity] ? ABUT_NONE : abut_model_vertex(model, c / model->arity, c % model->arity);
    own->fans = lasting(abut_buckets_make(point_of, corners, points), points);
    own->closed_fan = ABUT_NEW(bool, points);
    own->sunk_in = ABUT_NEW(const abut_model *, points);
    for (uint32_t point = 0; point < points && model->arity == 3; point++)
        own->closed_fan[point] = fan_is_a_disc(own, point);
    abut_free(ends.at);
    abut_scratch_release(mark);
}
