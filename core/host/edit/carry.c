/* Carries a run from a scene into its replacement. Objects are matched by the serial numbers of their elements. */
#include "host/edit/edit.h"

/* The relative rounding error of moving a frame to its centre of mass and back. */
#define ROUNDING 1e-12

abut_archive carry_archive(abut_scene *scene, memory_store *kept, bool reads)
{
    return (abut_archive){scene, host_file(scene), reads, &memory_store_functions, kept, .edits = true};
}

void carry_forget_set(memory_store *kept, const change *changes, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        char name[sizeof((abut_archive *)NULL)->folder];
        snprintf(name, sizeof name, EDITED_FOLDER "/%.*s", changes[k].serial, ABUT_WORD(changes[k].attribute));
        memory_store_drop(kept, name);
    }
}

void carry_save(void *data)
{
    reload_job *job = data;
    abut_scene *scene = job->scene;
    host_settle(scene);
    observers_watch(scene, false);
    abut_archive archive = carry_archive(scene, &job->kept, false);
    records_keep(&archive, &scene->parts, &scene->spawned);
    carry_forget_set(&job->kept, job->changes, job->count);
}

static abut_vec3 centre_of(const abut_state *root, size_t index)
{
    return root->authored ? root->authored->mapping.map.local[index] : abut_zero();
}

static bool are_close(abut_vec3 a, abut_vec3 b, double size)
{
    return abut_distance(a, b) <= ROUNDING * (abut_length(a) + size);
}

static double arms_of(const family *to, const family *from, size_t i)
{
    return abut_length(centre_of(to->root, i)) + abut_length(centre_of(from->root, i));
}

static bool has_same_pose(const family *to, const family *from, size_t i)
{
    const abut_quat delta = abut_quat_mul(to->written[i].q, abut_quat_inverse(from->written[i].q));
    return are_close(to->written[i].x, from->written[i].x, arms_of(to, from, i)) &&
           are_close(abut_zero(), abut_quat_to_rotvec(delta), 1);
}

static bool has_same_rate(const family *to, const family *from, size_t i)
{
    const abut_motion *is = &to->written[i], *was = &from->written[i];
    return are_close(is->v, was->v, abut_length(is->spin) * arms_of(to, from, i)) && are_close(is->spin, was->spin, 0);
}

static void carry_point(const family *to, const family *from, size_t i)
{
    const bool same_pose = has_same_pose(to, from, i), same_rate = has_same_rate(to, from, i);
    const abut_motion was = root_motion(from->root, i), *pose = same_pose ? &was : &to->written[i],
                      *rate = same_rate ? &was : &to->written[i];
    root_set_motion(to->root, i, (abut_motion){pose->x, pose->q, rate->v, rate->spin});
    if (same_pose && same_rate &&
        abut_distance(centre_of(from->root, i), centre_of(to->root, i)) == 0) { /* copy exactly, without rounding */
        to->root->x[i] = from->root->x[i];
        to->root->v[i] = from->root->v[i];
    }
    if (abut_state_is_absent(from->root, i) != abut_state_is_absent(to->root, i))
        abut_state_set_absent(to->root, i, abut_state_is_absent(from->root, i));
}

/* Whether the old motion can carry over. A deformable body would tear if only some of its points kept theirs. */
static bool can_continue(const family *to, const family *from)
{
    bool alike = from->root->rigid == to->root->rigid && from->root->planar == to->root->planar;
    if (!to->deforms && to->root->solver.edges.count == 0)
        return alike;
    alike &= from->root->count == to->root->count ||
             (from->root->count < to->root->count && revisions_blend(to->root, from->root->count));
    for (size_t i = 0; i < from->root->count && alike; i++)
        alike = has_same_pose(to, from, i);
    return alike;
}

void carry_family(const family *to, const family *from, bool has_stepped)
{
    abut_state *root = to->root;
    if (!from || !can_continue(to, from))
        return;
    for (size_t i = 0; i < from->root->count && i < root->count; i++)
        carry_point(to, from, i);
    revisions_blend(root, from->root->count);
    if (to->deforms) { /* a mesh is absent as a whole, but for unused points */
        bool absent = from->root->count > 0;
        for (size_t i = 0; i < from->root->count; i++)
            absent &= abut_state_is_absent(from->root, i);
        for (size_t i = 0; i < root->count; i++)
            if (abut_state_is_absent(root, i) != absent)
                abut_state_set_absent(root, i, absent);
    }
    revisions_drop_points(root);
    if (has_stepped) { /* the scene's initial loads apply only to its first step */
        memset(root->load, 0, abut_slots(root) * sizeof *root->load);
        root->loaded = false;
    }
}

void carry_states(const reload_job *job)
{
    const mechanics *all = job->scene->mechanics;
    for (size_t s = 0; s < all->roots.count; s++) {
        const component_record *record = record_of(all->roots.at[s]->component);
        carry_family(record->family, family_of(job->old, (abut_body){record->source->serial, ABUT_NONE}),
                     job->old->stats.steps > 0);
    }
    mechanics_follow_all(all);
}

/* The model that replaces each old one, or NULL, in scratch memory. */
static const abut_model **find_successors(const reload_job *job)
{
    const model_list *old = &job->old->pipeline->models, *present = &job->scene->pipeline->models;
    abut_hash_map index_of = {0};
    for (uint32_t m = 0; m < present->count; m++)
        abut_hash_map_add(&index_of, record_of(present->at[m]->component)->source->serial, m);
    const abut_model **successors = ABUT_SCRATCH_ZEROED(const abut_model *, old->count);
    for (size_t m = 0; m < old->count; m++) {
        const uint32_t index = abut_hash_map_get(&index_of, record_of(old->at[m]->component)->source->serial);
        if (index != ABUT_NONE && present->at[index]->count >= old->at[m]->count && present->at[index]->proxy_count > 0)
            successors[m] = present->at[index];
    }
    abut_hash_map_free(&index_of);
    return successors;
}

static void carry_contacts(const contact_list *old, pipeline *stages, const abut_model *const *successors)
{
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, old->count);
    size_t count = 0;
    for (uint32_t k = 0; k < old->count; k++) {
        const abut_contact *contact = &old->at[k];
        const abut_model *a = successors[contact->a->index], *b = successors[contact->b->index];
        if (a && b && !goes_second(stages, a, b))
            order[count++] = (abut_keyed){pairs_key(stages, &(abut_pair){a, b, contact->i, contact->j}), k};
    }
    abut_sort(order, count);
    ABUT_RESIZE(stages->contacts, count);
    for (size_t k = 0; k < count; k++) {
        abut_contact *contact = &stages->contacts.at[k];
        *contact = old->at[order[k].first];
        contact->a = successors[contact->a->index];
        contact->b = successors[contact->b->index];
        contact->pair = order[k].key;
    }
    stages->made_by = REMEMBERING;
}

static void carry_host(const reload_job *job)
{
    const host_data *old = job->old->host;
    host_data *host = job->scene->host;
    for (size_t k = 0; k < old->pushes.count; k++)
        ABUT_PUSH(host->pushes, old->pushes.at[k]);
    for (size_t k = 0; k < old->touching.count; k++)
        ABUT_PUSH(host->touching, old->touching.at[k]);
}

void carry_rest(reload_job *job)
{
    abut_scene *scene = job->scene;
    const abut_scene *old = job->old;
    carry_states(job); /* loading has imposed the constraints once more */
    scene->stats = old->stats;
    scene->stats.contacts = scene->stats.pairs = 0;
    scene->first_step = old->stats.steps;
    abut_archive archive = carry_archive(scene, &job->kept, true);
    archive.successors = find_successors(job);
    archive.successor_count = old->pipeline->models.count;
    if (scene->pipeline->keeps_history && scene->pipeline->cells && old->pipeline->made_by != FILLING)
        carry_contacts(contacts_with_history(job->old->pipeline), scene->pipeline, archive.successors);
    for (size_t k = 0; k < old->pipeline->histories.count; k++)
        ABUT_PUSH(scene->pipeline->histories, old->pipeline->histories.at[k]);
    carry_host(job);
    records_keep(&archive, &scene->parts, &scene->spawned);
}
