/* Chooses the length, sub-step and method of an island's next span. */
#include "pace.h"

/* An island of up to this many bodies gets the tightest tolerances. Those of a larger one grow with it, up to a bound,
 * since its worst pair sets the span for all of it. */
#define FEW_BODIES 32.0

/* In a small scene, Newton's method takes each island that costs it little. In a larger one
 * it takes a handful of bodies if soft contacts would need more sub-steps than usual. */
enum { HANDFUL = 8, CHEAP_PRODUCTS = 500, MAX_NEWTON_BODIES = 4096 };
/* The block products that it may spend on a jointed island: so many, and more for each joint. */
enum { JOINTED_PRODUCTS = 4000, PRODUCTS_FOR_A_JOINT = 20 };

/* A body is much heavier than another from this ratio on. In a crowd of linkages it is higher, since the trunk of
 * nearly any linkage is several times as heavy as its limbs. */
#define MUCH_HEAVIER 4.0
#define MUCH_HEAVIER_LINK 16.0

/* Newton's method takes about this many times as many steps on a heap that churns, where friction keeps changing. */
#define CHURNING_COST 8.0

/* With one pass, an impact runs through packed bodies as a wave, and throws them back. So they get more passes during
 * an impact: the budget over their number, within bounds. */
enum { PASS_BUDGET = 4096, MAX_PASSES = 8, CONTINUOUS_PASSES = 4 };
/* An impact is under way if bodies pass each other by this fraction of the least thickness in a step. */
#define IMPACT_TRAVEL 0.02

/* A body rolls slowly if it goes less than this fraction of its thickness in a sub-step. */
#define CREEP 0.02
/* In radians: how far the fastest vibration of the springs may go in a sub-step. */
#define SPRING_PHASE 0.5

/* In a large scene, many small islands may be colliding at once. A crowd of linkages counts as one island. */
static tolerances tolerances_of(const solver *self, const island *isl)
{
    const bool jointed = is_in_crowd(self, isl);
    const double count = abut_max((double)isl->body_count, jointed ? (double)self->joints.count : 0);
    const double crowd = abut_max(count, (double)self->mover_count / FEW_BODIES);
    const double slack = abut_max(1, count / FEW_BODIES),
                 travel = abut_min(0.15 * sqrt(abut_max(1, crowd / FEW_BODIES)), self->continuous ? 0.3 : 1.5);
    return (tolerances){
        .impact =
            abut_min(0.002 * (double)powf((float)abut_max(1, crowd / HANDFUL), 1.15F), self->continuous ? 0.05 : 1.5),
        .travel = travel,
        .sinking = abut_min(0.002 * slack, 0.006),
        .impact_depth = travel / 4,
        .slack = slack,
        .heavier = jointed ? MUCH_HEAVIER_LINK : MUCH_HEAVIER,
        .passes = (uint32_t)abut_clamp(PASS_BUDGET / count, self->continuous ? CONTINUOUS_PASSES : 1, MAX_PASSES)};
}

/* Whether the island is a heap, not a stack or a chain, and its bodies slide over each other. */
static bool churns(const solver *self, const island *isl, const survey *stats)
{
    return isl->body_count > HANDFUL && 2 * isl->manifold_count > 3 * isl->body_count &&
           stats->max_speed * self->dt > CREEP * stats->thinnest;
}

/* Compares the cost of one Newton sub-step with that of the soft sub-steps that it would replace. */
static bool suits_newton(const event *ev, const island *isl, const survey *stats, double soft_substeps)
{
    const bool few = ev->self->mover_count <= SMALL_SCENE ? (double)isl->body_count <= FEW_BODIES
                                                          : isl->body_count <= HANDFUL && soft_substeps > 1;
    const bool hard = churns(ev->self, isl, stats), small = few && !hard;
    if (isl->manifold_count == 0 || isl->body_count > MAX_NEWTON_BODIES || !(small || soft_substeps > 4))
        return false;
    const double products = order_bodies(ev, isl),
                 cost = (hard ? CHURNING_COST : 1) * (products + 8 * (double)isl->manifold_count);
    return (small && products <= CHEAP_PRODUCTS) || cost < 0.4 * soft_substeps * (double)(isl->manifold_count + 8);
}

/* Joints pass loads along chains of unlike bodies, which Gauss-Seidel does poorly. So Newton's method takes a jointed
 * island unless it is a large heap, a net, or in a crowd. */
static bool joints_suit_newton(const event *ev, const island *isl, bool hard)
{
    if (is_in_crowd(ev->self, isl))
        return false;
    const double budget = JOINTED_PRODUCTS + PRODUCTS_FOR_A_JOINT * (double)isl->joint_count;
    return isl->body_count <= MAX_NEWTON_BODIES &&
           (hard ? CHURNING_COST : 1) * (order_bodies(ev, isl) + 8 * (double)isl->manifold_count) <= budget;
}

/* Drops the manifolds that cannot act in a span of this length, even if an impact reaches them. */
static void drop_distant(const event *ev, island *isl, const survey *stats, const tolerances *tol, double length)
{
    const abut_vec3 fall = abut_scale(length * length, ev->self->gravity);
    size_t kept = 0;
    for (const uint32_t *m = isl->manifolds; m < isl->manifolds + isl->manifold_count; m++) {
        const pair_info pair = pair_info_of(ev->self, &ev->manifolds[*m]);
        const double kick = abut_min(2 * stats->max_speed * length, 4 * tol->impact * pair.length),
                     drop = abut_max(stats->pushed ? tol->travel * pair.length : 0,
                                     fabs(abut_dot(fall, pair.of->contacts->normal)));
        if (pair.gap < 2 * pair.speed * length + drop + kick + TOUCHING * pair.length || force_of(pair.of) > 0)
            isl->manifolds[kept++] = *m;
    }
    isl->manifold_count = kept;
}

/* Whether the island lies still, on contacts that have borne it before, and nothing is about to disturb it. */
static bool is_at_rest(const event *ev, const island *isl)
{
    const solver *self = ev->self;
    bool rests = !isl->meets_obstacle;
    for (const uint32_t *b = isl->bodies; rests && b < isl->bodies + isl->body_count; b++)
        rests =
            (abut_length(self->motions[*b].v) + abut_length(self->motions[*b].spin) * (double)self->size[*b].radius) *
                self->dt <
            REST * (double)self->size[*b].length;
    bool loaded = false;
    for (size_t m = 0; rests && !loaded && m < isl->manifold_count; m++)
        loaded = force_of(&ev->manifolds[isl->manifolds[m]]) > 0;
    return rests && loaded;
}

static uint32_t level_for(const event *ev, double longest)
{
    uint32_t level = ev->level;
    while (level < FINEST_LEVEL && seconds_of(ev->self, span_end(ev->now, level) - ev->now) > (1 + 1e-9) * longest)
        level++;
    return level;
}

/* Plans for Newton's method, and returns the longest span. An island that rests, or rolls only slowly, does as well
 * with one long sub-step as with several, if its contacts keep their stiffness. */
static double plan_exact(const event *ev, const island *isl, survey *stats, const tolerances *tol, double longest,
                         plan *how)
{
    const solver *self = ev->self;
    const double usual = how->substep;
    const bool may_lengthen =
        self->substeps == 0 && !stats->pushed && stats->count == isl->body_count && stats->thinnest < HUGE_VAL;
    const bool creeps = may_lengthen && tol->slack == 1;
    const double rolling = creeps ? abut_max(usual, CREEP * stats->thinnest / (stats->max_speed + 1e-290)) : usual;
    longest = abut_min(longest, tol->slack * limit_by_levers(ev, isl, stats, rolling));
    const double length = seconds_of(self, STEP_TICKS >> level_for(ev, longest));
    if (length > usual && ((creeps && stats->rolls) || (may_lengthen && is_at_rest(ev, isl))))
        how->substep = length;
    how->by = BY_NEWTON;
    how->compliance = compliance_for(stats, tol, usual) * pow(usual / how->substep, 2);
    return longest;
}

/* Whether an impact is under way. At its peak the bodies stand still, but press by more than their load. */
static bool is_struck(const event *ev, const island *isl, const survey *stats)
{
    bool struck = stats->max_speed * ev->self->dt > IMPACT_TRAVEL * stats->thinnest;
    for (size_t m = 0; m < isl->manifold_count && !struck; m++)
        struck = force_of(&ev->manifolds[isl->manifolds[m]]) > 4 * stats->load;
    return struck;
}

/* Whether contact points that move with their bodies may stand in for detection in each sub-step. */
static bool may_follow(const event *ev, const island *isl)
{
    const solver *self = ev->self;
    bool may = self->mover_count > SMALL_SCENE && !self->continuous && !isl->meets_obstacle && isl->joint_count == 0;
    for (size_t m = 0; may && m < isl->manifold_count; m++) {
        const manifold *mf = &ev->manifolds[isl->manifolds[m]];
        may = self->proxies[mf->proxy[0]].faceted && self->proxies[mf->proxy[1]].faceted;
    }
    return may;
}

/* Plans for soft contacts, and returns the longest span. */
static double plan_soft(const event *ev, const island *isl, survey *stats, const tolerances *tol, double longest,
                        plan *how)
{
    if (ev->self->iterations == 0 && tol->passes > 1 && stats->count > 1 && is_struck(ev, isl, stats))
        how->passes = tol->passes;
    if (ev->self->substeps == 0 && masses_differ(stats))
        limit_warm_start(ev, isl, tol, abut_min(how->substep, longest));
    const double on_levers =
        tol->slack < USUAL_SUBSTEPS ? tol->slack * limit_by_levers(ev, isl, stats, how->substep) : HUGE_VAL;
    how->follows =
        on_levers < abut_min(longest, ev->self->dt) && on_levers >= how->substep && !how->driven && may_follow(ev, isl);
    longest = how->follows ? longest : abut_min(longest, on_levers);
    /* One pass solves one point exactly, however stiff, so a body that rests on one needs a single sub-step. */
    how->settled = !how->follows && ev->self->substeps == 0 && how->substep == ev->self->dt / USUAL_SUBSTEPS &&
                   longest >= ev->self->dt && ev->level == 0 && !stats->pushed && !how->driven &&
                   isl->body_count == 1 && isl->manifold_count == 1 && ev->manifolds[*isl->manifolds].count == 1 &&
                   is_at_rest(ev, isl);
    how->substep = how->settled ? ev->self->dt : how->substep;
    return longest;
}

/* Chooses the method for an island that has manifolds, and returns the longest span. */
static double plan_contacts(const event *ev, island *isl, const tolerances *tol, double longest, plan *how)
{
    survey stats = {0};
    longest = abut_min(longest, limit_by_speeds(ev, isl, tol, &stats));
    for (size_t j = 0; j < isl->joint_count; j++) /* jointed bodies may load contacts that they do not touch */
        for (uint32_t b = 0; b < ABUT_JOINT_BODIES; b++) {
            const uint32_t id = ev->self->joints.at[isl->joints[j]].body[b];
            if (ev->self->bodies.at[id].moves)
                ev->self->place[id] = ENGAGED;
        }
    stats.pushed = isl->joint_count > 0;
    survey_loads(ev, isl, &stats);
    how->impacts = stats.impacts;
    const double usual = how->substep, needed = abut_min(soft_substep(ev, isl, &stats, tol), usual);
    if (level_for(ev, longest) > ev->level || needed < usual / 2) /* otherwise it is not worth its cost */
        drop_distant(ev, isl, &stats, tol, abut_min(longest, seconds_to_horizon(ev)));
    const bool points = stats.thinnest == HUGE_VAL; /* they have no thickness to sink into */
    if (isl->joint_count > 0 && joints_suit_newton(ev, isl, churns(ev->self, isl, &stats)))
        return plan_exact(ev, isl, &stats, tol, longest, how);
    if (isl->joint_count == 0 && stats.count > 0 &&
        suits_newton(ev, isl, &stats, points ? HUGE_VAL : abut_min(longest, usual) / needed))
        return plan_exact(ev, isl, &stats, tol, longest, how);
    how->substep = ev->self->substeps == 0 ? needed : usual;
    return plan_soft(ev, isl, &stats, tol, longest, how);
}

/* The result is the step over a power of two, like the spans, since a varying sub-step would pump the springs. */
double pace_spring_substep(const solver *self)
{
    if (self->substeps > 0 || self->forced.roots.count == 0)
        return HUGE_VAL;
    double length = HUGE_VAL;
    for (const uint32_t *b = self->rest.awake.at; b < self->rest.awake.at + self->rest.awake.count; b++)
        length = self->bodies.at[*b].driven ? abut_min(length, (double)self->size[*b].length) : length;
    const abut_rates rates = forces_rates(self, length < HUGE_VAL ? length : 1);
    const double needed = self->dt * (sqrt(rates.square_frequency) + rates.damping) / SPRING_PHASE;
    return needed > USUAL_SUBSTEPS ? self->dt / exp2(ceil(log2(needed))) : HUGE_VAL;
}

static void plan_island(const event *ev, island *isl, const tolerances *tol, plan *how)
{
    const solver *self = ev->self;
    *how = (plan){.by = BY_SOFT_CONTACTS,
                  .passes = self->iterations > 0 ? (uint32_t)self->iterations : 1,
                  .substep = self->dt / (self->substeps > 0 ? self->substeps : USUAL_SUBSTEPS)};
    for (size_t k = 0; k < isl->body_count; k++)
        how->driven |= self->bodies.at[isl->bodies[k]].driven;
    double longest = abut_min(isl->longest, limit_by_forces(self, isl, tol));
    if (how->driven) {
        how->substep = abut_min(how->substep, self->spring_substep);
        longest = abut_min(longest, MAX_SUBSTEPS * self->spring_substep);
    }
    if (isl->joint_count > 0)
        longest = abut_min(longest, survey_joints(self, isl, tol));
    if (isl->manifold_count > 0)
        longest = plan_contacts(ev, isl, tol, longest, how);
    else if (isl->joint_count > 0 && joints_suit_newton(ev, isl, false))
        how->by = BY_NEWTON;
    if (isl->joint_count > 0 && how->by == BY_SOFT_CONTACTS) {
        longest = abut_min(longest, limit_by_turning(self, isl));
        if (self->substeps == 0)
            how->substep = abut_min(how->substep, soft_joint_substep(self, isl, tol));
    }
    how->level = level_for(ev, longest);
}

void pace_choose(const event *ev, island *islands, size_t count, plan *plans)
{
    tolerances tol = {0};
    size_t alike = 0; /* `tol` holds for an island without joints that has this many bodies */
    for (size_t k = 0; k < count; k++) {
        island *isl = &islands[k];
        if (ev->self->sleep_speed > 0 && sleep_allowed(ev, isl)) {
            plans[k] = (plan){.by = BY_SLEEPING, .level = ev->level, .substep = HUGE_VAL};
            continue;
        }
        const size_t bodies = isl->joint_count == 0 ? isl->body_count : 0;
        if (bodies == 0 || bodies != alike)
            tol = tolerances_of(ev->self, isl);
        alike = bodies;
        plan_island(ev, isl, &tol, &plans[k]);
    }
}

const manifold *pace_find_crush(const event *ev, const island *isl)
{
    const solver *self = ev->self;
    const double deepest = 0.5 + tolerances_of(self, isl).impact;
    for (const uint32_t *m = isl->manifolds; m < isl->manifolds + isl->manifold_count; m++) {
        const pair_info pair = pair_info_of(self, &ev->manifolds[*m]);
        for (const abut_contact *c = pair.of->contacts; c < pair.of->contacts + pair.of->count; c++)
            if (c->gap < -abut_min(deepest, 1) * pair.thickness && c->age > 0 && abut_square(c->history) > 0 &&
                closing_speed(pair.motion[0], pair.motion[1], c) * self->dt > 100 * REST * pair.length)
                return pair.of;
    }
    return NULL;
}
