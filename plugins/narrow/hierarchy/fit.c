/* Fits the volumes to a mesh: once if a frame carries it, and otherwise whenever it has moved. */
#include "volumes.h"
#include <abut/simd/lanes.h>

enum { TASK_ELEMENTS = 1024 };

/* As a share of the mesh's reach: what single precision may lose, and how far a carried point may be off. */
#define ROUNDING 2e-5
#define CARRIED_WITHIN 1e-6

/* Takes the frame that carries all the points, if one does and they are where it has them. */
static bool take_carrier(volume_tree *tree, const abut_state *state)
{
    const abut_map *map = &state->mapping.map;
    if (!abut_is_mapped(state) || !state->root->rigid || !map->local || state->mapping.max_terms != 1 ||
        map->start[state->count] != state->count)
        return false;
    const abut_vec3 origin = state->root->x[map->index[0]];
    const abut_mat3 turn = abut_mat_rotation(abut_quat_unit(state->root->q[map->index[0]]));
    double off = 0, reach = 0;
    for (size_t i = 0; i < state->count; i++) {
        off = abut_max(off, abut_square(abut_sub(abut_apply(turn, map->local[i]), abut_sub(state->x[i], origin))));
        reach = abut_max(reach, abut_square(map->local[i]));
    }
    tree->origin = origin;
    tree->turn = turn;
    tree->reach = sqrt(reach);
    return sqrt(off) <= CARRIED_WITHIN * tree->reach;
}

static void take_world(volume_tree *tree, const abut_model *mesh)
{
    const abut_box *all = &mesh->bounds;
    const abut_vec3 low = abut_vec((double)all->low[0], (double)all->low[1], (double)all->low[2]);
    tree->origin = low;
    tree->turn = abut_mat_uniform(1);
    tree->reach = abut_distance(low, abut_vec((double)all->high[0], (double)all->high[1], (double)all->high[2]));
}

/* Sets the bounds of an element's points, which lie in `points`. */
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

/* How far any element's box stands out from its points, in any direction. That covers radii, skins and alarms. */
static double overhang(const abut_model *mesh)
{
    double4 most = {0};
    for (uint32_t i = 0; i < mesh->count; i++) {
        double4 low, high;
        bound_points(mesh, mesh->state->x, i, &low, &high);
        most = double4_max(most, double4_max(low - double4_widen(float4_load(mesh->boxes[i].low)),
                                             double4_widen(float4_load(mesh->boxes[i].high)) - high));
    }
    return abut_length(double4_vec(most));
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
    volume made = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    if (!sphere)
        principal_axes(points, count, made.axes);
    double4 columns[4] = {double4_of(made.axes[0]), double4_of(made.axes[1]), double4_of(made.axes[2])};
    double4_transpose(columns);
    double4 low = double4_all((double)INFINITY), high = -low;
    for (size_t i = 0; i < count; i++) {
        const double4 along = points[i][0] * columns[0] + points[i][1] * columns[1] + points[i][2] * columns[2];
        low = double4_min(low, along);
        high = double4_max(high, along);
    }
    for (uint32_t k = 0; k < 3; k++) {
        made.centre = abut_madd(made.centre, (low[k] + high[k]) / 2, made.axes[k]);
        made.half[k] = (high[k] - low[k]) / 2;
    }
    if (sphere) {
        double furthest = 0;
        for (size_t i = 0; i < count; i++)
            furthest = abut_max(furthest, abut_square(abut_sub(double4_vec(points[i]), made.centre)));
        made.half[0] = sqrt(furthest);
    }
    return made;
}

/* The volumes at one depth. */
typedef struct fitting {
    volume_tree *tree;
    const double4 *points; /* of each element in the layout's order */
    size_t arity;
    uint32_t depth;
} fitting;

static void fit_volumes(void *data, size_t begin, size_t end)
{
    const fitting *work = data;
    const volume_tree *tree = work->tree;
    const size_t span = volume_span(tree, work->depth);
    for (size_t index = begin; index < end; index++) {
        const size_t left = tree->layout.count - index * span, lane = index % WIDTH;
        const volume made =
            fit(work->points + index * span * work->arity, (left < span ? left : span) * work->arity, tree->spheres);
        volume_node *node = &tree->nodes[tree->depth_start[work->depth] + index / WIDTH];
        for (uint32_t k = 0; k < 3; k++) {
            node->centre[k][lane] = (float)abut_along(made.centre, k);
            node->half[k][lane] = (float)made.half[k];
            for (uint32_t axis = 0; axis < 3; axis++)
                node->axes[axis][k][lane] = (float)abut_along(made.axes[axis], k);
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
            points[i * mesh->arity + corner] =
                double4_of(tree->carried ? mesh->state->mapping.map.local[vertex]
                                         : abut_sub(mesh->state->x[vertex], tree->origin));
        }
    for (uint32_t depth = 0; depth < layout->levels; depth++) {
        const size_t width = abut_tree_width(layout, depth);
        abut_parallel_for(width, abut_grain(width, mesh->count, TASK_ELEMENTS), fit_volumes,
                          &(fitting){tree, points, mesh->arity, depth});
    }
}

void volumes_update(volume_tree *tree, const abut_model *mesh)
{
    const bool was_carried = tree->carried;
    tree->carried = take_carrier(tree, mesh->state);
    if (!tree->carried) {
        take_world(tree, mesh);
        abut_tree_update(&tree->layout, mesh->boxes, mesh->count);
    } else if (!was_carried) {
        lay_out_in_frame(tree, mesh);
    }
    if (!tree->carried || !was_carried)
        fit_all(tree, mesh);
    tree->margin = overhang(mesh) + ROUNDING * tree->reach;
}
