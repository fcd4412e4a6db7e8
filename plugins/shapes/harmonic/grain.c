/* The distance from a grain. Its radius is tabulated on the sides of a cube of directions, and read by Hermite's
 * bicubic, so that the cost does not grow with the degree. */
#include "harmonic.h"

#include <string.h>

/* The step of the differences, in cells. */
#define STEP 1e-2

static abut_vec3 through(uint32_t side, double u, double v, uint32_t cells)
{
    return abut_unit(abut_vec_from(side / 2, side % 2 ? 1 : -1, 2 * u / cells - 1, 2 * v / cells - 1));
}

typedef struct tabulation {
    const series *from;
    grain *made;
} tabulation;

/* A knot has this many images on the cube. Bits 0, 1 and 2 of an image's number mirror u, v and the side. */
enum { IMAGES = 24 };

static double mirror(uint32_t image, uint32_t bit)
{
    return image >> bit & 1U ? -1 : 1;
}

/* Eight in a row have one |z|. */
static void image_radii(const series *from, abut_vec3 direction, double radii[IMAGES])
{
    latitude last = {0};
    for (uint32_t k = 0; k < IMAGES; k++)
        radii[k] = series_radius(
            from,
            abut_vec_from(k / 8, mirror(k, 2) * direction.x, mirror(k, 0) * direction.y, mirror(k, 1) * direction.z),
            &last);
}

static void tabulate_images(const series *from, uint32_t u, uint32_t v, grain *made)
{
    const uint32_t cells = made->cells;
    double middle[IMAGES], corners[4][IMAGES];
    image_radii(from, through(0, u, v, cells), middle);
    for (uint32_t k = 0; k < 4; k++)
        image_radii(from, through(0, u + mirror(k, 0) * STEP, v + mirror(k, 1) * STEP, cells), corners[k]);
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
        memcpy(made->knots[((size_t)(image / 4) * (cells + 1) + row) * (cells + 1) + column], knot, sizeof knot);
    }
}

/* The range counts the knots of one quarter of the first side. */
static void tabulate(void *data, size_t begin, size_t end)
{
    const tabulation *work = data;
    const uint32_t across = work->made->cells / 2 + 1;
    for (uint32_t k = (uint32_t)begin; k < end; k++)
        tabulate_images(work->from, k % across, k / across, work->made);
}

/* The cubic with these values and slopes at 0 and 1. Sets its slope at t. */
static inline double hermite(double from, double leaving, double to, double arriving, double t, double *slope)
{
    const double cubic = leaving + arriving - 2 * (to - from), square = to - from - leaving - cubic;
    *slope = leaving + t * (2 * square + 3 * t * cubic);
    return from + t * (leaving + t * (square + t * cubic));
}

/* Sets its gradient on the unit sphere. */
static inline double radius_along(const grain *own, abut_vec3 direction, abut_vec3 *gradient)
{
    const uint32_t axis = abut_max_axis(abut_vec_abs(direction)), cells = own->cells;
    const double d[] = {direction.x, direction.y, direction.z, direction.x, direction.y}, inverse = 1 / fabs(d[axis]);
    const double u = d[axis + 1] * inverse, v = d[axis + 2] * inverse, x = (u + 1) / 2 * cells, y = (v + 1) / 2 * cells;
    const uint32_t column = (uint32_t)abut_clamp(x, 0, cells - 1), row = (uint32_t)abut_clamp(y, 0, cells - 1);
    const size_t first = ((size_t)(2 * axis + (d[axis] > 0)) * (cells + 1) + row) * (cells + 1) + column;
    double values[4], slopes[4], by_u = 0, by_v = 0, unused = 0;
    for (uint32_t k = 0; k < 4; k++) {
        const double *left = own->knots[first + (size_t)(k / 2) * (cells + 1)] + (size_t)(k % 2) * 2, *right = left + 4;
        values[k] = hermite(left[0], left[1], right[0], right[1], x - column, &slopes[k]);
    }
    by_u = hermite(slopes[0], slopes[1], slopes[2], slopes[3], y - row, &unused);
    const double radius = hermite(values[0], values[1], values[2], values[3], y - row, &by_v);
    *gradient =
        abut_scale(inverse * cells / 2, abut_vec_from(axis, -copysign(1, d[axis]) * (by_u * u + by_v * v), by_u, by_v));
    return radius;
}

double grain_height(const void *data, abut_vec3 point, abut_vec3 *normal)
{
    const grain *own = data;
    const abut_vec3 arm = abut_sub(point, own->centre), direction = abut_unit_or(arm, abut_vec(1, 0, 0));
    abut_vec3 gradient;
    const double radius = radius_along(own, direction, &gradient);
    *normal = abut_unit(abut_sub(abut_scale(radius, direction), gradient));
    return (abut_dot(arm, direction) - radius) * abut_dot(*normal, direction);
}

double grain_distance(const grain *own, abut_vec3 point, abut_vec3 *normal)
{
    return abut_nodes_distance(&own->nodes, (abut_level_set){grain_height, own}, point, normal);
}

/* Outside, the height along the ray changes no faster than `steepest`. */
double grain_clearance(const grain *own, abut_vec3 point)
{
    const abut_vec3 arm = abut_sub(point, own->centre);
    const double length = abut_length(arm);
    if (length > 2 * own->most || length < own->least)
        return length - own->most;
    abut_vec3 gradient;
    return abut_max(length - own->most,
                    (length - radius_along(own, abut_scale(1 / length, arm), &gradient)) / own->steepest);
}

/* The extremes are found among the knots, and widened for what lies between. */
static void find_extremes(grain *made, size_t count)
{
    const uint32_t knots = made->cells + 1;
    made->least = INFINITY;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t u = k % knots, v = k / knots % knots;
        const abut_vec3 direction = through(k / knots / knots, u, v, made->cells);
        abut_vec3 gradient;
        const double radius = radius_along(made, direction, &gradient);
        made->least = abut_min(made->least, 0.99 * radius);
        made->most = abut_max(made->most, 1.005 * radius);
        made->reach = abut_max(made->reach, 1.005 * abut_length(abut_madd(made->centre, radius, direction)));
        made->steepest = abut_max(made->steepest, hypot(1, 1.1 * abut_length(gradient) / radius));
    }
}

/* A cube's cells are bent to equal angles. */
static void make_surface(grain *made, const series *from)
{
    abut_surface_cube(&made->surface, 2 * (5 + from->degree / 3));
    latitude last = {0};
    for (abut_vec3 *p = made->surface.points.at; p < made->surface.points.at + made->surface.points.count; p++) {
        const abut_vec3 direction =
            abut_unit(abut_vec(tan(ABUT_PI / 4 * p->x), tan(ABUT_PI / 4 * p->y), tan(ABUT_PI / 4 * p->z)));
        *p = abut_madd(made->centre, series_radius(from, direction, &last), direction);
    }
    made->nodes = abut_nodes_make(&made->surface, 0);
    const abut_surface *nodes = &made->nodes.bvh.of;
    for (size_t k = 0; k < nodes->points.count; k++)
        grain_height(made, nodes->points.at[k], &nodes->normals.at[k]);
}

const grain *grain_make(const series *from, double waist)
{
    grain *made = ABUT_NEW(grain, 1);
    made->centre = from->centre;
    made->cells = 2 * from->degree + 8;
    const size_t count = (size_t)6 * (made->cells + 1) * (made->cells + 1), mark = abut_scratch_mark();
    made->knots = abut_alloc(count, sizeof *made->knots);
    const size_t across = made->cells / 2 + 1;
    abut_parallel_for(across * across, 64, tabulate, &(tabulation){from, made});
    find_extremes(made, count);
    if (!(made->least > waist * made->most)) {
        abut_free((void *)made->knots);
        abut_free(made);
        return NULL;
    }
    make_surface(made, from);
    made->bulk = series_bulk(from);
    abut_scratch_release(mark);
    return made;
}
