/* Gaps that an intersector could not find exactly. */
#include "collision/pipeline.h"

static uint64_t key_of(const abut_pair *pair)
{
    return abut_unordered(pair->a->index, pair->b->index);
}

/* Reports come in any order, so a tie goes by the elements. */
static bool is_worse(const abut_pair *pair, double error, const pipeline *stages)
{
    const abut_pair *held = &stages->doubted;
    if (error != stages->doubt || !held->a)
        return error > stages->doubt;
    return key_of(pair) != key_of(held) ? key_of(pair) < key_of(held)
           : pair->i != held->i         ? pair->i < held->i
                                        : pair->j < held->j;
}

void abut_pair_doubt(const abut_pair *pair, double error)
{
    pipeline *stages = pair->a->component->scene->pipeline;
    if (abut_hash_map_get(&stages->doubts_said, key_of(pair)) != ABUT_NONE)
        return;
#pragma omp critical(abut_doubt)
    if (is_worse(pair, error, stages)) {
        stages->doubted = *pair;
        stages->doubt = error;
    }
}

void doubt_report(void *data)
{
    pipeline *stages = data;
    const abut_pair *pair = &stages->doubted;
    abut_hash_map_add(&stages->doubts_said, key_of(pair), 0);
    abut_warn(pair->a->component, NULL,
              "the gap between element %u of %s and element %u of %s is known only to within %.1g m, since many "
              "directions part them about equally well; let them overlap less deeply",
              pair->i, abut_path(pair->a->component), pair->j, abut_path(pair->b->component), stages->doubt);
    stages->doubt = 0;
}
