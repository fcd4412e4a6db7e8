/* CoordinationProbe: the coordination number, with and without rattlers. */
#include "probes.h"

typedef struct coordination {
    abut_probe probe;
    int32_t min_contacts;
    grains grains;
} coordination;

enum { ALL, WITHOUT_RATTLERS, GRAINS, RATTLERS, PAIRS, WALL_PAIRS, QUANTITIES };

static void start(void *data)
{
    static const char *const names[QUANTITIES] = {"coordination", "without_rattlers", "grains", "rattlers",
                                                  "pairs",        "wall_pairs"};
    coordination *self = data;
    self->probe.wants = ABUT_WANT_CONTACTS;
    grains_find(&self->grains, self->probe.component);
    for (size_t k = 0; k < QUANTITIES; k++)
        add_quantity(&self->probe, names[k], k < GRAINS ? "a grain" : "");
}

/* A grain's index, or a higher id for any other body. The meshes of one state, or of one frame, count as one body. */
static uint32_t body_id(const grains *all, abut_hash_map *others, const abut_model *model, uint32_t element)
{
    const uint32_t carrier = abut_model_frame(model, element);
    if (all->first_of[model->index] != ABUT_NONE)
        return all->first_of[model->index] + abut_model_grain(model, element);
    const bool whole = model->shape->mesh || abut_model_holds_grains(model);
    const uint64_t key[] = {whole ? (uintptr_t)model->state->root : (uintptr_t)model,
                            model->shape->mesh || (whole && carrier != ABUT_NONE) ? carrier : element};
    return (uint32_t)all->count + abut_hash_map_add(others, abut_hash(0, key, sizeof key), (uint32_t)others->count);
}

/* Lists the two ids of each distinct contact pair, the lower first. Returns the number of pairs. */
static size_t find_pairs(const grains *all, uint32_t **ends)
{
    size_t count = 0, found = 0, pairs = 0;
    const abut_contact *contacts = abut_scene_contacts(all->scene, &count);
    abut_keyed *keys = ABUT_SCRATCH(abut_keyed, count);
    abut_hash_map ids = {0};
    for (size_t k = 0; k < count; k++) {
        const abut_contact *contact = &contacts[k];
        if ((contact->gap > 0 && abut_square(contact->force) == 0) || !abut_contact_is_owned(contact))
            continue;
        const uint32_t a = body_id(all, &ids, contact->a, contact->i), b = body_id(all, &ids, contact->b, contact->j);
        if (a < all->count || b < all->count)
            keys[found++] = (abut_keyed){abut_unordered(a, b), a < b ? a : b, a < b ? b : a};
    }
    abut_hash_map_free(&ids);
    abut_sort(keys, found);
    *ends = ABUT_SCRATCH(uint32_t, 2 * found);
    for (size_t k = 0; k < found; k++)
        if (k == 0 || keys[k].key != keys[k - 1].key) {
            (*ends)[2 * pairs] = keys[k].first;
            (*ends)[2 * pairs++ + 1] = keys[k].second < all->count ? keys[k].second : ABUT_NONE;
        }
    return pairs;
}

static void measure(void *data)
{
    const coordination *self = data;
    const grains *all = &self->grains;
    double *values = self->probe.values;
    uint32_t *ends = NULL;
    const size_t pairs = find_pairs(all, &ends);
    for (const batch *from = all->batches.at; from < all->batches.at + all->batches.count; from++)
        for (size_t i = 0; i < from->root->count; i++)
            values[GRAINS] += is_present(all, from, i);
    for (size_t k = 0; k < pairs; k++)
        values[ends[2 * k + 1] == ABUT_NONE ? WALL_PAIRS : PAIRS]++;
    const backbone rest = rattlers_remove(all, (uint32_t)self->min_contacts, ends, pairs);
    values[RATTLERS] = values[GRAINS] - rest.grains;
    values[WITHOUT_RATTLERS] = rest.contacts;
    abut_reduce(all->scene, ABUT_SUM, values, QUANTITIES);
    values[ALL] = ratio(2 * values[PAIRS] + values[WALL_PAIRS], values[GRAINS]);
    values[WITHOUT_RATTLERS] = ratio(values[WITHOUT_RATTLERS], values[GRAINS] - values[RATTLERS]);
}

static const abut_attribute attributes[] = {
    {"least", ABUT_FIELD(coordination, min_contacts), "2", NULL, "A grain that touches fewer things is a rattler",
     .flags = ABUT_POSITIVE},
    ABUT_INCLUDE(abut_probe_attributes, coordination, probe),
    {0},
};

const abut_component_type coordination_type = {
    .name = "CoordinationProbe",
    .help = "Measures how many things a grain touches, with and without rattlers",
    PROBE(coordination, start, measure),
    .flags = ABUT_TEAMWORK,
};
