/* A software renderer. The scene becomes props, a lens is aimed at them, and they are rasterised and shaded. */
#ifndef PLUGINS_IO_PICTURE_H
#define PLUGINS_IO_PICTURE_H

#include <abut/abut.h>
#include <abut/drawable.h>

/* A surface at each level of detail, the full one first. */
enum { LEVELS = 4 };
typedef struct likeness {
    abut_surface at[LEVELS];
} likeness;

typedef enum prop_kind { SOLID, SHEET, LINE, DOT } prop_kind;

/* One placed surface. All but sheets are closed. */
typedef struct prop {
    prop_kind kind;
    bool obstacle;
    bool in_the_way; /* it hides the bodies */
    const likeness *levels;
    abut_placement place;
    abut_vec3 colour;            /* linear */
    const abut_surface *surface; /* the level that is drawn */
    uint32_t first_face;         /* the number of its first triangle, among those of all props */
} prop;

/* Maps the world to a grid of samples, whose rows run downwards. */
typedef struct lens {
    abut_vec3 eye;
    abut_mat3 axes; /* right, down and forwards */
    bool perspective;
    double focal; /* samples for each metre, which with perspective is at a distance of 1 m */
    double near;  /* m: with perspective, what is nearer is cut away */
    uint32_t width, height;
} lens;

typedef struct stage {
    ABUT_ARRAY(prop) props;
    bool flat; /* all lies in z = 0 */
    abut_vec3 up;
    abut_vec3 centre; /* of what is framed */
    double radius;
    lens camera;
} stage;

/* For each sample of a lens, the nearest face: its nearness in the upper half and its number in the lower, or 0. */
typedef struct layer {
    lens through;
    uint64_t *samples;
} layer;

/* BODIES and SHADOWS give depths alone, and draw a crowd at the least detail. */
typedef enum selection { BODIES, OBSTACLES, OPAQUE, SHADOWS, GLASS } selection;

/* More props than this are a crowd. */
enum { MANY_PROPS = 5000 };

static inline abut_vec3 prop_point(const prop *item, abut_vec3 p)
{
    return abut_add(item->place.x, abut_rotate(item->place.q, abut_times(item->place.scale, p)));
}

static inline double prop_size(const prop *item)
{
    return abut_max_coordinate(item->place.scale);
}

static inline abut_vec3 lens_local(const lens *view, abut_vec3 p)
{
    return abut_apply_transposed(view->axes, abut_sub(p, view->eye));
}

/* From the lens's axes to column, row and nearness, which is linear across a face. */
static inline abut_vec3 lens_project(const lens *view, abut_vec3 p)
{
    const double shrink = view->perspective ? 1 / p.z : 1;
    return abut_vec(0.5 * view->width + view->focal * shrink * p.x, 0.5 * view->height + view->focal * shrink * p.y,
                    view->perspective ? shrink : -p.z);
}

/* props.c */
void stage_gather(stage *set, const abut_scene *scene);
/* Turns the props to glass, and adds the contacts: green where there is a gap, and red where an overlap. */
void stage_mark_gaps(stage *set, const abut_scene *scene);
/* Once the camera is aimed: gives lines and dots their thickness, and each prop its level of detail. */
void stage_dress(stage *set, uint32_t samples_per_pixel);
const prop *stage_prop_of(const stage *set, uint32_t face);

/* camera.c */
/* `angles` are the azimuth and the elevation in degrees, or NULL. */
void stage_aim(stage *set, const double *angles, uint32_t width, uint32_t height);
abut_mat3 axes_along(abut_vec3 forwards, abut_vec3 up);

/* raster.c */
layer layer_draw(const stage *set, const lens *through, selection which);
double sample_nearness(uint64_t sample);

/* shade.c */
/* Rows of red, green and blue bytes. */
uint8_t *render(const abut_scene *scene, const double *angles, uint32_t width, uint32_t height, bool gaps);

#endif
