/* What all kinds of rigid joint share: their bodies and anchors, their checkpoints and their readings. */
#include <abut/abut.h>

const abut_attribute abut_joint_attributes[] = {
    {"object1", ABUT_FIELD(abut_joint_list, object[0]), NULL, NULL,
     "The first state, or its node; by default the world", .choices = ABUT_STATE_ID},
    {"object2", ABUT_FIELD(abut_joint_list, object[1]), NULL, NULL,
     "The second state, or its node; by default the nearest", .choices = ABUT_STATE_ID},
    {"index1", ABUT_FIELD(abut_joint_list, indices[0]), "0", NULL,
     "The body in the first state, once or for each joint"},
    {"index2", ABUT_FIELD(abut_joint_list, indices[1]), "0", NULL, "The body in the second state, likewise"},
    {"anchor", ABUT_FIELD(abut_joint_list, anchors), NULL, "m",
     "Where it is in the world as the scene starts, once or for each joint; by default at the second body"},
    {"collide", ABUT_FIELD(abut_joint_list, collide), "0", NULL, "Whether the two bodies still touch each other"},
    {"breakForce", ABUT_FIELD(abut_joint_list, break_force), "0", "N", "Unless 0, a greater force breaks it for good",
     .flags = ABUT_NOT_NEGATIVE | ABUT_LIVE},
    {0},
};

abut_vec3 *abut_joints_vectors(const abut_component *component, const char *attribute)
{
    const abut_joint_list *list = component->self;
    const abut_reals *given = abut_field(component, attribute, ABUT_REALS);
    const size_t width = list->planar && given->count != 3 && given->count != 3 * list->count ? 2 : 3;
    if (given->count != width && given->count != width * list->count) {
        abut_error(component, attribute, "%s has %zu numbers; give %zu, once or for each of its %zu joints", attribute,
                   given->count, width, list->count);
        return NULL;
    }
    abut_vec3 *vectors = ABUT_NEW(abut_vec3, list->count);
    for (size_t k = 0; k < list->count; k++)
        memcpy(&vectors[k], given->at + (given->count > width ? width * k : 0), width * sizeof(double));
    return vectors;
}

/* The state of one side, checked against its indices. NULL after an error. */
static abut_state *state_of(const abut_component *component, uint32_t side)
{
    const abut_joint_list *list = component->self;
    const char *indices = side ? "index2" : "index1";
    abut_state *state = abut_state_need(component, list->object[side]);
    if (!state || !abut_state_check(state, component, indices))
        return NULL;
    if (state->root->ranks.global_index)
        abut_error(component, side ? "object2" : "object1",
                   "each rank holds only a part of %s; give its GrainFill room=\"1\", or run one process",
                   abut_path(state->root->component));
    else if (abut_is_mapped(state) && (!state->root->rigid || state->mapping.max_terms > 1 || state->mapping.one_way))
        abut_error(component, side ? "object2" : "object1",
                   "%s is not carried by one rigid body that it can push; join %s instead", abut_path(state->component),
                   abut_path(state->root->component));
    else if (list->indices[side].count != 1 && list->indices[side].count != list->count)
        abut_error(component, indices, "%s has %zu entries for %zu joints; give one, or one for each", indices,
                   list->indices[side].count, list->count);
    else
        return state;
    return NULL;
}

/* Sets one side of a joint. Unless the two bodies may collide, it joins that body's list. */
static void attach(abut_rigid_joint *joint, uint32_t side, const abut_state *state, uint32_t point)
{
    abut_state *root = joint->root[side] = state ? state->root : NULL;
    joint->index[side] = state ? (uint32_t)abut_state_driver(state, point) : 0;
    if (joint->collide || !root)
        return;
    if (!root->solver.joints)
        root->solver.joints = ABUT_NEW(abut_rigid_joint *, root->count);
    joint->next[side] = root->solver.joints[joint->index[side]];
    root->solver.joints[joint->index[side]] = joint;
}

abut_vec3 abut_joint_origin(const abut_component *component, size_t k, uint32_t side)
{
    const abut_joint_list *list = component->self;
    const abut_indices *indices = &list->indices[side];
    return list->states[side] ? list->states[side]->x[indices->at[k % indices->count]] : abut_zero();
}

/* Fixes a joint to its bodies as they lie. */
static void place(abut_component *component, size_t k)
{
    const abut_joint_list *list = component->self;
    const abut_joint_kind *kind = component->type->functions;
    abut_rigid_joint *joint = &list->at[k];
    const abut_vec3 anchor = list->places ? list->places[k] : abut_joint_origin(component, k, 1);
    for (uint32_t side = 0; side < 2; side++) {
        const abut_motion pose = abut_joint_pose(joint, side);
        joint->local[side] = abut_unrotate(pose.q, abut_sub(anchor, pose.x));
        joint->first_q[side] = pose.q;
    }
    joint->coordinate = 0;
    if (kind->place)
        kind->place(component, k);
}

/* A particle cannot turn, so a pin on it that is elsewhere would hold it still. */
static bool check_particles(const abut_component *component, const abut_rigid_joint *joint)
{
    for (uint32_t side = 0; side < 2 && ((const abut_joint_kind *)component->type->functions)->pinned; side++) {
        const abut_state *root = joint->root[side];
        if (root && !root->rigid && root->mass &&
            abut_length(joint->local[side]) > 1e-9 * abut_length(root->x[joint->index[side]]))
            return abut_error(
                component, "anchor",
                "%s holds particles, which cannot swing about an anchor; make it Rigid3d, or use a DistanceJoint",
                abut_path(root->component));
    }
    return true;
}

bool abut_joints_start(abut_component *component)
{
    abut_joint_list *list = component->self;
    const abut_component *integrator = abut_find(abut_scene_root(component->scene), ABUT_INTEGRATOR_ID, ABUT_DOWN);
    if (!integrator || !abut_integrator_of(integrator)->solves_joints)
        return abut_error(
            component, NULL,
            "%s cannot enforce it; use <include href=\"pipelines/rigid.xml\"/>, or soft.xml or granular.xml",
            integrator ? integrator->type->name : "a scene with no integrator");
    const abut_indices *indices = list->indices;
    list->count = indices[0].count > indices[1].count ? indices[0].count : indices[1].count;
    if (!list->object[0] && abut_is_set(component, "index1"))
        return abut_error(component, "index1", "index1 counts the bodies of object1; give that, or remove index1");
    abut_state **states = list->states;
    states[0] = list->object[0] ? state_of(component, 0) : NULL;
    states[1] = state_of(component, 1);
    if ((list->object[0] && !states[0]) || !states[1])
        return false;
    list->planar = states[1]->planar || (states[0] && states[0]->planar);
    list->places = list->anchors.count > 0 ? abut_joints_vectors(component, "anchor") : NULL;
    if (list->anchors.count > 0 && !list->places)
        return false;
    list->at = ABUT_NEW(abut_rigid_joint, list->count);
    for (size_t k = 0; k < list->count; k++) {
        const uint32_t i = indices[0].at[k % indices[0].count], j = indices[1].at[k % indices[1].count];
        if (states[0] && states[0]->root == states[1]->root &&
            abut_state_driver(states[0], i) == abut_state_driver(states[1], j))
            return abut_error(component, "object2",
                              "it joins body %u of %s to itself; name two bodies, or leave out object1 for the world",
                              j, abut_path(states[1]->component));
        list->at[k] = (abut_rigid_joint){.body_count = 2, .collide = list->collide || !states[0]};
        attach(&list->at[k], 0, states[0], i);
        attach(&list->at[k], 1, states[1], j);
        place(component, k);
        if (!check_particles(component, &list->at[k]))
            return false;
    }
    return true;
}

enum { KEPT_WIDTH = 3 + 2 * (3 + 4) + ABUT_JOINT_ROWS + 6 };

typedef struct keeping {
    const abut_joint_list *list;
    bool *restored; /* for each joint */
} keeping;

/* Tells a joint from one that an edit has moved to other bodies. */
static uint32_t identity_of(const abut_rigid_joint *joint)
{
    uint64_t hash = abut_hash(0, joint->index, 2 * sizeof *joint->index);
    for (uint32_t side = 0; side < 2; side++)
        if (joint->root[side])
            hash = abut_hash(hash, abut_path(joint->root[side]->component),
                             strlen(abut_path(joint->root[side]->component)));
    return (uint32_t)(hash >> 32U);
}

/* The anchors are kept in the frames that the scene gives, since an edit may move a centre of mass. */
static void keep_joint(void *data, size_t k, abut_cursor *row)
{
    const keeping *job = data;
    if (k >= job->list->count)
        return;
    abut_rigid_joint *joint = &job->list->at[k];
    if (abut_pass_index(row, identity_of(joint), (uint64_t)1 << 32U) != identity_of(joint))
        return;
    job->restored[k] = true;
    joint->broken = abut_pass_index(row, joint->broken, 2);
    abut_pass_real(row, &joint->coordinate);
    for (uint32_t side = 0; side < 2; side++) {
        const abut_state *frames = joint->root[side] ? joint->root[side]->authored : NULL;
        const abut_vec3 origin = frames ? frames->mapping.map.local[joint->index[side]] : abut_zero(),
                        given = abut_sub(joint->local[side], origin);
        abut_vec3 kept = given;
        abut_pass_vector(row, &kept);
        joint->local[side] = abut_add(joint->local[side], abut_sub(kept, given));
        abut_pass_quat(row, &joint->first_q[side]);
    }
    for (size_t r = 0; r < ABUT_JOINT_ROWS; r++)
        abut_pass_real(row, &joint->force[r]);
    abut_pass_vector(row, &joint->reaction);
    abut_pass_vector(row, &joint->torque);
}

/* The table is named for the attribute, so an edit of that places the joints anew, as it does new ones. */
void abut_joints_keep(abut_component *component, abut_archive *archive)
{
    const abut_joint_list *list = component->self;
    keeping job = {list, ABUT_SCRATCH_ZEROED(bool, list->count)};
    abut_keep_rows(archive, "anchor", KEPT_WIDTH, list->count, keep_joint, &job);
    if (!abut_archive_reads(archive) || !abut_archive_edits(archive) || !list->states[1])
        return;
    for (uint32_t side = 0; side < 2; side++)
        if (list->states[side] && abut_is_mapped(list->states[side]))
            abut_state_update_mapped(list->states[side]);
    for (size_t k = 0; k < list->count; k++)
        if (!job.restored[k])
            place(component, k);
}

abut_joint_reading abut_joint_read(const abut_component *component, size_t k)
{
    const double none = (double)NAN;
    const abut_joint_list *list = component && abut_implements(component, ABUT_JOINT_KIND_ID) ? component->self : NULL;
    if (!list || k >= list->count)
        return (abut_joint_reading){none, none, none, {none, none, none}, {none, none, none}};
    const abut_joint_kind *kind = component->type->functions;
    const abut_rigid_joint *joint = &list->at[k];
    abut_joint_reading reading = {none, none, 0, joint->reaction, joint->torque, joint->broken};
    abut_motion poses[ABUT_JOINT_BODIES];
    for (uint32_t b = 0; b < joint->body_count; b++)
        poses[b] = abut_joint_pose(joint, b);
    if (kind->measure)
        kind->measure(component->self, k, poses, &reading);
    return reading;
}
