/* Takes a run from a scene into the one that replaces it. Things are matched by the serial numbers of their elements.
 */
#include "edit/edit.h"

#include <string.h>

enum { POSES = 1, VELOCITIES = 2 };

static abut_archive archive_of(remaking *work, bool reads)
{
    return (abut_archive){work->scene,  work->scene->root->self->source->where.file, reads, &shelves_store, &work->kept,
                          .edits = true};
}

void carry_pack(remaking *work)
{
    host_settle(work->scene);
    observers_watch(work->scene, false);
    abut_archive archive = archive_of(work, false);
    components_keep(&archive);
    for (const change *each = work->changes; each < work->changes + work->count; each++) {
        char name[sizeof archive.folder];
        snprintf(name, sizeof name, EDITED_FOLDER "/%.*s", each->serial, ABUT_WORD(each->attribute));
        shelves_drop(&work->kept, name);
    }
}

static abut_vec3 centre_of(const abut_state *root, size_t index)
{
    return root->written ? root->written->map.local[index] : abut_zero();
}

static void carry_point(abut_state *to, const abut_state *from, size_t i, uint32_t replaced)
{
    const abut_motion was = root_motion(from, i), is = root_motion(to, i);
    const abut_motion *pose = replaced & POSES ? &is : &was, *rate = replaced & VELOCITIES ? &is : &was;
    root_set_motion(to, i, (abut_motion){pose->x, pose->q, rate->v, rate->spin});
    if (!replaced && abut_distance(centre_of(from, i), centre_of(to, i)) == 0) { /* with no rounding */
        to->x[i] = from->x[i];
        to->v[i] = from->v[i];
    }
    if (abut_state_lacks(from, i) != abut_state_lacks(to, i))
        abut_state_set_absent(to, i, abut_state_lacks(from, i));
}

void carry_states(const remaking *work)
{
    uint32_t *replaced = ABUT_SCRATCH_ZEROED(uint32_t, work->old->host.families.count);
    for (const change *each = work->changes; each < work->changes + work->count; each++) {
        const uint32_t index = abut_table_get(&work->old->host.family_of, each->serial);
        if (index != ABUT_NONE)
            replaced[index] |= (each->poses ? POSES : 0U) | (each->velocities ? VELOCITIES : 0U);
    }
    const mechanics *all = &work->scene->mechanics;
    for (size_t s = 0; s < all->roots.count; s++) {
        abut_state *to = all->roots.at[s];
        const uint32_t index = abut_table_get(&work->old->host.family_of, part_of(to->component)->source->serial);
        const abut_state *from = index == ABUT_NONE ? NULL : work->old->host.families.at[index].root;
        if (!from || from->rigid != to->rigid || from->planar != to->planar)
            continue;
        for (size_t i = 0; i < from->count && i < to->count; i++)
            carry_point(to, from, i, replaced[index]);
        if (work->old->stats.steps > 0) { /* what the scene gives for its first step */
            memset(to->load, 0, abut_slots(to) * sizeof *to->load);
            to->loaded = false;
        }
    }
    mechanics_follow_all(all);
}

/* For each old model, in scratch memory. */
static const abut_model **find_heirs(const remaking *work)
{
    const model_list *old = &work->old->pipeline.models, *present = &work->scene->pipeline.models;
    abut_table index_of = {0};
    for (uint32_t m = 0; m < present->count; m++)
        abut_table_add(&index_of, part_of(present->at[m]->component)->source->serial, m);
    const abut_model **heirs = ABUT_SCRATCH_ZEROED(const abut_model *, old->count);
    for (size_t m = 0; m < old->count; m++) {
        const uint32_t index = abut_table_get(&index_of, part_of(old->at[m]->component)->source->serial);
        if (index != ABUT_NONE && present->at[index]->count >= old->at[m]->count && present->at[index]->proxy_count > 0)
            heirs[m] = present->at[index];
    }
    abut_table_free(&index_of);
    return heirs;
}

static void carry_contacts(const pipeline *old, pipeline *stages, const abut_model *const *heirs)
{
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, old->contacts.count);
    size_t count = 0;
    for (uint32_t k = 0; k < old->contacts.count; k++) {
        const abut_contact *own = &old->contacts.at[k];
        const abut_model *a = heirs[own->a->index], *b = heirs[own->b->index];
        if (a && b && !goes_second(stages, a, b))
            order[count++] = (abut_keyed){pairs_key(stages, &(abut_pair){a, b, own->i, own->j}), k};
    }
    abut_sort(order, count);
    ABUT_RESIZE(stages->contacts, count);
    for (size_t k = 0; k < count; k++) {
        abut_contact *own = &stages->contacts.at[k];
        *own = old->contacts.at[order[k].first];
        own->a = heirs[own->a->index];
        own->b = heirs[own->b->index];
        own->pair = order[k].key;
    }
    stages->made_by = REMEMBERING;
}

static void carry_host(const remaking *work)
{
    const hosting *old = &work->old->host;
    hosting *host = &work->scene->host;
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
    abut_archive archive = archive_of(work, true);
    archive.heirs = find_heirs(work);
    archive.heir_count = old->pipeline.models.count;
    if (scene->pipeline.remembers && scene->pipeline.cells && old->pipeline.made_by != FILLING)
        carry_contacts(&old->pipeline, &scene->pipeline, archive.heirs);
    carry_host(work);
    components_keep(&archive);
}
