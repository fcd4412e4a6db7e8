/* Half-spaces against every shape, under every method and response. */
#include "reference.h"

#define FLOOR "<Node name='Floor'><PlaneCollisionModel normals='0 0 7'/></Node>"

static const char *const methods[] = {"ExactIntersection", "MinProximityIntersection", "NewProximityIntersection",
                                      "LocalMinDistance", "DiscreteIntersection"};

LOOP_TEST(a_plane_gives_true_gaps_at_any_depth, BODY_KINDS *ABUT_COUNT(methods))
{
    seed((uint64_t)_i);
    const char *method = methods[_i / BODY_KINDS];
    for (uint32_t k = 0; k < 6; k++) {
        const double size = k % 3 == 0 ? 1e-4 : k % 3 == 1 ? 1 : 1e3, reach = strstr(method, "Discrete") ? 0 : size;
        const abut_vec3 normal = k < 4 ? random_direction() : abut_vec(0, -1, 0), point = random_vector(9 * size);
        const body shape =
            random_body((body_kind)(_i % BODY_KINDS), abut_madd(point, uniform(-4, 2) * size, normal), size);
        double least = HUGE_VAL, found = HUGE_VAL;
        for (size_t c = 0; c < shape.count; c++)
            least = abut_min(least, abut_dot(abut_sub(shape.corners[c], point), normal) - shape.radius);
        size_t count = 0;
        const abut_contact *contacts =
            detect(load(text("%s<Node><PlaneCollisionModel points='%s' normals='%s'/></Node>%s",
                             pipeline(method, size, 0, "nullptr"), vector_text(point),
                             vector_text(abut_scale(3, normal)), body_node(&shape, "A", "", ""))),
                   &count);
        for (const abut_contact *contact = contacts; contact < contacts + count; contact++) {
            expect_vector(contact->normal, normal, 1e-12);
            expect_near(abut_dot(abut_sub(contact->on_a, point), normal), 0, 1e-12 * size);
            expect_near(height_above(&shape, contact->on_b), 0, 1e-9 * size);
            found = abut_min(found, contact->gap);
        }
        expect(least > reach ? count == 0 : fabs(found - least) < 1e-11 * size);
    }
}
END_TEST

#define SQUARE(models) \
    "<Node><MechanicalObject position='0 0 -1 1 0 -1 1 1 -1 0 1 -1'/><MeshTopology triangles='0 1 2 0 2 3'/>" \
    "<RigidMapping/>" models "</Node>"

static const struct {
    const char *models;
    size_t points;
} resting[] = {{"<SphereCollisionModel/>", 1},
               {"<CapsuleCollisionModel radii='1'/>", 2},
               {"<CylinderCollisionModel radii='1'/>", 2},
               {"<CylinderCollisionModel defaultLocalAxis='0 0 1'/>", ABUT_FACE_CORNERS},
               {"<OBBCollisionModel/>", 4},
               {SQUARE("<TriangleCollisionModel/>"), 4},
               {SQUARE("<TriangleCollisionModel/><LineCollisionModel/><PointCollisionModel active='0'/>"), 4},
               {SQUARE("<TriangleCollisionModel/><LineCollisionModel/><PointCollisionModel/>"), 4}};

LOOP_TEST(a_resting_shape_has_each_point_of_its_manifold_once, ABUT_COUNT(resting))
{
    size_t count = 0;
    detect(load(text("%s" FLOOR "%s", pipeline("ExactIntersection", 0.01, 0, "nullptr"),
                     frame("A", abut_vec(0, 0, 1), abut_quat_identity(), resting[_i].models))),
           &count);
    expect(count == resting[_i].points);
}
END_TEST

LOOP_TEST(a_plane_bears_the_weight_under_each_response, 3)
{
    const char *const stages[] = {
        "<include href='pipelines/rigid.xml'/>",
        text("%s" IMPLICIT, pipeline("NewProximityIntersection", 0.1, 0.01, "PenalityContactForceField")),
        text("<FreeMotionAnimationLoop/><BlockGaussSeidelConstraintSolver/>%s<EulerExplicitSolver/>",
             pipeline("LocalMinDistance", 0.1, 0.01, "FrictionContactConstraint"))};
    const char *inside =
        text("<ShapeMass density='0.25'/><OBBCollisionModel/>%s", _i == 2 ? "<UncoupledConstraintCorrection/>" : "");
    abut_scene *scene = load_with(
        DOWN, text("%s" FLOOR "%s", stages[_i], frame("A", abut_vec(0, 0, 1.01), abut_quat_identity(), inside)));
    run(scene, 200);
    expect_vector(force_on(scene, "A"), abut_vec(0, 0, 2 * G), 0.02);
    expect_near(state_of(scene, "A")->x[0].z, 1, 0.02);
    expect(!*messages());
}
END_TEST

TEST(planes_need_one_normal_each_that_is_not_zero)
{
    expect(!try_load("", "<PlaneCollisionModel points='0 0 0 1 1 1' normals='0 0 1'/>"));
    expect_has(messages(), "2 points and 1 normals");
    expect(!try_load("", "<PlaneCollisionModel normals='0 0 0'/>"));
    expect_has(messages(), "normal 0 is zero");
}
END_TEST
