/* How long an island's next span may be, how short its sub-steps must be, and which method suits it. Every limit is a
 * ratio to the sizes, masses and speeds of its bodies, so none depends on the units. */
#include "rigid.h"

/* An island of up to this many bodies is followed closely. The errors that a larger one is allowed grow with it, up to
 * a bound, since all of it takes the pace of its worst pair. */
#define FEW_BODIES 32.0

/* In a scene of up to this many bodies, Newton's method takes each island that costs it little. In a larger one
 * it takes a handful of bodies if soft contacts would need more sub-steps than usual. */
enum { SMALL_SCENE = 512, HANDFUL = 8, CHEAP_PRODUCTS = 500, MOST_NEWTON_BODIES = 4096 };

/* A soft contact sinks by this times a h^2, under a load that would give the lighter body an acceleration of a. */
#define SINKING 1.6
/* A column stands if its contacts' sinking, times its count and height over its half width squared, is below this. */
#define BUCKLING 0.3
/* In one sub-step, a blow may close a soft contact by this part of the thickness. */
#define BLOW 0.35
/* Before any force is known, the lightest body is taken to bear the rest, unless it is this many times lighter. */
#define FIRST_RATIO 1e4
/* As a part of a pair's length: a smaller gap counts as touching, and a smaller move in a step as rest. */
#define TOUCHING 0.01
#define REST 1e-5

/* What an island is allowed in one span, as parts of a pair's length. */
typedef struct tolerances {
    double leniency; /* 1 for a small island, and above that in proportion to it */
    double impact;   /* the gap from which a contact may act, and how far a blow may close it */
    double travel;   /* how far two bodies may move past each other on one set of contacts */
    double sinking;  /* of a soft contact under its load, as a part of the thickness */
} tolerances;

/* What the bodies that touch add up to. */
typedef struct survey {
    size_t count;
    uint32_t impacts;
    double mass, lightest;
    double force, strongest;            /* N: the sum and the greatest of the outside forces */
    bool pushed;                        /* some are no weights */
    double thickness, thinnest;         /* m: the sum and the least */
    double height, half_width, longest; /* m: along gravity, across it where that is least, and along any axis */
    double column_load;                 /* N: what one of them bears if all are alike */
    double load;                        /* N: the most that one of them can be expected to bear */
    double blow; /* 1/s: the greatest closing speed over the thickness, which counts for more under a heavier body */
} survey;

static tolerances tolerances_of(const solver *self, const island *own)
{
    const double count = self->continuous ? 1 : (double)own->body_count;
    /* In a large scene, many small islands may be colliding at once. */
    const double crowd = self->continuous ? 1 : abut_max(count, (double)self->mover_count / FEW_BODIES);
    const double leniency = abut_max(1, count / FEW_BODIES);
    return (tolerances){.leniency = leniency,
                        .impact = abut_min(0.002 * pow(abut_max(1, crowd / HANDFUL), 1.15), 1.5),
                        .travel = abut_min(0.15 * sqrt(abut_max(1, crowd / FEW_BODIES)), 1.5),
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
                                           : abut_max(within, -gap / 4) / closing);
        *fastest = closing * horizon > gap ? abut_max(*fastest, closing) : *fastest;
    }
    return time;
}

static double mass_of(const solver *self, uint32_t id)
{
    const body *own = &self->bodies.at[id];
    return own->moves ? own->state->mass[own->index] : HUGE_VAL;
}

/* In N: what a manifold bore when it was last solved. */
static double force_of(const manifold *own)
{
    double sum = 0;
    for (uint32_t k = 0; k < own->count; k++)
        sum += abut_dot(own->contacts[k].memory, own->contacts[k].normal);
    return abut_max(sum, 0);
}

/* A heavier body may crush a lighter one against something else, by as much as the root of their ratio more. */
static double blow_of(const solver *self, const encounter *met, double closing)
{
    const double masses[2] = {mass_of(self, met->of->body[0]), mass_of(self, met->of->body[1])};
    const uint32_t heavier = masses[1] > masses[0];
    if (masses[heavier] == HUGE_VAL || masses[heavier] < 2 * masses[1 - heavier])
        return closing / met->thickness;
    const abut_contact *first = met->of->contacts;
    const double own = abut_min(closing, fabs(abut_dot(velocity_at(met->motion[heavier], first->on_a), first->normal)));
    return abut_max(closing, own * sqrt(masses[heavier] / masses[1 - heavier])) / met->thickness;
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
static double time_on_levers(const solver *self, const encounter *met, const survey *all, double substep)
{
    if (met->gap > TOUCHING * met->length || keeps_its_levers(self, met))
        return HUGE_VAL;
    const body *own = &self->bodies.at[met->of->body[met->smaller]];
    const double loaded =
        0.5 * sqrt(met->length * own->state->mass[own->index] / (abut_min(all->load, force_of(met->of)) + 1e-290));
    if (met->of->contacts->age > 0 && met->speed * self->dt < REST * met->length)
        return loaded;
    const double alone = 0.15 * sqrt(met->length / (abut_length(body_acceleration(self, own, 0)) + 1e-290));
    return abut_min(abut_min(loaded, alone), substep);
}

/* Whether a large island moves so slowly that none of its pairs could limit its span. */
static bool is_calm(const solver *self, const island *own, const tolerances *allowed, double horizon)
{
    bool calm = allowed->leniency >= USUAL_SUBSTEPS && !own->meets_obstacle;
    const double part = abut_min(allowed->impact, BLOW) / 2 / horizon;
    double fastest = 0, thinnest = HUGE_VAL;
    for (const uint32_t *b = own->bodies; calm && b < own->bodies + own->body_count; b++) {
        const kinematics *motion = &self->motions[*b];
        const double swing = (double)self->size[*b].swing;
        fastest = abut_max(fastest, abut_square(motion->v) + abut_square(motion->spin) * swing * swing);
        thinnest = abut_min(thinnest, (double)self->size[*b].thickness);
        calm = fastest < part * thinnest * part * thinnest;
    }
    return calm;
}

/* The longest span that the manifolds allow by their speeds. Marks the bodies that touch or are about to. */
static double limit_by_speeds(const event *at, const island *own, const tolerances *allowed, survey *all)
{
    const solver *self = at->self;
    const double horizon = seconds_of(self, span_end(at->now, at->level) - at->now),
                 fall = horizon * abut_length(abut_scene_root(self->scene)->gravity);
    double longest = own->longest;
    const bool calm = is_calm(self, own, allowed, horizon);
    for (size_t k = 0; k < own->body_count; k++)
        self->place[own->bodies[k]] = calm;
    for (const uint32_t *m = own->manifolds; !calm && m < own->manifolds + own->manifold_count; m++) {
        const encounter met = encounter_of(self, &at->manifolds[*m]);
        double closing = 0;
        if (met.speed * horizon > abut_min(allowed->impact, BLOW) * met.thickness ||
            allowed->leniency < USUAL_SUBSTEPS) {
            const double spin = abut_length(common_spin(met.motion[0]->spin, met.motion[1]->spin));
            longest = abut_min(longest, time_to_impact(&met, allowed->impact * met.length, horizon, fall, &closing));
            longest = abut_min(longest,
                               (abut_max(met.gap, -met.gap / 4) + allowed->travel * met.length) / (met.speed + 1e-290));
            longest = abut_min(longest, met.gap < TOUCHING * met.length ? allowed->travel / (spin + 1e-290) : HUGE_VAL);
            all->impacts += closing * self->dt > met.thickness && met.gap <= allowed->impact * met.length;
            all->blow = closing > 0 ? abut_max(all->blow, blow_of(self, &met, closing)) : all->blow;
        }
        for (uint32_t side = 0; side < 2 && (closing > 0 || met.gap < TOUCHING * met.length + fall * horizon); side++)
            if (self->bodies.at[met.of->body[side]].moves)
                self->place[met.of->body[side]] = true;
    }
    return longest;
}

static double limit_by_levers(const event *at, const island *own, const survey *all, double substep)
{
    double longest = HUGE_VAL;
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const encounter met = encounter_of(at->self, &at->manifolds[*m]);
        longest = abut_min(longest, time_on_levers(at->self, &met, all, substep));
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
    all->lightest = all->thinnest = HUGE_VAL;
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
        all->force += force;
        all->pushed |= each->driven || each->state->loaded;
        all->strongest = abut_max(all->strongest, force);
        all->thickness += thickness < HUGE_VAL ? thickness : 0;
        all->thinnest = abut_min(all->thinnest, thickness);
    }
    all->load = all->column_load = all->force;
    if (all->count < 2 || all->thickness == 0)
        return;
    measure_heap(self, own, all);
    const double column = (all->pushed ? all->longest : all->height) / (2 * all->thickness);
    all->column_load = abut_min(1, column + 1 / (double)all->count) * all->force;
    all->load = abut_min(all->force, all->strongest + all->column_load);
}

/* In 1/s^2: the greatest load on a body, over its mass and thickness. Where masses differ, a light body may or may not
 * be under the heavy ones, and only its contacts' forces tell. */
static double greatest_stress(const event *at, const island *own, const survey *all)
{
    const solver *self = at->self;
    const double mean = all->mass / (double)all->count;
    if (2 * all->lightest >= mean || (abut_scene_stats(self->scene)->steps == 0 && all->lightest * FIRST_RATIO > mean))
        return all->load / (all->lightest * all->thinnest);
    double most = all->column_load / (mean * all->thinnest);
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const manifold *each = &at->manifolds[*m];
        const uint32_t lighter = each->body[mass_of(self, each->body[1]) < mass_of(self, each->body[0])];
        most = abut_max(most, abut_min(all->load, 2 * force_of(each)) /
                                  (mass_of(self, lighter) * (double)self->size[lighter].thickness));
    }
    return most;
}

/* As a part of the thickness: how far a contact may sink, if it is not to show, nor let a column buckle. */
static double sinking_allowed(const survey *all, const tolerances *allowed)
{
    return all->height > 0 ? abut_min(allowed->sinking, 2 * BUCKLING * pow(all->half_width / all->height, 2))
                           : allowed->sinking;
}

/* The longest sub-step at which soft contacts are stiff enough for the loads, and for the blows. */
static double soft_substep(const event *at, const island *own, const survey *all, const tolerances *allowed)
{
    if (all->count == 0)
        return HUGE_VAL;
    return abut_min(sqrt(sinking_allowed(all, allowed) / (SINKING * greatest_stress(at, own, all) + 1e-290)),
                    BLOW / (all->blow + 1e-290));
}

/* Newton's method can be far stiffer at little cost, but a body that paths squeeze feels a force in proportion. */
static double hardness_for(const survey *all, const tolerances *allowed, double substep)
{
    const double sinking = SINKING * all->load / (all->mass * all->thinnest + 1e-290) * substep * substep;
    return all->count == 0 ? 1e3 : abut_clamp(10 * sinking / sinking_allowed(all, allowed), 1e3, 1e9);
}

/* Compares the cost of one of its sub-steps with that of the soft ones that would take its place. */
static bool suits_newton(const event *at, const island *own, double soft_substeps)
{
    const bool small = at->self->mover_count <= SMALL_SCENE ? own->body_count <= FEW_BODIES
                                                            : own->body_count <= HANDFUL && soft_substeps > 1;
    if (own->manifold_count == 0 || own->body_count > MOST_NEWTON_BODIES || !(small || soft_substeps > 4))
        return false;
    const double products = order_bodies(at, own);
    return (small && products <= CHEAP_PRODUCTS) ||
           products + 8 * (double)own->manifold_count < 0.4 * soft_substeps * (double)(own->manifold_count + 8);
}

/* Leaves out the manifolds that were found for a longer span than this, and cannot act in it. */
static void drop_distant(const event *at, island *own, const tolerances *allowed, double length)
{
    const double fall = length * length * abut_length(abut_scene_root(at->self->scene)->gravity);
    size_t kept = 0;
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const encounter met = encounter_of(at->self, &at->manifolds[*m]);
        if (met.gap < 2 * met.speed * length + fall + (TOUCHING + 4 * allowed->impact) * met.length)
            own->manifolds[kept++] = *m;
        else
            for (uint32_t k = 0; k < met.of->count; k++)
                met.of->contacts[k].memory = abut_zero();
    }
    own->manifold_count = kept;
}

static uint32_t level_for(const event *at, double longest)
{
    uint32_t level = at->level;
    while (level < FINEST_LEVEL && seconds_of(at->self, span_end(at->now, level) - at->now) > (1 + 1e-9) * longest)
        level++;
    return level;
}

plan pace_choose(const event *at, island *own)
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
        if (level_for(at, longest) > at->level)
            drop_distant(at, own, &allowed, longest);
        made.impacts = all.impacts;
        survey_loads(self, own, &all);
        const double needed = soft_substep(at, own, &all, &allowed);
        if (suits_newton(at, own, abut_min(longest, usual) / abut_min(needed, usual))) {
            made.by = BY_NEWTON;
            made.hardness = hardness_for(&all, &allowed, usual);
        } else if (self->substeps == 0) {
            made.substep = abut_min(needed, usual);
        }
        if (allowed.leniency < USUAL_SUBSTEPS)
            longest = abut_min(longest, allowed.leniency * limit_by_levers(at, own, &all, made.substep));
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
                closing_speed(met.motion[0], met.motion[1], each) * self->dt > 100 * REST * met.length)
                return met.of;
    }
    return NULL;
}
