/* The area of a wall that is a plane, between the other walls of a container. */
#include <abut/closest.h>
#include <abut/medium.h>
#include <abut/observer.h>

/* Planes at a smaller angle than this are parallel. */
#define PARALLEL 1e-9
/* The plane starts as a square this many times as wide as the furthest of the others is from it. */
#define FAR 1e3

enum { FIRST_CORNERS = 4 };

/* The points p, from the wall's own, with normal . p >= level. */
typedef struct half_space {
    abut_vec3 normal;
    double level;
} half_space;

typedef ABUT_ARRAY(half_space) half_spaces;

static half_spaces other_walls(const abut_scene *scene, abut_vec3 origin, abut_vec3 normal, bool *planar)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    half_spaces walls = {0};
    for (size_t m = 0; m < count; m++) {
        *planar |= models[m]->state->root->planar;
        for (uint32_t e = 0; models[m]->outwards && models[m]->active && e < models[m]->count; e++) {
            const abut_vec3 other = abut_plane_normal(models[m], e);
            ABUT_PUSH(walls, (half_space){other, abut_dot(other, abut_sub(abut_model_point(models[m], e, 0), origin))});
        }
    }
    for (uint32_t axis = 0; axis < (*planar ? 2U : 3U); axis++) {
        double low = 0, high = 0;
        if (!abut_scene_periodic(scene, axis, &low, &high))
            continue;
        ABUT_PUSH(walls, (half_space){abut_vec_from(axis, 1, 0, 0), low - abut_along(origin, axis)});
        ABUT_PUSH(walls, (half_space){abut_vec_from(axis, -1, 0, 0), abut_along(origin, axis) - high});
    }
    size_t kept = 0;
    for (size_t k = 0; k < walls.count; k++)
        if (abut_length(abut_cross(walls.at[k].normal, normal)) > PARALLEL)
            walls.at[kept++] = walls.at[k];
    walls.count = kept;
    return walls;
}

double abut_plane_area(const abut_model *model, uint32_t element)
{
    const size_t mark = abut_scratch_mark();
    const abut_vec3 normal = abut_plane_normal(model, element);
    bool planar = false;
    const half_spaces walls =
        other_walls(model->component->scene, abut_model_point(model, element, 0), normal, &planar);
    double far = 0;
    for (size_t k = 0; k < walls.count; k++)
        far = abut_max(far, FAR * fabs(walls.at[k].level));
    const abut_vec3 along = planar ? abut_unit(abut_vec(-normal.y, normal.x, 0)) : abut_perpendicular(normal),
                    across = abut_scale(planar ? 0.5 : far, abut_cross(normal, along));
    const size_t capacity = FIRST_CORNERS + walls.count;
    abut_vec3 *corners = ABUT_SCRATCH(abut_vec3, capacity), *before = ABUT_SCRATCH(abut_vec3, capacity);
    size_t count = FIRST_CORNERS;
    for (uint32_t k = 0; k < FIRST_CORNERS; k++)
        corners[k] = abut_madd(abut_scale(k == 0 || k == 3 ? far : -far, along), k < 2 ? 1 : -1, across);
    for (size_t k = 0; k < walls.count; k++) {
        memcpy(before, corners, count * sizeof *before);
        count = abut_polygon_cut(before, count, walls.at[k].normal, walls.at[k].level, corners, capacity);
    }
    double area = far > 0 ? 0 : HUGE_VAL;
    for (size_t k = 0; k < count; k++) {
        const abut_vec3 a = abut_sub(corners[k], corners[0]), b = abut_sub(corners[(k + 1) % count], corners[0]);
        area += hypot(abut_dot(corners[k], along), planar ? 0 : abut_dot(corners[k], abut_unit(across))) > far / 2
                    ? HUGE_VAL
                    : abut_length(abut_cross(a, b)) / 2;
    }
    abut_free(walls.at);
    abut_scratch_release(mark);
    return area;
}
