/* The surface of a region by dual contouring (Ju, Losasso, Schaefer and Warren 2002), which keeps edges sharp. */
#include "field.h"

enum { MAX_PROJECTIONS = 12, HALVINGS = 20, RELAXATIONS = 6 };

/* In spacings: the step of a finite difference, and how near a point must come to the surface. */
#define STEP 1e-5
#define ON_SURFACE 1e-8

/* The quadratic error function of the crossings on a cell's edges, relative to its lowest corner. The vertex x
 * minimises it where planes x = rhs. */
typedef struct cell {
    abut_vec3 corner, sum, rhs;
    abut_mat3 planes;
    double crossings;
} cell;

typedef struct dual_grid {
    const region *of;
    abut_vec3 low;
    uint32_t counts[3]; /* of the grid's points */
    abut_hash_map cell_at;
    ABUT_ARRAY(cell) cells;
    abut_indices quads;
} dual_grid;

static double beyond_box(const region *solid, abut_vec3 point)
{
    return abut_max_coordinate(abut_sub(abut_vec_abs(abut_sub(point, solid->centre)), solid->half));
}

/* Evaluates the formula at the nearest point of the box, since outside that it may have no value. */
static double formula_near(const region *solid, abut_vec3 point)
{
    return formula_value(&solid->function, abut_vec_min(abut_vec_max(point, abut_sub(solid->centre, solid->half)),
                                                        abut_add(solid->centre, solid->half)));
}

double region_value(const region *solid, abut_vec3 point)
{
    return abut_max(beyond_box(solid, point), formula_near(solid, point));
}

/* A first-order signed distance, and its normal: the greater of those from the box and from the formula's zeros. */
static double height_at(const region *solid, abut_vec3 point, abut_vec3 *normal)
{
    double slopes[3];
    for (uint32_t k = 0; k < 3; k++) {
        const abut_vec3 step = abut_vec_from(k, STEP * solid->spacing, 0, 0);
        slopes[k] = (formula_near(solid, abut_add(point, step)) - formula_near(solid, abut_sub(point, step))) /
                    (2 * STEP * solid->spacing);
    }
    const abut_vec3 gradient = {slopes[0], slopes[1], slopes[2]}, arm = abut_sub(point, solid->centre);
    const double height = formula_near(solid, point) / abut_length(gradient), beyond = beyond_box(solid, point);
    const uint32_t axis = abut_max_axis(abut_sub(abut_vec_abs(arm), solid->half));
    const bool by_formula = height > beyond && isfinite(height) && isfinite(abut_square(gradient));
    *normal = by_formula ? abut_unit(gradient) : abut_vec_from(axis, copysign(1, abut_along(arm, axis)), 0, 0);
    return by_formula ? height : beyond;
}

bool region_project(const region *solid, abut_vec3 *point, abut_vec3 *normal)
{
    abut_vec3 at = *point;
    for (uint32_t k = 0; k < MAX_PROJECTIONS && abut_distance(at, *point) < solid->spacing; k++) {
        const double height = height_at(solid, at, normal);
        at = abut_madd(at, -height, *normal);
        if (fabs(height) < ON_SURFACE * solid->spacing) {
            *point = at;
            return true;
        }
    }
    return false;
}

static abut_vec3 point_of(const dual_grid *grid, abut_vec3 index)
{
    return abut_madd(grid->low, grid->of->spacing, index);
}

static uint32_t cell_of(dual_grid *grid, abut_vec3 index)
{
    const uint64_t key = (uint64_t)index.x << 42U | (uint64_t)index.y << 21U | (uint64_t)index.z;
    const uint32_t found = abut_hash_map_add(&grid->cell_at, key, (uint32_t)grid->cells.count);
    if (found == grid->cells.count)
        ABUT_PUSH(grid->cells, (cell){point_of(grid, index)});
    return found;
}

/* Finds the crossing on the grid edge that ends at `index`, and adds it to the four cells around, making a quad. */
static void cross_edge(dual_grid *grid, abut_vec3 index, uint32_t axis, bool ends_inside)
{
    abut_vec3 ends[] = {point_of(grid, index), point_of(grid, abut_sub(index, abut_vec_from(axis, 1, 0, 0)))}, normal;
    for (uint32_t k = 0; k < HALVINGS; k++) {
        const abut_vec3 middle = abut_lerp(ends[0], ends[1], 0.5);
        ends[(region_value(grid->of, middle) < 0) != ends_inside] = middle;
    }
    if (!(fabs(height_at(grid->of, ends[0], &normal)) < grid->of->spacing))
        normal = abut_vec_from(axis, 1, 0, 0);
    for (uint32_t k = 0; k < 4; k++) {
        const uint32_t corner = ends_inside ? 3 - k : k, upper = corner / 2;
        const uint32_t found = cell_of(grid, abut_sub(index, abut_vec_from(axis, 1, corner % 2 == upper, 1 - upper)));
        cell *voxel = &grid->cells.at[found];
        const abut_vec3 arm = abut_sub(ends[0], voxel->corner);
        voxel->sum = abut_add(voxel->sum, arm);
        voxel->rhs = abut_madd(voxel->rhs, abut_dot(normal, arm), normal);
        voxel->planes = abut_mat_madd(voxel->planes, 1, abut_mat_outer(normal, normal));
        voxel->crossings++;
        ABUT_PUSH(grid->quads, found);
    }
}

/* Scans the grid one layer at a time. Returns false, and the point, where the formula has no value. */
static bool find_crossings(dual_grid *grid, abut_vec3 *fault)
{
    const size_t row = grid->counts[0], layer = row * grid->counts[1];
    bool *inside = ABUT_SCRATCH_ZEROED(bool, layer);
    for (uint32_t z = 0; z < grid->counts[2]; z++)
        for (size_t k = 0; k < layer; k++) {
            const size_t y = k / row;
            const abut_vec3 index = {(double)(k % row), (double)y, z};
            *fault = point_of(grid, index);
            const double value = beyond_box(grid->of, *fault) < 0 ? formula_near(grid->of, *fault) : 1;
            if (isnan(value))
                return false;
            const bool before[] = {k > 0 && inside[k - 1], k >= row && inside[k - row], inside[k]};
            inside[k] = value < 0;
            for (uint32_t axis = 0; axis < 3; axis++)
                if (before[axis] != inside[k])
                    cross_edge(grid, index, axis, inside[k]);
        }
    return true;
}

/* A cell's vertex: the point nearest to the planes of its crossings, and to their mean where those leave it free. */
static abut_vec3 vertex_of(const region *of, const cell *voxel)
{
    const abut_mat3 inverse = abut_mat_inverse(abut_mat_madd(voxel->planes, 1, abut_mat_uniform(0.1)));
    const abut_vec3 middle = abut_scale(1 / voxel->crossings, voxel->sum);
    abut_vec3 at = middle, normal;
    for (uint32_t k = 0; k < RELAXATIONS; k++)
        at = abut_add(at, abut_apply(inverse, abut_sub(voxel->rhs, abut_apply(voxel->planes, at))));
    at = abut_add(voxel->corner, abut_distance(at, middle) < 1.8 * of->spacing ? at : middle);
    region_project(of, &at, &normal);
    return at;
}

bool region_contour(const region *solid, const abut_component *owner, const char *attribute, abut_surface *mesh)
{
    dual_grid grid = {solid, abut_madd(abut_sub(solid->centre, solid->half), -solid->spacing, ABUT_GENERIC_DIRECTION)};
    for (uint32_t k = 0; k < 3; k++)
        grid.counts[k] = 3 + (uint32_t)(2 * abut_along(solid->half, k) / solid->spacing);
    abut_vec3 fault = abut_zero(), normal;
    if (!find_crossings(&grid, &fault))
        return abut_error(
            owner, attribute,
            "the function has no value at (%g, %g, %g); guard its roots and powers with abs or max, or shrink the box",
            fault.x, fault.y, fault.z);
    if (grid.quads.count == 0)
        return abut_error(owner, attribute,
                          "the function is nowhere negative in the box, so there is no solid; make it negative inside, "
                          "or change box or spacing");
    for (size_t k = 0; k < grid.cells.count; k++)
        ABUT_PUSH(mesh->points, vertex_of(solid, &grid.cells.at[k]));
    /* Each quad is split along the diagonal that lies nearer to the surface. */
    for (const uint32_t *quad = grid.quads.at; quad < grid.quads.at + grid.quads.count; quad += 4) {
        const abut_vec3 *x = mesh->points.at;
        const uint32_t k = fabs(height_at(solid, abut_lerp(x[quad[1]], x[quad[3]], 0.5), &normal)) <
                           fabs(height_at(solid, abut_lerp(x[quad[0]], x[quad[2]], 0.5), &normal));
        abut_surface_add(mesh, quad[k], quad[k + 1], quad[k + 2]);
        abut_surface_add(mesh, quad[k], quad[k + 2], quad[(k + 3) % 4]);
    }
    abut_hash_map_free(&grid.cell_at);
    abut_free(grid.cells.at);
    abut_free(grid.quads.at);
    return true;
}

/* Triangles fall short of a curved surface by the square of their size. Richardson extrapolation from the contour and
 * from its midpoint subdivision removes that error. */
abut_bulk region_bulk(const region *solid, const abut_surface *contour)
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
            region_project(solid, &at, &normal);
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
