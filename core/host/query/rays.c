/* Casts a ray through a BVH of all elements, visiting the nearer boxes first. */
#include "host/host.h"

/* A span starts this fraction of an element's size before its box. */
#define MARGIN 0.01

typedef struct ray_query {
    abut_scene *scene;
    ray_span span; /* it ends at the nearest hit so far */
    abut_body ignored;
    abut_strike *hit;
} ray_query;

static void fit_tree(abut_scene *scene)
{
    queries *cache = &scene->host->queries;
    const model_list *models = &scene->pipeline->active;
    cache->boxes.count = cache->owners.count = 0;
    for (size_t m = 0; m < models->count; m++) {
        const abut_model *model = models->at[m];
        ABUT_RESERVE(cache->boxes, cache->boxes.count + model->count);
        abut_model_bounds(model, cache->boxes.at + cache->boxes.count);
        cache->boxes.count += model->count;
        for (uint32_t e = 0; e < model->count; e++)
            ABUT_PUSH(cache->owners, (abut_overlap){model->index, e});
    }
    if (cache->boxes.count > 0)
        abut_tree_update(&cache->tree, cache->boxes.at, cache->boxes.count);
    cache->fitted = true;
}

/* The part of a span that is within a box. If there is none, the result ends before it begins. */
static ray_span clip(ray_span span, const abut_box *box)
{
    for (uint32_t k = 0; k < 3; k++) {
        const double from = abut_along(span.from, k), rate = abut_along(span.direction, k);
        const double low = (double)box->low[k] - from, high = (double)box->high[k] - from;
        if (low > high || (rate == 0 && (low > 0 || high < 0))) {
            span.end = -1;
        } else if (rate != 0) {
            span.begin = abut_max(span.begin, (rate > 0 ? low : high) / rate);
            span.end = abut_min(span.end, (rate > 0 ? high : low) / rate);
        }
    }
    return span;
}

static void try_element(ray_query *query, uint32_t index)
{
    queries *cache = &query->scene->host->queries;
    const abut_model *model = query->scene->pipeline->models.at[cache->owners.at[index].a];
    const uint32_t element = cache->owners.at[index].b;
    const abut_body body = abut_model_body(model, element);
    if (abut_model_is_absent(model, element) || abut_body_is(body, query->ignored) ||
        abut_body_is((abut_body){body.state, ABUT_NONE}, query->ignored))
        return;
    const abut_box *box = &cache->boxes.at[index];
    double size = 0;
    for (uint32_t k = 0; k < (model->shape->planar ? 2U : 3U); k++)
        size = abut_max(size, (double)box->high[k] - (double)box->low[k]);
    ray_span span = clip(query->span, box);
    span.begin = abut_max(0, span.begin - MARGIN * size);
    span.end += MARGIN * size;
    abut_vec3 normal = abut_zero();
    const double distance = ray_hit_element(cache, model, element, &span, size, &normal);
    if (distance > query->span.end || distance >= query->hit->distance)
        return;
    query->span.end = distance;
    *query->hit = (abut_strike){model, element, body, distance, abut_madd(span.from, distance, span.direction), normal};
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static void descend(ray_query *query, uint32_t depth, size_t index)
{
    const abut_tree *tree = &query->scene->host->queries.tree;
    if (depth == tree->levels) {
        try_element(query, tree->order[index]);
        return;
    }
    struct {
        double begin;
        size_t index;
    } hits[ABUT_TREE_WIDTH];
    size_t count = 0;
    const size_t width = abut_tree_width(tree, depth + 1);
    for (size_t child = index * ABUT_TREE_WIDTH; child < (index + 1) * ABUT_TREE_WIDTH && child < width; child++) {
        const abut_box box = abut_tree_box(tree, depth + 1, child);
        const ray_span within = clip(query->span, &box);
        if (within.begin > within.end)
            continue;
        size_t k = count++;
        for (; k > 0 && hits[k - 1].begin > within.begin; k--)
            hits[k] = hits[k - 1];
        hits[k].begin = within.begin;
        hits[k].index = child;
    }
    for (size_t k = 0; k < count && hits[k].begin <= query->span.end; k++)
        descend(query, depth + 1, hits[k].index);
}

static void cast(void *data)
{
    ray_query *query = data;
    host_settle(query->scene);
    if (!query->scene->host->queries.fitted)
        fit_tree(query->scene);
    if (query->scene->host->queries.boxes.count > 0)
        descend(query, 0, 0);
}

abut_status abut_scene_cast(abut_scene *scene, abut_ray ray, abut_strike *hit)
{
    *hit = (abut_strike){.distance = HUGE_VAL};
    if (host_check(scene) != ABUT_OK)
        return ABUT_ERR_INPUT;
    if (!(abut_length(ray.from) <= ABUT_MAX_LENGTH) || !isnormal(abut_square(ray.direction)) || !(ray.reach >= 0))
        return host_refuse(scene, "this ray is not finite, has no direction or has a reach below 0; correct it");
    const ray_span whole = {ray.from, abut_scale(1 / abut_length(ray.direction), ray.direction), 0,
                            ray.reach > 0 ? ray.reach : HUGE_VAL};
    return abut_scene_call(scene, cast, &(ray_query){scene, whole, body_with_shapes(scene, ray.ignored), hit});
}
