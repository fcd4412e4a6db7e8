/* Serializes a grain for another rank: a fixed part, and then its entry in each of its state's columns. */
#include "decomp.h"

typedef struct packed_grain {
    grain_id id;
    body moving;
    lead ahead;
    abut_vec3 x, v, spin; /* as its state has them */
    abut_quat q;
    bool absent;
} packed_grain;

void grain_pack(const grains *dem, origin at, abut_bytes *to)
{
    const abut_state *state = state_at(dem, at);
    const size_t i = at.index;
    const packed_grain head = {id_of(dem, at),
                               dem->bodies[dem->places[point_at(dem, at)]],
                               dem->owners.at[at.owner].leads[i],
                               state->x[i],
                               state->v[i],
                               state->rigid ? state->v[state->count + i] : abut_zero(),
                               state->rigid ? state->q[i] : abut_quat_identity(),
                               state->absent[i]};
    abut_bytes_put(to, &head, sizeof head);
    for (const abut_column *col = state->ranks.columns.at; col < state->ranks.columns.at + state->ranks.columns.count;
         col++)
        abut_bytes_put(to, col->at + i * col->size, col->size);
}

void grain_vacate(const grains *dem, origin at)
{
    abut_state *state = state_at(dem, at);
    state->ranks.owners[at.index] = ABUT_NONE;
    abut_state_set_absent(state, at.index, true);
    if (state->ranks.global_index)
        ABUT_PUSH(dem->decomp->parts[at.owner].vacant, at.index);
}

void grain_note(const grains *dem, origin at)
{
    if (state_at(dem, at)->ranks.global_index)
        abut_hash_map_add(&dem->decomp->point_by_id, id_of(dem, at), point_at(dem, at));
}

void grain_index(const grains *dem, bool whole)
{
    abut_hash_map_free(&dem->decomp->point_by_id);
    for (uint32_t place = 0; place < dem->seen && whole; place++)
        grain_note(dem, dem->origins[place]);
}

/* The origin that a grain would have if its state stored all points. */
static origin origin_of_id(grain_id id)
{
    return (origin){(uint32_t)(id >> 32U), (uint32_t)id};
}

uint32_t grain_find(const grains *dem, grain_id id)
{
    const origin at = origin_of_id(id);
    const abut_state *state = state_at(dem, at);
    if (state->ranks.global_index)
        return abut_hash_map_get(&dem->decomp->point_by_id, id);
    return state->ranks.owners && state->ranks.owners[at.index] == ABUT_NONE ? ABUT_NONE : point_at(dem, at);
}

static bool take_vacancy(const grains *dem, origin *at)
{
    const abut_state *state = state_at(dem, *at);
    abut_indices *vacant = &dem->decomp->parts[at->owner].vacant;
    if (vacant->count == 0)
        return abut_error(state->component, NULL,
                          "a rank has room for %zu of its grains, ghosts included, and needs more; give the GrainFill "
                          "room=\"%.2g\"",
                          state->count, abut_min(1, 2 * (double)state->count / (double)state->ranks.global_count));
    const uint32_t number = at->index;
    at->index = vacant->at[--vacant->count];
    state->ranks.global_index[at->index] = number;
    grain_note(dem, *at);
    return true;
}

uint32_t grain_unpack(const grains *dem, const char **cursor, uint32_t rank)
{
    packed_grain head;
    abut_bytes_take(cursor, &head, sizeof head);
    origin at = origin_of_id(head.id);
    const abut_state *state = state_at(dem, at);
    if (state->ranks.global_index && !take_vacancy(dem, &at))
        return ABUT_NONE;
    const size_t i = at.index;
    dem->bodies[dem->places[point_at(dem, at)]] = head.moving;
    dem->owners.at[at.owner].leads[i] = head.ahead;
    state->ranks.owners[i] = rank;
    state->absent[i] = head.absent || rank != ABUT_OWNED;
    state->x[i] = head.x;
    state->v[i] = head.v;
    if (state->rigid) {
        state->q[i] = head.q;
        state->v[state->count + i] = head.spin;
    }
    for (const abut_column *col = state->ranks.columns.at; col < state->ranks.columns.at + state->ranks.columns.count;
         col++)
        abut_bytes_take(cursor, col->at + i * col->size, col->size);
    return point_at(dem, at);
}
