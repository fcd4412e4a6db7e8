/* Shades the z-buffer. A face is shaded once in each pixel, and weighted by the samples that it covers. */
#include "picture.h"

enum { MAX_SAMPLES = 9, TAPS = 24, PEELS = 3, PREVIEW_SCALE = 6 };

/* Obstacles turn to glass while they hide more than this share of the bodies. */
#define HIDDEN 0.2

/* A shadow map (Williams 1978), filtered over a disc (Reeves, Salesin and Cook 1987). */
typedef struct shadow_map {
    zbuffer map;
    double blur; /* samples */
} shadow_map;

typedef struct shade_job {
    stage set;
    zbuffer opaque, glass; /* `glass.samples` may be NULL */
    double tint;           /* how much of its own colour the glass shows */
    shadow_map sun, sky;
    abut_vec3 taps[TAPS];
    uint32_t width, height, grid; /* in pixels; and the samples along a pixel's side */
    uint8_t *bytes;
} shade_job;

/* Marks the obstacles that hide the bodies, by depth peeling at low resolution. True if there are any. */
static bool mark_occluders(stage *set)
{
    viewport preview = set->camera;
    preview.width = preview.width / PREVIEW_SCALE + 1;
    preview.height = preview.height / PREVIEW_SCALE + 1;
    preview.focal /= PREVIEW_SCALE;
    const zbuffer bodies = rasterise(set, &preview, BODIES);
    bool any = false;
    for (size_t peel = 0; peel < PEELS; peel++) {
        const zbuffer obstacles = rasterise(set, &preview, OBSTACLES);
        double *hides = ABUT_NEW(double, set->instances.count), shown = 0, hidden = 0;
        for (size_t k = 0; k < (size_t)preview.width * preview.height; k++) {
            shown += bodies.samples[k] != 0;
            if (bodies.samples[k] && obstacles.samples[k] > bodies.samples[k]) {
                hides[stage_instance_of(set, (uint32_t)obstacles.samples[k]) - set->instances.at]++;
                hidden++;
            }
        }
        for (size_t i = 0; i < set->instances.count && hidden > HIDDEN * shown; i++)
            if (hides[i] > 0.05 * hidden)
                any = set->instances.at[i].occludes = true;
        abut_free(obstacles.samples);
        abut_free(hides);
    }
    abut_free(bodies.samples);
    return any;
}

static shadow_map shadow_make(const stage *set, abut_vec3 towards, uint32_t side, double blur)
{
    const viewport through = {set->centre, axes_along(abut_neg(abut_unit(towards)), set->camera.axes.x),
                              .focal = side / (3.6 * set->radius), .width = side, .height = side};
    return (shadow_map){rasterise(set, &through, SHADOWS), blur * side};
}

/* The fraction of a light that reaches a point. Taps are compared with the tangent plane; shadows fade at the rim. */
static double visibility(const shade_job *job, const shadow_map *light, abut_vec3 p, abut_vec3 normal)
{
    const viewport *view = &light->map.through;
    const abut_vec3 at = project(view, to_view(view, abut_madd(p, 1.5 / view->focal, normal)));
    const abut_vec3 n = abut_apply_transposed(view->axes, normal);
    const double half = view->width / 2.0, rim = abut_max(fabs(at.x - half), fabs(at.y - half)) + light->blur + 1;
    if (!(rim < half))
        return 1;
    const double slope = 1 / (abut_min(n.z, -0.15) * view->focal), bias = (1 + 0.25 * light->blur) / view->focal;
    double dark = 0;
    for (size_t k = 0; k < TAPS; k++) {
        const abut_vec3 tap = abut_scale(light->blur, job->taps[k]);
        const uint64_t sample = light->map.samples[(size_t)(at.y + tap.y) * view->width + (size_t)(at.x + tap.x)];
        if (sample)
            dark += abut_clamp((sample_nearness(sample) - at.z - slope * (n.x * tap.x + n.y * tap.y)) / bias - 1, 0, 1);
    }
    return 1 - dark / TAPS * abut_min(1, 8 * (1 - rim / half));
}

static abut_vec3 lit(const shade_job *job, const instance *inst, abut_vec3 p, abut_vec3 normal, abut_vec3 ray)
{
    const abut_vec3 sun = abut_neg(job->sun.map.through.axes.z);
    const double facing = abut_max(0, abut_dot(normal, sun)), upwards = abut_dot(normal, job->set.up);
    const bool shadowed = !job->set.flat && inst->kind != LINE && inst->kind != DOT;
    const double direct = shadowed && facing > 0 ? visibility(job, &job->sun, p, normal) : 1;
    const double open = shadowed && upwards > 0 ? 1 - upwards * (1 - visibility(job, &job->sky, p, normal)) : 1;
    const double ambient = (0.34 + 0.14 * upwards) * (0.4 + 0.6 * open) + 0.2 * abut_max(0, -abut_dot(normal, ray));
    const double spec = pow(abut_max(0, abut_dot(normal, abut_unit(abut_sub(sun, ray)))), 48);
    const abut_vec3 rgb =
        abut_madd(abut_scale(ambient, abut_vec(0.95, 1, 1.08)), 0.8 * facing * direct, abut_vec(1.06, 1, 0.9));
    return abut_madd(abut_times(inst->colour, rgb), (inst->obstacle ? 0.03 : 0.25) * spec * direct, abut_vec(1, 1, 1));
}

/* The colour of a face where the ray through a sample meets it. */
static abut_vec3 colour_at(const shade_job *job, uint32_t face, size_t sample)
{
    const viewport *camera = &job->set.camera;
    const size_t row = sample / camera->width, column = sample % camera->width;
    const abut_vec3 aside =
        abut_apply(camera->axes, abut_vec(((double)column + 0.5 - 0.5 * camera->width) / camera->focal,
                                          ((double)row + 0.5 - 0.5 * camera->height) / camera->focal, 0));
    const abut_vec3 from = camera->perspective ? camera->eye : abut_add(camera->eye, aside),
                    ray = camera->perspective ? abut_unit(abut_add(camera->axes.z, aside)) : camera->axes.z;
    const instance *item = stage_instance_of(&job->set, face);
    const uint32_t *t = &item->surface->triangles.at[3 * (size_t)(face - item->first_face)];
    const abut_vec3 *x = item->surface->points.at, *n = item->surface->normals.at, scale = item->place.scale;
    const abut_vec3 a = world_point(item, x[t[0]]), u = abut_sub(world_point(item, x[t[1]]), a),
                    v = abut_sub(world_point(item, x[t[2]]), a), area = abut_cross(u, v);
    const abut_vec3 swept = abut_cross(abut_sub(from, a), ray);
    const double across = abut_dot(area, ray), wu = abut_clamp(-abut_dot(v, swept) / across, 0, 1),
                 wv = abut_clamp(abut_dot(u, swept) / across, 0, 1 - wu);
    const abut_vec3 blend = abut_madd(abut_madd(abut_scale(1 - wu - wv, n[t[0]]), wu, n[t[1]]), wv, n[t[2]]);
    const abut_vec3 normal =
        abut_unit(abut_rotate(item->place.q, abut_times(blend, abut_vec(1 / scale.x, 1 / scale.y, 1 / scale.z))));
    return lit(job, item, abut_madd(abut_madd(a, wu, u), wv, v), across > 0 ? abut_neg(normal) : normal, ray);
}

static abut_vec3 colour_of_pixel(const shade_job *job, size_t col, size_t row)
{
    const abut_vec3 sky = abut_lerp(abut_vec(0.78, 0.83, 0.9), abut_vec(0.94, 0.95, 0.96), (double)row / job->height);
    uint32_t faces[2 * MAX_SAMPLES];
    abut_vec3 colours[2 * MAX_SAMPLES], sum = abut_zero();
    size_t known = 0;
    const uint32_t count = job->grid * job->grid;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t s = (k + count / 2) % count; /* the middle one first */
        const size_t at = (row * job->grid + s / job->grid) * job->set.camera.width + col * job->grid + s % job->grid;
        const uint64_t behind = job->opaque.samples[at], pane = job->glass.samples ? job->glass.samples[at] : 0;
        const uint64_t layers[] = {behind, pane > behind ? pane : 0};
        abut_vec3 colour = sky;
        for (size_t depth = 0; depth < 2; depth++) {
            if (!layers[depth])
                continue;
            size_t slot = 0;
            while (slot < known && faces[slot] != (uint32_t)layers[depth])
                slot++;
            if (slot == known) {
                faces[known] = (uint32_t)layers[depth];
                colours[known++] = colour_at(job, (uint32_t)layers[depth], at);
            }
            colour = abut_lerp(colour, colours[slot], depth == 0 ? 1 : job->tint);
        }
        sum = abut_add(sum, colour);
    }
    return abut_scale(1.0 / count, sum);
}

static void shade_rows(void *data, size_t begin, size_t end)
{
    const shade_job *job = data;
    for (size_t row = begin; row < end; row++)
        for (size_t column = 0; column < job->width; column++) {
            const abut_vec3 colour = colour_of_pixel(job, column, row);
            for (uint32_t k = 0; k < 3; k++)
                job->bytes[3 * (row * job->width + column) + k] =
                    (uint8_t)lround(255 * pow(abut_clamp(abut_along(colour, k), 0, 1), 1 / 2.2));
        }
}

uint8_t *render(const abut_scene *scene, const double *angles, uint32_t width, uint32_t height, bool gaps)
{
    shade_job job = {.width = width,
                     .height = height,
                     .grid = width * height > 1500000 ? 2 : 3,
                     .bytes = ABUT_NEW(uint8_t, (size_t)3 * width * height)};
    stage *set = &job.set;
    stage_gather(set, scene);
    stage_aim(set, angles, width * job.grid, height * job.grid);
    if (gaps)
        stage_mark_gaps(set, scene);
    stage_set_detail(set, job.grid);
    job.tint = gaps ? 0.55 : 0.13;
    if (gaps || mark_occluders(set))
        job.glass = rasterise(set, &set->camera, GLASS);
    job.opaque = rasterise(set, &set->camera, OPAQUE);

    /* The sun stands high, over the camera's left shoulder. */
    const abut_vec3 aside = abut_apply(set->camera.axes, abut_vec(-0.65, 0, set->flat ? -1.5 : -0.5));
    const uint32_t side = width + height > 1000 ? 2048 : 1024;
    job.sun = shadow_make(set, abut_add(set->up, aside), side, 0.003);
    job.sky = shadow_make(set, set->up, 512, 0.022);
    for (size_t k = 0; k < TAPS; k++) {
        const double out = sqrt(((double)k + 0.5) / TAPS), around = ABUT_PI * (3 - sqrt(5)) * (double)k;
        job.taps[k] = abut_vec(out * cos(around), out * sin(around), 0);
    }
    abut_parallel_for(height, 8, shade_rows, &job);
    void *const buffers[] = {job.opaque.samples, job.glass.samples, job.sun.map.samples, job.sky.map.samples,
                             set->instances.at};
    for (size_t k = 0; k < ABUT_COUNT(buffers); k++)
        abut_free(buffers[k]);
    return job.bytes;
}
