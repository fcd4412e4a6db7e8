/* Builds drawables from a scene's models and states. */
#include "dynamics/mechanics.h"
#include "host/drawables/surface.h"

enum { OBSTACLE_COLOUR = 0xb4bac2 };

typedef struct draw_context {
    abut_drawables result;
    abut_hash_map surface_of;              /* by surface_key */
    abut_hash_map first_point_of, body_of; /* by state */
} draw_context;

static uint32_t colour_of(draw_context *ctx, const abut_state *root)
{
    static const uint32_t palette[] = {0x4c8dd6, 0xe8833a, 0x55b06c, 0xd9534f, 0x9a77c9,
                                       0xe2b93b, 0x45b5b8, 0xd977ae, 0x9fb944, 0xa9785a};
    return palette[abut_hash_map_add(&ctx->body_of, (uintptr_t)root, (uint32_t)ctx->body_of.count) %
                   ABUT_COUNT(palette)];
}

static uint32_t add_drawable(draw_context *ctx, abut_drawable drawable)
{
    abut_drawables *all = &ctx->result;
    const size_t known = ctx->first_point_of.count;
    drawable.first_point =
        abut_hash_map_add(&ctx->first_point_of, (uintptr_t)drawable.state, (uint32_t)all->point_count);
    if (ctx->first_point_of.count > known) {
        ABUT_PUSH(all->states, drawable.state);
        all->point_count += drawable.state->count;
    }
    const abut_state *root = drawable.state->root;
    drawable.obstacle = mechanics_is_obstacle(root) || (drawable.model && drawable.model->outwards);
    drawable.colour = drawable.obstacle ? OBSTACLE_COLOUR : colour_of(ctx, root);
    ABUT_PUSH(all->list, drawable);
    return (uint32_t)all->list.count - 1;
}

static void add_item(abut_drawable *drawable, uint32_t element, const uint32_t *points, const abut_vec3 *scale)
{
    drawable->count++;
    ABUT_PUSH(drawable->elements, element);
    for (uint32_t k = 0; k < drawable->arity; k++)
        ABUT_PUSH(drawable->points, points[k]);
    if (scale)
        ABUT_PUSH(drawable->scales, *scale);
}

/* Takes ownership of the surface, merges it with any equal one, and returns its index. */
static uint32_t share_surface(draw_context *ctx, abut_surface *surface, abut_vec3 *scale)
{
    *scale = surface_normalise(surface);
    const uint32_t index =
        abut_hash_map_add(&ctx->surface_of, surface_key(surface), (uint32_t)ctx->result.surfaces.count);
    if (index < ctx->result.surfaces.count) {
        abut_surface_free(surface);
        return index;
    }
    surface_shade(surface, *scale, CREASE);
    ABUT_PUSH(ctx->result.surfaces, *surface);
    return index;
}

static abut_vec3 half_sizes(const abut_model *model, uint32_t element)
{
    return abut_vec(surface_extreme(model, element, abut_vec(1, 0, 0)).x,
                    surface_extreme(model, element, abut_vec(0, 1, 0)).y,
                    surface_extreme(model, element, abut_vec(0, 0, 1)).z);
}

static void draw_solids(draw_context *ctx, const abut_model *model)
{
    abut_hash_map drawable_of = {0};
    uint32_t pattern = ABUT_NONE; /* the surface of a shape whose elements are alike */
    for (uint32_t element = 0; element < model->count; element++) {
        abut_vec3 scale = model->shape->alike ? half_sizes(model, element) : abut_zero();
        const bool like = scale.x * scale.y * scale.z > 0;
        uint32_t index = pattern;
        if (!like || pattern == ABUT_NONE) {
            abut_surface surface = {0};
            surface_of_element(model, element, &surface);
            index = share_surface(ctx, &surface, &scale);
            pattern = like ? index : pattern;
        }
        const uint32_t drawable = abut_hash_map_add(&drawable_of, index, (uint32_t)ctx->result.list.count);
        if (drawable == ctx->result.list.count)
            add_drawable(ctx, (abut_drawable){ABUT_SOLIDS, model->state, model, .arity = 1, .surface = index});
        add_item(&ctx->result.list.at[drawable], element, &(uint32_t){abut_model_vertex(model, element, 0)}, &scale);
    }
    abut_hash_map_free(&drawable_of);
}

/* Rounded edges: a rod along each, and a ball at each end. */
static void draw_rods(draw_context *ctx, const abut_model *model)
{
    for (uint32_t arity = 2; arity > 0; arity--) {
        abut_surface surface = {0};
        abut_vec3 unit;
        surface_of_ball(&surface, arity == 2);
        abut_drawable drawable = {arity == 2 ? ABUT_RODS : ABUT_SOLIDS, model->state, model, .arity = arity,
                                  .surface = share_surface(ctx, &surface, &unit)};
        for (size_t k = 0; k < 2 * model->count; k += arity)
            add_item(&drawable, (uint32_t)(k / 2), &model->vertices[k],
                     (const abut_vec3[]){abut_scale(model->radius[k / 2], unit)});
        add_drawable(ctx, drawable);
    }
}

static void draw_model(draw_context *ctx, const abut_model *model)
{
    static const abut_drawable_kind by_arity[] = {ABUT_DOTS, ABUT_LINES, ABUT_TRIANGLES};
    if (model->arity == 1 && (!model->shape->mesh || model->shape->surface)) {
        draw_solids(ctx, model);
    } else if (model->arity == 2 && model->radius) {
        draw_rods(ctx, model);
    } else {
        const uint32_t arity = model->arity < 3 ? model->arity : 3;
        abut_drawable drawable = {by_arity[arity - 1], model->state, model, .arity = arity,
                                  .covered = arity < 3 && model->meshes_here >> 3U};
        for (uint32_t element = 0; element < model->count; element++)
            add_item(&drawable, element, model->vertices ? &model->vertices[(size_t)element * model->arity] : &element,
                     NULL);
        add_drawable(ctx, drawable);
    }
}

/* Draws a state that has no model: the edges that its forces couple, or else its points. */
static void draw_outline(draw_context *ctx, abut_state *state)
{
    const bool lines = state->solver.edges.count > 0 && !state->rigid;
    abut_drawable drawable = {lines ? ABUT_LINES : ABUT_DOTS, state, .arity = lines ? 2 : 1};
    for (uint32_t k = 0; k < (lines ? state->solver.edges.count : state->count); k++)
        add_item(&drawable, k,
                 lines ? (const uint32_t[]){state->solver.edges.at[k].a, state->solver.edges.at[k].b} : &k, NULL);
    add_drawable(ctx, drawable);
}

static bool are_planar(const abut_drawables *drawables)
{
    bool any = false, all = true;
    for (const abut_drawable *drawable = drawables->list.at; drawable < drawables->list.at + drawables->list.count;
         drawable++) {
        const abut_state *state = drawable->state;
        any |= state->root->planar;
        for (size_t i = 0; i < state->count && all && !state->root->planar; i++)
            all = state->x[i].z == 0 && !state->rigid;
    }
    return any && all;
}

abut_drawables abut_scene_drawables(const abut_scene *scene)
{
    draw_context ctx = {0};
    abut_hash_map shown = {0};
    size_t model_count = 0, state_count = 0;
    abut_model *const *models = abut_scene_models(scene, &model_count);
    abut_state *const *states = abut_scene_states(scene, &state_count);
    for (size_t i = 0; i < model_count; i++)
        if (models[i]->count > 0) {
            draw_model(&ctx, models[i]);
            abut_hash_map_add(&shown, (uintptr_t)models[i]->state->root, 0);
        }
    for (size_t i = 0; i < state_count; i++)
        if (states[i]->count > 0 && !abut_is_mapped(states[i]) &&
            abut_hash_map_get(&shown, (uintptr_t)states[i]) == ABUT_NONE)
            draw_outline(&ctx, states[i]);
    ctx.result.planar = ctx.result.list.count > 0 && are_planar(&ctx.result);
    abut_hash_map_free(&shown);
    abut_hash_map_free(&ctx.surface_of);
    abut_hash_map_free(&ctx.first_point_of);
    abut_hash_map_free(&ctx.body_of);
    return ctx.result;
}

void abut_drawables_free(abut_drawables *drawables)
{
    for (const abut_drawable *drawable = drawables->list.at; drawable < drawables->list.at + drawables->list.count;
         drawable++) {
        abut_free(drawable->points.at);
        abut_free(drawable->elements.at);
        abut_free(drawable->scales.at);
    }
    for (size_t k = 0; k < drawables->surfaces.count; k++)
        abut_surface_free(&drawables->surfaces.at[k]);
    abut_free(drawables->list.at);
    abut_free(drawables->surfaces.at);
    abut_free((void *)drawables->states.at);
    *drawables = (abut_drawables){0};
}

bool abut_drawables_migrate(const abut_drawables *drawables)
{
    bool any = false;
    for (size_t s = 0; s < drawables->states.count; s++)
        any |= drawables->states.at[s]->root->ranks.global_index != NULL;
    return any;
}
