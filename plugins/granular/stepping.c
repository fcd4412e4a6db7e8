/* Chooses the step for a scene that gives none, and tells the core when a step needs sub-steps. */
#include "joints.h"

/* Fractions of the stable step. The first resolves an impact, so it is of the step without damping. Dashpots need only
 * the second. A force field's spring may drive the whole motion, so it must be resolved finely. */
#define USUAL_STEP 0.4
#define USUAL_DAMPED_STEP 0.7
#define USUAL_IMPLICIT_STEP 10.0
#define USUAL_SPRING_STEP 0.125
/* How far anything may move in a step, in sizes of the finest grain. No wall may be passed unseen, and a hardening
 * contact must be seen well before its onset. An implicit step looks ahead. */
#define TRAVEL 0.25
#define HARDENING_TRAVEL 0.0125
#define IMPLICIT_HARDENING_TRAVEL 0.05
/* A spring that hardens needs shorter steps than a linear one of its present stiffness. */
#define HARDENED_STEP 0.7
/* Depths are predicted from the last step, so the next may be only this many times as long. */
#define GROWTH 2.5
/* The stiffness is chosen anew for a body that is this many times as fast as predicted, but only while no contact is
 * deeper than this fraction of its size, since stiffening a compressed spring adds energy. */
#define SURPRISE 2.0
#define UNPRESSED 1e-5
/* The stable step allows for a whole packing at the assumed strain, so one contact may be this many times as deep. */
#define LONE_STRAIN 4.0
/* A step that the loop has chosen is split once it is this many times as long as it would now choose. */
#define OUTGROWN 1.25
/* The speed for which a saved medium's stiffness was chosen holds unless this many times as much is foreseen. */
#define SAVED_SPEED 10.0
/* The core's limits on the number of sub-steps: in general, and with `cfl`. */
#define MAX_PARTS 1e7
#define MAX_CFL_PARTS 1e5
/* A step that is longer only by rounding is not split. */
#define ROUNDING (1 + 1e-9)

/* The stable step under two sets of springs that act together. */
static double in_parallel(double first, double second)
{
    return second < HUGE_VAL ? 1 / hypot(1 / first, 1 / second) : first;
}

/* Finds the limits for the present stiffness. */
static void find_limits(grains *dem)
{
    stepping *self = &dem->stepping;
    stability contacts = contacts_stability(dem);
    const bool implicit = dem->solver->implicit;
    if (!implicit) {
        contacts.step = in_parallel(contacts.step, self->cement_step);
        contacts.undamped_step = in_parallel(contacts.undamped_step, self->cement_step);
    }
    const double springs = implicit ? abut_min(self->spring_step, self->cement_step) : self->spring_step,
                 dragged = dem->solver->drag > 0 ? 1 / dem->solver->drag : HUGE_VAL;
    const double together = in_parallel(contacts.step, springs);
    self->hardens = contacts.hardens;
    self->curved = contacts.curved;
    dem->stable_step = abut_min(together, dragged);
    self->contact_step = (implicit ? USUAL_IMPLICIT_STEP : USUAL_STEP) * contacts.step;
    const double resolved =
        abut_min(USUAL_STEP * in_parallel(contacts.undamped_step, springs), USUAL_DAMPED_STEP * together);
    self->usual_step =
        abut_min(implicit ? self->contact_step : resolved, abut_min(USUAL_SPRING_STEP * springs, USUAL_STEP * dragged));
    if (self->hardens)
        self->tolerated_step = self->usual_step;
    else
        self->tolerated_step = implicit ? abut_min(springs, dragged) : dem->stable_step;
    if (self->chose_dt)
        self->tolerated_step = abut_min(self->tolerated_step, OUTGROWN * self->usual_step);
    dem->listed = false; /* the lists hold the laws */
}

void stepping_start(grains *dem)
{
    stepping *self = &dem->stepping;
    stiffness_start(dem);
    self->spring_step = springs_stable_step(dem);
    self->acceleration = abut_reduce_value(dem->scene, ABUT_MAX, speeds_acceleration(dem));
    self->impact_speed = stiffness_impact_speed(dem, speeds_max(dem, 0));
    const double saved = saved_impact_speed(dem);
    self->impact_speed = SAVED_SPEED * saved > self->impact_speed ? saved : self->impact_speed;
    self->cement_step = cement_stable_step(dem);
    self->strain = foreseen_strain(dem);
    find_limits(dem);
    self->chose_dt = self->usual_step < HUGE_VAL && abut_scene_suggest_dt(dem->scene, self->usual_step);
    self->whole_step = abut_scene_dt(dem->scene);
}

/* Bodies that start overlapping get springs so soft that they part no faster than predicted. */
static void soften_initial_overlaps(grains *dem)
{
    stepping *self = &dem->stepping;
    const contact_sums sums = overlap_measure_start(dem);
    overlap_check(dem, &sums);
    if (abut_scene_stats(dem->scene)->substeps > 0 || self->depth <= ABUT_FORESEEN_DEPTH || saved_impact_speed(dem) > 0)
        return;
    const double pressed = abut_lever_at(double4_all(self->depth), double4_all(1)).depth[0];
    self->impact_speed *= pow(ABUT_FORESEEN_DEPTH / pressed, self->curved ? 1.25 : 1);
    find_limits(dem);
}

/* Shortens the stable step if a law that stiffens with depth has been pressed much further than was assumed. */
static void follow_strain(grains *dem, double strain)
{
    strain = abut_reduce_value(dem->scene, ABUT_MAX, strain);
    if (!(strain > LONE_STRAIN * dem->stepping.strain) || dem->stepping.strain >= 1)
        return;
    dem->stepping.strain = abut_min(2 * strain / LONE_STRAIN, 1);
    find_limits(dem);
}

static double allowed_travel(const grains *dem)
{
    if (!dem->finest)
        return HUGE_VAL;
    const double size = dem->scales[dem->finest->index].min_size;
    if (!dem->stepping.hardens)
        return TRAVEL * size;
    return dem->solver->implicit ? abut_min(IMPLICIT_HARDENING_TRAVEL * size, dem->skin / 4) : HARDENING_TRAVEL * size;
}

static double hardened_step(const grains *dem, double travel)
{
    const stepping *self = &dem->stepping;
    double longest = dem->begun ? GROWTH * self->last_step : HUGE_VAL;
    if (self->acceleration > 0)
        longest = abut_min(longest, sqrt(travel / self->acceleration));
    if (self->next_depth <= ABUT_HARDENING_ONSET)
        return longest;
    const abut_lever4 lever = abut_lever_at(double4_all(self->next_depth), double4_all(1));
    const double hertz = self->curved ? sqrt(lever.depth[0] / ABUT_HARDENING_ONSET) : 1;
    return abut_min(longest, HARDENED_STEP * self->contact_step / (lever.ratio[0] * sqrt(lever.stiffness[0] * hertz)));
}

double stepping_longest(void *data, const abut_scene *scene)
{
    grains *dem = data;
    stepping *self = &dem->stepping;
    if (self->hardens && !dem->begun)
        soften_initial_overlaps(dem);
    else if (self->curved && !dem->begun)
        follow_strain(dem, overlap_measure_start(dem).strain);
    if (abut_scene_stats(scene)->substeps == 0)
        saved_restore(dem);
    const double whole = self->whole_step, travel = allowed_travel(dem),
                 surprise = self->hardens && self->depth < UNPRESSED ? SURPRISE * self->impact_speed : HUGE_VAL;
    const double speed = speeds_max(dem, abut_min(travel / whole, surprise));
    if (!(speed < ABUT_MAX_LENGTH)) /* the core reports what diverges */
        return HUGE_VAL;
    if (speed > surprise) {
        bodies_show(dem);
        self->impact_speed = stiffness_impact_speed(dem, speed);
        find_limits(dem);
    }
    double longest = whole > ROUNDING * self->tolerated_step ? self->usual_step : HUGE_VAL;
    if (speed > 0)
        longest = abut_min(longest, travel / speed);
    if (self->hardens)
        longest = abut_min(longest, hardened_step(dem, travel));
    if (dem->joints)
        longest = abut_min(longest, joints_longest_step(dem, travel));
    const double by_cfl = abut_cfl_step(data, scene), max_parts = dem->cfl > 0 ? MAX_CFL_PARTS : MAX_PARTS;
    if (longest * max_parts >= whole)
        return ROUNDING * longest >= whole ? by_cfl : abut_min(longest, by_cfl);
    if (abut_scene_status(scene) == ABUT_OK)
        abut_error(dem->component, NULL,
                   "step %llu of dt = %g needs sub-steps of %.3g for %s, which are too many; lower dt, the stiffness "
                   "or the speeds",
                   (unsigned long long)step_number(dem), whole, longest,
                   dem->finest ? abut_node_path(dem->finest->component->node) : "its springs");
    return HUGE_VAL;
}

void stepping_note(grains *dem, double h, double strain)
{
    stepping *self = &dem->stepping;
    if (self->curved)
        follow_strain(dem, strain);
    dem->costs.steps++;
    self->last_step = h;
    self->taken = ROUNDING * (self->taken + h) >= self->whole_step ? 0 : self->taken + h;
}

/* A checkpoint without the table "stepping" predates automatic stiffness, and continues with the fixed defaults. */
void stepping_keep(grains *dem, abut_archive *archive)
{
    stepping *self = &dem->stepping;
    self->whole_step = abut_scene_dt(dem->scene); /* a checkpoint brings its own */
    if (abut_scene_stats(dem->scene)->steps == 0)
        return;
    double *const fields[] = {&self->impact_speed, &self->last_step, &self->depth, &self->next_depth,
                              &self->acceleration};
    double values[ABUT_COUNT(fields)] = {0};
    const bool reads = abut_archive_reads(archive);
    for (size_t k = 0; k < ABUT_COUNT(fields) && !reads; k++)
        values[k] = *fields[k];
    if (!reads || abut_kept_width(archive, "stepping") > 0)
        abut_keep(archive, "stepping", values, ABUT_COUNT(values));
    if (!reads || abut_kept_width(archive, "strain") > 0)
        abut_keep(archive, "strain", &self->strain, 1);
    if (!reads)
        return;
    self->strain = self->strain > 0 && self->strain <= 1 ? self->strain : 1;
    for (size_t k = 0; k < ABUT_COUNT(fields); k++)
        *fields[k] = values[k] > 0 && values[k] <= ABUT_MAX_LENGTH ? values[k] : 0;
    find_limits(dem);
    if (abut_archive_edits(archive) && self->usual_step < HUGE_VAL)
        abut_scene_suggest_dt(dem->scene, self->usual_step);
    self->whole_step = abut_scene_dt(dem->scene);
    self->last_step = self->last_step > 0 ? abut_min(self->last_step, self->whole_step) : self->whole_step;
}
