/* The elements of grains, with their volumes and surfaces as they lie at present. */
#include "probes.h"

/* A surface with more triangles than a grid of this many cells gives it is coarsened. */
enum { SURFACE_CELLS = 7 };

static bool is_balls(const abut_model *model)
{
    bool all = model->radius != NULL;
    for (uint32_t element = 0; element < model->count && all; element++)
        all = abut_model_is_ball(model, element);
    return all;
}

static void draw(pieces *self)
{
    abut_drawables_free(&self->figures);
    abut_free(self->enclosed);
    self->figures = abut_scene_drawables(self->grains.scene);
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
    if (abut_drawables_migrate(&self->figures))
        draw(self);
}

/* False if it is no grain at present. */
static bool begin_piece(const grains *all, const region *cell, const abut_model *model, uint32_t element, piece *one)
{
    const uint32_t grain = grain_of(all, model, element);
    *one = (piece){grain, model->state->root, grain - all->first_of[model->index], all->dimension, .cell = cell};
    return grain != ABUT_NONE && abut_state_owns(one->root, one->point);
}

static void shape_ball(piece *one, abut_vec3 centre, double radius)
{
    one->volume = ABUT_PI * radius * radius * (one->dimension == 2 ? 1 : 4 * radius / 3);
    for (uint32_t axis = 0; axis < 3; axis++) {
        one->bounds.low[axis] = abut_along(centre, axis) - radius;
        one->bounds.high[axis] = abut_along(centre, axis) + radius;
    }
}

static void shape_solid(piece *one, const pieces *self, const abut_drawable *figure, size_t item)
{
    const abut_model *model = figure->model;
    const abut_placement place = abut_drawable_place(figure, item);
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
        const abut_drawable *figure = &self->figures.list.at[f];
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
