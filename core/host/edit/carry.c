/* Takes a run from a scene into the one that replaces it. Things are matched by the serial numbers of their elements.
 */
#include "host/edit/edit.h"

#include <string.h>

/* As a part of their size: how far moving a frame to its centre of mass and back may change its numbers. */
#define ROUNDING 1e-12

abut_archive carry_archive(abut_scene *scene, shelves *kept, bool reads)
{
    return (abut_archive){scene, scene->root->self->source->where.file, reads, &shelves_store, kept, .edits = true};
}

void carry_forget_set(shelves *kept, const change *changes, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        char name[sizeof((abut_archive *)NULL)->folder];
        snprintf(name, sizeof name, EDITED_FOLDER "/%.*s", changes[k].serial, ABUT_WORD(changes[k].attribute));
        shelves_drop(kept, name);
    }
}

void carry_pack(remaking *work)
{
    abut_scene *scene = work->scene;
    host_settle(scene);
    observers_watch(scene, false);
    abut_archive archive = carry_archive(scene, &work->kept, false);
    records_keep(&archive, &scene->parts, &scene->spawned);
    carry_forget_set(&work->kept, work->changes, work->count);
}

static abut_vec3 centre_of(const abut_state *root, size_t index)
{
    return root->authored ? root->authored->mapping.map.local[index] : abut_zero();
}

static bool are_alike(abut_vec3 a, abut_vec3 b, double size)
{
    return abut_distance(a, b) <= ROUNDING * (abut_length(a) + size);
}

static double arms_of(const family *to, const family *from, size_t i)
{
    return abut_length(centre_of(to->root, i)) + abut_length(centre_of(from->root, i));
}

static bool has_same_pose(const family *to, const family *from, size_t i)
{
    const abut_quat turn = abut_quat_mul(to->written[i].q, abut_quat_inverse(from->written[i].q));
    return are_alike(to->written[i].x, from->written[i].x, arms_of(to, from, i)) &&
           are_alike(abut_zero(), abut_quat_to_rotvec(turn), 1);
}

static bool has_same_rate(const family *to, const family *from, size_t i)
{
    const abut_motion *is = &to->written[i], *was = &from->written[i];
    return are_alike(is->v, was->v, abut_length(is->spin) * arms_of(to, from, i)) && are_alike(is->spin, was->spin, 0);
}

static void carry_point(const family *to, const family *from, size_t i)
{
    const bool same_pose = has_same_pose(to, from, i), same_rate = has_same_rate(to, from, i);
    const abut_motion was = root_motion(from->root, i), *pose = same_pose ? &was : &to->written[i],
                      *rate = same_rate ? &was : &to->written[i];
    root_set_motion(to->root, i, (abut_motion){pose->x, pose->q, rate->v, rate->spin});
    if (same_pose && same_rate &&
        abut_distance(centre_of(from->root, i), centre_of(to->root, i)) == 0) { /* with no rounding */
        to->root->x[i] = from->root->x[i];
        to->root->v[i] = from->root->v[i];
    }
    if (abut_state_is_absent(from->root, i) != abut_state_is_absent(to->root, i))
        abut_state_set_absent(to->root, i, abut_state_is_absent(from->root, i));
}

/* A body that deforms would be torn if only some of its points went on. */
static bool can_go_on(const family *to, const family *from)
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
    if (!from || !can_go_on(to, from))
        return;
    for (size_t i = 0; i < from->root->count && i < root->count; i++)
        carry_point(to, from, i);
    revisions_blend(root, from->root->count);
    revisions_drop_points(root);
    if (has_stepped) { /* the scene gives these for its first step */
        memset(root->load, 0, abut_slots(root) * sizeof *root->load);
        root->loaded = false;
    }
}

void carry_states(const remaking *work)
{
    const mechanics *all = work->scene->mechanics;
    for (size_t s = 0; s < all->roots.count; s++) {
        const component_record *record = record_of(all->roots.at[s]->component);
        carry_family(record->family, family_of(work->old, (abut_body){record->source->serial, ABUT_NONE}),
                     work->old->stats.steps > 0);
    }
    mechanics_follow_all(all);
}

/* For each old model, in scratch memory. */
static const abut_model **find_heirs(const remaking *work)
{
    const model_list *old = &work->old->pipeline->models, *present = &work->scene->pipeline->models;
    abut_hash_map index_of = {0};
    for (uint32_t m = 0; m < present->count; m++)
        abut_hash_map_add(&index_of, record_of(present->at[m]->component)->source->serial, m);
    const abut_model **heirs = ABUT_SCRATCH_ZEROED(const abut_model *, old->count);
    for (size_t m = 0; m < old->count; m++) {
        const uint32_t index = abut_hash_map_get(&index_of, record_of(old->at[m]->component)->source->serial);
        if (index != ABUT_NONE && present->at[index]->count >= old->at[m]->count && present->at[index]->proxy_count > 0)
            heirs[m] = present->at[index];
    }
    abut_hash_map_free(&index_of);
    return heirs;
}

static void carry_contacts(const contact_list *old, pipeline *stages, const abut_model *const *heirs)
{
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, old->count);
    size_t count = 0;
    for (uint32_t k = 0; k < old->count; k++) {
        const abut_contact *own = &old->at[k];
        const abut_model *a = heirs[own->a->index], *b = heirs[own->b->index];
        if (a && b && !goes_second(stages, a, b))
            order[count++] = (abut_keyed){pairs_key(stages, &(abut_pair){a, b, own->i, own->j}), k};
    }
    abut_sort(order, count);
    ABUT_RESIZE(stages->contacts, count);
    for (size_t k = 0; k < count; k++) {
        abut_contact *own = &stages->contacts.at[k];
        *own = old->at[order[k].first];
        own->a = heirs[own->a->index];
        own->b = heirs[own->b->index];
        own->pair = order[k].key;
    }
    stages->made_by = REMEMBERING;
}

static void carry_host(const remaking *work)
{
    const hosting *old = work->old->host;
    hosting *host = work->scene->host;
    for (size_t k = 0; k < old->pushes.count; k++)
        ABUT_PUSH(host->pushes, old->pushes.at[k]);
    for (size_t k = 0; k < old->touching.count; k++)
        ABUT_PUSH(host->touching, old->touching.at[k]);
}

void carry_rest(remaking *work)
{
    abut_scene *scene = work->scene;
    const abut_scene *old = work->old;
    carry_states(work); /* loading has imposed the constraints once more */
    scene->stats = old->stats;
    scene->stats.contacts = scene->stats.pairs = 0;
    scene->first_step = old->stats.steps;
    abut_archive archive = carry_archive(scene, &work->kept, true);
    archive.heirs = find_heirs(work);
    archive.heir_count = old->pipeline->models.count;
    if (scene->pipeline->remembers && scene->pipeline->cells && old->pipeline->made_by != FILLING)
        carry_contacts(contacts_remembered(work->old->pipeline), scene->pipeline, archive.heirs);
    carry_host(work);
    records_keep(&archive, &scene->parts, &scene->spawned);
}
