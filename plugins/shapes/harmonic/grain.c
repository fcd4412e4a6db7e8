/* The distance from a grain. Its radius is tabulated on a cube map, and read by bicubic Hermite interpolation, so that
 * the cost does not grow with the degree. */
#include "harmonic.h"

/* The step of the finite differences, in cells. */
#define STEP 1e-2

static abut_vec3 direction_of(uint32_t side, double u, double v, uint32_t cells)
{
    return abut_unit(abut_vec_from(side / 2, side % 2 ? 1 : -1, 2 * u / cells - 1, 2 * v / cells - 1));
}

typedef struct tabulation {
    const series *from;
    grain *body;
} tabulation;

/* A knot has this many images on the cube. Bits 0, 1 and 2 of an image's number mirror u, v and the side. */
enum { IMAGES = 24 };

static double mirror(uint32_t image, uint32_t bit)
{
    return image >> bit & 1U ? -1 : 1;
}

/* The radii at all images of a direction. Each eight in a row share one |z|, and so their sums. */
static void image_radii(const series *from, abut_vec3 direction, double radii[IMAGES])
{
    latitude last = {0};
    for (uint32_t k = 0; k < IMAGES; k++)
        radii[k] = series_radius(
            from,
            abut_vec_from(k / 8, mirror(k, 2) * direction.x, mirror(k, 0) * direction.y, mirror(k, 1) * direction.z),
            &last);
}

static void tabulate_images(const series *from, uint32_t u, uint32_t v, grain *body)
{
    const uint32_t cells = body->cells;
    double middle[IMAGES], corners[4][IMAGES];
    image_radii(from, direction_of(0, u, v, cells), middle);
    for (uint32_t k = 0; k < 4; k++)
        image_radii(from, direction_of(0, u + mirror(k, 0) * STEP, v + mirror(k, 1) * STEP, cells), corners[k]);
    for (uint32_t image = 0; image < IMAGES; image++) {
        const size_t column = image & 1U ? cells - u : u, row = image & 2U ? cells - v : v;
        double knot[4] = {middle[image]};
        for (uint32_t k = 0; k < 4; k++) {
            const double s = mirror(k ^ image, 0), t = mirror(k ^ image, 1);
            const double change = (corners[k][image] - knot[0]) / (4 * STEP);
            knot[1] += s * change;
            knot[2] += t * change;
            knot[3] += s * t * change / STEP;
        }
        memcpy(body->knots[((size_t)(image / 4) * (cells + 1) + row) * (cells + 1) + column], knot, sizeof knot);
    }
}

/* A parallel task over the knots of one quarter of the first side. It fills all their images. */
static void tabulate(void *data, size_t begin, size_t end)
{
    const tabulation *task = data;
    const uint32_t across = task->body->cells / 2 + 1;
    for (uint32_t k = (uint32_t)begin; k < end; k++)
        tabulate_images(task->from, k % across, k / across, task->body);
}

/* The cubic with these values and slopes at 0 and 1. Sets its slope at t. */
static inline double hermite(double from, double leaving, double to, double arriving, double t, double *slope)
{
    const double cubic = leaving + arriving - 2 * (to - from), square = to - from - leaving - cubic;
    *slope = leaving + t * (2 * square + 3 * t * cubic);
    return from + t * (leaving + t * (square + t * cubic));
}

/* Interpolates the radius in a direction, and sets its gradient on the unit sphere. */
static inline double radius_along(const grain *body, abut_vec3 direction, abut_vec3 *gradient)
{
    const uint32_t axis = abut_max_axis(abut_vec_abs(direction)), cells = body->cells;
    const double d[] = {direction.x, direction.y, direction.z, direction.x, direction.y}, inverse = 1 / fabs(d[axis]);
    const double u = d[axis + 1] * inverse, v = d[axis + 2] * inverse, x = (u + 1) / 2 * cells, y = (v + 1) / 2 * cells;
    const uint32_t column = (uint32_t)abut_clamp(x, 0, cells - 1), row = (uint32_t)abut_clamp(y, 0, cells - 1);
    const size_t first = ((size_t)(2 * axis + (d[axis] > 0)) * (cells + 1) + row) * (cells + 1) + column;
    double values[4], slopes[4], by_u = 0, by_v = 0, unused = 0;
    for (uint32_t k = 0; k < 4; k++) {
        const double *low = body->knots[first + (size_t)(k / 2) * (cells + 1)] + (size_t)(k % 2) * 2, *high = low + 4;
        values[k] = hermite(low[0], low[1], high[0], high[1], x - column, &slopes[k]);
    }
    by_u = hermite(slopes[0], slopes[1], slopes[2], slopes[3], y - row, &unused);
    const double radius = hermite(values[0], values[1], values[2], values[3], y - row, &by_v);
    *gradient =
        abut_scale(inverse * cells / 2, abut_vec_from(axis, -copysign(1, d[axis]) * (by_u * u + by_v * v), by_u, by_v));
    return radius;
}

double grain_height(const void *data, abut_vec3 point, abut_vec3 *normal)
{
    const grain *body = data;
    const abut_vec3 arm = abut_sub(point, body->centre), direction = abut_unit_or(arm, abut_vec(1, 0, 0));
    abut_vec3 gradient;
    const double radius = radius_along(body, direction, &gradient);
    *normal = abut_unit(abut_sub(abut_scale(radius, direction), gradient));
    return (abut_dot(arm, direction) - radius) * abut_dot(*normal, direction);
}

double grain_distance(const grain *body, abut_vec3 point, abut_vec3 *normal)
{
    return abut_nodes_distance(&body->nodes, (abut_level_set){grain_height, body}, point, normal);
}

/* Outside, the height along the ray changes no faster than `steepest`. */
double grain_clearance(const grain *body, abut_vec3 point)
{
    const abut_vec3 arm = abut_sub(point, body->centre);
    const double length = abut_length(arm);
    if (length > 2 * body->max_radius || length < body->min_radius)
        return length - body->max_radius;
    abut_vec3 gradient;
    return abut_max(length - body->max_radius,
                    (length - radius_along(body, abut_scale(1 / length, arm), &gradient)) / body->steepest);
}

/* The extremes are found among the knots, and widened for what lies between. */
static void find_extremes(grain *body, size_t count)
{
    const uint32_t knots = body->cells + 1;
    body->min_radius = INFINITY;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t u = k % knots, v = k / knots % knots;
        const abut_vec3 direction = direction_of(k / knots / knots, u, v, body->cells);
        abut_vec3 gradient;
        const double radius = radius_along(body, direction, &gradient);
        body->min_radius = abut_min(body->min_radius, 0.99 * radius);
        body->max_radius = abut_max(body->max_radius, 1.005 * radius);
        body->reach = abut_max(body->reach, 1.005 * abut_length(abut_madd(body->centre, radius, direction)));
        body->steepest = abut_max(body->steepest, hypot(1, 1.1 * abut_length(gradient) / radius));
    }
}

/* Meshes the grain with a cube whose cells are warped to equal angles. */
static void make_surface(grain *body, const series *from)
{
    abut_surface_cube(&body->surface, 2 * (5 + from->degree / 3));
    latitude last = {0};
    for (abut_vec3 *p = body->surface.points.at; p < body->surface.points.at + body->surface.points.count; p++) {
        const abut_vec3 direction =
            abut_unit(abut_vec(tan(ABUT_PI / 4 * p->x), tan(ABUT_PI / 4 * p->y), tan(ABUT_PI / 4 * p->z)));
        *p = abut_madd(body->centre, series_radius(from, direction, &last), direction);
    }
    body->nodes = abut_nodes_make(&body->surface, 0);
    const abut_surface *nodes = &body->nodes.bvh.of;
    for (size_t k = 0; k < nodes->points.count; k++)
        grain_height(body, nodes->points.at[k], &nodes->normals.at[k]);
}

const grain *grain_make(const series *from, double waist)
{
    grain *body = ABUT_NEW(grain, 1);
    body->centre = from->centre;
    body->cells = 2 * from->degree + 8;
    const size_t count = (size_t)6 * (body->cells + 1) * (body->cells + 1), mark = abut_scratch_mark();
    body->knots = abut_alloc(count, sizeof *body->knots);
    const size_t across = body->cells / 2 + 1;
    abut_parallel_for(across * across, 64, tabulate, &(tabulation){from, body});
    find_extremes(body, count);
    if (!(body->min_radius > waist * body->max_radius)) {
        abut_free((void *)body->knots);
        abut_free(body);
        return NULL;
    }
    make_surface(body, from);
    body->bulk = series_bulk(from);
    abut_scratch_release(mark);
    return body;
}
