/* Estimates the loads within an island, and how stiff its contacts must be to bear them. */
#include "pace.h"

/* A pile on soft contacts stands if their sinking over the thickness, times its slenderness squared, is below this: for
 * a wall or a heap, and for a stack of single bodies, which would ring. */
#define HEAP_BUCKLING 0.6
#define STACK_BUCKLING 0.15
/* A cosine: one body lies on another if their normal is this near to gravity. */
#define LEVEL 0.7
/* Before any force is known, the lightest body is taken to bear the rest, unless it is this many times lighter. */
#define FIRST_RATIO 1e4
/* Under Newton's method, a contact is as stiff as a soft one for the island's mass times a factor in this range. */
#define MIN_HARDNESS 1e3
#define MAX_HARDNESS 1e9

/* Sets the height, the half width and the longest side of the marked bodies, from the spread of their centres. Bodies
 * that fill a length l evenly have a variance of l^2 / 12. */
static void measure_heap(const solver *self, const island *isl, survey *stats)
{
    const abut_vec3 up = abut_neg(down_of(self)), u = abut_perpendicular(up), v = abut_cross(up, u),
                    origin = self->motions[isl->bodies[0]].x;
    abut_vec3 sum = abut_zero(), squares = abut_zero(), low = abut_vec(HUGE_VAL, HUGE_VAL, HUGE_VAL),
              high = abut_neg(low);
    double product = 0;
    for (const uint32_t *b = isl->bodies; b < isl->bodies + isl->body_count; b++) {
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
    const double count = (double)stats->count;
    const abut_vec3 mean = abut_scale(1 / count, sum),
                    variance = abut_sub(abut_scale(1 / count, squares), abut_times(mean, mean));
    const double skew = hypot((variance.x - variance.y) / 2, product / count - mean.x * mean.y);
    const bool planar = self->bodies.at[isl->bodies[0]].state->planar; /* it cannot fall out of its plane */
    stats->half_width =
        stats->thickness / count + sqrt(3 * abut_max(0, (variance.x + variance.y) / 2 + (planar ? skew : -skew)));
    /* The variance keeps a few flying bodies from raising the height. */
    stats->height = abut_min(high.z - low.z, sqrt(12 * abut_max(0, variance.z)));
    stats->longest = abut_max_coordinate(abut_sub(high, low));
}

/* For each of the island's bodies, the one that it lies flat on: ABUT_NONE for none, and itself for several. */
static uint32_t *find_supports(const event *ev, const island *isl)
{
    const solver *self = ev->self;
    uint32_t *below = ABUT_SCRATCH(uint32_t, isl->body_count);
    for (uint32_t k = 0; k < isl->body_count; k++) {
        self->place[isl->bodies[k]] = k;
        below[k] = ABUT_NONE;
    }
    for (const uint32_t *m = isl->manifolds; m < isl->manifolds + isl->manifold_count; m++) {
        const manifold *mf = &ev->manifolds[*m];
        if (mf->count < 2 || !self->bodies.at[mf->body[0]].moves || !self->bodies.at[mf->body[1]].moves ||
            !lies_flat(mf, (double)fminf(self->size[mf->body[0]].length, self->size[mf->body[1]].length)))
            continue;
        const double slope = (double)mf->slope;
        const uint32_t upper = self->place[mf->body[slope < 0]], lower = self->place[mf->body[slope >= 0]];
        if (fabs(slope) > LEVEL)
            below[upper] = below[upper] == ABUT_NONE || below[upper] == lower ? lower : upper;
    }
    return below;
}

/* Stacks that stand side by side make a broad island, but each may buckle alone. */
static double slenderest_stack(const event *ev, const island *isl)
{
    const solver *self = ev->self;
    const size_t mark = abut_scratch_mark();
    const uint32_t *below = find_supports(ev, isl);
    uint32_t *stacks = abut_sets_make(isl->body_count);
    for (uint32_t k = 0; k < isl->body_count; k++)
        if (below[k] != ABUT_NONE)
            abut_sets_join(stacks, k, below[k]);
    const abut_vec3 down = down_of(self);
    double max = 0;
    for (uint32_t k = 0; k < isl->body_count; k++) /* each is measured from the first of its stack, at either end */
        if (below[k] != ABUT_NONE || stacks[k] != k) {
            const uint32_t b = isl->bodies[k], first = isl->bodies[abut_sets_find(stacks, k)];
            max = abut_max(max, fabs(abut_dot(abut_sub(self->motions[b].x, self->motions[first].x), down)) /
                                    (double)self->size[b].thickness);
        }
    abut_scratch_release(mark);
    return max;
}

/* A body bears at most all the forces on the island, and in a heap only those of the column above it. */
void survey_loads(const event *ev, const island *isl, survey *stats)
{
    const solver *self = ev->self;
    stats->lightest = stats->thinnest = HUGE_VAL;
    for (const uint32_t *b = isl->bodies; b < isl->bodies + isl->body_count; b++) {
        if (self->place[*b] == APART)
            continue;
        const body *rb = &self->bodies.at[*b];
        const double mass = self->mass[*b], thickness = (double)self->size[*b].thickness;
        const abut_vec3 acceleration = body_acceleration(self, rb, 0);
        const double force =
            mass * (abut_length(acceleration) +
                    (rb->driven ? abut_length(body_acceleration(self, rb, 1)) * (double)self->size[*b].swing : 0));
        stats->count++;
        stats->mass += mass;
        stats->lightest = abut_min(stats->lightest, mass);
        stats->force += force;
        stats->pushed |= rb->driven || body_is_loaded(rb);
        stats->strongest = abut_max(stats->strongest, force);
        stats->thickness += thickness < HUGE_VAL ? thickness : 0;
        stats->thinnest = abut_min(stats->thinnest, thickness);
    }
    stats->load = stats->column_load = stats->force;
    if (stats->count < 2 || stats->thickness == 0)
        return;
    measure_heap(self, isl, stats);
    stats->slenderness = slenderest_stack(ev, isl);
    const double column = (stats->pushed ? stats->longest : stats->height) / (2 * stats->thickness);
    stats->column_load = abut_min(1, column + 1 / (double)stats->count) * stats->force;
    stats->load = abut_min(stats->force, stats->strongest + stats->column_load);
}

/* The mass times the thickness of a manifold's lighter body, in kg m. A force over this is called its stress. */
static double strength_of(const solver *self, const manifold *mf)
{
    const uint32_t lighter = mf->body[self->mass[mf->body[1]] < self->mass[mf->body[0]]];
    return self->mass[lighter] * (double)self->size[lighter].thickness;
}

/* In 1/s^2: the greatest load on a body, over its mass and thickness. Where masses differ, a light body may or may not
 * be under the heavy ones, and only its contacts' forces tell. */
static double greatest_stress(const event *ev, const island *isl, const survey *stats)
{
    const solver *self = ev->self;
    const double mean = stats->mass / (double)stats->count;
    if (!masses_differ(stats) || (abut_scene_stats(self->scene)->steps == 0 && stats->lightest * FIRST_RATIO > mean))
        return stats->load / (stats->lightest * stats->thinnest);
    double max = stats->column_load / (mean * stats->thinnest);
    for (const uint32_t *m = isl->manifolds; m < isl->manifolds + isl->manifold_count; m++) {
        const manifold *mf = &ev->manifolds[*m];
        max = abut_max(max, abut_min(stats->load, 2 * force_of(mf)) / strength_of(self, mf));
    }
    return max;
}

/* How far a contact may sink, as a fraction of the thickness, without showing or letting anything buckle. */
static double sinking_allowed(const survey *stats, const tolerances *tol)
{
    const double heap = stats->height > 0 ? HEAP_BUCKLING * pow(stats->half_width / stats->height, 2) : HUGE_VAL;
    return abut_min(abut_min(tol->sinking, heap), STACK_BUCKLING / (stats->slenderness * stats->slenderness + 1e-290));
}

double soft_substep(const event *ev, const island *isl, const survey *stats, const tolerances *tol)
{
    if (stats->count == 0)
        return HUGE_VAL;
    const double impacts = abut_min(tol->impact_depth / (stats->closing + 1e-290),
                                    HEAVY_IMPACT * stats->thinnest / (sqrt(stats->energy / stats->lightest) + 1e-290));
    return abut_min(sqrt(sinking_allowed(stats, tol) / (SINKING * greatest_stress(ev, isl, stats) + 1e-290)), impacts);
}

/* Newton's method can be far stiffer at little cost, but the force on a body between scripted ones grows with it. */
double compliance_for(const survey *stats, const tolerances *tol, double substep)
{
    const double sinking = SINKING * stats->load / (stats->mass * stats->thinnest + 1e-290) * substep * substep;
    const double hardness = stats->thinnest == HUGE_VAL ? MAX_HARDNESS : 10 * sinking / sinking_allowed(stats, tol);
    return 1 / (abut_clamp(hardness, MIN_HARDNESS, MAX_HARDNESS) * stats->mass);
}

void limit_warm_start(const event *ev, const island *isl, const tolerances *tol, double substep)
{
    const double stress = 2 * tol->sinking / (SINKING * substep * substep);
    for (const uint32_t *m = isl->manifolds; m < isl->manifolds + isl->manifold_count; m++) {
        manifold *mf = &ev->manifolds[*m];
        const double force = force_of(mf), max = stress * strength_of(ev->self, mf);
        for (uint32_t k = 0; k < mf->count && force > max; k++)
            mf->contacts[k].history = abut_scale(max / force, mf->contacts[k].history);
        mf->force = (float)abut_min(force, max);
    }
}
