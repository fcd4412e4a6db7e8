/* Monitors the overlap of contacts, and stops a run in which it grows too deep. */
#include "shapes.h"

/* A hardening contact that is this deep, and this much deeper than any was predicted to be, did not get there by
 * motion. Its spring holds energy that no body has supplied. */
#define SUDDEN_DEPTH 0.06
#define SUDDEN_RISE (2 * ABUT_HARDENING_WIDTH)

/* Names an element for a message, as in "3 of /Sand". */
static const char *name_of(const abut_model *model, uint32_t element)
{
    const char *node = abut_node_path(model->component->node);
    if (model->shape->mesh || (model->count == 1 && !model->state->root->ranks.global_index))
        return node;
    return abut_format("%u of %s", abut_model_global_index(model, element), node);
}

static void report_depth(const grains *dem, double depth, bool sudden)
{
    abut_pair pair = {0};
    if (shapes_deepest(dem, &pair) < depth)
        balls_deepest(dem, &pair);
    if (!pair.a)
        return;
    const char *a = name_of(pair.a, pair.i), *b = name_of(pair.b, pair.j),
               *stiffness = dem->stepping.curved ? "young" : "kn";
    if (abut_scene_stats(dem->scene)->substeps == 0)
        abut_error(dem->component, NULL,
                   "%s and %s start with an overlap of %.0f%% of the radius, and would be thrown apart in step 1; move "
                   "them apart, or give %s in responseParams",
                   a, b, 100 * depth, stiffness);
    else if (sudden)
        abut_error(dem->component, NULL,
                   "in step %llu, %s and %s were suddenly overlapping by %.0f%% of the radius; move bodies into each "
                   "other only by their velocities, or give %s in responseParams",
                   (unsigned long long)step_number(dem), a, b, 100 * depth, stiffness);
    else
        abut_error(dem->component, NULL,
                   "in step %llu, %s and %s are crushed together by a tenth of the radius; leave them room, lessen the "
                   "load, or give %s in responseParams",
                   (unsigned long long)step_number(dem), a, b, stiffness);
}

void overlap_check(grains *dem, const contact_sums *sums)
{
    stepping *self = &dem->stepping;
    const abut_pair *pair = shapes_tunnelling(dem);
    if (pair)
        abut_error(
            dem->component, NULL,
            "in step %llu, %s and %s are about to pass through each other; raise %s, or leave it out for Abut to "
            "choose",
            (unsigned long long)step_number(dem), name_of(pair->a, pair->i), name_of(pair->b, pair->j),
            dem->stepping.curved ? "young" : "kn");
    if (!self->hardens)
        return;
    double max[] = {sums->depth, sums->next_depth, speeds_acceleration(dem)};
    abut_reduce(dem->scene, ABUT_MAX, max, ABUT_COUNT(max));
    const bool sudden = abut_scene_stats(dem->scene)->substeps > 0 && !dem->solver->implicit &&
                        max[0] > abut_max(SUDDEN_DEPTH, self->next_depth + SUDDEN_RISE);
    if ((sudden || max[0] > ABUT_MAX_DEPTH) && sums->depth == max[0] && abut_scene_status(dem->scene) == ABUT_OK)
        report_depth(dem, max[0], sudden);
    self->depth = max[0];
    self->next_depth = max[1];
    self->acceleration = abut_scene_stats(dem->scene)->substeps > 0 ? max[2] : abut_max(max[2], self->acceleration);
}

contact_sums overlap_measure_start(grains *dem)
{
    const size_t mark = abut_scratch_mark();
    bodies_read(dem);
    neighbours_update(dem, 0);
    step now = {dem, .wrenches = ABUT_SCRATCH_ZEROED(wrench, dem->slot_count)};
    shapes_collide(&now, 0, true);
    const contact_sums balls = balls_forces(&now), sums = sums_join(balls, shapes_apply(dem, now.wrenches, false));
    dem->listed = false; /* the step may yet begin by moving something */
    abut_scratch_release(mark);
    return sums;
}
