/* Watches how deep contacts are, and stops a run whose contacts cannot hold. */
#include "shapes.h"

/* A hardening contact that is found this deep, and this much deeper than any was foreseen to be, was not pressed there
 * by motion. Its spring holds energy that no body has given. */
#define SUDDEN_DEPTH 0.06
#define SUDDEN_RISE (2 * HARDENING_WIDTH)

/* As "3 of /Sand". */
static const char *name_of(const abut_model *model, uint32_t element)
{
    const char *node = abut_node_path(model->component->node);
    if (model->shape->mesh || (model->count == 1 && !model->state->root->ranks.global_index))
        return node;
    return abut_format("%u of %s", abut_model_global_index(model, element), node);
}

static void report_depth(const grains *all, double depth, bool sudden)
{
    abut_pair pair = {0};
    if (shapes_deepest(all, &pair) < depth)
        balls_deepest(all, &pair);
    if (!pair.a)
        return;
    const char *a = name_of(pair.a, pair.i), *b = name_of(pair.b, pair.j),
               *stiffness = all->stepping.curved ? "young" : "kn";
    if (abut_scene_stats(all->scene)->substeps == 0)
        abut_error(all->component, NULL,
                   "%s and %s start with an overlap of %.0f%% of the radius, and would be thrown apart in step 1; move "
                   "them apart, or give %s in responseParams",
                   a, b, 100 * depth, stiffness);
    else if (sudden)
        abut_error(all->component, NULL,
                   "in step %llu, %s and %s were suddenly overlapping by %.0f%% of the radius; move bodies into each "
                   "other only by their velocities, or give %s in responseParams",
                   (unsigned long long)step_number(all), a, b, 100 * depth, stiffness);
    else
        abut_error(all->component, NULL,
                   "in step %llu, %s and %s are crushed together by a tenth of the radius; leave them room, lessen the "
                   "load, or give %s in responseParams",
                   (unsigned long long)step_number(all), a, b, stiffness);
}

static void report_passage(const grains *all, const abut_pair *pair)
{
    abut_error(all->component, NULL,
               "in step %llu, %s and %s are about to pass through each other; raise %s, or leave it out for Abut to "
               "choose",
               (unsigned long long)step_number(all), name_of(pair->a, pair->i), name_of(pair->b, pair->j),
               all->stepping.curved ? "young" : "kn");
}

void sinking_check(grains *all, const tally *sums)
{
    stepping *self = &all->stepping;
    const abut_pair *passing = shapes_passing(all);
    if (passing)
        report_passage(all, passing);
    if (!self->hardens)
        return;
    double most[] = {sums->depth, sums->coming_depth, speeds_acceleration(all)};
    abut_reduce(all->scene, ABUT_MAX, most, ABUT_COUNT(most));
    const bool sudden = abut_scene_stats(all->scene)->substeps > 0 && !all->solver->implicit &&
                        most[0] > abut_max(SUDDEN_DEPTH, self->coming_depth + SUDDEN_RISE);
    if ((sudden || most[0] > GREATEST_DEPTH) && sums->depth == most[0] && abut_scene_status(all->scene) == ABUT_OK)
        report_depth(all, most[0], sudden);
    self->depth = most[0];
    self->coming_depth = most[1];
    self->acceleration = abut_scene_stats(all->scene)->substeps > 0 ? most[2] : abut_max(most[2], self->acceleration);
}

void sinking_look(grains *all)
{
    const size_t mark = abut_scratch_mark();
    bodies_read(all);
    neighbours_update(all, 0);
    const step now = {all, .when = AT_ONCE, .wrenches = ABUT_SCRATCH_ZEROED(wrench, all->count + 1)};
    const tally balls = balls_press(&now);
    shapes_touch(&now, 0, true);
    const tally sums = tally_join(balls, shapes_apply(all, now.wrenches, false));
    sinking_check(all, &sums);
    all->listed = false; /* the step may yet begin by moving something */
    abut_scratch_release(mark);
}
