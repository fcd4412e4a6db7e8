/* Gathers a scene's joints and their bodies, in an order that keeps the matrix of their rows narrow. */
#include <abut/linkage.h>

static uint32_t add_body(abut_linkage *self, abut_hash_map *known, abut_state *root, uint32_t index)
{
    if (!root)
        return ABUT_NONE;
    const uint32_t b = abut_hash_map_add(known, (uintptr_t)&root->x[index], (uint32_t)self->bodies.count);
    if (b < self->bodies.count)
        return b;
    abut_linkage_body body = {root, index, root->mass && root->solver.home ? root->mass[index] : 0};
    if (root->rigid && body.mass > 0) {
        const abut_mat3 inertia = root->inertia ? root->inertia[index] : abut_state_inertia(root, index);
        body.radius = sqrt((inertia.x.x + inertia.y.y + inertia.z.z) / (2 * body.mass));
    }
    ABUT_PUSH(self->bodies, body);
    return b;
}

/* Obstacles do not couple the joints that hold to them. */
static bool couples(const abut_linkage *self, uint32_t b)
{
    return b != ABUT_NONE && self->bodies.at[b].root->solver.home && self->bodies.at[b].root->solver.dynamic;
}

typedef struct search {
    const abut_linkage *self;
    abut_buckets ends; /* by body: ABUT_JOINT_BODIES times a joint, plus the body's place in it */
    uint32_t *queue;
    uint32_t *joint_marks, *body_marks; /* the last search that has reached each, counted from 1 */
    uint32_t mark;
} search;

/* Lists the island of a joint breadth first, in the queue from `begin` on, and returns where it ends. */
static uint32_t list_island(search *job, uint32_t first, uint32_t begin)
{
    uint32_t end = begin;
    job->joint_marks[job->queue[end++] = first] = ++job->mark;
    for (uint32_t k = begin; k < end; k++) {
        const abut_linkage_joint *joint = &job->self->joints.at[job->queue[k]];
        for (const uint32_t *b = joint->body; b < joint->body + joint->of->body_count; b++) {
            if (!couples(job->self, *b) || job->body_marks[*b] == job->mark)
                continue;
            job->body_marks[*b] = job->mark;
            for (uint32_t e = job->ends.start[*b]; e < job->ends.start[*b + 1]; e++) {
                const uint32_t next = job->ends.members[e] / ABUT_JOINT_BODIES;
                if (job->joint_marks[next] != job->mark)
                    job->joint_marks[job->queue[end++] = next] = job->mark;
            }
        }
    }
    return end;
}

/* The reverse order of Cuthill and McKee (1969), from a far end of each island. */
static void order_joints(abut_linkage *self)
{
    const size_t mark = abut_scratch_mark(), count = self->joints.count;
    uint32_t *keys = ABUT_SCRATCH(uint32_t, ABUT_JOINT_BODIES * count);
    abut_linkage_joint *given = ABUT_SCRATCH(abut_linkage_joint, count);
    memcpy(given, self->joints.at, count * sizeof *given);
    for (size_t k = 0; k < ABUT_JOINT_BODIES * count; k++)
        keys[k] = given[k / ABUT_JOINT_BODIES].body[k % ABUT_JOINT_BODIES];
    search job = {self, abut_buckets_make(keys, ABUT_JOINT_BODIES * count, self->bodies.count),
                  ABUT_SCRATCH(uint32_t, count), ABUT_SCRATCH_ZEROED(uint32_t, count),
                  ABUT_SCRATCH_ZEROED(uint32_t, self->bodies.count)};
    for (uint32_t j = 0, listed = 0; j < count; j++) {
        if (job.joint_marks[j] > 0)
            continue;
        const uint32_t furthest = job.queue[list_island(&job, j, listed) - 1];
        listed = list_island(&job, furthest, listed);
    }
    for (size_t k = 0; k < count; k++) {
        self->joints.at[count - 1 - k] = given[job.queue[k]];
        self->joints.at[count - 1 - k].island = job.joint_marks[job.queue[k]];
    }
    abut_scratch_release(mark);
}

abut_linkage *abut_linkage_make(const abut_scene *scene)
{
    const abut_components lists = abut_find_all(scene, ABUT_JOINT_KIND_ID);
    abut_linkage *self = lists.count > 0 ? ABUT_NEW(abut_linkage, 1) : NULL;
    abut_hash_map known = {0};
    for (size_t c = 0; c < lists.count; c++) {
        const abut_joint_list *list = lists.at[c]->self;
        for (uint32_t k = 0; k < list->count; k++) {
            abut_linkage_joint joint = {&list->at[k], lists.at[c], k};
            for (uint32_t b = 0; b < ABUT_JOINT_BODIES; b++)
                joint.body[b] = b < joint.of->body_count ? add_body(self, &known, joint.of->root[b], joint.of->index[b])
                                                         : ABUT_NONE;
            ABUT_PUSH(self->joints, joint);
        }
    }
    if (self && self->joints.count > 0)
        order_joints(self);
    abut_hash_map_free(&known);
    abut_free((void *)lists.at);
    return self;
}

void abut_linkage_free(abut_linkage *linkage)
{
    if (!linkage)
        return;
    void *const blocks[] = {linkage->bodies.at, linkage->joints.at,       linkage->rows.at,
                            linkage->active.at, linkage->first_column.at, linkage->offset.at,
                            linkage->factor.at, linkage->solution.at,     linkage};
    for (size_t k = 0; k < ABUT_COUNT(blocks); k++)
        abut_free(blocks[k]);
}

void abut_linkage_read(abut_linkage *linkage)
{
    for (abut_linkage_body *body = linkage->bodies.at; body < linkage->bodies.at + linkage->bodies.count; body++) {
        body->start = abut_point_motion(body->root, body->index);
        body->facing = body->start.q;
    }
    for (abut_linkage_joint *joint = linkage->joints.at; joint < linkage->joints.at + linkage->joints.count; joint++) {
        joint->coordinate = joint->of->coordinate;
        joint->lever = 0;
        for (uint32_t side = 0; side < 2; side++)
            if (couples(linkage, joint->body[side]))
                joint->lever += abut_length(joint->of->local[side]) + linkage->bodies.at[joint->body[side]].radius;
    }
}
