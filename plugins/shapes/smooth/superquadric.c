/* A superquadric on each frame (Barr 1981). It is the unit ball of one norm nested in another, stretched by its radii,
 * so its support function nests the dual norms. */
#include "smooth.h"

enum { MAX_EXPONENT = 1000, SURFACE_CELLS = 16 };

/* A face ends where the surface has fallen by FLAT times a radius, and serves directions within the sine FACING. */
#define FLAT 2e-5
#define FACING 0.1

/* (|x|^p + |y|^p)^(1/p), and its gradient. */
typedef struct norm {
    double value, by_x, by_y;
    double curving; /* the Hessian is this, times the outer square of (y, -x) / value */
} norm;

static norm norm_of(double x, double y, double power)
{
    const bool x_leads = fabs(x) >= fabs(y);
    const double large = abut_max(abut_max(fabs(x), fabs(y)), 1e-150),
                 ratio = abut_max(abut_min(fabs(x), fabs(y)) / large, 1e-100);
    const double raised = pow(ratio, power), root = pow(1 + raised, 1 / power);
    const double by_large = root / (1 + raised), by_small = by_large * raised / ratio;
    return (norm){large * root, copysign(x_leads ? by_large : by_small, x), copysign(x_leads ? by_small : by_large, y),
                  (power - 1) * by_large * by_small * root / (ratio * large)};
}

static double dual(double exponent)
{
    return exponent / abut_max(exponent - 1, 1e-14);
}

curvature superquadric_curvature(const double *exponents, abut_vec3 normal, abut_vec3 u, abut_vec3 v)
{
    const norm inner = norm_of(normal.x, normal.y, dual(exponents[1])),
               outer = norm_of(inner.value, normal.z, dual(exponents[0]));
    const abut_vec3 point = {outer.by_x * inner.by_x, outer.by_x * inner.by_y, outer.by_y};
    const abut_vec3 around =
                        abut_scale(sqrt(outer.by_x * inner.curving) / inner.value, abut_vec(normal.y, -normal.x, 0)),
                    over = abut_scale(sqrt(outer.curving) / outer.value,
                                      abut_vec(normal.z * inner.by_x, normal.z * inner.by_y, -inner.value));
    const double du[] = {abut_dot(around, u), abut_dot(over, u)}, dv[] = {abut_dot(around, v), abut_dot(over, v)};
    return (curvature){outer.value,
                       point,
                       {abut_dot(point, u), abut_dot(point, v)},
                       {du[0] * du[0] + du[1] * du[1], du[0] * dv[0] + du[1] * dv[1], dv[0] * dv[0] + dv[1] * dv[1]}};
}

static abut_vec3 support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    const abut_vec3 radii = model->half[element];
    const double *n = exponents_of(model, element);
    return abut_times(radii, superquadric_curvature(n, abut_times(radii, direction), abut_zero(), abut_zero()).point);
}

/* The nested norm of a point: 1 on the surface of unit radii. */
static double scale_at(const double *exponents, abut_vec3 point)
{
    return norm_of(norm_of(point.x, point.y, exponents[1]).value, point.z, exponents[0]).value;
}

/* With an exponent above 2, the surface has no curvature where it crosses a plane of the axes. A single point would
 * jump from side to side there, so it offers the corners of the patch that is all but flat. */
static uint32_t face(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 *corners)
{
    const double *n = exponents_of(model, element);
    const abut_vec3 radii = model->half[element], unit = abut_unit(abut_times(radii, direction));
    const bool at_pole = fabs(unit.x) < FACING && fabs(unit.y) < FACING;
    abut_vec3 spans[2] = {{0, 0, 0}, {0, 0, 0}}, level = unit;
    uint32_t flats = 0;
    for (uint32_t k = 0; k < 3 && flats < 2; k++) {
        const double exponent = n[k < 2 && !at_pole];
        if (fabs(abut_along(unit, k)) < FACING && exponent > 2) {
            spans[flats++] = abut_vec_from(k, pow(exponent * FLAT, 1 / exponent), 0, 0);
            level = abut_times(level, abut_vec_from(k, 0, 1, 1));
        }
    }
    const abut_vec3 mid = superquadric_curvature(n, level, abut_zero(), abut_zero()).point;
    for (uint32_t k = 0; k < 2 * flats; k++) {
        const abut_vec3 at = abut_madd(abut_madd(mid, k == 0 || k == 3 ? 1 : -1, spans[0]), k < 2 ? 1 : -1, spans[1]);
        corners[k] = abut_times(radii, abut_scale(1 / scale_at(n, at), at));
    }
    corners[0] = flats > 0 ? corners[0] : abut_times(radii, mid);
    return flats > 0 ? 2 * flats : 1;
}

/* The distance from the tangent plane at which the ray to the point leaves the surface. */
static double clearance(const abut_model *model, uint32_t element, abut_vec3 point)
{
    const double *exponents = exponents_of(model, element);
    const abut_vec3 r = model->half[element];
    const norm inner = norm_of(point.x / r.x, point.y / r.y, exponents[1]),
               outer = norm_of(inner.value, point.z / r.z, exponents[0]);
    return (outer.value - 1) /
           abut_length(abut_vec(outer.by_x * inner.by_x / r.x, outer.by_x * inner.by_y / r.y, outer.by_y / r.z));
}

/* Meshes the surface. The points crowd towards the edges as those sharpen. */
static void surface(const abut_model *model, uint32_t element, abut_surface *mesh)
{
    const double *exponents = exponents_of(model, element),
                 crowding = 1 - 2 / abut_max(2, abut_max(exponents[0], exponents[1]));
    abut_surface_cube(mesh, SURFACE_CELLS);
    for (abut_vec3 *p = mesh->points.at; p < mesh->points.at + mesh->points.count; p++) {
        const abut_vec3 at = abut_lerp(
            *p, abut_vec(sin(ABUT_PI / 2 * p->x), sin(ABUT_PI / 2 * p->y), sin(ABUT_PI / 2 * p->z)), crowding);
        *p = abut_times(model->half[element], abut_scale(1 / scale_at(exponents, at), at));
    }
}

static double beta(double a, double b)
{
    return tgamma(a) * tgamma(b) / tgamma(a + b);
}

/* The integral of x^p z^r over the solid of unit radii, for even powers (Jaklic and Solina 2003). */
static double moment(const double *exponents, double p, double r)
{
    const double e1 = 2 / exponents[0], e2 = 2 / exponents[1];
    return 2 / (p + 2) * e1 * e2 * beta((r + 1) * e1 / 2, (p + 2) * e1 / 2 + 1) * beta(e2 / 2, (p + 1) * e2 / 2);
}

static abut_bulk bulk(const abut_model *model, uint32_t element)
{
    const double *exponents = exponents_of(model, element);
    const abut_vec3 r = model->half[element];
    const double stretch = r.x * r.y * r.z, level = moment(exponents, 2, 0);
    return abut_bulk_symmetric(
        stretch * moment(exponents, 0, 0),
        abut_times(abut_times(r, r), abut_scale(stretch, abut_vec(level, level, moment(exponents, 0, 2)))));
}

static bool finish(abut_component *component)
{
    const abut_model *model = component->self;
    const double *exponents = smooth_start(component) ? abut_model_each(model, "exponents", 2) : NULL;
    for (size_t k = 0; exponents && k < 2 * model->count; k++)
        if (exponents[k] < 1)
            return abut_error(component, "exponents",
                              "element %zu has the exponent %g, and would be concave; give 1 or more, or use a "
                              "DistanceFieldCollisionModel with a function",
                              k / 2, exponents[k]);
    return exponents != NULL;
}

static const abut_attribute attributes[] = {
    {"radii", ABUT_FIELD(smooth_model, radii), "1 1 1", "m", "a, b and c: once for all, or for each frame",
     .flags = ABUT_EACH | ABUT_POSITIVE},
    {"exponents", ABUT_FIELD(smooth_model, exponents), "2 2", NULL,
     "n1 and n2, likewise: 1 makes an octahedron, 2 an ellipsoid, and more a rounded box",
     .flags = ABUT_EACH | ABUT_POSITIVE, .max = MAX_EXPONENT},
    ABUT_INCLUDE(abut_model_attributes, smooth_model, model),
    {0},
};

static const abut_shape shape = {sizeof(abut_shape), "Superquadric", .support = support,    .face = face,
                                 .surface = surface, .bulk = bulk,   .clearance = clearance};

const abut_component_type superquadric_type = {
    .name = "SuperquadricCollisionModel",
    .help = "On each frame, the solid within (|x/a|^n2 + |y/b|^n2)^(n1/n2) + |z/c|^n1 = 1",
    .aliases = "SuperellipsoidCollisionModel",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &shape,
    .self_size = sizeof(smooth_model),
    .attributes = attributes,
    .finish = finish,
    .flags = ABUT_TEAMWORK,
    .example = "radii=0.8 0.6 0.5&exponents=4 3",
};
