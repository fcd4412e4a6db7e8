/* How much of a grain lies in a box. */
#include "probes.h"

/* A surface with more triangles than a grid of this many cells gives it is coarsened. */
enum { SURFACE_CELLS = 7 };
/* A triangle gains at most one corner from each of five cuts. */
enum { MOST_CORNERS = 8 };

bool region_read(region *box, const abut_component *probe, uint32_t dimension)
{
    const abut_reals *given = abut_field(probe, "box", ABUT_REALS);
    if (given->count != 6 && given->count != 2 * (size_t)dimension)
        return abut_error(probe, "box", "its box has %zu numbers; give %s of the lowest corner and then of the highest",
                          given->count, dimension == 2 ? "x y" : "x y z");
    *box = (region){{0, 0, -ABUT_FARTHEST}, {0, 0, ABUT_FARTHEST}};
    for (uint32_t axis = 0; axis < dimension; axis++) {
        box->low[axis] = given->at[axis];
        box->high[axis] = given->at[given->count / 2 + axis];
        if (!(box->low[axis] < box->high[axis] && box->high[axis] - box->low[axis] <= ABUT_FARTHEST))
            return abut_error(probe, "box",
                              "its box runs from %g to %g along %c; put the lowest corner first, and keep each side "
                              "above 0 and within %g",
                              box->low[axis], box->high[axis], "xyz"[axis], ABUT_FARTHEST);
    }
    return true;
}

double region_volume(const region *box, uint32_t dimension)
{
    double volume = 1;
    for (uint32_t axis = 0; axis < 3 && axis < dimension; axis++)
        volume *= abut_max(0, box->high[axis] - box->low[axis]);
    return volume;
}

static bool is_balls(const abut_model *model)
{
    bool all = model->radius != NULL;
    for (uint32_t element = 0; element < model->count && all; element++)
        all = abut_model_is_ball(model, element);
    return all;
}

static void draw(pieces *self)
{
    abut_figures_free(&self->figures);
    abut_free(self->enclosed);
    self->figures = abut_scene_figures(self->grains.scene);
    self->enclosed = ABUT_NEW(double, self->figures.surfaces.count);
    for (size_t s = 0; s < self->figures.surfaces.count; s++) {
        abut_surface *surface = &self->figures.surfaces.at[s];
        self->enclosed[s] = abut_surface_bulk(surface).volume;
        const abut_surface coarse =
            self->grains.dimension == 3 ? abut_surface_coarsen(surface, SURFACE_CELLS) : *surface;
        if (coarse.points.at != surface->points.at)
            abut_surface_free(surface);
        *surface = coarse;
    }
}

bool pieces_find(pieces *self, const abut_component *probe)
{
    if (!grains_find(&self->grains, probe))
        return false;
    bool balls = true;
    for (size_t m = 0; m < self->grains.models.count; m++)
        balls &= is_balls(self->grains.models.at[m]);
    if (!balls)
        draw(self);
    return true;
}

void pieces_update(pieces *self)
{
    if (abut_figures_are_passing(&self->figures))
        draw(self);
}

/* False if it is no grain at present. */
static bool begin_piece(const grains *all, const region *cell, const abut_model *model, uint32_t element, piece *one)
{
    const uint32_t grain = grain_of(all, model, element);
    *one = (piece){grain, model->state->root, grain - all->first_of[model->index], all->dimension, .cell = cell};
    return grain != ABUT_NONE && abut_state_keeps(one->root, one->point);
}

static void shape_ball(piece *one, abut_vec3 centre, double radius)
{
    one->volume = ABUT_PI * radius * radius * (one->dimension == 2 ? 1 : 4 * radius / 3);
    for (uint32_t axis = 0; axis < 3; axis++) {
        one->bounds.low[axis] = abut_along(centre, axis) - radius;
        one->bounds.high[axis] = abut_along(centre, axis) + radius;
    }
}

static void shape_solid(piece *one, const pieces *self, const abut_figure *figure, size_t item)
{
    const abut_model *model = figure->model;
    const abut_placement place = abut_figure_place(figure, item);
    const abut_surface *surface = one->surface = &self->figures.surfaces.at[figure->surface];
    abut_vec3 *corners = ABUT_SCRATCH(abut_vec3, surface->points.count);
    one->corners = corners;
    one->bounds = (region){{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
    for (size_t k = 0; k < surface->points.count; k++) {
        corners[k] = abut_add(place.x, abut_rotate(place.q, abut_times(place.scale, surface->points.at[k])));
        for (uint32_t axis = 0; axis < 3; axis++) {
            one->bounds.low[axis] = abut_min(one->bounds.low[axis], abut_along(corners[k], axis));
            one->bounds.high[axis] = abut_max(one->bounds.high[axis], abut_along(corners[k], axis));
        }
    }
    one->enclosed = abut_bulk_within(corners, surface->triangles.at, surface->triangles.count / 3).volume;
    one->volume = model->shape->bulk ? model->shape->bulk(model, figure->elements.at[item]).volume
                                     : self->enclosed[figure->surface] * place.scale.x * place.scale.y * place.scale.z;
    if (one->dimension == 2 && !(model->shape->planar && model->shape->bulk))
        one->volume /= 2 * place.scale.z;
}

void pieces_visit(const pieces *self, piece_visitor *visit, void *data)
{
    const grains *all = &self->grains;
    const region cell = periodic_cell(all->scene);
    piece one;
    for (size_t m = 0; m < all->models.count; m++) {
        const abut_model *model = all->models.at[m];
        const size_t count = is_balls(model) ? model->count : 0;
        for (uint32_t element = 0; element < count; element++)
            if (begin_piece(all, &cell, model, element, &one)) {
                shape_ball(&one, abut_model_point(model, element, 0), abut_model_radius(model, element));
                periodic_visit(&one, visit, data);
            }
    }
    for (size_t f = 0; f < self->figures.list.count; f++) {
        const abut_figure *figure = &self->figures.list.at[f];
        const size_t count = figure->model && !is_balls(figure->model) ? figure->count : 0;
        for (size_t item = 0; item < count; item++)
            if (begin_piece(all, &cell, figure->model, figure->elements.at[item], &one)) {
                const size_t mark = abut_scratch_mark();
                shape_solid(&one, self, figure, item);
                periodic_visit(&one, visit, data);
                abut_scratch_release(mark);
            }
    }
}

/* The share of a ball or a disc that lies below a plane, less a half. */
static double round_share(const piece *one, uint32_t axis, double level)
{
    const double low = one->bounds.low[axis], high = one->bounds.high[axis];
    const double t = abut_clamp((2 * level - low - high) / (high - low), -1, 1);
    return one->dimension == 2 ? (asin(t) + t * sqrt(1 - t * t)) / ABUT_PI : t * (3 - t * t) / 4;
}

typedef struct polygon {
    abut_vec3 at[MOST_CORNERS];
    uint32_t count;
} polygon;

/* Keeps the part on the side of the level that `sign` points to. */
static void cut(polygon *face, uint32_t axis, double level, double sign)
{
    const polygon whole = *face;
    face->count = 0;
    for (uint32_t k = 0; k < whole.count; k++) {
        const abut_vec3 a = whole.at[k], b = whole.at[k + 1 < whole.count ? k + 1 : 0];
        const double from = sign * (abut_along(a, axis) - level), to = sign * (abut_along(b, axis) - level);
        if (from >= 0 && face->count < MOST_CORNERS)
            face->at[face->count++] = a;
        if (from * to < 0 && face->count < MOST_CORNERS)
            face->at[face->count++] = abut_lerp(a, b, from / (from - to));
    }
}

/* The signed volume between a face and the plane x = level, where the face lies beyond that. */
static double column_over(polygon face, double level)
{
    cut(&face, 0, level, 1);
    double volume = 0;
    for (uint32_t k = 2; k < face.count; k++) {
        const abut_vec3 a = face.at[0], b = face.at[k - 1], c = face.at[k];
        volume += abut_cross(abut_sub(b, a), abut_sub(c, a)).x * (a.x + b.x + c.x - 3 * level) / 6;
    }
    return volume;
}

/* By the divergence theorem, on the faces that are left within the box's extent along y and z. */
static double solid_share(const piece *one, const region *box)
{
    const abut_indices *triangles = &one->surface->triangles;
    const double from = abut_max(box->low[0], one->bounds.low[0]);
    double volume = 0;
    for (const uint32_t *t = triangles->at; t < triangles->at + triangles->count; t += 3) {
        polygon face = {.count = 3};
        for (uint32_t k = 0; k < 3; k++)
            face.at[k] = abut_add(one->corners[t[k]], abut_vec(one->shift[0], one->shift[1], one->shift[2]));
        for (uint32_t axis = 1; axis < one->dimension; axis++) {
            if (box->low[axis] > one->bounds.low[axis])
                cut(&face, axis, box->low[axis], 1);
            if (box->high[axis] < one->bounds.high[axis])
                cut(&face, axis, box->high[axis], -1);
        }
        if (face.count > 2)
            volume += column_over(face, from) - column_over(face, box->high[0]);
    }
    return one->enclosed > 0 ? abut_min(1, fabs(volume) / one->enclosed) : 0;
}

static double share_within(const piece *one, const region *box)
{
    double share = 1;
    bool straddles = false;
    for (uint32_t axis = 0; axis < one->dimension; axis++) {
        if (one->bounds.high[axis] <= box->low[axis] || one->bounds.low[axis] >= box->high[axis])
            return 0;
        if (one->bounds.low[axis] >= box->low[axis] && one->bounds.high[axis] <= box->high[axis])
            continue;
        straddles = true;
        if (!one->surface)
            share *= round_share(one, axis, box->high[axis]) - round_share(one, axis, box->low[axis]);
    }
    return straddles && one->surface ? solid_share(one, box) : share;
}

double piece_share(const piece *one, const region *box)
{
    region common;
    for (uint32_t axis = 0; axis < 3; axis++) {
        common.low[axis] = abut_max(box->low[axis], one->cell->low[axis]);
        common.high[axis] = abut_min(box->high[axis], one->cell->high[axis]);
    }
    return region_volume(&common, one->dimension) > 0 ? share_within(one, &common) : 0;
}
