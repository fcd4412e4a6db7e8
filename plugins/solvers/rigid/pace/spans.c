/* How long an island may go on with one set of contacts. */
#include "pace.h"

/* A body is much heavier than another from this ratio on. */
#define MUCH_HEAVIER 4.0

/* A speculative contact is a plane that the real surfaces may never reach. So the span stops short of it until the gap
 * is small, which is conservative advancement (Mirtich 1996), and a near miss pushes nothing. Sets the fastest closing
 * speed of the points that may act. */
static double time_to_impact(const encounter *met, double within, double horizon, double fall, double *fastest)
{
    double time = HUGE_VAL;
    for (const abut_contact *each = met->of->contacts; each < met->of->contacts + met->of->count; each++) {
        const double closing = closing_speed(met->motion[0], met->motion[1], each),
                     gap = each->gap - (double)met->of->distance;
        if (closing <= 0)
            continue;
        time = abut_min(time, gap > within ? abut_max(gap / (closing + abut_min(closing, fall)), within / closing)
                                           : abut_max(within, -gap / 4) / closing);
        *fastest = closing * horizon > gap ? abut_max(*fastest, closing) : *fastest;
    }
    return time;
}

/* Whether a manifold's levers stay as they are while its bodies move: a face that lies flat, or a ball on a plane. */
static bool keeps_its_levers(const solver *self, const encounter *met)
{
    const manifold *own = met->of;
    const proxy *mine = &self->proxies[own->proxy[met->smaller]];
    if (mine->size.swing == 0)
        return self->proxies[own->proxy[1 - met->smaller]].model->outwards != NULL;
    return (lies_flat(self, own, met->length) || own->piece) &&
           abut_distance(met->motion[0]->spin, met->motion[1]->spin) * (double)mine->size.swing * self->dt <
               REST * met->length;
}

/* A contact that rolls or pivots makes a pendulum of its body. On levers that lag behind, that gains energy. So it gets
 * new contacts in every sub-step, and sub-steps that are short beside its period under the load. */
static double time_on_levers(const solver *self, const encounter *met, survey *all, double substep)
{
    if (met->gap > TOUCHING * met->length || keeps_its_levers(self, met))
        return HUGE_VAL;
    const body *own = &self->bodies.at[met->of->body[met->smaller]];
    const double loaded =
        0.5 * sqrt(met->length * own->state->mass[own->index] / (abut_min(all->load, force_of(met->of)) + 1e-290));
    if (met->of->contacts->age > 0 && met->speed * self->dt < REST * met->length)
        return loaded;
    all->rolls = true;
    const double alone = 0.1 * sqrt(met->length / (abut_length(body_acceleration(self, own, 0)) + 1e-290));
    return abut_min(abut_min(loaded, alone), substep);
}

/* The square of about the greatest speed of its surface. */
static double square_speed(const solver *self, uint32_t id)
{
    const double swing = (double)self->size[id].swing;
    return abut_square(self->motions[id].v) + abut_square(self->motions[id].spin) * swing * swing;
}

/* In a large island, marks as CALM the bodies that are too slow for a pair of them to limit its span or its sub-steps.
 * Returns whether all are. */
static bool mark_calm(const solver *self, const island *own, const tolerances *allowed, double horizon, survey *all)
{
    const bool large = allowed->leniency >= USUAL_SUBSTEPS && !own->meets_obstacle;
    const double part = abut_min(allowed->impact, allowed->blow) / 2 / horizon;
    double least = large ? HUGE_VAL : 0, fastest = 0; /* twice the energy that any body can take in */
    for (const uint32_t *b = own->bodies; large && b < own->bodies + own->body_count; b++)
        least = abut_min(least, self->mass[*b] * pow(part * (double)self->size[*b].thickness, 2));
    size_t count = 0;
    for (const uint32_t *b = own->bodies; b < own->bodies + own->body_count; b++) {
        const double square = square_speed(self, *b);
        const bool calm = self->mass[*b] * square < least;
        self->place[*b] = calm ? CALM : APART;
        fastest = calm ? abut_max(fastest, square) : fastest;
        count += calm;
    }
    all->fastest = 2 * sqrt(fastest);
    return count == own->body_count;
}

static bool is_calm(const solver *self, uint32_t id)
{
    return self->bodies.at[id].moves ? self->place[id] == CALM : true;
}

/* A heavy body may drive a light one against something else, whose contact must then take all of its energy. */
static double energy_towards(const solver *self, const encounter *met)
{
    const double masses[2] = {self->mass[met->of->body[0]], self->mass[met->of->body[1]]};
    const uint32_t heavier = masses[1] > masses[0];
    if (masses[heavier] == HUGE_VAL || masses[heavier] < MUCH_HEAVIER * masses[1 - heavier])
        return 0;
    const abut_contact *first = met->of->contacts;
    const double speed = (heavier ? -1 : 1) * abut_dot(velocity_at(met->motion[heavier], first->on_a), first->normal);
    return speed > 0 ? masses[heavier] * speed * speed : 0;
}

/* Sets the fastest closing speed of the points that may act. A pair that overlaps deeply needs no precise timing. */
static double time_on_contacts(const encounter *met, const tolerances *allowed, double horizon, double fall,
                               double *closing)
{
    const double spin =
        met->gap < TOUCHING * met->length ? abut_length(common_spin(met->motion[0]->spin, met->motion[1]->spin)) : 0;
    const double passing = (abut_max(met->gap, -met->gap / 4) + allowed->travel * met->length) / (met->speed + 1e-290);
    return abut_min(time_to_impact(met, allowed->impact * met->length, horizon, fall, closing),
                    abut_min(passing, allowed->travel / (spin + 1e-290)));
}

double limit_by_speeds(const event *at, const island *own, const tolerances *allowed, survey *all)
{
    const solver *self = at->self;
    const double horizon = seconds_to_horizon(at), fall = horizon * abut_length(abut_scene_root(self->scene)->gravity),
                 slight = allowed->leniency < USUAL_SUBSTEPS ? 0 : abut_min(allowed->impact, allowed->blow);
    const bool calm = mark_calm(self, own, allowed, horizon, all);
    double longest = HUGE_VAL;
    for (const uint32_t *m = own->manifolds; !calm && m < own->manifolds + own->manifold_count; m++) {
        if (is_calm(self, at->manifolds[*m].body[0]) && is_calm(self, at->manifolds[*m].body[1]))
            continue;
        const encounter met = encounter_of(self, &at->manifolds[*m]);
        double closing = 0;
        all->fastest = abut_max(all->fastest, met.speed);
        if (slight == 0 || met.speed * horizon > slight * met.thickness)
            longest = abut_min(longest, time_on_contacts(&met, allowed, horizon, fall, &closing));
        if (closing == 0 && met.gap >= TOUCHING * met.length + fall * horizon)
            continue;
        all->impacts += closing * self->dt > met.thickness && met.gap <= allowed->impact * met.length;
        all->closing = closing > all->closing * met.thickness ? closing / met.thickness : all->closing;
        all->energy = abut_max(all->energy, energy_towards(self, &met));
        for (uint32_t side = 0; side < 2; side++)
            if (!is_calm(self, met.of->body[side]))
                self->place[met.of->body[side]] = ENGAGED;
    }
    return longest;
}

double limit_by_levers(const event *at, const island *own, survey *all, double substep)
{
    double longest = HUGE_VAL;
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const encounter met = encounter_of(at->self, &at->manifolds[*m]);
        longest = abut_min(longest, time_on_levers(at->self, &met, all, substep));
    }
    return longest;
}

/* Detection looks ahead by gravity alone, so other forces may move a body by only a small part of its length. */
double limit_by_forces(const solver *self, const island *own, const tolerances *allowed)
{
    double longest = HUGE_VAL;
    for (const uint32_t *b = own->bodies; b < own->bodies + own->body_count; b++) {
        const body *each = &self->bodies.at[*b];
        if (!each->driven && !each->state->loaded)
            continue;
        const abut_vec3 weight = abut_state_project(each->state, each->index, each->state->component->node->gravity);
        const double extra = abut_distance(body_acceleration(self, each, 0), weight) +
                             abut_length(body_acceleration(self, each, 1)) * (double)self->size[*b].swing;
        longest = abut_min(longest, sqrt(allowed->travel * (double)self->size[*b].length / (2 * extra + 1e-290)));
    }
    return longest;
}
