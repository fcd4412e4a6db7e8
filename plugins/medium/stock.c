/* Generates single grains from a size distribution and ranges of shape. */
#include "stock.h"
#include "medium.h"

enum { SAMPLE = 4096 };

const abut_attribute stock_attributes[] = {
    ABUT_INCLUDE(size_attributes, stock, sizes),
    {"shape", ABUT_FIELD(stock, shape), "model", NULL,
     "Of the grains; by default that of the node's collision model. In the plane a sphere is a circle",
     .choices = GRAIN_SHAPES},
    {"elongation", ABUT_FIELD(stock, elongation), NULL, NULL,
     "Length over width of a grain, or its inverse: one value or a range. By default the "
     "file's, or 1",
     .flags = ABUT_POSITIVE},
    {"flatness", ABUT_FIELD(stock, flatness), NULL, NULL,
     "The same for width over thickness of a box, an ellipsoid or a polyhedron", .flags = ABUT_POSITIVE},
    {"sides", ABUT_FIELD(stock, sides), NULL, NULL,
     "The number of corners: one value or a range. By default 5 8 for a polygon, and 8 14 for a polyhedron"},
    {"kinds", ABUT_FIELD(stock, kinds), "256", NULL,
     "How many different polygons or polyhedra there are, or sizes of each template", .flags = ABUT_POSITIVE,
     .max = 1000000},
    {"seed", ABUT_FIELD(stock, seed), "1", NULL, "Each gives another medium"},
    {0},
};

grain_shape shape_of_model(const abut_component *model)
{
    if (model->type == &clump_type || ((const abut_shape *)model->type->functions)->proportions)
        return SIZED;
    const char *name = ((const abut_shape *)model->type->functions)->name;
    return abut_word_among(abut_word_of(name), "Sphere Circle") ? SPHERE
           : strcmp(name, "Polygon") == 0                       ? POLYGON
           : strcmp(name, "Ellipsoid") == 0                     ? ELLIPSOID
           : abut_field(model, "extents", ABUT_POINTS)          ? BOX
                                                                : AS_MODEL;
}

const abut_component *model_to_size(const abut_node *node, abut_search search)
{
    for (size_t k = 0; k < node->components.count; k++)
        if (node->components.at[k]->type == &clump_type)
            return node->components.at[k];
    return abut_find(node, ABUT_SHAPE_ID, search);
}

static bool choose_shape(stock *self, const abut_component *owner, const abut_component *model, abut_layout layout)
{
    if (self->shape == AS_MODEL)
        self->shape = model ? shape_of_model(model) : SPHERE;
    if (self->shape == AS_MODEL)
        return abut_error(owner, NULL,
                          "it cannot size the elements of a %s; write shape=\"sphere\", with the diameter of the ball "
                          "that holds one",
                          model->type->name);
    if (self->shape != SPHERE && self->shape != SIZED && (!layout.rigid || layout.planar != (self->shape == POLYGON)))
        return abut_error(owner, "shape", "%s; change the template, or the shape",
                          self->shape == BOX         ? "boxes need Rigid3d"
                          : self->shape == ELLIPSOID ? "ellipsoids need Rigid3d"
                                                     : "polygons need Rigid2d");
    const struct {
        const char *name;
        bool applies;
    } settings[] = {{"elongation", self->shape != SPHERE},
                    {"flatness", self->shape != SPHERE && self->shape != POLYGON},
                    {"sides", has_library(self)},
                    {"kinds", has_library(self)}};
    for (size_t k = 0; k < ABUT_COUNT(settings); k++)
        if (!settings[k].applies && abut_is_set(owner, settings[k].name))
            return abut_error(owner, settings[k].name,
                              "grains of this shape have no %s; remove it, or choose another collision model",
                              settings[k].name);
    return true;
}

/* Reads a range of aspect ratios, inverting one that lies below 1. Leaves zeros if the scene gives none. */
static bool read_ratios(const abut_component *owner, const char *attribute, double range[2])
{
    if (!range_read(owner, attribute, range))
        return false;
    if (range[0] > 0 && range[1] <= 1) {
        const double min = 1 / range[1];
        range[1] = 1 / range[0];
        range[0] = min;
    }
    return range[0] == 0 || (range[0] >= 1 && range[1] <= MAX_RATIO) ||
           abut_error(owner, attribute, "%s is the longer axis over the shorter; keep it between 1 and %d", attribute,
                      MAX_RATIO);
}

/* A sphere, box or ellipsoid. `longer` and `flatter`, from 0 to 1, select within the ranges of aspect ratio. */
static grain solid_grain(const stock *self, specimen from, double longer, double flatter)
{
    grain solid = {from.size / 2, from.size / 2};
    if (self->shape != SPHERE) {
        const double length = ratio_at(self->elongations, from.elongation, longer);
        const double thickness = 1 / ratio_at(self->flatnesses, from.flatness, flatter);
        solid.half =
            abut_scale(solid.radius * portable_cube_root((self->shape == BOX ? ABUT_PI / 6 : 1) / (length * thickness)),
                       abut_vec(length, 1, thickness));
        solid.reach = self->shape == BOX ? abut_length(solid.half) : solid.half.x;
    }
    return solid;
}

bool stock_start(stock *self, const abut_component *owner, abut_layout layout)
{
    self->planar = layout.planar;
    const abut_component *model = model_to_size(owner->node, ABUT_DOWN);
    if (!choose_shape(self, owner, model, layout) || !sizes_start(&self->sizes, owner, layout.planar) ||
        !read_ratios(owner, "elongation", self->elongations) || !read_ratios(owner, "flatness", self->flatnesses) ||
        (has_library(self) && !library_make(self, owner, model)))
        return false;
    for (size_t k = 0; k < self->sizes.knots.count && !has_library(self); k++)
        self->max_reach = abut_max(self->max_reach, solid_grain(self, self->sizes.knots.at[k].grain, 1, 1).reach);
    for (size_t i = 0; i < SAMPLE; i++)
        self->mean_ball += ball_measure(stock_grain(self, i, SAMPLE).reach, layout.planar) / SAMPLE;
    return true;
}

grain stock_grain(const stock *self, size_t index, size_t count)
{
    const knot found = sizes_at(&self->sizes, BY_NUMBER, ((double)index + 0.5) / (double)count);
    if (has_library(self))
        return self->library.at[(size_t)abut_min(found.cdf[BY_BOTH] * self->kinds, self->kinds - 1) * self->forms +
                                index % self->forms];
    rng random = rng_make(~(uint64_t)self->seed, index);
    const double longer = rng_uniform(&random, 0, 1);
    return solid_grain(self, found.grain, longer, rng_uniform(&random, 0, 1));
}
