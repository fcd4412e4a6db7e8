/* The plan for an island's next span. */
#include "pace.h"

/* An island of up to this many bodies is followed closely. The errors that a larger one is allowed grow with it, up to
 * a bound, since all of it takes the pace of its worst pair. */
#define FEW_BODIES 32.0

/* In a scene of up to this many bodies, Newton's method takes each island that costs it little. In a larger one
 * it takes a handful of bodies if soft contacts would need more sub-steps than usual. */
enum { SMALL_SCENE = 512, HANDFUL = 8, CHEAP_PRODUCTS = 500, MAX_NEWTON_BODIES = 4096 };

/* Newton's method takes about this many times as many steps on a heap that churns, where friction keeps changing. */
#define CHURNING_COST 8.0

/* With one pass, a blow runs through packed bodies as a wave, and throws them back. So they get more under a blow: as
 * many as the budget over their number, within bounds. */
enum { PASS_BUDGET = 4096, MAX_PASSES = 8, CONTINUOUS_PASSES = 4 };
/* In a blow, bodies pass each other by this part of the least thickness in a step. */
#define BLOW 0.02

/* A body rolls slowly if it goes less than this part of its thickness in a sub-step. */
#define CREEP 0.02
/* In radians: how far the fastest vibration of the springs may go in a sub-step. */
#define SPRING_PHASE 0.5

static tolerances tolerances_of(const solver *self, const island *own)
{
    /* In a large scene, many small islands may be colliding at once. */
    const double count = (double)own->body_count, crowd = abut_max(count, (double)self->mover_count / FEW_BODIES);
    const double leniency = abut_max(1, count / FEW_BODIES),
                 travel = abut_min(0.15 * sqrt(abut_max(1, crowd / FEW_BODIES)), self->continuous ? 0.3 : 1.5);
    return (tolerances){
        .impact = abut_min(0.002 * pow(abut_max(1, crowd / HANDFUL), 1.15), self->continuous ? 0.05 : 1.5),
        .travel = travel,
        .sinking = abut_min(0.002 * leniency, 0.006),
        .blow = travel / 4,
        .leniency = leniency,
        .passes = (uint32_t)abut_clamp(PASS_BUDGET / count, self->continuous ? CONTINUOUS_PASSES : 1, MAX_PASSES)};
}

/* Whether it is a heap, not a stack or a chain, and its bodies slide over each other. */
static bool churns(const solver *self, const island *own, const survey *all)
{
    return own->body_count > HANDFUL && 2 * own->manifold_count > 3 * own->body_count &&
           all->fastest * self->dt > CREEP * all->thinnest;
}

/* Compares the cost of one of its sub-steps with that of the soft ones that would take its place. */
static bool suits_newton(const event *at, const island *own, const survey *all, double soft_substeps)
{
    const bool few = at->self->mover_count <= SMALL_SCENE ? (double)own->body_count <= FEW_BODIES
                                                          : own->body_count <= HANDFUL && soft_substeps > 1;
    const bool hard = churns(at->self, own, all), small = few && !hard;
    if (own->manifold_count == 0 || own->body_count > MAX_NEWTON_BODIES || !(small || soft_substeps > 4))
        return false;
    const double products = order_bodies(at, own),
                 cost = (hard ? CHURNING_COST : 1) * (products + 8 * (double)own->manifold_count);
    return (small && products <= CHEAP_PRODUCTS) || cost < 0.4 * soft_substeps * (double)(own->manifold_count + 8);
}

/* Leaves out the manifolds that cannot act in a span of this length, even if a blow reaches them. */
static void drop_distant(const event *at, island *own, const survey *all, const tolerances *allowed, double length)
{
    const abut_vec3 fall = abut_scale(length * length, abut_scene_root(at->self->scene)->gravity);
    size_t kept = 0;
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const encounter met = encounter_of(at->self, &at->manifolds[*m]);
        const double blow = abut_min(2 * all->fastest * length, 4 * allowed->impact * met.length),
                     drop = all->pushed ? allowed->travel * met.length : fabs(abut_dot(fall, met.of->contacts->normal));
        if (met.gap < 2 * met.speed * length + drop + blow + TOUCHING * met.length || force_of(met.of) > 0)
            own->manifolds[kept++] = *m;
    }
    own->manifold_count = kept;
}

/* Whether its bodies lie still, on contacts that have held them before, and nothing is about to disturb them. */
static bool is_at_rest(const event *at, const island *own)
{
    const solver *self = at->self;
    bool rests = !own->meets_obstacle;
    for (const uint32_t *b = own->bodies; rests && b < own->bodies + own->body_count; b++)
        rests =
            (abut_length(self->motions[*b].v) + abut_length(self->motions[*b].spin) * (double)self->size[*b].radius) *
                self->dt <
            REST * (double)self->size[*b].length;
    bool held = false;
    for (size_t m = 0; rests && !held && m < own->manifold_count; m++)
        held = force_of(&at->manifolds[own->manifolds[m]]) > 0;
    return rests && held;
}

static uint32_t level_for(const event *at, double longest)
{
    uint32_t level = at->level;
    while (level < FINEST_LEVEL && seconds_of(at->self, span_end(at->now, level) - at->now) > (1 + 1e-9) * longest)
        level++;
    return level;
}

/* For Newton's method. An island that rests, or rolls only slowly, does as well with one long sub-step as with several,
 * if its contacts keep their stiffness. Returns the longest span. */
static double plan_exact(const event *at, const island *own, survey *all, const tolerances *allowed, double longest,
                         plan *made)
{
    const solver *self = at->self;
    const double usual = made->substep;
    const bool may_lengthen =
        self->substeps == 0 && !all->pushed && all->count == own->body_count && all->thinnest < HUGE_VAL;
    const bool creeps = may_lengthen && allowed->leniency == 1;
    const double rolling = creeps ? abut_max(usual, CREEP * all->thinnest / (all->fastest + 1e-290)) : usual;
    longest = abut_min(longest, allowed->leniency * limit_by_levers(at, own, all, rolling));
    const double length = seconds_of(self, STEP_TICKS >> level_for(at, longest));
    if (length > usual && ((creeps && all->rolls) || (may_lengthen && is_at_rest(at, own))))
        made->substep = length;
    made->by = BY_NEWTON;
    made->compliance = compliance_for(all, allowed, usual) * pow(usual / made->substep, 2);
    return longest;
}

/* Whether a blow is under way. At its height the bodies stand still, but press on each other by more than their load.
 */
static bool is_struck(const event *at, const island *own, const survey *all)
{
    bool struck = all->fastest * at->self->dt > BLOW * all->thinnest;
    for (size_t m = 0; m < own->manifold_count && !struck; m++)
        struck = force_of(&at->manifolds[own->manifolds[m]]) > 4 * all->load;
    return struck;
}

/* For soft contacts. Returns the longest span. */
static double plan_soft(const event *at, const island *own, survey *all, const tolerances *allowed, double longest,
                        plan *made)
{
    if (at->self->iterations == 0 && allowed->passes > 1 && all->count > 1 && is_struck(at, own, all))
        made->passes = allowed->passes;
    if (at->self->substeps == 0 && masses_differ(all))
        limit_warm_start(at, own, allowed, abut_min(made->substep, longest));
    if (allowed->leniency < USUAL_SUBSTEPS)
        longest = abut_min(longest, allowed->leniency * limit_by_levers(at, own, all, made->substep));
    return longest;
}

/* Returns the longest span. */
static double plan_contacts(const event *at, island *own, const tolerances *allowed, double longest, plan *made)
{
    survey all = {0};
    longest = abut_min(longest, limit_by_speeds(at, own, allowed, &all));
    survey_loads(at, own, &all);
    made->impacts = all.impacts;
    const double usual = made->substep, needed = abut_min(soft_substep(at, own, &all, allowed), usual);
    if (level_for(at, longest) > at->level || needed < usual / 2) /* it pays only then */
        drop_distant(at, own, &all, allowed, abut_min(longest, seconds_to_horizon(at)));
    const bool points = all.thinnest == HUGE_VAL; /* they have no thickness to sink into */
    if (all.count > 0 && suits_newton(at, own, &all, points ? HUGE_VAL : abut_min(longest, usual) / needed))
        return plan_exact(at, own, &all, allowed, longest, made);
    made->substep = at->self->substeps == 0 ? needed : usual;
    return plan_soft(at, own, &all, allowed, longest, made);
}

/* It is the step over a power of two, like the spans, since a sub-step that varied would pump the springs. */
double pace_spring_substep(const solver *self)
{
    if (self->substeps > 0)
        return HUGE_VAL;
    double length = HUGE_VAL;
    for (uint32_t b = 1; b < self->bodies.count; b++)
        length = self->bodies.at[b].driven ? abut_min(length, (double)self->size[b].length) : length;
    const abut_rates rates = abut_system_rates(self->system, length < HUGE_VAL ? length : 1, 1 / self->dt);
    const double needed = self->dt * (sqrt(rates.square_frequency) + rates.damping) / SPRING_PHASE;
    return needed > USUAL_SUBSTEPS ? self->dt / exp2(ceil(log2(needed))) : HUGE_VAL;
}

plan pace_choose(const event *at, island *own)
{
    const solver *self = at->self;
    const tolerances allowed = tolerances_of(self, own);
    plan made = {.by = BY_SOFT_CONTACTS,
                 .passes = self->iterations > 0 ? (uint32_t)self->iterations : 1,
                 .substep = self->dt / (self->substeps > 0 ? self->substeps : USUAL_SUBSTEPS)};
    for (size_t k = 0; k < own->body_count; k++)
        made.driven |= self->bodies.at[own->bodies[k]].driven;
    double longest = abut_min(own->longest, limit_by_forces(self, own, &allowed));
    if (made.driven) {
        made.substep = abut_min(made.substep, self->spring_substep);
        longest = abut_min(longest, MAX_SUBSTEPS * self->spring_substep);
    }
    made.level = level_for(at, own->manifold_count > 0 ? plan_contacts(at, own, &allowed, longest, &made) : longest);
    return made;
}

const manifold *pace_find_crush(const event *at, const island *own)
{
    const solver *self = at->self;
    const double deepest = 0.5 + tolerances_of(self, own).impact;
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const encounter met = encounter_of(self, &at->manifolds[*m]);
        for (const abut_contact *each = met.of->contacts; each < met.of->contacts + met.of->count; each++)
            if (each->gap < -abut_min(deepest, 1) * met.thickness && each->age > 0 && abut_square(each->history) > 0 &&
                closing_speed(met.motion[0], met.motion[1], each) * self->dt > 100 * REST * met.length)
                return met.of;
    }
    return NULL;
}
