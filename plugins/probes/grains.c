/* Finds the elements that belong to grains, and numbers the grains. */
#include "probes.h"

static void add_model(grains *self, abut_hash_map *first_of_root, const abut_model *model)
{
    abut_state *root = model->state->root;
    const size_t known = first_of_root->count;
    self->first_of[model->index] = abut_hash_map_add(first_of_root, (uintptr_t)root, (uint32_t)self->count);
    ABUT_PUSH(self->models, model);
    if (first_of_root->count > known) {
        ABUT_PUSH(self->batches, (batch){root, (uint32_t)self->count});
        self->count += root->count;
    }
}

bool grains_find(grains *self, const abut_component *probe)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(probe->scene, &count);
    abut_hash_map first_of_root = {0};
    self->scene = probe->scene;
    self->first_of = ABUT_NEW(uint32_t, count);
    for (size_t m = 0; m < count; m++) {
        self->first_of[m] = ABUT_NONE;
        if (abut_node_is_within(models[m]->component->node, probe->node) && abut_model_holds_grains(models[m]))
            add_model(self, &first_of_root, models[m]);
    }
    abut_hash_map_free(&first_of_root);
    if (self->models.count == 0)
        return abut_error(probe, NULL,
                          "no grains are in or below its node; move it to a node that holds solid collision models "
                          "with a mass and no constraint");
    self->dimension = self->batches.at[0].root->planar ? 2 : 3;
    self->solid = ABUT_NEW(bool, self->count);
    for (size_t m = 0; m < self->models.count; m++) {
        const abut_model *model = self->models.at[m];
        if (model->state->root->planar != (self->dimension == 2))
            return abut_error(probe, NULL, "of %s and %s only one is planar; give each a probe in its own node",
                              abut_path(self->models.at[0]->component), abut_path(model->component));
        for (uint32_t element = 0; element < model->count; element++)
            self->solid[self->first_of[model->index] + abut_model_grain(model, element)] = true;
    }
    return true;
}

uint32_t grain_of(const grains *self, const abut_model *model, uint32_t element)
{
    const uint32_t first = self->first_of[model->index];
    return first == ABUT_NONE || abut_model_is_absent(model, element) ? ABUT_NONE
                                                                      : first + abut_model_grain(model, element);
}

const double *grains_loads(const grains *self)
{
    double *loads = ABUT_SCRATCH_ZEROED(double, self->count);
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(self->scene, &count);
    for (size_t k = 0; k < count; k++) {
        const abut_contact *contact = &contacts[k];
        const uint32_t sides[] = {grain_of(self, contact->a, contact->i), grain_of(self, contact->b, contact->j)};
        for (size_t side = 0; side < 2; side++)
            if (sides[side] != ABUT_NONE)
                loads[sides[side]] += abut_length(contact->force);
    }
    grains_reduce(self, loads, 1);
    return loads;
}

void grains_reduce(const grains *self, double *sums, size_t width)
{
    for (const batch *from = self->batches.at; from < self->batches.at + self->batches.count; from++)
        if (!from->root->ranks.owners)
            abut_reduce(self->scene, ABUT_SUM, sums + width * from->first, width * from->root->count);
}
