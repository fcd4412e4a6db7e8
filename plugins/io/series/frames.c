/* Builds the arrays of a frame of bodies, and of a frame of contacts. */
#include "series.h"

/* Solids are coarsened, as far as that can go, until they have no more triangles than this. */
enum { MAX_TRIANGLES = 1000000, FINEST = 12, COARSEST = 3 };

/* Whether a drawable is of spheres or circles, which are written as points with radii. */
static bool is_balls(const abut_drawable *src)
{
    return src->kind == ABUT_SOLIDS && src->model && src->count > 0 &&
           abut_model_is_ball(src->model, src->elements.at[0]);
}

/* NULL for a drawable that is made of its state's own points. */
static const abut_surface *surface_of(const bodies *shown, const abut_drawable *src)
{
    return (src->kind == ABUT_SOLIDS && !is_balls(src)) || src->kind == ABUT_RODS ? &shown->surfaces[src->surface]
                                                                                  : NULL;
}

static size_t points_of(const bodies *shown, const abut_drawable *src)
{
    const abut_surface *surface = surface_of(shown, src);
    if (src->covered || src->count == 0)
        return 0;
    return surface ? src->count * surface->points.count : is_balls(src) ? src->count : src->state->count;
}

/* The number of triangles in solids, summed over all ranks. */
static double solid_triangles(const bodies *shown)
{
    size_t corners = 0;
    for (const abut_drawable *src = shown->all.list.at; src < shown->all.list.at + shown->all.list.count; src++) {
        const abut_surface *surface = surface_of(shown, src);
        for (size_t item = 0; item < src->count && surface; item++)
            corners += abut_state_owns(src->state, src->points.at[item * src->arity]) * surface->triangles.count;
    }
    return abut_reduce_value(shown->scene, ABUT_SUM, (double)corners / 3);
}

typedef struct cells {
    abut_indices points, models, elements;
} cells;

static void add_cells(cells *list, const abut_drawable *src, const abut_surface *surface, size_t first_point)
{
    const size_t arity = surface ? 3 : src->arity, per_item = surface ? surface->triangles.count : arity;
    for (size_t item = 0; item < src->count; item++) {
        const uint32_t *points = surface ? surface->triangles.at : &src->points.at[item * arity];
        const size_t start = first_point + (surface ? item * surface->points.count : 0);
        for (size_t k = 0; k < per_item; k++)
            ABUT_PUSH(list->points, (uint32_t)(start + (is_balls(src) ? item : points[k])));
        for (size_t k = 0; k < per_item; k += arity) {
            ABUT_PUSH(list->models, src->model ? src->model->index : ABUT_NONE);
            ABUT_PUSH(list->elements, abut_state_global_index(src->state, src->elements.at[item]));
        }
    }
}

static void coarsen(bodies *shown)
{
    const abut_drawables *present = &shown->all;
    shown->surfaces = ABUT_NEW(abut_surface, present->surfaces.count);
    for (size_t k = 0; k < present->surfaces.count; k++)
        shown->surfaces[k] = shown->fineness > FINEST ? present->surfaces.at[k]
                                                      : abut_surface_coarsen(&present->surfaces.at[k], shown->fineness);
}

static void free_surfaces(bodies *shown)
{
    for (size_t k = 0; k < shown->all.surfaces.count; k++)
        if (shown->surfaces[k].points.at != shown->all.surfaces.at[k].points.at)
            abut_surface_free(&shown->surfaces[k]);
    abut_free(shown->surfaces);
}

void bodies_start(bodies *shown, const abut_scene *scene)
{
    *shown = (bodies){scene, abut_scene_drawables(scene), .fineness = FINEST + 1};
    for (coarsen(shown); shown->fineness > COARSEST && solid_triangles(shown) > MAX_TRIANGLES; coarsen(shown)) {
        free_surfaces(shown);
        shown->fineness--;
    }
}

/* VTK numbers the cells by kind: vertices, lines, polygons. */
static void lay_out(bodies *shown)
{
    const abut_drawables *present = &shown->present;
    cells list = {0};
    dataset_empty(&shown->shared);
    for (uint32_t arity = 1; arity <= 3; arity++) {
        shown->point_count = list.points.count = 0;
        for (size_t f = 0; f < present->list.count; f++) {
            const abut_drawable *src = &present->list.at[f];
            const abut_surface *surface = surface_of(shown, src);
            if (!src->covered && (surface ? 3 : src->arity) == arity)
                add_cells(&list, src, surface, shown->point_count);
            shown->point_count += points_of(shown, src);
        }
        dataset_cells(&shown->shared, list.points.at, list.points.count / arity, arity);
    }
    dataset_integers(&shown->shared, CELL_DATA, "model", list.models.at, list.models.count);
    dataset_integers(&shown->shared, CELL_DATA, "element", list.elements.at, list.elements.count);
    dataset_names(&shown->shared, shown->scene);
    abut_free(list.points.at);
    abut_free(list.models.at);
    abut_free(list.elements.at);
}

static void put(float *vectors, size_t k, abut_vec3 v)
{
    vectors[3 * k] = (float)v.x;
    vectors[3 * k + 1] = (float)v.y;
    vectors[3 * k + 2] = (float)v.z;
}

typedef struct samples {
    float *x, *velocity, *load;
    float *radius, *spin; /* zero but for balls */
    size_t count;
} samples;

static void add_sample(samples *out, abut_vec3 x, abut_vec3 velocity, double load)
{
    put(out->x, out->count, x);
    put(out->velocity, out->count, velocity);
    out->load[out->count++] = (float)load;
}

/* A rigid frame's points rotate with it, and a rod's move as its ends do. */
static void sample_solids(samples *out, const abut_drawable *src, const abut_surface *surface, const abut_vec3 *v,
                          const double *loads)
{
    const abut_state *state = src->state;
    for (size_t item = 0; item < src->count; item++) {
        const abut_placement place = abut_drawable_place(src, item);
        const uint32_t a = src->points.at[item * src->arity], b = src->points.at[(item + 1) * src->arity - 1];
        const abut_vec3 spin = state->rigid && a == b ? v[state->count + a] : abut_zero();
        for (size_t k = 0; k < surface->points.count; k++) {
            const abut_vec3 arm = abut_rotate(place.q, abut_times(place.scale, surface->points.at[k]));
            const uint32_t point = surface->points.at[k].y < 0 ? a : b;
            add_sample(out, abut_add(place.x, arm), abut_add(v[point], abut_cross(spin, arm)), loads[point]);
        }
    }
}

static void sample_balls(samples *out, const abut_drawable *src, const abut_vec3 *v, const double *loads)
{
    for (size_t item = 0; item < src->count; item++) {
        const uint32_t point = src->points.at[item];
        out->radius[out->count] = (float)abut_model_radius(src->model, src->elements.at[item]);
        put(out->spin, out->count, src->state->rigid ? v[src->state->count + point] : abut_zero());
        add_sample(out, src->state->x[point], v[point], loads[point]);
    }
}

static uint32_t group_of(const abut_state *root)
{
    return root->solver.system ? root->solver.system->index : root->solver.home ? root->solver.home->index : ABUT_NONE;
}

static bool may_lack_points(const abut_drawables *present)
{
    for (size_t s = 0; s < present->states.count; s++)
        if (present->states.at[s]->root->absent)
            return true;
    return false;
}

const abut_vec3 *velocities_of(const abut_state *state)
{
    if (!abut_is_mapped(state))
        return state->v;
    abut_vec3 *v = ABUT_SCRATCH_ZEROED(abut_vec3, abut_slots(state));
    abut_state_map_velocity(state, state->root->v, v);
    return v;
}

void bodies_frame(bodies *shown, dataset *frame)
{
    const size_t mark = abut_scratch_mark();
    if (abut_drawables_migrate(&shown->all)) {
        free_surfaces(shown);
        abut_drawables_free(&shown->all);
        shown->all = abut_scene_drawables(shown->scene);
        coarsen(shown);
    }
    shown->present = abut_drawables_present(&shown->all);
    if (shown->shared.arrays.count == 0 || may_lack_points(&shown->all))
        lay_out(shown);
    const size_t count = shown->point_count;
    samples out = {ABUT_SCRATCH(float, 3 * count), ABUT_SCRATCH(float, 3 * count), ABUT_SCRATCH(float, count),
                   ABUT_SCRATCH_ZEROED(float, count), ABUT_SCRATCH_ZEROED(float, 3 * count)};
    uint32_t *groups = ABUT_SCRATCH(uint32_t, count);
    double *loads = ABUT_SCRATCH(double, shown->present.point_count);
    abut_drawables_loads(shown->scene, &shown->present, loads);
    for (size_t f = 0; f < shown->present.list.count; f++) {
        const abut_drawable *src = &shown->present.list.at[f];
        const abut_state *state = src->state;
        const abut_surface *surface = surface_of(shown, src);
        if (points_of(shown, src) == 0)
            continue;
        const size_t first = out.count, inner = abut_scratch_mark();
        const abut_vec3 *v = velocities_of(state);
        if (surface)
            sample_solids(&out, src, surface, v, loads + src->first_point);
        else if (is_balls(src))
            sample_balls(&out, src, v, loads + src->first_point);
        for (size_t k = 0; k < state->count && !surface && !is_balls(src); k++) {
            const size_t point = abut_state_is_absent(state, k) ? src->points.at[0] : k; /* no cell uses it then */
            add_sample(&out, state->x[point], v[point], loads[src->first_point + point]);
        }
        for (size_t k = first; k < out.count; k++)
            groups[k] = group_of(state->root);
        abut_scratch_release(inner);
    }
    dataset_floats(frame, POINTS, "position", out.x, count, 3);
    dataset_floats(frame, POINT_DATA, "velocity", out.velocity, count, 3);
    dataset_floats(frame, POINT_DATA, "load", out.load, count, 1);
    dataset_floats(frame, POINT_DATA, "radius", out.radius, count, 1);
    dataset_floats(frame, POINT_DATA, "spin", out.spin, count, 3);
    dataset_integers(frame, POINT_DATA, "group", groups, count);
    abut_scratch_release(mark);
}

void contacts_frame(const abut_scene *scene, dataset *frame)
{
    static const char *const labels[] = {"model_a", "element_a", "model_b", "element_b"};
    const size_t mark = abut_scratch_mark();
    size_t all = 0, count = 0;
    const abut_contact *contacts = abut_scene_contacts(scene, &all);
    uint32_t *owned = ABUT_SCRATCH(uint32_t, all);
    for (uint32_t k = 0; k < all; k++)
        if (abut_contact_is_owned(&contacts[k]))
            owned[count++] = k;
    float *x = ABUT_SCRATCH(float, 10 * count), *normal = x + 3 * count, *force = x + 6 * count, *gap = x + 9 * count;
    uint32_t *numbers = ABUT_SCRATCH(uint32_t, 5 * count);
    for (size_t k = 0; k < count; k++) {
        const abut_contact *contact = &contacts[owned[k]];
        const uint32_t row[] = {contact->a->index, abut_model_global_index(contact->a, contact->i), contact->b->index,
                                abut_model_global_index(contact->b, contact->j), (uint32_t)k};
        put(x, k, abut_lerp(contact->on_a, contact->on_b, 0.5));
        put(normal, k, contact->normal);
        put(force, k, contact->force);
        gap[k] = (float)contact->gap;
        for (size_t column = 0; column < ABUT_COUNT(row); column++)
            numbers[column * count + k] = row[column];
    }
    dataset_floats(frame, POINTS, "position", x, count, 3);
    dataset_floats(frame, POINT_DATA, "normal", normal, count, 3);
    dataset_floats(frame, POINT_DATA, "force", force, count, 3);
    dataset_floats(frame, POINT_DATA, "gap", gap, count, 1);
    for (size_t column = 0; column < ABUT_COUNT(labels); column++)
        dataset_integers(frame, POINT_DATA, labels[column], numbers + column * count, count);
    dataset_cells(frame, numbers + 4 * count, count, 1);
    abut_scratch_release(mark);
}
