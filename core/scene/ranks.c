/* Decides whether a scene can run on several ranks, and prepares its states for that. */
#include "scene/scene.h"

#include <abut/probe.h>

void team_compare_scenes(const abut_scene *scene)
{
    uint64_t key = 0;
    for (size_t p = 0; p < scene->parts.count; p++) {
        const component_record *record = scene->parts.at[p];
        for (size_t k = 0; k < record->info->attribute_count; k++)
            if (record->given[k])
                key = abut_hash(key + k, record->given[k]->value, strlen(record->given[k]->value));
    }
    double ends[] = {(double)(key >> 12U), -(double)(key >> 12U)};
    abut_reduce(scene, ABUT_MAX, ends, ABUT_COUNT(ends));
    if (ends[0] == -ends[1])
        return;
    abut_error(&scene->root->self->component, NULL,
               "the ranks have read different scenes; give them the same one, or set ABUT_MPI=0 to run each alone");
    heap_abort();
}

static void carry_list(abut_state *state, const abut_component *owner, const abut_attribute *row)
{
    const void *field = (const char *)owner->self + row->offset;
    const abut_reals *reals = field;
    const abut_points *points = field;
    const abut_indices *indices = field;
    if (row->value == ABUT_REALS && reals->count >= state->count)
        abut_state_carry(state, reals->at, reals->count / state->count * sizeof *reals->at);
    if (row->value == ABUT_POINTS && points->count >= state->count)
        abut_state_carry(state, points->at, points->count / state->count * sizeof *points->at);
    if (row->value == ABUT_INDICES && indices->count >= state->count)
        abut_state_carry(state, indices->at, indices->count / state->count * sizeof *indices->at);
}

static void admit_partitioned(abut_state *state)
{
    const abut_components *all = &state->component->node->components;
    for (size_t c = 0; c < all->count; c++) {
        const component_record *record = record_of(all->at[c]);
        if (record->shares_list)
            abut_error(all->at[c], NULL,
                       "a link joins its list of grains to another node, but each rank holds only some of them; give "
                       "the GrainFill room=\"1\"");
        for (size_t k = 0; k < record->info->attribute_count; k++)
            if (record->info->attributes[k].flags & ABUT_EACH)
                carry_list(state, all->at[c], &record->info->attributes[k]);
        if (abut_implements(all->at[c], ABUT_SHAPE_ID)) {
            const abut_model *model = all->at[c]->self;
            abut_state_carry(state, model->radius, sizeof *model->radius);
            abut_state_carry(state, model->half, sizeof *model->half);
        }
    }
    if (state->authored)
        abut_state_carry(state, state->authored->mapping.map.local, sizeof(abut_vec3));
}

static void refuse_serial_only(const abut_scene *scene)
{
    if (!(scene->loop->type->flags & ABUT_TEAMWORK)) {
        abut_error(scene->loop, NULL,
                   "this loop cannot share a scene among %u processes; run one, with --threads, or for grains use "
                   "pipelines/granular.xml",
                   abut_ranks(scene));
        return;
    }
    if (scene->pipeline->ccd)
        abut_error(scene->pipeline->component, "continuous",
                   "continuous detection cannot follow bodies across processes; use cfl instead, or run one process");
    const abut_components all = records_with(&scene->parts, ABUT_LISTENER_ID " " ABUT_OBSERVER_ID " " ABUT_PROBE_ID);
    for (size_t k = 0; k < all.count; k++)
        if (!(all.at[k]->type->flags & ABUT_TEAMWORK))
            abut_error(all.at[k], NULL,
                       "it would act by itself in each of %u processes, on that one's grains alone; remove it, or run "
                       "one process",
                       abut_ranks(scene));
    abut_free((void *)all.at);
}

void team_admit(abut_scene *scene)
{
    refuse_serial_only(scene);
    for (size_t m = 0; m < scene->pipeline->models.count; m++)
        scene->pipeline->models.at[m]->state->root->ranks.replica = abut_rank(scene) > 0;
    const abut_components all = records_with(&scene->parts, ABUT_STATE_ID);
    for (size_t s = 0; s < all.count; s++) {
        abut_state *state = all.at[s]->self;
        state->ranks.replica = abut_rank(scene) > 0;
        if (state->ranks.global_index)
            admit_partitioned(state);
        else if (state->root->ranks.global_index)
            abut_error(all.at[s], NULL,
                       "it follows %s, of which each rank holds only a part; give the GrainFill room=\"1\"",
                       abut_path(state->root->component));
    }
    abut_free((void *)all.at);
}
