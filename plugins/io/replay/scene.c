/* Encodes what does not change during a run: the scene graph, the models, the tracks and the drawables. */
#include "replay.h"

/* Parents come before their children. Returns the index of each node. */
static abut_hash_map put_nodes(replay *self)
{
    ABUT_ARRAY(const abut_node *) nodes = {0};
    abut_hash_map index_of = {0};
    ABUT_PUSH(nodes, abut_scene_root(self->scene));
    for (uint32_t n = 0; n < nodes.count; n++) {
        const abut_node *node = nodes.at[n];
        abut_hash_map_add(&index_of, (uintptr_t)node, n);
        for (size_t k = 0; k < node->children.count; k++)
            ABUT_PUSH(nodes, node->children.at[k]);
    }
    put_count(&self->packet, nodes.count);
    for (size_t n = 0; n < nodes.count; n++) {
        put_text(&self->packet, nodes.at[n]->name);
        put_count(&self->packet, n > 0 ? abut_hash_map_get(&index_of, (uintptr_t)nodes.at[n]->parent) : 0);
    }
    abut_free(nodes.at);
    return index_of;
}

static void put_component(packet *to, const abut_hash_map *nodes, const abut_component *component)
{
    put_text(to, component->name);
    put_count(to, abut_hash_map_get(nodes, (uintptr_t)component->node));
}

static void put_tracks(replay *self)
{
    packet *to = &self->packet;
    put_count(to, self->tracks.count);
    for (const track *stored = self->tracks.at; stored < self->tracks.at + self->tracks.count; stored++) {
        put_count(to, stored->state->count);
        put_count(to, stored->state->rigid);
        put_real(to, stored->step);
        put_real(to, stored->rotation_step);
    }
}

static void put_vector(packet *to, abut_vec3 value)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        put_real(to, abut_along(value, axis));
}

/* Returns the index of each state. */
static abut_hash_map put_states(replay *self, const abut_hash_map *nodes)
{
    packet *to = &self->packet;
    abut_hash_map index_of = {0};
    put_count(to, self->drawables.states.count);
    for (uint32_t s = 0; s < self->drawables.states.count; s++) {
        const abut_state *state = self->drawables.states.at[s], *root = state->root;
        const bool carried = is_carried(state);
        abut_hash_map_add(&index_of, (uintptr_t)state, s);
        put_component(to, nodes, state->component);
        put_count(to, state->count);
        put_count(to, (size_t)(track_of(self, state) - self->tracks.at));
        put_count(to, root->solver.home || root->scripted || root->solver.constraints.count > 0);
        put_count(to, carried);
        for (size_t i = 0; i < state->count && carried; i++) {
            put_count(to, state->mapping.map.index[i]);
            put_vector(to, state->mapping.map.local[i]);
        }
    }
    return index_of;
}

static void put_points(packet *to, const abut_points *points)
{
    put_count(to, 3 * points->count);
    for (size_t i = 0; i < points->count; i++)
        put_vector24(to, points->at[i]);
}

static void put_indices(packet *to, const abut_indices *indices)
{
    put_count(to, indices->count);
    for (size_t i = 0; i < indices->count; i++)
        put_signed(to, (int64_t)indices->at[i] - (i > 0 ? indices->at[i - 1] : 0));
}

static void put_drawables(packet *to, const abut_drawables *drawables, const abut_hash_map *states)
{
    put_count(to, drawables->surfaces.count);
    for (size_t s = 0; s < drawables->surfaces.count; s++) {
        put_points(to, &drawables->surfaces.at[s].points);
        put_points(to, &drawables->surfaces.at[s].normals);
        put_indices(to, &drawables->surfaces.at[s].triangles);
    }
    put_count(to, drawables->list.count);
    for (const abut_drawable *drawable = drawables->list.at; drawable < drawables->list.at + drawables->list.count;
         drawable++) {
        put_count(to, drawable->kind);
        put_count(to, abut_hash_map_get(states, (uintptr_t)drawable->state));
        put_count(to, drawable->model ? drawable->model->index + 1 : 0);
        put_count(to, drawable->covered);
        put_count(to, drawable->colour);
        put_count(to, drawable->arity);
        put_count(to, drawable->surface);
        put_indices(to, &drawable->points);
        put_indices(to, &drawable->elements);
        put_points(to, &drawable->scales);
    }
}

void put_scene(replay *self)
{
    packet *to = &self->packet;
    put_count(to, self->flat || self->drawables.planar);
    put_vector(to, abut_scene_root(self->scene)->gravity);
    put_real(to, self->per_octave);
    abut_hash_map nodes = put_nodes(self);
    put_tracks(self);
    abut_hash_map states = put_states(self, &nodes);

    size_t count = 0;
    abut_model *const *models = abut_scene_models(self->scene, &count);
    put_count(to, count);
    for (size_t m = 0; m < count; m++) {
        put_component(to, &nodes, models[m]->component);
        put_text(to, models[m]->shape->name);
        put_real(to, models[m]->count > 0 ? track_of(self, models[m]->state)->step : 1);
    }
    put_drawables(to, &self->drawables, &states);
    abut_hash_map_free(&nodes);
    abut_hash_map_free(&states);
}
