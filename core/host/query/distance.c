/* The signed distances of whole pairs, however far apart. Each pair's intersector is asked with a growing alarm
 * distance until it answers. */
#include "host/host.h"

/* The first alarm distance exceeds the gap of the boxes by this part of their size. */
#define FIRST_MARGIN 0.03

/* Some elements of a model that count as one thing. */
typedef struct thing {
    const abut_model *model;
    uint32_t begin, end;
    const abut_box *box;
} thing;

typedef struct survey {
    abut_scene *scene;
    double within;
    bool by_twos;
    abut_body bodies[2];
    abut_contact *nearest; /* of those */
    abut_hits hits;
} survey;

typedef ABUT_ARRAY(thing) things;

static const abut_cell *cell_for(const survey *work, const abut_model *a, const abut_model *b)
{
    return &work->scene->host->queries.cells[a->shape_id * work->scene->pipeline->shapes.count + b->shape_id];
}

/* No more than the distance of what they hold, if that is positive. */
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

static double size_of(const thing *own)
{
    double sum = 0;
    for (uint32_t k = 0; k < 3 && !own->model->outwards; k++)
        sum += (double)own->box->high[k] - (double)own->box->low[k];
    return sum;
}

/* Keeps the deepest hit in `best`. Meshes lower the alarm distance as they go. */
static void ask(survey *work, const thing *a, const thing *b, double alarm, abut_contact *best)
{
    const abut_method kept = *work->hits.method;
    abut_method *method = work->scene->host->queries.ruler->self;
    for (uint32_t i = a->begin; i < a->end; i++) {
        if (gap_of(&a->model->boxes[i], b->box) > alarm)
            continue;
        for (uint32_t j = b->begin; j < b->end; j++) {
            if (gap_of(&a->model->boxes[i], &b->model->boxes[j]) > alarm ||
                abut_pair_is_excluded(a->model, i, b->model, j))
                continue;
            method->alarm = alarm;
            work->hits.found.count = 0;
            cell_for(work, a->model, b->model)
                ->intersector->collide(&(abut_pair){a->model, b->model, i, j}, 1, &work->hits);
            *method = kept;
            for (size_t k = 0; k < work->hits.found.count; k++) {
                const abut_hit *hit = &work->hits.found.at[k].hit;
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

/* Its `a` is NULL if they are too far apart. */
static abut_contact measure_pair(survey *work, const thing *first, const thing *second)
{
    const double least = gap_of(first->box, second->box), size = size_of(first) + size_of(second);
    const double most = abut_min(work->within, size + abut_distance(abut_model_point(first->model, first->begin, 0),
                                                                    abut_model_point(second->model, second->begin, 0)));
    const bool swap = first->model->shape_id == second->model->shape_id
                          ? first->model->index < second->model->index
                          : cell_for(work, first->model, second->model)->swapped;
    abut_contact best = {.gap = INFINITY};
    double margin = FIRST_MARGIN * (size > 0 ? size : most);
    for (bool going = least <= work->within; going;) {
        ask(work, swap ? second : first, swap ? first : second, abut_min(least + margin, 1.001 * most), &best);
        going = !best.a && least + margin < 1.001 * most;
        margin *= 2;
    }
    if (!best.a || best.gap > work->within)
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

static thing thing_of(const abut_model *model, uint32_t proxy)
{
    return model->shape->mesh ? (thing){model, 0, (uint32_t)model->count, &model->bounds}
                              : (thing){model, proxy, proxy + 1, &model->boxes[proxy]};
}

static bool can_measure(const survey *work, const abut_model *a, const abut_model *b)
{
    if (a->outwards && b->outwards)
        return false;
    const abut_intersector *intersector = cell_for(work, a, b)->intersector;
    if (!intersector || !intersector->collide)
        abut_error(
            b->component, NULL,
            "its distance from %s cannot be found, since no intersector serves %s and %s; `abut pairs` shows those "
            "that there are",
            abut_path(a->component), b->shape->name, a->shape->name);
    return intersector && intersector->collide;
}

static void measure_models(survey *work, const abut_model *a, const abut_model *b)
{
    if (a->proxy_count == 0 || b->proxy_count == 0 || (a == b && a->proxy_count == 1) ||
        (a->state == b->state && (a->shape->mesh || b->shape->mesh)) || !can_measure(work, a, b))
        return;
    contact_list *found = &work->scene->pipeline->contacts;
    for (uint32_t p = 0; p < a->proxy_count; p += work->by_twos ? 2 : 1)
        for (uint32_t q = a == b ? p + 1 : 0; q < b->proxy_count && !(work->by_twos && q > p + 1); q++) {
            const thing first = thing_of(a, p), second = thing_of(b, q);
            abut_contact best = measure_pair(work, &first, &second);
            best.pair = found->count;
            if (best.a)
                ABUT_PUSH(*found, best);
        }
}

/* A scene with no pipeline takes it as its method too, since intersectors ask which models meet. */
static bool find_ruler(abut_scene *scene)
{
    pipeline *stages = scene->pipeline;
    const abut_type_info *offer = registry_first(scene->context, ABUT_METHOD_ID, ABUT_MEASURES);
    if (!offer)
        return report_error(scene, scene->root->self->source->where,
                            "no plugin has a method that measures distances; install the stock ones");
    abut_component *ruler = stages->method && stages->method->type == offer->type
                                ? stages->method
                                : abut_spawn(&scene->root->self->component, NULL, ABUT_METHOD_ID,
                                             abut_format("%s?alarmDistance=0&contactDistance=0", offer->type->name));
    if (!ruler)
        return false;
    if (!stages->method) {
        stages->method = ruler;
        pipeline_equip(scene);
    }

    scene->host->queries.ruler = ruler;
    return true;
}

static bool begin(survey *work)
{
    queries *own = &work->scene->host->queries;
    host_settle(work->scene);
    if (!own->ruler && !find_ruler(work->scene))
        return false;
    const size_t shapes = work->scene->pipeline->shapes.count;
    if (!own->cells || own->shape_count != shapes) {
        abut_cell *cells = pipeline_map(work->scene, own->ruler, shapes);
        abut_free(own->cells);
        own->cells = cells;
        own->shape_count = shapes;
    }
    if (!own->bounded)
        bounds_update(work->scene->pipeline);
    own->bounded = true;
    work->hits.method = own->ruler->self;
    return true;
}

static void measure_all(void *data)
{
    survey *work = data;
    pipeline *stages = work->scene->pipeline;
    if (!begin(work))
        return;
    contacts_set_aside(stages);
    stages->made_by = MEASURING;
    stages->contacts.count = stages->touches.count = 0;
    for (size_t a = 0; a < stages->models.count; a++)
        for (size_t b = a; b < (work->by_twos ? a + 1 : stages->models.count); b++)
            measure_models(work, stages->models.at[a], stages->models.at[b]);
    abut_free(work->hits.found.at);
}

abut_status abut_scene_measure(abut_scene *scene, double within, bool by_twos)
{
    if (!(within >= 0))
        return host_refuse(scene, "no two bodies are within %g m; give a length of 0 or more", within);
    return host_check(scene) == ABUT_OK ? abut_scene_call(scene, measure_all, &(survey){scene, within, by_twos})
                                        : ABUT_ERR_INPUT;
}

static void add_things(things *list, const abut_model *model, abut_body body)
{
    const bool direct = body.index != ABUT_NONE && !model->vertices && !model->shape->mesh &&
                        model->state == abut_state_authored(model->state->root);
    const size_t first = list->count;
    for (uint32_t e = direct ? body.index : 0; e < model->count && (!direct || e == body.index); e++) {
        thing *last = list->count > first ? &list->at[list->count - 1] : NULL;
        if (body.index != ABUT_NONE && !abut_body_is(abut_model_body(model, e), body))
            continue;
        if (model->shape->mesh && last && last->end == e)
            last->end++;
        else
            ABUT_PUSH(*list, (thing){model, e, e + 1, model->shape->mesh ? &model->bounds : &model->boxes[e]});
    }
}

static things things_of(const abut_scene *scene, abut_body body)
{
    things list = {0};
    for (const abut_model *model = family_of(scene, body)->first_model; model;
         model = record_of(model->component)->next_model)
        if (model->proxy_count > 0)
            add_things(&list, model, body);
    return list;
}

static void measure_bodies(void *data)
{
    survey *work = data;
    if (!begin(work))
        return;
    const things these = things_of(work->scene, work->bodies[0]), those = things_of(work->scene, work->bodies[1]);
    for (size_t p = 0; p < these.count; p++)
        for (size_t q = 0; q < those.count; q++) {
            const thing *a = &these.at[p], *b = &those.at[q];
            if (gap_of(a->box, b->box) > work->within || !can_measure(work, a->model, b->model))
                continue;
            const abut_contact best = measure_pair(work, a, b);
            if (best.gap < work->nearest->gap)
                *work->nearest = best;
            work->within = abut_max(0, work->nearest->gap);
        }
    abut_free(these.at);
    abut_free(those.at);
    abut_free(work->hits.found.at);
}

abut_status abut_scene_distance(abut_scene *scene, abut_body a, abut_body b, abut_contact *nearest)
{
    *nearest = (abut_contact){.gap = INFINITY};
    if (host_check(scene) != ABUT_OK || host_check_body(scene, a, true) != ABUT_OK ||
        host_check_body(scene, b, true) != ABUT_OK)
        return ABUT_ERR_INPUT;
    return abut_scene_call(
        scene, measure_bodies,
        &(survey){scene, INFINITY, false, {body_with_shapes(scene, a), body_with_shapes(scene, b)}, nearest});
}
