/* Calls observers when their time has come. */
#include "scene/scene.h"

#include <abut/observer.h>

/* A step that ends within this part of itself before a time has reached it. */
#define EARLY 1e-3

const abut_attribute abut_schedule_attributes[] = {
    {"period", ABUT_FIELD(abut_schedule, period), "0.01", "s", "The time between two looks; 0 for every step",
     .flags = ABUT_NOT_NEGATIVE},
    {0},
};

static void plan_next(const abut_scene *scene, abut_schedule *plan)
{
    const double now = scene->time + EARLY * scene->dt;
    plan->next = plan->period > scene->dt ? plan->period * (floor(now / plan->period) + 1) : now;
}

static bool is_due(const abut_scene *scene, const abut_component *observer, double time)
{
    return time + EARLY * scene->dt >= ((const abut_schedule *)observer->self)->next;
}

void observers_start(abut_scene *scene)
{
    scene->observers = abut_find_all(scene, ABUT_OBSERVER_ID);
    for (size_t k = 0; k < scene->observers.count; k++) {
        const abut_component *observer = scene->observers.at[k];
        const abut_observer *functions = observer->type->functions;
        const size_t mark = abut_scratch_mark();
        if (functions->start)
            functions->start(observer->self);
        abut_scratch_release(mark);
        plan_next(scene, observer->self);
    }
}

uint32_t observers_want(const abut_scene *scene)
{
    uint32_t wanted = 0;
    for (size_t k = 0; k < scene->observers.count; k++)
        if (is_due(scene, scene->observers.at[k], scene->time + scene->dt))
            wanted |= ABUT_WANT_STATES | ((const abut_observer *)scene->observers.at[k]->type->functions)->wants;
    return wanted;
}

void observers_look(abut_scene *scene)
{
    for (size_t k = 0; k < scene->observers.count && scene->status == ABUT_OK; k++) {
        const abut_component *observer = scene->observers.at[k];
        if (!is_due(scene, observer, scene->time))
            continue;
        const size_t mark = abut_scratch_mark();
        if (((const abut_observer *)observer->type->functions)->look(observer->self))
            mechanics_follow(&scene->mechanics);
        abut_scratch_release(mark);
        plan_next(scene, observer->self);
    }
}
