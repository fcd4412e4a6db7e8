/* Fits bounding volumes to a mesh: once if it moves with one rigid frame, and otherwise whenever it has moved. */
#include "volumes.h"
#include <abut/simd/lanes.h>

enum { TASK_ELEMENTS = 1024 };

/* As fractions of the mesh's radius: the error of single precision, and how far a rigidly mapped point may drift. */
#define ROUNDING 2e-5
#define MAX_DRIFT 1e-6

/* If all points are mapped rigidly from one frame, and lie where it puts them, makes that the tree's frame. */
static bool use_rigid_frame(volume_tree *tree, const abut_state *state)
{
    const abut_map *map = &state->mapping.map;
    if (!abut_is_mapped(state) || !state->root->rigid || !map->local || state->mapping.max_terms != 1 ||
        map->start[state->count] != state->count)
        return false;
    const abut_vec3 origin = state->root->x[map->index[0]];
    const abut_mat3 axes = abut_mat_rotation(abut_quat_unit(state->root->q[map->index[0]]));
    double drift = 0, radius = 0;
    for (size_t i = 0; i < state->count; i++) {
        drift = abut_max(drift, abut_square(abut_sub(abut_apply(axes, map->local[i]), abut_sub(state->x[i], origin))));
        radius = abut_max(radius, abut_square(map->local[i]));
    }
    tree->origin = origin;
    tree->rotation = axes;
    tree->radius = sqrt(radius);
    return sqrt(drift) <= MAX_DRIFT * tree->radius;
}

static void use_world_frame(volume_tree *tree, const abut_model *mesh)
{
    tree->origin = double4_vec(double4_widen(float4_load(mesh->bounds.low)));
    tree->rotation = abut_mat_uniform(1);
    tree->radius = abut_distance(tree->origin, double4_vec(double4_widen(float4_load(mesh->bounds.high))));
}

/* Computes the bounds of one element, with vertex positions taken from `points`. */
LANES_INLINE void bound_points(const abut_model *mesh, const abut_vec3 *points, uint32_t element, double4 *low,
                               double4 *high)
{
    *low = *high = double4_of(points[abut_model_vertex(mesh, element, 0)]);
    for (uint32_t corner = 1; corner < mesh->arity; corner++) {
        const double4 point = double4_of(points[abut_model_vertex(mesh, element, corner)]);
        *low = double4_min(*low, point);
        *high = double4_max(*high, point);
    }
}

/* The furthest that any element's box extends beyond its points. That covers radii, skins and alarm distances. */
static double overhang(const abut_model *mesh)
{
    double4 max = {0};
    for (uint32_t i = 0; i < mesh->count; i++) {
        double4 low, high;
        bound_points(mesh, mesh->state->x, i, &low, &high);
        max = double4_max(max, double4_max(low - double4_widen(float4_load(mesh->boxes[i].low)),
                                           double4_widen(float4_load(mesh->boxes[i].high)) - high));
    }
    return abut_length(double4_vec(max));
}

static void lay_out_in_frame(volume_tree *tree, const abut_model *mesh)
{
    abut_box *boxes = ABUT_SCRATCH(abut_box, mesh->count);
    for (uint32_t i = 0; i < mesh->count; i++) {
        double4 low, high;
        bound_points(mesh, mesh->state->mapping.map.local, i, &low, &high);
        boxes[i] = abut_box_make(double4_vec(low), double4_vec(high), 0);
    }
    abut_tree_update(&tree->layout, boxes, mesh->count);
}

/* The eigenvectors of the points' covariance. */
static void principal_axes(const double4 *points, size_t count, abut_vec3 axes[3])
{
    double4 mean = {0}, rows[3] = {{0}};
    for (size_t i = 0; i < count; i++)
        mean += points[i];
    mean /= (double)count;
    for (size_t i = 0; i < count; i++) {
        const double4 off = points[i] - mean;
        for (uint32_t k = 0; k < 3; k++)
            rows[k] += off[k] * off;
    }
    abut_mat3 found;
    abut_mat_diagonalise(abut_mat_columns(double4_vec(rows[0]), double4_vec(rows[1]), double4_vec(rows[2])), 1e-3,
                         &found);
    axes[0] = found.x;
    axes[1] = found.y;
    axes[2] = found.z;
}

static volume fit(const double4 *points, size_t count, bool sphere)
{
    volume fitted = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    if (!sphere)
        principal_axes(points, count, fitted.axes);
    double4 columns[4] = {double4_of(fitted.axes[0]), double4_of(fitted.axes[1]), double4_of(fitted.axes[2])};
    double4_transpose(columns);
    double4 low = double4_all((double)INFINITY), high = -low;
    for (size_t i = 0; i < count; i++) {
        const double4 along = points[i][0] * columns[0] + points[i][1] * columns[1] + points[i][2] * columns[2];
        low = double4_min(low, along);
        high = double4_max(high, along);
    }
    for (uint32_t k = 0; k < 3; k++) {
        fitted.centre = abut_madd(fitted.centre, (low[k] + high[k]) / 2, fitted.axes[k]);
        fitted.half[k] = (high[k] - low[k]) / 2;
    }
    if (sphere) {
        double furthest = 0;
        for (size_t i = 0; i < count; i++)
            furthest = abut_max(furthest, abut_square(abut_sub(double4_vec(points[i]), fitted.centre)));
        fitted.half[0] = sqrt(furthest);
    }
    return fitted;
}

/* The task of fitting the volumes at one depth. */
typedef struct fit_task {
    volume_tree *tree;
    const double4 *points; /* the vertices of each element, in the layout's order */
    size_t arity;
    uint32_t depth;
} fit_task;

static void fit_volumes(void *data, size_t begin, size_t end)
{
    const fit_task *task = data;
    const volume_tree *tree = task->tree;
    const size_t span = volume_span(tree, task->depth);
    for (size_t index = begin; index < end; index++) {
        const size_t rest = tree->layout.count - index * span, lane = index % WIDTH;
        const volume fitted =
            fit(task->points + index * span * task->arity, (rest < span ? rest : span) * task->arity, tree->spheres);
        volume_node *node = &tree->nodes[tree->depth_start[task->depth] + index / WIDTH];
        for (uint32_t k = 0; k < 3; k++) {
            node->centre[k][lane] = (float)abut_along(fitted.centre, k);
            node->half[k][lane] = (float)fitted.half[k];
            for (uint32_t axis = 0; axis < 3; axis++)
                node->axes[axis][k][lane] = (float)abut_along(fitted.axes[axis], k);
        }
    }
}

static void fit_all(volume_tree *tree, const abut_model *mesh)
{
    const abut_tree *layout = &tree->layout;
    if (!tree->nodes) {
        for (uint32_t depth = 0; depth < layout->levels; depth++)
            tree->depth_start[depth + 1] =
                tree->depth_start[depth] + (abut_tree_width(layout, depth) + WIDTH - 1) / WIDTH;
        tree->nodes = ABUT_NEW(volume_node, tree->depth_start[layout->levels]);
    }
    double4 *points = ABUT_SCRATCH(double4, mesh->count * mesh->arity);
    for (size_t i = 0; i < mesh->count; i++)
        for (uint32_t corner = 0; corner < mesh->arity; corner++) {
            const uint32_t vertex = abut_model_vertex(mesh, layout->order[i], corner);
            points[i * mesh->arity + corner] = double4_of(tree->rigid ? mesh->state->mapping.map.local[vertex]
                                                                      : abut_sub(mesh->state->x[vertex], tree->origin));
        }
    for (uint32_t depth = 0; depth < layout->levels; depth++) {
        const size_t width = abut_tree_width(layout, depth);
        abut_parallel_for(width, abut_grain(width, mesh->count, TASK_ELEMENTS), fit_volumes,
                          &(fit_task){tree, points, mesh->arity, depth});
    }
}

void volumes_update(volume_tree *tree, const abut_model *mesh)
{
    const bool was_rigid = tree->rigid;
    tree->rigid = use_rigid_frame(tree, mesh->state);
    if (!tree->rigid) {
        use_world_frame(tree, mesh);
        abut_tree_update(&tree->layout, mesh->boxes, mesh->count);
    } else if (!was_rigid) {
        lay_out_in_frame(tree, mesh);
    }
    if (!tree->rigid || !was_rigid)
        fit_all(tree, mesh);
    tree->margin = overhang(mesh) + ROUNDING * tree->radius;
}
