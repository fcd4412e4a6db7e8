/* The order of the stages. */
#include "scene/scene.h"

void pipeline_detect(abut_scene *scene)
{
    pipeline *stages = &scene->pipeline;
    abut_stats *stats = &scene->stats;
    if (!stages->broad)
        return;
    const double start = abut_clock();
    bounds_update(stages);
    pairs_update(stages);
    const double paired = abut_clock();
    narrow_run(stages);
    contacts_gather(stages);
    const double end = abut_clock();

    stats->broad_seconds += paired - start;
    stats->narrow_seconds += end - paired;
    stats->collision_seconds += end - start;
    stats->pairs = stages->table.entries.count;
    stats->contacts = stages->contacts.count;
    stats->max_contacts = stats->contacts > stats->max_contacts ? stats->contacts : stats->max_contacts;
}

void abut_scene_collide(abut_scene *scene)
{
    pipeline_detect(scene);
    if (!scene->pipeline.broad || !scene->pipeline.manager)
        return;
    const double start = abut_clock();
    respond(scene);
    const double seconds = abut_clock() - start;
    scene->stats.response_seconds += seconds;
    scene->stats.collision_seconds += seconds;
    if (scene->adviser.reports)
        advise_on_collisions(scene);
}

abut_model *const *abut_scene_models(const abut_scene *scene, size_t *count)
{
    *count = scene->pipeline.models.count;
    return scene->pipeline.models.at;
}

const abut_contact *abut_scene_contacts(const abut_scene *scene, size_t *count)
{
    host_drop_contacts(scene->root->self->component.scene);
    *count = scene->pipeline.made_by == REMEMBERING ? 0 : scene->pipeline.contacts.count;
    return scene->pipeline.contacts.at;
}

void abut_scene_remember_contacts(abut_scene *scene)
{
    scene->pipeline.remembers = true;
}

abut_bond *abut_scene_bonds(const abut_scene *scene, abut_response_kind kind, size_t *count)
{
    *count = scene->pipeline.bonds[kind].count;
    return scene->pipeline.bonds[kind].at;
}

const abut_touch *abut_scene_touches(const abut_scene *scene, size_t *count)
{
    *count = scene->pipeline.manager ? scene->pipeline.touches.count : 0;
    return scene->pipeline.touches.at;
}
