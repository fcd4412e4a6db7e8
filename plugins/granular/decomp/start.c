/* Chooses which roots are distributed over the ranks, and gives each rank its first share of them. */
#include "decomp.h"

/* A state of few bodies that are far larger than the grains would make ghosts of most grains, so it is replicated. */
enum { FEW_BODIES = 1000 };
#define FAR_LARGER 3.0

static void measure_reaches(const grains *dem, const abut_model *model, float *reach)
{
    const size_t mark = abut_scratch_mark();
    abut_box *boxes = ABUT_SCRATCH(abut_box, model->count);
    abut_model_bounds(model, boxes);
    const double beyond = dem->method->contact + abut_max(dem->range, cement_reach(dem, owner_of(dem, model)));
    for (uint32_t e = 0; e < model->count; e++) {
        const uint32_t point = abut_model_grain(model, e);
        const abut_vec3 centre = model->state->root->x[point];
        const double radius =
            is_balls(dem, model) ? model->radius[e] : sqrt(square_to_corner(model, &boxes[e], centre));
        reach[point] = fmaxf(reach[point], (float)((radius + model->skin + beyond / 2) * (1 + 1e-6)));
    }
    abut_scratch_release(mark);
}

static void replicate(const grains *dem, const abut_state *state, bool *replicated)
{
    for (size_t k = 0; k < dem->owners.count && state; k++)
        replicated[k] |= dem->owners.at[k].state == state->root;
}

/* A state that a force couples to another, or reads from another node, must be replicated. */
static void find_replicated(const grains *dem, bool *replicated)
{
    const abut_components forces = abut_find_all(dem->scene, ABUT_FORCE_ID " " ABUT_INTERACTION_ID);
    for (size_t f = 0; f < forces.count; f++) {
        const abut_component *force = forces.at[f];
        if (abut_implements(force, ABUT_INTERACTION_ID)) {
            const abut_point_pairs pairs = ((const abut_interaction *)force->type->functions)->pairs(force->self);
            replicate(dem, pairs.a, replicated);
            replicate(dem, pairs.b, replicated);
        }
        const abut_type_info *offer = abut_type_find(abut_scene_context(dem->scene), force->type->name);
        for (size_t k = 0; k < offer->attribute_count; k++) {
            const abut_component *const *link =
                (const abut_component *const *)abut_field(force, offer->attributes[k].name, ABUT_LINK);
            if (link && *link && abut_implements(*link, ABUT_STATE_ID) && (*link)->node != force->node)
                replicate(dem, (*link)->self, replicated);
        }
    }
    abut_free((void *)forces.at);
}

/* Sets `reach` for the owners that hold nothing but free grains, which marks them as distributed. */
static void find_distributed(const grains *dem)
{
    partition *parts = dem->decomp->parts;
    bool *replicated = ABUT_SCRATCH_ZEROED(bool, dem->owners.count);
    find_replicated(dem, replicated);
    for (size_t m = 0; m < dem->model_count; m++)
        if (owner_of(dem, dem->models[m]))
            replicated[dem->owner_of[m]] |= !owner_of(dem, dem->models[m])->loose ||
                                            !abut_model_holds_grains(dem->models[m]) ||
                                            dem->models[m]->state->mapping.one_way;
    for (size_t m = 0; m < dem->model_count; m++) {
        const uint32_t k = dem->owner_of[m];
        if (k == ABUT_NONE || replicated[k])
            continue;
        if (!parts[k].reach)
            parts[k].reach = ABUT_NEW(float, dem->owners.at[k].state->count);
        measure_reaches(dem, dem->models[m], parts[k].reach);
    }
}

static void replicate_large(const grains *dem)
{
    partition *parts = dem->decomp->parts;
    double sums[2] = {0}; /* the number of grains, and the sum of their reaches */
    double *max = ABUT_SCRATCH_ZEROED(double, dem->owners.count);
    for (size_t k = 0; k < dem->owners.count; k++)
        for (size_t i = 0; parts[k].reach && i < dem->owners.at[k].state->count; i++) {
            const double counts = abut_state_owns(dem->owners.at[k].state, i);
            sums[0] += counts;
            sums[1] += counts * (double)parts[k].reach[i];
            max[k] = abut_max(max[k], (double)parts[k].reach[i]);
        }
    abut_reduce(dem->scene, ABUT_SUM, sums, ABUT_COUNT(sums));
    for (size_t k = 0; k < dem->owners.count; k++) {
        const abut_state *state = dem->owners.at[k].state;
        if (!state->ranks.global_index && state->count <= FEW_BODIES && 2 * (double)state->count < sums[0] &&
            max[k] * sums[0] > FAR_LARGER * sums[1]) {
            abut_free(parts[k].reach);
            parts[k].reach = NULL;
        }
    }
}

static void take_share(const grains *dem, body_owner *owner, partition *part)
{
    abut_state *state = owner->state;
    owner->leads = ABUT_NEW(lead, state->count);
    state->absent = state->absent ? state->absent : ABUT_NEW(bool, state->count);
    if (!state->ranks.global_index) {
        const size_t from = abut_rank_share(dem->scene, state->count, false),
                     to = abut_rank_share(dem->scene, state->count, true);
        state->ranks.owners = ABUT_NEW(uint32_t, state->count);
        for (size_t i = 0; i < state->count; i++) {
            state->ranks.owners[i] = i >= from && i < to ? ABUT_OWNED : ABUT_NONE;
            state->absent[i] |= state->ranks.owners[i] == ABUT_NONE;
        }
        return;
    }
    abut_state_carry(state, part->reach, sizeof *part->reach);
    abut_state_carry(state, state->mass, sizeof *state->mass);
    abut_state_carry(state, state->inertia, sizeof *state->inertia);
    abut_state_carry(state, state->solver.round_inertia, sizeof *state->solver.round_inertia);
    for (uint32_t i = (uint32_t)state->count; i-- > 0;)
        if (state->ranks.owners[i] == ABUT_NONE)
            ABUT_PUSH(part->vacant, i);
}

/* Contacts act on a body's wrench where one carries the element, and otherwise on its root's load. */
static void find_common(const grains *dem)
{
    decomp *self = dem->decomp;
    bool *known = ABUT_SCRATCH_ZEROED(bool, dem->count);
    abut_hash_map loaded = {0};
    for (size_t m = 0; m < dem->model_count; m++) {
        abut_state *root = dem->models[m]->state->root;
        for (uint32_t e = 0;
             e < dem->models[m]->count && !root->ranks.owners && root->solver.home && root->solver.dynamic; e++) {
            const uint32_t place = bodies_find(dem, dem->models[m], e);
            if (place < dem->count && !known[place]) {
                known[place] = true;
                ABUT_PUSH(self->common, point_at(dem, dem->origins[place]));
            }
            if (place == dem->count &&
                abut_hash_map_add(&loaded, (uintptr_t)root, (uint32_t)self->loaded.count) == self->loaded.count)
                ABUT_PUSH(self->loaded, root);
        }
    }
    abut_hash_map_free(&loaded);
    for (size_t s = 0; s < dem->mapped.count; s++)
        if (dem->mapped.at[s]->root->ranks.owners)
            ABUT_PUSH(self->mapped, dem->mapped.at[s]);
}

static bool check_narrowed(const grains *dem)
{
    size_t count = 0;
    abut_state *const *states = abut_scene_states(dem->scene, &count);
    for (size_t s = 0; s < count; s++) {
        bool free = false;
        for (size_t k = 0; k < dem->owners.count && states[s]->ranks.global_index; k++)
            free |= dem->owners.at[k].state == states[s] && dem->decomp->parts[k].reach;
        if (states[s]->ranks.global_index && (!free || states[s]->solver.forces.count > 0))
            return abut_error(states[s]->component, NULL,
                              "each rank holds only a part of it, but its points are not free grains under the "
                              "GranularSolver; give the GrainFill room=\"1\"");
    }
    return true;
}

bool decomp_start(grains *dem)
{
    if (dem->solver->implicit)
        return abut_error(dem->solver->component, "implicit",
                          "an implicit step solves for all grains at once, so %u processes cannot share it; remove "
                          "implicit, or run one process",
                          abut_ranks(dem->scene));
    decomp *self = dem->decomp = ABUT_NEW(decomp, 1);
    self->parts = ABUT_NEW(partition, dem->owners.count);
    self->trust = 1;
    find_distributed(dem);
    replicate_large(dem);
    if (!check_narrowed(dem))
        return false;
    for (size_t k = 0; k < dem->owners.count; k++) {
        body_owner *owner = &dem->owners.at[k];
        if (!self->parts[k].reach)
            continue;
        take_share(dem, owner, &self->parts[k]);
        const size_t size = sizeof(body) + (owner->eager || owner->displaced ? sizeof(abut_quat) : 0);
        self->ghost_size = size > self->ghost_size ? size : self->ghost_size;
    }
    find_common(dem);
    return self->ghost_size > 0 ||
           abut_error(dem->component, NULL,
                      "the scene has no free grains for %u processes to share, and a state with a constraint, a spring "
                      "or a mesh has none; run one process, with --threads",
                      abut_ranks(dem->scene));
}
