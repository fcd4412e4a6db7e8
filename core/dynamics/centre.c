/* Solvers take a frame's origin for its centre of mass. Where the two differ, the root's frame moves to the centre, and
 * a state that is mapped from it stays where the scene put the frame and takes over its models. */
#include "dynamics/mechanics.h"

/* A centre of mass within this fraction of the radius of gyration counts as at the origin. */
#define ROUNDING 1e-9

void abut_state_add_mass_at(abut_state *state, size_t index, double mass, abut_vec3 centre, abut_mat3 inertia)
{
    abut_state_add_mass(state, index, mass, abut_mat_madd(inertia, mass, abut_point_inertia(centre)));
    if (abut_square(centre) == 0)
        return;
    if (!state->solver.moment)
        state->solver.moment = ABUT_NEW(abut_vec3, state->count);
    state->solver.moment[index] = abut_madd(state->solver.moment[index], mass, centre);
}

/* Turns first moments into centres of mass. Returns whether any frame must move; one with a fixed origin stays. If some
 * of those swing under gravity, `pivots` gets their first moments. */
static bool find_centres(abut_state *state, abut_vec3 **pivots)
{
    bool moves = false;
    state_gather_projections(state);
    for (size_t i = 0; i < state->count; i++) {
        const abut_mat3 *inertia = &state->inertia[i];
        const bool off = abut_square(state->solver.moment[i]) >
                         ROUNDING * ROUNDING * state->mass[i] * (inertia->x.x + inertia->y.y + inertia->z.z);
        const bool held = state->scripted || abut_state_is_locked(state, i);
        if (off && abut_state_is_locked(state, i) && !abut_state_is_locked(state, state->count + i) &&
            abut_square(state->component->node->gravity) > 0) {
            *pivots = *pivots ? *pivots : ABUT_NEW(abut_vec3, state->count);
            (*pivots)[i] = state->solver.moment[i];
        }
        state->solver.moment[i] = off && !held ? abut_scale(1 / state->mass[i], state->solver.moment[i]) : abut_zero();
        moves |= off && !held;
    }
    return moves;
}

static abut_state *copy_frames(abut_state *root)
{
    const size_t count = root->count;
    abut_state *frames = ABUT_NEW(abut_state, 1);
    *frames = (abut_state){root->component, .rigid = true,          .planar = root->planar,
                           .root = root,    .mapping.max_terms = 1, .mapping.wants_velocity = true};
    abut_state_resize(frames, count);
    frames->mapping.map = (abut_map){ABUT_NEW(uint32_t, count + 1), ABUT_NEW(uint32_t, count), ABUT_NEW(double, count),
                                     ABUT_NEW(abut_vec3, count)};
    for (uint32_t i = 0; i < count; i++) {
        frames->mapping.map.start[i + 1] = i + 1;
        frames->mapping.map.index[i] = i;
        frames->mapping.map.weight[i] = 1;
        frames->mapping.map.local[i] = abut_neg(root->solver.moment[i]);
        frames->rest_x[i] = root->rest_x[i];
        frames->rest_q[i] = root->rest_q[i];
    }
    return frames;
}

static void move_to_centres(abut_state *root)
{
    root->authored = copy_frames(root);
    root->mapping.is_input = true;
    for (size_t i = 0; i < root->count; i++) {
        const abut_vec3 centre = root->solver.moment[i], arm = abut_rotate(root->q[i], centre);
        root->x[i] = abut_add(root->x[i], arm);
        root->rest_x[i] = abut_add(root->rest_x[i], abut_rotate(root->rest_q[i], centre));
        root->v[i] = abut_add(root->v[i], abut_cross(root->v[root->count + i], arm));
        root->inertia[i] = abut_mat_madd(root->inertia[i], -root->mass[i], abut_point_inertia(centre));
    }
    abut_state_update_mapped(root->authored);
}

void states_centre(abut_scene *scene, const record_list *records, const model_list *models)
{
    const abut_components states = records_with(records, ABUT_STATE_ID);
    abut_vec3 **pivots = ABUT_NEW(abut_vec3 *, states.count);
    for (size_t s = 0; s < states.count; s++) {
        abut_state *state = states.at[s]->self;
        arena *before = node_enter(state->component->node);
        /* The ranks store different frames of a partitioned state, and must agree on whether to move them. */
        const bool partitioned = state->ranks.global_index && state->inertia;
        if (partitioned && !state->solver.moment)
            state->solver.moment = ABUT_NEW(abut_vec3, state->count);
        const bool moves = state->solver.moment && find_centres(state, &pivots[s]);
        if (partitioned ? abut_reduce_value(scene, ABUT_MAX, moves) > 0 : moves)
            move_to_centres(state);
        arena_enter(before);
    }
    for (size_t s = 0; s < states.count; s++) {
        const abut_state *state = states.at[s]->self;
        for (size_t t = 0; abut_is_mapped(state) && state->root->authored && t < state->mapping.map.start[state->count];
             t++)
            state->mapping.map.local[t] =
                abut_sub(state->mapping.map.local[t], state->root->solver.moment[state->mapping.map.index[t]]);
    }
    for (size_t m = 0; m < models->count; m++) {
        abut_model *model = models->at[m];
        model->state = model->state->authored ? model->state->authored : model->state;
    }
    for (size_t s = 0; s < states.count; s++) {
        abut_state *state = states.at[s]->self;
        abut_free(state->solver.moment);
        state->solver.moment = NULL;
        arena *before = node_enter(state->component->node);
        if (pivots[s])
            pivots_start(state, pivots[s]);
        arena_enter(before);
    }
    abut_free((void *)pivots);
    abut_free((void *)states.at);
}
