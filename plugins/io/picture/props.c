/* From a scene's figures to props. */
#include "picture.h"

enum { SIDES = 16, BANDS = 8 };

static const uint32_t cells_at[LEVELS] = {0, 8, 5, 3};

static likeness likeness_of(const abut_surface *surface, bool coarsen)
{
    likeness made = {{*surface}};
    for (size_t level = 1; level < LEVELS; level++)
        made.at[level] = coarsen ? abut_surface_coarsen(surface, cells_at[level]) : *surface;
    return made;
}

/* A unit ball, or a tube along y. */
static const likeness *stroke(bool tube)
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
    return abut_copy((likeness[]){likeness_of(&surface, !tube)}, 1, sizeof(likeness));
}

static double linear(uint32_t colour, uint32_t shift)
{
    return pow((colour >> shift & 255U) / 255.0, 2.2);
}

/* Each solid of a crowd gets a tint of its own. */
static abut_vec3 tinted(abut_vec3 colour, uint32_t point)
{
    const uint64_t dice = abut_hash(1, &point, sizeof point);
    const double light = 0.72 + 0.5 * (double)(dice >> 8U & 255U) / 255,
                 warmth = 0.3 * ((double)(dice >> 24U & 255U) / 255 - 0.5);
    return abut_times(colour, abut_vec(light * (1 + warmth), light, light * (1 - warmth)));
}

static void add_sheet(stage *set, const abut_drawable *figure, prop item)
{
    abut_surface surface = {0};
    item.kind = SHEET;
    item.place = (abut_placement){figure->state->x[figure->points.at[0]], abut_quat_identity()};
    for (size_t i = 0; i < figure->state->count; i++)
        ABUT_PUSH(surface.points,
                  abut_state_is_absent(figure->state, i) ? abut_zero() : abut_sub(figure->state->x[i], item.place.x));
    for (size_t k = 0; k < figure->points.count; k++)
        ABUT_PUSH(surface.triangles, figure->points.at[k]);
    item.place.scale = abut_surface_shade(&surface);
    item.levels = abut_copy((likeness[]){likeness_of(&surface, false)}, 1, sizeof(likeness));
    ABUT_PUSH(set->props, item);
}

static abut_placement place_line(abut_vec3 from, abut_vec3 to)
{
    abut_vec3 thin = abut_zero(), ends[] = {from, to};
    const abut_drawable rod = {ABUT_RODS, &(abut_state){.x = ends}, .arity = 2, .points = {(uint32_t[]){0, 1}},
                               .scales = {&thin}};
    return abut_drawable_place(&rod, 0);
}

static abut_placement place_of(const abut_drawable *figure, size_t k)
{
    if (figure->kind == ABUT_DOTS)
        return (abut_placement){figure->state->x[figure->points.at[k]], abut_quat_identity()};
    if (figure->kind != ABUT_LINES)
        return abut_drawable_place(figure, k);
    return place_line(figure->state->x[figure->points.at[2 * k]], figure->state->x[figure->points.at[2 * k + 1]]);
}

/* Frames carry shapes that turn in space, so they are never flat. */
static bool lies_flat(const abut_drawable *figure)
{
    bool flat = !(figure->state->rigid && figure->kind == ABUT_SOLIDS);
    for (size_t k = 0; k < figure->points.count && flat; k++)
        flat = fabs(figure->state->x[figure->points.at[k]].z) < 1e-12;
    return flat;
}

void stage_gather(stage *set, const abut_scene *scene)
{
    const abut_drawables all = abut_scene_drawables(scene), figures = abut_drawables_present(&all);
    const likeness *tube = stroke(true), *ball = stroke(false);
    likeness *shared = ABUT_NEW(likeness, figures.surfaces.count);
    for (size_t k = 0; k < figures.surfaces.count; k++)
        shared[k] = likeness_of(&figures.surfaces.at[k], true);
    abut_vec3 gravity = abut_scene_root(scene)->gravity;
    set->flat = true;
    for (size_t f = 0; f < figures.list.count; f++) {
        const abut_drawable *figure = &figures.list.at[f];
        if (figure->covered || figure->count == 0)
            continue;
        set->flat = set->flat && lies_flat(figure);
        gravity = abut_square(gravity) > 0 ? gravity : figure->state->component->node->gravity;
        const abut_vec3 colour =
            abut_vec(linear(figure->colour, 16), linear(figure->colour, 8), linear(figure->colour, 0));
        prop item = {figure->kind == ABUT_LINES  ? LINE
                     : figure->kind == ABUT_DOTS ? DOT
                                                 : SOLID,
                     figure->obstacle, .colour = colour};
        if (figure->kind == ABUT_TRIANGLES) {
            add_sheet(set, figure, item);
            continue;
        }
        item.levels = item.kind == LINE ? tube : item.kind == DOT ? ball : &shared[figure->surface];
        item.colour = abut_scale(item.kind == SOLID ? 1 : item.obstacle ? 0.3 : 0.7, colour);
        const bool crowd = figure->kind == ABUT_SOLIDS && !item.obstacle && figure->state->root->count > 1 &&
                           figure->model->arity == 1;
        for (size_t k = 0; k < figure->count; k++) {
            item.place = place_of(figure, k);
            item.colour = crowd ? tinted(colour, figure->points.at[k]) : item.colour;
            ABUT_PUSH(set->props, item);
        }
    }
    set->up = abut_unit_or(abut_neg(gravity), abut_vec(0, 1, 0));
    if (figures.planar)
        set->up = abut_unit_or(abut_vec(set->up.x, set->up.y, 0), abut_vec(0, 1, 0));
    set->flat = figures.planar || (set->flat && fabs(set->up.z) < 1e-9);
}

void stage_mark_gaps(stage *set, const abut_scene *scene)
{
    for (size_t k = 0; k < set->props.count; k++)
        set->props.at[k].in_the_way = true;
    const likeness *tube = stroke(true), *ball = stroke(false);
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(scene, &count);
    for (const abut_contact *own = contacts; own < contacts + count; own++) {
        const abut_vec3 colour = own->gap > 0 ? abut_vec(0, 0.12, 0.03) : abut_vec(0.6, 0, 0.02);
        ABUT_PUSH(set->props,
                  (prop){LINE, .levels = tube, .place = place_line(own->on_a, own->on_b), .colour = colour});
        for (uint32_t end = 0; end < 2; end++)
            ABUT_PUSH(set->props,
                      (prop){DOT, .levels = ball, .place = {end ? own->on_b : own->on_a, abut_quat_identity()},
                             .colour = colour});
    }
}

void stage_dress(stage *set, uint32_t samples_per_pixel)
{
    static const double least_pixels[LEVELS] = {12, 8, 5.5, 0};
    const lens *camera = &set->camera;
    const double pen = abut_max(0.6, camera->height / (650.0 * samples_per_pixel)); /* pixels */
    uint64_t faces = 0;
    for (size_t i = 0; i < set->props.count; i++) {
        prop *item = &set->props.at[i];
        const double depth = camera->perspective ? abut_max(lens_local(camera, item->place.x).z, camera->near) : 1;
        const double pixel = samples_per_pixel * depth / camera->focal; /* m */
        if (item->kind == LINE)
            item->place.scale = abut_vec(pen * pixel, abut_max(item->place.scale.y, 0.1 * pixel), pen * pixel);
        if (item->kind == DOT)
            item->place.scale = abut_scale(3 * pen * pixel, abut_vec(1, 1, 1));
        size_t level = 0;
        while (prop_size(item) < least_pixels[level] * pixel)
            level++;
        item->surface = &item->levels->at[level];
        item->first_face = (uint32_t)faces;
        faces += item->surface->triangles.count / 3;
        if (faces > UINT32_MAX)
            abut_out_of_memory();
    }
}

const prop *stage_prop_of(const stage *set, uint32_t face)
{
    const prop *first = set->props.at;
    for (size_t count = set->props.count; count > 1; count -= count / 2)
        first += first[count / 2].first_face <= face ? count / 2 : 0;
    return first;
}
