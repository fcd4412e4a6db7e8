/* Chooses which roots are spread over the ranks, and gives each rank its first share of them. */
#include "spread.h"

/* A state of few bodies that are far larger than the grains would make a ghost of most of those. All ranks have it. */
enum { FEW_BODIES = 1000 };
#define FAR_LARGER 3.0

/* A ball needs no turn. */
#define BALL_SIZE offsetof(body, q)

static void measure_reaches(const grains *all, const abut_model *model, float *reach)
{
    const size_t mark = abut_scratch_mark();
    abut_box *boxes = ABUT_SCRATCH(abut_box, model->count);
    abut_model_bounds(model, boxes);
    for (uint32_t e = 0; e < model->count; e++) {
        const uint32_t point = abut_model_grain(model, e);
        const abut_vec3 centre = model->state->root->x[point];
        const double own = is_balls(all, model) ? model->radius[e] : sqrt(square_to_corner(model, &boxes[e], centre));
        reach[point] = fmaxf(reach[point], (float)((own + model->skin + all->method->contact / 2) * (1 + 1e-6)));
    }
    abut_scratch_release(mark);
}

static void tie_down(const grains *all, const abut_state *state, bool *tied)
{
    for (size_t k = 0; k < all->owners.count && state; k++)
        tied[k] |= all->owners.at[k].state == state->root;
}

/* What a force joins to another state, or reads from outside, must be whole on each rank. */
static void find_tied(const grains *all, bool *tied)
{
    const abut_components forces = abut_find_all(all->scene, ABUT_FORCE_ID " " ABUT_INTERACTION_ID);
    for (size_t f = 0; f < forces.count; f++) {
        const abut_component *force = forces.at[f];
        if (abut_implements(force, ABUT_INTERACTION_ID)) {
            const abut_point_pairs pairs = ((const abut_interaction *)force->type->functions)->pairs(force->self);
            tie_down(all, pairs.a, tied);
            tie_down(all, pairs.b, tied);
        }
        const abut_type_info *offer = abut_type_find(abut_scene_context(all->scene), force->type->name);
        for (size_t k = 0; k < offer->attribute_count; k++) {
            const abut_component *const *link =
                (const abut_component *const *)abut_field(force, offer->attributes[k].name, ABUT_LINK);
            if (link && *link && abut_implements(*link, ABUT_STATE_ID) && (*link)->node != force->node)
                tie_down(all, (*link)->self, tied);
        }
    }
    abut_free((void *)forces.at);
}

/* Leaves the reaches of those owners that hold nothing but free grains. */
static void find_flocks(const grains *all)
{
    flock *flocks = all->spread->flocks;
    bool *tied = ABUT_SCRATCH_ZEROED(bool, all->owners.count);
    find_tied(all, tied);
    size_t count = 0;
    abut_model *const *models = abut_scene_models(all->scene, &count);
    for (size_t m = 0; m < count; m++)
        if (owner_of(all, models[m]))
            tied[all->owner_of[m]] |= !owner_of(all, models[m])->loose || !abut_model_holds_grains(models[m]) ||
                                      models[m]->state->mapping.one_way;
    for (size_t m = 0; m < count; m++) {
        const uint32_t k = all->owner_of[m];
        if (k == ABUT_NONE || tied[k])
            continue;
        if (!flocks[k].reach)
            flocks[k].reach = ABUT_NEW(float, all->owners.at[k].state->count);
        measure_reaches(all, models[m], flocks[k].reach);
    }
}

static void leave_large_ones_whole(const grains *all)
{
    flock *flocks = all->spread->flocks;
    double sums[2] = {0}; /* of the grains, and of their reaches */
    double *most = ABUT_SCRATCH_ZEROED(double, all->owners.count);
    for (size_t k = 0; k < all->owners.count; k++)
        for (size_t i = 0; flocks[k].reach && i < all->owners.at[k].state->count; i++) {
            const double counts = abut_state_owns(all->owners.at[k].state, i);
            sums[0] += counts;
            sums[1] += counts * (double)flocks[k].reach[i];
            most[k] = abut_max(most[k], (double)flocks[k].reach[i]);
        }
    abut_reduce(all->scene, ABUT_SUM, sums, ABUT_COUNT(sums));
    for (size_t k = 0; k < all->owners.count; k++) {
        const abut_state *state = all->owners.at[k].state;
        if (!state->ranks.global_index && state->count <= FEW_BODIES && 2 * (double)state->count < sums[0] &&
            most[k] * sums[0] > FAR_LARGER * sums[1]) {
            abut_free(flocks[k].reach);
            flocks[k].reach = NULL;
        }
    }
}

static void take_share(const grains *all, owner *own, flock *with)
{
    abut_state *state = own->state;
    own->leads = ABUT_NEW(lead, state->count);
    state->absent = state->absent ? state->absent : ABUT_NEW(bool, state->count);
    if (!state->ranks.global_index) {
        const size_t from = abut_rank_share(all->scene, state->count, false),
                     to = abut_rank_share(all->scene, state->count, true);
        state->ranks.owners = ABUT_NEW(uint32_t, state->count);
        for (size_t i = 0; i < state->count; i++) {
            state->ranks.owners[i] = i >= from && i < to ? ABUT_OWNED : ABUT_NONE;
            state->absent[i] |= state->ranks.owners[i] == ABUT_NONE;
        }
        return;
    }
    abut_state_carry(state, with->reach, sizeof *with->reach);
    abut_state_carry(state, state->mass, sizeof *state->mass);
    abut_state_carry(state, state->inertia, sizeof *state->inertia);
    abut_state_carry(state, state->solver.round_inertia, sizeof *state->solver.round_inertia);
    for (uint32_t i = (uint32_t)state->count; i-- > 0;)
        if (state->ranks.owners[i] == ABUT_NONE)
            ABUT_PUSH(with->vacant, i);
}

/* Contacts act on a body's wrench where one carries the element, and otherwise on its root's load. */
static void find_common(const grains *all)
{
    spread *self = all->spread;
    bool *known = ABUT_SCRATCH_ZEROED(bool, all->count);
    abut_hash_map loaded = {0};
    size_t count = 0;
    abut_model *const *models = abut_scene_models(all->scene, &count);
    for (size_t m = 0; m < count; m++) {
        abut_state *root = models[m]->state->root;
        for (uint32_t e = 0; e < models[m]->count && !root->ranks.owners && root->solver.home && root->solver.dynamic;
             e++) {
            const uint32_t place = bodies_find(all, models[m], e);
            if (place < all->count && !known[place]) {
                known[place] = true;
                ABUT_PUSH(self->common, point_at(all, all->origins[place]));
            }
            if (place == all->count &&
                abut_hash_map_add(&loaded, (uintptr_t)root, (uint32_t)self->loaded.count) == self->loaded.count)
                ABUT_PUSH(self->loaded, root);
        }
    }
    abut_hash_map_free(&loaded);
    for (size_t s = 0; s < all->followers.count; s++)
        if (all->followers.at[s]->root->ranks.owners)
            ABUT_PUSH(self->followers, all->followers.at[s]);
}

static bool check_narrowed(const grains *all)
{
    size_t count = 0;
    abut_state *const *states = abut_scene_states(all->scene, &count);
    for (size_t s = 0; s < count; s++) {
        bool free = false;
        for (size_t k = 0; k < all->owners.count && states[s]->ranks.global_index; k++)
            free |= all->owners.at[k].state == states[s] && all->spread->flocks[k].reach;
        if (states[s]->ranks.global_index && (!free || states[s]->solver.forces.count > 0))
            return abut_error(states[s]->component, NULL,
                              "each rank holds only a part of it, but its points are not free grains under the "
                              "GranularSolver; give the GrainFill room=\"1\"");
    }
    return true;
}

bool spread_start(grains *all)
{
    if (all->solver->implicit)
        return abut_error(all->solver->component, "implicit",
                          "an implicit step solves for all grains at once, so %u processes cannot share it; remove "
                          "implicit, or run one process",
                          abut_ranks(all->scene));
    spread *self = all->spread = ABUT_NEW(spread, 1);
    self->flocks = ABUT_NEW(flock, all->owners.count);
    self->trust = 1;
    find_flocks(all);
    leave_large_ones_whole(all);
    if (!check_narrowed(all))
        return false;
    for (size_t k = 0; k < all->owners.count; k++) {
        owner *own = &all->owners.at[k];
        if (!self->flocks[k].reach)
            continue;
        take_share(all, own, &self->flocks[k]);
        self->ghost_size = own->eager || self->ghost_size == sizeof(body) ? sizeof(body) : BALL_SIZE;
    }
    find_common(all);
    return self->ghost_size > 0 ||
           abut_error(all->component, NULL,
                      "the scene has no free grains for %u processes to share, and a state with a constraint, a spring "
                      "or a mesh has none; run one process, with --threads",
                      abut_ranks(all->scene));
}
