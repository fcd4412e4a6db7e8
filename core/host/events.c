/* Contact events: which bodies touch in each step, and how that differs from the step before. */
#include "host/host.h"

abut_status abut_scene_watch(abut_scene *scene, double within)
{
    if (scene->team)
        return host_check(scene);
    if (isnan(within))
        return host_refuse(scene, "bodies cannot touch within what is not a number; give a length");
    scene->host->watches = within >= 0;
    scene->host->within = within;
    return ABUT_OK;
}

const abut_event *abut_scene_events(const abut_scene *scene, size_t *count)
{
    *count = scene->host->events.count;
    return scene->host->events.at;
}

static int compare_bodies(const abut_event *p, const abut_event *q)
{
    const bool by_b = abut_body_is(p->a, q->a);
    const uint64_t first = body_key(by_b ? p->b : p->a), second = body_key(by_b ? q->b : q->a);
    return (first > second) - (first < second);
}

/* Merges a contact into the last of the list if both are of the same bodies. Returns false if they are not. */
static bool merge_with_last(body_contact *list, size_t count, const body_contact *other)
{
    if (count == 0 || compare_bodies(&list[count - 1].event, &other->event) != 0)
        return false;
    body_contact *into = &list[count - 1];
    const abut_vec3 force = abut_add(into->event.force, other->event.force);
    *into = other->gap < into->gap ? *other : *into;
    into->event.force = force;
    return true;
}

static void add_contact(host_data *host, const abut_contact *contact)
{
    abut_event event = {true,
                        abut_model_body(contact->a, contact->i),
                        abut_model_body(contact->b, contact->j),
                        abut_lerp(contact->on_a, contact->on_b, 0.5),
                        contact->normal,
                        contact->force};
    if (body_key(event.b) < body_key(event.a))
        event = (abut_event){true, event.b, event.a, event.point, abut_neg(event.normal), abut_neg(event.force)};
    const body_contact added = {event, contact->gap};
    if (!merge_with_last(host->contacts.at, host->contacts.count, &added))
        ABUT_PUSH(host->contacts, added);
}

void events_gather(abut_scene *scene)
{
    host_data *host = scene->host;
    if (host->watches)
        rest_report(scene->pipeline);
    const contact_list *contacts = contacts_reported(scene->pipeline);
    for (size_t k = 0; k < contacts->count && host->watches; k++) {
        const abut_contact *contact = &contacts->at[k];
        if (abut_square(contact->force) > 0 ||
            contact->gap <= abut_models_distance(contact->a, contact->b) + host->within)
            add_contact(host, contact);
    }
}

/* The step's contacts, merged to one per pair of bodies and sorted by body, in scratch memory. */
static const body_contact *sort_contacts(const host_data *host, size_t *count)
{
    const body_contact *all = host->contacts.at;
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, host->contacts.count);
    for (uint32_t k = 0; k < host->contacts.count; k++)
        order[k] = (abut_keyed){body_key(all[k].event.b), k};
    abut_sort(order, host->contacts.count);
    for (size_t k = 0; k < host->contacts.count; k++)
        order[k].key = body_key(all[order[k].first].event.a);
    abut_sort(order, host->contacts.count);

    body_contact *sorted = ABUT_SCRATCH(body_contact, host->contacts.count);
    *count = 0;
    for (size_t k = 0; k < host->contacts.count; k++)
        if (!merge_with_last(sorted, *count, &all[order[k].first]))
            sorted[(*count)++] = all[order[k].first];
    return sorted;
}

void events_emit(host_data *host)
{
    if (!host->watches) {
        host->events.count = host->touching.count = 0;
        return;
    }
    size_t count = 0;
    const body_contact *now = sort_contacts(host, &count);
    const event_list *before = &host->touching;
    host->events.count = host->contacts.count = 0;
    for (size_t k = 0, old = 0; k < count || old < before->count;) {
        const int order = k == count ? 1 : old == before->count ? -1 : compare_bodies(&now[k].event, &before->at[old]);
        if (order != 0) {
            ABUT_PUSH(host->events, order < 0 ? now[k].event : before->at[old]);
            host->events.at[host->events.count - 1].begins = order < 0;
        }
        k += order <= 0;
        old += order >= 0;
    }
    ABUT_RESIZE(host->touching, count);
    for (size_t k = 0; k < count; k++)
        host->touching.at[k] = now[k].event;
}
