/* WallServo: moves a wall so that the grains bear a force or a stress on it. In each step the wall's speed gains a part
 * of what would cancel the error at once, judged by the stiffness and damping of the contacts that it has then (after
 * Cundall 1988). So it needs no gain, and stays stable with one contact or with thousands. */
#include "grains.h"

/* The part of that correction, and the part of its speed that the wall keeps from one step to the next. */
#define GAIN 0.25
#define MEMORY 0.9
/* By default a wall advances at this fraction of sqrt(stress / density) at most, which keeps a compression slow. */
#define USUAL_SPEED 0.02

struct servo {
    double force, stress, area, max_speed;
    abut_vec3 direction;
    abut_signal signal;
    abut_component *link;

    const abut_component *component;
    abut_state *state;
    const abut_model *plane; /* the first plane on its frame, or NULL */
    uint32_t point;          /* among those of all owners */
    double load, impedance;  /* N and N s/m, against `direction`, in this step */
};

static bool is_beside_wall(const servo *self)
{
    return self->component->node == self->state->component->node;
}

/* A servo that links to a wall replaces the wall's own, so a second stage can load a saved medium otherwise. */
static bool is_replaced(const servo *self, const abut_components *all)
{
    bool replaced = false;
    for (size_t s = 0; s < all->count && is_beside_wall(self); s++) {
        const servo *other = all->at[s]->self;
        replaced |= other->state == self->state && !is_beside_wall(other);
    }
    return replaced;
}

static void refuse_if_held(const servo *self)
{
    const abut_components *constraints = &self->state->solver.constraints;
    for (size_t k = 0; k < constraints->count; k++)
        if (!(constraints->at[k]->type->flags & ABUT_TIMED) && !abut_is_set(constraints->at[k], "fixedDirections"))
            abut_error(self->component, NULL,
                       "it does nothing while %s holds its wall; remove that, as a servo needs no guide",
                       abut_path(constraints->at[k]));
}

void servos_start(grains *dem)
{
    const abut_components found = abut_find_all(dem->scene, SERVO_ID);
    for (size_t s = 0; s < found.count; s++) {
        servo *self = found.at[s]->self;
        if (is_replaced(self, &found))
            continue;
        body_owner *owner = dem->owners.at;
        while (owner < dem->owners.at + dem->owners.count && owner->state != self->state)
            owner++;
        if (owner == dem->owners.at + dem->owners.count) {
            abut_error(self->component, NULL, "another integrator advances its wall; remove that integrator");
        } else if (self->state->mass) {
            abut_error(self->component, NULL, "its wall has a mass; remove that, or load the wall by TimedForceField");
        } else if (owner->driver) {
            abut_error(self->component, NULL, "%s already moves this wall; keep one",
                       abut_path(owner->driver->component));
        } else {
            refuse_if_held(self);
            owner->driver = self;
            self->point = owner->first;
            ABUT_PUSH(dem->servos, self);
        }
    }
    abut_free((void *)found.at);
}

/* The area that the stress acts on at present; infinity if that is not known. */
static double area_of(const servo *self)
{
    return self->area > 0 ? self->area : self->plane ? abut_plane_area(self->plane, 0) : HUGE_VAL;
}

static double dimensions_of(const servo *self)
{
    return self->state->planar ? 2 : 3;
}

/* The greatest stress on a wall. Without an area, a force is taken to rest on one face of a cube of the finest grains.
 */
static double peak_stress(const grains *dem, const servo *self)
{
    const double peak = abut_signal_peak(&self->signal).value, dimensions = dimensions_of(self);
    if (self->stress > 0)
        return peak * self->stress;
    double area = area_of(self);
    if (area == HUGE_VAL && dem->finest)
        area = pow(dem->grain_size * pow((double)abut_state_global_count(dem->finest->state), 1 / dimensions),
                   dimensions - 1);
    return peak * self->force / (area + 1e-280);
}

double servos_pressure(const grains *dem)
{
    double max = 0;
    for (size_t s = 0; s < dem->servos.count; s++)
        max = abut_max(max, peak_stress(dem, dem->servos.at[s]));
    return max;
}

void servos_note(const grains *dem, uint32_t place, abut_vec3 force, abut_vec3 normal, double along, double across)
{
    servo *self = owner_at(dem, place)->driver;
    if (!self)
        return;
    const double cosine = abut_dot(normal, self->direction);
    self->load -= abut_dot(force, self->direction);
    self->impedance += across + (along - across) * cosine * cosine;
}

static double usual_speed(const grains *dem, const servo *self)
{
    if (!dem->finest)
        return 0;
    const model_scale *grain = &dem->scales[dem->finest->index];
    const double density = self->state->planar ? grain->by_square / ABUT_PI : grain->by_cube / (4 * ABUT_PI / 3);
    return USUAL_SPEED * sqrt(peak_stress(dem, self) / density);
}

/* Unless the scene gives a limit, a wall gives way as fast as the grains push it. A path takes over while it runs. */
static void drive(const grains *dem, const servo *self)
{
    body *wall = &dem->bodies[dem->places[self->point]];
    if (abut_state_is_locked(self->state, 0))
        return;
    const double target = abut_signal_at(&self->signal, abut_scene_time(dem->scene)).value *
                          (self->stress > 0 ? self->stress * area_of(self) : self->force);
    const double error = target - self->load, speed = abut_dot(wall->v, self->direction);
    const double forwards = self->max_speed > 0 ? self->max_speed : usual_speed(dem, self);
    double wanted = error > 0 ? forwards : error < 0 ? -forwards : 0;
    if (self->impedance > 0)
        wanted = abut_clamp(MEMORY * speed + GAIN * error / self->impedance,
                            self->max_speed > 0 ? -forwards : -HUGE_VAL, forwards);
    wall->v = abut_madd(wall->v, wanted - speed, self->direction);
}

void servos_drive(const step *now)
{
    const grains *dem = now->dem;
    if (dem->servos.count == 0)
        return;
    double *sums = ABUT_SCRATCH(double, 2 * dem->servos.count);
    for (size_t s = 0; s < dem->servos.count; s++) {
        sums[2 * s] = dem->servos.at[s]->load;
        sums[2 * s + 1] = dem->servos.at[s]->impedance;
    }
    abut_reduce(dem->scene, ABUT_SUM, sums, 2 * dem->servos.count);
    for (size_t s = 0; s < dem->servos.count; s++) {
        servo *self = dem->servos.at[s];
        self->load = sums[2 * s];
        self->impedance = sums[2 * s + 1];
        drive(dem, self);
    }
}

void servos_clear(const grains *dem)
{
    for (size_t s = 0; s < dem->servos.count; s++)
        dem->servos.at[s]->load = dem->servos.at[s]->impedance = 0;
}

bool servos_check(const grains *dem)
{
    bool ok = true;
    for (size_t s = 0; s < dem->servos.count; s++) {
        const servo *self = dem->servos.at[s];
        const double area = area_of(self);
        if (self->stress > 0 && !(area > 0 && area < HUGE_VAL))
            ok = abut_error(self->component, "stress", "a stress needs an area, and %s; give area, or a force",
                            self->plane ? "the other planes do not enclose one on this" : "only planes have their own");
    }
    return ok;
}

static const abut_model *plane_on(const abut_scene *scene, const abut_state *state)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    for (size_t m = 0; m < count; m++)
        if (models[m]->outwards && models[m]->state && models[m]->state->root == state)
            return models[m];
    return NULL;
}

static bool finish(abut_component *component)
{
    servo *self = component->self;
    self->component = component;
    const abut_component *loop = abut_find(abut_scene_root(component->scene), ABUT_LOOP_ID, ABUT_DOWN);
    if (!loop || loop->type != &loop_type)
        return abut_error(component, NULL,
                          "it works only under pipelines/granular.xml; use that, or give the wall a mass and a load");
    self->state = abut_state_need(component, self->link);
    if (!self->state || !abut_signal_start(&self->signal, component))
        return false;
    if (!self->state->rigid || self->state->count != 1 || abut_is_mapped(self->state))
        return abut_error(component, NULL,
                          "its wall must be one rigid frame that no mapping drives; give it its own node");
    if (abut_is_set(component, "force") == abut_is_set(component, "stress"))
        return abut_error(component, NULL, "it needs one target; give either force or stress");
    self->plane = plane_on(component->scene, self->state);
    if (abut_square(self->direction) == 0 && self->plane)
        self->direction = abut_plane_normal(self->plane, 0);
    if (abut_square(self->direction) == 0 || (self->state->planar && self->direction.z != 0))
        return abut_error(component, "direction",
                          "it needs the direction in which the wall presses%s; give that, or a plane with moving=\"1\"",
                          self->state->planar ? ", as x y 0" : "");
    if (self->plane && abut_dot(self->direction, abut_plane_normal(self->plane, 0)) <= 0)
        return abut_error(component, "direction",
                          "it leads away from the free side of its plane; reverse it, or remove it");
    self->direction = abut_unit(self->direction);
    self->state->scripted = true;
    return true;
}

static const abut_attribute attributes[] = {
    {"force", ABUT_FIELD(servo, force), NULL, "N", "What the wall is to bear", .flags = ABUT_POSITIVE},
    {"stress", ABUT_FIELD(servo, stress), NULL, "Pa", "Instead, that for each m^2; in the plane, for each m",
     .flags = ABUT_POSITIVE},
    {"area", ABUT_FIELD(servo, area), NULL, "m^2",
     "On which the stress acts. For a plane it is by default the part that the other planes enclose, as they move",
     .flags = ABUT_POSITIVE},
    {"direction", ABUT_FIELD(servo, direction), NULL, NULL, "In which it presses; by default the normal of its plane"},
    {"maxSpeed", ABUT_FIELD(servo, max_speed), NULL, "m/s",
     "By default it advances at 0.02 sqrt(stress / density) at most, and gives way freely", .flags = ABUT_POSITIVE},
    ABUT_INCLUDE(abut_signal_attributes, servo, signal),
    ABUT_INCLUDE(abut_state_link_attributes, servo, link),
    {0},
};

const abut_component_type servo_type = {
    .name = "WallServo",
    .help = "Moves a wall that has no mass so that the grains bear a force or a stress on it, times a table or a sine",
    .interface_id = SERVO_ID,
    .self_size = sizeof(servo),
    .attributes = attributes,
    .finish = finish,
    .flags = ABUT_LATE | ABUT_TEAMWORK,
};
