#include "grounds.h"

#include <stdio.h>

/* Of the superquadric. */
#define EXPONENT 4.0

static const char *points_text(const abut_vec3 *points, size_t count, double scale)
{
    char *made = kept(count + 1, 80), *end = made;
    for (size_t k = 0; k < count; k++)
        end += sprintf(end, "%.17g %.17g %.17g ", scale * points[k].x, scale * points[k].y, scale * points[k].z);
    return made;
}

const char *mesh_text(const abut_surface *mesh, double scale, const char *attributes)
{
    char *corners = kept(mesh->triangles.count + 1, 12), *end = corners;
    for (size_t k = 0; k < mesh->triangles.count; k++)
        end += sprintf(end, "%u ", mesh->triangles.at[k]);
    return text("<MechanicalObject position='%s'/><MeshTopology triangles='%s'/><TriangleCollisionModel %s/>",
                points_text(mesh->points.at, mesh->points.count, scale), corners, attributes);
}

const char *skin_text(const abut_surface *mesh, double scale)
{
    return text("<Node name='Skin'>%s<RigidMapping/></Node>", mesh_text(mesh, scale, ""));
}

static uint32_t point_index(abut_surface *mesh, abut_vec3 point)
{
    for (uint32_t k = 0; k < mesh->points.count; k++)
        if (abut_distance(mesh->points.at[k], point) == 0)
            return k;
    ABUT_PUSH(mesh->points, point);
    return (uint32_t)mesh->points.count - 1;
}

abut_surface box_surface(abut_vec3 half, uint32_t cells)
{
    abut_surface made = surface_with_room(6 * (size_t)cells * cells + 2, 12 * (size_t)cells * cells);
    for (uint32_t square = 0; square < 6 * cells * cells; square++) {
        const uint32_t axis = square % 3, high = square / 3 % 2, column = square / 6 % cells, row = square / 6 / cells;
        uint32_t corners[4];
        for (uint32_t c = 0; c < 4; c++) {
            const uint32_t corner = high ? c : 3 - c, further = corner / 2;
            const double u = 2.0 * (column + (corner % 2 != further)) / cells - 1,
                         v = 2.0 * (row + further) / cells - 1;
            corners[c] = point_index(&made, abut_times(half, abut_vec_from(axis, high ? 1 : -1, u, v)));
        }
        abut_surface_add(&made, corners[0], corners[1], corners[2]);
        abut_surface_add(&made, corners[0], corners[2], corners[3]);
    }
    return made;
}

abut_surface grid_surface(uint32_t cells, double cell, double reach)
{
    const uint32_t side = 2 * cells + 1;
    expect(side > 2);
    abut_surface made = surface_with_room((size_t)side * side, 2 * (size_t)side * side);
    for (uint32_t k = 0; k < side * side; k++) {
        const uint32_t places[] = {k % side, k / side};
        double at[2];
        for (uint32_t axis = 0; axis < 2; axis++) {
            at[axis] = cell * ((double)places[axis] - cells);
            at[axis] =
                reach > 0 && (places[axis] == 0 || places[axis] == side - 1) ? copysign(reach, at[axis]) : at[axis];
        }
        ABUT_PUSH(made.points, abut_vec(at[0], at[1], 0));
        if (places[0] + 1 < side && places[1] + 1 < side) {
            abut_surface_add(&made, k, k + 1, k + side + 1);
            abut_surface_add(&made, k, k + side + 1, k + side);
        }
    }
    return made;
}

static const char *box_file(abut_vec3 half)
{
    const abut_surface box = box_surface(half, 1);
    write_obj("box.obj", &box);
    return "box.obj";
}

static const char *model_of(const specimen *own)
{
    const abut_vec3 half = own->half;
    switch (own->kind) {
    case A_SPHERE:
        return text("<SphereCollisionModel radius='%.17g'/>", half.x);
    case A_CAPSULE:
        return text("<CapsuleCollisionModel radii='%.17g' heights='%.17g'/>", half.x, 2 * half.y);
    case A_CYLINDER:
        return text("<CylinderCollisionModel radii='%.17g' heights='%.17g'/>", half.x, 2 * half.y);
    case A_HULL:
        return text("<ConvexCollisionModel points='%s'/>", points_text(own->points, ABUT_COUNT(own->points), 1));
    case AN_ELLIPSOID:
        return text("<EllipsoidCollisionModel radii='%s'/>", vector_text(half));
    case A_SUPERQUADRIC:
        return text("<SuperquadricCollisionModel radii='%s' exponents='%g %g'/>", vector_text(half), EXPONENT,
                    EXPONENT);
    case A_HARMONIC: /* a ball */
        write_file("ball.txt", text("0 0 %.17g 0\n", sqrt(4 * ABUT_PI)));
        return text("<SphericalHarmonicCollisionModel filename='ball.txt' scale='%.17g'/>", half.x);
    case A_FIELD:
        return text("<DistanceFieldCollisionModel filename='%s' spacing='%.17g'/>", box_file(half), own->size / 24);
    case A_DECOMPOSITION:
        return text("<ConvexDecompositionCollisionModel filename='%s'/>", box_file(half));
    case A_MESH:
    case A_FINE_MESH:
    case A_MESH_PLATE: {
        const abut_surface box = box_surface(half, own->kind == A_FINE_MESH ? 6 : 1);
        return skin_text(&box, 1);
    }
    default:
        return text("<OBBCollisionModel extents='%s'/>", vector_text(half));
    }
}

specimen specimen_make(specimen_kind kind, double size)
{
    specimen made = {kind, .size = size, .error = (kind == A_FIELD || kind == A_HARMONIC ? 1e-3 : 1e-6) * size};
    const abut_vec3 proportions = kind == A_PLATE || kind == A_MESH_PLATE ? abut_vec(1, 1, 0.06)
                                  : kind == A_ROD                         ? abut_vec(0.06, 1, 0.06)
                                  : kind == A_CAPSULE                     ? abut_vec(0.4, 0.6, 1)
                                                                          : abut_vec(1, 1, 1);
    made.half =
        abut_times(abut_madd(abut_scale(0.35 * size, abut_vec(1, 1, 1)), 0.15 * size, random_vector(1)), proportions);
    made.thickness = abut_min_coordinate(made.half) / (kind == A_HULL ? 3 : 1);
    for (size_t k = 0; k < ABUT_COUNT(made.points); k++)
        made.points[k] = k % 2 ? abut_neg(made.points[k - 1]) : abut_times(made.half, random_direction());
    made.model = model_of(&made);
    return made;
}

static abut_vec3 signs_of(abut_vec3 v)
{
    return abut_vec(copysign(1, v.x), copysign(1, v.y), copysign(1, v.z));
}

/* Of the unit ball of a norm, by the equality case of Hoelder's inequality. */
static abut_vec3 support_of_norm(abut_vec3 way, double exponent)
{
    const double dual = exponent / (exponent - 1);
    const abut_vec3 size = abut_vec_abs(way);
    const double norm = pow(pow(size.x, dual) + pow(size.y, dual) + pow(size.z, dual), 1 / dual);
    return abut_times(signs_of(way), abut_vec(pow(size.x / norm, dual - 1), pow(size.y / norm, dual - 1),
                                              pow(size.z / norm, dual - 1)));
}

static abut_vec3 own_support(const specimen *own, abut_vec3 way)
{
    const abut_vec3 half = own->half, end = {0, copysign(half.y, way.y), 0};
    abut_vec3 best = own->points[0];
    switch (own->kind) {
    case A_SPHERE:
    case A_HARMONIC:
        return abut_scale(half.x, way);
    case A_CAPSULE:
        return abut_madd(end, half.x, way);
    case A_CYLINDER:
        return abut_madd(end, half.x, abut_unit(abut_vec(way.x, 0, way.z)));
    case A_HULL:
        for (size_t k = 1; k < ABUT_COUNT(own->points); k++)
            best = abut_dot(own->points[k], way) > abut_dot(best, way) ? own->points[k] : best;
        return best;
    case AN_ELLIPSOID:
    case A_SUPERQUADRIC:
        return abut_times(half, support_of_norm(abut_times(half, way), own->kind == AN_ELLIPSOID ? 2 : EXPONENT));
    default:
        return abut_times(half, signs_of(way));
    }
}

abut_vec3 specimen_support(const specimen *own, abut_quat turn, abut_vec3 direction)
{
    return abut_rotate(turn, own_support(own, abut_unrotate(turn, direction)));
}

abut_scene *load_on(const char *ground, const char *model, double alarm)
{
    return load(text("%s%s%s", pipeline("ExactIntersection", alarm, 0, "nullptr"), ground,
                     frame("Body", abut_zero(), abut_quat_identity(), text("<UniformMass totalMass='1'/>%s", model))));
}

outcome detect_at(abut_scene *scene, abut_vec3 at, abut_quat turn)
{
    expect(abut_body_move(scene, abut_scene_body(scene, "/Body", 0), (abut_motion){at, turn}) == ABUT_OK);
    outcome made = {.least = INFINITY};
    const abut_contact *contacts = detect(scene, &made.count);
    for (const abut_contact *own = contacts; own < contacts + made.count; own++) {
        const abut_vec3 normal = own->a->state->root == state_of(scene, "Body") ? abut_neg(own->normal) : own->normal;
        made.normal = own->gap < made.least ? normal : made.normal;
        made.least = fmin(made.least, own->gap);
        made.lean = fmax(made.lean, abut_distance(normal, abut_vec(0, 0, 1)));
    }
    return made;
}
