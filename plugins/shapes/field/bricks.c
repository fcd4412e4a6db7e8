/* The sampled distance field. Samples hold gradients too, so interpolation is exact for planes and quadrics. */
#include "field.h"

enum { CELLS = 4, SIDE = CELLS + 1, SAMPLES = SIDE * SIDE * SIDE, MAX_POLISHES = 8 };

/* In spacings: a block whose centre is nearer to the surface than this has a brick. */
#define BAND (0.8661 * CELLS + 0.5)
/* The cosine between the gradients at opposite corners of a cell, below which they disagree. */
#define AGREEING 0.95

typedef struct block {
    float distance;    /* of its centre, in spacings */
    uint32_t brick;    /* or ABUT_NONE */
    uint32_t triangle; /* the nearest */
} block;

typedef struct brick {
    float samples[SAMPLES][4]; /* the gradient, and the distance in spacings */
} brick;

/* Moves the nearest point from the contour to the true surface, except at an edge, where the contour is as good. */
static void polish(const region *source, abut_vec3 point, abut_vec3 *foot, abut_vec3 *normal)
{
    abut_vec3 at = *foot, unit, last = at, last_aside = abut_zero();
    for (uint32_t k = 0;
         k < MAX_POLISHES && region_project(source, &at, &unit) && abut_distance(at, *foot) < source->spacing; k++) {
        const abut_vec3 aside = abut_across(abut_sub(point, at), unit), change = abut_sub(last_aside, aside);
        if (abut_length(aside) < 1e-3 * abut_max(source->spacing, abut_distance(point, at))) {
            *foot = at;
            *normal = unit;
            return;
        }
        if (abut_length(aside) > 0.3 * abut_distance(point, at) + 0.1 * source->spacing)
            return;
        /* The step of Barzilai and Borwein. */
        const double part = k > 0 ? abut_dot(abut_sub(at, last), change) / (abut_square(change) + 1e-290)
                                  : abut_min(1, 0.2 * source->spacing / abut_length(aside));
        last = at;
        last_aside = aside;
        at = abut_madd(at, part, aside);
    }
}

/* Searches the triangles. `known` is the signed distance of a point `away` from this one, and may save a ray cast. */
static double exact_distance(const field *sdf, abut_vec3 point, double known, double away, uint32_t *triangle,
                             abut_vec3 *normal)
{
    abut_vec3 foot = abut_bvh_nearest(&sdf->outer, point, triangle);
    *normal = abut_zero();
    if (sdf->source)
        polish(sdf->source, point, &foot, normal);
    if (abut_square(*normal) > 0)
        return abut_dot(abut_sub(point, foot), *normal);
    const double distance = abut_distance(point, foot);
    if (distance < 1e-7 * sdf->spacing) {
        *normal = abut_unit_or(abut_surface_area(&sdf->outer.of, *triangle), abut_vec(1, 0, 0));
        return 0;
    }
    const bool inside = sdf->source                             ? region_value(sdf->source, point) < 0
                        : fabs(known) + distance > 1.001 * away ? known < 0
                                                                : abut_bvh_contains(&sdf->whole, point);
    *normal = abut_scale((inside ? -1 : 1) / distance, abut_sub(point, foot));
    return inside ? -distance : distance;
}

/* The point that lies this many cells from a block's lowest corner. */
static abut_vec3 point_in(const field *sdf, size_t index, abut_vec3 cells)
{
    const size_t row = index / sdf->counts[0], layer = row / sdf->counts[1];
    return abut_madd(
        sdf->low, sdf->spacing,
        abut_madd(cells, CELLS,
                  abut_vec((double)(index % sdf->counts[0]), (double)(row % sdf->counts[1]), (double)layer)));
}

static abut_vec3 centre_of(const field *sdf, size_t index)
{
    return point_in(sdf, index, abut_vec(CELLS / 2.0, CELLS / 2.0, CELLS / 2.0));
}

static void sample_blocks(void *data, size_t begin, size_t end)
{
    const field *sdf = data;
    uint32_t triangle = 0;
    for (size_t k = begin; k < end; k++) {
        abut_vec3 normal;
        const double distance = exact_distance(sdf, centre_of(sdf, k), 0, INFINITY, &triangle, &normal);
        sdf->blocks[k] = (block){(float)(distance / sdf->spacing), ABUT_NONE, triangle};
    }
}

static void sample_bricks(void *data, size_t begin, size_t end)
{
    const field *sdf = data;
    for (size_t index = begin; index < end; index++) {
        block at = sdf->blocks[index];
        abut_vec3 last = centre_of(sdf, index), normal;
        double distance = (double)at.distance * sdf->spacing;
        for (uint32_t k = 0; k < SAMPLES && at.brick != ABUT_NONE; k++) {
            const uint32_t row = k / SIDE, x = row % 2 ? CELLS - k % SIDE : k % SIDE, y = row % SIDE, z = row / SIDE;
            const abut_vec3 point = point_in(sdf, index, abut_vec(x, y, z));
            distance = exact_distance(sdf, point, distance, abut_distance(point, last), &at.triangle, &normal);
            last = point;
            float *sample = sdf->bricks[at.brick].samples[row * SIDE + x];
            for (uint32_t c = 0; c < 4; c++)
                sample[c] = (float)(c < 3 ? abut_along(normal, c) : distance / sdf->spacing);
        }
    }
}

void field_sample(field *sdf)
{
    const abut_bvh_node *whole = &sdf->outer.nodes.at[0];
    sdf->low = abut_madd(abut_sub(whole->centre, whole->half), -sdf->spacing,
                         abut_add(ABUT_GENERIC_DIRECTION, abut_vec(1, 1, 1)));
    size_t count = 1, bricks = 0;
    for (uint32_t k = 0; k < 3; k++) {
        sdf->counts[k] = 2 + (uint32_t)(2 * abut_along(whole->half, k) / (CELLS * sdf->spacing));
        count *= sdf->counts[k];
    }
    sdf->blocks = ABUT_NEW(block, count);
    abut_parallel_for(count, 256, sample_blocks, sdf);
    for (size_t k = 0; k < count; k++)
        if (fabs((double)sdf->blocks[k].distance) < BAND)
            sdf->blocks[k].brick = (uint32_t)bricks++;
    sdf->bricks = ABUT_NEW(brick, bricks);
    abut_parallel_for(count, 32, sample_bricks, sdf);
}

/* The block that is nearest to a point. Sets the point's coordinates in it, in cells. */
static const block *locate(const field *sdf, abut_vec3 point, abut_vec3 *cells)
{
    const abut_vec3 at = abut_scale(1 / sdf->spacing, abut_sub(point, sdf->low));
    const uint32_t x = (uint32_t)abut_clamp(at.x / CELLS, 0, sdf->counts[0] - 1),
                   y = (uint32_t)abut_clamp(at.y / CELLS, 0, sdf->counts[1] - 1),
                   z = (uint32_t)abut_clamp(at.z / CELLS, 0, sdf->counts[2] - 1);
    *cells = abut_madd(at, -CELLS, abut_vec(x, y, z));
    return &sdf->blocks[((size_t)z * sdf->counts[1] + y) * sdf->counts[0] + x];
}

static abut_vec3 from_centre(abut_vec3 cells)
{
    return abut_madd(cells, -CELLS / 2.0, abut_vec(1, 1, 1));
}

/* Interpolates within a brick. False where the gradients disagree, as they do at an edge or within a thin wall. */
static bool blend(const brick *grid, abut_vec3 cells, double *distance, abut_vec3 *normal)
{
    const uint32_t x = (uint32_t)abut_clamp(cells.x, 0, CELLS - 1), y = (uint32_t)abut_clamp(cells.y, 0, CELLS - 1),
                   z = (uint32_t)abut_clamp(cells.z, 0, CELLS - 1);
    abut_vec3 sum = abut_zero(), gradients[8];
    double value = 0;
    for (uint32_t k = 0; k < 8; k++) {
        const uint32_t i = x + (k & 1U), j = y + (k >> 1U & 1U), l = z + (k >> 2U);
        const float *sample = grid->samples[(l * SIDE + j) * SIDE + i];
        const abut_vec3 away = abut_sub(cells, abut_vec(i, j, l)),
                        gradient = {(double)sample[0], (double)sample[1], (double)sample[2]};
        const double weight = (1 - fabs(away.x)) * (1 - fabs(away.y)) * (1 - fabs(away.z));
        value += weight * ((double)sample[3] + abut_dot(gradient, away) / 2);
        sum = abut_madd(sum, weight, gradient);
        gradients[k] = gradient;
    }
    *distance = value;
    *normal = abut_unit(sum);
    double min = 1;
    for (uint32_t k = 0; k < 4; k++)
        min = abut_min(min, abut_dot(gradients[k], gradients[7 - k]));
    return min > AGREEING;
}

double field_distance(const field *sdf, abut_vec3 point, abut_vec3 *normal)
{
    abut_vec3 cells;
    block at = *locate(sdf, point, &cells);
    const abut_vec3 off = abut_vec_abs(from_centre(cells));
    double distance = 0;
    if (at.brick != ABUT_NONE && abut_max_coordinate(off) <= CELLS / 2.0 &&
        blend(&sdf->bricks[at.brick], cells, &distance, normal))
        return distance * sdf->spacing;
    return exact_distance(sdf, point, (double)at.distance * sdf->spacing, abut_length(off) * sdf->spacing, &at.triangle,
                          normal);
}

double field_clearance(const field *sdf, abut_vec3 point)
{
    abut_vec3 cells, normal;
    const block *at = locate(sdf, point, &cells);
    const abut_vec3 off = abut_vec_abs(from_centre(cells));
    const abut_bvh_node *whole = &sdf->outer.nodes.at[0];
    double distance = (double)at->distance - abut_length(off);
    if (abut_max_coordinate(off) > CELLS / 2.0)
        return abut_max(distance * sdf->spacing,
                        abut_length(abut_vec_max(abut_sub(abut_vec_abs(abut_sub(point, whole->centre)), whole->half),
                                                 abut_zero())) -
                            0.1 * sdf->spacing);
    if (at->brick != ABUT_NONE)
        blend(&sdf->bricks[at->brick], cells, &distance, &normal);
    return (distance - 0.3) * sdf->spacing;
}
