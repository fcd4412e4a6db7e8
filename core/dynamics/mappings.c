/* Flattens a chain of mappings, so that each mapped state follows its root directly. */
#include <abut/state.h>

static abut_vec3 local_of(const abut_map *map, uint32_t term)
{
    return map->local ? map->local[term] : abut_zero();
}

static abut_quat turn_of(const abut_map *map, uint32_t term)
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
                    flat.local[at] = abut_add(local_of(inner, u), abut_rotate(turn_of(inner, u), local_of(outer, t)));
                if (flat.rotation)
                    flat.rotation[at] = abut_quat_mul(turn_of(inner, u), turn_of(outer, t));
            }
    return flat;
}

bool abut_state_drive(const abut_component *mapping, abut_state *output, abut_state *input, size_t count, abut_map map,
                      bool one_way)
{
    const char *name = abut_path(output->component);
    if (output == input)
        return abut_error(mapping, NULL, "it maps %s to itself; put the output's state in a child node", name);
    if (abut_is_mapped(output))
        return abut_error(mapping, NULL, "another mapping already drives %s; remove one of them", name);
    if (output->mapping.is_input)
        return abut_error(mapping, NULL, "its output %s is the input of an earlier mapping; put this one first", name);
    if (output->rigid && !input->rigid)
        return abut_error(mapping, NULL, "particles cannot drive the frames of %s; make that a Vec3d state", name);
    if (output->planar && !input->planar)
        return abut_error(mapping, NULL, "a state in space cannot drive the planar %s; make both planar, or neither",
                          name);

    abut_state_resize(output, count);
    input->mapping.is_input = true;
    output->root = input->root;
    output->mapping.one_way = one_way || input->mapping.one_way;
    output->mapping.map = abut_is_mapped(input) ? compose(&map, count, input, output->rigid) : map;
    if (input->root->rigid && !output->mapping.map.local)
        output->mapping.map.local = ABUT_NEW(abut_vec3, output->mapping.map.start[count]);
    for (size_t i = 0; i < count; i++) {
        const size_t terms = output->mapping.map.start[i + 1] - output->mapping.map.start[i];
        output->mapping.max_terms = terms > output->mapping.max_terms ? terms : output->mapping.max_terms;
    }
    abut_state_update_mapped(output);
    abut_state_map_velocity(output, output->root->v, output->v);
    return true;
}
