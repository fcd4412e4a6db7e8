/* Rank 0's copy of a distributed scene, for replays and pictures, which show the whole. It is never stepped. */
#include "host/host.h"
#include "host/probes.h"

typedef struct sent_point {
    uint32_t state, global;
    abut_vec3 x, v, spin;
    abut_quat q;
} sent_point;

typedef struct sent_contact {
    uint32_t a, b; /* model indices */
    abut_contact contact;
} sent_contact;

typedef struct inbox {
    const abut_scene *scene;
    abut_bytes in;
} inbox;

static void release(void *replica)
{
    abut_scene_free(replica);
}

abut_scene *replica_of(abut_scene *scene)
{
    if (!scene->host->replica && abut_rank(scene) == 0 && scene_load_alone(scene, &scene->host->replica) == ABUT_OK)
        abut_defer(release, scene->host->replica);
    return scene->host->replica;
}

static void send_states(const abut_scene *scene, abut_bytes *outbox)
{
    const abut_states *roots = &scene->mechanics->roots;
    for (uint32_t s = 0; s < roots->count; s++) {
        const abut_state *state = roots->at[s];
        for (size_t i = 0; i < state->count; i++) {
            if (!abut_state_owns(state, i) || abut_state_is_absent(state, i))
                continue;
            const sent_point point = {s,
                                      abut_state_global_index(state, i),
                                      state->x[i],
                                      state->v[i],
                                      state->rigid ? state->v[state->count + i] : abut_zero(),
                                      state->rigid ? state->q[i] : abut_quat_identity()};
            abut_bytes_put(outbox, &point, sizeof point);
        }
    }
}

/* Copies the received points into the replica. A point that no rank has sent is absent. */
static void receive_states(void *data)
{
    const inbox *received = data;
    abut_scene *replica = received->scene->host->replica;
    const abut_states *roots = &replica->mechanics->roots;
    size_t *counts = ABUT_SCRATCH_ZEROED(size_t, roots->count);
    bool *present = ABUT_SCRATCH_ZEROED(bool, replica->mechanics->slots);
    for (const char *cursor = received->in.at; cursor < received->in.at + received->in.count;) {
        sent_point point;
        abut_bytes_take(&cursor, &point, sizeof point);
        abut_state *state = roots->at[point.state];
        counts[point.state]++;
        present[state->solver.scene_slot + point.global] = true;
        state->x[point.global] = point.x;
        state->v[point.global] = point.v;
        if (state->rigid) {
            state->q[point.global] = point.q;
            state->v[state->count + point.global] = point.spin;
        }
    }
    for (size_t s = 0; s < roots->count; s++) {
        abut_state *state = roots->at[s];
        state->solver.lagging = false;
        for (size_t i = 0; i < state->count && (state->absent || counts[s] < state->count); i++)
            abut_state_set_absent(state, i, !present[state->solver.scene_slot + i]);
    }
    mechanics_follow(replica->mechanics);
    if (replica->pipeline->component)
        bounds_update(replica->pipeline);
}

static void send_contacts(const abut_scene *scene, abut_bytes *outbox)
{
    const contact_list *contacts = contacts_reported(scene->pipeline);
    for (const abut_contact *local = contacts->at; local < contacts->at + contacts->count; local++) {
        sent_contact sent = {local->a->index, local->b->index, *local};
        sent.contact.i = abut_model_global_index(local->a, local->i);
        sent.contact.j = abut_model_global_index(local->b, local->j);
        if (abut_contact_is_owned(local))
            abut_bytes_put(outbox, &sent, sizeof sent);
    }
}

static void copy_reading(abut_probe *to, const abut_probe *from)
{
    if (to->readings != from->readings)
        memcpy(to->values, from->values, abut_probe_cells(from) * from->quantities.count * sizeof *from->values);
    to->readings = from->readings;
    to->time = from->time;
    to->low = from->low;
    to->high = from->high;
}

static void receive_step(void *data)
{
    const inbox *received = data;
    const abut_scene *scene = received->scene;
    abut_scene *replica = scene->host->replica;
    replica->pipeline->contacts.count = 0;
    for (const char *cursor = received->in.at; cursor < received->in.at + received->in.count;) {
        sent_contact sent;
        abut_bytes_take(&cursor, &sent, sizeof sent);
        sent.contact.a = replica->pipeline->models.at[sent.a];
        sent.contact.b = replica->pipeline->models.at[sent.b];
        ABUT_PUSH(replica->pipeline->contacts, sent.contact);
    }
    for (size_t k = 0; k < scene->host->observers.count; k++)
        if (probe_of(scene->host->observers.at[k]))
            copy_reading(replica->host->observers.at[k]->self, scene->host->observers.at[k]->self);
    for (size_t s = 0; s < replica->mechanics->roots.count; s++)
        replica->mechanics->roots.at[s]->solver.lagging = true;
    replica->stats = scene->stats;
    replica->time = scene->time;
}

void replica_update(const abut_scene *scene, bool states)
{
    inbox received = {scene};
    if (states || scene->wanted & ABUT_WANT_CONTACTS) {
        abut_bytes *outboxes = ABUT_SCRATCH_ZEROED(abut_bytes, abut_ranks(scene));
        (states ? send_states : send_contacts)(scene, outboxes);
        received.in = abut_exchange(scene, outboxes).bytes;
    }
    if (scene->host->replica &&
        abut_scene_call(scene->host->replica, states ? receive_states : receive_step, &received) != ABUT_OK)
        heap_abort();
}
