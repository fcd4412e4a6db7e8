// Coal at its fastest: the shapes, their matrices and the choice of function are made beforehand.
#include "coal.h"

#include <coal/BVH/BVH_model.h>
#include <coal/collision.h>
#include <coal/distance.h>
#include <coal/shape/geometric_shapes.h>

#include <memory>
#include <vector>

struct coal_pairs {
    std::unique_ptr<coal::CollisionGeometry> shapes[2];
    std::vector<coal::Transform3s> poses[2];
    std::unique_ptr<coal::ComputeDistance> distance;
    coal::DistanceRequest request;
};

static coal::CollisionGeometry *shape_of(const specimen &own)
{
    const double *half = own.half;
    if (own.kind == SPHERE)
        return new coal::Sphere(half[0]);
    if (own.kind == CAPSULE)
        return new coal::Capsule(half[0], 2 * half[1]);
    if (own.kind == BOX)
        return new coal::Box(2 * half[0], 2 * half[1], 2 * half[2]);
    if (own.kind == CYLINDER)
        return new coal::Cylinder(half[0], 2 * half[1]);
    if (own.kind == ELLIPSOID)
        return new coal::Ellipsoid(half[0], half[1], half[2]);
    auto points = std::make_shared<std::vector<coal::Vec3s>>();
    for (const auto &point : own.points)
        points->emplace_back(point[0], point[1], point[2]);
    return coal::ConvexBase::convexHull(points, HULL_POINTS, true, "Qt");
}

// Coal's capsules and cylinders lie along z.
static coal::Transform3s transform_of(const specimen &own, const pose &given)
{
    const double *at = given.at, angle = own.kind == CAPSULE || own.kind == CYLINDER ? M_PI / 2 : 0;
    const coal::Quatf turn = coal::Quatf(at[6], at[3], at[4], at[5]) * Eigen::AngleAxisd(angle, coal::Vec3s::UnitX());
    return coal::Transform3s(turn, coal::Vec3s(at[0], at[1], at[2]));
}

coal_pairs *coal_make(const specimen *a, const specimen *b, const pose *of_a, const pose *of_b, size_t count)
{
    auto *pairs = new coal_pairs;
    pairs->shapes[0].reset(shape_of(*a));
    pairs->shapes[1].reset(shape_of(*b));
    for (size_t k = 0; k < count; k++) {
        pairs->poses[0].push_back(transform_of(*a, of_a[k]));
        pairs->poses[1].push_back(transform_of(*b, of_b[k]));
    }
    pairs->distance = std::make_unique<coal::ComputeDistance>(pairs->shapes[0].get(), pairs->shapes[1].get());
    return pairs;
}

void coal_tighten(coal_pairs *pairs, double tolerance)
{
    pairs->request.gjk_tolerance = pairs->request.epa_tolerance = tolerance;
    pairs->request.gjk_max_iterations = pairs->request.epa_max_iterations = 1000;
}

void coal_query(coal_pairs *pairs, double *gaps)
{
    coal::DistanceResult result;
    for (size_t k = 0; k < pairs->poses[0].size(); k++) {
        result.clear();
        gaps[k] = (*pairs->distance)(pairs->poses[0][k], pairs->poses[1][k], pairs->request, result);
    }
}

void coal_free(coal_pairs *pairs)
{
    delete pairs;
}

// Neither a depth nor a contact is asked for, and the first crossing ends a search.
struct coal_meshes {
    coal::BVHModel<coal::OBBRSS> models[2];
    std::vector<coal::Transform3s> poses[2];
    std::unique_ptr<coal::ComputeDistance> distance;
    std::unique_ptr<coal::ComputeCollision> collision;
    coal::DistanceRequest distance_request;
    coal::CollisionRequest collision_request;
    coal::DistanceResult distance_result;
    coal::CollisionResult collision_result;
};

static void build(coal::BVHModel<coal::OBBRSS> &model, const triangle_mesh &mesh)
{
    std::vector<coal::Vec3s> points;
    std::vector<coal::Triangle> triangles;
    for (size_t k = 0; k < mesh.point_count; k++)
        points.emplace_back(mesh.points[k][0], mesh.points[k][1], mesh.points[k][2]);
    for (size_t k = 0; k < mesh.triangle_count; k++)
        triangles.emplace_back(mesh.triangles[k][0], mesh.triangles[k][1], mesh.triangles[k][2]);
    model.beginModel();
    model.addSubModel(points, triangles);
    model.endModel();
}

coal_meshes *coal_meshes_make(const triangle_mesh *a, const triangle_mesh *b)
{
    auto *meshes = new coal_meshes;
    build(meshes->models[0], *a);
    build(meshes->models[1], *b);
    meshes->distance = std::make_unique<coal::ComputeDistance>(&meshes->models[0], &meshes->models[1]);
    meshes->collision = std::make_unique<coal::ComputeCollision>(&meshes->models[0], &meshes->models[1]);
    meshes->distance_request.enable_signed_distance = false;
    meshes->collision_request.enable_contact = false;
    meshes->collision_request.distance_upper_bound = 0;
    return meshes;
}

void coal_meshes_pose(coal_meshes *meshes, const pose *of_a, const pose *of_b, size_t count)
{
    const specimen unturned = {HULL, {}, {}};
    for (size_t side = 0; side < 2; side++) {
        meshes->poses[side].clear();
        for (size_t k = 0; k < count; k++)
            meshes->poses[side].push_back(transform_of(unturned, (side ? of_b : of_a)[k]));
    }
}

double coal_meshes_distance(coal_meshes *meshes, size_t index)
{
    meshes->distance_result.clear();
    return (*meshes->distance)(meshes->poses[0][index], meshes->poses[1][index], meshes->distance_request,
                               meshes->distance_result);
}

bool coal_meshes_overlap(coal_meshes *meshes, size_t index)
{
    meshes->collision_result.clear();
    return (*meshes->collision)(meshes->poses[0][index], meshes->poses[1][index], meshes->collision_request,
                                meshes->collision_result) > 0;
}

void coal_meshes_free(coal_meshes *meshes)
{
    delete meshes;
}
