/* The elements of grains, with their volumes and their surfaces at the current pose. */
#include "probes.h"

/* Fine surfaces are coarsened by vertex clustering, on a grid with this many cells along each axis. */
enum { SURFACE_CELLS = 7 };

static bool is_balls(const abut_model *model)
{
    bool all = model->radius != NULL;
    for (uint32_t element = 0; element < model->count && all; element++)
        all = abut_model_is_ball(model, element);
    return all;
}

static void make_surfaces(pieces *self)
{
    abut_drawables_free(&self->drawables);
    abut_free(self->enclosed);
    self->drawables = abut_scene_drawables(self->grains.scene);
    self->enclosed = ABUT_NEW(double, self->drawables.surfaces.count);
    for (size_t s = 0; s < self->drawables.surfaces.count; s++) {
        abut_surface *surface = &self->drawables.surfaces.at[s];
        self->enclosed[s] = abut_surface_bulk(surface).volume;
        const abut_surface coarse =
            self->grains.dimension == 3 ? abut_surface_coarsen(surface, SURFACE_CELLS) : *surface;
        if (coarse.points.at != surface->points.at)
            abut_surface_free(surface);
        *surface = coarse;
    }
}

static uint64_t key_of(const abut_model *model, uint32_t element)
{
    return (uint64_t)model->index << 32U | element;
}

static void note_overlap(void *data, const abut_model *model, uint32_t element, abut_bulk shared)
{
    pieces *self = data;
    abut_hash_map_add(&self->overlap_of, key_of(model, element), (uint32_t)self->overlaps.count);
    ABUT_PUSH(self->overlaps, shared.volume);
}

static void find_overlaps(pieces *self)
{
    const grains *all = &self->grains;
    const abut_model **models = ABUT_SCRATCH(const abut_model *, all->models.count);
    uint32_t *roots = ABUT_SCRATCH(uint32_t, all->models.count);
    for (size_t m = 0; m < all->models.count; m++)
        roots[m] = all->first_of[all->models.at[m]->index];
    const abut_buckets sorted = abut_buckets_make(roots, all->models.count, all->count + 1);
    for (size_t m = 0; m < all->models.count; m++)
        models[m] = all->models.at[sorted.members[m]];
    abut_hash_map_free(&self->overlap_of);
    self->overlaps.count = 0;
    for (const batch *from = all->batches.at; from < all->batches.at + all->batches.count; from++) {
        const uint32_t *start = &sorted.start[from->first];
        abut_models_shared(models + start[0], start[1] - start[0], note_overlap, self);
    }
}

static void visit_piece(const pieces *self, piece *elem, uint64_t key, piece_visitor *visit, void *data)
{
    const uint32_t found = abut_hash_map_get(&self->overlap_of, key);
    elem->volume = abut_max(elem->volume - (found == ABUT_NONE ? 0 : self->overlaps.at[found]), 0);
    periodic_visit(elem, visit, data);
}

bool pieces_find(pieces *self, const abut_component *probe)
{
    if (!grains_find(&self->grains, probe))
        return false;
    bool balls = true;
    for (size_t m = 0; m < self->grains.models.count; m++)
        balls &= is_balls(self->grains.models.at[m]);
    if (!balls)
        make_surfaces(self);
    find_overlaps(self);
    return true;
}

void pieces_update(pieces *self)
{
    if (abut_drawables_migrate(&self->drawables))
        make_surfaces(self);
    bool migrates = false;
    for (size_t b = 0; b < self->grains.batches.count; b++)
        migrates |= self->grains.batches.at[b].root->ranks.global_index != NULL;
    if (migrates && self->grains.models.count > self->grains.batches.count)
        find_overlaps(self);
}

/* Starts the piece of an element. Returns false unless the element belongs to a present grain of this rank. */
static bool begin_piece(const grains *all, const region *cell, const abut_model *model, uint32_t element, piece *elem)
{
    const uint32_t grain = grain_of(all, model, element);
    *elem = (piece){grain, model->state->root, grain - all->first_of[model->index], all->dimension, .cell = cell};
    return grain != ABUT_NONE && abut_state_owns(elem->root, elem->point);
}

static void shape_ball(piece *elem, abut_vec3 centre, double radius)
{
    elem->volume = ABUT_PI * radius * radius * (elem->dimension == 2 ? 1 : 4 * radius / 3);
    for (uint32_t axis = 0; axis < 3; axis++) {
        elem->bounds.low[axis] = abut_along(centre, axis) - radius;
        elem->bounds.high[axis] = abut_along(centre, axis) + radius;
    }
}

static void shape_solid(piece *elem, const pieces *self, const abut_drawable *drawable, size_t item)
{
    const abut_model *model = drawable->model;
    const abut_placement place = abut_drawable_place(drawable, item);
    const abut_surface *surface = elem->surface = &self->drawables.surfaces.at[drawable->surface];
    abut_vec3 *corners = ABUT_SCRATCH(abut_vec3, surface->points.count);
    elem->corners = corners;
    elem->bounds = (region){{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
    for (size_t k = 0; k < surface->points.count; k++) {
        corners[k] = abut_add(place.x, abut_rotate(place.q, abut_times(place.scale, surface->points.at[k])));
        for (uint32_t axis = 0; axis < 3; axis++) {
            elem->bounds.low[axis] = abut_min(elem->bounds.low[axis], abut_along(corners[k], axis));
            elem->bounds.high[axis] = abut_max(elem->bounds.high[axis], abut_along(corners[k], axis));
        }
    }
    elem->enclosed = abut_bulk_within(corners, surface->triangles.at, surface->triangles.count / 3).volume;
    elem->volume = model->shape->bulk
                       ? model->shape->bulk(model, drawable->elements.at[item]).volume
                       : self->enclosed[drawable->surface] * place.scale.x * place.scale.y * place.scale.z;
    if (elem->dimension == 2 && !(model->shape->planar && model->shape->bulk))
        elem->volume /= 2 * place.scale.z;
}

void pieces_visit(const pieces *self, piece_visitor *visit, void *data)
{
    const grains *all = &self->grains;
    const region cell = periodic_cell(all->scene);
    piece elem;
    for (size_t m = 0; m < all->models.count; m++) {
        const abut_model *model = all->models.at[m];
        const size_t count = is_balls(model) ? model->count : 0;
        for (uint32_t element = 0; element < count; element++)
            if (begin_piece(all, &cell, model, element, &elem)) {
                shape_ball(&elem, abut_model_point(model, element, 0), abut_model_radius(model, element));
                visit_piece(self, &elem, key_of(model, element), visit, data);
            }
    }
    for (size_t f = 0; f < self->drawables.list.count; f++) {
        const abut_drawable *drawable = &self->drawables.list.at[f];
        const size_t count = drawable->model && !is_balls(drawable->model) ? drawable->count : 0;
        for (size_t item = 0; item < count; item++)
            if (begin_piece(all, &cell, drawable->model, drawable->elements.at[item], &elem)) {
                const size_t mark = abut_scratch_mark();
                shape_solid(&elem, self, drawable, item);
                visit_piece(self, &elem, key_of(drawable->model, drawable->elements.at[item]), visit, data);
                abut_scratch_release(mark);
            }
    }
}
