/* Chooses the search that suits two colliders: two meshes, a mesh and a convex solid, or whatever an intersector
 * serves. */
#include "geometry/mesh_pair.h"
#include "host/query/proximity.h"

/* Below this many times the rounding, the closest points of two meshes give no normal. */
#define TOUCHING 1e3

static bool is_internal(const void *data, uint32_t i, uint32_t j)
{
    const collider_pair *pair = data;
    return abut_pair_is_internal(pair->a->model, i, pair->b->model, j);
}

static mesh_pair meshes_of(const collider_pair *pair)
{
    const bool related = pair->a->model->state->root == pair->b->model->state->root;
    return (mesh_pair){&pair->a->mesh->tree, &pair->b->mesh->tree, transform_between(&pair->a->frame, &pair->b->frame),
                       related ? is_internal : NULL, pair};
}

static abut_contact measure_meshes(const collider_pair *pair)
{
    const mesh_pair meshes = meshes_of(pair);
    mesh_contact found;
    if (pair->kind == ABUT_OVERLAP)
        return mesh_pair_crossings(&meshes, &found.items, 1) > 0
                   ? (abut_contact){pair->a->model, pair->b->model, found.items.a.label, found.items.b.label}
                   : no_contact();
    if (!mesh_pair_nearest(&meshes, pair->within, &found))
        return no_contact();
    /* No translation parts a mesh from itself. */
    if (pair->kind == ABUT_SIGNED_DISTANCE && meshes.a != meshes.b &&
        found.points.gap <= TOUCHING * (meshes.a->rounding + meshes.b->rounding)) {
        const mesh_contact deepest = mesh_pair_depth(&meshes);
        if (found.points.gap > 0)
            found.points.normal = deepest.points.normal;
        else
            found = deepest;
    }
    const transform *carrier = &pair->a->frame;
    return (abut_contact){.a = pair->a->model,
                          .b = pair->b->model,
                          .i = found.items.a.label,
                          .j = found.items.b.label,
                          .gap = found.points.gap,
                          .on_a = transform_apply(carrier, found.points.on_a),
                          .on_b = transform_apply(carrier, found.points.on_b),
                          .normal = abut_apply(carrier->axes, found.points.normal)};
}

static bool are_one_body(const collider *a, const collider *b)
{
    return a->point == b->point && a->point != ABUT_NONE && a->model->state->root == b->model->state->root;
}

static collider_pair reversed(const collider_pair *pair)
{
    return (collider_pair){pair->scene, pair->b, pair->a, pair->kind, pair->within};
}

/* For a pair whose b is a solid. */
static abut_contact measure_solid(const collider_pair *pair)
{
    if (!intersectors_serve(pair->scene, pair->a->model, pair->b->model))
        return no_contact();
    return pair->a->mesh && collider_is_convex(pair->b) ? mesh_solid_measure(pair) : intersector_measure(pair, false);
}

abut_contact pair_measure(const collider_pair *pair)
{
    if (are_one_body(pair->a, pair->b))
        return no_contact();
    if (!pair->b->mesh)
        return measure_solid(pair);
    if (pair->a->mesh)
        return measure_meshes(pair);
    const collider_pair other_way = reversed(pair);
    const abut_contact found = measure_solid(&other_way);
    return contact_reversed(&found);
}

void pair_measure_against(collider_pair *pair, const colliders *others, abut_contact *nearest)
{
    for (size_t k = 0; k < others->count && (nearest->gap > 0 || pair->kind == ABUT_SIGNED_DISTANCE); k++) {
        pair->b = &others->at[k];
        const abut_contact found = pair_measure(pair);
        if (found.gap < nearest->gap) {
            *nearest = found;
            pair->within = abut_max(0, found.gap);
        }
    }
}

/* The plane at the closest points parts two convex solids, or anything from a half-space. Other shapes may close their
 * gap in any direction. */
static double delay_by_distance(const collider_pair *pair, const approach *motion, double limit)
{
    const double arm = collider_arm(pair->a, motion),
                 speed = abut_length(motion->velocity) + arm * abut_length(motion->spin);
    const abut_contact nearest = pair_measure(
        &(collider_pair){pair->scene, pair->a, pair->b, ABUT_CLEARANCE, limit * speed + motion->tolerance});
    if (!nearest.a)
        return HUGE_VAL;
    if (pair->b->model->outwards || (collider_is_convex(pair->a) && collider_is_convex(pair->b)))
        return approach_delay(motion, (separating_axis){nearest.normal, nearest.gap}, arm);
    return approach_time(motion, nearest.gap, speed);
}

double pair_delay(const collider_pair *pair, const approach *motion, double limit)
{
    const collider *a = pair->a, *b = pair->b;
    if (are_one_body(a, b))
        return HUGE_VAL;
    if (a->mesh && b->mesh) {
        const mesh_pair meshes = meshes_of(pair);
        const approach local = approach_in(&a->frame, motion);
        return mesh_pair_delay(&meshes, &local, limit);
    }
    if (a->mesh && collider_is_convex(b))
        return mesh_solid_delay(pair, motion, true, limit);
    if (b->mesh && collider_is_convex(a)) {
        const collider_pair other_way = reversed(pair);
        return mesh_solid_delay(&other_way, motion, false, limit);
    }
    return delay_by_distance(pair, motion, limit);
}
