/* Gives a body on flush obstacles the contact points that it would have on one piece, for a loop that puts a spring at
 * each. With the ghosts gone, every normal is right, but two pieces may still report the same point, and each reports
 * where the body's face crosses its border. Those points would add springs that come and go as the body moves. */
#include "collision/obstacles.h"

#include <abut/neighbours.h>

/* The cosine above which two contacts are on one floor. */
#define SAME_FLOOR (1 - 1e-6)
/* Gaps within this fraction of the floor's tolerance are equal. */
#define SAME_GAP 1e-3

/* A contact between a body and an obstacle, with the obstacle first. */
typedef struct support_point {
    obstacle ground;
    floor_plane floor; /* tangent to the obstacle */
    abut_vec3 on_body;
    double gap;
    bool is_inner; /* it is there only because the floor is in pieces */
    bool is_dropped;
} support_point;

/* Whether a point of a convex body is its lowest, or a corner of its lowest face. */
static bool is_corner(const abut_model *body, uint32_t element, const support_point *at)
{
    const abut_vec3 down = abut_neg(at->floor.normal);
    const abut_convex solid = abut_convex_make(body, element, at->on_body);
    const abut_vec3 core = abut_scale(solid.radius, at->floor.normal);
    bool found = abut_distance(abut_convex_support(&solid, down), core) <= at->floor.tolerance;
    abut_vec3 corners[ABUT_FACE_CORNERS];
    const uint32_t count = body->shape->face && !found
                               ? body->shape->face(body, element, abut_apply_transposed(solid.axes, down), corners)
                               : 0;
    for (uint32_t k = 0; k < count && !found; k++)
        found = abut_distance(abut_add(solid.offset, abut_apply(solid.axes, corners[k])), core) <= at->floor.tolerance;
    return found;
}

/* Whether the floor continues in every direction from `floor->point`. */
static bool is_surrounded(const surroundings *near, const floor_plane *floor, bool planar)
{
    const abut_vec3 axis = planar || fabs(floor->normal.z) < 0.5 ? abut_vec(0, 0, 1) : abut_vec(1, 0, 0);
    const abut_vec3 along = abut_cross(floor->normal, axis), across = abut_cross(floor->normal, along);
    const abut_vec3 directions[] = {along, abut_neg(along), across, abut_neg(across)};
    bool held = true;
    for (size_t k = 0; k < (planar ? 2 : ABUT_COUNT(directions)) && held; k++)
        held = surroundings_contain(near, floor, floor_beside(floor, floor->point, directions[k]));
    return held;
}

static support_point point_of(const abut_contact *contact)
{
    if (abut_model_is_obstacle(contact->b, contact->j))
        return (support_point){{contact->b, contact->j},
                               {contact->on_b, abut_neg(contact->normal), floor_tolerance(contact->a, contact->on_b)},
                               contact->on_a,
                               contact->gap};
    return (support_point){{contact->a, contact->i},
                           {contact->on_a, contact->normal, floor_tolerance(contact->b, contact->on_a)},
                           contact->on_b,
                           contact->gap};
}

/* Whether another point on the same floor is at least as deep, and stands in for this one. */
static bool is_redundant(const support_point *points, size_t count, const support_point *point)
{
    const double tolerance = point->floor.tolerance;
    for (const support_point *other = points; other < points + count; other++) {
        if (other == point || other->is_dropped || other->gap > point->gap + SAME_GAP * tolerance ||
            abut_dot(other->floor.normal, point->floor.normal) < SAME_FLOOR ||
            fabs(floor_height(&point->floor, other->floor.point)) > 2 * tolerance)
            continue;
        if (point->is_inner && !other->is_inner)
            return true;
        if (point->is_inner == other->is_inner && !is_same_obstacle(other->ground, point->ground) &&
            abut_distance(other->on_body, point->on_body) <= 2 * tolerance)
            return true;
    }
    return false;
}

abut_contact *abut_contacts_weld(const abut_scene *scene, const abut_contact *contacts, size_t *count)
{
    surroundings near = {scene->pipeline, ABUT_SCRATCH(obstacle, *count)};
    for (size_t k = 0; k < *count; k++)
        surroundings_add(&near, point_of(&contacts[k]).ground);
    abut_contact *welded = ghosts_replace(scene->pipeline, contacts, count);
    if (*count < 2 || (near.count == 1 && !near.at->model->shape->mesh))
        return welded;

    const bool on_b = abut_model_is_obstacle(welded->b, welded->j);
    const abut_model *body = on_b ? welded->a : welded->b;
    const bool convex = body->shape->support && !body->shape->mesh, planar = body->shape->planar || body->state->planar;
    support_point *points = ABUT_SCRATCH(support_point, *count);
    for (size_t k = 0; k < *count; k++) {
        points[k] = point_of(&welded[k]);
        points[k].is_inner = convex && !is_corner(body, on_b ? welded->i : welded->j, &points[k]) &&
                             is_surrounded(&near, &points[k].floor, planar);
    }
    for (size_t k = *count; k-- > 0;)
        points[k].is_dropped = is_redundant(points, *count, &points[k]);
    size_t kept = 0;
    for (size_t k = 0; k < *count; k++)
        if (!points[k].is_dropped)
            welded[kept++] = welded[k];
    *count = kept;
    return welded;
}
