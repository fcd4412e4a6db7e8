/* The updates that follow when a host moves or removes bodies. They are deferred, so that many cost one pass. */
#include "host/host.h"

void host_disturb(abut_scene *scene, abut_body body)
{
    if (scene->pipeline->forecaster)
        ABUT_PUSH(scene->host->disturbed, body);
}

static void wake_disturbed(abut_scene *scene)
{
    host_data *host = scene->host;
    for (const abut_body *body = host->disturbed.at; body < host->disturbed.at + host->disturbed.count; body++)
        if (family_of(scene, *body))
            rest_wake_point(scene->pipeline, family_of(scene, *body)->root, body->index, true);
    host->disturbed.count = 0;
}

bool host_displace_again(host_data *host, family *fam, abut_body body)
{
    if (abut_hash_map_get(&host->displaced, body_key(body)) == ABUT_NONE)
        return false;
    host->has_stale = true;
    host->queries.all_fitted = false;
    fam->moves++;
    followers_outdate(&host->queries, body);
    return true;
}

void host_displace(abut_scene *scene, abut_body body)
{
    if (scene->host->displaced.count == 0)
        observers_watch(scene, false);
    if (abut_hash_map_get(&scene->host->displaced, body_key(body)) == ABUT_NONE)
        host_disturb(scene, body);
    abut_hash_map_add(&scene->host->displaced, body_key(body), 0);
    host_displace_again(scene->host, family_of(scene, body), body);
}

static bool is_displaced(const host_data *host, const abut_model *model, uint32_t element)
{
    abut_body body = abut_model_body(model, element);
    const abut_body whole = {body.state, ABUT_NONE};
    bool displaced = abut_hash_map_get(&host->displaced, body_key(whole)) != ABUT_NONE;
    for (uint32_t k = 0; k < model->arity && !displaced; k++) {
        body.index = (uint32_t)abut_state_driver(model->state, abut_model_vertex(model, element, k));
        displaced = abut_hash_map_get(&host->displaced, body_key(body)) != ABUT_NONE;
    }
    return displaced;
}

/* One side of a contact that is dropped may have lost its support. */
static void lose_contact(const pipeline *stages, const abut_model *model, uint32_t element)
{
    if (!stages->forecaster || abut_model_is_obstacle(model, element))
        return;
    drift_forget(stages, abut_model_proxy(model, element));
    rest_wake_point(stages, model->state->root, abut_state_driver(model->state, abut_model_vertex(model, element, 0)),
                    true);
}

static void drop_from(const abut_scene *scene, contact_list *list)
{
    const host_data *host = scene->host;
    size_t kept = 0;
    for (size_t k = 0; k < list->count; k++) {
        const abut_contact *contact = &list->at[k];
        if (is_displaced(host, contact->a, contact->i) || is_displaced(host, contact->b, contact->j)) {
            if (list != contacts_with_history(scene->pipeline))
                continue;
            lose_contact(scene->pipeline, contact->a, contact->i);
            lose_contact(scene->pipeline, contact->b, contact->j);
        } else {
            list->at[kept++] = *contact;
        }
    }
    list->count = kept;
}

void host_drop_contacts(abut_scene *scene)
{
    if (!scene->host->has_stale)
        return;
    wake_disturbed(scene);
    rest_restore(scene->pipeline, contacts_with_history(scene->pipeline));
    drop_from(scene, contacts_with_history(scene->pipeline));
    drop_from(scene, &scene->pipeline->contacts);
    drop_from(scene, &scene->pipeline->impulses.contacts);
    drop_from(scene, &scene->pipeline->restored);
    scene->pipeline->rest.has_report = false;
    pipeline_drop_responses(scene->pipeline);
    scene->host->has_stale = false;
}

void host_settle(abut_scene *scene)
{
    edits_apply(scene);
    wake_disturbed(scene);
    if (scene->host->displaced.count == 0)
        return;
    host_drop_contacts(scene);
    abut_hash_map_free(&scene->host->displaced);
    mechanics_follow_all(scene->mechanics);
    queries_invalidate(&scene->host->queries);
    observers_watch(scene, true);
}
