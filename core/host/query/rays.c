/* Follows a ray down a tree of all elements, the nearer boxes first. */
#include "host/host.h"

/* A span starts this part of an element's size before its box. */
#define RUN_UP 0.01

typedef struct casting {
    abut_scene *scene;
    ray_span span; /* it ends at the nearest strike so far */
    abut_body ignored;
    abut_strike *strike;
} casting;

static void fit_tree(abut_scene *scene)
{
    queries *own = &scene->host->queries;
    const model_list *models = &scene->pipeline->active;
    own->boxes.count = own->owners.count = 0;
    for (size_t m = 0; m < models->count; m++) {
        const abut_model *model = models->at[m];
        ABUT_RESERVE(own->boxes, own->boxes.count + model->count);
        abut_model_bounds(model, own->boxes.at + own->boxes.count);
        own->boxes.count += model->count;
        for (uint32_t e = 0; e < model->count; e++)
            ABUT_PUSH(own->owners, (abut_overlap){model->index, e});
    }
    if (own->boxes.count > 0)
        abut_tree_update(&own->tree, own->boxes.at, own->boxes.count);
    own->fitted = true;
}

/* The part of a span that is within a box. If there is none, it ends before it begins. */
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

static void try_element(casting *work, uint32_t index)
{
    queries *own = &work->scene->host->queries;
    const abut_model *model = work->scene->pipeline->models.at[own->owners.at[index].a];
    const uint32_t element = own->owners.at[index].b;
    const abut_body body = abut_model_body(model, element);
    if (abut_model_is_absent(model, element) || abut_body_is(body, work->ignored) ||
        abut_body_is((abut_body){body.state, ABUT_NONE}, work->ignored))
        return;
    const abut_box *box = &own->boxes.at[index];
    double size = 0;
    for (uint32_t k = 0; k < (model->shape->planar ? 2U : 3U); k++)
        size = abut_max(size, (double)box->high[k] - (double)box->low[k]);
    ray_span span = clip(work->span, box);
    span.begin = abut_max(0, span.begin - RUN_UP * size);
    span.end += RUN_UP * size;
    abut_vec3 normal = abut_zero();
    const double distance = strike_element(own, model, element, &span, size, &normal);
    if (distance > work->span.end || distance >= work->strike->distance)
        return;
    work->span.end = distance;
    *work->strike =
        (abut_strike){model, element, body, distance, abut_madd(span.from, distance, span.direction), normal};
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static void descend(casting *work, uint32_t depth, size_t index)
{
    const abut_tree *tree = &work->scene->host->queries.tree;
    if (depth == tree->levels) {
        try_element(work, tree->order[index]);
        return;
    }
    struct {
        double begin;
        size_t index;
    } met[ABUT_TREE_WIDTH];
    size_t count = 0;
    const size_t width = abut_tree_width(tree, depth + 1);
    for (size_t child = index * ABUT_TREE_WIDTH; child < (index + 1) * ABUT_TREE_WIDTH && child < width; child++) {
        const abut_box box = abut_tree_box(tree, depth + 1, child);
        const ray_span within = clip(work->span, &box);
        if (within.begin > within.end)
            continue;
        size_t k = count++;
        for (; k > 0 && met[k - 1].begin > within.begin; k--)
            met[k] = met[k - 1];
        met[k].begin = within.begin;
        met[k].index = child;
    }
    for (size_t k = 0; k < count && met[k].begin <= work->span.end; k++)
        descend(work, depth + 1, met[k].index);
}

static void cast(void *data)
{
    casting *work = data;
    host_settle(work->scene);
    if (!work->scene->host->queries.fitted)
        fit_tree(work->scene);
    if (work->scene->host->queries.boxes.count > 0)
        descend(work, 0, 0);
}

abut_status abut_scene_cast(abut_scene *scene, abut_ray ray, abut_strike *strike)
{
    *strike = (abut_strike){.distance = HUGE_VAL};
    if (host_check(scene) != ABUT_OK)
        return ABUT_ERR_INPUT;
    if (!(abut_length(ray.from) <= ABUT_MAX_LENGTH) || !isnormal(abut_square(ray.direction)) || !(ray.reach >= 0))
        return host_refuse(scene, "this ray is not finite, has no direction or has a reach below 0; correct it");
    const ray_span whole = {ray.from, abut_scale(1 / abut_length(ray.direction), ray.direction), 0,
                            ray.reach > 0 ? ray.reach : HUGE_VAL};
    return abut_scene_call(scene, cast, &(casting){scene, whole, body_with_shapes(scene, ray.ignored), strike});
}
