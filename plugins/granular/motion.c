/* Leapfrog integration: a kick by the present forces, and then a drift. The published velocity leads by half a kick, so
 * that it belongs to the end of the step. An implicit step uses the forces at its end, and has no such lead. */
#include "grains.h"

enum { TASK_BODIES = 1024, RUN = 64 };

typedef struct advance_task {
    const step *now;
    double kick, lead;      /* s */
    double4 middle, growth; /* the domain's centre, and its strain along each axis */
    wrench *wrenches;
    bool any_published;
    double *fastest; /* for each task: the greatest squared speed */
} advance_task;

LANES_INLINE double4 row_of(const abut_vec3 *v)
{
    return double4_load3(v) * (double4){1, 1, 1, 0};
}

LANES_INLINE wrench free_rates(const grains *dem, const body_owner *owner, uint32_t place)
{
    const body *at = &dem->bodies[place];
    wrench rates = {owner->gravity};
    if (!owner->plain) {
        const abut_vec3 *slot = dem->solver->acceleration + owner->state->solver.slot + dem->origins[place].index;
        rates =
            (wrench){double4_of(*slot), owner->state->rigid ? double4_of(slot[owner->state->count]) : double4_all(0)};
    }
    if (dem->solver->drag > 0 && owner->loose) {
        rates.linear -= dem->solver->drag * row_of(&at->v);
        rates.angular -= dem->solver->drag * row_of(&at->spin);
    }
    return rates;
}

wrench motion_free(const grains *dem, uint32_t place)
{
    return free_rates(dem, owner_at(dem, place), place);
}

double motion_kick(const step *now)
{
    const grains *dem = now->dem;
    return dem->solver->implicit ? now->h : ((dem->begun ? dem->stepping.last_step : 0) + now->h) / 2;
}

void motion_add_loads(const step *now)
{
    const grains *dem = now->dem;
    for (const body_owner *owner = dem->owners.at; owner < dem->owners.at + dem->owners.count; owner++)
        for (size_t i = 0; owner->plain && owner->state->loaded && i < owner->state->count; i++) {
            wrench *to = &now->wrenches[dem->places[owner->first + i]];
            to->linear += double4_of(owner->state->load[i]);
            if (owner->state->rigid)
                to->angular += double4_of(owner->state->load[owner->state->count + i]);
        }
}

/* Rotates up to four plain frames by the Cayley transform, which is accurate to second order. */
LANES_INLINE void rotate_isotropic(body *four, size_t count, double h)
{
    double4 q[4], spin[4];
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; k++) {
        q[k] = double4_load(&four[k < count ? k : 0].q.x);
        spin[k] = double4_load3(&four[k < count ? k : 0].spin);
    }
    double4_transpose(q);
    double4_transpose(spin);
    const mask4 plain = spin[3] > 0;
    const vec3x4 half = vec3x4_scale(double4_select(plain, double4_all(h / 2), double4_all(0)),
                                     (vec3x4){spin[0], spin[1], spin[2]}),
                 axis = {q[0], q[1], q[2]},
                 turned = vec3x4_madd(vec3x4_add(axis, vec3x4_cross(half, axis)), q[3], half);
    const double4 w = q[3] - vec3x4_dot(half, axis),
                  scale = double4_select(plain, 1 / double4_sqrt(vec3x4_dot(turned, turned) + w * w), double4_all(1));
    double4 rows[4] = {scale * turned.x, scale * turned.y, scale * turned.z, scale * w};
    double4_transpose(rows);
#pragma GCC unroll 4
    for (size_t k = 0; k < count; k++)
        double4_store(&four[k].q.x, rows[k]);
}

void motion_rotate(const abut_state *state, uint32_t index, body *at, double h)
{
    const bool held = abut_state_is_projected(state, state->count + index);
    if (state->inertia && state->mass[index] > 0 && !held)
        abut_free_rotation(state->inertia[index], h, &at->q, &at->spin);
    else if (abut_square(at->spin) > 0)
        at->q = abut_quat_advance(at->q, abut_scale(h, at->spin));
}

/* Leaves each body's lead in its wrench. `speeds` gathers the maximum and the sum of the squared speeds. */
LANES_INLINE void kick_and_drift(const advance_task *task, const grains *dem, uint32_t begin, uint32_t end,
                                 double speeds[2])
{
    const double h = task->now->h;
    const double4 drift = {h, h, h, 0};
    for (uint32_t place = begin; place < end; place++) {
        body *at = &dem->bodies[place];
        const body_owner *owner = owner_at(dem, place);
        wrench *by = &task->wrenches[place];
        const wrench free = free_rates(dem, owner, place),
                     forced = owner->plain ? (wrench){at->inverse_mass * by->linear, at->inverse_inertia * by->angular}
                                           : bodies_accel(dem, place, by);
        const double4 linear = free.linear + forced.linear, angular = free.angular + forced.angular;
        const double4 v = double4_load3(&at->v) + task->kick * linear, x = double4_load3(&at->x);
        double4_store(&at->v.x, v);
        double4_store(&at->spin.x, double4_load3(&at->spin) + task->kick * angular);
        double4_store(&at->x.x, x + drift * v + (owner->loose ? task->growth * (x - task->middle) : double4_all(0)));
        if (!owner->plain && owner->state->rigid)
            motion_rotate(owner->state, dem->origins[place].index, at, h);
        if (task->any_published)
            *by = (wrench){task->lead * linear, task->lead * angular};
        const double square = double4_sum3(v * v);
        speeds[0] = abut_max(speeds[0], square);
        speeds[1] += square;
    }
}

static void advance_bodies(void *data, size_t begin, size_t end)
{
    const advance_task task = *(const advance_task *)data;
    const grains *dem = task.now->dem;
    double speeds[2] = {0};
    for (uint32_t first = (uint32_t)begin, last = 0; first < end; first = last) {
        last = end - first > RUN ? first + RUN : (uint32_t)end;
        kick_and_drift(&task, dem, first, last, speeds);
        uint32_t place = first;
        for (; place + 4 <= last; place += 4)
            rotate_isotropic(&dem->bodies[place], 4, task.now->h);
        if (place < last)
            rotate_isotropic(&dem->bodies[place], last - place, task.now->h);
        for (place = first; place < last && task.any_published; place++)
            if (!owner_at(dem, place)->state->solver.lagging)
                bodies_publish(dem, place, &task.wrenches[place]);
    }
    task.fastest[begin / TASK_BODIES] = speeds[1] < HUGE_VAL ? speeds[0] : HUGE_VAL;
}

/* Returns whether any state is to be published. */
static bool set_lagging(const grains *dem, bool wanted)
{
    bool any = false;
    for (body_owner *owner = dem->owners.at; owner < dem->owners.at + dem->owners.count; owner++) {
        owner->state->solver.lagging = !wanted && !owner->eager;
        any |= !owner->state->solver.lagging;
        if (!owner->state->solver.lagging && !owner->leads)
            owner->leads = ABUT_NEW(lead, owner->state->count);
    }
    return any;
}

void motion_advance(const step *now, double strain)
{
    grains *dem = now->dem;
    const bool implicit = dem->solver->implicit;
    const size_t tasks = (dem->present + TASK_BODIES - 1) / TASK_BODIES;
    advance_task task = {now,
                         motion_kick(now),
                         implicit ? 0 : now->h / 2,
                         .wrenches = now->wrenches,
                         .any_published = set_lagging(dem, abut_scene_wanted(dem->scene) & ABUT_WANT_STATES),
                         .fastest = ABUT_SCRATCH(double, tasks)};
    if (strain != 0) {
        task.middle = (dem->domain->low + dem->domain->high) / 2;
        task.growth = dem->domain->periodic;
    }
    task.growth *= strain;
    abut_parallel_for(dem->present, TASK_BODIES, advance_bodies, &task);
    double fastest = 0;
    for (size_t k = 0; k < tasks; k++)
        fastest = abut_max(fastest, task.fastest[k]);
    dem->max_speed = sqrt(fastest);
    dem->travel += now->h * dem->max_speed;
    if (dem->max_speed < ABUT_MAX_LENGTH)
        return;
    /* The core finds and reports what has diverged. */
    set_lagging(dem, true);
    for (uint32_t place = 0; place < dem->present; place++)
        bodies_publish(dem, place, &(wrench){0});
}
