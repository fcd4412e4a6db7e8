/* A replay or a picture shows the whole scene, so the leader keeps a second copy of it, which takes no step. */
#include "host/host.h"
#include "host/probes.h"

typedef struct sent_point {
    uint32_t state, number;
    abut_vec3 x, v, spin;
    abut_quat q;
} sent_point;

typedef struct sent_contact {
    uint32_t a, b; /* the models */
    abut_contact contact;
} sent_contact;

typedef struct news {
    const abut_scene *scene;
    abut_bytes in;
} news;

static void release(void *twin)
{
    abut_scene_free(twin);
}

abut_scene *twin_of(abut_scene *scene)
{
    if (!scene->host->twin && abut_rank(scene) == 0 && scene_load_alone(scene, &scene->host->twin) == ABUT_OK)
        abut_defer(release, scene->host->twin);
    return scene->host->twin;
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

/* What no rank has sent is absent. */
static void take_states(void *data)
{
    const news *given = data;
    abut_scene *twin = given->scene->host->twin;
    const abut_states *roots = &twin->mechanics->roots;
    size_t *counts = ABUT_SCRATCH_ZEROED(size_t, roots->count);
    bool *present = ABUT_SCRATCH_ZEROED(bool, twin->mechanics->slots);
    for (const char *cursor = given->in.at; cursor < given->in.at + given->in.count;) {
        sent_point point;
        abut_bytes_take(&cursor, &point, sizeof point);
        abut_state *state = roots->at[point.state];
        counts[point.state]++;
        present[state->solver.scene_slot + point.number] = true;
        state->x[point.number] = point.x;
        state->v[point.number] = point.v;
        if (state->rigid) {
            state->q[point.number] = point.q;
            state->v[state->count + point.number] = point.spin;
        }
    }
    for (size_t s = 0; s < roots->count; s++) {
        abut_state *state = roots->at[s];
        state->solver.lagging = false;
        for (size_t i = 0; i < state->count && (state->absent || counts[s] < state->count); i++)
            abut_state_set_absent(state, i, !present[state->solver.scene_slot + i]);
    }
    mechanics_follow(twin->mechanics);
    if (twin->pipeline->component)
        bounds_update(twin->pipeline);
}

static void send_contacts(const abut_scene *scene, abut_bytes *outbox)
{
    const contact_list *contacts = contacts_reported(scene->pipeline);
    for (const abut_contact *own = contacts->at; own < contacts->at + contacts->count; own++) {
        sent_contact sent = {own->a->index, own->b->index, *own};
        sent.contact.i = abut_model_global_index(own->a, own->i);
        sent.contact.j = abut_model_global_index(own->b, own->j);
        if (abut_contact_is_owned(own))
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

static void take_step(void *data)
{
    const news *given = data;
    const abut_scene *scene = given->scene;
    abut_scene *twin = scene->host->twin;
    twin->pipeline->contacts.count = 0;
    for (const char *cursor = given->in.at; cursor < given->in.at + given->in.count;) {
        sent_contact sent;
        abut_bytes_take(&cursor, &sent, sizeof sent);
        sent.contact.a = twin->pipeline->models.at[sent.a];
        sent.contact.b = twin->pipeline->models.at[sent.b];
        ABUT_PUSH(twin->pipeline->contacts, sent.contact);
    }
    for (size_t k = 0; k < scene->host->observers.count; k++)
        if (probe_of(scene->host->observers.at[k]))
            copy_reading(twin->host->observers.at[k]->self, scene->host->observers.at[k]->self);
    for (size_t s = 0; s < twin->mechanics->roots.count; s++)
        twin->mechanics->roots.at[s]->solver.lagging = true;
    twin->stats = scene->stats;
    twin->time = scene->time;
}

void twin_update(const abut_scene *scene, bool states)
{
    news given = {scene};
    if (states || scene->wanted & ABUT_WANT_CONTACTS) {
        abut_bytes *outboxes = ABUT_SCRATCH_ZEROED(abut_bytes, abut_ranks(scene));
        (states ? send_states : send_contacts)(scene, outboxes);
        given.in = abut_exchange(scene, outboxes).bytes;
    }
    if (scene->host->twin && abut_scene_call(scene->host->twin, states ? take_states : take_step, &given) != ABUT_OK)
        heap_give_up();
}
