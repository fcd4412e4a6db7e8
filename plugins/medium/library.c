/* The kinds of a stock whose grains share their shapes: polygons, polyhedra and clumps. They are spaced by mass as well
 * as by number, so that the few grains that hold most of a wide distribution's mass get some. */
#include "clump.h"
#include "stock.h"

enum { MAX_SIDES = 64, MAX_KINDS = 1000000 };

/* The least angle between two corners of a polyhedron, over that which would spread them evenly. */
#define CORNER_SPACING 0.6
/* Bounding radii are rounded up to this fraction of a size, so that a seed gives one medium on all machines. */
#define REACH_STEP 0x1p-12

static specimen specimen_of(const stock *self, uint32_t size_class)
{
    return sizes_at(&self->sizes, BY_BOTH, (size_class + 0.5) / self->kinds).grain;
}

static uint32_t draw_corners(const double sides[2], rng *random)
{
    return (uint32_t)sides[0] + rng_below(random, (size_t)(sides[1] - sides[0]) + 1);
}

static bool read_sides(const stock *self, const abut_component *owner, double sides[2])
{
    const int min = self->shape == POLYGON ? 3 : 4;
    if (!range_read(owner, "sides", sides))
        return false;
    if (sides[0] == 0) {
        sides[0] = self->shape == POLYGON ? 5 : 8;
        sides[1] = self->shape == POLYGON ? 8 : 14;
    }
    return (sides[0] >= min && sides[1] <= MAX_SIDES && sides[0] == floor(sides[0]) && sides[1] == floor(sides[1])) ||
           abut_error(owner, "sides", "sides counts a grain's corners; write whole numbers from %d to %d", min,
                      MAX_SIDES);
}

static bool make_polygons(stock *self, const abut_component *owner, rng *random)
{
    double sides[2] = {0, 0};
    if (!read_sides(self, owner, sides))
        return false;
    for (uint32_t k = 0; k < (uint32_t)self->kinds; k++) {
        const specimen from = specimen_of(self, k);
        const uint32_t corners = draw_corners(sides, random);
        const double elongation = ratio_at(self->elongations, from.elongation, rng_uniform(random, 0, 1));
        const double reach = outline_add(&self->points, random, corners, ball_measure(from.size / 2, true), elongation);
        ABUT_PUSH(self->corners, corners);
        ABUT_PUSH(self->library, (grain){from.size / 2, reach, .kind = k});
    }
    return true;
}

/* Appends random points on an ellipsoid, no two of them close, so that each is a corner of their hull. */
static void add_polyhedron(abut_reals *points, rng *random, uint32_t corners, abut_vec3 axes)
{
    abut_vec3 at[MAX_SIDES];
    double apart = CORNER_SPACING * sqrt(4 * ABUT_PI / corners);
    for (uint32_t k = 0; k < corners;) {
        at[k] = abut_rotate(rng_rotation(random), abut_vec(1, 0, 0));
        bool clear = true;
        for (uint32_t j = 0; j < k; j++)
            clear &= abut_distance(at[j], at[k]) > apart;
        apart *= clear ? 1 : 0.999;
        for (uint32_t axis = 0; axis < 3 && clear; axis++)
            ABUT_PUSH(*points, abut_along(abut_times(axes, at[k]), axis));
        k += clear;
    }
}

static bool make_polyhedra(stock *self, const abut_component *owner, rng *random)
{
    double sides[2] = {0, 0};
    if (!read_sides(self, owner, sides))
        return false;
    for (uint32_t k = 0; k < (uint32_t)self->kinds; k++) {
        const specimen from = specimen_of(self, k);
        const double length = ratio_at(self->elongations, from.elongation, rng_uniform(random, 0, 1)),
                     thickness = 1 / ratio_at(self->flatnesses, from.flatness, rng_uniform(random, 0, 1));
        ABUT_PUSH(self->corners, draw_corners(sides, random));
        add_polyhedron(&self->points, random, self->corners.at[k], abut_vec(length, 1, thickness));
    }
    return true;
}

static bool refuse_shaping(const abut_component *owner, const abut_component *model)
{
    static const char *const names[] = {"elongation", "flatness", "sides"};
    for (size_t k = 0; k < ABUT_COUNT(names); k++)
        if (abut_is_set(owner, names[k]))
            return abut_error(owner, names[k], "%s gives the grains their shapes; remove %s", abut_path(model),
                              names[k]);
    return true;
}

/* Each size gets every one of the model's templates. If it has none, each gets a random polyhedron of its own. */
static bool size_templates(stock *self, const abut_component *owner, const abut_component *model, rng *random)
{
    const abut_shape *shape = model->type->functions;
    abut_reals reaches = {0};
    if (!(shape ? shape->proportions(model, NULL, NULL, &reaches) : clump_proportions(model, &reaches)))
        return false;
    self->forms = reaches.count > 0 ? reaches.count : 1;
    if (reaches.count > 0 && !refuse_shaping(owner, model))
        return false;
    if (shape && reaches.count == 0 &&
        !(make_polyhedra(self, owner, random) &&
          shape->proportions(model, &(abut_points){(abut_vec3 *)(void *)self->points.at, self->points.count / 3},
                             &self->corners, &reaches)))
        return false;
    if (self->forms * (size_t)self->kinds > MAX_KINDS)
        return abut_error(owner, "kinds", "%d sizes of %zu templates are over %d kinds; lower kinds", self->kinds,
                          self->forms, MAX_KINDS);
    for (uint32_t k = 0; k < self->forms * (size_t)self->kinds && reaches.count > 0; k++) {
        const double size = specimen_of(self, k / (uint32_t)self->forms).size;
        const double reach = size / 2 * REACH_STEP * ceil(reaches.at[k % reaches.count] / REACH_STEP + 0.5);
        ABUT_PUSH(self->kind_sizes, size);
        ABUT_PUSH(self->library, (grain){size / 2, reach, .kind = k});
    }
    abut_free(reaches.at);
    return true;
}

bool library_make(stock *self, const abut_component *owner, const abut_component *model)
{
    rng random = rng_make((uint64_t)self->seed, UINT64_MAX);
    self->library.count = self->kind_sizes.count = 0;
    self->forms = 1;
    if (!(self->shape == POLYGON ? make_polygons(self, owner, &random) : size_templates(self, owner, model, &random)))
        return false;
    for (size_t k = 0; k < self->library.count; k++)
        self->max_reach = abut_max(self->max_reach, self->library.at[k].reach);
    return true;
}
