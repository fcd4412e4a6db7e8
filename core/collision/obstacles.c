/* Geometric tests of whether obstacles that share no vertices form one surface. */
#include "collision/obstacles.h"

/* The slope by which a plane may be in error. */
#define PLANE_ERROR 1e-7

static bool is_convex(obstacle ground)
{
    return ground.model->shape->support && !ground.model->outwards;
}

/* The signed distance of a point, or infinity if the shape cannot tell. */
static double distance_from(obstacle ground, abut_vec3 point)
{
    const abut_shape *shape = ground.model->shape;
    if (ground.model->outwards)
        return abut_dot(abut_sub(point, abut_model_point(ground.model, ground.element, 0)),
                        abut_plane_normal(ground.model, ground.element));
    const abut_convex placed = abut_convex_make(ground.model, ground.element, point);
    abut_vec3 normal;
    if (shape->support || shape->distance)
        return abut_convex_distance(&placed, abut_zero(), &normal) - placed.radius;
    return shape->clearance ? shape->clearance(ground.model, ground.element,
                                               abut_apply_transposed(placed.axes, abut_neg(placed.offset)))
                            : HUGE_VAL;
}

/* The vector from `point` to a convex obstacle's support point along a unit direction. */
static abut_vec3 to_support(obstacle ground, abut_vec3 point, abut_vec3 direction)
{
    const abut_convex placed = abut_convex_make(ground.model, ground.element, point);
    return abut_madd(abut_convex_support(&placed, direction), placed.radius, direction);
}

bool obstacle_face(obstacle ground, abut_vec3 direction, floor_plane *floor)
{
    if (!is_convex(ground) || !ground.model->shape->face)
        return false;
    const abut_convex placed = abut_convex_make(ground.model, ground.element, abut_zero());
    abut_vec3 corners[ABUT_FACE_CORNERS], area = abut_zero();
    const uint32_t count =
        ground.model->shape->face(ground.model, ground.element, abut_apply_transposed(placed.axes, direction), corners);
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

bool obstacle_contains(obstacle ground, const floor_plane *floor, abut_vec3 point)
{
    return distance_from(ground, point) <= floor->tolerance;
}

bool obstacle_is_flush(obstacle ground, const floor_plane *floor, abut_vec3 point, abut_vec3 outwards)
{
    if (ground.model->outwards)
        return false;
    if (is_convex(ground)) {
        const abut_vec3 reach = to_support(ground, floor->point, floor->normal);
        return fabs(abut_dot(reach, floor->normal)) <= floor->tolerance + PLANE_ERROR * abut_length(reach);
    }
    const abut_vec3 behind = floor_beside(floor, point, abut_neg(outwards));
    const double above = FLOOR_PROBE * floor->tolerance;
    return fabs(distance_from(ground, behind)) <= floor->tolerance &&
           distance_from(ground, abut_madd(behind, above, floor->normal)) >= above - floor->tolerance;
}

/* A search among the nearby obstacles for one that contains a point. */
typedef struct search {
    const floor_plane *floor;
    abut_vec3 point;
    const abut_vec3 *outwards; /* if not NULL, the obstacle must rise along it */
    double slope;
    const obstacle *except; /* or NULL */
    const abut_model *mesh; /* the one that is being searched */
    bool found;
} search;

static bool rises(obstacle ground, const search *probe)
{
    if (!is_convex(ground))
        return obstacle_contains(ground, probe->floor, floor_beside(probe->floor, probe->point, *probe->outwards));
    const abut_vec3 reach = to_support(ground, probe->point, *probe->outwards);
    return abut_dot(reach, *probe->outwards) > probe->slope * abut_length(reach);
}

static void try_obstacle(search *probe, obstacle ground)
{
    if (probe->found || (probe->except && is_same_obstacle(ground, *probe->except)))
        return;
    probe->found = (!probe->outwards || rises(ground, probe)) && obstacle_contains(ground, probe->floor, probe->point);
}

static void try_elements(void *data, const abut_overlap *overlaps, size_t count)
{
    search *probe = data;
    for (size_t k = 0; k < count; k++)
        try_obstacle(probe, (obstacle){probe->mesh, overlaps[k].b});
}

static bool find(const surroundings *near, search *probe)
{
    const abut_box box = abut_box_make(probe->point, probe->point, probe->floor->tolerance);
    for (const obstacle *ground = near->at; ground < near->at + near->count && !probe->found; ground++) {
        probe->mesh = ground->model;
        if (probe->mesh->shape->mesh)
            narrow_phase(near->stages)->query(near->stages->narrow->self, ground->model, &box, 0, try_elements, probe);
        else
            try_obstacle(probe, *ground);
    }
    return probe->found;
}

void surroundings_add(surroundings *near, obstacle ground)
{
    const obstacle whole = {ground.model, ground.model->shape->mesh ? 0 : ground.element};
    if (near->count == 0 || !is_same_obstacle(whole, near->at[near->count - 1]))
        near->at[near->count++] = whole;
}

bool surroundings_contain(const surroundings *near, const floor_plane *floor, abut_vec3 point)
{
    return find(near, &(search){.floor = floor, .point = point});
}

bool surroundings_hide(const surroundings *near, obstacle ground, const floor_plane *floor, abut_vec3 point,
                       abut_vec3 outwards, double slope)
{
    return find(near, &(search){floor, point, .outwards = &outwards, .slope = slope, .except = &ground});
}
