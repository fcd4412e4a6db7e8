/* Finds meshes that touch or intersect, with exact predicates. */
#include "collision/pipeline.h"

#include <abut/exact.h>

typedef struct surface {
    const abut_model *model;
    abut_tree tree;
} surface;

typedef struct tally {
    const abut_model *a, *b; /* a has triangles */
    size_t count;
    abut_overlap first;
} tally;

static bool has_corner(const abut_model *model, uint32_t i, uint32_t point)
{
    bool has = false;
    for (uint32_t k = 0; k < model->arity; k++)
        has |= abut_model_vertex(model, i, k) == point;
    return has;
}

/* Elements that share a vertex intersect only where the opposite edge of one meets the other. */
static bool elements_meet(const abut_model *a, uint32_t i, const abut_model *b, uint32_t j)
{
    abut_vec3 p[3], q[3];
    uint32_t shared = 0, of_a = 0, of_b = 0;
    for (uint32_t k = 0; k < 3; k++) {
        p[k] = abut_model_point(a, i, k);
        q[k] = abut_model_point(b, j, k % b->arity);
        const bool in_b = a->state == b->state && has_corner(b, j, abut_model_vertex(a, i, k));
        shared += in_b;
        of_a = in_b ? k : of_a;
    }
    if (shared == 0)
        return !abut_pair_is_excluded(a, i, b, j) && abut_triangles_meet(p, q);
    while (abut_model_vertex(b, j, of_b) != abut_model_vertex(a, i, of_a))
        of_b++;
    return shared == 1 && b->arity == 3 && abut_model_frame(a, i) == ABUT_NONE && !abut_model_is_absent(a, i) &&
           (abut_segment_meets_triangle(p[(of_a + 1) % 3], p[(of_a + 2) % 3], q) ||
            abut_segment_meets_triangle(q[(of_b + 1) % 3], q[(of_b + 2) % 3], p));
}

static bool is_inner(const abut_model *model, uint32_t element)
{
    return model->owns && model->owns[element] & ABUT_INNER_FACE;
}

static void test_overlaps(void *data, const abut_overlap *overlaps, size_t count)
{
    tally *sum = data;
    for (const abut_overlap *pair = overlaps; pair < overlaps + count; pair++)
        if (!is_inner(sum->a, pair->a) && !is_inner(sum->b, pair->b) &&
            elements_meet(sum->a, pair->a, sum->b, pair->b) && sum->count++ == 0)
            sum->first = *pair;
}

static size_t count_between(const pipeline *stages, const surface *a, const surface *b, bool warn)
{
    tally sum = {a->model, b->model};
    const bool covered = b->model->cover && abut_models_may_collide(a->model, b->model->cover);
    if (!covered && abut_models_may_collide(a->model, b->model) && abut_box_overlaps(&a->tree.bounds, &b->tree.bounds))
        abut_tree_overlaps(&a->tree, 0, a->tree.leaves, &b->tree, test_overlaps, &sum);
    if (sum.count == 0 || !warn)
        return sum.count;
    const abut_vec3 near = abut_model_point(sum.a, sum.first.a, 0);
    abut_warn(sum.a->component, NULL,
              "it touches or crosses %s in %zu place%s, such as its element %u with element %u near (%g, %g, %g); %s",
              a == b ? "itself" : abut_path(sum.b->component), sum.count, sum.count == 1 ? "" : "s", sum.first.a,
              sum.first.b, near.x, near.y, near.z,
              stages->ccd        ? "continuous detection cannot part those, so start them apart"
              : stages->detector ? "they will come no further in, but may stay crossed unless they start apart"
                                 : "contacts may hold them so, unless they start apart");
    return sum.count;
}

size_t crossings_count(const pipeline *stages, bool warn)
{
    ABUT_ARRAY(surface) all = {0};
    for (size_t m = 0; m < stages->models.count; m++) {
        const abut_model *model = stages->models.at[m];
        if (!model->shape->mesh || model->proxy_count == 0 || model->arity < 2 || model->arity > 3 ||
            model->state->rigid)
            continue;
        abut_box *boxes = ABUT_NEW(abut_box, model->count);
        abut_model_bounds(model, boxes);
        ABUT_PUSH(all, (surface){model});
        abut_tree_update(&all.at[all.count - 1].tree, boxes, model->count);
        abut_free(boxes);
    }
    size_t count = 0;
    for (size_t a = 0; a < all.count; a++)
        for (size_t b = 0; b < all.count && all.at[a].model->arity == 3; b++)
            count += b >= a || all.at[b].model->arity == 2 ? count_between(stages, &all.at[a], &all.at[b], warn) : 0;
    for (size_t k = 0; k < all.count; k++)
        abut_tree_free(&all.at[k].tree);
    abut_free(all.at);
    return count;
}
