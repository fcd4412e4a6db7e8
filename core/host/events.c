/* Which bodies touch in each step, and how that differs from the step before. */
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

static int order_of(const abut_event *one, const abut_event *other)
{
    const bool by_b = abut_body_is(one->a, other->a);
    const uint64_t first = body_key(by_b ? one->b : one->a), second = body_key(by_b ? other->b : other->a);
    return (first > second) - (first < second);
}

/* Merges it with the last of the list if they are of the same bodies. False if they are not. */
static bool merge_with_last(meeting *list, size_t count, const meeting *other)
{
    if (count == 0 || order_of(&list[count - 1].event, &other->event) != 0)
        return false;
    meeting *into = &list[count - 1];
    const abut_vec3 force = abut_add(into->event.force, other->event.force);
    *into = other->gap < into->gap ? *other : *into;
    into->event.force = force;
    return true;
}

static void add_meeting(hosting *host, abut_event event, double gap)
{
    if (body_key(event.b) < body_key(event.a))
        event = (abut_event){true, event.b, event.a, event.point, abut_neg(event.normal), abut_neg(event.force)};
    const meeting met = {event, gap};
    if (!merge_with_last(host->meetings.at, host->meetings.count, &met))
        ABUT_PUSH(host->meetings, met);
}

void events_gather(abut_scene *scene)
{
    hosting *host = scene->host;
    const contact_list *contacts = contacts_reported(scene->pipeline);
    for (size_t k = 0; k < contacts->count && host->watches; k++) {
        const abut_contact *own = &contacts->at[k];
        if (abut_square(own->force) > 0 || own->gap <= abut_models_distance(own->a, own->b) + host->within)
            add_meeting(host,
                        (abut_event){true, abut_model_body(own->a, own->i), abut_model_body(own->b, own->j),
                                     abut_lerp(own->on_a, own->on_b, 0.5), own->normal, own->force},
                        own->gap);
    }
}

/* One for each pair of bodies, in their order, in scratch memory. */
static const meeting *sort_meetings(const hosting *host, size_t *count)
{
    const meeting *all = host->meetings.at;
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, host->meetings.count);
    for (uint32_t k = 0; k < host->meetings.count; k++)
        order[k] = (abut_keyed){body_key(all[k].event.b), k};
    abut_sort(order, host->meetings.count);
    for (size_t k = 0; k < host->meetings.count; k++)
        order[k].key = body_key(all[order[k].first].event.a);
    abut_sort(order, host->meetings.count);

    meeting *sorted = ABUT_SCRATCH(meeting, host->meetings.count);
    *count = 0;
    for (size_t k = 0; k < host->meetings.count; k++)
        if (!merge_with_last(sorted, *count, &all[order[k].first]))
            sorted[(*count)++] = all[order[k].first];
    return sorted;
}

void events_tell(hosting *host)
{
    if (!host->watches) {
        host->events.count = host->touching.count = 0;
        return;
    }
    size_t count = 0;
    const meeting *now = sort_meetings(host, &count);
    const event_list *before = &host->touching;
    host->events.count = host->meetings.count = 0;
    for (size_t k = 0, old = 0; k < count || old < before->count;) {
        const int order = k == count ? 1 : old == before->count ? -1 : order_of(&now[k].event, &before->at[old]);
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
