/* The updates that follow when a host moves or removes bodies. They are deferred, so that many cost one pass. */
#include "host/host.h"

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

/* An external load, even of zero, wakes a sleeping body. */
static void wake(abut_state *root)
{
    root->loaded |= root->solver.home != NULL;
}

static void drop_from(const host_data *host, contact_list *list)
{
    size_t kept = 0;
    for (size_t k = 0; k < list->count; k++) {
        const abut_contact *contact = &list->at[k];
        if (is_displaced(host, contact->a, contact->i) || is_displaced(host, contact->b, contact->j)) {
            wake(contact->a->state->root);
            wake(contact->b->state->root);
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
    drop_from(scene->host, &scene->pipeline->contacts);
    drop_from(scene->host, &scene->pipeline->impulses.contacts);
    drop_from(scene->host, &scene->pipeline->restored);
    pipeline_drop_responses(scene->pipeline);
    scene->host->has_stale = false;
}

void host_settle(abut_scene *scene)
{
    edits_apply(scene);
    if (scene->host->displaced.count == 0)
        return;
    host_drop_contacts(scene);
    abut_hash_map_free(&scene->host->displaced);
    mechanics_follow_all(scene->mechanics);
    queries_invalidate(&scene->host->queries);
    observers_watch(scene, true);
}
