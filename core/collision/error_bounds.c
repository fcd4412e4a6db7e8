/* Warns about gaps that an intersector could not compute exactly. */
#include "collision/pipeline.h"

static uint64_t key_of(const abut_pair *pair)
{
    return abut_unordered(pair->a->index, pair->b->index);
}

/* Reports arrive in any order, so ties are broken by model and element index. */
static bool is_worse(const abut_pair *pair, double error, const pipeline *stages)
{
    const abut_pair *worst = &stages->inexact_pair;
    if (error != stages->gap_error || !worst->a)
        return error > stages->gap_error;
    return key_of(pair) != key_of(worst) ? key_of(pair) < key_of(worst)
           : pair->i != worst->i         ? pair->i < worst->i
                                         : pair->j < worst->j;
}

void abut_pair_doubt(const abut_pair *pair, double error)
{
    pipeline *stages = pair->a->component->scene->pipeline;
    if (abut_hash_map_get(&stages->inexact_warned, key_of(pair)) != ABUT_NONE)
        return;
#pragma omp critical(abut_doubt)
    if (is_worse(pair, error, stages)) {
        stages->inexact_pair = *pair;
        stages->gap_error = error;
    }
}

void gap_error_report(void *data)
{
    pipeline *stages = data;
    const abut_pair *pair = &stages->inexact_pair;
    abut_hash_map_add(&stages->inexact_warned, key_of(pair), 0);
    abut_warn(pair->a->component, NULL,
              "the gap between element %u of %s and element %u of %s is known only to within %.1g m, since many "
              "directions part them about equally well; let them overlap less deeply",
              pair->i, abut_path(pair->a->component), pair->j, abut_path(pair->b->component), stages->gap_error);
    stages->gap_error = 0;
}
