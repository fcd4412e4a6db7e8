/* Builds the colliders from the scene's models, and the contact parameters of each pair. */
#include "ccd.h"

/* A pair's `buffer` is this fraction of the smaller element, or less if the response keeps a smaller gap. */
#define BUFFER 0.02

static void add_feature(features *list, abut_hash_map *known, const uint32_t *points, uint32_t element)
{
    const uint64_t key = list->arity == 2 ? abut_unordered(points[0], points[1]) : abut_unordered(points[0], points[0]);
    const size_t before = known ? known->count : 0;
    if (known && (abut_hash_map_add(known, key, 0), known->count == before))
        return;
    for (uint32_t k = 0; k < list->arity; k++)
        ABUT_PUSH(list->points, points[k]);
    ABUT_PUSH(list->elements, element);
    list->count++;
}

/* Lists a model's vertices, edges and triangles, except those already in `known`. */
static void list_features(const abut_model *model, features of[3], abut_hash_map *known)
{
    for (uint32_t e = 0; e < model->count; e++) {
        uint32_t ring[4] = {0};
        for (uint32_t k = 0; k < 4; k++)
            ring[k] = abut_model_vertex(model, e, k % model->arity);
        for (uint32_t k = 0; k < model->arity; k++) {
            add_feature(&of[0], known, ring + k, e);
            if (model->arity > 1)
                add_feature(&of[1], known, ring + k, e);
        }
        if (model->arity == 3)
            add_feature(&of[2], NULL, ring, e);
    }
}

/* A line or point model omits the features that its covering triangle model already tests. */
static void list_mesh(collider *col)
{
    const abut_model *model = col->model, *cover = model->cover;
    abut_hash_map known = {0};
    features covered[3] = {{1}, {2}, {3}};
    if (cover && cover->active && (cover->self_collision || !model->self_collision))
        list_features(cover, covered, &known);
    for (uint32_t k = 0; k < 3; k++) {
        abut_free(covered[k].points.at);
        abut_free(covered[k].elements.at);
        col->of[k].arity = k + 1;
    }
    list_features(model, col->of, &known);
    abut_hash_map_free(&known);
    col->top = &col->of[model->arity - 1];
}

static double diagonal_of(const abut_box *box)
{
    return abut_length(abut_vec((double)(box->high[0] - box->low[0]), (double)(box->high[1] - box->low[1]),
                                (double)(box->high[2] - box->low[2])));
}

static void list_solids(collider *col)
{
    const abut_model *model = col->model;
    col->top = col->of;
    col->top->arity = model->arity;
    col->start_boxes = ABUT_NEW(abut_box, model->count);
    col->thickness = ABUT_NEW(double, model->count);
    col->reach = ABUT_NEW(double, model->count);
    abut_model_bounds(model, col->start_boxes);
    for (uint32_t e = 0; e < model->count; e++) {
        add_feature(col->top, NULL, model->vertices ? model->vertices + (size_t)e * model->arity : &e, e);
        const abut_extent extent = abut_model_extent(model, e);
        col->thickness[e] = extent.inner;
        col->reach[e] = extent.outer;
    }
    const abut_shape *shape = model->shape;
    if (model->count == 1 && shape->surface && !shape->support && !shape->nodes && !shape->planar && !model->outwards) {
        abut_surface surface = {0};
        shape->surface(model, 0, &surface);
        col->outline = surface.points;
    }
}

static void allocate(collider *col)
{
    const abut_state *state = col->model->state;
    col->x0 = abut_copy(state->x, state->count, sizeof *state->x);
    col->x1 = abut_copy(state->x, state->count, sizeof *state->x);
    col->q0 = state->rigid ? abut_copy(state->q, state->count, sizeof *state->q) : NULL;
    col->swept = col->thickness ? NULL : ABUT_NEW(abut_box, state->count);
    col->changed = ABUT_NEW(bool, state->count);
    for (features *list = col->of; list < col->of + 3; list++) {
        list->boxes = ABUT_NEW(abut_box, list->count);
        list->changed = ABUT_NEW(bool, list->count);
    }
    col->posed = *state;
    col->posed.x = abut_copy(state->x, state->count, sizeof *state->x);
    col->posed.q = state->rigid ? abut_copy(state->q, state->count, sizeof *state->q) : NULL;
    col->shadow = abut_copy(col->model, 1, col->model->component->type->self_size);
    col->shadow->state = &col->posed;
    col->shadow->topology = NULL;
    col->shadow->cover = NULL;
    col->shadow->skin = 0;
    if (col->swept) { /* half of a quad is held by its own three corners, as it is tested */
        abut_shape *plain = ABUT_NEW(abut_shape, 1);
        memcpy(plain, col->model->shape,
               col->model->shape->size < sizeof *plain ? col->model->shape->size : sizeof *plain);
        plain->anchor = NULL;
        col->shadow->shape = plain;
    }
}

static uint32_t add_root(ccd *self, abut_hash_map *known, abut_state *root)
{
    const uint32_t first = abut_hash_map_add(known, (uintptr_t)root, (uint32_t)self->bodies.count);
    for (uint32_t i = 0; i < root->count && self->bodies.count == first + i; i++)
        ABUT_PUSH(self->bodies, (ccd_body){root, i, .zone = ABUT_NONE});
    return first;
}

void colliders_start(ccd *self)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(self->scene, &count);
    abut_hash_map known = {0};
    self->collider_of = ABUT_NEW(uint32_t, count);
    ABUT_RESERVE(self->colliders, count); /* colliders point into themselves, so must not move */
    for (size_t m = 0; m < count; m++) {
        const abut_model *model = models[m];
        if (model->proxy_count == 0)
            continue;
        self->collider_of[m] = (uint32_t)self->colliders.count;
        collider *col = &self->colliders.at[self->colliders.count++];
        *col = (collider){model, add_root(self, &known, model->state->root),
                          .carried = model->state->root->rigid && model->state->mapping.max_terms <= 1};
        const bool thin = model->shape->mesh && !model->radius && model->arity <= 3 && !model->state->rigid;
        (thin ? list_mesh : list_solids)(col);
        col->size = thin ? diagonal_of(&model->bounds) : model->typical_size;
        allocate(col);
    }
    abut_hash_map_free(&known);
    self->found = ABUT_NEW(candidates, abut_workers());
}

/* Finds a pair's parameters by asking its response about a dummy contact. False if the response does nothing. */
static bool read_response(const ccd *self, model_pair *pair)
{
    const abut_model *a = pair->a->model, *b = pair->b->model;
    const abut_component *manager = abut_scene_stage(self->scene, ABUT_CONTACT_MANAGER_ID);
    const abut_component *response =
        manager ? ((const abut_contact_manager *)manager->type->functions)->choose(manager->self, a, b) : NULL;
    const abut_response *law = response ? response->type->functions : NULL;
    if (!law || law->kind == ABUT_BY_NOBODY)
        return false;
    abut_touch touch = {a, b, &(abut_contact){a, b, .normal = {1, 0, 0}}, 1, response, abut_models_distance(a, b)};
    abut_touch_select(&touch, &(double){0});
    const double *mu = abut_field(response, "mu", ABUT_REAL),
                 *restitution = abut_field(response, "restitution", ABUT_REAL);
    pair->friction = touch.friction > 0 || law->by_material || !mu ? touch.friction : *mu;
    pair->restitution = law->bounces
                            ? touch.restitution
                            : abut_max(restitution ? *restitution : 0, abut_max(a->restitution, b->restitution));
    pair->distance = touch.distance;
    pair->reach = ((const abut_method *)abut_scene_stage(self->scene, ABUT_METHOD_ID)->self)->alarm + a->skin + b->skin;
    const double sizes[] = {a->typical_size > 0 ? a->typical_size : b->typical_size,
                            b->typical_size > 0 ? b->typical_size : a->typical_size};
    pair->buffer = abut_min(BUFFER * abut_min(sizes[0], sizes[1]), pair->distance > 0 ? pair->distance / 4 : HUGE_VAL);
    pair->buffer =
        pair->distance > 0 || pair->buffer == 0 ? abut_max(pair->buffer, pair->distance / 100) : pair->buffer / 10;
    return true;
}

uint32_t pair_for(ccd *self, uint32_t a, uint32_t b)
{
    const uint64_t key = abut_unordered(a, b);
    uint32_t index = abut_hash_map_get(&self->pair_of, key);
    if (index == ABUT_NONE) {
        model_pair pair = {&self->colliders.at[a < b ? a : b], &self->colliders.at[a < b ? b : a]};
        if (!abut_models_may_collide(pair.a->model, pair.b->model) || !read_response(self, &pair))
            return ABUT_NONE;
        index = abut_hash_map_add(&self->pair_of, key, (uint32_t)self->pairs.count);
        ABUT_PUSH(self->pairs, pair);
    }
    return index;
}
