/* Accessors for a scene's clock, status, statistics and periodic domain. */
#include "world/world.h"

#include <abut/neighbours.h>
#include <abut/observer.h>

uint32_t abut_scene_wanted(const abut_scene *scene)
{
    return scene->wanted;
}

abut_stats *abut_scene_mutable_stats(abut_scene *scene)
{
    return &scene->stats;
}

bool abut_scene_suggest_dt(abut_scene *scene, double dt)
{
    scene->dt = scene->dt_chosen ? scene->dt : dt;
    return !scene->dt_chosen;
}

abut_status abut_scene_status(const abut_scene *scene)
{
    return scene->status;
}

const abut_stats *abut_scene_stats(const abut_scene *scene)
{
    return &scene->stats;
}

const abut_context *abut_scene_context(const abut_scene *scene)
{
    return scene->context;
}

double abut_scene_time(const abut_scene *scene)
{
    return scene->time;
}

double abut_scene_dt(const abut_scene *scene)
{
    return scene->dt;
}

bool abut_scene_periodic(const abut_scene *scene, uint32_t axis, double *low, double *high)
{
    const abut_component *domain = abut_find(&scene->root->node, ABUT_DOMAIN_ID, ABUT_DOWN);
    const abut_reals *box = domain ? abut_field(domain, "box", ABUT_REALS) : NULL;
    const char *const *axes = domain ? (const char *const *)abut_field(domain, "periodic", ABUT_TEXT) : NULL;
    if (!box || !axes || axis >= 3 || axis >= box->count / 2 || !strchr(*axes, "xyz"[axis]) ||
        !(box->at[axis] < box->at[box->count / 2 + axis]))
        return false;
    *low = box->at[axis];
    *high = box->at[box->count / 2 + axis];
    return true;
}
