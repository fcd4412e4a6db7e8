/* The leapfrog: a kick by the present forces, and then a drift. A state gets the velocity of half a kick more, which
 * belongs to the end of the step. An implicit step is the same with the forces of its end, and has no such lead. */
#include "grains.h"

enum { TASK_BODIES = 1024, RUN = 64 };

typedef struct stride {
    const step *now;
    double kick, lead;      /* s */
    double4 middle, growth; /* of the domain */
    wrench *wrenches;
    bool any_published;
    double *fastest; /* for each task: the square of a speed */
} stride;

LANES_INLINE double4 row_of(const abut_vec3 *v)
{
    return double4_load3(v) * (double4){1, 1, 1, 0};
}

LANES_INLINE wrench free_rates(const grains *all, const owner *own, uint32_t place)
{
    const body *at = &all->bodies[place];
    wrench rates = {own->gravity};
    if (!own->plain) {
        const abut_vec3 *slot = all->solver->acceleration + own->state->solver.slot + all->origins[place].index;
        rates = (wrench){double4_of(*slot), own->state->rigid ? double4_of(slot[own->state->count]) : double4_all(0)};
    }
    if (all->solver->drag > 0 && own->loose) {
        rates.linear -= all->solver->drag * row_of(&at->v);
        rates.angular -= all->solver->drag * row_of(&at->spin);
    }
    return rates;
}

wrench motion_free(const grains *all, uint32_t place)
{
    return free_rates(all, owner_at(all, place), place);
}

void motion_add_loads(const step *now)
{
    const grains *all = now->all;
    for (const owner *own = all->owners.at; own < all->owners.at + all->owners.count; own++)
        for (size_t i = 0; own->plain && own->state->loaded && i < own->state->count; i++) {
            wrench *to = &now->wrenches[all->places[own->first + i]];
            to->linear += double4_of(own->state->load[i]);
            if (own->state->rigid)
                to->angular += double4_of(own->state->load[own->state->count + i]);
        }
}

/* Turns up to four plain frames by Cayley's form of the rotation, which is right to second order. */
LANES_INLINE void turn_evenly(body *four, size_t count, double h)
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
    double4 made[4] = {scale * turned.x, scale * turned.y, scale * turned.z, scale * w};
    double4_transpose(made);
#pragma GCC unroll 4
    for (size_t k = 0; k < count; k++)
        double4_store(&four[k].q.x, made[k]);
}

static void turn_unevenly(const abut_state *state, uint32_t index, body *at, double h)
{
    const bool held = abut_state_is_projected(state, state->count + index);
    if (state->inertia && state->mass[index] > 0 && !held)
        abut_free_rotation(state->inertia[index], h, &at->q, &at->spin);
    else if (abut_square(at->spin) > 0)
        at->q = abut_quat_advance(at->q, abut_scale(h, at->spin));
}

/* Leaves each body's lead in its wrench. `speeds` gathers the greatest square of a speed, and the sum of all. */
LANES_INLINE void kick_and_drift(const stride *work, const grains *all, uint32_t begin, uint32_t end, double speeds[2])
{
    const double h = work->now->h;
    const double4 drift = {h, h, h, 0};
    for (uint32_t place = begin; place < end; place++) {
        body *at = &all->bodies[place];
        const owner *own = owner_at(all, place);
        wrench *by = &work->wrenches[place];
        const wrench free = free_rates(all, own, place),
                     forced = own->plain ? (wrench){at->inverse_mass * by->linear, at->inverse_inertia * by->angular}
                                         : bodies_yield(all, place, by);
        const double4 linear = free.linear + forced.linear, angular = free.angular + forced.angular;
        const double4 v = double4_load3(&at->v) + work->kick * linear, x = double4_load3(&at->x);
        double4_store(&at->v.x, v);
        double4_store(&at->spin.x, double4_load3(&at->spin) + work->kick * angular);
        double4_store(&at->x.x, x + drift * v + (own->loose ? work->growth * (x - work->middle) : double4_all(0)));
        if (!own->plain && own->state->rigid)
            turn_unevenly(own->state, all->origins[place].index, at, h);
        if (work->any_published)
            *by = (wrench){work->lead * linear, work->lead * angular};
        const double square = double4_sum3(v * v);
        speeds[0] = abut_max(speeds[0], square);
        speeds[1] += square;
    }
}

static void advance_bodies(void *data, size_t begin, size_t end)
{
    const stride work = *(const stride *)data;
    const grains *all = work.now->all;
    double speeds[2] = {0};
    for (uint32_t first = (uint32_t)begin, last = 0; first < end; first = last) {
        last = end - first > RUN ? first + RUN : (uint32_t)end;
        kick_and_drift(&work, all, first, last, speeds);
        uint32_t place = first;
        for (; place + 4 <= last; place += 4)
            turn_evenly(&all->bodies[place], 4, work.now->h);
        if (place < last)
            turn_evenly(&all->bodies[place], last - place, work.now->h);
        for (place = first; place < last && work.any_published; place++)
            if (!owner_at(all, place)->state->solver.lagging)
                bodies_publish(all, place, &work.wrenches[place]);
    }
    work.fastest[begin / TASK_BODIES] = speeds[1] < HUGE_VAL ? speeds[0] : HUGE_VAL;
}

/* Returns whether any state is to be published. */
static bool set_lagging(const grains *all, bool wanted)
{
    bool any = false;
    for (owner *own = all->owners.at; own < all->owners.at + all->owners.count; own++) {
        own->state->solver.lagging = !wanted && !own->eager;
        any |= !own->state->solver.lagging;
        if (!own->state->solver.lagging && !own->leads)
            own->leads = ABUT_NEW(lead, own->state->count);
    }
    return any;
}

void motion_advance(const step *now, double strain)
{
    grains *all = now->all;
    const bool implicit = all->solver->implicit;
    const size_t tasks = (all->present + TASK_BODIES - 1) / TASK_BODIES;
    stride work = {now,
                   implicit ? now->h : ((all->begun ? all->stepping.last_step : 0) + now->h) / 2,
                   implicit ? 0 : now->h / 2,
                   .wrenches = now->wrenches,
                   .any_published = set_lagging(all, abut_scene_wanted(all->scene) & ABUT_WANT_STATES),
                   .fastest = ABUT_SCRATCH(double, tasks)};
    if (strain != 0)
        domain_axes(all->domain, &work.middle, &work.growth);
    work.growth *= strain;
    abut_parallel_for(all->present, TASK_BODIES, advance_bodies, &work);
    double fastest = 0;
    for (size_t k = 0; k < tasks; k++)
        fastest = abut_max(fastest, work.fastest[k]);
    all->pace = sqrt(fastest);
    all->travel += now->h * all->pace;
    if (all->pace < ABUT_MAX_LENGTH)
        return;
    /* The core finds and reports what has diverged. */
    set_lagging(all, true);
    for (uint32_t place = 0; place < all->present; place++)
        bodies_publish(all, place, &(wrench){0});
}
