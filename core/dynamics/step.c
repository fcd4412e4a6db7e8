/* Advances the scene by one step, in sub-steps if the loop needs them. */
#include "dynamics/mechanics.h"

/* Limits on the sub-steps in a step: for those that `cfl` asks for, and for those that a loop needs to stay stable. */
enum { MAX_CFL_SUBSTEPS = 100000, MAX_STABLE_SUBSTEPS = 10000000 };

static void add_load(const external_load *push)
{
    abut_state *root = push->root;
    abut_vec3 *load = root->load + push->index;
    load[0] = abut_add(load[0], push->force);
    if (root->rigid)
        load[root->count] = abut_add(load[root->count], push->torque);
    root->loaded = true;
}

/* Applies a load as a change of velocity. */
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
        const external_load *push = &scene->mechanics->loads.at[k];
        if (push->root->solver.mirrored && push->root->mass)
            kick(push, scene->dt);
        else
            add_load(push);
    }
}

static void enforce_ccd(abut_scene *scene)
{
    const abut_component *ccd = scene->pipeline->ccd;
    const double start = abut_clock();
    const size_t impacts = ((const abut_ccd *)ccd->type->functions)->enforce(ccd->self, scene->dt);
    if (impacts > 0)
        mechanics_follow(scene->mechanics);
    scene->stats.impacts += impacts;
    add_collision_time(scene, &scene->stats.narrow_seconds, start);
}

/* Takes one sub-step of scene->dt. */
static void advance(abut_scene *scene, bool first)
{
    const abut_loop *loop = scene->loop->type->functions;
    const abut_component *ccd = scene->pipeline->ccd;
    if (ccd)
        ((const abut_ccd *)ccd->type->functions)->begin(ccd->self);
    if (scene->dt != scene->whole_dt) /* a stored contact has its force for a whole step */
        rest_wake_sleepers(scene->pipeline);
    mechanics_begin_step(scene);
    apply_loads(scene);
    loop->step(scene->loop->self, scene, scene->dt);
    histories_store(scene->pipeline);
    redetection_conclude(scene->pipeline);
    scene->stats.steps += first;
    scene->stats.substeps++;
    scene->stats.groups = scene->mechanics->groups.count;
    if (scene->mechanics->adviser.reports)
        convergence_check(scene);
    /* SOFA imposes constraints at the time when the step began. */
    scene->time += scene->mechanics->on_time ? scene->dt : 0;
    scene_settle(scene);
    scene->time += scene->mechanics->on_time ? 0 : scene->dt;
    if (ccd && scene->status == ABUT_OK)
        enforce_ccd(scene);
}

/* The rest of the step is divided evenly, and again after each sub-step. */
void mechanics_step(abut_scene *scene)
{
    const abut_loop *loop = scene->loop->type->functions;
    const double whole = scene->whole_dt = scene->dt, end = scene->time + whole;
    const uint32_t wanted = scene->wanted;
    const double *cfl = abut_field(scene->loop, "cfl", ABUT_REAL);
    const int max_parts = cfl && *cfl == 0 ? MAX_STABLE_SUBSTEPS : MAX_CFL_SUBSTEPS;
    double remaining = whole;
    for (bool first = true; remaining > 0 && scene->status == ABUT_OK; first = false) {
        const size_t mark = abut_scratch_mark();
        const double longest = loop->longest_step ? loop->longest_step(scene->loop->self, scene) : HUGE_VAL;
        if (longest * max_parts < whole && max_parts == MAX_STABLE_SUBSTEPS) {
            abut_error(scene->loop, NULL, "a stable step would need over %d sub-steps; lower dt, or the stiffness",
                       max_parts);
            break;
        }
        if (longest * max_parts < whole)
            abut_warn(scene->loop, "cfl",
                      "the limit asks for over %d sub-steps in a step, and gets that many; raise cfl, or lower dt",
                      max_parts);
        const double parts = floor(remaining / abut_max(longest, whole / max_parts)) + 1;
        scene->dt = remaining / parts;
        remaining = parts > 1 ? remaining - scene->dt : 0;
        scene->wanted = wanted | (longest < HUGE_VAL || scene->pipeline->ccd ? ABUT_WANT_STATES : 0U);
        advance(scene, first);
        if (remaining > 0) {
            impulses_add(scene, scene->pipeline->contacts.at, scene->pipeline->contacts.count);
            abut_scratch_release(mark);
        }
    }
    impulses_conclude(scene);

    scene->dt = whole;
    scene->time = end;
}
