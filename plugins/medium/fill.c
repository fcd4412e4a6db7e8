/* GrainFill: fills a region with grains, and outputs their poses and shapes for the node's other components. */
#include "medium.h"
#include "packing.h"

typedef struct fill {
    region space;
    stock grains;
    int32_t count, spare;
    double capacity;
    share local;
    abut_layout layout;
    abut_reals position, radii, axes;
    abut_points extents;
    abut_indices outlines;
} fill;

static bool choose_layout(abut_component *component)
{
    fill *self = component->self;
    const abut_component *state = abut_find(component->node, ABUT_STATE_ID, ABUT_HERE);
    abut_layout of_state = {0};
    if (state && !abut_layout_written(state, &of_state))
        return abut_error(component, NULL, "%s has an unknown template; correct that", abut_path(state));
    self->layout = of_state;
    if (abut_written(component, "template") && !abut_layout_written(component, &self->layout))
        return abut_error(component, NULL, "there is no template '%s'; use Rigid3d, Vec3d, Rigid2d or Vec2d",
                          abut_written(component, "template"));
    return !state || (of_state.rigid == self->layout.rigid && of_state.planar == self->layout.planar) ||
           abut_error(component, NULL, "its template is not that of %s; give both the same", abut_path(state));
}

/* All rotations come from one random stream, so a rank also draws, and skips, those of other ranks' grains. */
static abut_quat draw_rotation(const fill *self, rng *random, double *angle)
{
    *angle = self->layout.rigid && self->layout.planar ? rng_uniform(random, -ABUT_PI, ABUT_PI) : 0;
    return self->layout.rigid && !self->layout.planar ? rng_rotation(random) : abut_quat_identity();
}

static void skip(const fill *self, rng *random, size_t count)
{
    double angle = 0;
    for (size_t k = 0; k < count; k++)
        draw_rotation(self, random, &angle);
}

static void emit(fill *self, rng *random, grain next, abut_vec3 at)
{
    double *pose = self->position.at + self->position.count, angle = 0;
    self->position.count += abut_pose_width(self->layout);
    const abut_layout layout = {self->layout.rigid && !self->layout.planar, self->layout.planar};
    const abut_quat q = draw_rotation(self, random, &angle);
    abut_pose_write(layout, &at, &q, 0, pose);
    if (self->layout.rigid && self->layout.planar)
        pose[2] = angle;
    ABUT_PUSH(self->radii, next.radius);
    if (self->grains.shape == BOX)
        ABUT_PUSH(self->extents, next.half);
    for (uint32_t k = 0; k < 3 && self->grains.shape == ELLIPSOID; k++)
        ABUT_PUSH(self->axes, abut_along(next.half, k));
    if (has_library(&self->grains))
        ABUT_PUSH(self->outlines, next.kind);
}

static abut_keyed *morton_order(const region *space, const abut_vec3 *places, size_t count)
{
    const cell_grid grid = cells_over(space, abut_distance(space->low, space->high) * 0x1p-20, count + 1);
    abut_keyed *order = ABUT_NEW(abut_keyed, count);
    for (uint32_t i = 0; i < count; i++) {
        order[i].first = i;
        for (uint32_t axis = 0; axis < 3; axis++)
            order[i].key |= abut_morton(cell_index(&grid, places[i], axis), axis);
    }
    abut_sort(order, count);
    return order;
}

static bool count_error(const abut_component *component, size_t fit)
{
    const fill *self = component->self;
    if (fit == 0)
        return abut_error(component, self->space.attribute,
                          "the region is too small for its grains: none fits, and the largest is %g across; enlarge "
                          "the %s, or make the grains smaller",
                          2 * self->grains.max_reach, self->space.attribute);
    return abut_error(component, "count",
                      "the region is too small for %d grains: %zu fit; enlarge the %s, or lower count", self->count,
                      fit, self->space.attribute);
}

static bool choose_count(const abut_component *component)
{
    fill *self = component->self;
    const double max = self->space.measure / self->grains.mean_ball;
    if (max + self->spare > ABUT_MAX_ELEMENTS)
        return abut_error(component, self->space.attribute,
                          "the region has room for about %.1g grains, and a state for %u; give a count, or check the "
                          "units of the sizes",
                          max / 2, ABUT_MAX_ELEMENTS);
    self->count = (int32_t)packing_capacity(component->scene, &self->space, &self->grains, ABUT_MAX_ELEMENTS);
    return self->count > 0 || count_error(component, 0);
}

static bool is_local(const fill *self, size_t number)
{
    return number >= self->local.from && number < self->local.to;
}

static bool emit_placed(const abut_component *component, rng *random)
{
    fill *self = component->self;
    const size_t count = (size_t)self->count;
    packing pack = {component->scene, &self->space, &self->grains, count, self->local.from, self->local.to};
    if (!packing_place(&pack))
        return count_error(component, packing_capacity(component->scene, &self->space, &self->grains, count - 1));
    skip(self, random, part_start(&pack, pack.first_part));
    for (size_t part = pack.first_part; part < pack.end_part; part++) {
        const abut_vec3 *places = part_places(&pack, part);
        abut_keyed *order = morton_order(&self->space, places, part_size(&pack, part));
        for (size_t k = 0; k < part_size(&pack, part); k++)
            if (is_local(self, part_start(&pack, part) + k))
                emit(self, random, part_grain(&pack, part, order[k].first),
                     region_to_world(&self->space, places[order[k].first]));
            else
                skip(self, random, 1);
        abut_free(order);
    }
    abut_free(pack.places);
    return true;
}

/* Outputs the spare grains, shuffled in size and parked anywhere in the region's bounding box. */
static void emit_spares(fill *self, rng *random)
{
    const size_t count = (size_t)self->spare;
    const uint32_t *order = rng_permutation(random, count);
    for (size_t k = 0; k < count; k++) {
        const abut_vec3 at = region_to_world(&self->space, rng_in_box(random, self->space.low, self->space.high));
        if (is_local(self, (size_t)self->count + k))
            emit(self, random, stock_grain(&self->grains, order[k], count), at);
        else
            skip(self, random, 1);
    }
}

/* Pads the outputs to the state's capacity. Vacant points need some shape, so they repeat the first grain. */
static void pad_outputs(fill *self)
{
    abut_reals *const lists[] = {&self->position, &self->radii, &self->axes};
    const size_t given = self->local.to - self->local.from;
    for (size_t k = 0; k < ABUT_COUNT(lists); k++)
        for (size_t width = lists[k]->count / given, n = 0; lists[k]->count < width * self->local.points; n++)
            ABUT_PUSH(*lists[k], lists[k]->at[n % width]);
    while (self->extents.count > 0 && self->extents.count < self->local.points)
        ABUT_PUSH(self->extents, self->extents.at[0]);
    while (self->outlines.count > 0 && self->outlines.count < self->local.points)
        ABUT_PUSH(self->outlines, self->outlines.at[0]);
}

static bool init(abut_component *component)
{
    fill *self = component->self;
    self->position.count = self->radii.count = self->axes.count = self->extents.count = self->outlines.count = 0;
    self->grains.points.count = self->grains.corners.count = 0;
    const bool counted = abut_is_set(component, "count"), places = !counted || self->count > 0;
    if (!choose_layout(component))
        return false;
    const bool ready[] = {(!places && !region_is_given(&self->space)) ||
                              region_start(&self->space, component, self->layout.planar),
                          stock_start(&self->grains, component, self->layout)};
    if (!ready[0] || !ready[1] || (!counted && !choose_count(component)))
        return false;
    const uint32_t total = (uint32_t)self->count + (uint32_t)self->spare;
    if (total == 0 || total > ABUT_MAX_ELEMENTS)
        return abut_error(component, "count", "count and spare make %u grains; ask for 1 to %u", total,
                          ABUT_MAX_ELEMENTS);
    if (!abut_count_against_limit(component, "count", "points that size and count ask for", total, ABUT_MAX_ELEMENTS))
        return false;
    self->local = share_choose(component, total, self->capacity,
                               self->grains.max_reach / stock_grain(&self->grains, 0, 1).radius);
    ABUT_RESERVE(self->position, self->local.points * abut_pose_width(self->layout));
    rng random = rng_make((uint64_t)self->grains.seed, 0);
    if (places && !emit_placed(component, &random))
        return false;
    if (self->local.to > (size_t)self->count)
        emit_spares(self, &random);
    pad_outputs(self);
    return true;
}

static void check_sizes_used(const abut_component *component)
{
    static const char *const sizes_of_models[] = {"listRadius",    "radius", "extents",
                                                  "defaultExtent", "points", "radii"};
    const abut_component *model = model_to_size(component->node, ABUT_HERE);
    const bool scales = model && shape_of_model(model) == SIZED;
    bool sized = !model || shape_of_model(model) == AS_MODEL ||
                 (scales && (((const fill *)component->self)->grains.shape != SIZED || abut_is_set(model, "sizes")));
    for (size_t k = 0; k < ABUT_COUNT(sizes_of_models) && !sized && !scales; k++)
        sized = abut_is_set(model, sizes_of_models[k]);
    if (!sized)
        abut_error(model, NULL, "it does not take the sizes of the grains; give it src=\"@%s\"", component->name);
}

/* Frees the outputs, which all links have read by now, and marks spare and vacant points as absent. */
static bool finish(abut_component *component)
{
    fill *self = component->self;
    check_sizes_used(component);
    abut_free(self->position.at);
    abut_free(self->radii.at);
    abut_free(self->axes.at);
    abut_free(self->extents.at);
    abut_free(self->outlines.at);
    self->position = self->radii = self->axes = (abut_reals){0};
    self->extents = (abut_points){0};
    self->outlines = (abut_indices){0};
    const bool distributed = self->local.points < (size_t)self->count + (size_t)self->spare;
    if (self->spare == 0 && !distributed)
        return true;
    abut_state *state = abut_state_need(component, NULL);
    if (!state)
        return false;
    if (abut_is_mapped(state) || state->count != self->local.points)
        return abut_error(component, "spare", "%s does not hold these grains; give it src=\"@%s\", and no mapping",
                          abut_path(state->component), component->name);
    for (size_t i = 0; i < state->count; i++)
        if (self->local.from + i >= (size_t)self->count || !is_local(self, self->local.from + i))
            abut_state_set_absent(state, i, true);
    return true;
}

#define OUTPUT (ABUT_RESULT | ABUT_SHARED)

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(region_attributes, fill, space),
    {"count", ABUT_FIELD(fill, count), NULL, NULL, "Of the grains in the region; by default as many as fit",
     .flags = ABUT_NOT_NEGATIVE, .max = ABUT_MAX_ELEMENTS},
    {"spare", ABUT_FIELD(fill, spare), "0", NULL, "Further grains that start absent, for a GrainSource",
     .flags = ABUT_NOT_NEGATIVE, .max = ABUT_MAX_ELEMENTS},
    {"room", ABUT_FIELD(fill, capacity), "0", NULL,
     "On several ranks, the part of the grains that each has room for, ghosts included; 0 for a little over its share",
     .flags = ABUT_NOT_NEGATIVE, .max = 1},
    ABUT_INCLUDE(stock_attributes, fill, grains),
    {"position", ABUT_FIELD(fill, position), NULL, "m", "The pose of each grain", .flags = ABUT_EACH | OUTPUT},
    {"listRadius", ABUT_FIELD(fill, radii), NULL, "m", "Half the size of each grain", .flags = ABUT_EACH | OUTPUT},
    {"extents", ABUT_FIELD(fill, extents), NULL, "m", "The three half sizes of each box", .flags = ABUT_EACH | OUTPUT},
    {"radii", ABUT_FIELD(fill, axes), NULL, "m", "The three of each ellipsoid", .flags = ABUT_EACH | OUTPUT},
    {"points", ABUT_FIELD(fill, grains.points), NULL, "m", "The corners of all the polygons or polyhedra",
     .flags = OUTPUT},
    {"corners", ABUT_FIELD(fill, grains.corners), NULL, NULL, "How many of those each has", .flags = OUTPUT},
    {"sizes", ABUT_FIELD(fill, grains.kind_sizes), NULL, "m", "Of each kind of polyhedron or clump", .flags = OUTPUT},
    {"outlines", ABUT_FIELD(fill, outlines), NULL, NULL, "The kind of each polygon, polyhedron or clump",
     .flags = ABUT_EACH | OUTPUT},
    {0},
};

const abut_component_type fill_type = {
    .name = "GrainFill",
    .help = "Fills a region with grains of given statistics, for a state and a collision model that name it as src",
    .self_size = sizeof(fill),
    .attributes = attributes,
    .init = init,
    .finish = finish,
    .flags = ABUT_TEAMWORK,
};
