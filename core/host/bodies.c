/* Moving and pushing bodies for a host. */
#include "host/host.h"

typedef struct request {
    abut_scene *scene;
    pending_push pushed; /* only `body` is set, except for a push */
    bool absent;
} request;

abut_vec3 root_arm(const abut_state *root, size_t index, abut_quat q)
{
    return root->authored ? abut_rotate(q, root->authored->mapping.map.local[index]) : abut_zero();
}

abut_motion root_motion(const abut_state *root, size_t index)
{
    if (!root->rigid)
        return (abut_motion){root->x[index], abut_quat_identity(), root->v[index]};
    const abut_vec3 arm = root_arm(root, index, root->q[index]), spin = root->v[root->count + index];
    return (abut_motion){abut_add(root->x[index], arm), root->q[index], abut_add(root->v[index], abut_cross(spin, arm)),
                         spin};
}

/* It is inline for abut_body_move, where a copy of the motion would stall. */
static inline __attribute__((always_inline)) void set_motion(abut_state *root, size_t index, abut_motion motion)
{
    const abut_vec3 arm = root_arm(root, index, motion.q);
    root->x[index] = abut_sub(motion.x, arm);
    root->v[index] = abut_sub(motion.v, abut_cross(motion.spin, arm));
    if (root->rigid) {
        root->q[index] = motion.q;
        root->v[root->count + index] = motion.spin;
    }
}

void root_set_motion(abut_state *root, size_t index, abut_motion motion)
{
    set_motion(root, index, motion);
}

static abut_status check_point(const abut_scene *scene, abut_body body)
{
    return host_check(scene) == ABUT_OK ? host_check_body(scene, body, false) : ABUT_ERR_INPUT;
}

abut_status abut_body_motion(const abut_scene *scene, abut_body body, abut_motion *motion)
{
    const abut_status status = check_point(scene, body);
    *motion = status == ABUT_OK ? root_motion(family_of(scene, body)->root, body.index) : (abut_motion){.q.w = 1};
    return status;
}

/* Whether both vectors are finite and within the length limit. Written so that NaN fails. */
static bool in_range(abut_vec3 a, abut_vec3 b)
{
    return abut_square(a) + abut_square(b) <= ABUT_MAX_LENGTH * ABUT_MAX_LENGTH;
}

static bool leaves_plane(abut_vec3 linear, abut_vec3 angular)
{
    return linear.z != 0 || angular.x != 0 || angular.y != 0;
}

static abut_status check_motion(const abut_scene *scene, const family *fam, abut_motion given)
{
    const char *name = abut_path(fam->root->component);
    const double length = fam->root->rigid ? abut_quat_length(given.q) : 1;
    if (scene->status != ABUT_OK)
        return host_refuse(scene, "this scene has failed and cannot go on; reset it, or load it again");
    if (fam->root->scripted)
        return host_refuse(scene, "a component moves %s, and would undo this; edit that instead", name);
    if (fam->unmoving)
        return host_refuse(scene, "%s never moves; remove moving=\"0\" from it, or edit its position",
                           abut_path(fam->unmoving->component));
    if (!in_range(given.x, given.v) || !in_range(given.spin, abut_zero()) || !(fabs(length - 1) < 0.05))
        return host_refuse(scene, "this motion for %s is not finite, or its quaternion is not of length 1; correct it",
                           name);
    if (fam->root->planar &&
        (leaves_plane(given.x, abut_vec(given.q.x, given.q.y, 0)) || leaves_plane(given.v, given.spin)))
        return host_refuse(scene, "%s is planar; keep z = 0, and turn it only about z", name);
    return ABUT_OK;
}

static void displace(void *data)
{
    const request *args = data;
    host_displace(args->scene, args->pushed.body);
}

static void disturb(void *data)
{
    const request *args = data;
    host_disturb(args->scene, args->pushed.body);
}

abut_status abut_body_move(abut_scene *scene, abut_body body, abut_motion motion)
{
    family *fam = body.index == ABUT_NONE ? NULL : family_of(scene, body);
    if (!fam)
        return check_point(scene, body);
    if (host_check(scene) != ABUT_OK || check_motion(scene, fam, motion) != ABUT_OK)
        return ABUT_ERR_INPUT;
    abut_state *root = fam->root;
    if (abut_state_is_absent(root, body.index))
        motion.v = motion.spin = abut_zero();
    const abut_motion before = root_motion(root, body.index);
    const bool rotates = root->rigid && (motion.q.x != before.q.x || motion.q.y != before.q.y ||
                                         motion.q.z != before.q.z || motion.q.w != before.q.w);
    const bool displaces = rotates || abut_distance(motion.x, before.x) > 0;
    if ((displaces ? !host_displace_again(scene->host, fam, body)
                   : abut_distance(motion.v, before.v) + abut_distance(motion.spin, before.spin) > 0) &&
        abut_scene_call(scene, displaces ? displace : disturb, &(request){scene, {body}}) != ABUT_OK)
        return scene->status;
    if (displaces || abut_square(motion.v) + abut_square(motion.spin) > 0)
        stillness_disturb(root);
    motion.q = rotates ? abut_quat_unit(motion.q) : before.q;
    set_motion(root, body.index, motion);
    return ABUT_OK;
}

static void set_absent(void *data)
{
    const request *args = data;
    const abut_body body = args->pushed.body;
    abut_state *root = family_of(args->scene, body)->root;
    const size_t first = body.index == ABUT_NONE ? 0 : body.index,
                 end = body.index == ABUT_NONE ? root->count : first + 1;
    for (size_t i = first; i < end; i++)
        if (abut_state_is_absent(root, i) != args->absent) {
            host_displace(args->scene, body);
            stillness_disturb(root);
            abut_state_set_absent(root, i, true); /* which zeroes its velocity */
            abut_state_set_absent(root, i, args->absent);
        }
    revisions_drop_points(root);
}

abut_status abut_body_set_absent(abut_scene *scene, abut_body body, bool absent)
{
    if (host_check(scene) != ABUT_OK || host_check_body(scene, body, true) != ABUT_OK)
        return ABUT_ERR_INPUT;
    const abut_model *unmoving = family_of(scene, body)->unmoving;
    if (unmoving)
        return host_refuse(scene, "%s never moves; remove moving=\"0\" from it, or remove it by an edit",
                           abut_path(unmoving->component));
    if (family_of(scene, body)->deforms && body.index != ABUT_NONE)
        return host_refuse(scene, "a mesh joins the points of %s; take them all, with the index ABUT_NONE",
                           abut_body_path(scene, body));
    return abut_scene_call(scene, set_absent, &(request){scene, {body}, absent});
}

static void queue_push(void *data)
{
    const request *args = data;
    ABUT_PUSH(args->scene->host->pushes, args->pushed);
    host_disturb(args->scene, args->pushed.body);
}

abut_status abut_body_push(abut_scene *scene, abut_body body, abut_vec3 force, abut_vec3 torque)
{
    if (check_point(scene, body) != ABUT_OK)
        return ABUT_ERR_INPUT;
    const abut_state *root = family_of(scene, body)->root;
    const char *name = abut_path(root->component);
    if (!root->solver.home || !root->solver.dynamic)
        return host_refuse(scene, "no force can move %s; give it a mass and an integrator", name);
    if (!isfinite(abut_square(force) + abut_square(torque)))
        return host_refuse(scene, "this force on %s is not finite; correct it", name);
    if (!root->rigid && abut_square(torque) > 0)
        return host_refuse(scene, "%s holds particles, which cannot turn; give no torque", name);
    if (root->planar && leaves_plane(force, torque))
        return host_refuse(scene, "%s is planar; push it within the plane, and twist it only about z", name);
    return abut_scene_call(scene, queue_push, &(request){scene, {body, force, torque}});
}

abut_status abut_body_push_at(abut_scene *scene, abut_body body, abut_vec3 force, abut_vec3 point)
{
    if (check_point(scene, body) != ABUT_OK)
        return ABUT_ERR_INPUT;
    const abut_state *root = family_of(scene, body)->root;
    return abut_body_push(scene, body, force,
                          root->rigid ? abut_cross(abut_sub(point, root->x[body.index]), force) : abut_zero());
}

void host_push(const abut_scene *scene)
{
    scene->mechanics->loads.count = 0;
    for (size_t k = 0; k < scene->host->pushes.count; k++) {
        const pending_push *push = &scene->host->pushes.at[k];
        const family *fam = family_of(scene, push->body);
        if (fam && !abut_state_is_absent(fam->root, push->body.index)) /* otherwise it has gone since */
            ABUT_PUSH(scene->mechanics->loads, (external_load){fam->root, push->body.index, push->force, push->torque});
    }
}
