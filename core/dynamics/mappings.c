/* Flattens a chain of mappings, so that each mapped state follows its root directly. */
#include "dynamics/mechanics.h"

static abut_vec3 local_of(const abut_map *map, uint32_t term)
{
    return map->local ? map->local[term] : abut_zero();
}

static abut_quat quat_of(const abut_map *map, uint32_t term)
{
    return map->rotation ? map->rotation[term] : abut_quat_identity();
}

static abut_map compose(const abut_map *outer, size_t count, const abut_state *input, bool to_frames)
{
    const abut_map *inner = &input->mapping.map;
    size_t terms = 0;
    for (uint32_t t = 0; t < outer->start[count]; t++)
        terms += inner->start[outer->index[t] + 1] - inner->start[outer->index[t]];
    if (terms >= ABUT_NONE)
        abut_out_of_memory();
    const abut_map flat = {ABUT_NEW(uint32_t, count + 1), ABUT_NEW(uint32_t, terms), ABUT_NEW(double, terms),
                           input->root->rigid ? ABUT_NEW(abut_vec3, terms) : NULL,
                           to_frames ? ABUT_NEW(abut_quat, terms) : NULL};
    uint32_t at = 0;
    for (size_t i = 0; i < count; flat.start[++i] = at)
        for (uint32_t t = outer->start[i]; t < outer->start[i + 1]; t++)
            for (uint32_t u = inner->start[outer->index[t]]; u < inner->start[outer->index[t] + 1]; u++, at++) {
                flat.index[at] = inner->index[u];
                flat.weight[at] = outer->weight[t] * inner->weight[u];
                if (flat.local)
                    flat.local[at] = abut_add(local_of(inner, u), abut_rotate(quat_of(inner, u), local_of(outer, t)));
                if (flat.rotation)
                    flat.rotation[at] = abut_quat_mul(quat_of(inner, u), quat_of(outer, t));
            }
    return flat;
}

void map_free(const abut_map *map)
{
    void *const arrays[] = {map->start, map->index, map->weight, map->local, map->rotation};
    for (size_t k = 0; k < ABUT_COUNT(arrays); k++)
        abut_free(arrays[k]);
}

static abut_map map_copy(const abut_map *from, size_t count)
{
    const size_t terms = from->start[count];
    return (abut_map){abut_copy(from->start, count + 1, sizeof(uint32_t)),
                      abut_copy(from->index, terms, sizeof(uint32_t)), abut_copy(from->weight, terms, sizeof(double)),
                      from->local ? abut_copy(from->local, terms, sizeof(abut_vec3)) : NULL,
                      from->rotation ? abut_copy(from->rotation, terms, sizeof(abut_quat)) : NULL};
}

bool mapping_check(const abut_component *component, size_t count)
{
    const abut_mapping *self = component->self;
    const abut_map *map = &self->map;
    bool valid = map->start && map->index && map->weight && map->start[0] == 0;
    for (size_t i = 0; i < count && valid; i++)
        valid = map->start[i + 1] > map->start[i] && (!self->output->rigid || map->start[i + 1] == map->start[i] + 1);
    for (size_t t = 0; valid && t < map->start[count]; t++)
        valid = map->index[t] < self->input->count && isfinite(map->weight[t]);
    return valid || abut_error(component, NULL,
                               "its plugin has made a faulty map; give each point a term, each frame exactly one, and "
                               "each term a finite weight and an index below %zu",
                               self->input->count);
}

void mapping_flatten(const abut_mapping *self)
{
    abut_state *output = self->output;
    const abut_state *root = output->root;
    abut_map *flat = &output->mapping.map;
    map_free(flat);
    *flat = abut_is_mapped(self->input) ? compose(&self->map, output->count, self->input, output->rigid)
                                        : map_copy(&self->map, output->count);
    if (root->rigid && !flat->local)
        flat->local = ABUT_NEW(abut_vec3, flat->start[output->count]);
    for (size_t t = 0; root->rigid && root->authored && self->input == root && t < flat->start[output->count]; t++)
        flat->local[t] = abut_add(flat->local[t], root->authored->mapping.map.local[flat->index[t]]);
    for (size_t i = 0; i < output->count; i++) {
        const size_t terms = flat->start[i + 1] - flat->start[i];
        output->mapping.max_terms = terms > output->mapping.max_terms ? terms : output->mapping.max_terms;
    }
    abut_state_update_mapped(output);
}

/* Flattens a mapping again, and then those that take its output. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the chain of mappings */
static void flatten_chain(const mechanics *all, const abut_mapping *first)
{
    mapping_flatten(first);
    for (size_t k = 0; k < all->states.count && first->output->mapping.is_input; k++) {
        const abut_mapping *next = all->states.at[k]->mapping.source;
        if (next && next->input == first->output)
            flatten_chain(all, next);
    }
}

void mappings_update(const mechanics *all)
{
    for (size_t k = 0; k < all->changing_mappings.count; k++) {
        abut_component *component = all->changing_mappings.at[k];
        abut_mapping *self = component->self;
        if (((const abut_mapping_functions *)component->type->functions)->update(component, &self->map) &&
            mapping_check(component, self->output->count))
            flatten_chain(all, self);
    }
}
