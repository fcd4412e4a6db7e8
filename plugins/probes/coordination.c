/* CoordinationProbe: how many things a grain touches. */
#include "probes.h"

typedef struct coordination {
    abut_probe probe;
    int32_t least;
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

/* A grain's number, or a higher one for anything else. The meshes of one state, or of one frame, are one thing. */
static uint32_t number_of(const grains *all, abut_hash_map *others, const abut_model *model, uint32_t element)
{
    const uint32_t carrier = abut_model_frame(model, element);
    if (all->first_of[model->index] != ABUT_NONE)
        return all->first_of[model->index] + abut_model_grain(model, element);
    const bool whole = model->shape->mesh || abut_model_holds_grains(model);
    const uint64_t key[] = {whole ? (uintptr_t)model->state->root : (uintptr_t)model,
                            model->shape->mesh || (whole && carrier != ABUT_NONE) ? carrier : element};
    return (uint32_t)all->count + abut_hash_map_add(others, abut_hash(0, key, sizeof key), (uint32_t)others->count);
}

/* The two numbers of each pair that touches, the lower first; returns how many pairs there are. */
static size_t find_pairs(const grains *all, uint32_t **ends)
{
    size_t count = 0, found = 0, pairs = 0;
    const abut_contact *contacts = abut_scene_contacts(all->scene, &count);
    abut_keyed *keys = ABUT_SCRATCH(abut_keyed, count);
    abut_hash_map others = {0};
    for (size_t k = 0; k < count; k++) {
        const abut_contact *contact = &contacts[k];
        if ((contact->gap > 0 && abut_square(contact->force) == 0) || !abut_contact_is_owned(contact))
            continue;
        const uint32_t a = number_of(all, &others, contact->a, contact->i),
                       b = number_of(all, &others, contact->b, contact->j);
        if (a < all->count || b < all->count)
            keys[found++] = (abut_keyed){abut_unordered(a, b), a < b ? a : b, a < b ? b : a};
    }
    abut_hash_map_free(&others);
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
    const backbone left = rattlers_remove(all, (uint32_t)self->least, ends, pairs);
    values[RATTLERS] = values[GRAINS] - left.grains;
    values[WITHOUT_RATTLERS] = left.touches;
    abut_reduce(all->scene, ABUT_SUM, values, QUANTITIES);
    values[ALL] = ratio(2 * values[PAIRS] + values[WALL_PAIRS], values[GRAINS]);
    values[WITHOUT_RATTLERS] = ratio(values[WITHOUT_RATTLERS], values[GRAINS] - values[RATTLERS]);
}

static const abut_attribute attributes[] = {
    {"least", ABUT_FIELD(coordination, least), "2", NULL, "A grain that touches fewer things is a rattler",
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
