/* The convex parts of a closed mesh, on each frame. */
#include "parts.h"

#include <stdlib.h>

/* As fractions of the mesh's size. */
#define DEFAULT_TOLERANCE 0.02
#define MIN_TOLERANCE 1e-4

static const assembly *assembly_of(const abut_model *model, uint32_t element)
{
    (void)element;
    return ((const parts_model *)model)->result;
}

void assembly_add(assembly *whole, const abut_polyhedron *solid)
{
    abut_vec3 low, high;
    hull_extent(solid, &low, &high);
    const size_t mark = abut_scratch_mark();
    ABUT_PUSH(whole->parts, (part){hull_complete(solid), abut_lerp(low, high, 0.5),
                                   abut_scale(0.5, abut_sub(high, low)), abut_box_make(low, high, 0)});
    abut_scratch_release(mark);
}

static void bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    for (uint32_t i = (uint32_t)begin; i < end; i++) {
        const assembly *whole = assembly_of(model, i);
        const abut_mat3 axes = abut_mat_rotation(model->state->q[i]);
        boxes[i] = abut_box_empty();
        for (const part *piece = whole->parts.at; piece < whole->parts.at + whole->parts.count; piece++) {
            const abut_box box = abut_box_rotated(model->state->x[i], axes, piece->centre, piece->half, margin);
            boxes[i] = abut_box_join(&boxes[i], &box);
        }
    }
}

/* The hulls of all parts, with no shared points. */
static void surface(const abut_model *model, uint32_t element, abut_surface *mesh)
{
    const assembly *whole = assembly_of(model, element);
    for (size_t k = 0; k < whole->parts.count; k++)
        hull_surface(&whole->parts.at[k].body->solid, mesh);
}

static abut_bulk bulk(const abut_model *model, uint32_t element)
{
    return assembly_of(model, element)->bulk;
}

/* Adds the hull of a shell's triangles as a part. False unless they are closed and convex. */
static bool add_if_convex(const abut_surface *mesh, const uint32_t *triangles, size_t count, assembly *whole)
{
    abut_surface shell = {0};
    abut_vec3 opening = abut_zero();
    double area = 0;
    for (uint32_t k = 0; k < 3 * count; k++) {
        ABUT_PUSH(shell.points, abut_surface_corner(mesh, triangles[k / 3], k % 3));
        ABUT_PUSH(shell.triangles, k);
        opening = abut_add(opening, abut_surface_area(mesh, triangles[k / 3]));
        area += abut_length(abut_surface_area(mesh, triangles[k / 3]));
    }
    abut_polyhedron solid;
    const bool solid_found = abut_length(opening) < 1e-9 * area && !hull_make(&shell.points, &solid);
    const abut_bulk mass = solid_found ? abut_surface_bulk(&shell) : (abut_bulk){0};
    abut_surface_free(&shell);
    if (!solid_found)
        return false;
    assembly_add(whole, &solid);
    whole->bulk = whole->parts.count > 1 ? abut_bulk_join(whole->bulk, 1, mass) : mass;
    return whole->parts.at[whole->parts.count - 1].body->bulk.volume <= (1 + 1e-6) * mass.volume;
}

/* Whether the file holds convex parts already, as `abut decompose` writes them. One that holds a cavity does not. */
static bool take_as_written(const abut_surface *mesh, assembly *whole)
{
    const size_t count = mesh->triangles.count / 3;
    uint32_t *sets = abut_sets_make(mesh->points.count), *shells = ABUT_SCRATCH(uint32_t, count);
    for (size_t k = 0; k < 3 * count; k++)
        abut_sets_join(sets, mesh->triangles.at[k], mesh->triangles.at[k / 3 * 3]);
    for (size_t t = 0; t < count; t++)
        shells[t] = abut_sets_find(sets, mesh->triangles.at[3 * t]);
    const abut_buckets in = abut_buckets_make(shells, count, mesh->points.count);
    for (size_t s = 0; s < mesh->points.count; s++)
        if (in.start[s + 1] > in.start[s] &&
            !add_if_convex(mesh, in.members + in.start[s], in.start[s + 1] - in.start[s], whole))
            return false;
    abut_bvh bvh = abut_bvh_make(mesh);
    bool alone = true;
    for (size_t k = 0; k < whole->parts.count && alone; k++)
        alone = abs(abut_bvh_winding(&bvh, whole->parts.at[k].body->bulk.centroid, ABUT_GENERIC_DIRECTION, NULL)) == 1;
    abut_bvh_free(&bvh);
    return alone;
}

static const assembly *assemble(const parts_model *self, abut_surface *mesh)
{
    const abut_component *component = self->model.component;
    assembly whole = {0};
    if (take_as_written(mesh, &whole))
        return abut_copy(&whole, 1, sizeof whole);
    if (!abut_surface_close(component, "filename", mesh))
        return NULL;
    const double size = abut_surface_size(mesh),
                 tolerance = self->tolerance > 0 ? self->tolerance : DEFAULT_TOLERANCE * size;
    if (tolerance < MIN_TOLERANCE * size) {
        abut_error(component, "tolerance",
                   "tolerance is %g, and the mesh %g long; give at least %g, or use a DistanceFieldCollisionModel",
                   tolerance, size, MIN_TOLERANCE * size);
        return NULL;
    }
    whole = (assembly){.bulk = abut_surface_bulk(mesh)};
    decompose(mesh, tolerance, (size_t)self->max_parts, &whole);
    if (whole.parts.count == 0) {
        abut_error(component, "filename",
                   "the mesh is all but flat; give it a thickness, or use a TriangleCollisionModel");
        return NULL;
    }
    if (whole.error > tolerance)
        abut_warn(component, "tolerance", "%zu parts come only within %.3g of the mesh, not %g; raise tolerance%s",
                  whole.parts.count, whole.error, tolerance,
                  whole.parts.count >= (size_t)self->max_parts ? " or maxParts" : "");
    return abut_copy(&whole, 1, sizeof whole);
}

static bool finish(abut_component *component)
{
    parts_model *self = component->self;
    abut_surface mesh = {0};
    if (!abut_model_start(component, true))
        return false;
    if (!*self->file)
        return abut_error(component, NULL, "it has no mesh; add filename=\"MESH\"");
    if (!abut_surface_read(component, "filename", self->scale, &mesh))
        return false;
    const void **shared = abut_model_shared(
        &self->model,
        abut_surface_hash(abut_hash((uint64_t)self->max_parts, &self->tolerance, sizeof self->tolerance), &mesh));
    self->result = *shared = *shared ? *shared : assemble(self, &mesh);
    abut_surface_free(&mesh);
    if (!self->result)
        return false;
    self->error = self->result->error;
    self->part_count = (int32_t)self->result->parts.count;
    return true;
}

static const abut_attribute attributes[] = {
    {"filename", ABUT_FIELD(parts_model, file), NULL, NULL,
     "A closed mesh, wound either way; or convex parts, which are taken as they are"},
    {"tolerance", ABUT_FIELD(parts_model, tolerance), "0", "m",
     "How far the parts' surface and the mesh may be from each other; 0 for 2% of its longest side",
     .flags = ABUT_NOT_NEGATIVE},
    {"scale", ABUT_FIELD(parts_model, scale), "1", NULL, "Multiplies the mesh, but not the tolerance",
     .flags = ABUT_POSITIVE, .max = 1e15},
    {"maxParts", ABUT_FIELD(parts_model, max_parts), "2000", NULL, "It stops at this many, with a warning",
     .flags = ABUT_POSITIVE},
    {"parts", ABUT_FIELD(parts_model, part_count), NULL, NULL, "Their number", .flags = ABUT_RESULT},
    {"error", ABUT_FIELD(parts_model, error), NULL, "m", "The greatest such distance that was measured",
     .flags = ABUT_RESULT},
    ABUT_INCLUDE(abut_model_attributes, parts_model, model),
    {0},
};

static const abut_shape shape = {sizeof(abut_shape), "Parts", .bounds = bounds, .surface = surface, .bulk = bulk};

const abut_component_type parts_type = {
    .name = "ConvexDecompositionCollisionModel",
    .help = "On each frame, convex parts that stand for a concave mesh to within a tolerance, and keep its holes open",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &shape,
    .self_size = sizeof(parts_model),
    .attributes = attributes,
    .finish = finish,
    .flags = ABUT_TEAMWORK,
    .example = "filename=mesh/bracket.obj",
};
