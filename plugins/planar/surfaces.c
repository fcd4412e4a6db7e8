/* Triangle meshes that draw circles and polygons as thin tiles. */
#include "planar.h"

enum { RIM = 48 };

/* Half a tile's thickness, and the width of the ridge that shows a circle's rotation, as fractions of its size. */
#define THICKNESS 0.02
#define RIDGE 0.18

/* Corner k has the points 2k in front and 2k + 1 behind. */
static void add_corner(abut_surface *surface, vec2 at, double half, uint32_t k, uint32_t next)
{
    ABUT_PUSH(surface->points, abut_vec(at[0], at[1], half));
    ABUT_PUSH(surface->points, abut_vec(at[0], at[1], -half));
    abut_surface_add(surface, 2 * k, 2 * k + 1, 2 * next);
    abut_surface_add(surface, 2 * next, 2 * k + 1, 2 * next + 1);
}

static void add_faces(abut_surface *surface, uint32_t a, uint32_t b, uint32_t c)
{
    abut_surface_add(surface, 2 * a, 2 * b, 2 * c);
    abut_surface_add(surface, 2 * a + 1, 2 * c + 1, 2 * b + 1);
}

void circle_surface(const abut_model *model, uint32_t element, abut_surface *surface)
{
    const double radius = model->radius[element];
    for (uint32_t k = 0; k < RIM; k++) {
        const double angle = 2 * ABUT_PI * k / RIM;
        add_corner(surface, radius * (vec2){cos(angle), sin(angle)}, THICKNESS * radius, k, (k + 1) % RIM);
        if (k >= 2)
            add_faces(surface, 0, k - 1, k);
    }
    if (!model->state->rigid)
        return;
    /* The ridge's slopes are steep, so that they are shaded differently from the face. */
    const abut_vec3 ridge[] = {{0, -RIDGE, THICKNESS}, {0.95, 0, THICKNESS}, {0, RIDGE, THICKNESS}, {0, 0, 5 * RIDGE}};
    for (size_t k = 0; k < ABUT_COUNT(ridge); k++)
        ABUT_PUSH(surface->points, abut_scale(radius, ridge[k]));
    for (uint32_t k = 0; k < 3; k++)
        abut_surface_add(surface, 2 * RIM + k, 2 * RIM + (k + 1) % 3, 2 * RIM + 3);
}

/* Only a concave corner can lie in a triangle of three corners in a row. */
static bool is_ear(const outline *shape, uint32_t a, uint32_t b, uint32_t c, const bool *cut, uint32_t *sides)
{
    const vec2 p = shape->corners[a].at, q = shape->corners[b].at, r = shape->corners[c].at;
    if (cross(q - p, r - q) <= 0)
        return false;
    const rect around = rect_between(vec2_min(vec2_min(p, q), r), vec2_max(vec2_max(p, q), r));
    for (uint32_t k = shape->convex ? 0 : outline_sides_in(shape, around, sides); k-- > 0;) {
        const uint32_t i = sides[k];
        const vec2 x = shape->corners[i].at;
        if (!shape->corners[i].convex && !cut[i] && i != a && i != b && i != c && cross(q - p, x - p) >= 0 &&
            cross(r - q, x - q) >= 0 && cross(p - r, x - r) >= 0)
            return false;
    }
    return true;
}

/* Ear clipping (Meisters 1975). */
void polygon_surface(const abut_model *model, uint32_t element, abut_surface *surface)
{
    const outline *shape = outline_of(model, element);
    const size_t mark = abut_scratch_mark();
    uint32_t *next = ABUT_SCRATCH(uint32_t, shape->count), *sides = ABUT_SCRATCH(uint32_t, shape->count);
    bool *cut = ABUT_SCRATCH_ZEROED(bool, shape->count);
    for (uint32_t k = 0; k < shape->count; k++) {
        next[k] = after(shape, k);
        add_corner(surface, shape->corners[k].at, THICKNESS * abut_min(shape->bounds.half[0], shape->bounds.half[1]), k,
                   next[k]);
    }
    for (uint32_t a = 0, remaining = shape->count, tries = 0; remaining >= 3 && tries++ < remaining; a = next[a]) {
        const uint32_t b = next[a], c = next[b];
        if (is_ear(shape, a, b, c, cut, sides)) {
            add_faces(surface, a, b, c);
            next[a] = c;
            cut[b] = true;
            remaining--;
            tries = 0;
        }
    }
    abut_scratch_release(mark);
}
