/* Limits the time for which an island may keep one set of contacts. */
#include "pace.h"

/* A speculative contact is a plane that the real surfaces may never reach. So the span stops short of it until the gap
 * is small, which is conservative advancement (Mirtich 1996), and a near miss pushes nothing. Sets the fastest closing
 * speed of the points that may act. */
static double time_to_impact(const pair_info *pair, double within, double horizon, double fall, double *max_speed)
{
    double time = HUGE_VAL;
    for (const abut_contact *c = pair->of->contacts; c < pair->of->contacts + pair->of->count; c++) {
        const double closing = closing_speed(pair->motion[0], pair->motion[1], c),
                     gap = c->gap - (double)pair->of->distance;
        if (closing <= 0)
            continue;
        time = abut_min(time, gap > within ? abut_max(gap / (closing + abut_min(closing, fall)), within / closing)
                                           : abut_max(within, -gap / 4) / closing);
        *max_speed = closing * horizon > gap ? abut_max(*max_speed, closing) : *max_speed;
    }
    return time;
}

/* Whether a manifold's lever arms stay constant as its bodies move: a face that lies flat, or a ball on a plane. */
static bool keeps_its_levers(const solver *self, const pair_info *pair)
{
    const manifold *mf = pair->of;
    const proxy *mine = &self->proxies[mf->proxy[pair->smaller]];
    if (mine->size.swing == 0)
        return self->proxies[mf->proxy[1 - pair->smaller]].model->outwards != NULL;
    return (lies_flat(mf, pair->length) || mf->piece) &&
           abut_distance(pair->motion[0]->spin, pair->motion[1]->spin) * (double)mine->size.swing * self->dt <
               (self->mover_count > SMALL_SCENE ? CROWD_SLACK : REST) * pair->length;
}

/* A contact that rolls or pivots makes a pendulum of its body, which gains energy if the lever arms lag. So it gets new
 * contacts in every sub-step, and sub-steps that are short beside its period under the load. */
static double time_on_levers(const solver *self, const pair_info *pair, survey *stats, double substep)
{
    if (pair->gap > TOUCHING * pair->length || keeps_its_levers(self, pair))
        return HUGE_VAL;
    const body *rb = &self->bodies.at[pair->of->body[pair->smaller]];
    const double loaded =
        0.5 * sqrt(pair->length * rb->state->mass[rb->index] / (abut_min(stats->load, force_of(pair->of)) + 1e-290));
    if (pair->of->contacts->age > 0 && pair->speed * self->dt < REST * pair->length)
        return loaded;
    stats->rolls = true;
    const double alone = 0.1 * sqrt(pair->length / (abut_length(body_acceleration(self, rb, 0)) + 1e-290));
    return abut_min(abut_min(loaded, alone), substep);
}

/* The square of about the greatest speed on a body's surface. */
static double square_speed(const solver *self, uint32_t id)
{
    const double swing = (double)self->size[id].swing;
    return abut_square(self->motions[id].v) + abut_square(self->motions[id].spin) * swing * swing;
}

/* Marks CALM the bodies too slow for a pair to limit span or sub-steps, in a large island or if that is all of them.
 * Returns whether it is. */
static bool mark_calm(const solver *self, const island *isl, const tolerances *tol, double horizon, survey *stats)
{
    const bool large = tol->slack >= USUAL_SUBSTEPS,
               tries = (large || self->mover_count > SMALL_SCENE) && !isl->meets_obstacle;
    const double rate = abut_min(abut_min(tol->impact, tol->impact_depth), large ? HUGE_VAL : TOUCHING) / 2 / horizon;
    double max_energy = tries ? HUGE_VAL : 0, max_speed = 0; /* twice the energy that any body can take in */
    for (const uint32_t *b = isl->bodies; tries && b < isl->bodies + isl->body_count; b++)
        max_energy = abut_min(max_energy, self->mass[*b] * pow(rate * (double)self->size[*b].thickness, 2));
    size_t count = 0;
    for (const uint32_t *b = isl->bodies; b < isl->bodies + isl->body_count; b++) {
        const double square = square_speed(self, *b);
        const bool calm = self->mass[*b] * square < max_energy;
        self->place[*b] = calm ? CALM : APART;
        max_speed = calm ? abut_max(max_speed, square) : max_speed;
        count += calm;
    }
    const bool all = count == isl->body_count;
    for (const uint32_t *b = isl->bodies; !large && !all && b < isl->bodies + isl->body_count; b++)
        self->place[*b] = APART;
    stats->max_speed = large || all ? 2 * sqrt(max_speed) : 0;
    return all;
}

static bool is_calm(const solver *self, uint32_t id)
{
    return !self->bodies.at[id].moves || self->place[id] == CALM;
}

/* A heavy body may drive a light one against something else, whose contact must then take all of its energy. */
static double energy_towards(const solver *self, const pair_info *pair, const tolerances *tol)
{
    const double masses[2] = {self->mass[pair->of->body[0]], self->mass[pair->of->body[1]]};
    const uint32_t heavier = masses[1] > masses[0];
    if (masses[heavier] == HUGE_VAL || masses[heavier] < tol->heavier * masses[1 - heavier])
        return 0;
    const abut_contact *first = pair->of->contacts;
    const double speed = (heavier ? -1 : 1) * abut_dot(velocity_at(pair->motion[heavier], first->on_a), first->normal);
    return speed > 0 ? masses[heavier] * speed * speed : 0;
}

/* Sets the fastest closing speed of the points that may act. A pair that overlaps deeply needs no precise timing. */
static double time_on_contacts(const pair_info *pair, const tolerances *tol, double horizon, double fall,
                               double *closing)
{
    const double spin = pair->gap < TOUCHING * pair->length
                            ? abut_length(common_spin(pair->motion[0]->spin, pair->motion[1]->spin))
                            : 0;
    const double passing = (abut_max(pair->gap, -pair->gap / 4) + tol->travel * pair->length) / (pair->speed + 1e-290);
    return abut_min(time_to_impact(pair, tol->impact * pair->length, horizon, fall, closing),
                    abut_min(passing, tol->travel / (spin + 1e-290)));
}

double limit_by_speeds(const event *ev, const island *isl, const tolerances *tol, survey *stats)
{
    const solver *self = ev->self;
    const double horizon = seconds_to_horizon(ev), fall = horizon * abut_length(self->gravity),
                 slight = tol->slack < USUAL_SUBSTEPS ? 0 : abut_min(tol->impact, tol->impact_depth);
    const bool calm = mark_calm(self, isl, tol, horizon, stats);
    double longest = HUGE_VAL;
    for (const uint32_t *m = isl->manifolds; !calm && m < isl->manifolds + isl->manifold_count; m++) {
        if (is_calm(self, ev->manifolds[*m].body[0]) && is_calm(self, ev->manifolds[*m].body[1]))
            continue;
        const pair_info pair = pair_info_of(self, &ev->manifolds[*m]);
        double closing = 0;
        stats->max_speed = abut_max(stats->max_speed, pair.speed);
        if (slight == 0 || pair.speed * horizon > slight * pair.thickness)
            longest = abut_min(longest, time_on_contacts(&pair, tol, horizon, fall, &closing));
        if (closing == 0 && pair.gap >= TOUCHING * pair.length + fall * horizon)
            continue;
        stats->impacts += closing * self->dt > pair.thickness && pair.gap <= tol->impact * pair.length;
        stats->closing = closing > stats->closing * pair.thickness ? closing / pair.thickness : stats->closing;
        stats->energy = abut_max(stats->energy, energy_towards(self, &pair, tol));
        for (uint32_t side = 0; side < 2; side++)
            if (!is_calm(self, pair.of->body[side]))
                self->place[pair.of->body[side]] = ENGAGED;
    }
    return longest;
}

double limit_by_levers(const event *ev, const island *isl, survey *stats, double substep)
{
    double longest = HUGE_VAL;
    for (const uint32_t *m = isl->manifolds; m < isl->manifolds + isl->manifold_count; m++) {
        const pair_info pair = pair_info_of(ev->self, &ev->manifolds[*m]);
        longest = abut_min(longest, time_on_levers(ev->self, &pair, stats, substep));
    }
    return longest;
}

/* Detection looks ahead by gravity alone, so other forces may move a body by only a small part of its length. */
double limit_by_forces(const solver *self, const island *isl, const tolerances *tol)
{
    double longest = HUGE_VAL;
    for (const uint32_t *b = isl->bodies; b < isl->bodies + isl->body_count; b++) {
        const body *rb = &self->bodies.at[*b];
        if (!rb->driven && !body_is_loaded(rb))
            continue;
        const abut_vec3 weight = abut_state_project(rb->state, rb->index, rb->state->component->node->gravity);
        const double extra = abut_distance(body_acceleration(self, rb, 0), weight) +
                             abut_length(body_acceleration(self, rb, 1)) * (double)self->size[*b].swing;
        longest = abut_min(longest, sqrt(tol->travel * (double)self->size[*b].length / (2 * extra + 1e-290)));
    }
    return longest;
}
