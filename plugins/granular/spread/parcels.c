/* A grain on its way to another rank: a head, and then its entry in each of its state's columns. */
#include "spread.h"

typedef struct parcel {
    grain_name name;
    body moving;
    lead ahead;
    abut_vec3 x, v, spin; /* as its state has them */
    abut_quat q;
    bool absent;
} parcel;

void parcel_pack(const grains *all, origin at, abut_bytes *to)
{
    const abut_state *state = state_at(all, at);
    const size_t i = at.index;
    const parcel head = {name_of(all, at),
                         all->bodies[all->places[point_at(all, at)]],
                         all->owners.at[at.owner].leads[i],
                         state->x[i],
                         state->v[i],
                         state->rigid ? state->v[state->count + i] : abut_zero(),
                         state->rigid ? state->q[i] : abut_quat_identity(),
                         state->absent[i]};
    abut_bytes_put(to, &head, sizeof head);
    for (const abut_column *each = state->ranks.columns.at; each < state->ranks.columns.at + state->ranks.columns.count;
         each++)
        abut_bytes_put(to, each->at + i * each->size, each->size);
}

void parcel_vacate(const grains *all, origin at)
{
    abut_state *state = state_at(all, at);
    state->ranks.owners[at.index] = ABUT_NONE;
    abut_state_set_absent(state, at.index, true);
    if (state->ranks.global_index)
        ABUT_PUSH(all->spread->flocks[at.owner].vacant, at.index);
}

void parcel_note(const grains *all, origin at)
{
    if (state_at(all, at)->ranks.global_index)
        abut_hash_map_add(&all->spread->point_named, name_of(all, at), point_at(all, at));
}

void parcel_index(const grains *all, bool whole)
{
    abut_hash_map_free(&all->spread->point_named);
    for (uint32_t place = 0; place < all->seen && whole; place++)
        parcel_note(all, all->origins[place]);
}

/* As if its state held all its points. */
static origin origin_named(grain_name name)
{
    return (origin){(uint32_t)(name >> 32U), (uint32_t)name};
}

uint32_t parcel_find(const grains *all, grain_name name)
{
    const origin at = origin_named(name);
    const abut_state *state = state_at(all, at);
    if (state->ranks.global_index)
        return abut_hash_map_get(&all->spread->point_named, name);
    return state->ranks.owners && state->ranks.owners[at.index] == ABUT_NONE ? ABUT_NONE : point_at(all, at);
}

static bool take_vacancy(const grains *all, origin *at)
{
    const abut_state *state = state_at(all, *at);
    abut_indices *vacant = &all->spread->flocks[at->owner].vacant;
    if (vacant->count == 0)
        return abut_error(state->component, NULL,
                          "a rank has room for %zu of its grains, ghosts included, and needs more; give the GrainFill "
                          "room=\"%.2g\"",
                          state->count, abut_min(1, 2 * (double)state->count / (double)state->ranks.global_count));
    const uint32_t number = at->index;
    at->index = vacant->at[--vacant->count];
    state->ranks.global_index[at->index] = number;
    parcel_note(all, *at);
    return true;
}

uint32_t parcel_unpack(const grains *all, const char **cursor, uint32_t keeper)
{
    parcel head;
    abut_bytes_take(cursor, &head, sizeof head);
    origin at = origin_named(head.name);
    const abut_state *state = state_at(all, at);
    if (state->ranks.global_index && !take_vacancy(all, &at))
        return ABUT_NONE;
    const size_t i = at.index;
    all->bodies[all->places[point_at(all, at)]] = head.moving;
    all->owners.at[at.owner].leads[i] = head.ahead;
    state->ranks.owners[i] = keeper;
    state->absent[i] = head.absent || keeper != ABUT_OWNED;
    state->x[i] = head.x;
    state->v[i] = head.v;
    if (state->rigid) {
        state->q[i] = head.q;
        state->v[state->count + i] = head.spin;
    }
    for (const abut_column *each = state->ranks.columns.at; each < state->ranks.columns.at + state->ranks.columns.count;
         each++)
        abut_bytes_take(cursor, each->at + i * each->size, each->size);
    return point_at(all, at);
}
