/* Signed distances at any range. Each pair's intersector is run with a growing alarm distance until it finds a hit. */
#include "host/host.h"

/* The first alarm distance exceeds the gap between the boxes by this fraction of their size. */
#define FIRST_MARGIN 0.03

/* A range of a model's elements that is measured as one object: a single solid, or part of a mesh. */
typedef struct collider {
    const abut_model *model;
    uint32_t begin, end;
    const abut_box *box;
} collider;

typedef struct distance_query {
    abut_scene *scene;
    double within;
    bool by_twos;
    abut_body bodies[2];
    abut_contact *nearest; /* the result for `bodies` */
    abut_hits hits;
} distance_query;

typedef ABUT_ARRAY(collider) colliders;

static const abut_cell *cell_for(const distance_query *query, const abut_model *a, const abut_model *b)
{
    return &query->scene->host->queries.cells[a->shape_id * query->scene->pipeline->shapes.count + b->shape_id];
}

/* The distance between two boxes: a lower bound on that of their contents, unless those overlap. */
static double gap_of(const abut_box *a, const abut_box *b)
{
    double square = 0;
    for (uint32_t k = 0; k < 3; k++) {
        const double gap =
            abut_max(0, abut_max((double)a->low[k] - (double)b->high[k], (double)b->low[k] - (double)a->high[k]));
        square += gap * gap;
    }
    return sqrt(square);
}

static double size_of(const collider *object)
{
    double sum = 0;
    for (uint32_t k = 0; k < 3 && !object->model->outwards; k++)
        sum += (double)object->box->high[k] - (double)object->box->low[k];
    return sum;
}

/* Runs the intersector on pairs of elements, keeping the deepest hit in `best`. Each hit lowers the alarm distance. */
static void collide_within(distance_query *query, const collider *a, const collider *b, double alarm,
                           abut_contact *best)
{
    const abut_method saved = *query->hits.method;
    abut_method *method = query->scene->host->queries.method->self;
    const abut_intersector *intersector = cell_for(query, a->model, b->model)->intersector;
    for (uint32_t i = a->begin; i < a->end; i++) {
        if (gap_of(&a->model->boxes[i], b->box) > alarm)
            continue;
        for (uint32_t j = b->begin; j < b->end; j++) {
            if (gap_of(&a->model->boxes[i], &b->model->boxes[j]) > alarm ||
                abut_pair_is_internal(a->model, i, b->model, j))
                continue;
            method->alarm = alarm;
            query->hits.found.count = 0;
            intersector->collide(&(abut_pair){a->model, b->model, i, j}, 1, &query->hits);
            *method = saved;
            for (size_t k = 0; k < query->hits.found.count; k++) {
                const abut_hit *hit = &query->hits.found.at[k].hit;
                if (abut_hit_gap(hit) < best->gap)
                    *best = (abut_contact){a->model,
                                           b->model,
                                           i,
                                           j,
                                           .gap = abut_hit_gap(hit),
                                           .on_a = hit->on_a,
                                           .on_b = hit->on_b,
                                           .normal = hit->normal};
            }
            alarm = abut_clamp(best->gap, 0, alarm);
        }
    }
}

/* The closest points of two objects. The result's `a` is NULL if they are further apart than `within`. */
static abut_contact measure_pair(distance_query *query, const collider *first, const collider *second)
{
    const double lower = gap_of(first->box, second->box), size = size_of(first) + size_of(second);
    const double upper =
        abut_min(query->within, size + abut_distance(abut_model_point(first->model, first->begin, 0),
                                                     abut_model_point(second->model, second->begin, 0)));
    const bool swap = first->model->shape_id == second->model->shape_id
                          ? first->model->index < second->model->index
                          : cell_for(query, first->model, second->model)->swapped;
    abut_contact best = {.gap = INFINITY};
    double margin = FIRST_MARGIN * (size > 0 ? size : upper);
    for (bool going = lower <= query->within; going;) {
        collide_within(query, swap ? second : first, swap ? first : second, abut_min(lower + margin, 1.001 * upper),
                       &best);
        going = !best.a && lower + margin < 1.001 * upper;
        margin *= 2;
    }
    if (!best.a || best.gap > query->within)
        return (abut_contact){.gap = INFINITY};
    if (swap)
        best = (abut_contact){best.b,
                              best.a,
                              best.j,
                              best.i,
                              .gap = best.gap,
                              .on_a = best.on_b,
                              .on_b = best.on_a,
                              .normal = abut_neg(best.normal)};
    return best;
}

static collider collider_of(const abut_model *model, uint32_t proxy)
{
    return model->shape->mesh ? (collider){model, 0, (uint32_t)model->count, &model->bounds}
                              : (collider){model, proxy, proxy + 1, &model->boxes[proxy]};
}

static bool can_measure(const distance_query *query, const abut_model *a, const abut_model *b)
{
    if (a->outwards && b->outwards)
        return false;
    const abut_intersector *intersector = cell_for(query, a, b)->intersector;
    if (intersector && intersector->collide)
        return true;
    return abut_error(b->component, NULL,
                      "its distance from %s cannot be found, since no intersector serves %s and %s; `abut pairs` shows "
                      "those that there are",
                      abut_path(a->component), b->shape->name, a->shape->name);
}

static void measure_models(distance_query *query, const abut_model *a, const abut_model *b)
{
    if (a->proxy_count == 0 || b->proxy_count == 0 || (a == b && a->proxy_count == 1) ||
        (a->state == b->state && (a->shape->mesh || b->shape->mesh)) || !can_measure(query, a, b))
        return;
    contact_list *found = &query->scene->pipeline->contacts;
    for (uint32_t p = 0; p < a->proxy_count; p += query->by_twos ? 2 : 1)
        for (uint32_t q = a == b ? p + 1 : 0; q < b->proxy_count && !(query->by_twos && q > p + 1); q++) {
            const collider first = collider_of(a, p), second = collider_of(b, q);
            abut_contact best = measure_pair(query, &first, &second);
            best.pair = found->count;
            if (best.a)
                ABUT_PUSH(*found, best);
        }
}

/* Finds the method that measures. A scene with no pipeline adopts it too, since intersectors ask which models meet. */
static abut_component *find_method(abut_scene *scene)
{
    pipeline *stages = scene->pipeline;
    const abut_type_info *info = registry_first(scene->context, ABUT_METHOD_ID, ABUT_MEASURES);
    if (!info) {
        report_error(scene, scene->root->self->source->where,
                     "no plugin has a method that measures distances; install the stock ones");
        return NULL;
    }
    abut_component *method = stages->method && stages->method->type == info->type
                                 ? stages->method
                                 : abut_spawn(&scene->root->self->component, NULL, ABUT_METHOD_ID,
                                              abut_format("%s?alarmDistance=0&contactDistance=0", info->type->name));
    if (method && !stages->method) {
        stages->method = method;
        pipeline_equip(scene);
    }
    return method;
}

static bool begin(distance_query *query)
{
    queries *cache = &query->scene->host->queries;
    host_settle(query->scene);
    cache->method = cache->method ? cache->method : find_method(query->scene);
    if (!cache->method)
        return false;
    const size_t shapes = query->scene->pipeline->shapes.count;
    if (!cache->cells || cache->shape_count != shapes) {
        abut_cell *cells = pipeline_map(query->scene, cache->method, shapes);
        abut_free(cache->cells);
        cache->cells = cells;
        cache->shape_count = shapes;
    }
    if (!cache->bounded)
        bounds_update(query->scene->pipeline);
    cache->bounded = true;
    query->hits.method = cache->method->self;
    return true;
}

static void measure_all(void *data)
{
    distance_query *query = data;
    pipeline *stages = query->scene->pipeline;
    if (!begin(query))
        return;
    contacts_set_aside(stages);
    stages->made_by = MEASURING;
    stages->contacts.count = stages->touches.count = 0;
    for (size_t a = 0; a < stages->models.count; a++)
        for (size_t b = a; b < (query->by_twos ? a + 1 : stages->models.count); b++)
            measure_models(query, stages->models.at[a], stages->models.at[b]);
    abut_free(query->hits.found.at);
}

abut_status abut_scene_measure(abut_scene *scene, double within, bool by_twos)
{
    if (!(within >= 0))
        return host_refuse(scene, "no two bodies are within %g m; give a length of 0 or more", within);
    return host_check(scene) == ABUT_OK ? abut_scene_call(scene, measure_all, &(distance_query){scene, within, by_twos})
                                        : ABUT_ERR_INPUT;
}

static void add_colliders(colliders *list, const abut_model *model, abut_body body)
{
    const bool direct = body.index != ABUT_NONE && !model->vertices && !model->shape->mesh &&
                        model->state == abut_state_authored(model->state->root);
    const size_t first = list->count;
    for (uint32_t e = direct ? body.index : 0; e < model->count && (!direct || e == body.index); e++) {
        collider *last = list->count > first ? &list->at[list->count - 1] : NULL;
        if (body.index != ABUT_NONE && !abut_body_is(abut_model_body(model, e), body))
            continue;
        if (model->shape->mesh && last && last->end == e)
            last->end++;
        else
            ABUT_PUSH(*list, (collider){model, e, e + 1, model->shape->mesh ? &model->bounds : &model->boxes[e]});
    }
}

static colliders colliders_of(const abut_scene *scene, abut_body body)
{
    colliders list = {0};
    for (const abut_model *model = family_of(scene, body)->first_model; model;
         model = record_of(model->component)->next_model)
        if (model->proxy_count > 0)
            add_colliders(&list, model, body);
    return list;
}

static void measure_bodies(void *data)
{
    distance_query *query = data;
    if (!begin(query))
        return;
    const colliders these = colliders_of(query->scene, query->bodies[0]),
                    those = colliders_of(query->scene, query->bodies[1]);
    for (size_t p = 0; p < these.count; p++)
        for (size_t q = 0; q < those.count; q++) {
            const collider *a = &these.at[p], *b = &those.at[q];
            if (gap_of(a->box, b->box) > query->within || !can_measure(query, a->model, b->model))
                continue;
            const abut_contact best = measure_pair(query, a, b);
            if (best.gap < query->nearest->gap)
                *query->nearest = best;
            query->within = abut_max(0, query->nearest->gap);
        }
    abut_free(these.at);
    abut_free(those.at);
    abut_free(query->hits.found.at);
}

abut_status abut_scene_distance(abut_scene *scene, abut_body a, abut_body b, abut_contact *nearest)
{
    *nearest = (abut_contact){.gap = INFINITY};
    if (host_check(scene) != ABUT_OK || host_check_body(scene, a, true) != ABUT_OK ||
        host_check_body(scene, b, true) != ABUT_OK)
        return ABUT_ERR_INPUT;
    return abut_scene_call(
        scene, measure_bodies,
        &(distance_query){scene, INFINITY, false, {body_with_shapes(scene, a), body_with_shapes(scene, b)}, nearest});
}
