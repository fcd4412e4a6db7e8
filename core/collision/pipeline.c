/* Runs the stages of collision detection in order, and exposes their results. */
#include "collision/pipeline.h"

void pipeline_detect(abut_scene *scene)
{
    pipeline *stages = scene->pipeline;
    abut_stats *stats = &scene->stats;
    if (!stages->broad)
        return;
    const double start = abut_clock();
    stages->restored.count = 0;
    rest_store(stages);
    do {
        rest_restore(stages, contacts_with_history(stages));
        bounds_update(stages);
        pairs_update(stages);
    } while (rest_wake_neared(stages));
    const double paired = abut_clock();
    drift_measure(stages);
    narrow_run(stages);
    contacts_gather(stages);
    stages->carrying = stages->rest.has_report = false;
    stages->rest.detections++;
    const double end = abut_clock();

    stats->broad_seconds += paired - start;
    stats->narrow_seconds += end - paired;
    stats->collision_seconds += end - start;
    stats->pairs = stages->table.entries.count + stages->rest.pair_count;
    stats->contacts = stages->contacts.count + stages->rest.contact_count;
    stats->max_contacts = stats->contacts > stats->max_contacts ? stats->contacts : stats->max_contacts;
}

void pipeline_drop_responses(pipeline *stages)
{
    stages->touches.count = 0;
    for (size_t kind = 0; kind < ABUT_RESPONSE_KINDS; kind++)
        stages->bonds[kind].count = 0;
}

const abut_keyed *abut_scene_pairs(const abut_scene *scene, size_t *count)
{
    *count = scene->pipeline->table.entries.count;
    return scene->pipeline->table.entries.at;
}

void abut_scene_keep_contact_history(abut_scene *scene)
{
    scene->pipeline->keeps_history = true;
}

abut_bond *abut_scene_bonds(const abut_scene *scene, abut_response_kind kind, size_t *count)
{
    *count = scene->pipeline->bonds[kind].count;
    return scene->pipeline->bonds[kind].at;
}

const abut_touch *abut_scene_touches(const abut_scene *scene, size_t *count)
{
    *count = scene->pipeline->manager ? scene->pipeline->touches.count : 0;
    return scene->pipeline->touches.at;
}
