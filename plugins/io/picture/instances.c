/* Converts a scene's drawables to mesh instances. */
#include "picture.h"

enum { SIDES = 16, BANDS = 8 };

static const uint32_t cells_at[LEVELS] = {0, 8, 5, 3};

static lod_set make_lods(const abut_surface *surface, bool coarsen)
{
    lod_set result = {{*surface}};
    for (size_t level = 1; level < LEVELS; level++)
        result.at[level] = coarsen ? abut_surface_coarsen(surface, cells_at[level]) : *surface;
    return result;
}

/* A unit ball, or a tube along y. */
static const lod_set *unit_mesh(bool tube)
{
    abut_surface surface = {0};
    const uint32_t bands = tube ? 1 : BANDS, sides = tube ? SIDES / 2 : SIDES;
    for (uint32_t k = 0; k < (bands + 1) * sides; k++) {
        const uint32_t band = k / sides, next = band * sides + (k + 1) % sides;
        const double around = 2 * ABUT_PI * (k % sides) / sides, down = ABUT_PI * band / bands;
        const double girth = tube ? 1 : sin(down);
        const abut_vec3 p = abut_vec(girth * cos(around), cos(down), girth * sin(around));
        ABUT_PUSH(surface.points, p);
        ABUT_PUSH(surface.normals, tube ? abut_vec(p.x, 0, p.z) : p);
        const uint32_t corners[] = {k, next, next + sides, k, next + sides, k + sides};
        for (size_t c = 0; c < ABUT_COUNT(corners) && band < bands; c++)
            ABUT_PUSH(surface.triangles, corners[c]);
    }
    return abut_copy((lod_set[]){make_lods(&surface, !tube)}, 1, sizeof(lod_set));
}

static double linear(uint32_t colour, uint32_t shift)
{
    return pow((colour >> shift & 255U) / 255.0, 2.2);
}

/* Each solid of a crowd gets a tint of its own. */
static abut_vec3 tinted(abut_vec3 colour, uint32_t point)
{
    const uint64_t hash = abut_hash(1, &point, sizeof point);
    const double light = 0.72 + 0.5 * (double)(hash >> 8U & 255U) / 255,
                 warmth = 0.3 * ((double)(hash >> 24U & 255U) / 255 - 0.5);
    return abut_times(colour, abut_vec(light * (1 + warmth), light, light * (1 - warmth)));
}

static void add_sheet(stage *set, const abut_drawable *src, instance item)
{
    abut_surface surface = {0};
    item.kind = SHEET;
    item.place = (abut_placement){src->state->x[src->points.at[0]], abut_quat_identity()};
    for (size_t i = 0; i < src->state->count; i++)
        ABUT_PUSH(surface.points,
                  abut_state_is_absent(src->state, i) ? abut_zero() : abut_sub(src->state->x[i], item.place.x));
    for (size_t k = 0; k < src->points.count; k++)
        ABUT_PUSH(surface.triangles, src->points.at[k]);
    item.place.scale = abut_surface_shade(&surface);
    item.levels = abut_copy((lod_set[]){make_lods(&surface, false)}, 1, sizeof(lod_set));
    ABUT_PUSH(set->instances, item);
}

static abut_placement place_line(abut_vec3 from, abut_vec3 to)
{
    abut_vec3 thin = abut_zero(), ends[] = {from, to};
    const abut_drawable rod = {ABUT_RODS, &(abut_state){.x = ends}, .arity = 2, .points = {(uint32_t[]){0, 1}},
                               .scales = {&thin}};
    return abut_drawable_place(&rod, 0);
}

static abut_placement place_of(const abut_drawable *src, size_t k)
{
    if (src->kind == ABUT_DOTS)
        return (abut_placement){src->state->x[src->points.at[k]], abut_quat_identity()};
    if (src->kind != ABUT_LINES)
        return abut_drawable_place(src, k);
    return place_line(src->state->x[src->points.at[2 * k]], src->state->x[src->points.at[2 * k + 1]]);
}

/* Solids on rigid frames rotate in space, so they never count as flat. */
static bool lies_flat(const abut_drawable *src)
{
    bool flat = !(src->state->rigid && src->kind == ABUT_SOLIDS);
    for (size_t k = 0; k < src->points.count && flat; k++)
        flat = fabs(src->state->x[src->points.at[k]].z) < 1e-12;
    return flat;
}

void stage_gather(stage *set, const abut_scene *scene)
{
    const abut_drawables all = abut_scene_drawables(scene), drawables = abut_drawables_present(&all);
    const lod_set *tube = unit_mesh(true), *ball = unit_mesh(false);
    lod_set *shared = ABUT_NEW(lod_set, drawables.surfaces.count);
    for (size_t k = 0; k < drawables.surfaces.count; k++)
        shared[k] = make_lods(&drawables.surfaces.at[k], true);
    abut_vec3 gravity = abut_scene_root(scene)->gravity;
    set->flat = true;
    for (size_t f = 0; f < drawables.list.count; f++) {
        const abut_drawable *src = &drawables.list.at[f];
        if (src->covered || src->count == 0)
            continue;
        set->flat = set->flat && lies_flat(src);
        gravity = abut_square(gravity) > 0 ? gravity : src->state->component->node->gravity;
        const abut_vec3 colour = abut_vec(linear(src->colour, 16), linear(src->colour, 8), linear(src->colour, 0));
        const instance_kind kind = src->kind == ABUT_LINES ? LINE : src->kind == ABUT_DOTS ? DOT : SOLID;
        instance item = {kind, src->obstacle, .colour = colour};
        if (src->kind == ABUT_TRIANGLES) {
            add_sheet(set, src, item);
            continue;
        }
        item.levels = item.kind == LINE ? tube : item.kind == DOT ? ball : &shared[src->surface];
        item.colour = abut_scale(item.kind == SOLID ? 1 : item.obstacle ? 0.3 : 0.7, colour);
        const bool crowd =
            src->kind == ABUT_SOLIDS && !item.obstacle && src->state->root->count > 1 && src->model->arity == 1;
        for (size_t k = 0; k < src->count; k++) {
            item.place = place_of(src, k);
            item.colour = crowd ? tinted(colour, src->points.at[k]) : item.colour;
            ABUT_PUSH(set->instances, item);
        }
    }
    set->up = abut_unit_or(abut_neg(gravity), abut_vec(0, 1, 0));
    if (drawables.planar)
        set->up = abut_unit_or(abut_vec(set->up.x, set->up.y, 0), abut_vec(0, 1, 0));
    set->flat = drawables.planar || (set->flat && fabs(set->up.z) < 1e-9);
}

void stage_mark_gaps(stage *set, const abut_scene *scene)
{
    for (size_t k = 0; k < set->instances.count; k++)
        set->instances.at[k].occludes = true;
    const lod_set *tube = unit_mesh(true), *ball = unit_mesh(false);
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(scene, &count);
    for (const abut_contact *contact = contacts; contact < contacts + count; contact++) {
        const abut_vec3 colour = contact->gap > 0 ? abut_vec(0, 0.12, 0.03) : abut_vec(0.6, 0, 0.02);
        ABUT_PUSH(set->instances, (instance){LINE, .levels = tube, .place = place_line(contact->on_a, contact->on_b),
                                             .colour = colour});
        for (uint32_t end = 0; end < 2; end++) {
            const abut_placement dot = {end ? contact->on_b : contact->on_a, abut_quat_identity()};
            ABUT_PUSH(set->instances, (instance){DOT, .levels = ball, .place = dot, .colour = colour});
        }
    }
}

void stage_set_detail(stage *set, uint32_t samples_per_pixel)
{
    static const double min_pixels[LEVELS] = {12, 8, 5.5, 0};
    const viewport *camera = &set->camera;
    const double pen = abut_max(0.6, camera->height / (650.0 * samples_per_pixel)); /* pixels */
    uint64_t faces = 0;
    for (size_t i = 0; i < set->instances.count; i++) {
        instance *item = &set->instances.at[i];
        const double depth = camera->perspective ? abut_max(to_view(camera, item->place.x).z, camera->near) : 1;
        const double pixel = samples_per_pixel * depth / camera->focal; /* m */
        if (item->kind == LINE)
            item->place.scale = abut_vec(pen * pixel, abut_max(item->place.scale.y, 0.1 * pixel), pen * pixel);
        if (item->kind == DOT)
            item->place.scale = abut_scale(3 * pen * pixel, abut_vec(1, 1, 1));
        size_t level = 0;
        while (instance_size(item) < min_pixels[level] * pixel)
            level++;
        item->surface = &item->levels->at[level];
        item->first_face = (uint32_t)faces;
        faces += item->surface->triangles.count / 3;
        if (faces > UINT32_MAX)
            abut_out_of_memory();
    }
}

const instance *stage_instance_of(const stage *set, uint32_t face)
{
    const instance *first = set->instances.at;
    for (size_t count = set->instances.count; count > 1; count -= count / 2)
        first += first[count / 2].first_face <= face ? count / 2 : 0;
    return first;
}
