/* Choosing what to frame, and placing the camera so that it fills the picture. */
#include "picture.h"

#include <stdlib.h>

#define AZIMUTH 30.0
#define ELEVATION 22.0
/* The tangent of half the angle of view, across the shorter side. */
#define TAN_HALF_FOV 0.27
/* The share of each side that the subject may fill. */
#define FILL 0.82
/* A point is an outlier if it lies this many times as far from the median point as most do. */
#define OUTLIER 7.0
/* An obstacle is framed with the bodies if it lies within this many times their radius. */
#define SURROUNDINGS 3.0

enum { MAX_RANKED = 4096 };

static void add_outline(const stage *set, const instance *item, abut_points *points)
{
    const abut_points *local = &item->levels->at[LEVELS - 1].points;
    if (item->kind != SHEET && set->instances.count > MANY_INSTANCES && !item->obstacle)
        ABUT_PUSH(*points, item->place.x);
    else
        for (size_t k = 0; k < local->count; k++)
            ABUT_PUSH(*points, world_point(item, local->at[k]));
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A quantile of one coordinate of the points, or with axis 3 of their distance from `from`. */
static double quantile(const abut_points *points, uint32_t axis, abut_vec3 from, double share)
{
    double values[MAX_RANKED];
    const size_t count = points->count < MAX_RANKED ? points->count : MAX_RANKED;
    for (size_t k = 0; k < count; k++) {
        const abut_vec3 p = points->at[k * points->count / count];
        values[k] = axis < 3 ? abut_along(p, axis) : abut_distance(p, from);
    }
    qsort(values, count, sizeof *values, compare_doubles);
    return values[(size_t)(share * (double)(count - 1))];
}

static void drop_outliers(abut_points *points, double min_reach)
{
    const abut_vec3 none = abut_zero(),
                    middle = abut_vec(quantile(points, 0, none, 0.5), quantile(points, 1, none, 0.5),
                                      quantile(points, 2, none, 0.5));
    const double reach = OUTLIER * abut_max(quantile(points, 3, middle, 0.65), min_reach);
    size_t kept = 0;
    for (size_t k = 0; k < points->count; k++)
        if (reach == 0 || abut_distance(points->at[k], middle) <= reach)
            points->at[kept++] = points->at[k];
    points->count = kept;
}

static void enclose(stage *set, const abut_points *points)
{
    abut_vec3 low = points->count > 0 ? points->at[0] : abut_zero(), high = low;
    for (size_t k = 0; k < points->count; k++) {
        low = abut_vec_min(low, points->at[k]);
        high = abut_vec_max(high, points->at[k]);
    }
    set->centre = abut_lerp(low, high, 0.5);
    set->radius = abut_distance(low, high) / 2;
}

/* The points to frame: the bodies without outliers, and nearby obstacles. Sets the stage's centre and radius. */
static abut_points subject(stage *set)
{
    abut_points points = {0};
    double largest = 0; /* the size of the largest solid body */
    for (size_t i = 0; i < set->instances.count; i++) {
        const instance *item = &set->instances.at[i];
        if (!item->obstacle)
            add_outline(set, item, &points);
        if (!item->obstacle && item->kind == SOLID)
            largest = abut_max(largest, instance_size(item));
    }
    if (points.count > 0)
        drop_outliers(&points, 3 * largest);
    enclose(set, &points);
    const double reach = set->radius > 0 ? SURROUNDINGS * set->radius : HUGE_VAL;
    for (size_t i = 0; i < set->instances.count; i++) {
        const size_t before = points.count;
        if (set->instances.at[i].obstacle)
            add_outline(set, &set->instances.at[i], &points);
        for (size_t k = before; k < points.count; k++)
            if (abut_distance(points.at[k], set->centre) > reach)
                points.count = before;
    }
    enclose(set, &points);
    /* A lone solid gets a margin around it, and a lone point a metre. */
    const double eps = 1e-9 * abut_length(set->centre), pad = set->radius > eps ? 1.9 * largest : 1 + eps;
    for (uint32_t k = 0; k < 6 && set->radius < 1.2 * pad; k++)
        ABUT_PUSH(points, abut_madd(set->centre, k < 3 ? pad : -pad, abut_vec(k % 3 == 0, k % 3 == 1, k % 3 == 2)));
    enclose(set, &points);
    return points;
}

abut_mat3 axes_along(abut_vec3 forwards, abut_vec3 up)
{
    const abut_vec3 right = abut_unit_or(abut_cross(forwards, up), abut_perpendicular(forwards));
    return abut_mat_columns(right, abut_cross(forwards, right), forwards);
}

/* Azimuth 0 looks along -z, or along y where z is up. */
static abut_mat3 axes_from(abut_vec3 up, double azimuth, double elevation)
{
    const abut_vec3 default_front = fabs(up.z) > 0.9 ? abut_vec(0, -1, 0) : abut_vec(0, 0, 1);
    const abut_vec3 front = abut_unit(abut_across(default_front, up));
    const abut_vec3 level = abut_madd(abut_scale(cos(azimuth), front), sin(azimuth), abut_cross(up, front));
    return axes_along(abut_neg(abut_madd(abut_scale(cos(elevation), level), sin(elevation), up)),
                      abut_madd(abut_scale(cos(elevation), up), -sin(elevation), level));
}

/* Slides the sides of the view inwards until each touches a point. */
static void fit(const stage *set, const abut_points *points, viewport *camera)
{
    const double sides[2] = {camera->width, camera->height};
    const double focal = abut_min(sides[0], sides[1]) / (2 * TAN_HALF_FOV);
    double middle[2], back = 0, scale = HUGE_VAL;
    for (uint32_t axis = 0; axis < 2; axis++) {
        const double slope = camera->perspective ? FILL * sides[axis] / (2 * focal) : 0;
        double low = HUGE_VAL, high = -HUGE_VAL;
        for (size_t k = 0; k < points->count; k++) {
            const abut_vec3 p = abut_apply_transposed(camera->axes, abut_sub(points->at[k], set->centre));
            low = abut_min(low, abut_along(p, axis) + slope * p.z);
            high = abut_max(high, abut_along(p, axis) - slope * p.z);
        }
        middle[axis] = (low + high) / 2;
        back = abut_max(back, camera->perspective ? (high - low) / (2 * slope) : 0);
        scale = abut_min(scale, FILL * sides[axis] / abut_max(high - low, 1e-3 * set->radius));
    }
    back = abut_max(back, 1.2 * set->radius);
    camera->focal = camera->perspective ? focal : scale;
    camera->near = 0.01 * back;
    camera->eye = abut_add(set->centre, abut_apply(camera->axes, abut_vec(middle[0], middle[1], -back)));
}

void stage_aim(stage *set, const double *angles, uint32_t width, uint32_t height)
{
    const abut_points points = subject(set);
    set->flat = set->flat && !angles;
    const double *from = angles ? angles : set->flat ? (const double[]){0, 0} : (const double[]){AZIMUTH, ELEVATION};
    set->camera = (viewport){.axes = axes_from(set->up, from[0] * ABUT_PI / 180, from[1] * ABUT_PI / 180),
                             .perspective = !set->flat,
                             .width = width,
                             .height = height};
    fit(set, &points, &set->camera);
    abut_free(points.at);
}
