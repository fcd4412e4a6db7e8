/* Joints among grains. Once the contacts are known, the linkage finds the forces that keep the joints through the
 * drift, and those join the contacts' wrenches. The leapfrog is then SHAKE, which keeps a mechanism's energy. */
#include "joints.h"

/* The steps are so short that harder rows would show the rounding of positions as forces in a closed loop. */
#define HARDNESS 1e4
/* The rows are aimed again until their targets change by less than this, in radians or in levers. */
#define TOLERANCE 1e-7
enum { MAX_AIMS = 8 };

void joints_start(grains *dem, const abut_hash_map *owner_numbers)
{
    abut_linkage *linkage = abut_linkage_make(dem->scene);
    if (!linkage)
        return;
    dem->joints = ABUT_NEW(joints, 1);
    *dem->joints =
        (joints){linkage, ABUT_NEW(uint32_t, linkage->bodies.count), ABUT_NEW(wrench, linkage->bodies.count)};
    for (size_t b = 0; b < linkage->bodies.count; b++) {
        const abut_linkage_body *link = &linkage->bodies.at[b];
        const uint32_t k = abut_hash_map_get(owner_numbers, (uintptr_t)link->root);
        body_owner *owner = k == ABUT_NONE ? NULL : &dem->owners.at[k];
        dem->joints->points[b] = owner ? owner->first + link->index : ABUT_NONE;
        if (owner) {
            owner->jointed = true;
            owner->plain = owner->loose = false;
        } else if (link->root->solver.home && link->root->solver.dynamic) {
            abut_error(link->root->component, NULL,
                       "a joint holds it, but %s advances it apart from the grains; remove that integrator, or use a "
                       "spring",
                       abut_path(link->root->solver.home->integrator));
            return;
        }
    }
}

void joints_release(const grains *dem)
{
    if (!dem->joints)
        return;
    abut_linkage_free(dem->joints->linkage);
    FREE_ALL(dem->joints->points, dem->joints->leads, dem->joints);
}

static size_t count_broken(const abut_linkage *linkage)
{
    size_t count = 0;
    for (size_t j = 0; j < linkage->joints.count; j++)
        count += linkage->joints.at[j].of->broken;
    return count;
}

void joints_check_lists(grains *dem)
{
    const size_t broken = count_broken(dem->joints->linkage);
    dem->listed &= broken == dem->joints->listed_broken;
    dem->joints->listed_broken = broken;
}

/* The place of a body of the linkage; ABUT_NONE if it is an obstacle, or absent. */
static uint32_t place_of(const grains *dem, size_t b)
{
    const uint32_t point = dem->joints->points[b];
    return point != ABUT_NONE && dem->places[point] < dem->present ? dem->places[point] : ABUT_NONE;
}

static void set_compliance(const step *now, uint32_t place, abut_linkage_body *link)
{
    abut_vec3 columns[2][3] = {0};
    const double scale = now->h * motion_kick(now);
    for (uint32_t axis = 0; axis < 3 && place != ABUT_NONE; axis++) {
        const double4 push = double4_of(abut_vec_from(axis, scale, 0, 0));
        const wrench rates = bodies_accel(now->dem, place, &(wrench){push, push});
        columns[0][axis] = double4_vec(rates.linear);
        columns[1][axis] = double4_vec(rates.angular);
    }
    for (uint32_t half = 0; half < 2; half++)
        link->compliance[half] = abut_mat_columns(columns[half][0], columns[half][1], columns[half][2]);
}

/* Sets where each body's `move` takes it, as the drift will. */
static void drift(const step *now)
{
    const abut_linkage *linkage = now->dem->joints->linkage;
    for (abut_linkage_body *link = linkage->bodies.at; link < linkage->bodies.at + linkage->bodies.count; link++) {
        abut_motion *end = &link->end;
        *end = (abut_motion){abut_add(link->start.x, link->move[0]), link->start.q,
                             abut_scale(1 / now->h, link->move[0]), abut_scale(1 / now->h, link->move[1])};
        if (link->root->rigid)
            motion_rotate(link->root, link->index, &end->q, &end->spin, now->h);
    }
}

void joints_linearise(const step *now)
{
    const grains *dem = now->dem;
    abut_linkage *linkage = dem->joints->linkage;
    abut_linkage_read(linkage);
    for (size_t b = 0; b < linkage->bodies.count; b++) {
        abut_linkage_body *link = &linkage->bodies.at[b];
        const uint32_t place = place_of(dem, b);
        if (place != ABUT_NONE) { /* the state's velocities lead by half a kick */
            link->start.v = dem->bodies[place].v;
            link->start.spin = dem->bodies[place].spin;
        }
        set_compliance(now, place, link);
        link->move[0] = abut_scale(now->h, link->start.v);
        link->move[1] = abut_scale(now->h, link->start.spin);
    }
    abut_linkage_linearise(linkage, &(abut_linkage_step){now->h, dem->stepping.whole_step, HARDNESS,
                                                         dem->finest ? dem->stepping.impact_speed : HUGE_VAL});
    drift(now);
    abut_linkage_aim(linkage);
}

/* Sets each body's `move` to that without joints, under the step's wrenches and those in `more`, which may be NULL. */
static void move_freely(const step *now, const wrench *more)
{
    const grains *dem = now->dem;
    const abut_linkage *linkage = dem->joints->linkage;
    for (size_t b = 0; b < linkage->bodies.count; b++) {
        abut_linkage_body *link = &linkage->bodies.at[b];
        const uint32_t place = place_of(dem, b);
        const wrench none = {0}, free = place == ABUT_NONE ? none : motion_free(dem, place),
                     *first = place == ABUT_NONE ? &none : wrench_at(now, place),
                     *second = place == ABUT_NONE || !more ? &none : &more[place];
        const abut_vec3 velocities[] = {link->start.v, link->start.spin},
                        rates[] = {double4_vec(free.linear), double4_vec(free.angular)},
                        forces[] = {double4_vec(first->linear + second->linear),
                                    double4_vec(first->angular + second->angular)};
        for (uint32_t half = 0; half < 2; half++)
            link->move[half] = abut_madd(abut_apply(link->compliance[half], forces[half]), now->h,
                                         abut_madd(velocities[half], motion_kick(now), rates[half]));
    }
}

/* Copies the bodies' `move`, times a factor, to their places in an array. */
static void scatter(const grains *dem, double factor, wrench *to)
{
    const abut_linkage *linkage = dem->joints->linkage;
    for (size_t b = 0; b < linkage->bodies.count; b++)
        if (place_of(dem, b) != ABUT_NONE)
            to[place_of(dem, b)] = (wrench){factor * double4_of(linkage->bodies.at[b].move[0]),
                                            factor * double4_of(linkage->bodies.at[b].move[1])};
}

void joints_free_velocities(const step *now, wrench *velocities)
{
    abut_linkage_factorise(now->dem->joints->linkage);
    move_freely(now, NULL);
    abut_linkage_solve(now->dem->joints->linkage);
    scatter(now->dem, 1 / now->h, velocities);
}

void joints_project(const grains *dem, wrench *rates)
{
    abut_linkage *linkage = dem->joints->linkage;
    for (size_t b = 0; b < linkage->bodies.count; b++) {
        const wrench rate = place_of(dem, b) == ABUT_NONE ? (wrench){0} : rates[place_of(dem, b)];
        linkage->bodies.at[b].move[0] = double4_vec(rate.linear);
        linkage->bodies.at[b].move[1] = double4_vec(rate.angular);
    }
    abut_linkage_project(linkage);
    scatter(dem, 1, rates);
}

void joints_level(const grains *dem, double *factors)
{
    const size_t count = dem->joints->linkage->bodies.count;
    double min = 1;
    for (size_t b = 0; b < count; b++)
        min = place_of(dem, b) == ABUT_NONE ? min : abut_min(min, factors[place_of(dem, b)]);
    for (size_t b = 0; b < count; b++)
        if (place_of(dem, b) != ABUT_NONE)
            factors[place_of(dem, b)] = min;
}

bool joints_pivot(const step *now, const wrench *contacts, uint32_t attempt)
{
    abut_linkage *linkage = now->dem->joints->linkage;
    move_freely(now, contacts);
    abut_linkage_solve(linkage);
    if (abut_linkage_pivot(linkage, attempt))
        return true;
    if (!abut_linkage_break(linkage))
        return false;
    joints_linearise(now);
    return true;
}

static void enforce(const step *now)
{
    abut_linkage *linkage = now->dem->joints->linkage;
    for (uint32_t aims = 1;; aims++) {
        move_freely(now, NULL);
        abut_linkage_enforce(linkage);
        drift(now);
        if (aims == MAX_AIMS || !(abut_linkage_aim(linkage) > TOLERANCE))
            return;
    }
}

/* A published velocity leads by half a kick, which must not repeat an impact on a limit or the start of a motor. */
static void find_leads(const step *now)
{
    const joints *self = now->dem->joints;
    abut_linkage *linkage = self->linkage;
    const double to_whole_kick = now->h / motion_kick(now);
    for (abut_linkage_body *link = linkage->bodies.at; link < linkage->bodies.at + linkage->bodies.count; link++) {
        link->move[0] = abut_scale(to_whole_kick, abut_madd(link->move[0], -now->h, link->start.v));
        link->move[1] = abut_scale(to_whole_kick, abut_madd(link->move[1], -now->h, link->start.spin));
    }
    abut_linkage_smooth(linkage);
    for (size_t b = 0; b < linkage->bodies.count; b++)
        self->leads[b] = (wrench){double4_of(linkage->bodies.at[b].move[0]) / (2 * now->h),
                                  double4_of(linkage->bodies.at[b].move[1]) / (2 * now->h)};
}

void joints_add_forces(const step *now)
{
    const grains *dem = now->dem;
    abut_linkage *linkage = dem->joints->linkage;
    enforce(now);
    while (abut_linkage_break(linkage)) {
        joints_linearise(now);
        enforce(now);
    }
    abut_linkage_clamp(linkage);
    for (size_t b = 0; b < linkage->bodies.count; b++) {
        if (place_of(dem, b) == ABUT_NONE)
            continue;
        const abut_vec3 *force = linkage->bodies.at[b].force;
        wrench_add(wrench_at(now, place_of(dem, b)), (wrench){double4_of(force[0]), double4_of(force[1])});
    }
    if (dem->stepping.taken == 0)
        abut_linkage_clear(linkage);
    abut_linkage_record(linkage, now->h / dem->stepping.whole_step);
    if (!dem->solver->implicit)
        find_leads(now);
    joints_note_shaking(now);
}

void joints_publish(const grains *dem)
{
    for (size_t b = 0; b < dem->joints->linkage->bodies.count; b++)
        if (place_of(dem, b) != ABUT_NONE)
            bodies_publish(dem, place_of(dem, b), &dem->joints->leads[b]);
}

/* The joints keep themselves, but perhaps after the loop, whose neighbour lists depend on which are broken. */
void joints_keep(const grains *dem, abut_archive *archive)
{
    joints *self = dem->joints;
    if (abut_archive_edits(archive) || (abut_archive_reads(archive) && abut_kept_width(archive, "joints/shaking") == 0))
        return;
    const size_t count = self->linkage->joints.count;
    double *broken = ABUT_SCRATCH(double, count);
    for (size_t j = 0; j < count; j++)
        broken[j] = self->linkage->joints.at[j].of->broken;
    abut_keep(archive, "joints/shaking", &self->shaking, 1);
    abut_keep(archive, "joints/broken", broken, count);
    abut_keep_index(archive, "joints/listed_broken", &self->listed_broken, count + 1);
    for (size_t j = 0; j < count; j++)
        self->linkage->joints.at[j].of->broken = broken[j] > 0;
}
