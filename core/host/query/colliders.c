/* Sorts the elements of models into colliders, finds those of a body, and places them. */
#include "host/query/proximity.h"

/* Whether a model is one of plain points, lines or triangles. The elements of any other are measured as solids. */
static bool model_is_simplicial(const abut_model *model)
{
    const char *name = model->shape->name;
    return model->shape->mesh && !model->radius && !model->state->rigid &&
           (strcmp(name, "Triangle") == 0 || strcmp(name, "Line") == 0 || strcmp(name, "Point") == 0);
}

/* The corners and sides of the triangles that stand for a model's points or lines. */
static abut_hash_map covered_parts(const abut_model *model)
{
    abut_hash_map parts = {0};
    const abut_model *cover = model->cover;
    for (uint32_t t = 0; cover && cover->proxy_count > 0 && t < cover->count; t++)
        for (uint32_t k = 0; k < 3; k++)
            abut_hash_map_add(
                &parts,
                abut_unordered(abut_model_vertex(cover, t, k), abut_model_vertex(cover, t, (k + model->arity - 1) % 3)),
                t);
    return parts;
}

/* Copies a piece's points from the world. Returns whether any has moved. */
static bool copy_points(mesh_piece *piece, const abut_state *state)
{
    bool moved = false;
    for (size_t k = 0; k < piece->vertices.count; k++) {
        const abut_vec3 now = state->x[piece->vertices.at[k]], before = piece->tree.points.at[k];
        moved |= (now.x != before.x) | (now.y != before.y) | (now.z != before.z);
        piece->tree.points.at[k] = now;
    }
    return moved;
}

/* Makes a piece of elements that are keyed by their frame. Its tree is started when it is first placed. */
static mesh_piece *make_piece(const abut_model *model, const abut_keyed *elements, size_t count)
{
    mesh_piece *piece = ABUT_NEW(mesh_piece, 1);
    const abut_map *map = &model->state->mapping.map;
    abut_hash_map point_of = {0};
    ABUT_RESIZE(piece->tree.items, count);
    for (size_t e = 0; e < count; e++) {
        obb_item *item = &piece->tree.items.at[e];
        item->label = elements[e].first;
        for (uint32_t k = 0; k < 3; k++) {
            const uint32_t vertex = abut_model_vertex(model, item->label, k < model->arity ? k : model->arity - 1);
            item->corners[k] = abut_hash_map_add(&point_of, vertex, (uint32_t)piece->vertices.count);
            if (item->corners[k] < piece->vertices.count)
                continue;
            ABUT_PUSH(piece->vertices, vertex);
            ABUT_PUSH(piece->tree.points, elements->key == ABUT_NONE ? abut_zero() : map->local[map->start[vertex]]);
        }
    }
    abut_hash_map_free(&point_of);
    return piece;
}

static colliders make_colliders(const abut_model *model)
{
    const size_t mark = abut_scratch_mark();
    const bool simplicial = model_is_simplicial(model);
    abut_hash_map covered = simplicial ? covered_parts(model) : (abut_hash_map){0};
    abut_keyed *elements = ABUT_SCRATCH(abut_keyed, model->count);
    size_t count = 0;
    for (uint32_t e = 0; e < model->count; e++) {
        const uint64_t ends =
            abut_unordered(abut_model_vertex(model, e, 0), abut_model_vertex(model, e, model->arity - 1));
        if (abut_hash_map_get(&covered, ends) == ABUT_NONE)
            elements[count++] = (abut_keyed){abut_model_body(model, e).index, e};
    }
    abut_hash_map_free(&covered);
    abut_sort(elements, count);
    colliders list = {0};
    ABUT_RESERVE(list, 1);
    for (size_t begin = 0, end = 1; begin < count; begin = end++) {
        while (simplicial && end < count && elements[end].key == elements[begin].key)
            end++;
        mesh_piece *piece = simplicial ? make_piece(model, elements + begin, end - begin) : NULL;
        ABUT_PUSH(list, (collider){model, piece, elements[begin].first, (uint32_t)elements[begin].key});
    }
    abut_scratch_release(mark);
    return list;
}

const colliders *colliders_of_model(abut_scene *scene, const abut_model *model)
{
    queries *cache = &scene->host->queries;
    ABUT_RESIZE(cache->of_model, scene->pipeline->models.count);
    if (!cache->of_model.at[model->index].at)
        cache->of_model.at[model->index] = make_colliders(model);
    return &cache->of_model.at[model->index];
}

/* The first collider whose point is not below this one. */
static size_t first_at(const colliders *sorted, uint32_t point)
{
    size_t low = 0, high = sorted->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (sorted->at[middle].point < point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void colliders_add(abut_scene *scene, colliders *list, const collider *object)
{
    if (abut_model_is_absent(object->model, object->element))
        return;
    ABUT_PUSH(*list, *object);
    collider_place(scene, &list->at[list->count - 1]);
}

void colliders_place_body(abut_scene *scene, abut_body body, colliders *list)
{
    const family *fam = family_of(scene, body);
    const bool whole = body.index == ABUT_NONE || fam->deforms;
    list->count = 0;
    for (const abut_model *model = fam->first_model; model; model = record_of(model->component)->next_model) {
        if (model->proxy_count == 0)
            continue;
        if (!model->vertices && !model->shape->mesh && model->state == abut_state_authored(fam->root)) {
            for (uint32_t e = whole ? 0 : body.index; e < model->count && (whole || e == body.index); e++)
                colliders_add(scene, list, &(collider){model, NULL, e, e});
            continue;
        }
        const colliders *sorted = colliders_of_model(scene, model);
        for (size_t k = whole ? 0 : first_at(sorted, body.index);
             k < sorted->count && (whole || sorted->at[k].point == body.index); k++)
            colliders_add(scene, list, &sorted->at[k]);
    }
}

/* Starts the tree of a piece that deforms anew, if its points have moved. */
static void refresh(queries *cache, const abut_model *model, mesh_piece *piece)
{
    const uint64_t stamp = (model->moving ? cache->epoch : 0) + record_of(model->state->root->component)->family->moves;
    const bool started = piece->tree.nodes.count > 0;
    if (started && piece->stamp == stamp)
        return;
    if (abut_is_mapped(model->state))
        followers_update(cache);
    if (copy_points(piece, model->state) || !started)
        obb_tree_reset(&piece->tree);
    piece->stamp = stamp;
}

void collider_place(abut_scene *scene, collider *object)
{
    queries *cache = &scene->host->queries;
    const abut_model *model = object->model;
    if (!object->mesh) {
        if (abut_is_mapped(model->state))
            followers_update(cache);
        ABUT_RESERVE(cache->spare, (size_t)object->element + 1);
        bounds_of_element(model, object->element, cache->spare.at);
        object->box = cache->spare.at[object->element];
    } else if (object->point == ABUT_NONE) {
        refresh(cache, model, object->mesh);
        object->frame = (transform){abut_mat_uniform(1)};
    } else {
        if (object->mesh->tree.nodes.count == 0)
            obb_tree_reset(&object->mesh->tree);
        const abut_state *root = model->state->root;
        object->frame = (transform){abut_mat_rotation(root->q[object->point]), root->x[object->point]};
    }
}

abut_box collider_box(const collider *object)
{
    if (!object->mesh)
        return object->box;
    const obb box = obb_moved(&object->frame, &object->mesh->tree.nodes.at[0].box);
    return abut_box_rotated(box.frame.origin, box.frame.axes, abut_zero(), box.half, 0);
}

double collider_size(const collider *object)
{
    if (object->mesh)
        return object->mesh->tree.size;
    return object->model->outwards ? HUGE_VAL : abut_length(obb_of_box(&object->box).half);
}

double collider_arm(const collider *object, const approach *motion)
{
    if (!object->mesh && abut_model_is_ball(object->model, object->element))
        return abut_distance(abut_model_point(object->model, object->element, 0), motion->pivot);
    const obb box =
        object->mesh ? obb_moved(&object->frame, &object->mesh->tree.nodes.at[0].box) : obb_of_box(&object->box);
    return approach_box_arm(motion, &box);
}

static void free_colliders(colliders *list)
{
    for (size_t k = 0; k < list->count && list->at[k].mesh; k++) {
        obb_tree_free(&list->at[k].mesh->tree);
        abut_free(list->at[k].mesh->vertices.at);
        abut_free(list->at[k].mesh);
    }
    abut_free(list->at);
    *list = (colliders){0};
}

void queries_forget(queries *cache)
{
    queries_invalidate(cache);
    cache->edition++;
    for (; cache->of_model.count > 0; cache->of_model.count--)
        free_colliders(&cache->of_model.at[cache->of_model.count - 1]);
    cache->followers.count = cache->stale.count = 0;
    cache->has_followers = false;
    abut_hash_map_free(&cache->follower_of);
    for (; cache->bvhs.count > 0; cache->bvhs.count--) {
        abut_bvh *bvh = &cache->bvhs.at[cache->bvhs.count - 1];
        abut_surface_free(&bvh->of);
        abut_bvh_free(bvh);
    }
    abut_hash_map_free(&cache->bvh_of);
}
