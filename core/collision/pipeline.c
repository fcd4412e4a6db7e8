/* The order of the stages. */
#include "scene/scene.h"

#include <abut/dynamics.h>

void pipeline_detect(abut_scene *scene, double h)
{
    pipeline *stages = &scene->pipeline;
    abut_stats *stats = &scene->stats;
    if (!stages->broad)
        return;
    const double start = abut_clock();
    if (stages->forecaster)
        ((const abut_integrator *)stages->forecaster->type->functions)
            ->forecast(stages->forecaster->self, stages->travels, h);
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

void pipeline_drop_responses(pipeline *stages)
{
    stages->touches.count = 0;
    for (size_t kind = 0; kind < ABUT_RESPONSE_KINDS; kind++)
        stages->bonds[kind].count = 0;
}

void abut_scene_collide(abut_scene *scene)
{
    pipeline_detect(scene, scene->dt);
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
    const contact_list *reported = contacts_reported(&scene->pipeline);
    *count = reported->count;
    return reported->at;
}

const abut_keyed *abut_scene_pairs(const abut_scene *scene, size_t *count)
{
    *count = scene->pipeline.table.entries.count;
    return scene->pipeline.table.entries.at;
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
