/* From a scene's models and states to figures. */
#include "dynamics/mechanics.h"
#include "host/drawables/surface.h"

#include <abut/scene.h>

enum { OBSTACLE_COLOUR = 0xb4bac2 };

typedef struct drawing {
    abut_drawables made;
    abut_hash_map surface_of;              /* by surface_key */
    abut_hash_map first_point_of, body_of; /* by state */
} drawing;

static uint32_t colour_of(drawing *work, const abut_state *root)
{
    static const uint32_t palette[] = {0x4c8dd6, 0xe8833a, 0x55b06c, 0xd9534f, 0x9a77c9,
                                       0xe2b93b, 0x45b5b8, 0xd977ae, 0x9fb944, 0xa9785a};
    return palette[abut_hash_map_add(&work->body_of, (uintptr_t)root, (uint32_t)work->body_of.count) %
                   ABUT_COUNT(palette)];
}

static uint32_t add_figure(drawing *work, abut_drawable figure)
{
    abut_drawables *made = &work->made;
    const size_t known = work->first_point_of.count;
    figure.first_point = abut_hash_map_add(&work->first_point_of, (uintptr_t)figure.state, (uint32_t)made->point_count);
    if (work->first_point_of.count > known) {
        ABUT_PUSH(made->states, figure.state);
        made->point_count += figure.state->count;
    }
    const abut_state *root = figure.state->root;
    figure.obstacle = mechanics_is_obstacle(root);
    figure.colour = figure.obstacle ? OBSTACLE_COLOUR : colour_of(work, root);
    ABUT_PUSH(made->list, figure);
    return (uint32_t)made->list.count - 1;
}

static void add_item(abut_drawable *figure, uint32_t element, const uint32_t *points, const abut_vec3 *scale)
{
    figure->count++;
    ABUT_PUSH(figure->elements, element);
    for (uint32_t k = 0; k < figure->arity; k++)
        ABUT_PUSH(figure->points, points[k]);
    if (scale)
        ABUT_PUSH(figure->scales, *scale);
}

/* Takes the surface over, and returns the index of its like. */
static uint32_t share_surface(drawing *work, abut_surface *surface, abut_vec3 *scale)
{
    *scale = surface_normalise(surface);
    const uint32_t index =
        abut_hash_map_add(&work->surface_of, surface_key(surface), (uint32_t)work->made.surfaces.count);
    if (index < work->made.surfaces.count) {
        abut_surface_free(surface);
        return index;
    }
    surface_shade(surface, *scale);
    ABUT_PUSH(work->made.surfaces, *surface);
    return index;
}

static abut_vec3 half_sizes(const abut_model *model, uint32_t element)
{
    return abut_vec(surface_extreme(model, element, abut_vec(1, 0, 0)).x,
                    surface_extreme(model, element, abut_vec(0, 1, 0)).y,
                    surface_extreme(model, element, abut_vec(0, 0, 1)).z);
}

static void draw_solids(drawing *work, const abut_model *model)
{
    abut_hash_map figure_of = {0};
    uint32_t pattern = ABUT_NONE; /* the surface of a shape whose elements are alike */
    for (uint32_t element = 0; element < model->count; element++) {
        abut_vec3 scale = model->shape->alike ? half_sizes(model, element) : abut_zero();
        const bool like = scale.x * scale.y * scale.z > 0;
        uint32_t index = pattern;
        if (!like || pattern == ABUT_NONE) {
            abut_surface surface = {0};
            surface_of_element(model, element, &surface);
            index = share_surface(work, &surface, &scale);
            pattern = like ? index : pattern;
        }
        const uint32_t figure = abut_hash_map_add(&figure_of, index, (uint32_t)work->made.list.count);
        if (figure == work->made.list.count)
            add_figure(work, (abut_drawable){ABUT_SOLIDS, model->state, model, .arity = 1, .surface = index});
        add_item(&work->made.list.at[figure], element, &(uint32_t){abut_model_vertex(model, element, 0)}, &scale);
    }
    abut_hash_map_free(&figure_of);
}

/* Rounded edges: a rod along each, and a ball at each end. */
static void draw_rods(drawing *work, const abut_model *model)
{
    for (uint32_t arity = 2; arity > 0; arity--) {
        abut_surface surface = {0};
        abut_vec3 unit;
        surface_of_ball(&surface, arity == 2);
        abut_drawable figure = {arity == 2 ? ABUT_RODS : ABUT_SOLIDS, model->state, model, .arity = arity,
                                .surface = share_surface(work, &surface, &unit)};
        for (size_t k = 0; k < 2 * model->count; k += arity)
            add_item(&figure, (uint32_t)(k / 2), &model->vertices[k],
                     (const abut_vec3[]){abut_scale(model->radius[k / 2], unit)});
        add_figure(work, figure);
    }
}

static void draw_model(drawing *work, const abut_model *model)
{
    static const abut_drawable_kind by_arity[] = {ABUT_DOTS, ABUT_LINES, ABUT_TRIANGLES};
    if (model->arity == 1 && (!model->shape->mesh || model->shape->surface)) {
        draw_solids(work, model);
    } else if (model->arity == 2 && model->radius) {
        draw_rods(work, model);
    } else {
        const uint32_t arity = model->arity < 3 ? model->arity : 3;
        abut_drawable figure = {by_arity[arity - 1], model->state, model, .arity = arity,
                                .covered = arity < 3 && model->meshes_here >> 3U};
        for (uint32_t element = 0; element < model->count; element++)
            add_item(&figure, element, model->vertices ? &model->vertices[(size_t)element * model->arity] : &element,
                     NULL);
        add_figure(work, figure);
    }
}

/* The edges that its forces couple, or else its points. */
static void draw_outline(drawing *work, abut_state *state)
{
    const bool lines = state->solver.edges.count > 0 && !state->rigid;
    abut_drawable figure = {lines ? ABUT_LINES : ABUT_DOTS, state, .arity = lines ? 2 : 1};
    for (uint32_t k = 0; k < (lines ? state->solver.edges.count : state->count); k++)
        add_item(&figure, k, lines ? (const uint32_t[]){state->solver.edges.at[k].a, state->solver.edges.at[k].b} : &k,
                 NULL);
    add_figure(work, figure);
}

static bool are_planar(const abut_drawables *figures)
{
    bool any = false, all = true;
    for (const abut_drawable *figure = figures->list.at; figure < figures->list.at + figures->list.count; figure++) {
        const abut_state *state = figure->state;
        any |= state->root->planar;
        for (size_t i = 0; i < state->count && all && !state->root->planar; i++)
            all = state->x[i].z == 0 && !state->rigid;
    }
    return any && all;
}

abut_drawables abut_scene_drawables(const abut_scene *scene)
{
    drawing work = {0};
    abut_hash_map shown = {0};
    size_t model_count = 0, state_count = 0;
    abut_model *const *models = abut_scene_models(scene, &model_count);
    abut_state *const *states = abut_scene_states(scene, &state_count);
    for (size_t i = 0; i < model_count; i++)
        if (models[i]->count > 0) {
            draw_model(&work, models[i]);
            abut_hash_map_add(&shown, (uintptr_t)models[i]->state->root, 0);
        }
    for (size_t i = 0; i < state_count; i++)
        if (states[i]->count > 0 && !abut_is_mapped(states[i]) &&
            abut_hash_map_get(&shown, (uintptr_t)states[i]) == ABUT_NONE)
            draw_outline(&work, states[i]);
    work.made.planar = work.made.list.count > 0 && are_planar(&work.made);
    abut_hash_map_free(&shown);
    abut_hash_map_free(&work.surface_of);
    abut_hash_map_free(&work.first_point_of);
    abut_hash_map_free(&work.body_of);
    return work.made;
}

void abut_drawables_free(abut_drawables *figures)
{
    for (const abut_drawable *figure = figures->list.at; figure < figures->list.at + figures->list.count; figure++) {
        abut_free(figure->points.at);
        abut_free(figure->elements.at);
        abut_free(figure->scales.at);
    }
    for (size_t k = 0; k < figures->surfaces.count; k++)
        abut_surface_free(&figures->surfaces.at[k]);
    abut_free(figures->list.at);
    abut_free(figures->surfaces.at);
    abut_free((void *)figures->states.at);
    *figures = (abut_drawables){0};
}

bool abut_drawables_migrate(const abut_drawables *figures)
{
    bool any = false;
    for (size_t s = 0; s < figures->states.count; s++)
        any |= figures->states.at[s]->root->ranks.global_index != NULL;
    return any;
}
