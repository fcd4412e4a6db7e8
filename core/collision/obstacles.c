/* Whether obstacles that share no points make one surface. */
#include "collision/obstacles.h"

#include <abut/closest.h>
#include <abut/convex.h>

/* The slope by which a plane may be in error. */
#define PLANE_ERROR 1e-7

static bool is_convex(obstacle own)
{
    return own.model->shape->support && !own.model->outwards;
}

/* The signed distance of a point, or infinity if the shape cannot tell. */
static double distance_from(obstacle own, abut_vec3 point)
{
    const abut_shape *shape = own.model->shape;
    if (own.model->outwards)
        return abut_dot(abut_sub(point, abut_model_point(own.model, own.element, 0)), own.model->outwards[own.element]);
    const abut_convex placed = abut_convex_make(own.model, own.element, point);
    abut_vec3 normal;
    if (shape->support || shape->distance)
        return abut_convex_distance(&placed, abut_zero(), &normal) - placed.radius;
    return shape->clearance
               ? shape->clearance(own.model, own.element, abut_apply_transposed(placed.axes, abut_neg(placed.offset)))
               : HUGE_VAL;
}

/* From a point to the furthest point of a convex obstacle along a unit direction. */
static abut_vec3 way_to_summit(obstacle own, abut_vec3 point, abut_vec3 direction)
{
    const abut_convex placed = abut_convex_make(own.model, own.element, point);
    return abut_madd(abut_convex_support(&placed, direction), placed.radius, direction);
}

bool obstacle_face(obstacle own, abut_vec3 direction, floor_plane *floor)
{
    if (!is_convex(own) || !own.model->shape->face)
        return false;
    const abut_convex placed = abut_convex_make(own.model, own.element, abut_zero());
    abut_vec3 corners[ABUT_FACE_CORNERS], area = abut_zero();
    const uint32_t count =
        own.model->shape->face(own.model, own.element, abut_apply_transposed(placed.axes, direction), corners);
    for (uint32_t k = 2; k < count; k++)
        area = abut_add(area, abut_cross(abut_sub(corners[k - 1], corners[0]), abut_sub(corners[k], corners[0])));
    if (!(abut_square(area) > 0))
        return false;
    const abut_vec3 normal = abut_unit(abut_apply(placed.axes, area));
    floor->normal = abut_dot(normal, direction) < 0 ? abut_neg(normal) : normal;
    const abut_vec3 corner = abut_add(placed.offset, abut_apply(placed.axes, corners[0]));
    floor->point = abut_madd(floor->point, floor_height(floor, corner) + placed.radius, floor->normal);
    return true;
}

bool obstacle_holds(obstacle own, const floor_plane *floor, abut_vec3 point)
{
    return distance_from(own, point) <= floor->tolerance;
}

bool obstacle_is_flush(obstacle own, const floor_plane *floor, abut_vec3 point, abut_vec3 outwards)
{
    if (own.model->outwards)
        return false;
    if (is_convex(own)) {
        const abut_vec3 way = way_to_summit(own, floor->point, floor->normal);
        return fabs(abut_dot(way, floor->normal)) <= floor->tolerance + PLANE_ERROR * abut_length(way);
    }
    const abut_vec3 behind = floor_beside(floor, point, abut_neg(outwards));
    const double above = FLOOR_PROBE * floor->tolerance;
    return fabs(distance_from(own, behind)) <= floor->tolerance &&
           distance_from(own, abut_madd(behind, above, floor->normal)) >= above - floor->tolerance;
}

/* A search among the surroundings for an obstacle that holds a point. */
typedef struct search {
    const floor_plane *floor;
    abut_vec3 point;
    const abut_vec3 *outwards; /* unless it is NULL, the obstacle must rise this way */
    double slope;
    const obstacle *except; /* or NULL */
    const abut_model *mesh; /* the one that is being searched */
    bool found;
} search;

static bool rises(obstacle own, const search *wanted)
{
    if (!is_convex(own))
        return obstacle_holds(own, wanted->floor, floor_beside(wanted->floor, wanted->point, *wanted->outwards));
    const abut_vec3 way = way_to_summit(own, wanted->point, *wanted->outwards);
    return abut_dot(way, *wanted->outwards) > wanted->slope * abut_length(way);
}

static void try_obstacle(search *wanted, obstacle own)
{
    if (wanted->found || (wanted->except && is_same_obstacle(own, *wanted->except)))
        return;
    wanted->found = (!wanted->outwards || rises(own, wanted)) && obstacle_holds(own, wanted->floor, wanted->point);
}

static void try_elements(void *data, const abut_overlap *overlaps, size_t count)
{
    search *wanted = data;
    for (size_t k = 0; k < count; k++)
        try_obstacle(wanted, (obstacle){wanted->mesh, overlaps[k].b});
}

static bool find(const surroundings *near, search *wanted)
{
    const abut_component *stage = near->stages->narrow;
    const abut_narrow_phase *narrow = stage->type->functions;
    const abut_box box = abut_box_make(wanted->point, wanted->point, wanted->floor->tolerance);
    for (const obstacle *own = near->at; own < near->at + near->count && !wanted->found; own++) {
        wanted->mesh = own->model;
        if (wanted->mesh->shape->mesh)
            narrow->query(stage->self, own->model, &box, 0, try_elements, wanted);
        else
            try_obstacle(wanted, *own);
    }
    return wanted->found;
}

void surroundings_add(surroundings *near, obstacle own)
{
    const obstacle whole = {own.model, own.model->shape->mesh ? 0 : own.element};
    if (near->count == 0 || !is_same_obstacle(whole, near->at[near->count - 1]))
        near->at[near->count++] = whole;
}

bool surroundings_hold(const surroundings *near, const floor_plane *floor, abut_vec3 point)
{
    return find(near, &(search){.floor = floor, .point = point});
}

bool surroundings_hide(const surroundings *near, obstacle own, const floor_plane *floor, abut_vec3 point,
                       abut_vec3 outwards, double slope)
{
    return find(near, &(search){.floor = floor, .point = point, .outwards = &outwards, .slope = slope, .except = &own});
}
