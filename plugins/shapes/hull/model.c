/* ConvexCollisionModel: the convex hull of some points, on each frame. */
#include "hull.h"

typedef struct convex_model {
    hull_model base;
    abut_points points;
    abut_indices corners, outlines;
    abut_reals sizes;
    const char *file;
    double scale;
    abut_vec3 scale3d;
} convex_model;

typedef ABUT_ARRAY(abut_polyhedron) polyhedra;

static void polyhedra_free(const polyhedra *solids)
{
    for (size_t k = 0; k < solids->count; k++)
        hull_free(&solids->at[k]);
    abut_free(solids->at);
}

/* Makes a hull of each run of points, scaled as the model says. Without `corners` they are all one run. */
static bool make_hulls(const abut_component *component, const abut_points *points, const abut_indices *corners,
                       polyhedra *solids)
{
    const convex_model *self = component->self;
    size_t total = corners->count > 0 ? 0 : points->count;
    for (size_t k = 0; k < corners->count; k++)
        total += corners->at[k];
    if (total != points->count)
        return abut_error(component, "corners", "corners adds up to %zu, and there are %zu points; make them agree",
                          total, points->count);
    abut_vec3 *next = ABUT_SCRATCH(abut_vec3, total);
    for (size_t i = 0; i < total; i++)
        next[i] = abut_scale(self->scale, abut_times(self->scale3d, points->at[i]));
    for (size_t k = 0; k == 0 || k < corners->count; k++) {
        const abut_points cloud = {next, corners->count > 0 ? corners->at[k] : total};
        abut_polyhedron solid;
        const char *fault = hull_make(&cloud, &solid);
        if (fault)
            return abut_error(component, *self->file ? "filename" : "points", "%s%s",
                              corners->count > 1 ? abut_format("hull %zu: ", k) : "", fault);
        ABUT_PUSH(*solids, solid);
        next += cloud.count;
    }
    return true;
}

static bool make_own_hulls(const abut_component *component, polyhedra *solids)
{
    const convex_model *self = component->self;
    abut_topology mesh = {0};
    if (*self->file && self->points.count > 0)
        return abut_error(component, "filename", "it has both points and a filename; keep one of them");
    if (*self->file && !abut_mesh_read(component, "filename", &mesh))
        return false;
    return make_hulls(component, *self->file ? &mesh.points : &self->points, &self->corners, solids);
}

/* The radius of the ball with this volume. */
static double radius_of(abut_bulk solid)
{
    return cbrt(3 * solid.volume / (4 * ABUT_PI));
}

bool hull_proportions(const abut_component *component, const abut_points *points, const abut_indices *corners,
                      abut_reals *reaches)
{
    const convex_model *self = component->self;
    polyhedra solids = {0};
    if (!points && !*self->file && self->points.count == 0)
        return true;
    if (!(points ? make_hulls(component, points, corners, &solids) : make_own_hulls(component, &solids)))
        return false;
    for (const abut_polyhedron *solid = solids.at; solid < solids.at + solids.count; solid++) {
        const abut_bulk mass = hull_bulk(solid);
        double reach = 0;
        for (uint32_t v = 0; v < solid->vertex_count; v++)
            reach = abut_max(reach, abut_distance(solid->vertices[v], mass.centroid));
        ABUT_PUSH(*reaches, reach / radius_of(mass));
    }
    polyhedra_free(&solids);
    return true;
}

/* A copy of a hull about its centroid, with the volume of a ball of this diameter. NULL after an error. */
static const hull *resized(const abut_component *component, const abut_polyhedron *solid, double size)
{
    const size_t mark = abut_scratch_mark();
    const abut_bulk mass = hull_bulk(solid);
    const abut_points cloud = {ABUT_SCRATCH(abut_vec3, solid->vertex_count), solid->vertex_count};
    for (uint32_t v = 0; v < solid->vertex_count; v++)
        cloud.at[v] = abut_scale(size / (2 * radius_of(mass)), abut_sub(solid->vertices[v], mass.centroid));
    abut_polyhedron copy;
    const char *fault = hull_make(&cloud, &copy);
    abut_scratch_release(mark);
    if (fault)
        abut_error(component, "sizes", "at the size %g, %s", size, fault);
    return fault ? NULL : hull_complete(&copy);
}

static bool finish(abut_component *component)
{
    convex_model *self = component->self;
    polyhedra solids = {0};
    if (!abut_model_start(component, true))
        return false;
    if (!*self->file && self->points.count == 0)
        return abut_error(component, NULL, "it has no points; add points=\"X Y Z ...\" or filename=\"MESH\"");
    if (!make_own_hulls(component, &solids) || solids.count == 0)
        return false;
    const size_t count = self->sizes.count > 0 ? self->sizes.count : solids.count;
    const hull **kinds = ABUT_NEW(const hull *, count);
    for (size_t k = 0; k < count; k++) {
        if (k >= solids.count && self->sizes.at[k] == self->sizes.at[k - solids.count])
            kinds[k] = kinds[k - solids.count];
        else if (self->sizes.count > 0)
            kinds[k] = resized(component, &solids.at[k % solids.count], self->sizes.at[k]);
        else
            kinds[k] = hull_complete(&solids.at[k]);
        if (!kinds[k])
            return false;
    }
    solids.count = self->sizes.count > 0 ? solids.count : 0; /* otherwise the kinds have taken their arrays */
    polyhedra_free(&solids);
    self->base.body = kinds[0];
    if (count == 1 && self->outlines.count == 0) {
        abut_free((void *)kinds);
        return true;
    }
    const bool chosen = abut_choose_kinds(component, self->base.model.state, count);
    self->base.kinds = kinds;
    self->base.kind_of = self->outlines.at;
    return chosen;
}

static const abut_attribute attributes[] = {
    {"points", ABUT_FIELD(convex_model, points), NULL, "m", "In the frame's own axes; at least four, not in one plane",
     .flags = ABUT_SHARED},
    {"filename", ABUT_FIELD(convex_model, file), NULL, NULL, "Instead, a mesh whose points are taken"},
    {"scale", ABUT_FIELD(convex_model, scale), "1", NULL, "Multiplies the points", .flags = ABUT_POSITIVE},
    {"scale3d", ABUT_FIELD(convex_model, scale3d), "1 1 1", NULL, "Multiplies them along each axis too"},
    {"corners", ABUT_FIELD(convex_model, corners), NULL, NULL,
     "For several hulls, how many of the points each has; by default there is one", .flags = ABUT_SHARED},
    {"sizes", ABUT_FIELD(convex_model, sizes), NULL, "m",
     "Kinds of solid, which take the hulls in turn. Each is centred, and scaled to the volume of a ball of this "
     "diameter. By default each hull is a kind",
     .flags = ABUT_POSITIVE | ABUT_SHARED},
    {"outlines", ABUT_FIELD(convex_model, outlines), NULL, NULL,
     "For each frame, which kind it has, from 0; by default the frames take them in turn",
     .flags = ABUT_EACH | ABUT_SHARED},
    ABUT_INCLUDE(abut_model_attributes, convex_model, base.model),
    {0},
};

const abut_component_type hull_type = {
    .name = "ConvexCollisionModel",
    .help = "The convex hull of some points, on each frame",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &hull_shape,
    .self_size = sizeof(convex_model),
    .attributes = attributes,
    .finish = finish,
    .flags = ABUT_TEAMWORK,
    .example = "points=0.8 0 0 -0.5 0.7 0.1 -0.5 -0.6 0 0 0.1 0.7 0.1 0 -0.5 0.5 0.5 0.4",
};
