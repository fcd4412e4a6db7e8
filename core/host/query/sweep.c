/* Sweeps a body along a path by conservative advancement, which never steps over a hit, however thin the obstacle. */
#include "host/query/proximity.h"

/* A sweep that grazes an obstacle for this many steps is taken to hit it. */
enum { MAX_STEPS = 10000 };

/* A gap is a hit below this fraction of the smaller collider's size, plus the second fraction of the path's scale. */
#define TOLERANCE 1e-7
#define ROUNDING 1e-13

typedef struct path {
    abut_scene *scene;
    abut_body body;
    abut_quat first_turn;
    approach motion; /* at the start, with the whole path as the unit of time */
} path;

/* Puts the body and one of its colliders at a fraction of the path. */
static void advance(const path *way, collider *mover, double time)
{
    pose_suppose(way->scene, way->body,
                 (abut_pose){abut_madd(way->motion.pivot, time, way->motion.velocity),
                             abut_quat_advance(way->first_turn, abut_scale(time, way->motion.spin))});
    collider_place(way->scene, mover);
}

static double tolerance_of(const path *way, const collider *mover, const collider *obstacle)
{
    const double one = collider_size(mover), other = collider_size(obstacle);
    return TOLERANCE * abut_min(one, other) +
           ROUNDING * (abut_length(way->motion.pivot) + abut_length(way->motion.velocity) + one +
                       (other < HUGE_VAL ? other : 0));
}

/* The time of the pair's first hit, at which the mover is left; or infinity if that is after `limit`. */
static double first_hit(const path *way, collider *mover, const collider *obstacle, double limit)
{
    const collider_pair pair = {way->scene, mover, obstacle};
    approach motion = way->motion;
    double time = 0;
    advance(way, mover, 0);
    motion.tolerance = tolerance_of(way, mover, obstacle);
    for (uint32_t step = 0; step < MAX_STEPS; step++) {
        const double delay = pair_delay(&pair, &motion, limit - time);
        if (delay == 0)
            break;
        if (time == limit || delay == HUGE_VAL)
            return HUGE_VAL;
        time = abut_min(time + delay, limit);
        motion.pivot = abut_madd(way->motion.pivot, time, way->motion.velocity);
        advance(way, mover, time);
    }
    return time;
}

/* A box around all that a placed collider passes through. */
static abut_box swept_box(const path *way, const collider *mover)
{
    const abut_box first = collider_box(mover);
    const obb box = obb_of_box(&first);
    const double swing = abut_min(abut_length(way->motion.spin), 2) * collider_arm(mover, &way->motion);
    const abut_vec3 end = abut_add(box.frame.origin, way->motion.velocity);
    return abut_box_make(abut_sub(abut_vec_min(box.frame.origin, end), box.half),
                         abut_add(abut_vec_max(box.frame.origin, end), box.half),
                         swing + TOLERANCE * collider_size(mover));
}

static path path_to(abut_scene *scene, abut_body body, abut_pose end)
{
    const abut_state *root = family_of(scene, body)->root;
    const abut_motion start = root_motion(root, body.index);
    const abut_vec3 spin = root->rigid
                               ? abut_quat_to_rotvec(abut_quat_mul(abut_quat_unit(end.q), abut_quat_inverse(start.q)))
                               : abut_zero();
    return (path){scene, body, start.q, {abut_sub(end.x, start.x), spin, start.x}};
}

double sweep_body(abut_scene *scene, abut_body a, abut_pose end, abut_body b, abut_contact *hit)
{
    colliders *movers = &scene->host->queries.sides[0], *obstacles = &scene->host->queries.sides[1];
    const path way = path_to(scene, a, end);
    const bool against_all = abut_body_is(b, abut_other_bodies());
    double first = HUGE_VAL;
    colliders_place_body(scene, a, movers);
    if (!against_all)
        colliders_place_body(scene, b, obstacles);
    for (collider *mover = movers->at; mover < movers->at + movers->count && first > 0; mover++) {
        advance(&way, mover, 0);
        const abut_box swept = swept_box(&way, mover);
        if (against_all)
            neighbours_find(scene, &swept, a, obstacles);
        for (size_t k = 0; k < obstacles->count && first > 0; k++) {
            const abut_box box = collider_box(&obstacles->at[k]);
            const double time = abut_box_overlaps(&swept, &box)
                                    ? first_hit(&way, mover, &obstacles->at[k], abut_min(first, 1))
                                    : HUGE_VAL;
            if (time >= first)
                continue;
            first = time;
            const abut_query_kind kind = time > 0 ? ABUT_CLEARANCE : ABUT_SIGNED_DISTANCE;
            if (hit)
                *hit = pair_measure(&(collider_pair){scene, mover, &obstacles->at[k], kind, HUGE_VAL});
        }
    }
    return first;
}
