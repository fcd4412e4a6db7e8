/* Gives each pair of models its response, which chooses the contacts that act. */
#include "collision/pipeline.h"

enum { TASK_CONTACTS = 512 };

typedef struct selection {
    const pipeline *stages;
    double *shares; /* for each contact */
} selection;

static void select_touch(const selection *job, abut_touch *touch)
{
    const abut_component *manager = job->stages->manager;
    const size_t mark = abut_scratch_mark();
    double *shares = job->shares + (touch->contacts - job->stages->contacts.at);
    touch->shares = shares;
    memset(shares, 0, touch->count * sizeof *shares);
    touch->response =
        ((const abut_contact_manager *)manager->type->functions)->choose(manager->self, touch->a, touch->b);
    abut_touch_select(touch, shares);
    abut_scratch_release(mark);
}

/* A pair of models with most of the contacts runs alone, so that its response can use all the workers. */
static bool is_dominant(const pipeline *stages, const abut_touch *touch)
{
    return 2 * touch->count > stages->contacts.count;
}

static void select_rest(void *data, size_t begin, size_t end)
{
    const selection *job = data;
    for (abut_touch *touch = &job->stages->touches.at[begin]; touch < &job->stages->touches.at[end]; touch++)
        if (!is_dominant(job->stages, touch))
            select_touch(job, touch);
}

void respond_select(pipeline *stages)
{
    ABUT_RESIZE(stages->shares, stages->contacts.count);
    selection *job = &(selection){stages, stages->shares.at};
    size_t lesser = stages->contacts.count;
    for (size_t t = 0; t < stages->touches.count; t++)
        if (is_dominant(stages, &stages->touches.at[t])) {
            select_touch(job, &stages->touches.at[t]);
            lesser -= stages->touches.at[t].count;
        }
    abut_parallel_for(stages->touches.count, abut_grain(stages->touches.count, lesser, TASK_CONTACTS), select_rest,
                      job);
}
