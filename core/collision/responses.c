/* Gives each pair of models its response, which chooses the contacts that act. */
#include "collision/pipeline.h"

enum { TASK_CONTACTS = 512 };

static void select_touch(const pipeline *stages, abut_touch *touch)
{
    const abut_contact_manager *manager = stages->manager->type->functions;
    const size_t mark = abut_scratch_mark();
    double *shares = stages->shares.at + (touch->contacts - stages->contacts.at);
    touch->shares = shares;
    memset(shares, 0, touch->count * sizeof *shares);
    touch->response = manager->choose(stages->manager->self, touch->a, touch->b);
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
    const pipeline *stages = data;
    for (abut_touch *touch = &stages->touches.at[begin]; touch < &stages->touches.at[end]; touch++)
        if (!is_dominant(stages, touch))
            select_touch(stages, touch);
}

void respond_select(pipeline *stages)
{
    ABUT_RESIZE(stages->shares, stages->contacts.count);
    size_t rest = stages->contacts.count;
    for (size_t t = 0; t < stages->touches.count; t++)
        if (is_dominant(stages, &stages->touches.at[t])) {
            select_touch(stages, &stages->touches.at[t]);
            rest -= stages->touches.at[t].count;
        }
    abut_parallel_for(stages->touches.count, abut_grain(stages->touches.count, rest, TASK_CONTACTS), select_rest,
                      stages);
}
