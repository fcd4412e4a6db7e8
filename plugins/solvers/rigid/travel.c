/* Measures each proxy, and bounds how far it may move before the next detection. */
#include "rigid.h"

enum { TASK_BODIES = 1024 };

/* A sheet or a needle counts as this fraction of its radius thick, or it would need endless spans. */
#define THINNEST (1.0 / 30)
/* Fractions of a proxy's length: its detection margin at rest, and the limit on its look-ahead where that is costly. */
#define MARGIN 0.01F
#define LIMIT 0.5F
/* A body falls by at most this times g h^2 in h seconds, whatever its sub-steps. */
#define FALL 0.6

static sizes sizes_of(double inner, double radius, double swing)
{
    if (!(radius > 0))
        return (sizes){INFINITY, INFINITY, INFINITY, (float)swing};
    const double thickness = abut_max(inner, THINNEST * radius);
    return (sizes){(float)thickness, (float)radius, (float)sqrt(thickness * radius), (float)swing};
}

/* Where a point of a model's state lies in the frame that carries it. */
static abut_vec3 local_point(const abut_state *state, uint32_t point)
{
    return abut_is_mapped(state) && state->root->rigid ? state->mapping.map.local[state->mapping.map.start[point]]
                                                       : abut_zero();
}

static sizes measure_solid(const abut_model *model, uint32_t element)
{
    const abut_extent extent = abut_model_extent(model, element);
    const abut_vec3 first = local_point(model->state, abut_model_vertex(model, element, 0)),
                    last = local_point(model->state, abut_model_vertex(model, element, model->arity - 1));
    return sizes_of(extent.inner, extent.outer + abut_distance(first, last) / 2 + abut_model_radius(model, element),
                    extent.outer + abut_max(abut_length(first), abut_length(last)));
}

/* A closed surface's volume over its area is at most half its thickness. */
static sizes measure_mesh(const abut_model *mesh)
{
    double swing = 0, radius = 0, area = 0, volume = 0;
    for (uint32_t e = 0; e < mesh->count; e++) {
        abut_vec3 corners[3];
        for (uint32_t k = 0; k < 3; k++) {
            corners[k] = local_point(mesh->state, abut_model_vertex(mesh, e, k % mesh->arity));
            swing = abut_max(swing, abut_length(corners[k]));
        }
        const abut_vec3 twice = abut_cross(abut_sub(corners[1], corners[0]), abut_sub(corners[2], corners[0]));
        area += abut_length(twice) / 2;
        volume += abut_dot(twice, corners[0]) / 6;
        radius = abut_max(radius, abut_model_radius(mesh, e));
    }
    return sizes_of(radius + (area > 0 ? fabs(volume) / area : 0), swing + radius, swing);
}

/* Whether a model is a mesh with no inside. The area vectors of a closed surface sum to zero. */
static bool is_shell(const abut_model *model)
{
    if (!model->shape->mesh || model->radius || model->arity < 3)
        return model->shape->mesh && !model->radius && !model->cover;
    abut_vec3 sum = abut_zero();
    double area = 0;
    for (uint32_t e = 0; e < model->count; e++) {
        const abut_vec3 first = abut_model_point(model, e, 0),
                        twice = abut_cross(abut_sub(abut_model_point(model, e, 1), first),
                                           abut_sub(abut_model_point(model, e, 2), first));
        sum = abut_add(sum, twice);
        area += abut_length(twice);
    }
    return abut_length(sum) > 1e-6 * area;
}

static void add_to_body(sizes *whole, sizes part)
{
    whole->thickness = fminf(whole->thickness, part.thickness);
    whole->length = fminf(whole->length, part.length);
    whole->radius = fmaxf(whole->radius, part.radius < INFINITY ? part.radius : 0);
    whole->swing = fmaxf(whole->swing, part.swing);
}

/* Notes each body that carries a part of a proxy, once. */
static void add_carriers(const solver *self, const abut_model *model, uint32_t id, abut_indices *proxies,
                         abut_indices *bodies)
{
    const uint32_t first = model->shape->mesh ? 0 : id - model->first_proxy;
    for (uint32_t e = first; e < (model->shape->mesh ? model->count : first + 1); e++) {
        const uint32_t carrier =
            self->first_body[model->index] + (uint32_t)abut_state_driver(model->state, abut_model_vertex(model, e, 0));
        if (self->place[carrier] == id + 1)
            continue;
        self->place[carrier] = id + 1;
        add_to_body(&self->size[carrier], self->proxies[id].size);
        ABUT_PUSH(*proxies, id);
        ABUT_PUSH(*bodies, carrier);
    }
}

static proxy measure_proxy(const solver *self, const abut_model *model, uint32_t k)
{
    proxy px = {
        .model = model, .size = sizes_of(0, 0, 0), .faceted = abut_model_is_faceted(model), .shell = is_shell(model)};
    if (self->first_body[model->index] == 0 || !model->moving)
        return px;
    px.size = model->shape->mesh ? measure_mesh(model) : measure_solid(model, k);
    px.smooth = model->state->rigid && model->shape->support && !model->shape->face && !abut_model_is_ball(model, k);
    return px;
}

/* Reallocates for `count` proxies, and moves those whose models survive an edit to their new indices. */
static void keep_measures(solver *self, size_t count)
{
    proxy *moved = ABUT_NEW(proxy, count);
    for (size_t first = 0; self->proxies && first < self->proxy_count;
         first += self->proxies[first].model->proxy_count) {
        const abut_model *model = self->proxies[first].model;
        if (model->index != ABUT_NONE)
            memcpy(moved + model->first_proxy, self->proxies + first, model->proxy_count * sizeof *moved);
    }
    void *const stale[] = {self->proxies, self->proxies_of.start, self->proxies_of.members, self->carriers_of.start,
                           self->carriers_of.members};
    for (size_t k = 0; k < ABUT_COUNT(stale); k++)
        abut_free(stale[k]);
    self->proxies = moved;
    self->proxy_count = count;
}

void travel_measure(solver *self)
{
    size_t model_count = 0, count = 0;
    abut_model *const *models = abut_scene_models(self->scene, &model_count);
    for (size_t m = 0; m < model_count; m++)
        count += models[m]->proxy_count;
    keep_measures(self, count);
    self->has_limited = self->has_smooth = self->has_shared = false;
    abut_indices proxies = {0}, bodies = {0};
    for (size_t m = 0; m < model_count; m++) {
        const abut_model *model = models[m];
        self->has_limited |= model->proxy_count > 0 && !model->outwards && abut_travel_is_limited(model, model);
        for (uint32_t k = 0; k < model->proxy_count; k++) {
            proxy *px = &self->proxies[model->first_proxy + k];
            if (!px->model)
                *px = measure_proxy(self, model, k);
            self->has_smooth |= px->smooth;
            if (self->first_body[m] != 0)
                add_carriers(self, model, model->first_proxy + k, &proxies, &bodies);
        }
    }
    self->proxies_of = buckets_keep(bodies.at, proxies.at, bodies.count, self->bodies.count);
    self->carriers_of = buckets_keep(proxies.at, bodies.at, proxies.count, count);
    for (uint32_t k = 0; k < count; k++)
        self->has_shared |= proxy_is_shared(self, k);
    abut_free(proxies.at);
    abut_free(bodies.at);
}

/* A proxy with several bodies has no one shift, so it spreads by as far as any of them goes. */
static void set_proxy(const solver *self, uint32_t id, double h)
{
    proxy *px = &self->proxies[id];
    const uint32_t *first = self->carriers_of.members + self->carriers_of.start[id],
                   *end = self->carriers_of.members + self->carriers_of.start[id + 1];
    abut_vec3 shift = abut_zero();
    double spread = 0;
    bool quiet = true;
    px->mover = 0;
    for (const uint32_t *b = first; b < end; b++) {
        const body *carrier = &self->bodies.at[*b];
        const kinematics *motion = &self->motions[*b];
        double reach = abut_min(h * abut_length(motion->spin), 2) * (double)px->size.swing;
        if (carrier->moves) {
            reach += FALL * h * h * abut_length(carrier->state->component->node->gravity);
            px->mover = *b;
        } else {
            quiet &= obstacle_is_quiet(self, *b);
        }
        if (end - first == 1)
            shift = abut_scale(h, motion->v);
        else
            reach += h * abut_length(motion->v);
        spread = abut_max(spread, reach);
    }
    abut_travel *travel = &self->travels[id];
    *travel = (abut_travel){{(float)shift.x, (float)shift.y, (float)shift.z}, (float)spread, INFINITY, INFINITY, quiet};
    if (px->mover != 0) {
        travel->margin = px->size.length < INFINITY ? MARGIN * px->size.length : 0;
        travel->limit = LIMIT * px->size.length;
        travel->slack =
            self->mover_count > SMALL_SCENE && end - first == 1 ? (float)CROWD_SLACK / MARGIN * travel->margin : 0;
    }
}

void travel_set(const solver *self, uint32_t id, double h)
{
    for (uint32_t k = self->proxies_of.start[id]; k < self->proxies_of.start[id + 1]; k++) {
        const uint32_t px = self->proxies_of.members[k];
        /* Only one of its bodies updates a shared proxy. */
        if (!proxy_is_shared(self, px) || id == self->proxies[px].mover ||
            id == self->carriers_of.members[self->carriers_of.start[px]])
            set_proxy(self, px, h);
    }
}

static void forecast_range(void *data, size_t begin, size_t end)
{
    const solver *self = data;
    for (size_t k = begin; k < end; k++)
        travel_set(self, self->rest.awake.at[k], self->dt);
}

void travel_forecast(void *data, abut_travel *travels, double h)
{
    solver *self = data;
    if (!self->system) /* the scene was loaded only to be measured */
        return;
    self->travels = travels;
    if (!self->proxies)
        travel_measure(self);
    self->dt = h;
    rest_watch(self);
    bodies_classify(self);
    const size_t count = self->rest.awake.count;
    abut_parallel_for(count, self->has_shared ? count + 1 : TASK_BODIES, forecast_range, self);
}
