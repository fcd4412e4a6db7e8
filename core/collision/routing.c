/* Sends the logged contacts of a sub-stepped step to the ranks that own their grains. */
#include "collision/routing.h"

/* A contact in a message. Models go by index, since their addresses differ between ranks. */
typedef struct entry {
    abut_contact contact;
    uint32_t models[2], round;
} entry;

/* Maps global grain indices to local points, for the states of which this rank stores only a part. */
typedef struct directory {
    abut_hash_map points;  /* owned points, ghosts, and vacant slots that stand in for other grains */
    abut_hash_map roots;   /* for each root state, the index of its first model */
    uint32_t *next_vacant; /* by that index: where to look for the next stand-in */
} directory;

static uint64_t key_of(const abut_state *root, uint32_t global)
{
    return (uint64_t)root->solver.scene_slot << 32U | global;
}

static directory directory_make(const abut_scene *scene)
{
    directory grains = {.next_vacant = ABUT_NEW(uint32_t, scene->pipeline->models.count)};
    for (uint32_t m = 0; m < scene->pipeline->models.count; m++) {
        const abut_state *root = scene->pipeline->models.at[m]->state->root;
        if (!root->ranks.global_index || abut_hash_map_add(&grains.roots, (uintptr_t)root, m) != m)
            continue;
        for (uint32_t i = 0; i < root->count; i++)
            if (root->ranks.owners[i] != ABUT_NONE)
                abut_hash_map_add(&grains.points, key_of(root, root->ranks.global_index[i]), i);
    }
    return grains;
}

static void directory_free(directory *self)
{
    abut_hash_map_free(&self->points);
    abut_hash_map_free(&self->roots);
    abut_free(self->next_vacant);
}

/* The rank that owns an element of a distributed state, or ABUT_NONE if that is not known here. */
static uint32_t owner_of(const directory *self, const abut_model *model, uint32_t global)
{
    const abut_state *root = model->state->root;
    const uint32_t point = root->ranks.global_index ? abut_hash_map_get(&self->points, key_of(root, global))
                                                    : abut_model_grain(model, global);
    if (point == ABUT_NONE)
        return ABUT_NONE;
    return root->ranks.owners[point] == ABUT_OWNED ? abut_rank(model->component->scene) : root->ranks.owners[point];
}

/* Finds the owners of both of the contact's distributed grains, or only of the first, and returns their count. A
 * contact with no such grain stays on this rank. */
static uint32_t find_owners(const directory *self, const abut_contact *contact, bool both, uint32_t owners[2])
{
    uint32_t count = 0;
    if (contact->a->state->root->ranks.owners)
        owners[count++] = owner_of(self, contact->a, contact->i);
    if (contact->b->state->root->ranks.owners && (both || count == 0))
        owners[count++] = owner_of(self, contact->b, contact->j);
    if (count == 0)
        owners[count++] = abut_rank(contact->a->component->scene);
    return count;
}

/* Exchanges the log's entries. One whose owner is unknown goes to every rank. */
static abut_bytes exchange(const abut_scene *scene, const directory *self, const impulse_log *log, bool both)
{
    const uint32_t ranks = abut_ranks(scene);
    abut_bytes *outboxes = ABUT_SCRATCH_ZEROED(abut_bytes, ranks);
    for (size_t k = 0; k < log->contacts.count; k++) {
        const abut_contact *contact = &log->contacts.at[k];
        const entry sent = {*contact, {contact->a->index, contact->b->index}, log->rounds.at[k]};
        uint32_t owners[2];
        const uint32_t count = find_owners(self, contact, both, owners), first = owners[0], last = owners[count - 1];
        if (first == ABUT_NONE || last == ABUT_NONE) {
            for (uint32_t rank = 0; rank < ranks; rank++)
                abut_bytes_put(&outboxes[rank], &sent, sizeof sent);
            continue;
        }
        abut_bytes_put(&outboxes[first], &sent, sizeof sent);
        if (last != first)
            abut_bytes_put(&outboxes[last], &sent, sizeof sent);
    }
    return abut_exchange(scene, outboxes).bytes;
}

static void route(const abut_scene *scene, const directory *self, impulse_log *log, bool both)
{
    const size_t mark = abut_scratch_mark();
    const abut_bytes in = exchange(scene, self, log, both);
    const entry *entries = (const entry *)in.at;
    const size_t count = in.count / sizeof(entry);
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, count);
    for (uint32_t k = 0; k < count; k++)
        order[k] = (abut_keyed){entries[k].round, k};
    abut_sort(order, count);
    log->contacts.count = log->rounds.count = 0;
    for (size_t k = 0; k < count; k++) {
        entry next = entries[order[k].first];
        next.contact.a = scene->pipeline->models.at[next.models[0]];
        next.contact.b = scene->pipeline->models.at[next.models[1]];
        uint32_t owners[2];
        const uint32_t last = find_owners(self, &next.contact, both, owners) - 1;
        if (owners[0] != abut_rank(scene) && owners[last] != abut_rank(scene))
            continue;
        ABUT_PUSH(log->contacts, next.contact);
        ABUT_PUSH(log->rounds, next.round);
    }
    abut_scratch_release(mark);
}

/* The local point of a global index. A grain that has left this rank's halo since it touched borrows a vacant slot,
 * whose global index is unused until a grain arrives there. Returns ABUT_NONE if no slot is vacant. */
static uint32_t local_element(directory *self, const abut_model *model, uint32_t global)
{
    const abut_state *root = model->state->root;
    if (!root->ranks.global_index)
        return global;
    const uint32_t known = abut_hash_map_get(&self->points, key_of(root, global));
    if (known != ABUT_NONE)
        return known;
    uint32_t *next = &self->next_vacant[abut_hash_map_get(&self->roots, (uintptr_t)root)];
    while (*next < root->count && root->ranks.owners[*next] != ABUT_NONE)
        ++*next;
    if (*next == root->count) {
        abut_error(root->component, NULL,
                   "a rank has room for %zu of its grains, and needs more for those that they touched in this step; "
                   "give the GrainFill more room, or lower dt",
                   root->count);
        return ABUT_NONE;
    }
    root->ranks.global_index[*next] = global;
    return abut_hash_map_add(&self->points, key_of(root, global), (*next)++);
}

void routing_name_globally(abut_contact *contact)
{
    contact->i = abut_model_global_index(contact->a, contact->i);
    contact->j = abut_model_global_index(contact->b, contact->j);
    contact->pair = 0;
}

void routing_collect(abut_scene *scene, impulse_log *log)
{
    directory grains = directory_make(scene);
    route(scene, &grains, log, false);
    directory_free(&grains);
}

void routing_deliver(abut_scene *scene, impulse_log *log)
{
    directory grains = directory_make(scene);
    route(scene, &grains, log, true);
    for (size_t k = 0; k < log->contacts.count; k++) {
        abut_contact *contact = &log->contacts.at[k];
        contact->i = local_element(&grains, contact->a, contact->i);
        contact->j = contact->i == ABUT_NONE ? ABUT_NONE : local_element(&grains, contact->b, contact->j);
        if (contact->j == ABUT_NONE) {
            log->contacts.count = log->rounds.count = 0;
            break;
        }
        contact->pair = pairs_key(scene->pipeline, &(abut_pair){contact->a, contact->b, contact->i, contact->j});
    }
    directory_free(&grains);
}
