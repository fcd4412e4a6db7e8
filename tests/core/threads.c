/* Scenes that are large enough for each threaded stage to share its work. A race detector runs this suite. */
#include "tests/proxies.h"
#include "tests/support.h"

#define GROUND "<Node name='Floor'><PlaneCollisionModel normals='0 0 1'/></Node>"
#define BED(name, box, count, model) \
    "<Node name='" name "'><GrainFill name='fill' box='" box "' diameter='0.9 1' count='" #count \
    "'/><MechanicalObject template='Rigid3d' src='@fill'/><" model \
    " src='@fill' selfCollision='1'/><ShapeMass density='1'/></Node>"
#define BALLS BED("Balls", "0 0 0 30 30 18", 9000, "SphereCollisionModel")
#define SAND \
    "<Node name='Sand'><GrainFill name='fill' box='0 0 19 9 9 21' diameter='0.1 0.12' " \
    "count='3000'/><MechanicalObject src='@fill'/><SphereCollisionModel src='@fill' selfCollision='1'/></Node>"
#define BOXES BED("Boxes", "31 0 0 50 19 9", 1200, "OBBCollisionModel")
#define SURFACE(more) "<TriangleCollisionModel " more "/><LineCollisionModel " more "/><PointCollisionModel " more "/>"
#define CLOTH(name, z, more) \
    "<Node name='" name "'><RegularGridTopology n='48 48 1' min='" z " 0 " z "' max='9 9 " z \
    "'/><MechanicalObject/><UniformMass totalMass='1'/><MeshSpringForceField stiffness='50'/>" more SURFACE( \
        "selfCollision='1'") "</Node>"
#define BLOCK(name, from, to, n, more) \
    "<Node name='" name "'>" more "<RegularGridTopology n='" n "' min='" from " 0 0.01' max='" to \
    " 1 1'/><MechanicalObject/><UniformMass totalMass='5'/><TetrahedronFEMForceField " \
    "youngModulus='300'/><PointCollisionModel/>"
#define STAGES(response) \
    "<CollisionPipeline/><BruteForceBroadPhase/><MinProximityIntersection alarmDistance='0.1' " \
    "contactDistance='0.02'/><CollisionResponse response='" response "'/>"
#define LOOSE "<EulerImplicitSolver/><CGLinearSolver iterations='5'/>"
#define MULTIPLIERS \
    "<FreeMotionAnimationLoop/><BlockGaussSeidelConstraintSolver maxIterations='5'/>" STAGES( \
        "FrictionContactConstraint")
#define GRANULAR(more) \
    "<include href='pipelines/granular.xml' responseParams='kn=1000&amp;mu=0.4' contactDistance='0.1' " \
    "alarmDistance='0.1' " more "/>"

#define SKINNED(name, from, to) \
    BLOCK(name, from, to, "12 12 12", LOOSE) "<Node name='Skin'><MechanicalObject/><IdentityMapping/></Node></Node>"

static const char *const scenes[] = {
    "<include href='pipelines/rigid.xml' alarmDistance='0.2' sleepSpeed='0.01'/>" GROUND BALLS BOXES,
    "<include href='pipelines/rigid.xml' alarmDistance='0.2' continuous='1'/>" GROUND BOXES,
    GRANULAR("") GROUND BALLS BOXES,
    GRANULAR("implicit='1' iterations='3'") GROUND BOXES,
    GRANULAR("") "<GrainDomain box='0 0 -1 30 30 25' periodic='x y'/>" GROUND BALLS,
    "<include href='pipelines/soft.xml' contactDistance='0.03'/>" GROUND CLOTH("Lower", "0.02", "")
        CLOTH("Upper", "0.06", ""),
    GUARDED_PENALTIES(5) GROUND CLOTH("Lower", "0.02", "") CLOTH("Upper", "0.06", ""),
    STAGES("PenalityContactForceField") GROUND BLOCK(
        "A", "0", "1", "12 12 12", LOOSE) "<Node "
                                          "name='Skin'><MechanicalObject/><IdentityMapping/></Node></Node>" BLOCK(
                                              "B", "2", "3", "12 12 12",
                                              LOOSE) "<Node "
                                                     "name='Skin'><MechanicalObject/><IdentityMapping/></Node></"
                                                     "Node>",
    STAGES("PenalityContactForceField")
        LOOSE GROUND BLOCK("A", "0", "1", "17 17 17", "") "</Node>" BLOCK("B", "2", "3", "17 17 17", "") "</Node>",
    MULTIPLIERS LOOSE GROUND CLOTH("Lower", "0.01", "<UncoupledConstraintCorrection/>"),
    "<include href='pipelines/rigid.xml'/>" GROUND
    "<Node name='Stones'><MechanicalObject template='Rigid3d' position='0 0 0.5 0 0 0 1 2 0 0.5 0 0 0 "
    "1'/><SphericalHarmonicCollisionModel spectrum='0.1' kinds='2' listRadius='0.5 0.5'/><ShapeMass/></Node>"
    "<Node name='Field'><MechanicalObject template='Rigid3d' position='5 0 0.5 0 0 0 1'/><DistanceFieldCollisionModel "
    "function='hypot(x, y, z) - 0.5' box='-.6 -.6 -.6 .6 .6 .6' spacing='0.03'/><ShapeMass/></Node>",
};

static void expect_alike_on_any_threads(const char *inside)
{
    abut_scene *made[2];
    for (uint32_t k = 0; k < 2; k++) {
        use_threads(1 + 2 * k);
        made[k] = load_with("dt='0.002' " DOWN, inside);
        run(made[k], 3);
    }
    size_t count = 0, other_count = 0;
    abut_state *const *one = abut_scene_states(made[0], &count), *const *other = abut_scene_states(made[1], &count);
    for (size_t s = 0; s < count; s++)
        for (size_t slot = 0; slot < abut_slots(one[s]); slot++)
            expect_vector(one[s]->v[slot], other[s]->v[slot], 0);
    const abut_contact *these = abut_scene_contacts(made[0], &count),
                       *those = abut_scene_contacts(made[1], &other_count);
    expect(count > 0 && count == other_count);
    for (size_t k = 0; k < count; k++)
        expect_vector(these[k].force, those[k].force, 0);
}

LOOP_TEST(each_loop_shares_its_work_and_changes_no_bit, ABUT_COUNT(scenes))
{
    expect_alike_on_any_threads(scenes[_i]);
}
END_TEST

TEST(so_do_the_finite_elements_of_one_body)
{
    static const char fields[] = "<HexahedronFEMForceField youngModulus='300'/><Node><TetrahedronSetTopologyContainer/>"
                                 "<Hexa2TetraTopologicalMapping/><TetrahedronHyperelasticityFEMForceField "
                                 "materialName='NeoHookean' ParameterSet='100 400'/></Node>";
    expect_alike_on_any_threads(text(
        STAGES("PenalityContactForceField") LOOSE GROUND BLOCK("A", "0", "1", "16 16 16", "") "%s</Node>", fields));
}
END_TEST

LOOP_TEST(so_does_each_broad_phase, ABUT_COUNT(broad_phases))
{
    expect_alike_on_any_threads(text("<CollisionPipeline/><%s/><ExactIntersection alarmDistance='0.1' "
                                     "contactDistance='0'/><EulerExplicitSolver/>" BALLS BOXES SAND,
                                     broad_phases[_i]));
}
END_TEST

TEST(so_do_many_models)
{
    const char *bodies = "";
    for (int k = 0; k < 400; k++)
        bodies = text("%s<Node><RegularGridTopology n='3 3 3' min='%d %d 0' max='%d.95 %d.95 "
                      "1'/><MechanicalObject/><SphereCollisionModel radius='0.1'/></Node>",
                      bodies, k % 20, k / 20, k % 20, k / 20);
    expect_alike_on_any_threads(text("%s%s", STAGES("PenalityContactForceField"), bodies));
}
END_TEST

/* Two sheets are driven through each other, so the guard must search again and again. */
TEST(so_does_the_guard)
{
    expect_alike_on_any_threads(GUARDED_PENALTIES(5) CLOTH("Lower", "0.02", "") CLOTH(
        "Upper", "0.06", "<ConstantForceField indices='300 900 1500' totalForce='0 0 -900'/>"));
}
END_TEST
