/* Welds the links that fixed joints hold together into rigid bodies, and gives each that moves a usable inertia. */
#include "urdf.h"

/* A frame with no mass would be an obstacle, so such a body gets this part of the mass of its lightest neighbour. */
#define TOKEN_MASS 1e-3
/* One with no inertia could not turn. It gets a radius of gyration of this part of the robot's size. */
#define TOKEN_RADIUS 1e-2
/* Principal moments within this part of the greatest count as zero, since files round their numbers. */
#define ROUNDING 1e-6

static void add_inertial(inertial *sum, inertial part, pose frame)
{
    const abut_vec3 centre = abut_add(frame.x, abut_rotate(frame.q, part.centre));
    const double share = part.mass > 0 ? part.mass / (sum->mass + part.mass) : 0;
    sum->inertia = abut_mat_madd(sum->inertia, 1, abut_mat_rotated(abut_mat_rotation(frame.q), part.inertia));
    sum->inertia = abut_mat_madd(sum->inertia, share * sum->mass, abut_point_inertia(abut_sub(centre, sum->centre)));
    sum->centre = abut_lerp(sum->centre, centre, share);
    sum->mass += part.mass;
}

/* How far the links and their centres of mass reach from the root; 1 m if they are all in one point. */
static double size_of(const robot *self)
{
    double size = 0;
    for (const robot_link *link = self->links; link < self->links + self->link_count; link++)
        size = abut_max(size, abut_distance(link->world.x, self->model->translation) + abut_length(link->own.centre));
    return size > 0 ? size : 1;
}

/* The mass of the lightest body that a joint ties to this one; failing that, of the lightest of all; or 0. */
static double lightest_near(const robot *self, const double *masses, uint32_t body)
{
    double near = INFINITY, any = INFINITY;
    for (const robot_joint *joint = self->joints; joint < self->joints + self->joint_count; joint++) {
        const uint32_t ends[] = {self->links[joint->parent].body, self->links[joint->child].body};
        for (uint32_t k = 0; k < 2; k++) {
            const double mass = masses[ends[k]] > 0 ? masses[ends[k]] : HUGE_VAL;
            any = abut_min(any, mass);
            near = ends[1 - k] == body ? abut_min(near, mass) : near;
        }
    }
    if (isfinite(near))
        return near;
    return isfinite(any) ? any : 0;
}

static bool complete_inertia(const robot *self, robot_link *link, double size)
{
    inertial *total = &link->total;
    abut_mat3 axes;
    const abut_vec3 moments = abut_mat_diagonalise(total->inertia, 1e-14, &axes);
    const double min = abut_min_coordinate(moments), max = abut_max_coordinate(moments);
    const double token = total->mass * pow(TOKEN_RADIUS * size, 2),
                 noise = ROUNDING * ROUNDING * total->mass * size * size;
    if (min < -abut_max(ROUNDING * max, noise))
        return URDF_ERROR(self, link->line,
                          "the inertia of '%s' has the principal moment %g; correct its <inertia>, "
                          "since none can be negative",
                          link->name, min);
    const double floor = max > noise ? ROUNDING * max : token;
    total->inertia = abut_mat_madd(total->inertia, abut_max(floor - min, 0), abut_mat_uniform(1));
    return true;
}

bool robot_weld(robot *self)
{
    double *masses = ABUT_SCRATCH_ZEROED(double, self->link_count);
    for (uint32_t k = 0; k < self->link_count; k++) {
        robot_link *link = &self->links[self->order[k]];
        const robot_joint *joint = k > 0 ? &self->joints[link->joint] : NULL;
        link->body = joint && joint->kind == FIXED ? self->links[joint->parent].body : self->order[k];
        robot_link *body = &self->links[link->body];
        if (link->body != self->order[0] || !self->model->fixed_base)
            add_inertial(&body->total, link->own, pose_within(body->world, link->world));
        masses[link->body] = body->total.mass;
    }
    const double size = size_of(self);
    bool weightless = false;
    for (uint32_t k = 0; k < self->link_count; k++) {
        robot_link *link = &self->links[k];
        if (link->body != k || (k == self->order[0] && self->model->fixed_base))
            continue;
        if (masses[k] == 0) {
            const double lightest = lightest_near(self, masses, k);
            weightless |= lightest == 0;
            link->total.mass = lightest > 0 ? TOKEN_MASS * lightest : 1;
        }
        if (!complete_inertia(self, link, size))
            return false;
    }
    if (weightless)
        abut_warn(self->component, "filename",
                  "no link that moves has a mass, so each gets 1 kg; add <inertial> to them");
    return true;
}
