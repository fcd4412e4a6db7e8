/* How long an island's next span may be, how short its sub-steps must be, and which method suits it. Every limit is a
 * ratio to the sizes, masses and speeds of its bodies, so none depends on the units. */
#include "rigid.h"

/* An island of up to this many bodies is followed closely. The errors that a larger one is allowed grow with it, up to
 * a bound, since all of it takes the pace of its worst pair. */
#define FEW_BODIES 32.0

/* In a scene of up to this many bodies, Newton's method takes each island that costs it little. */
enum { SMALL_SCENE = 512, CHEAP_PRODUCTS = 1000, PRODUCTS_FOR_A_BODY = 10, MOST_NEWTON_BODIES = 4096 };

/* A soft contact sinks by this times a h^2, under a load that would give the lighter body an acceleration of a. */
#define SINKING 1.6
/* A column stands if its contacts' sinking, times its count and height over its half width squared, is below this. */
#define BUCKLING 0.3
/* As a part of a pair's length: a smaller gap counts as touching, and a smaller move in a step as rest. */
#define TOUCHING 0.01
#define REST 1e-4

/* What an island is allowed in one span, as parts of a pair's length. */
typedef struct tolerances {
    double leniency; /* 1 for a small island, and above that in proportion to it */
    double impact;   /* the gap from which a contact may act, and how far a blow may close it */
    double travel;   /* how far two bodies may move past each other on one set of contacts */
    double sinking;  /* of a soft contact under its load, as a part of the thickness */
} tolerances;

/* What the bodies that touch add up to. */
typedef struct survey {
    size_t count, contacts;
    double mass, lightest, heaviest;
    double force, strongest;            /* N: the sum and the greatest of the outside forces */
    double extra;                       /* N: the sum of those other than weights */
    double thickness;                   /* m: their sum */
    double weakest;                     /* kg m: the least product of mass and thickness */
    double height, half_width, longest; /* m: along gravity, across it where that is least, and along any axis */
    double load;                        /* N: the most that one of them is likely to bear */
    double blow;                        /* 1/s: the greatest closing speed over the thickness */
} survey;

static tolerances tolerances_of(const solver *self, const island *own)
{
    const double leniency = self->continuous ? 1 : abut_max(1, (double)own->body_count / FEW_BODIES);
    const double crowd =
        self->continuous ? 1 : abut_max(leniency, (double)self->mover_count / (FEW_BODIES * FEW_BODIES));
    return (tolerances){.leniency = leniency,
                        .impact = abut_min(0.002 * crowd * sqrt(crowd), 1.5),
                        .travel = abut_min(0.15 * sqrt(crowd), 1.5),
                        .sinking = abut_min(0.002 * leniency, 0.03)};
}

/* A manifold, from the side of the smaller body that can move. */
typedef struct encounter {
    const manifold *of;
    const kinematics *motion[2];
    uint32_t smaller;
    double length, thickness; /* m */
    double gap;               /* m: the least */
    double speed;             /* m/s: of the smaller body's surface past the other */
} encounter;

static encounter encounter_of(const solver *self, const manifold *own)
{
    const proxy *sides[2] = {&self->proxies[own->proxy[0]], &self->proxies[own->proxy[1]]};
    const bool moves[2] = {sides[0]->mover != 0, sides[1]->mover != 0};
    const uint32_t smaller = !moves[0] || (moves[1] && sides[1]->size.length < sides[0]->size.length);
    encounter made = {.of = own,
                      .motion = {&self->motions[own->body[0]], &self->motions[own->body[1]]},
                      .smaller = smaller,
                      .length = (double)sides[smaller]->size.length,
                      .thickness = (double)sides[smaller]->size.thickness,
                      .gap = HUGE_VAL};
    const abut_model *other = sides[1 - smaller]->model;
    if (made.length == HUGE_VAL && !other->outwards && other->typical_size > 0) /* a point goes by what it meets */
        made.length = made.thickness = other->typical_size / 2;
    for (uint32_t k = 0; k < own->count; k++)
        made.gap = abut_min(made.gap, own->contacts[k].gap - (double)own->distance);
    const kinematics *mine = made.motion[smaller], *theirs = made.motion[1 - smaller];
    made.speed = abut_distance(mine->v, velocity_at(theirs, mine->x)) +
                 abut_distance(mine->spin, theirs->spin) * (double)sides[smaller]->size.swing;
    return made;
}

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
                                           : within / closing);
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
    uint32_t touching = 0;
    for (uint32_t k = 0; k < own->count; k++)
        touching += own->contacts[k].gap - (double)own->distance < TOUCHING * met->length;
    return (touching >= (mine->model->shape->planar ? 2U : 3U) || own->piece) &&
           abut_distance(met->motion[0]->spin, met->motion[1]->spin) * (double)mine->size.swing * self->dt <
               REST * met->length;
}

/* A contact that rolls or pivots makes a pendulum of its body. On levers that lag behind, that gains energy. So it gets
 * new contacts in every sub-step, and sub-steps that are short beside its period under the load. */
static double time_on_levers(const solver *self, const encounter *met, const survey *all)
{
    if (met->gap > TOUCHING * met->length || keeps_its_levers(self, met))
        return HUGE_VAL;
    const body *own = &self->bodies.at[met->of->body[met->smaller]];
    const double loaded = 0.5 * sqrt(met->length * own->state->mass[own->index] / (all->load + 1e-290));
    if (met->of->contacts->age > 0 && met->speed * self->dt < REST * met->length)
        return loaded;
    const double alone = 0.15 * sqrt(met->length / (abut_length(body_acceleration(self, own, 0)) + 1e-290));
    return abut_min(abut_min(loaded, alone), self->dt / (self->substeps > 0 ? self->substeps : USUAL_SUBSTEPS));
}

/* The longest span that the manifolds allow by their speeds. Marks the bodies that touch or are about to. */
static double limit_by_speeds(const event *at, const island *own, const tolerances *allowed, survey *all)
{
    const solver *self = at->self;
    const double horizon = seconds_of(self, span_end(at->now, at->level) - at->now),
                 fall = horizon * abut_length(abut_scene_root(self->scene)->gravity);
    double longest = own->longest;
    for (size_t k = 0; k < own->body_count; k++)
        self->place[own->bodies[k]] = false;
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const encounter met = encounter_of(self, &at->manifolds[*m]);
        double closing = 0;
        all->contacts += met.of->count;
        if (met.speed * horizon > abut_min(allowed->impact, 0.25) * met.thickness || allowed->leniency < 4) {
            const double spin = abut_length(common_spin(met.motion[0]->spin, met.motion[1]->spin));
            longest = abut_min(longest, time_to_impact(&met, allowed->impact * met.length, horizon, fall, &closing));
            longest = abut_min(longest, (abut_max(met.gap, 0) + allowed->travel * met.length) / (met.speed + 1e-290));
            longest = abut_min(longest, met.gap < TOUCHING * met.length ? allowed->travel / (spin + 1e-290) : HUGE_VAL);
            all->blow = abut_max(all->blow, closing / met.thickness);
        }
        for (uint32_t side = 0; side < 2 && (closing > 0 || met.gap < TOUCHING * met.length + fall * horizon); side++)
            if (self->bodies.at[met.of->body[side]].moves)
                self->place[met.of->body[side]] = true;
    }
    return longest;
}

static double limit_by_levers(const event *at, const island *own, const survey *all)
{
    double longest = HUGE_VAL;
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const encounter met = encounter_of(at->self, &at->manifolds[*m]);
        longest = abut_min(longest, time_on_levers(at->self, &met, all));
    }
    return longest;
}

/* Detection looks ahead by gravity alone, so other forces may move a body by only a small part of its length. */
static double limit_by_forces(const solver *self, const island *own, const tolerances *allowed)
{
    double longest = HUGE_VAL;
    for (const uint32_t *b = own->bodies; b < own->bodies + own->body_count; b++) {
        const body *each = &self->bodies.at[*b];
        if (!each->driven && !each->state->loaded)
            continue;
        const abut_vec3 weight = abut_state_allow(each->state, each->index, each->state->component->node->gravity);
        const double extra = abut_distance(body_acceleration(self, each, 0), weight) +
                             abut_length(body_acceleration(self, each, 1)) * (double)self->size[*b].swing;
        longest = abut_min(longest, sqrt(allowed->travel * (double)self->size[*b].length / (2 * extra + 1e-290)));
    }
    return longest;
}

/* Sets the height, the half width and the longest side of the marked bodies, from the spread of their centres. Bodies
 * that fill a length l evenly have a variance of l^2 / 12. */
static void measure_heap(const solver *self, const island *own, survey *all)
{
    const abut_vec3 up = abut_unit_or(abut_scene_root(self->scene)->gravity, abut_vec(1, 0, 0)),
                    u = abut_perpendicular(up), v = abut_cross(up, u), origin = self->motions[own->bodies[0]].x;
    abut_vec3 sum = abut_zero(), squares = abut_zero(), low = abut_vec(HUGE_VAL, HUGE_VAL, HUGE_VAL),
              high = abut_neg(low);
    double product = 0;
    for (const uint32_t *b = own->bodies; b < own->bodies + own->body_count; b++) {
        if (!self->place[*b])
            continue;
        const abut_vec3 off = abut_sub(self->motions[*b].x, origin),
                        at = abut_vec(abut_dot(off, u), abut_dot(off, v), abut_dot(off, up));
        sum = abut_add(sum, at);
        squares = abut_add(squares, abut_times(at, at));
        product += at.x * at.y;
        low = abut_lowest(low, at);
        high = abut_highest(high, at);
    }
    const double count = (double)all->count;
    const abut_vec3 mean = abut_scale(1 / count, sum),
                    variance = abut_sub(abut_scale(1 / count, squares), abut_times(mean, mean));
    const double skew = hypot((variance.x - variance.y) / 2, product / count - mean.x * mean.y);
    const bool planar = self->bodies.at[own->bodies[0]].state->planar; /* it cannot fall out of its plane */
    all->half_width =
        all->thickness / count + sqrt(3 * abut_max(0, (variance.x + variance.y) / 2 + (planar ? skew : -skew)));
    all->height = high.z - low.z;
    all->longest = abut_greatest(abut_sub(high, low));
}

/* A body bears at most all the forces on the island, and in a heap only those of the column above it. */
static void survey_loads(const solver *self, const island *own, survey *all)
{
    all->lightest = all->weakest = HUGE_VAL;
    for (const uint32_t *b = own->bodies; b < own->bodies + own->body_count; b++) {
        if (!self->place[*b])
            continue;
        const body *each = &self->bodies.at[*b];
        const double mass = each->state->mass[each->index], thickness = (double)self->size[*b].thickness;
        const abut_vec3 acceleration = body_acceleration(self, each, 0);
        const double force =
            mass * (abut_length(acceleration) +
                    (each->driven ? abut_length(body_acceleration(self, each, 1)) * (double)self->size[*b].swing : 0));
        all->count++;
        all->mass += mass;
        all->lightest = abut_min(all->lightest, mass);
        all->heaviest = abut_max(all->heaviest, mass);
        all->force += force;
        all->extra += each->driven || each->state->loaded ? force : 0;
        all->strongest = abut_max(all->strongest, force);
        all->thickness += thickness < HUGE_VAL ? thickness : 0;
        all->weakest = abut_min(all->weakest, mass * thickness);
    }
    all->load = all->force;
    if (all->count < 2 || all->thickness == 0)
        return;
    measure_heap(self, own, all);
    const double column = (all->extra > 0 ? all->longest : all->height) / (2 * all->thickness);
    all->load = abut_min(all->force, all->strongest + column * all->force + all->force / (double)all->count);
}

/* The longest sub-step at which soft contacts are stiff enough: not to sink, not to let a column buckle, and not to be
 * crushed by the blow of a heavier body. */
static double soft_substep(const survey *all, const tolerances *allowed)
{
    if (all->count == 0)
        return HUGE_VAL;
    double sinking = allowed->sinking;
    if (all->height > 0)
        sinking = abut_min(sinking, 2 * BUCKLING * pow(all->half_width / all->height, 2));
    return abut_min(sqrt(sinking * all->weakest / (SINKING * all->load + 1e-290)),
                    0.35 / (all->blow * sqrt(all->heaviest / all->lightest) + 1e-290));
}

/* The costs are in about microseconds for a step. Newton's method is given the benefit of the doubt, being exact. */
static bool suits_newton(const event *at, const island *own, const survey *all, double soft_substeps)
{
    const bool small = at->self->mover_count <= SMALL_SCENE;
    if (own->manifold_count == 0 || own->body_count > MOST_NEWTON_BODIES ||
        !(small || soft_substeps > 4 * USUAL_SUBSTEPS))
        return false;
    const double products = order_bodies(at, own);
    return (small && products <= CHEAP_PRODUCTS + PRODUCTS_FOR_A_BODY * (double)own->body_count) ||
           products + 3 * (double)all->contacts < 0.06 * soft_substeps * (double)(own->manifold_count + 8);
}

static uint32_t level_for(const event *at, double longest)
{
    uint32_t level = at->level;
    while (level < FINEST_LEVEL && seconds_of(at->self, span_end(at->now, level) - at->now) > (1 + 1e-9) * longest)
        level++;
    return level;
}

plan pace_choose(const event *at, const island *own)
{
    const solver *self = at->self;
    const tolerances allowed = tolerances_of(self, own);
    const double usual = self->dt / (self->substeps > 0 ? self->substeps : USUAL_SUBSTEPS);
    plan made = {.by = BY_SOFT_CONTACTS, .substep = usual};
    for (size_t k = 0; k < own->body_count; k++)
        made.driven |= self->bodies.at[own->bodies[k]].driven;
    double longest = abut_min(own->longest, limit_by_forces(self, own, &allowed));
    if (own->manifold_count > 0) {
        survey all = {0};
        longest = abut_min(longest, limit_by_speeds(at, own, &allowed, &all));
        survey_loads(self, own, &all);
        if (allowed.leniency < USUAL_SUBSTEPS)
            longest = abut_min(longest, allowed.leniency * limit_by_levers(at, own, &all));
        const double needed = soft_substep(&all, &allowed);
        if (suits_newton(at, own, &all, self->dt / abut_min(needed, usual))) {
            made.by = BY_NEWTON;
            made.hardness = abut_clamp(10 * pow(usual / needed, 2) * all.lightest / (all.mass + 1e-290), 1e3, 1e9);
        } else if (self->substeps == 0) {
            made.substep = abut_min(needed, usual);
        }
    }
    made.level = level_for(at, longest);
    return made;
}

const manifold *pace_find_crush(const event *at, const island *own)
{
    const solver *self = at->self;
    const double deepest = 0.5 + tolerances_of(self, own).impact;
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const encounter met = encounter_of(self, &at->manifolds[*m]);
        for (const abut_contact *each = met.of->contacts; each < met.of->contacts + met.of->count; each++)
            if (each->gap < -abut_min(deepest, 1) * met.thickness && each->age > 0 && abut_square(each->memory) > 0 &&
                closing_speed(met.motion[0], met.motion[1], each) * self->dt > 10 * REST * met.length)
                return met.of;
    }
    return NULL;
}
