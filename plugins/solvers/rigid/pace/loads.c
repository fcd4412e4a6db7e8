/* The loads within an island, and how stiff its contacts must be to bear them. */
#include "pace.h"

/* A soft contact sinks by this times a h^2, under a load that would give the lighter body an acceleration of a. */
#define SINKING 1.6
/* What leans on soft contacts stands if their sinking over the thickness, times its slenderness squared, is below this:
 * for a wall or a heap, and for a stack of single bodies, which would ring. */
#define HEAP_BUCKLING 0.6
#define STACK_BUCKLING 0.15
/* The part of its thickness by which a heavy body's energy may press a light one in. */
#define HEAVY_BLOW 0.04
/* A cosine: one body lies on another if their normal is this near to gravity. */
#define LEVEL 0.7
/* Before any force is known, the lightest body is taken to bear the rest, unless it is this many times lighter. */
#define FIRST_RATIO 1e4
/* Under Newton's method, a contact is as stiff as a soft one that holds the island's mass times a factor between these.
 */
#define MIN_HARDNESS 1e3
#define MAX_HARDNESS 1e9

static abut_vec3 down_of(const solver *self)
{
    return abut_unit_or(abut_scene_root(self->scene)->gravity, abut_vec(1, 0, 0));
}

/* Sets the height, the half width and the longest side of the marked bodies, from the spread of their centres. Bodies
 * that fill a length l evenly have a variance of l^2 / 12. */
static void measure_heap(const solver *self, const island *own, survey *all)
{
    const abut_vec3 up = abut_neg(down_of(self)), u = abut_perpendicular(up), v = abut_cross(up, u),
                    origin = self->motions[own->bodies[0]].x;
    abut_vec3 sum = abut_zero(), squares = abut_zero(), low = abut_vec(HUGE_VAL, HUGE_VAL, HUGE_VAL),
              high = abut_neg(low);
    double product = 0;
    for (const uint32_t *b = own->bodies; b < own->bodies + own->body_count; b++) {
        if (self->place[*b] == APART)
            continue;
        const abut_vec3 off = abut_sub(self->motions[*b].x, origin),
                        at = abut_vec(abut_dot(off, u), abut_dot(off, v), abut_dot(off, up));
        sum = abut_add(sum, at);
        squares = abut_add(squares, abut_times(at, at));
        product += at.x * at.y;
        low = abut_vec_min(low, at);
        high = abut_vec_max(high, at);
    }
    const double count = (double)all->count;
    const abut_vec3 mean = abut_scale(1 / count, sum),
                    variance = abut_sub(abut_scale(1 / count, squares), abut_times(mean, mean));
    const double skew = hypot((variance.x - variance.y) / 2, product / count - mean.x * mean.y);
    const bool planar = self->bodies.at[own->bodies[0]].state->planar; /* it cannot fall out of its plane */
    all->half_width =
        all->thickness / count + sqrt(3 * abut_max(0, (variance.x + variance.y) / 2 + (planar ? skew : -skew)));
    all->height = abut_min(high.z - low.z, sqrt(12 * abut_max(0, variance.z))); /* which a few that fly do not raise */
    all->longest = abut_max_coordinate(abut_sub(high, low));
}

/* For each of the island's bodies, the one that it lies flat on: ABUT_NONE for none, and itself for several. */
static uint32_t *find_supports(const event *at, const island *own)
{
    const solver *self = at->self;
    const abut_vec3 down = down_of(self);
    uint32_t *below = ABUT_SCRATCH(uint32_t, own->body_count);
    for (uint32_t k = 0; k < own->body_count; k++) {
        self->place[own->bodies[k]] = k;
        below[k] = ABUT_NONE;
    }
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const manifold *each = &at->manifolds[*m];
        if (each->count < 2 || !self->bodies.at[each->body[0]].moves || !self->bodies.at[each->body[1]].moves ||
            !lies_flat(self, each, (double)fminf(self->size[each->body[0]].length, self->size[each->body[1]].length)))
            continue;
        const double slope = abut_dot(each->contacts->normal, down);
        const uint32_t upper = self->place[each->body[slope < 0]], lower = self->place[each->body[slope >= 0]];
        if (fabs(slope) > LEVEL)
            below[upper] = below[upper] == ABUT_NONE || below[upper] == lower ? lower : upper;
    }
    return below;
}

/* Stacks that stand side by side make a broad island, but each may buckle alone. */
static double slenderest_stack(const event *at, const island *own)
{
    const solver *self = at->self;
    const size_t mark = abut_scratch_mark();
    const uint32_t *below = find_supports(at, own);
    uint32_t *stacks = abut_sets_make(own->body_count);
    for (uint32_t k = 0; k < own->body_count; k++)
        if (below[k] != ABUT_NONE)
            abut_sets_join(stacks, k, below[k]);
    const abut_vec3 down = down_of(self);
    double most = 0;
    for (uint32_t k = 0; k < own->body_count; k++) /* each is measured from the first of its stack, at either end */
        if (below[k] != ABUT_NONE || stacks[k] != k) {
            const uint32_t b = own->bodies[k], first = own->bodies[abut_sets_find(stacks, k)];
            most = abut_max(most, fabs(abut_dot(abut_sub(self->motions[b].x, self->motions[first].x), down)) /
                                      (double)self->size[b].thickness);
        }
    abut_scratch_release(mark);
    return most;
}

/* A body bears at most all the forces on the island, and in a heap only those of the column above it. */
void survey_loads(const event *at, const island *own, survey *all)
{
    const solver *self = at->self;
    all->lightest = all->thinnest = HUGE_VAL;
    for (const uint32_t *b = own->bodies; b < own->bodies + own->body_count; b++) {
        if (self->place[*b] == APART)
            continue;
        const body *each = &self->bodies.at[*b];
        const double mass = self->mass[*b], thickness = (double)self->size[*b].thickness;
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
    all->slenderness = slenderest_stack(at, own);
    const double column = (all->pushed ? all->longest : all->height) / (2 * all->thickness);
    all->column_load = abut_min(1, column + 1 / (double)all->count) * all->force;
    all->load = abut_min(all->force, all->strongest + all->column_load);
}

/* In kg m: the mass and the thickness of a manifold's lighter body. A force over this is a stress. */
static double strength_of(const solver *self, const manifold *own)
{
    const uint32_t lighter = own->body[self->mass[own->body[1]] < self->mass[own->body[0]]];
    return self->mass[lighter] * (double)self->size[lighter].thickness;
}

/* In 1/s^2: the greatest load on a body, over its mass and thickness. Where masses differ, a light body may or may not
 * be under the heavy ones, and only its contacts' forces tell. */
static double greatest_stress(const event *at, const island *own, const survey *all)
{
    const solver *self = at->self;
    const double mean = all->mass / (double)all->count;
    if (!masses_differ(all) || (abut_scene_stats(self->scene)->steps == 0 && all->lightest * FIRST_RATIO > mean))
        return all->load / (all->lightest * all->thinnest);
    double most = all->column_load / (mean * all->thinnest);
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const manifold *each = &at->manifolds[*m];
        most = abut_max(most, abut_min(all->load, 2 * force_of(each)) / strength_of(self, each));
    }
    return most;
}

/* As a part of the thickness: how far a contact may sink, if it is not to show, nor let anything buckle. */
static double sinking_allowed(const survey *all, const tolerances *allowed)
{
    const double heap = all->height > 0 ? HEAP_BUCKLING * pow(all->half_width / all->height, 2) : HUGE_VAL;
    return abut_min(abut_min(allowed->sinking, heap), STACK_BUCKLING / (all->slenderness * all->slenderness + 1e-290));
}

double soft_substep(const event *at, const island *own, const survey *all, const tolerances *allowed)
{
    if (all->count == 0)
        return HUGE_VAL;
    const double blows = abut_min(allowed->blow / (all->closing + 1e-290),
                                  HEAVY_BLOW * all->thinnest / (sqrt(all->energy / all->lightest) + 1e-290));
    return abut_min(sqrt(sinking_allowed(all, allowed) / (SINKING * greatest_stress(at, own, all) + 1e-290)), blows);
}

/* Newton's method can be far stiffer at little cost, but a body that paths squeeze feels a force in proportion. */
double compliance_for(const survey *all, const tolerances *allowed, double substep)
{
    const double sinking = SINKING * all->load / (all->mass * all->thinnest + 1e-290) * substep * substep;
    const double hardness = all->thinnest == HUGE_VAL ? MAX_HARDNESS : 10 * sinking / sinking_allowed(all, allowed);
    return 1 / (abut_clamp(hardness, MIN_HARDNESS, MAX_HARDNESS) * all->mass);
}

void limit_warm_start(const event *at, const island *own, const tolerances *allowed, double substep)
{
    const double stress = 2 * allowed->sinking / (SINKING * substep * substep);
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const manifold *each = &at->manifolds[*m];
        const double force = force_of(each), most = stress * strength_of(at->self, each);
        for (uint32_t k = 0; k < each->count && force > most; k++)
            each->contacts[k].history = abut_scale(most / force, each->contacts[k].history);
    }
}
