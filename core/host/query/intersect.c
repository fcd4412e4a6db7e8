/* Signed distances at any range from a pair's intersector, which is run with a growing alarm distance until it finds a
 * hit. */
#include "host/query/proximity.h"

/* Fractions of the pair's size: by which the first alarm distance exceeds the gap between the boxes, and by which the
 * last exceeds the range of the query, so that shapes which just touch are found. */
#define FIRST_MARGIN 0.03
#define LAST_MARGIN 1e-9

typedef struct intersection {
    obb_search base; /* among the elements of a, if it is a mesh */
    const collider_pair *pair;
    obb solid;          /* b's box, in the frame of that mesh */
    abut_convex placed; /* b, about the origin of that frame */
    double slack;       /* m: elements are tried although they are this much further than the alarm distance */
    double alarm;
    abut_contact best;
} intersection;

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

bool intersectors_prepare(abut_scene *scene)
{
    queries *cache = &scene->host->queries;
    edits_apply(scene);
    followers_find(scene);
    cache->method = cache->method ? cache->method : find_method(scene);
    if (!cache->method)
        return false;
    const size_t shapes = scene->pipeline->shapes.count;
    if (!cache->cells || cache->shape_count != shapes) {
        abut_cell *cells = pipeline_map(scene, cache->method, shapes);
        abut_free(cache->cells);
        cache->cells = cells;
        cache->shape_count = shapes;
    }
    cache->hits.method = cache->method->self;
    return true;
}

static const abut_cell *cell_for(const abut_scene *scene, const abut_model *a, const abut_model *b)
{
    return &scene->host->queries.cells[a->shape_id * scene->pipeline->shapes.count + b->shape_id];
}

bool intersectors_serve(abut_scene *scene, const abut_model *a, const abut_model *b)
{
    if (a->outwards && b->outwards)
        return false;
    const abut_intersector *intersector = cell_for(scene, a, b)->intersector;
    if (intersector && intersector->collide)
        return true;
    return abut_error(b->component, NULL,
                      "its distance from %s cannot be found, since no intersector serves %s and %s; `abut pairs` shows "
                      "those that there are",
                      abut_path(a->component), b->shape->name, a->shape->name);
}

/* Runs the intersector on b and one element of a, and keeps the deepest hit. Each hit lowers the alarm distance. */
static void collide(intersection *search, uint32_t i)
{
    queries *cache = &search->pair->scene->host->queries;
    const abut_model *a = search->pair->a->model, *b = search->pair->b->model;
    const uint32_t j = search->pair->b->element;
    if (abut_pair_is_internal(a, i, b, j))
        return;
    const bool swap = a->shape_id == b->shape_id ? a->index < b->index : cell_for(search->pair->scene, a, b)->swapped;
    const abut_pair pair = swap ? (abut_pair){b, a, j, i} : (abut_pair){a, b, i, j};
    abut_method *method = cache->method->self;
    const double saved = method->alarm;
    method->alarm = search->alarm;
    cache->hits.found.count = 0;
    cell_for(search->pair->scene, pair.a, pair.b)->intersector->collide(&pair, 1, &cache->hits);
    method->alarm = saved;
    for (size_t k = 0; k < cache->hits.found.count; k++) {
        const abut_hit *hit = &cache->hits.found.at[k].hit;
        if (!(abut_hit_gap(hit) < search->best.gap))
            continue;
        const abut_contact found = {pair.a,
                                    pair.b,
                                    pair.i,
                                    pair.j,
                                    .gap = abut_hit_gap(hit),
                                    .on_a = hit->on_a,
                                    .on_b = hit->on_b,
                                    .normal = hit->normal};
        search->best = swap ? contact_reversed(&found) : found;
    }
    search->alarm = abut_clamp(search->best.gap, 0, search->alarm);
}

/* A depth may come from a triangle that is clear of the solid, so only other queries use the shape's own bound. */
static double bound_element(const obb_search *base, const obb *node, const obb *none)
{
    (void)none;
    const intersection *search = (const intersection *)base;
    const abut_convex *solid = &search->placed;
    const double bound = obb_distance(node, &search->solid, base->limit);
    if (bound > base->limit || !solid->shape->clearance || search->pair->kind == ABUT_SIGNED_DISTANCE)
        return bound;
    const abut_vec3 centre = abut_sub(abut_apply(search->pair->a->frame.axes, node->frame.origin), solid->offset);
    const double clearance =
        solid->shape->clearance(solid->model, solid->element, abut_apply_transposed(solid->axes, centre));
    return abut_max(bound, clearance - solid->radius - abut_length(node->half));
}

static void visit_element(obb_search *base, const obb_item *item, const obb_item *none, double bound)
{
    (void)none, (void)bound;
    intersection *search = (intersection *)base;
    collide(search, item->label);
    const bool done = search->best.gap <= 0 && search->pair->kind != ABUT_SIGNED_DISTANCE;
    base->limit = done ? -HUGE_VAL : search->alarm + search->slack;
}

static void collide_within(intersection *search, double alarm)
{
    search->alarm = alarm;
    search->base.limit = alarm + search->slack;
    if (search->base.a)
        obb_search_run(&search->base);
    else
        collide(search, search->pair->a->element);
}

static double size_of(const collider *object, const abut_box *box)
{
    double sum = 0;
    for (uint32_t k = 0; k < 3 && !object->model->outwards; k++)
        sum += (double)box->high[k] - (double)box->low[k];
    return sum;
}

/* The lowest point of a solid that has sunk may lie under a triangle that misses its box, so that case has slack. */
static void search_mesh(intersection *search, bool overlaps)
{
    const collider *mesh = search->pair->a;
    const obb box = obb_of_box(&search->pair->b->box);
    followers_update(&search->pair->scene->host->queries);
    search->base = (obb_search){.a = &mesh->mesh->tree, .bound = bound_element, .visit = visit_element};
    search->solid = (obb){transform_between(&mesh->frame, &box.frame), box.half};
    search->placed = abut_convex_make(search->pair->b->model, search->pair->b->element, mesh->frame.origin);
    search->slack = overlaps ? abut_length(box.half) / 2 : 0;
}

abut_contact intersector_measure(const collider_pair *pair, bool overlaps)
{
    const collider *a = pair->a, *b = pair->b;
    const abut_box box = collider_box(a);
    const double lower = box_gap(&box, &b->box), size = size_of(a, &box) + size_of(b, &b->box);
    if (lower > pair->within)
        return no_contact();
    intersection search = {.pair = pair, .best = no_contact()};
    if (a->mesh)
        search_mesh(&search, overlaps);
    const double apart = abut_distance(abut_model_point(a->model, a->element, 0),
                                       abut_model_point(b->model, b->element, 0)),
                 upper = 1.001 * abut_min(overlaps ? 0 : pair->within, size + apart) + LAST_MARGIN * size;
    double margin = FIRST_MARGIN * (size > 0 ? size : upper);
    for (bool going = true; going;) {
        collide_within(&search, abut_min(lower + margin, upper));
        going = !search.best.a && lower + margin < upper;
        margin *= 2;
    }
    return search.best.gap <= pair->within ? search.best : no_contact();
}
