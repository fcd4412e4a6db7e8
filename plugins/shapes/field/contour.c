/* The surface of a region by dual contouring (Ju, Losasso, Schaefer and Warren 2002), which keeps edges sharp. */
#include "field.h"

enum { MAX_PROJECTIONS = 12, HALVINGS = 20, RELAXATIONS = 6 };

/* In spacings: the step of a difference, and how near a point must come to the surface. */
#define STEP 1e-5
#define ON_SURFACE 1e-8

/* What the crossings on a cell's edges say of its vertex, about its lowest corner. */
typedef struct cell {
    abut_vec3 corner, sum, pull;
    abut_mat3 planes;
    double crossings;
} cell;

typedef struct contouring {
    const region *of;
    abut_vec3 low;
    uint32_t counts[3]; /* of the grid's points */
    abut_hash_map cell_at;
    ABUT_ARRAY(cell) cells;
    abut_indices quads;
} contouring;

static double beyond_box(const region *own, abut_vec3 point)
{
    const abut_vec3 beyond = abut_sub(abut_vec_abs(abut_sub(point, own->centre)), own->half);
    return abut_max_coordinate(beyond);
}

/* The formula is not asked about points outside the box, where it may have no value. */
static double formula_near(const region *own, abut_vec3 point)
{
    return formula_value(&own->function, abut_vec_min(abut_vec_max(point, abut_sub(own->centre, own->half)),
                                                      abut_add(own->centre, own->half)));
}

double region_value(const region *own, abut_vec3 point)
{
    return abut_max(beyond_box(own, point), formula_near(own, point));
}

/* To first order, the distance from whichever of the box and the zeros is further. */
static double height_at(const region *own, abut_vec3 point, abut_vec3 *normal)
{
    double slopes[3];
    for (uint32_t k = 0; k < 3; k++) {
        const abut_vec3 step = abut_vec_from(k, STEP * own->spacing, 0, 0);
        slopes[k] = (formula_near(own, abut_add(point, step)) - formula_near(own, abut_sub(point, step))) /
                    (2 * STEP * own->spacing);
    }
    const abut_vec3 gradient = {slopes[0], slopes[1], slopes[2]}, arm = abut_sub(point, own->centre);
    const double height = formula_near(own, point) / abut_length(gradient), beyond = beyond_box(own, point);
    const uint32_t axis = abut_max_axis(abut_sub(abut_vec_abs(arm), own->half));
    const bool by_formula = height > beyond && isfinite(height) && isfinite(abut_square(gradient));
    *normal = by_formula ? abut_unit(gradient) : abut_vec_from(axis, copysign(1, abut_along(arm, axis)), 0, 0);
    return by_formula ? height : beyond;
}

bool region_project(const region *own, abut_vec3 *point, abut_vec3 *normal)
{
    abut_vec3 at = *point;
    for (uint32_t k = 0; k < MAX_PROJECTIONS && abut_distance(at, *point) < own->spacing; k++) {
        const double height = height_at(own, at, normal);
        at = abut_madd(at, -height, *normal);
        if (fabs(height) < ON_SURFACE * own->spacing) {
            *point = at;
            return true;
        }
    }
    return false;
}

static abut_vec3 point_of(const contouring *work, abut_vec3 index)
{
    return abut_madd(work->low, work->of->spacing, index);
}

static uint32_t cell_of(contouring *work, abut_vec3 index)
{
    const uint64_t key = (uint64_t)index.x << 42U | (uint64_t)index.y << 21U | (uint64_t)index.z;
    const uint32_t found = abut_hash_map_add(&work->cell_at, key, (uint32_t)work->cells.count);
    if (found == work->cells.count)
        ABUT_PUSH(work->cells, (cell){point_of(work, index)});
    return found;
}

/* The edge ends at this point of the grid. Its four cells make a quad. */
static void cross_edge(contouring *work, abut_vec3 index, uint32_t axis, bool ends_inside)
{
    abut_vec3 ends[] = {point_of(work, index), point_of(work, abut_sub(index, abut_vec_from(axis, 1, 0, 0)))}, normal;
    for (uint32_t k = 0; k < HALVINGS; k++) {
        const abut_vec3 middle = abut_lerp(ends[0], ends[1], 0.5);
        ends[(region_value(work->of, middle) < 0) != ends_inside] = middle;
    }
    if (!(fabs(height_at(work->of, ends[0], &normal)) < work->of->spacing))
        normal = abut_vec_from(axis, 1, 0, 0);
    for (uint32_t k = 0; k < 4; k++) {
        const uint32_t corner = ends_inside ? 3 - k : k, further = corner / 2;
        const uint32_t found =
            cell_of(work, abut_sub(index, abut_vec_from(axis, 1, corner % 2 == further, 1 - further)));
        cell *own = &work->cells.at[found];
        const abut_vec3 arm = abut_sub(ends[0], own->corner);
        own->sum = abut_add(own->sum, arm);
        own->pull = abut_madd(own->pull, abut_dot(normal, arm), normal);
        own->planes = abut_mat_madd(own->planes, 1, abut_mat_outer(normal, normal));
        own->crossings++;
        ABUT_PUSH(work->quads, found);
    }
}

/* One layer of the grid at a time. False, with the point, where the formula has no value. */
static bool find_crossings(contouring *work, abut_vec3 *fault)
{
    const size_t row = work->counts[0], layer = row * work->counts[1];
    bool *inside = ABUT_SCRATCH_ZEROED(bool, layer);
    for (uint32_t z = 0; z < work->counts[2]; z++)
        for (size_t k = 0; k < layer; k++) {
            const size_t y = k / row;
            const abut_vec3 index = {(double)(k % row), (double)y, z};
            *fault = point_of(work, index);
            const double value = beyond_box(work->of, *fault) < 0 ? formula_near(work->of, *fault) : 1;
            if (isnan(value))
                return false;
            const bool before[] = {k > 0 && inside[k - 1], k >= row && inside[k - row], inside[k]};
            inside[k] = value < 0;
            for (uint32_t axis = 0; axis < 3; axis++)
                if (before[axis] != inside[k])
                    cross_edge(work, index, axis, inside[k]);
        }
    return true;
}

/* Nearest to the planes of the crossings, and to their middle where those leave it free. */
static abut_vec3 vertex_of(const region *of, const cell *own)
{
    const abut_mat3 inverse = abut_mat_inverse(abut_mat_madd(own->planes, 1, abut_mat_uniform(0.1)));
    const abut_vec3 middle = abut_scale(1 / own->crossings, own->sum);
    abut_vec3 at = middle, normal;
    for (uint32_t k = 0; k < RELAXATIONS; k++)
        at = abut_add(at, abut_apply(inverse, abut_sub(own->pull, abut_apply(own->planes, at))));
    at = abut_add(own->corner, abut_distance(at, middle) < 1.8 * of->spacing ? at : middle);
    region_project(of, &at, &normal);
    return at;
}

bool region_contour(const region *own, const abut_component *owner, const char *attribute, abut_surface *made)
{
    contouring work = {own, abut_madd(abut_sub(own->centre, own->half), -own->spacing, ABUT_GENERIC_DIRECTION)};
    for (uint32_t k = 0; k < 3; k++)
        work.counts[k] = 3 + (uint32_t)(2 * abut_along(own->half, k) / own->spacing);
    abut_vec3 fault = abut_zero(), normal;
    if (!find_crossings(&work, &fault))
        return abut_error(
            owner, attribute,
            "the function has no value at (%g, %g, %g); guard its roots and powers with abs or max, or shrink the box",
            fault.x, fault.y, fault.z);
    if (work.quads.count == 0)
        return abut_error(owner, attribute,
                          "the function is nowhere negative in the box, so there is no solid; make it negative inside, "
                          "or change box or spacing");
    for (size_t k = 0; k < work.cells.count; k++)
        ABUT_PUSH(made->points, vertex_of(own, &work.cells.at[k]));
    /* Each quad is split along the diagonal that lies nearer to the surface. */
    for (const uint32_t *quad = work.quads.at; quad < work.quads.at + work.quads.count; quad += 4) {
        const abut_vec3 *x = made->points.at;
        const uint32_t k = fabs(height_at(own, abut_lerp(x[quad[1]], x[quad[3]], 0.5), &normal)) <
                           fabs(height_at(own, abut_lerp(x[quad[0]], x[quad[2]], 0.5), &normal));
        abut_surface_add(made, quad[k], quad[k + 1], quad[k + 2]);
        abut_surface_add(made, quad[k], quad[k + 2], quad[(k + 3) % 4]);
    }
    abut_hash_map_free(&work.cell_at);
    abut_free(work.cells.at);
    abut_free(work.quads.at);
    return true;
}

/* Triangles fall short of a round surface by the square of their size. So Richardson's extrapolation from the contour,
 * and from the same with each side halved, removes that error. */
abut_bulk region_bulk(const region *own, const abut_surface *contour)
{
    abut_surface fine = {0};
    abut_hash_map middles = {0};
    abut_surface_append(&fine, contour, 1);
    fine.triangles.count = 0;
    for (const uint32_t *t = contour->triangles.at; t < contour->triangles.at + contour->triangles.count; t += 3) {
        uint32_t middle[3];
        for (uint32_t k = 0; k < 3; k++) {
            middle[k] = abut_hash_map_add(&middles, abut_unordered(t[k], t[(k + 1) % 3]), (uint32_t)fine.points.count);
            if (middle[k] < fine.points.count)
                continue;
            abut_vec3 at = abut_lerp(contour->points.at[t[k]], contour->points.at[t[(k + 1) % 3]], 0.5), normal;
            region_project(own, &at, &normal);
            ABUT_PUSH(fine.points, at);
        }
        for (uint32_t k = 0; k < 3; k++)
            abut_surface_add(&fine, t[k], middle[k], middle[(k + 2) % 3]);
        abut_surface_add(&fine, middle[0], middle[1], middle[2]);
    }
    const abut_bulk finer = abut_surface_bulk(&fine), coarser = abut_surface_bulk(contour);
    abut_surface_free(&fine);
    abut_hash_map_free(&middles);
    return abut_bulk_join(abut_bulk_join(finer, 1.0 / 3, finer), -1.0 / 3, coarser);
}
