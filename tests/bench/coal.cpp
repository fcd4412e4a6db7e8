// Coal at its fastest: the shapes, their matrices and the choice of function are made beforehand.
#include "coal.h"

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
