/* A software renderer. The scene becomes mesh instances, a camera is aimed at them, and they are rasterised and shaded.
 */
#pragma once

#include <abut/abut.h>

/* A surface at each level of detail, the full one first. */
enum { LEVELS = 4 };
typedef struct lod_set {
    abut_surface at[LEVELS];
} lod_set;

typedef enum instance_kind { SOLID, SHEET, LINE, DOT } instance_kind;

/* One placed surface. Every kind but SHEET is closed. */
typedef struct instance {
    instance_kind kind;
    bool obstacle;
    bool occludes; /* hides the bodies, and so is drawn as glass */
    const lod_set *levels;
    abut_placement place;
    abut_vec3 colour;            /* linear */
    const abut_surface *surface; /* the level that is drawn */
    uint32_t first_face;         /* index of its first triangle among those of all instances */
} instance;

/* Projects the world onto a grid of samples, whose rows run downwards. */
typedef struct viewport {
    abut_vec3 eye;
    abut_mat3 axes; /* right, down and forwards */
    bool perspective;
    double focal; /* samples per metre; with perspective, at a distance of 1 m */
    double near;  /* m: the near clipping plane, with perspective */
    uint32_t width, height;
} viewport;

typedef struct stage {
    ABUT_ARRAY(instance) instances;
    bool flat; /* everything lies in z = 0 */
    abut_vec3 up;
    abut_vec3 centre; /* with `radius`, the sphere around what is framed */
    double radius;
    viewport camera;
} stage;

/* A z-buffer. Each sample holds the nearest face's nearness in its upper 32 bits and index in its lower, or is 0. */
typedef struct zbuffer {
    viewport through;
    uint64_t *samples;
} zbuffer;

/* Which instances to draw. BODIES and SHADOWS need only depth, so they draw a crowd at the coarsest level. */
typedef enum selection { BODIES, OBSTACLES, OPAQUE, SHADOWS, GLASS } selection;

/* More instances than this are a crowd. */
enum { MANY_INSTANCES = 5000 };

static inline abut_vec3 world_point(const instance *item, abut_vec3 p)
{
    return abut_add(item->place.x, abut_rotate(item->place.q, abut_times(item->place.scale, p)));
}

static inline double instance_size(const instance *item)
{
    return abut_max_coordinate(item->place.scale);
}

static inline abut_vec3 to_view(const viewport *view, abut_vec3 p)
{
    return abut_apply_transposed(view->axes, abut_sub(p, view->eye));
}

/* From view axes to column, row and nearness: 1/z or -z, which is linear across a face on the screen. */
static inline abut_vec3 project(const viewport *view, abut_vec3 p)
{
    const double shrink = view->perspective ? 1 / p.z : 1;
    return abut_vec(0.5 * view->width + view->focal * shrink * p.x, 0.5 * view->height + view->focal * shrink * p.y,
                    view->perspective ? shrink : -p.z);
}

/* instances.c */
void stage_gather(stage *set, const abut_scene *scene);
/* Makes all instances glass, and adds the contacts: green where there is a gap, and red where an overlap. */
void stage_mark_gaps(stage *set, const abut_scene *scene);
/* Call once the camera is aimed. Gives lines and dots their thickness, and each instance its level of detail. */
void stage_set_detail(stage *set, uint32_t samples_per_pixel);
const instance *stage_instance_of(const stage *set, uint32_t face);

/* camera.c */
/* `angles` are the azimuth and the elevation in degrees, or NULL. */
void stage_aim(stage *set, const double *angles, uint32_t width, uint32_t height);
abut_mat3 axes_along(abut_vec3 forwards, abut_vec3 up);

/* raster.c */
zbuffer rasterise(const stage *set, const viewport *through, selection which);
double sample_nearness(uint64_t sample);

/* shade.c */
/* Returns rows of RGB bytes, which the caller frees. */
uint8_t *render(const abut_scene *scene, const double *angles, uint32_t width, uint32_t height, bool gaps);
