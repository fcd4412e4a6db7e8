/* Finds spurious hits, which only follow from an earlier impact. A path that has sunk through a surface goes on to
 * strike its seams from the side, and may come out again from behind. As constraints those would stop or wedge a body
 * that should slide, and they vanish once the first impact is prevented. So they are left out while they can be. */
#include "soft.h"

static uint64_t point_key(const hit *found, uint32_t side, uint32_t corner)
{
    const uint32_t point = abut_model_vertex(side ? found->b : found->a, side ? found->j : found->i, corner);
    return mix_key(models_key(found->a, found->b), (uint64_t)point << 1U | side);
}

static bool is_between_two_meshes(const hit *found)
{
    return found->thin && found->a != found->b;
}

/* For each point in a contact of two meshes, the earliest constraint that it is part of. */
typedef struct first_hits {
    abut_hash_map place_of;
    ABUT_ARRAY(const constraint *) earliest;
} first_hits;

/* A constraint that already bears a force is from an earlier round. */
static bool is_earlier(const constraint *con, const constraint *other)
{
    const bool acts = abut_square(con->force) > 0;
    return acts != (abut_square(other->force) > 0) ? acts : con->found.time < other->found.time;
}

static void note_hit(first_hits *known, const constraint *con)
{
    const hit *found = &con->found;
    for (uint32_t k = 0; k < 6; k++) {
        if (found->sides[k / 3].weight[k % 3] <= 0)
            continue;
        const uint32_t place =
            abut_hash_map_add(&known->place_of, point_key(found, k / 3, k % 3), (uint32_t)known->earliest.count);
        if (place == known->earliest.count)
            ABUT_PUSH(known->earliest, con);
        if (is_earlier(con, known->earliest.at[place]))
            known->earliest.at[place] = con;
    }
}

/* Whether both sides have a point that has hit the other mesh from the opposite side: earlier, if `strictly`. */
static bool comes_from_behind(const first_hits *known, const constraint *con, bool strictly)
{
    const hit *found = &con->found;
    bool opposed[2] = {false, false};
    for (uint32_t k = 0; k < 6; k++)
        if (found->sides[k / 3].weight[k % 3] > 0) {
            const constraint *first =
                known->earliest.at[abut_hash_map_get(&known->place_of, point_key(found, k / 3, k % 3))];
            opposed[k / 3] |= (!strictly || is_earlier(first, con)) && abut_dot(first->found.normal, found->normal) < 0;
        }
    return opposed[0] && opposed[1];
}

static first_hits first_hits_find(const constraint_set *set)
{
    first_hits known = {0};
    for (size_t k = 0; k < set->all.count; k++)
        if (is_between_two_meshes(&set->all.at[k].found))
            note_hit(&known, &set->all.at[k]);
    return known;
}

static void first_hits_free(first_hits *known)
{
    abut_hash_map_free(&known->place_of);
    abut_free((void *)known->earliest.at);
}

bool spurious_mark(solver *self, const bool *fresh, const bool *enforceable)
{
    const constraint_set *set = &self->constraints;
    bool has_first = false;
    first_hits known = first_hits_find(set);
    for (size_t k = 0; k < set->all.count; k++) {
        hit *found = &set->all.at[k].found;
        found->spurious |= fresh[k] && found->time > 0 && is_between_two_meshes(found) &&
                           comes_from_behind(&known, &set->all.at[k], true);
        has_first |= fresh[k] && enforceable[k] && found->impact && !found->spurious;
    }
    first_hits_free(&known);
    return has_first;
}

bool spurious_defer(solver *self, const hit *found)
{
    if (self->constraints.keep_spurious || found->a->arity < 3 || found->b->arity < 3)
        return false;
    ABUT_PUSH(my_lists(&self->detector)->grazes, (candidate){found->a->index, found->b->index, found->i, found->j});
    return true;
}

bool spurious_wedged(const solver *self)
{
    const constraint_set *set = &self->constraints;
    first_hits known = first_hits_find(set);
    bool wedged = false;
    for (const constraint *con = set->all.at; con < set->all.at + set->all.count; con++)
        wedged |= abut_square(con->force) > 0 && con->found.time > 0 && is_between_two_meshes(&con->found) &&
                  comes_from_behind(&known, con, false);
    first_hits_free(&known);
    return wedged;
}
