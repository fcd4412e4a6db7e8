/* The z-buffer rasteriser. Samples are updated by atomic maximum, so any worker may draw any instance in any order. */
#include "picture.h"

#define SIGN 0x80000000U

typedef struct raster_job {
    const stage *set;
    zbuffer *target;
    selection which;
} raster_job;

/* Packs a sample. The float's bits are remapped so that integer order matches its order. */
static uint64_t sample_of(double nearness, uint32_t face)
{
    const float value = (float)abut_clamp(nearness, -1e38, 1e38);
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (uint64_t)(bits & SIGN ? ~bits : bits | SIGN) << 32U | face;
}

double sample_nearness(uint64_t sample)
{
    const uint32_t upper = (uint32_t)(sample >> 32U), bits = upper & SIGN ? upper & ~SIGN : ~upper;
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return (double)value;
}

/* The first of `count` samples whose middle lies beyond x. */
static uint32_t first_after(double x, uint32_t count)
{
    return (uint32_t)abut_clamp(x + 0.5, 0, count);
}

/* Both faces of an edge call this with its upper end first, so no sample slips between them. */
static double crossing(abut_vec3 upper, abut_vec3 lower, double y)
{
    return upper.x + (lower.x - upper.x) * (y - upper.y) / (lower.y - upper.y);
}

static void order(abut_vec3 *upper, abut_vec3 *lower)
{
    const abut_vec3 a = *upper, b = *lower;
    *upper = a.y <= b.y ? a : b;
    *lower = a.y <= b.y ? b : a;
}

static void fill(const zbuffer *target, abut_vec3 a, abut_vec3 b, abut_vec3 c, uint32_t face, bool closed)
{
    const abut_vec3 normal = abut_cross(abut_sub(b, a), abut_sub(c, a));
    if (!(normal.z < 0 || (normal.z > 0 && !closed)))
        return;
    order(&a, &b);
    order(&b, &c);
    order(&a, &b);
    const uint32_t width = target->through.width, last = first_after(c.y, target->through.height);
    const double per_column = -normal.x / normal.z, per_row = -normal.y / normal.z;
    for (uint32_t row = first_after(a.y, target->through.height); row < last; row++) {
        const double y = row + 0.5, one = crossing(a, c, y), other = y <= b.y ? crossing(a, b, y) : crossing(b, c, y);
        const double start = a.z + per_row * (y - a.y) + per_column * (0.5 - a.x);
        const uint32_t end = first_after(abut_max(one, other), width);
        for (uint32_t col = first_after(abut_min(one, other), width); col < end; col++) {
            uint64_t *at = &target->samples[(size_t)row * width + col], old_z = __atomic_load_n(at, __ATOMIC_RELAXED);
            const uint64_t new_z = sample_of(start + per_column * col, face);
            while (new_z > old_z &&
                   !__atomic_compare_exchange_n(at, &old_z, new_z, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                continue;
        }
    }
}

/* Draws the part of a face that lies beyond the near plane. */
static void fill_clipped(const zbuffer *target, const abut_vec3 corners[3], uint32_t face, bool closed)
{
    const viewport *view = &target->through;
    abut_vec3 kept[4];
    const size_t count = abut_polygon_cut(corners, 3, abut_vec(0, 0, 1), view->near, kept, ABUT_COUNT(kept));
    for (size_t k = 0; k < count; k++)
        kept[k] = project(view, kept[k]);
    for (size_t k = 2; k < count; k++)
        fill(target, kept[0], kept[k - 1], kept[k], face, closed);
}

/* Of an occluding sheet, only the faces whose planes separate the camera from the subject are glass. */
static bool is_glass(const stage *set, const instance *item, const uint32_t *corners)
{
    if (!item->occludes || item->kind != SHEET)
        return item->occludes;
    const abut_vec3 *x = item->surface->points.at, a = world_point(item, x[corners[0]]);
    const abut_vec3 normal =
        abut_cross(abut_sub(world_point(item, x[corners[1]]), a), abut_sub(world_point(item, x[corners[2]]), a));
    return abut_dot(normal, abut_sub(set->camera.eye, a)) * abut_dot(normal, abut_sub(set->centre, a)) < 0;
}

static void draw_instance(const raster_job *job, const instance *item)
{
    const viewport *view = &job->target->through;
    const bool coarse = (job->which == BODIES || job->which == SHADOWS) && job->set->instances.count > MANY_INSTANCES &&
                        item->surface != item->levels->at;
    const abut_surface *surface = coarse ? &item->levels->at[LEVELS - 1] : item->surface;
    const size_t mark = abut_scratch_mark();
    abut_vec3 *eye = ABUT_SCRATCH(abut_vec3, 2 * surface->points.count), *screen = eye + surface->points.count;
    const abut_mat3 rotation = abut_mat_mul(abut_mat_transpose(view->axes), abut_mat_rotation(item->place.q));
    const abut_vec3 origin = to_view(view, item->place.x);
    for (size_t k = 0; k < surface->points.count; k++) {
        eye[k] = abut_add(origin, abut_apply(rotation, abut_times(item->place.scale, surface->points.at[k])));
        screen[k] = project(view, eye[k]);
    }
    for (size_t k = 0; k < surface->triangles.count; k += 3) {
        const uint32_t *t = &surface->triangles.at[k], id = item->first_face + (uint32_t)(k / 3);
        if (is_glass(job->set, item, t) != (job->which == GLASS))
            continue;
        if (view->perspective && abut_min(eye[t[0]].z, abut_min(eye[t[1]].z, eye[t[2]].z)) < view->near)
            fill_clipped(job->target, (const abut_vec3[]){eye[t[0]], eye[t[1]], eye[t[2]]}, id, item->kind != SHEET);
        else
            fill(job->target, screen[t[0]], screen[t[1]], screen[t[2]], id, item->kind != SHEET);
    }
    abut_scratch_release(mark);
}

static void draw_instances(void *data, size_t begin, size_t end)
{
    const raster_job *job = data;
    for (const instance *item = job->set->instances.at + begin; item < job->set->instances.at + end; item++)
        if (job->which == OPAQUE || job->which == SHADOWS || item->obstacle == (job->which != BODIES))
            draw_instance(job, item);
}

zbuffer rasterise(const stage *set, const viewport *through, selection which)
{
    zbuffer result = {*through, ABUT_NEW(uint64_t, (size_t)through->width * through->height)};
    abut_parallel_for(set->instances.count, 1 + set->instances.count / 64, draw_instances,
                      &(raster_job){set, &result, which});
    return result;
}
