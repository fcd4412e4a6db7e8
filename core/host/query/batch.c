/* Checks a host's query, and answers it for each pair of bodies. */
#include "host/query/proximity.h"

/* m: where the search around a single point starts, and a range that holds every body. */
#define MIN_RANGE 1e-12
#define MAX_RANGE (4 * ABUT_MAX_LENGTH)

typedef struct request {
    abut_scene *scene;
    const abut_query *query;
    bool updates_mapped; /* the mapped states of all bodies that have been moved are to follow */
    size_t next;         /* the first pair that is not yet answered */
} request;

static bool is_others(abut_body body)
{
    return abut_body_is(body, abut_other_bodies());
}

/* The greatest gap, where the bodies start, at which a query may find something. */
static double range_of(const abut_query *query)
{
    if (query->kind == ABUT_OVERLAP)
        return 0;
    return query->within > 0 && query->kind != ABUT_SWEEP ? query->within : HUGE_VAL;
}

static void write_results(const abut_query *query, size_t k, double value, const abut_contact *contact)
{
    if (query->found)
        query->found[k] = value < HUGE_VAL;
    if (query->values)
        query->values[k] = value;
    if (query->contacts)
        query->contacts[k] = *contact;
}

/* Answers the next pairs for as long as they are plainly out of range. Returns whether any pair remains. */
static bool pass_distant(request *args)
{
    static const abut_contact none = {.gap = INFINITY};

    const double range = range_of(args->query);
    for (; args->next < args->query->count; args->next++) {
        if (range == HUGE_VAL || !balls_are_apart(args->scene, args->query, args->next, range))
            return true;
        write_results(args->query, args->next, HUGE_VAL, &none);
    }
    return false;
}

/* A box around a placed collider that holds everything within a distance of it. */
static abut_box box_around(const collider *object, double within)
{
    const abut_box own = collider_box(object);
    const obb box = obb_of_box(&own);
    return abut_box_make(abut_sub(box.frame.origin, box.half), abut_add(box.frame.origin, box.half),
                         abut_min(within, MAX_RANGE));
}

/* Searches ever wider, until the nearest contact is within the range that has been searched. */
static void measure_against_all(collider_pair *pair, abut_body own, abut_contact *nearest)
{
    colliders *others = &pair->scene->host->queries.sides[1];
    double range = abut_max(collider_size(pair->a), MIN_RANGE);
    for (bool going = true; going;) {
        range = abut_min(range, pair->within);
        const abut_box box = box_around(pair->a, range);
        neighbours_find(pair->scene, &box, own, others);
        pair_measure_against(pair, others, nearest);
        going = range < abut_min(pair->within, MAX_RANGE);
        range *= 4;
    }
}

static void measure_bodies(abut_scene *scene, const abut_query *query, abut_body a, abut_body b, abut_contact *nearest)
{
    colliders *sides = scene->host->queries.sides;
    collider_pair pair = {.scene = scene, .kind = query->kind, .within = range_of(query)};
    colliders_place_body(scene, a, &sides[0]);
    if (!is_others(b))
        colliders_place_body(scene, b, &sides[1]);
    for (size_t k = 0; k < sides[0].count; k++) {
        pair.a = &sides[0].at[k];
        if (is_others(b))
            measure_against_all(&pair, a, nearest);
        else
            pair_measure_against(&pair, &sides[1], nearest);
    }
    if (nearest->gap < 0 && query->kind != ABUT_SIGNED_DISTANCE) {
        nearest->gap = 0;
        nearest->on_b = nearest->on_a;
    }
}

static void answer_pair(abut_scene *scene, const abut_query *query, size_t k)
{
    const abut_body bodies[] = {body_at(&query->a, k), body_at(&query->b, k)};
    const abut_pose *const poses[] = {query->a.poses, query->b.poses};
    const bool moves[] = {poses[0] || query->kind == ABUT_SWEEP, poses[1] != NULL};
    abut_pose saved[2];
    if (is_others(bodies[1]))
        neighbours_index(scene);
    for (uint32_t side = 0; side < 2; side++) {
        if (range_of(query) < HUGE_VAL)
            ball_find(scene, bodies[side]);
        if (moves[side])
            saved[side] = pose_save(scene, bodies[side]);
        if (poses[side])
            pose_suppose(scene, bodies[side], poses[side][k]);
    }
    abut_contact contact = no_contact();
    double value = HUGE_VAL;
    if (query->kind == ABUT_SWEEP) {
        value = sweep_body(scene, bodies[0], query->ends[k], bodies[1], query->contacts ? &contact : NULL);
    } else {
        measure_bodies(scene, query, bodies[0], bodies[1], &contact);
        value = contact.gap;
    }
    for (uint32_t side = 0; side < 2; side++)
        if (moves[side])
            pose_restore(scene, bodies[side], saved[side]);
    write_results(query, k, value, &contact);
}

static void answer(void *data)
{
    request *args = data;
    queries *cache = &args->scene->host->queries;
    if (!intersectors_prepare(args->scene))
        return;
    cache->has_followed = false;
    for (; pass_distant(args); args->next++)
        answer_pair(args->scene, args->query, args->next);
    /* Mapped points that have followed a supposed pose go back. */
    if (cache->has_followed || args->updates_mapped)
        followers_update(cache);
}

static abut_status check_pose(const abut_scene *scene, abut_body body, const abut_pose *pose, size_t k)
{
    const family *fam = family_of(scene, body);
    if (!fam || body.index == ABUT_NONE || fam->deforms || (fam->first_model && fam->first_model->outwards))
        return host_refuse(scene,
                           "pair %zu of this query gives a pose to %s; give one only to a single frame or particle", k,
                           fam ? abut_body_path(scene, body) : "all other bodies");
    const abut_quat q = fam->root->rigid ? pose->q : abut_quat_identity();
    if (!(abut_length(pose->x) <= ABUT_MAX_LENGTH) || !(fabs(abut_quat_length(q) - 1) < 0.05))
        return host_refuse(
            scene, "the pose for %s in pair %zu is not finite, or its quaternion is not of length 1; correct it",
            abut_body_path(scene, body), k);
    if (fam->root->planar && (pose->x.z != 0 || q.x != 0 || q.y != 0))
        return host_refuse(scene, "%s is planar; in pair %zu keep z = 0, and turn it only about z",
                           abut_body_path(scene, body), k);
    return ABUT_OK;
}

static abut_status check_pair(const abut_scene *scene, const abut_query *query, size_t k)
{
    const abut_body a = body_at(&query->a, k), b = body_at(&query->b, k);
    const bool sweeps = query->kind == ABUT_SWEEP;
    if (((k == 0 || query->a.bodies) && host_check_body(scene, a, true) != ABUT_OK) ||
        ((k == 0 || query->b.bodies) && !is_others(b) && host_check_body(scene, b, true) != ABUT_OK) ||
        (query->a.poses && check_pose(scene, a, &query->a.poses[k], k) != ABUT_OK) ||
        (query->b.poses && check_pose(scene, b, &query->b.poses[k], k) != ABUT_OK) ||
        (sweeps && check_pose(scene, a, &query->ends[k], k) != ABUT_OK))
        return ABUT_ERR_INPUT;
    if ((query->a.poses || query->b.poses || sweeps) && abut_body_is(a, b))
        return host_refuse(scene, "pair %zu of this query moves %s against itself; give two bodies", k,
                           abut_body_path(scene, a));
    return ABUT_OK;
}

static abut_status check_and_answer(request *args)
{
    const abut_query *query = args->query;
    if (host_check(args->scene) != ABUT_OK)
        return ABUT_ERR_INPUT;
    if ((uint32_t)query->kind > ABUT_SWEEP)
        return host_refuse(args->scene, "this query's kind is %u; give one of abut_query_kind", (uint32_t)query->kind);
    if (!(query->within >= 0))
        return host_refuse(args->scene, "no two bodies are within %g m; give a length, or 0 for no limit",
                           query->within);
    if (query->kind == ABUT_SWEEP && query->count > 0 && !query->ends)
        return host_refuse(args->scene, "this sweep has no `ends`; give an end pose for each pair");
    for (size_t k = 0; k < query->count; k++)
        if (check_pair(args->scene, query, k) != ABUT_OK)
            return ABUT_ERR_INPUT;
    edits_apply_now(args->scene);
    if (args->scene->status == ABUT_OK && !pass_distant(args))
        return ABUT_OK;
    return abut_scene_call(args->scene, answer, args);
}

abut_status abut_scene_query(abut_scene *scene, const abut_query *query)
{
    return check_and_answer(&(request){scene, query, false});
}

abut_status abut_scene_distance(abut_scene *scene, abut_body a, abut_body b, abut_contact *nearest)
{
    abut_query query = abut_query_make(ABUT_SIGNED_DISTANCE, a, b);
    query.contacts = nearest;
    *nearest = no_contact();
    return check_and_answer(&(request){scene, &query, true});
}
