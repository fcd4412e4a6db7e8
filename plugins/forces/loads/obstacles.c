/* Penalty forces from a plane or a sphere, with no collision pipeline. The damping acts on the whole velocity, and
 * grows with the penetration depth. */
#include "loads.h"

typedef struct obstacle {
    abut_component *link;
    double stiffness, damping;
    bool bilateral;
    abut_reals range;
    abut_vec3 normal, centre;
    double offset, radius, max_force;
    abut_state *state;
    size_t begin, end;
} obstacle;

/* The penalty force at a signed height above the surface. Adds the damper's implicit part to `stiffness`, if given. */
static abut_vec3 penalty(const obstacle *self, size_t i, double height, abut_vec3 n, const abut_stiffness *stiffness)
{
    const abut_state *state = self->state;
    const abut_damper damper = abut_damper_split(state->root->solver.system, self->damping * fabs(height), 0,
                                                 state->mass ? state->mass[i] / (double)state->solver.forces.count : 0);
    if (stiffness)
        stiffness->diagonal[i] = abut_mat_madd(stiffness->diagonal[i], -damper.stiffness, abut_mat_uniform(1));
    return abut_madd(abut_scale(-self->stiffness * height, n), -damper.damping, state->v[i]);
}

static void plane_add(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const obstacle *self = data;
    for (size_t i = self->begin; i < self->end; i++) {
        const double height = abut_dot(self->state->x[i], self->normal) - self->offset;
        if (height >= 0 && !self->bilateral)
            continue;
        const abut_vec3 f = penalty(self, i, height, self->normal, stiffness);
        const double size = abut_length(f), limit = self->max_force;
        force[i] = abut_madd(force[i], limit > 0 && size > limit ? limit / size : 1, f);
        if (stiffness)
            stiffness->diagonal[i] =
                abut_mat_madd(stiffness->diagonal[i], -self->stiffness, abut_mat_outer(self->normal, self->normal));
    }
}

static void sphere_add(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const obstacle *self = data;
    for (size_t i = self->begin; i < self->end; i++) {
        const abut_vec3 from_centre = abut_sub(self->state->x[i], self->centre);
        const double length = abut_length(from_centre);
        if ((length >= self->radius && !self->bilateral) || length <= 1e-9 * self->radius)
            continue;
        const abut_vec3 normal = abut_scale(1 / length, from_centre);
        const double ratio = self->radius / length;
        force[i] = abut_add(force[i], penalty(self, i, length - self->radius, normal, stiffness));
        if (stiffness)
            stiffness->diagonal[i] =
                abut_mat_madd(stiffness->diagonal[i], -self->stiffness,
                              abut_mat_madd(abut_mat_uniform(1 - ratio), ratio, abut_mat_outer(normal, normal)));
    }
}

static double stiffest(const void *data)
{
    return ((const obstacle *)data)->stiffness;
}

static bool finish(abut_component *component)
{
    obstacle *self = component->self;
    self->state = abut_state_take_force(component, self->link);
    if (!self->state)
        return false;
    self->state->solver.grounded = true;
    if (self->range.count != 2)
        return abut_error(component, "localRange",
                          "localRange has %zu numbers; write the first and the last point, or -1 for no limit",
                          self->range.count);
    const double count = (double)self->state->count, first = self->range.at[0], last = self->range.at[1];
    if (last >= 0 && first > last)
        return abut_error(component, "localRange", "localRange runs from %g down to %g; put the lower first", first,
                          last);
    self->begin = (size_t)abut_clamp(first, 0, count);
    self->end = (size_t)(last < 0 ? count : abut_min(last + 1, count));
    return true;
}

static bool plane_finish(abut_component *component)
{
    obstacle *self = component->self;
    const double length = abut_length(self->normal);
    if (length == 0)
        return abut_error(component, "normal", "the normal is zero; give it a direction");
    self->normal = abut_scale(1 / length, self->normal);
    self->offset /= length;
    return finish(component);
}

static const abut_attribute common_attributes[] = {
    {"stiffness", ABUT_FIELD(obstacle, stiffness), "500", "N/m", "For each point", .flags = ABUT_NOT_NEGATIVE},
    {"damping", ABUT_FIELD(obstacle, damping), "5", "N s/m^2", "For each point and unit of depth",
     .flags = ABUT_NOT_NEGATIVE},
    {"bilateral", ABUT_FIELD(obstacle, bilateral), "0", NULL, "Also pull points that are outside"},
    {"localRange", ABUT_FIELD(obstacle, range), "-1 -1", NULL, "The first and the last point that it acts on"},
    ABUT_INCLUDE(abut_state_link_attributes, obstacle, link),
    {0},
};

static const abut_attribute plane_attributes[] = {
    {"normal", ABUT_FIELD(obstacle, normal), "0 1 0", NULL, "Points outwards; of any length"},
    {"d", ABUT_FIELD(obstacle, offset), "0", "m", "The plane is where normal . x = d"},
    {"maxForce", ABUT_FIELD(obstacle, max_force), "0", "N", "Unless 0, the most on any point",
     .flags = ABUT_NOT_NEGATIVE},
    {.include = common_attributes},
    {0},
};

static const abut_attribute sphere_attributes[] = {
    {"center", ABUT_FIELD(obstacle, centre), "0 0 0", "m", "Of the sphere"},
    {"radius", ABUT_FIELD(obstacle, radius), "1", "m", "Of the sphere", .flags = ABUT_POSITIVE},
    {.include = common_attributes},
    {0},
};

#define OBSTACLE(add_forces, table, start) \
    .interface_id = ABUT_FORCE_ID, \
    .functions = &(const abut_force){sizeof(abut_force), .add = (add_forces), .stiffest = stiffest}, \
    .self_size = sizeof(obstacle), .attributes = (table), .quiet = "planeColor contacts", .finish = (start)

const abut_component_type plane_type = {"PlaneForceField", "Pushes points out of a half-space",
                                        OBSTACLE(plane_add, plane_attributes, plane_finish)};
const abut_component_type sphere_type = {"SphereForceField", "Pushes points out of a sphere",
                                         OBSTACLE(sphere_add, sphere_attributes, finish)};
