/* The signed distances of whole pairs, however far apart. Each pair's intersector is asked with a growing alarm
 * distance until it answers. */
#include "scene/scene.h"

/* The first alarm distance exceeds the gap of the boxes by this part of their size. */
#define FIRST_MARGIN 0.03

/* Some elements of a model that count as one thing. */
typedef struct thing {
    const abut_model *model;
    uint32_t begin, end;
    const abut_box *box;
} thing;

typedef struct survey {
    pipeline *stages;
    double within;
    bool by_twos;
    abut_hits hits;
} survey;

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
    abut_method *method = work->stages->method->self;
    for (uint32_t i = a->begin; i < a->end; i++) {
        if (gap_of(&a->model->boxes[i], b->box) > alarm)
            continue;
        for (uint32_t j = b->begin; j < b->end; j++) {
            if (gap_of(&a->model->boxes[i], &b->model->boxes[j]) > alarm || abut_model_shares(a->model, i, b->model, j))
                continue;
            method->alarm = alarm;
            work->hits.found.count = 0;
            cell_of(work->stages, a->model, b->model)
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

static void measure_pair(survey *work, const thing *first, const thing *second)
{
    const double least = gap_of(first->box, second->box), size = size_of(first) + size_of(second);
    const double most = abut_min(work->within, size + abut_distance(abut_model_point(first->model, first->begin, 0),
                                                                    abut_model_point(second->model, second->begin, 0)));
    const bool swap = goes_second(work->stages, first->model, second->model);
    abut_contact best = {.gap = INFINITY};
    double margin = FIRST_MARGIN * (size > 0 ? size : most);
    for (bool going = least <= work->within; going;) {
        ask(work, swap ? second : first, swap ? first : second, abut_min(least + margin, 1.001 * most), &best);
        going = !best.a && least + margin < 1.001 * most;
        margin *= 2;
    }
    if (!best.a || best.gap > work->within)
        return;
    if (swap)
        best = (abut_contact){best.b,
                              best.a,
                              best.j,
                              best.i,
                              .gap = best.gap,
                              .on_a = best.on_b,
                              .on_b = best.on_a,
                              .normal = abut_neg(best.normal)};
    best.pair = work->stages->contacts.count;
    ABUT_PUSH(work->stages->contacts, best);
}

static thing thing_of(const abut_model *model, uint32_t proxy)
{
    return model->shape->mesh ? (thing){model, 0, (uint32_t)model->count, &model->bounds}
                              : (thing){model, proxy, proxy + 1, &model->boxes[proxy]};
}

static void measure_models(survey *work, const abut_model *a, const abut_model *b)
{
    if (a->proxy_count == 0 || b->proxy_count == 0 || (a == b && a->proxy_count == 1) || (a->outwards && b->outwards) ||
        (a->state == b->state && (a->shape->mesh || b->shape->mesh)))
        return;
    const abut_intersector *intersector = cell_of(work->stages, a, b)->intersector;
    if (!intersector || !intersector->collide) {
        abut_warn(b->component, NULL,
                  "its distance from %s is left out, since no intersector serves %s and %s; `abut pairs` shows those "
                  "that there are",
                  abut_path(a->component), b->shape->name, a->shape->name);
        return;
    }
    for (uint32_t p = 0; p < a->proxy_count; p += work->by_twos ? 2 : 1)
        for (uint32_t q = a == b ? p + 1 : 0; q < b->proxy_count && !(work->by_twos && q > p + 1); q++) {
            const thing first = thing_of(a, p), second = thing_of(b, q);
            measure_pair(work, &first, &second);
        }
}

static void measure_all(void *data)
{
    survey *work = data;
    pipeline *stages = work->stages;
    stages->contacts.count = stages->touches.count = 0;
    if (!stages->component)
        return;
    bounds_update(stages);
    work->hits.method = stages->method->self;
    for (size_t a = 0; a < stages->models.count; a++)
        for (size_t b = a; b < (work->by_twos ? a + 1 : stages->models.count); b++)
            measure_models(work, stages->models.at[a], stages->models.at[b]);
    abut_free(work->hits.found.at);
}

abut_status abut_scene_measure(abut_scene *scene, double within, bool by_twos)
{
    return abut_scene_call(scene, measure_all, &(survey){&scene->pipeline, within, by_twos});
}
