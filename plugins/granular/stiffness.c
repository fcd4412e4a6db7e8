/* Automatic stiffness, for contacts to which the scene gives none. It is chosen so that an element that strikes a wall
 * at the greatest predicted speed penetrates by ABUT_FORESEEN_DEPTH of its size. */
#include "joints.h"

/* The predicted speed if nothing moves or falls, in sizes of the finest grain per second. */
#define IDLE_SPEED 100.0
/* A grain under a pressure bears it over this many squares of its size, at a third of the predicted depth. */
#define PRESSED_AREA 12.0

/* A bounding box; low > high if it is empty. That of the bodies holds the centres of all present points with a mass. */
typedef struct region {
    abut_vec3 low, high;
} region;

static region region_of_bodies(const grains *dem)
{
    abut_vec3 low = abut_vec(ABUT_MAX_LENGTH, ABUT_MAX_LENGTH, ABUT_MAX_LENGTH), high = abut_neg(low);
    size_t count = 0, slots = 0;
    abut_state *const *roots = abut_scene_roots(dem->scene, &count, &slots);
    for (size_t s = 0; s < count; s++)
        for (size_t i = 0; i < roots[s]->count && roots[s]->solver.home && roots[s]->mass; i++)
            if (!abut_state_is_absent(roots[s], i)) {
                low = abut_vec_min(low, roots[s]->x[i]);
                high = abut_vec_max(high, roots[s]->x[i]);
            }
    double max[] = {-low.x, -low.y, -low.z, high.x, high.y, high.z};
    abut_reduce(dem->scene, ABUT_MAX, max, ABUT_COUNT(max));
    return (region){abut_vec(-max[0], -max[1], -max[2]), abut_vec(max[3], max[4], max[5])};
}

double stiffness_furthest_body(const grains *dem, abut_vec3 point)
{
    const region bodies = region_of_bodies(dem);
    return bodies.low.x > bodies.high.x
               ? 0
               : abut_length(abut_vec_max(abut_sub(bodies.high, point), abut_sub(point, bodies.low)));
}

/* The greatest of direction . x within a region. */
static double support_of(region box, abut_vec3 direction)
{
    const abut_vec3 max = abut_vec_max(abut_times(direction, box.low), abut_times(direction, box.high));
    return max.x + max.y + max.z;
}

/* Potentials are heights times gravity, in m^2/s^2. */
typedef struct ground {
    double lowest_top, bottom; /* the potentials of the obstacles' elements; infinity if there are none */
    double fall;               /* J/kg: the most that a body gains by falling to a plane that faces up */
    bool has_plane;            /* some plane faces up */
} ground;

static void add_obstacle(const abut_model *model, region bodies, abut_vec3 up, ground *to)
{
    for (uint32_t e = 0; e < model->count && model->outwards; e++) {
        const abut_vec3 normal = abut_plane_normal(model, e);
        const double distance = support_of(bodies, normal) - abut_dot(normal, abut_model_point(model, e, 0));
        to->has_plane |= abut_dot(up, normal) > 0;
        to->fall = abut_max(to->fall, abut_max(abut_dot(up, normal), 0) * distance);
    }
    if (model->outwards)
        return;
    const size_t mark = abut_scratch_mark();
    abut_box *boxes = ABUT_SCRATCH(abut_box, model->count);
    abut_model_bounds(model, boxes);
    for (uint32_t e = 0; e < model->count; e++) {
        const region box = {double4_vec(double4_widen(float4_load(boxes[e].low))),
                            double4_vec(double4_widen(float4_load(boxes[e].high)))};
        to->lowest_top = abut_min(to->lowest_top, support_of(box, up));
        to->bottom = abut_min(to->bottom, -support_of(box, abut_neg(up)));
    }
    abut_scratch_release(mark);
}

static ground ground_under(const grains *dem, region bodies, abut_vec3 up)
{
    ground found = {HUGE_VAL, HUGE_VAL};
    for (size_t m = 0; m < dem->model_count; m++)
        if (dem->models[m]->proxy_count > 0 && dem->scales[m].kind != FREE_BODY &&
            !dem->models[m]->state->root->ranks.owners)
            add_obstacle(dem->models[m], bodies, up, &found);
    return found;
}

static abut_vec3 strongest_gravity(const grains *dem)
{
    abut_vec3 strongest = abut_zero();
    size_t count = 0, slots = 0;
    abut_state *const *roots = abut_scene_roots(dem->scene, &count, &slots);
    for (size_t s = 0; s < count; s++) {
        const abut_vec3 gravity = roots[s]->component->node->gravity;
        if (roots[s]->solver.home && roots[s]->mass && abut_square(gravity) > abut_square(strongest))
            strongest = gravity;
    }
    return strongest;
}

void stiffness_start(grains *dem)
{
    dem->gravity = strongest_gravity(dem);
    const region bodies = region_of_bodies(dem);
    const ground below = ground_under(dem, bodies, abut_neg(dem->gravity));
    if (below.has_plane || (below.bottom == HUGE_VAL && bodies.low.x > bodies.high.x))
        dem->escape_potential = -HUGE_VAL;
    else
        dem->escape_potential = below.bottom < HUGE_VAL ? below.bottom : support_of(bodies, abut_neg(dem->gravity));
}

/* The most energy for each kg that a body can gain by falling onto another, or onto an obstacle. */
static double greatest_fall(const grains *dem)
{
    const region bodies = region_of_bodies(dem);
    if (bodies.low.x > bodies.high.x)
        return 0;
    const abut_vec3 up = abut_neg(dem->gravity);
    const ground below = ground_under(dem, bodies, up);
    const double lowest = abut_max(-support_of(bodies, dem->gravity), dem->escape_potential);
    return abut_max(below.fall, support_of(bodies, up) - abut_min(lowest, below.lowest_top));
}

static double fastest_path(const grains *dem)
{
    double fastest = dem->joints ? joints_top_speed(dem) : 0;
    for (size_t m = 0; m < dem->model_count; m++) {
        fastest = abut_max(fastest, abut_length(dem->models[m]->surface_velocity));
        const abut_components *constraints = &dem->models[m]->state->root->solver.constraints;
        for (size_t k = 0; k < constraints->count && dem->models[m]->proxy_count > 0; k++) {
            const abut_constraint *functions = constraints->at[k]->type->functions;
            if (functions->top_speed)
                fastest = abut_max(fastest, functions->top_speed(constraints->at[k]->self, dem->scales[m].reach));
        }
    }
    return fastest;
}

double stiffness_impact_speed(const grains *dem, double present_speed)
{
    if (!dem->finest)
        return 1;
    const model_scale *finest = &dem->scales[dem->finest->index];
    const double size = finest->min_size, speed = abut_max(present_speed, fastest_path(dem));
    const double push = abut_max(dem->stepping.acceleration, abut_length(dem->gravity));
    double square = speed * speed + 2 * abut_max(greatest_fall(dem), push * size);
    const double pressure = abut_max(dem->domain ? dem->domain->pressure : 0, servos_pressure(dem)),
                 force = PRESSED_AREA * pressure * (dem->finest->state->planar ? size : size * size);
    square = abut_max(square, force * ABUT_FORESEEN_DEPTH * size / finest->min_mass);
    return square > 0 ? sqrt(square) : IDLE_SPEED * size;
}

/* The energy m v^2 / 2 is k d^2 / 2 in a linear spring, and 4/15 k sqrt(R) d^2.5 in Hertz's, where R is at least the
 * size. So k goes with the mass over the square or the cube of the size. */
void stiffness_choose(const grains *dem, abut_law_pair *pair)
{
    const model_scale *p = &dem->scales[pair->models[0]->index], *q = &dem->scales[pair->models[1]->index];
    pair->is_wall[0] = p->kind < q->kind;
    pair->is_wall[1] = q->kind < p->kind;
    if (p->kind == WALL && q->kind == WALL) { /* its force moves nothing */
        pair->stiffness = pair->modulus = pair->size = 1;
        if (!dem->finest)
            return;
        p = &dem->scales[dem->finest->index];
    }
    p = q->kind > p->kind ? q : p;
    q = q->kind < p->kind ? p : q;
    /* Each has two bounds on the lesser mass of two elements over that power of the lesser size. */
    const double size = pair->size = abut_min(p->min_size, q->min_size), mass = abut_min(p->max_mass, q->max_mass),
                 rate = dem->stepping.impact_speed / ABUT_FORESEEN_DEPTH;
    const double by_square = abut_min(abut_max(p->by_square, q->by_square), mass / (size * size)),
                 by_cube = abut_min(abut_max(p->by_cube, q->by_cube), mass / (size * size * size));
    pair->stiffness = abut_clamp(by_square * rate * rate, 1e-100, 1e100);
    pair->modulus = abut_clamp(by_cube * rate * rate * (15.0 / 8 / sqrt(ABUT_FORESEEN_DEPTH)), 1e-100, 1e100);
}
