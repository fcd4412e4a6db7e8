/* Recursive coordinate bisection (Berger and Bokhari 1987), by Zoltan. */
#include "ranks.h"

/* NOLINTBEGIN(readability-non-const-parameter): Zoltan fixes the signatures */
static int count_points(void *data, int *status)
{
    *status = ZOLTAN_OK;
    return (int)((const ranks *)data)->point_count;
}

static int count_axes(void *data, int *status)
{
    (void)data;
    *status = ZOLTAN_OK;
    return 3;
}

/* A point's global id is its rank and its index. */
static void list_points(void *data, int id_size, int index_size, ZOLTAN_ID_PTR ids, ZOLTAN_ID_PTR indices,
                        int weight_count, float *weights, int *status)
{
    (void)id_size, (void)index_size, (void)weight_count;
    const ranks *self = data;
    for (size_t k = 0; k < self->point_count; k++) {
        ids[2 * k] = (ZOLTAN_ID_TYPE)self->rank;
        ids[2 * k + 1] = indices[k] = (ZOLTAN_ID_TYPE)k;
        weights[k] = (float)self->points[k].weight;
    }
    *status = ZOLTAN_OK;
}

static void get_coordinates(void *data, int id_size, int index_size, int count, ZOLTAN_ID_PTR ids,
                            ZOLTAN_ID_PTR indices, int axes, double *coords, int *status)
{
    (void)id_size, (void)index_size, (void)ids, (void)axes;
    for (size_t k = 0; k < (size_t)count; k++)
        memcpy(coords + 3 * k, &((const ranks *)data)->points[indices[k]].x, sizeof(abut_vec3));
    *status = ZOLTAN_OK;
}
/* NOLINTEND(readability-non-const-parameter) */

void regions_start(ranks *self)
{
    /* Only the cuts are wanted. Each splits its points across the longest side of their bounding box. */
    static const char *const settings[][2] = {
        {"DEBUG_LEVEL", "0"}, {"LB_METHOD", "RCB"},    {"NUM_GID_ENTRIES", "2"}, {"RETURN_LISTS", "NONE"},
        {"KEEP_CUTS", "1"},   {"REMAP", "0"},          {"AVERAGE_CUTS", "1"},    {"RCB_RECOMPUTE_BOX", "1"},
        {"CHECK_GEOM", "0"},  {"OBJ_WEIGHT_DIM", "1"}, {"IMBALANCE_TOL", "1.01"}};
    float version = 0;
    ranks_require(self,
                  Zoltan_Initialize(0, NULL, &version) == ZOLTAN_OK && (self->regions = Zoltan_Create(self->comm)),
                  "start Zoltan");
    for (size_t k = 0; k < ABUT_COUNT(settings); k++)
        ranks_require(self, Zoltan_Set_Param(self->regions, settings[k][0], settings[k][1]) == ZOLTAN_OK,
                      "set up Zoltan");
    Zoltan_Set_Num_Obj_Fn(self->regions, count_points, self);
    Zoltan_Set_Obj_List_Fn(self->regions, list_points, self);
    Zoltan_Set_Num_Geom_Fn(self->regions, count_axes, self);
    Zoltan_Set_Geom_Multi_Fn(self->regions, get_coordinates, self);
}

void regions_partition(void *data, const abut_weighted *points, size_t count)
{
    ranks *self = data;
    self->points = points;
    self->point_count = count;
    int changed = 0, id_size = 0, index_size = 0;
    struct {
        int count, *ranks, *parts;
        ZOLTAN_ID_PTR ids, indices;
    } in = {0}, out = {0};
    const int status =
        Zoltan_LB_Partition(self->regions, &changed, &id_size, &index_size, &in.count, &in.ids, &in.indices, &in.ranks,
                            &in.parts, &out.count, &out.ids, &out.indices, &out.ranks, &out.parts);
    ranks_require(self, status == ZOLTAN_OK || status == ZOLTAN_WARN, "share out the grains");
}

uint32_t regions_rank_at(const void *data, abut_vec3 point)
{
    int rank = 0;
    Zoltan_LB_Point_Assign(((const ranks *)data)->regions, (double[]){point.x, point.y, point.z}, &rank);
    return (uint32_t)rank;
}
