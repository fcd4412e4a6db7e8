/* One step, and its sub-steps. */
#include "dynamics/mechanics.h"

#include <abut/dynamics.h>
#include <abut/neighbours.h>

/* A limit that `cfl` sets is the user's wish, and is cut short sooner than one that a loop needs to stay stable. */
enum { MAX_PARTS_OF_A_STEP = 100000, MAX_NEEDED_PARTS = 10000000 };

void scene_settle(abut_scene *scene)
{
    if (mechanics_settle(scene))
        return;
    scene->status = scene->stats.steps > 0 ? ABUT_ERR_RUN : ABUT_ERR_INPUT;
}

static void add_load(const external_load *push, double h)
{
    abut_state *root = push->root;
    (void)h;
    abut_vec3 *load = root->load + push->index;
    load[0] = abut_add(load[0], push->force);
    if (root->rigid)
        load[root->count] = abut_add(load[root->count], push->torque);
    root->loaded = true;
}

static void kick(const external_load *push, double h)
{
    abut_state *root = push->root;
    const size_t i = push->index, spin = root->count + i;
    if (root->mass[i] > 0)
        root->v[i] = abut_madd(root->v[i], h / root->mass[i], abut_state_project(root, i, push->force));
    if (root->rigid)
        root->v[spin] = abut_madd(root->v[spin], h,
                                  abut_state_project(root, spin,
                                                     abut_apply(abut_mat_inverse(abut_state_inertia(root, i)),
                                                                abut_state_project(root, spin, push->torque))));
}

static void apply_loads(const abut_scene *scene)
{
    for (size_t k = 0; k < scene->mechanics->loads.count; k++) {
        const external_load *each = &scene->mechanics->loads.at[k];
        (each->root->solver.mirrored && each->root->mass ? kick : add_load)(each, scene->dt);
    }
}

static void keep_apart(abut_scene *scene)
{
    const abut_component *guard = scene->pipeline->guard;
    const double start = abut_clock();
    const size_t impacts = ((const abut_ccd *)guard->type->functions)->enforce(guard->self, scene->dt);
    if (impacts > 0)
        mechanics_follow(scene->mechanics);
    const double seconds = abut_clock() - start;
    scene->stats.impacts += impacts;
    scene->stats.narrow_seconds += seconds;
    scene->stats.collision_seconds += seconds;
}

/* By scene->dt. */
static void advance(abut_scene *scene, bool first)
{
    const abut_loop *loop = scene->loop->type->functions;
    const abut_component *guard = scene->pipeline->guard;
    if (guard)
        ((const abut_ccd *)guard->type->functions)->begin(guard->self);
    mechanics_begin_step(scene);
    apply_loads(scene);
    loop->step(scene->loop->self, scene, scene->dt);
    respond_remember(scene->pipeline);
    redetection_conclude(scene->pipeline);
    scene->stats.steps += first;
    scene->stats.substeps++;
    scene->stats.groups = scene->mechanics->groups.count;
    if (scene->mechanics->adviser.reports)
        convergence_look(scene);
    /* SOFA imposes constraints at the time when the step began. */
    scene->time += scene->mechanics->on_time ? scene->dt : 0;
    scene_settle(scene);
    scene->time += scene->mechanics->on_time ? 0 : scene->dt;
    if (guard && scene->status == ABUT_OK)
        keep_apart(scene);
}

/* What is left of the step is split evenly, anew after each part. */
void mechanics_step(abut_scene *scene)
{
    const abut_loop *loop = scene->loop->type->functions;
    const double whole = scene->whole_dt = scene->dt, end = scene->time + whole;
    const uint32_t wanted = scene->wanted;
    const double *cfl = abut_field(scene->loop, "cfl", ABUT_REAL);
    const int most_parts = cfl && *cfl == 0 ? MAX_NEEDED_PARTS : MAX_PARTS_OF_A_STEP;
    double left = whole;
    for (bool first = true; left > 0 && scene->status == ABUT_OK; first = false) {
        const size_t mark = abut_scratch_mark();
        const double longest = loop->longest_step ? loop->longest_step(scene->loop->self, scene) : HUGE_VAL;
        if (longest * most_parts < whole && most_parts == MAX_NEEDED_PARTS) {
            abut_error(scene->loop, NULL, "a stable step would need over %d sub-steps; lower dt, or the stiffness",
                       most_parts);
            break;
        }
        if (longest * most_parts < whole)
            abut_warn(scene->loop, "cfl",
                      "the limit asks for over %d sub-steps in a step, and gets that many; raise cfl, or lower dt",
                      most_parts);
        const double parts = floor(left / abut_max(longest, whole / most_parts)) + 1;
        scene->dt = left / parts;
        left = parts > 1 ? left - scene->dt : 0;
        scene->wanted = wanted | (longest < HUGE_VAL || scene->pipeline->guard ? ABUT_WANT_STATES : 0U);
        advance(scene, first);
        if (left > 0) {
            impulses_add(scene, scene->pipeline->contacts.at, scene->pipeline->contacts.count);
            abut_scratch_release(mark);
        }
    }
    impulses_conclude(scene);

    scene->dt = whole;
    scene->time = end;
}
