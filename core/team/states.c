/* Which scenes a team can run, and states that hold only some of their points. */
#include "scene/scene.h"

#include <abut/dynamics.h>
#include <abut/probe.h>

void abut_state_narrow(abut_component *holder, size_t first, size_t kept, size_t room, size_t total)
{
    abut_state *state = holder->self;
    holder->scene->narrowed = holder;
    state->total = total;
    state->numbers = ABUT_NEW(uint32_t, room);
    state->keepers = ABUT_NEW(uint32_t, room);
    for (size_t i = 0; i < room; i++) {
        state->numbers[i] = (uint32_t)(i < kept ? first + i : first);
        state->keepers[i] = i < kept ? ABUT_KEPT : ABUT_NONE;
    }
}

void abut_state_carry(abut_state *state, const void *array, size_t size)
{
    bool known = !array || !state->component->scene->team;
    for (size_t k = 0; k < state->columns.count; k++)
        known |= state->columns.at[k].at == array;
    if (!known) /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is constant only to those who read it */
        ABUT_PUSH(state->columns, (abut_column){(char *)(uintptr_t)array, size});
}

abut_table abut_state_index(const abut_state *state)
{
    abut_table points = {0};
    for (uint32_t i = 0; i < state->count; i++)
        if (abut_state_keeps(state, i))
            abut_table_add(&points, abut_state_number(state, i), i);
    return points;
}

/* Orders the grains of all spread states, and puts anything else last. */
static uint64_t seniority(const abut_model *model, uint32_t index)
{
    const abut_state *root = model->state->root;
    return root->keepers ? (uint64_t)root->scene_slot << 32U | abut_state_number(root, abut_model_grain(model, index))
                         : UINT64_MAX;
}

bool abut_contact_counts(const abut_contact *contact)
{
    const bool first = seniority(contact->a, contact->i) <= seniority(contact->b, contact->j);
    const abut_model *model = first ? contact->a : contact->b;
    const abut_state *root = model->state->root;
    return !root->keepers || abut_state_keeps(root, abut_model_grain(model, first ? contact->i : contact->j));
}

void team_compare_scenes(const abut_scene *scene)
{
    uint64_t key = 0;
    for (size_t p = 0; p < scene->parts.count; p++) {
        const part *each = scene->parts.at[p];
        for (size_t k = 0; k < each->offer->attribute_count; k++)
            if (each->given[k])
                key = abut_hash(key + k, each->given[k]->value, strlen(each->given[k]->value));
    }
    double ends[] = {(double)(key >> 12U), -(double)(key >> 12U)};
    abut_team_fold(scene, ABUT_MOST, ends, ABUT_COUNT(ends));
    if (ends[0] == -ends[1])
        return;
    abut_error(&scene->root->self->component, NULL,
               "the ranks have read different scenes; give them the same one, or set ABUT_MPI=0 to run each alone");
    heap_give_up();
}

static void carry_list(abut_state *state, const abut_component *holder, const abut_attribute *row)
{
    const void *field = (const char *)holder->self + row->offset;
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

static void admit_narrowed(abut_state *state)
{
    const abut_components *all = &state->component->node->components;
    for (size_t c = 0; c < all->count; c++) {
        const part *holder = part_of(all->at[c]);
        if (holder->lends)
            abut_error(all->at[c], NULL,
                       "a link joins its list of grains to another node, but each rank holds only some of them; give "
                       "the GrainFill room=\"1\"");
        for (size_t k = 0; k < holder->offer->attribute_count; k++)
            if (holder->offer->attributes[k].flags & ABUT_EACH)
                carry_list(state, all->at[c], &holder->offer->attributes[k]);
        if (abut_implements(all->at[c], ABUT_SHAPE_ID)) {
            const abut_model *model = all->at[c]->self;
            abut_state_carry(state, model->radius, sizeof *model->radius);
            abut_state_carry(state, model->half, sizeof *model->half);
        }
    }
    if (state->written)
        abut_state_carry(state, state->written->map.local, sizeof(abut_vec3));
}

static void refuse_loners(const abut_scene *scene)
{
    if (!(scene->loop->type->flags & ABUT_TEAMWORK)) {
        abut_error(scene->loop, NULL,
                   "this loop cannot share a scene among %u processes; run one, with --threads, or for grains use "
                   "pipelines/granular.xml",
                   abut_ranks(scene));
        return;
    }
    if (scene->pipeline.guard)
        abut_error(scene->pipeline.component, "continuous",
                   "continuous detection cannot follow bodies across processes; use cfl instead, or run one process");
    const abut_components all = abut_find_all(scene, ABUT_LISTENER_ID " " ABUT_OBSERVER_ID " " ABUT_PROBE_ID);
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
    refuse_loners(scene);
    for (size_t m = 0; m < scene->pipeline.models.count; m++)
        scene->pipeline.models.at[m]->state->root->echo = abut_rank(scene) > 0;
    const abut_components all = abut_find_all(scene, ABUT_STATE_ID);
    for (size_t s = 0; s < all.count; s++) {
        abut_state *state = all.at[s]->self;
        state->echo = abut_rank(scene) > 0;
        if (state->numbers)
            admit_narrowed(state);
        else if (state->root->numbers)
            abut_error(all.at[s], NULL,
                       "it follows %s, of which each rank holds only a part; give the GrainFill room=\"1\"",
                       abut_path(state->root->component));
    }
    abut_free((void *)all.at);
}
