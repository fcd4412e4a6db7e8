/* The leapfrog: a kick by the present forces, and then a drift. A state gets the velocity of half a kick more, which
 * belongs to the end of the step. An implicit step is the same with the forces of its end, and has no such lead. */
#include "grains.h"

enum { TASK_BODIES = 1024 };

typedef struct stride {
    const step *now;
    double kick, lead;      /* s */
    double4 middle, growth; /* of the domain */
    bool publishes;
    double *fastest; /* for each task: the square of a speed, or NaN */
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
        const abut_vec3 *slot = all->solver->acceleration + own->state->slot + all->origins[place].index;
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
    return free_rates(all, &all->owners.at[all->origins[place].owner], place);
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

/* By Cayley's form of the rotation, which is right to second order. `half` is half the rotation vector. */
LANES_INLINE void turn(abut_quat *frame, double4 half)
{
    const double4 q = double4_load(&frame->x);
    const double4 sum = q + half[0] * (double4){1, -1, 1, -1} * __builtin_shufflevector(q, q, 3, 2, 1, 0) +
                        half[1] * (double4){1, 1, -1, -1} * __builtin_shufflevector(q, q, 2, 3, 0, 1) +
                        half[2] * (double4){-1, 1, 1, -1} * __builtin_shufflevector(q, q, 1, 0, 3, 2);
    const double4 squares = sum * sum;
    double4_store(&frame->x, sum * (1 / sqrt((squares[0] + squares[2]) + (squares[1] + squares[3]))));
}

static void turn_unevenly(const abut_state *state, uint32_t index, body *at, double h)
{
    const bool held = state->hold_of && state->hold_of[state->count + index] != ABUT_NONE;
    if (state->inertia && state->mass[index] > 0 && !held)
        abut_tumble(state->inertia[index], h, &at->q, &at->spin);
    else if (abut_square(at->spin) > 0)
        at->q = abut_quat_advance(at->q, abut_scale(h, at->spin));
}

static void advance_bodies(void *data, size_t begin, size_t end)
{
    const stride work = *(const stride *)data;
    const grains *all = work.now->all;
    const double h = work.now->h;
    double fastest = 0, total = 0;
    for (uint32_t place = (uint32_t)begin; place < end; place++) {
        body *at = &all->bodies[place];
        const owner *own = &all->owners.at[all->origins[place].owner];
        const wrench *by = &work.now->wrenches[place];
        const wrench free = free_rates(all, own, place),
                     forced = own->plain ? (wrench){at->inverse_mass * by->linear, at->inverse_inertia * by->angular}
                                         : bodies_yield(all, place, by);
        const double4 linear = free.linear + forced.linear, angular = free.angular + forced.angular;
        const double4 v = double4_load3(&at->v) + work.kick * linear,
                      spin = double4_load3(&at->spin) + work.kick * angular, x = double4_load3(&at->x);
        double4_store(&at->v.x, v);
        double4_store(&at->spin.x, spin);
        double4_store(&at->x.x,
                      x + (double4){h, h, h, 0} * v + (own->loose ? work.growth * (x - work.middle) : double4_all(0)));
        if (own->plain)
            turn(&at->q, h / 2 * spin);
        else if (own->state->rigid)
            turn_unevenly(own->state, all->origins[place].index, at, h);
        const double square = double4_sum3(v * v);
        fastest = abut_max(fastest, square);
        total += square;
        if (work.publishes || own->eager)
            bodies_publish(all, place, &(wrench){work.lead * linear, work.lead * angular});
    }
    work.fastest[begin / TASK_BODIES] = total < HUGE_VAL ? fastest : HUGE_VAL;
}

static void set_lagging(const grains *all, bool publishes)
{
    for (owner *own = all->owners.at; own < all->owners.at + all->owners.count; own++) {
        own->state->lagging = !publishes && !own->eager;
        if (!own->state->lagging && !own->leads)
            own->leads = ABUT_NEW(lead, own->state->count);
    }
}

void motion_advance(const step *now, double strain)
{
    grains *all = now->all;
    const bool implicit = all->solver->implicit;
    const size_t tasks = (all->present + TASK_BODIES - 1) / TASK_BODIES;
    stride work = {now, all->begun || implicit ? now->h : now->h / 2, implicit ? 0 : now->h / 2,
                   .publishes = abut_scene_wanted(all->scene) & ABUT_WANT_STATES,
                   .fastest = ABUT_SCRATCH(double, tasks)};
    if (strain != 0)
        domain_axes(all->domain, &work.middle, &work.growth);
    work.growth *= strain;
    set_lagging(all, work.publishes);
    abut_parallel_for(all->present, TASK_BODIES, advance_bodies, &work);
    double fastest = 0;
    for (size_t k = 0; k < tasks; k++)
        fastest = abut_max(fastest, work.fastest[k]);
    all->pace = sqrt(fastest);
    all->travel += now->h * all->pace;
    if (all->pace < ABUT_FARTHEST)
        return;
    /* The core finds and reports what has diverged. */
    set_lagging(all, true);
    for (uint32_t place = 0; place < all->present; place++)
        bodies_publish(all, place, &(wrench){0});
}
