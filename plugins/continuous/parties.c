/* The models as continuous detection sees them. */
#include "guard.h"

#include <string.h>

/* A buffer is this part of the smaller element, or less if the response keeps a smaller gap. */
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

/* Adds those that are not yet known. */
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

/* Lines and points leave to a triangle model what is part of its triangles. */
static void list_mesh(party *own)
{
    const abut_model *model = own->model, *cover = model->cover;
    abut_hash_map known = {0};
    features covered[3] = {{1}, {2}, {3}};
    if (cover && cover->active && (cover->self_collision || !model->self_collision))
        list_features(cover, covered, &known);
    for (uint32_t k = 0; k < 3; k++) {
        abut_free(covered[k].points.at);
        abut_free(covered[k].elements.at);
        own->of[k].arity = k + 1;
    }
    list_features(model, own->of, &known);
    abut_hash_map_free(&known);
    own->top = &own->of[model->arity - 1];
}

static double diagonal_of(const abut_box *box)
{
    return abut_length(abut_vec((double)(box->high[0] - box->low[0]), (double)(box->high[1] - box->low[1]),
                                (double)(box->high[2] - box->low[2])));
}

static void list_solids(party *own)
{
    const abut_model *model = own->model;
    own->top = own->of;
    own->top->arity = model->arity;
    own->start_boxes = ABUT_NEW(abut_box, model->count);
    own->thickness = ABUT_NEW(double, model->count);
    own->reach = ABUT_NEW(double, model->count);
    abut_model_bounds(model, own->start_boxes);
    for (uint32_t e = 0; e < model->count; e++) {
        add_feature(own->top, NULL, model->vertices ? model->vertices + (size_t)e * model->arity : &e, e);
        const abut_extent extent = abut_model_extent(model, e);
        own->thickness[e] = extent.inner;
        own->reach[e] = extent.outer;
    }
    const abut_shape *shape = model->shape;
    if (model->count == 1 && shape->surface && !shape->support && !shape->nodes && !shape->planar && !model->outwards) {
        abut_surface surface = {0};
        shape->surface(model, 0, &surface);
        own->outline = surface.points;
    }
}

static void make_room(party *own)
{
    const abut_state *state = own->model->state;
    own->x0 = abut_copy(state->x, state->count, sizeof *state->x);
    own->x1 = abut_copy(state->x, state->count, sizeof *state->x);
    own->q0 = state->rigid ? abut_copy(state->q, state->count, sizeof *state->q) : NULL;
    own->trails = own->thickness ? NULL : ABUT_NEW(abut_box, state->count);
    own->changed = ABUT_NEW(bool, state->count);
    own->zones = ABUT_NEW(uint32_t, state->count);
    for (features *list = own->of; list < own->of + 3; list++) {
        list->boxes = ABUT_NEW(abut_box, list->count);
        list->changed = ABUT_NEW(bool, list->count);
    }
    own->posed = *state;
    own->posed.x = abut_copy(state->x, state->count, sizeof *state->x);
    own->posed.q = state->rigid ? abut_copy(state->q, state->count, sizeof *state->q) : NULL;
    own->shadow = abut_copy(own->model, 1, own->model->component->type->self_size);
    own->shadow->state = &own->posed;
    own->shadow->topology = NULL;
    own->shadow->cover = NULL;
    own->shadow->skin = 0;
    if (own->trails) { /* half of a quad is held by its own three corners, as it is tested */
        abut_shape *plain = ABUT_NEW(abut_shape, 1);
        memcpy(plain, own->model->shape,
               own->model->shape->size < sizeof *plain ? own->model->shape->size : sizeof *plain);
        plain->anchor = NULL;
        own->shadow->shape = plain;
    }
}

static uint32_t enrol_root(guard *self, abut_hash_map *known, abut_state *root)
{
    const uint32_t first = abut_hash_map_add(known, (uintptr_t)root, (uint32_t)self->movers.count);
    for (uint32_t i = 0; i < root->count && self->movers.count == first + i; i++)
        ABUT_PUSH(self->movers, (mover){root, i});
    return first;
}

void parties_enrol(guard *self)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(self->scene, &count);
    abut_hash_map known = {0};
    self->party_of = ABUT_NEW(uint32_t, count);
    ABUT_RESERVE(self->parties, count); /* they point into themselves */
    for (size_t m = 0; m < count; m++) {
        const abut_model *model = models[m];
        if (model->proxy_count == 0)
            continue;
        self->party_of[m] = (uint32_t)self->parties.count;
        party *own = &self->parties.at[self->parties.count++];
        *own = (party){model, enrol_root(self, &known, model->state->root),
                       .carried = model->state->root->rigid && model->state->mapping.max_terms <= 1};
        const bool thin = model->shape->mesh && !model->radius && model->arity <= 3 && !model->state->rigid;
        (thin ? list_mesh : list_solids)(own);
        own->size = thin ? diagonal_of(&model->bounds) : model->typical_size;
        make_room(own);
    }
    abut_hash_map_free(&known);
    self->bounds = ABUT_NEW(abut_box, self->parties.count);
    self->found = ABUT_NEW(suspects, abut_workers());
}

/* The response is asked about one contact. False if it does nothing. */
static bool take_law(const guard *self, couple *made)
{
    const abut_model *a = made->a->model, *b = made->b->model;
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
    made->friction = touch.friction > 0 || law->by_material || !mu ? touch.friction : *mu;
    made->restitution = law->bounces
                            ? touch.restitution
                            : abut_max(restitution ? *restitution : 0, abut_max(a->restitution, b->restitution));
    made->distance = touch.distance;
    made->reach = ((const abut_method *)abut_scene_stage(self->scene, ABUT_METHOD_ID)->self)->alarm + a->skin + b->skin;
    const double sizes[] = {a->typical_size > 0 ? a->typical_size : b->typical_size,
                            b->typical_size > 0 ? b->typical_size : a->typical_size};
    made->buffer = abut_min(BUFFER * abut_min(sizes[0], sizes[1]), made->distance > 0 ? made->distance / 4 : HUGE_VAL);
    made->buffer =
        made->distance > 0 || made->buffer == 0 ? abut_max(made->buffer, made->distance / 100) : made->buffer / 10;
    return true;
}

uint32_t couple_for(guard *self, uint32_t a, uint32_t b)
{
    const uint64_t key = abut_unordered(a, b);
    uint32_t index = abut_hash_map_get(&self->couple_of, key);
    if (index == ABUT_NONE) {
        couple made = {&self->parties.at[a < b ? a : b], &self->parties.at[a < b ? b : a]};
        if (!abut_models_may_collide(made.a->model, made.b->model) || !take_law(self, &made))
            return ABUT_NONE;
        index = abut_hash_map_add(&self->couple_of, key, (uint32_t)self->couples.count);
        ABUT_PUSH(self->couples, made);
    }
    return index;
}
