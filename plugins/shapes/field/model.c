/* A solid that is known by its signed distance, on each frame. */
#include "field.h"

/* Cells along the longest side: by default, and at most. */
enum { DEFAULT_CELLS = 64, MAX_CELLS = 1024 };
/* Nodes lie this many spacings apart. */
#define NODE_SPACING 2.0

typedef struct field_model {
    abut_model model;
    const char *file, *function;
    abut_reals box;
    double spacing, scale;
    const field *sampled;
} field_model;

static const field *field_of(const abut_model *model, uint32_t element)
{
    (void)element;
    return ((const field_model *)model)->sampled;
}

static double scale_of(const abut_model *model)
{
    return ((const field_model *)model)->scale;
}

static double distance(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal)
{
    return scale_of(model) * field_distance(field_of(model, element), abut_scale(1 / scale_of(model), point), normal);
}

static double clearance(const abut_model *model, uint32_t element, abut_vec3 point)
{
    return scale_of(model) * field_clearance(field_of(model, element), abut_scale(1 / scale_of(model), point));
}

static const abut_nodes *nodes(const abut_model *model, uint32_t element, double *scale)
{
    *scale = scale_of(model);
    return &field_of(model, element)->nodes;
}

static void surface(const abut_model *model, uint32_t element, abut_surface *mesh)
{
    abut_surface_append(mesh, &field_of(model, element)->outer.of, scale_of(model));
}

static abut_bulk bulk(const abut_model *model, uint32_t element)
{
    return abut_bulk_scaled(field_of(model, element)->bulk, scale_of(model));
}

/* The spacing of the samples, in the units of the mesh or the function; 0 after an error. */
static double choose_spacing(const field_model *self, double longest)
{
    const double spacing = self->spacing / self->scale;
    if (spacing == 0 || (spacing * MAX_CELLS >= longest && spacing <= longest))
        return spacing > 0 ? spacing : longest / DEFAULT_CELLS;
    abut_error(self->model.component, "spacing", "spacing is %g, and the solid %g long; give one from %g to %g",
               self->spacing, longest * self->scale, longest * self->scale / MAX_CELLS, longest * self->scale);
    return 0;
}

static const field *build_field(field sdf, const abut_surface *mesh)
{
    sdf.whole = abut_bvh_make(mesh);
    abut_surface open = {mesh->points};
    for (size_t t = 0; t < mesh->triangles.count / 3 && !sdf.source; t++)
        if (abut_bvh_winding_beside(&sdf.whole, t, 1) <= 0)
            abut_surface_add(&open, mesh->triangles.at[3 * t], mesh->triangles.at[3 * t + 1],
                             mesh->triangles.at[3 * t + 2]);
    sdf.outer = open.triangles.count % mesh->triangles.count == 0 ? sdf.whole : abut_bvh_make(&open);
    sdf.nodes = abut_nodes_make(&sdf.outer.of, NODE_SPACING * sdf.spacing);
    sdf.bulk = sdf.source ? region_bulk(sdf.source, mesh) : abut_surface_bulk(mesh);
    field_sample(&sdf);
    return abut_copy(&sdf, 1, sizeof sdf);
}

static const field *field_of_mesh(const field_model *self)
{
    const abut_component *component = self->model.component;
    abut_surface mesh = {0};
    if (abut_is_set(component, "box"))
        abut_warn(component, "box", "box has no effect on a mesh; remove it");
    if (!abut_surface_read(component, "filename", 1, &mesh) || !abut_surface_close(component, "filename", &mesh))
        return NULL;
    const double spacing = choose_spacing(self, abut_surface_size(&mesh));
    const void **shared =
        abut_model_shared(&self->model, abut_surface_hash(abut_hash(0, &spacing, sizeof spacing), &mesh));
    if (*shared)
        abut_surface_free(&mesh);
    else if (spacing > 0)
        *shared = build_field((field){.spacing = spacing}, &mesh);
    return *shared;
}

static const field *field_of_function(const field_model *self)
{
    const abut_component *component = self->model.component;
    const double *box = self->box.at;
    if (self->box.count != 6 || !(box[0] < box[3] && box[1] < box[4] && box[2] < box[5])) {
        abut_error(component, "box",
                   "a function needs a box to lie in; give its lowest corner and then its highest, as in box=\"-1 -1 "
                   "-1 1 1 1\"");
        return NULL;
    }
    const abut_vec3 low = {box[0], box[1], box[2]}, high = {box[3], box[4], box[5]};
    region *source = ABUT_NEW(region, 1);
    source->centre = abut_lerp(low, high, 0.5);
    source->half = abut_sub(high, source->centre);
    source->spacing = choose_spacing(self, 2 * abut_max_coordinate(source->half));
    const void **shared = abut_model_shared(
        &self->model, abut_hash(abut_hash(0, source, sizeof *source), self->function, strlen(self->function)));
    abut_surface mesh = {0};
    if (!*shared && source->spacing > 0 && formula_parse(component, "function", &source->function) &&
        region_contour(source, component, "function", &mesh))
        *shared = build_field((field){source, .spacing = source->spacing}, &mesh);
    return *shared;
}

static bool finish(abut_component *component)
{
    field_model *self = component->self;
    if (!abut_model_start(component, true))
        return false;
    if (!*self->file == !*self->function)
        return abut_error(component, NULL, "it needs either a filename or a function; give one of them");
    self->sampled = *self->file ? field_of_mesh(self) : field_of_function(self);
    return self->sampled != NULL;
}

static const abut_attribute attributes[] = {
    {"filename", ABUT_FIELD(field_model, file), NULL, NULL, "A closed mesh, wound either way"},
    {"function", ABUT_FIELD(field_model, function), NULL, NULL,
     "Instead, a formula in x, y and z that is negative inside, such as x^2 + y^2 - 1"},
    {"box", ABUT_FIELD(field_model, box), NULL, "m",
     "The lowest and the highest corner of the box that cuts off the function's solid"},
    {"spacing", ABUT_FIELD(field_model, spacing), "0", "m",
     "Of the samples, once scaled; 0 for a 64th of the longest side", .flags = ABUT_NOT_NEGATIVE},
    {"scale", ABUT_FIELD(field_model, scale), "1", NULL, "Multiplies the solid", .flags = ABUT_POSITIVE, .max = 1e15},
    ABUT_INCLUDE(abut_model_attributes, field_model, model),
    {0},
};

static const abut_shape shape = {
    sizeof(abut_shape),     "Field",       .surface = surface, .bulk = bulk, .distance = distance,
    .clearance = clearance, .nodes = nodes};

static const abut_component_type field_type = {
    .name = "DistanceFieldCollisionModel",
    .help = "On each frame, the solid within a closed mesh or where a formula is negative, as a signed distance field",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &shape,
    .self_size = sizeof(field_model),
    .attributes = attributes,
    .finish = finish,
    .flags = ABUT_TEAMWORK,
    .example = "function=hypot(hypot(x, y) - 0.6, z) - 0.3&box=-1 -1 -0.4 1 1 0.4&spacing=0.07",
};

ABUT_PLUGIN("field", ABUT_COMPONENTS(&field_type));
