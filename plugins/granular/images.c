/* Finds the pairs of grains that meet across the domain's periodic sides. */
#include "grains.h"

enum { TASK_QUERIES = 256 };

/* The grains near a periodic side. */
typedef struct border {
    const grains *dem;
    ABUT_ARRAY(abut_box) boxes;
    ABUT_ARRAY(abut_pair) elements; /* only `a` and `i` are used */
    abut_tree tree;
    abut_pair_sink *sink;
    void *data;
} border;

typedef struct image_query {
    const border *near;
    uint32_t image;
} image_query;

static void pass_on(void *data, const abut_overlap *overlaps, size_t count)
{
    const image_query *task = data;
    const size_t mark = abut_scratch_mark();
    abut_pair *pairs = ABUT_SCRATCH(abut_pair, count);
    size_t kept = 0;
    for (const abut_overlap *given = overlaps; given < overlaps + count; given++) {
        const abut_pair *moved = &task->near->elements.at[given->a], *other = &task->near->elements.at[given->b];
        if (!abut_models_collide(other->a, moved->a) || abut_pair_is_excluded(other->a, other->i, moved->a, moved->i))
            continue;
        bool swap = moved->i < other->i;
        if (moved->a != other->a)
            abut_models_intersector(other->a, moved->a, &swap);
        pairs[kept++] = swap ? (abut_pair){moved->a, other->a, moved->i, other->i, image_opposite(task->image)}
                             : (abut_pair){other->a, moved->a, other->i, moved->i, task->image};
    }
    task->near->sink(task->near->data, pairs, kept);
    abut_scratch_release(mark);
}

static abut_box shifted(const abut_box *box, double4 shift)
{
    return abut_box_make(double4_vec(double4_widen(float4_load(box->low)) + shift),
                         double4_vec(double4_widen(float4_load(box->high)) + shift), 0);
}

/* Only images along periodic axes are searched, and of two opposite ones only the lower. */
static bool is_tried(const domain *self, uint32_t image)
{
    bool tried = image < image_opposite(image);
    for (uint32_t axis = 0; axis < 3; axis++, image /= 3)
        tried &= image % 3 == 0 || self->periodic[axis] > 0;
    return tried;
}

static void query_images(void *data, size_t begin, size_t end)
{
    const border *near = data;
    for (uint32_t image = 1; image < IMAGES; image++)
        for (size_t k = is_tried(near->dem->domain, image) ? begin : end; k < end; k++) {
            const abut_box box = shifted(&near->boxes.at[k], near->dem->shifts[image]);
            if (abut_box_overlaps(&box, &near->tree.bounds))
                abut_tree_query(&near->tree, &box, (uint32_t)k, pass_on, &(image_query){near, image});
        }
}

static bool is_near_a_side(const domain *self, const abut_box *box, const abut_box *whole)
{
    bool near = false;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double width = (self->high[axis] - self->low[axis]) * (1 - 1e-6);
        near |= self->periodic[axis] > 0 && ((double)box->low[axis] + width <= (double)whole->high[axis] ||
                                             (double)box->high[axis] - width >= (double)whole->low[axis]);
    }
    return near;
}

void images_neighbours(const grains *dem, abut_pair_sink *sink, void *data)
{
    border near = {dem, .sink = sink, data};
    abut_box whole = abut_box_empty();
    for (uint32_t pass = 0; pass < 2 && double4_sum3(dem->domain->periodic) > 0; pass++)
        for (size_t m = 0; m < dem->model_count; m++)
            for (uint32_t e = 0, end = is_grains(dem, dem->models[m]) ? (uint32_t)dem->models[m]->count : 0; e < end;
                 e++) {
                const abut_box *box = &dem->models[m]->boxes[e];
                if (abut_model_is_absent(dem->models[m], e))
                    continue;
                whole = abut_box_join(&whole, box);
                if (pass == 1 && is_near_a_side(dem->domain, box, &whole)) {
                    ABUT_PUSH(near.boxes, *box);
                    ABUT_PUSH(near.elements, (abut_pair){dem->models[m], .i = e});
                }
            }
    if (near.boxes.count == 0)
        return;
    abut_tree_update(&near.tree, near.boxes.at, near.boxes.count);
    abut_parallel_for(near.boxes.count, TASK_QUERIES, query_images, &near);
    abut_tree_free(&near.tree);
    FREE_ALL(near.boxes.at, near.elements.at);
}
