/* Chooses the step for a scene that gives none, and tells the core when a step must be taken in parts. */
#include "grains.h"

/* Parts of the stable step. A force field's spring may be the whole of a motion, which must then be followed closely.
 */
#define USUAL_STEP 0.4
#define USUAL_IMPLICIT_STEP 10.0
#define USUAL_SPRING_STEP 0.125
/* How far anything may move in a step, in sizes of the finest grain. No wall may be passed unseen, and a hardening
 * contact must be seen well before its onset. An implicit step looks ahead. */
#define TRAVEL 0.25
#define HARDENING_TRAVEL 0.0125
#define IMPLICIT_HARDENING_TRAVEL 0.05
/* A spring that hardens needs shorter steps than a linear one of its present stiffness. */
#define HARDENED_STEP 0.7
/* Depths are foreseen from the last step, so the next may be only this many times as long. */
#define GROWTH 2.5
/* The stiffness is chosen anew for a body that is this many times as fast as was foreseen, but only while no contact is
 * deeper than this part of its size, since stiffening a pressed spring makes energy. */
#define SURPRISE 2.0
#define UNPRESSED 1e-5
/* The core takes no more, and under `cfl` far fewer. */
#define MAX_PARTS 1e7
#define MAX_CFL_PARTS 1e5
/* A step that is longer only by rounding is not split. */
#define ROUNDING (1 + 1e-9)

/* Finds the limits for the present stiffness. */
static void find_limits(grains *all)
{
    stepping *self = &all->stepping;
    const stability contacts = contacts_stability(all);
    const double springs = self->spring_step, dragged = all->solver->drag > 0 ? 1 / all->solver->drag : HUGE_VAL;
    const double together = springs < HUGE_VAL ? 1 / hypot(1 / contacts.step, 1 / springs) : contacts.step;
    const bool implicit = all->solver->implicit;
    self->hardens = contacts.hardens;
    self->curved = contacts.curved;
    all->stable_step = abut_min(together, dragged);
    self->contact_step = (implicit ? USUAL_IMPLICIT_STEP : USUAL_STEP) * contacts.step;
    self->usual_step = abut_min(implicit ? self->contact_step : USUAL_STEP * together,
                                abut_min(USUAL_SPRING_STEP * springs, USUAL_STEP * dragged));
    if (self->hardens)
        self->tolerated_step = self->usual_step;
    else
        self->tolerated_step = implicit ? abut_min(springs, dragged) : all->stable_step;
    all->listed = false; /* the lists hold the laws */
}

void stepping_start(grains *all)
{
    stepping *self = &all->stepping;
    stiffness_start(all);
    self->spring_step = springs_stable_step(all);
    self->acceleration = abut_reduce_value(all->scene, ABUT_MAX, speeds_acceleration(all));
    self->foreseen_speed = stiffness_foresee(all, speeds_greatest(all, 0));
    find_limits(all);
    if (self->usual_step < HUGE_VAL)
        abut_scene_suggest_dt(all->scene, self->usual_step);
    self->whole_step = abut_scene_dt(all->scene);
}

/* Bodies that start pressed into each other get springs so soft that they part no faster than was foreseen. */
static void look_before_starting(grains *all)
{
    stepping *self = &all->stepping;
    sinking_look(all);
    if (abut_scene_stats(all->scene)->substeps > 0 || self->depth <= FORESEEN_DEPTH)
        return;
    const double pressed = lever_at(double4_all(self->depth), double4_all(1)).depth[0];
    self->foreseen_speed *= pow(FORESEEN_DEPTH / pressed, self->curved ? 1.25 : 1);
    find_limits(all);
}

static double allowed_travel(const grains *all)
{
    if (!all->finest)
        return HUGE_VAL;
    const double size = all->scales[all->finest->index].least_size;
    if (!all->stepping.hardens)
        return TRAVEL * size;
    return all->solver->implicit ? abut_min(IMPLICIT_HARDENING_TRAVEL * size, all->skin / 4) : HARDENING_TRAVEL * size;
}

static double hardened_step(const grains *all, double travel)
{
    const stepping *self = &all->stepping;
    double longest = all->begun ? GROWTH * self->last_step : HUGE_VAL;
    if (self->acceleration > 0)
        longest = abut_min(longest, sqrt(travel / self->acceleration));
    if (self->coming_depth <= HARDENING_ONSET)
        return longest;
    const lever4 lever = lever_at(double4_all(self->coming_depth), double4_all(1));
    const double hertz = self->curved ? sqrt(lever.depth[0] / HARDENING_ONSET) : 1;
    return abut_min(longest, HARDENED_STEP * self->contact_step / (lever.ratio[0] * sqrt(lever.stiffness[0] * hertz)));
}

double stepping_longest(void *data, const abut_scene *scene)
{
    grains *all = data;
    stepping *self = &all->stepping;
    if (self->hardens && !all->begun)
        look_before_starting(all);
    const double whole = self->whole_step, travel = allowed_travel(all),
                 surprise = self->hardens && self->depth < UNPRESSED ? SURPRISE * self->foreseen_speed : HUGE_VAL;
    const double speed = speeds_greatest(all, abut_min(travel / whole, surprise));
    if (!(speed < ABUT_MAX_LENGTH)) /* the core reports what diverges */
        return HUGE_VAL;
    if (speed > surprise) {
        bodies_show(all);
        self->foreseen_speed = stiffness_foresee(all, speed);
        find_limits(all);
    }
    double longest = whole > ROUNDING * self->tolerated_step ? self->usual_step : HUGE_VAL;
    if (speed > 0)
        longest = abut_min(longest, travel / speed);
    if (self->hardens)
        longest = abut_min(longest, hardened_step(all, travel));
    const double by_cfl = abut_cfl_step(data, scene), most_parts = all->cfl > 0 ? MAX_CFL_PARTS : MAX_PARTS;
    if (longest * most_parts >= whole)
        return ROUNDING * longest >= whole ? by_cfl : abut_min(longest, by_cfl);
    if (abut_scene_status(scene) == ABUT_OK)
        abut_error(all->component, NULL,
                   "step %llu of dt = %g needs sub-steps of %.3g for %s, which are too many; lower dt, the stiffness "
                   "or the speeds",
                   (unsigned long long)step_number(all), whole, longest,
                   all->finest ? abut_node_path(all->finest->component->node) : "its springs");
    return HUGE_VAL;
}

void stepping_note(grains *all, double h)
{
    stepping *self = &all->stepping;
    self->last_step = h;
    self->taken = ROUNDING * (self->taken + h) >= self->whole_step ? 0 : self->taken + h;
}

/* A checkpoint that lacks the table was written before Abut chose stiffnesses, and goes on as it began. */
void stepping_keep(grains *all, abut_archive *archive)
{
    stepping *self = &all->stepping;
    self->whole_step = abut_scene_dt(all->scene); /* a checkpoint brings its own */
    if (abut_scene_stats(all->scene)->steps == 0)
        return;
    double *const fields[] = {&self->foreseen_speed, &self->last_step, &self->depth, &self->coming_depth,
                              &self->acceleration};
    double values[ABUT_COUNT(fields)] = {0};
    const bool reads = abut_archive_reads(archive);
    for (size_t k = 0; k < ABUT_COUNT(fields) && !reads; k++)
        values[k] = *fields[k];
    if (!reads || abut_kept_width(archive, "stepping") > 0)
        abut_keep(archive, "stepping", values, ABUT_COUNT(values));
    if (!reads)
        return;
    for (size_t k = 0; k < ABUT_COUNT(fields); k++)
        *fields[k] = values[k] > 0 && values[k] <= ABUT_MAX_LENGTH ? values[k] : 0;
    find_limits(all);
    if (abut_archive_edits(archive) && self->usual_step < HUGE_VAL)
        abut_scene_suggest_dt(all->scene, self->usual_step);
    self->whole_step = abut_scene_dt(all->scene);
    self->last_step = self->last_step > 0 ? abut_min(self->last_step, self->whole_step) : self->whole_step;
}
