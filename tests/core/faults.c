/* Bad scenes are refused with the line and a remedy, and doubtful ones earn a warning. */
#include "tests/support.h"

#define PIPELINE "<CollisionPipeline/><BruteForceBroadPhase/><NewProximityIntersection/>"
#define PENALTY PIPELINE "<CollisionResponse response='PenalityContactForceField'/>"
#define POINTS "<MechanicalObject position='0 0 0 1 0 0 0 1 0'/>"
#define FRAME "<MechanicalObject template='Rigid3d'/>"
#define BALL(more) "<Node><MechanicalObject/><SphereCollisionModel " more "/></Node>"

typedef struct fault {
    const char *xml, *where, *what;
} fault;

static const fault errors[] = {
    {"<SphereColisionModel/>", ":2: error", "did you mean 'SphereCollisionModel'"},
    {"<Zzzzzzzzzzzzzzzzz/>", ":2: error", "abut components"},
    {POINTS "<SphereCollisionModel\nname='a'\nraduis='1'\ngroup='1'/>", ":4: error", "did you mean 'radius'"},
    {"<MechanicalObject tempalte='Rigid3d'/>", ":2: error", "did you mean 'template'"},
    {"<Node\ngravty='0 0 0'/>", ":3: error", "did you mean 'gravity'"},
    {POINTS "<SphereCollisionModel radius='0,25'/>", ":2: error", "use a point for decimals"},
    {POINTS "<SphereCollisionModel radius='nan'/>", ":2: error", "not a finite number"},
    {POINTS "<SphereCollisionModel radius='1e999'/>", ":2: error", "not a finite number"},
    {POINTS "<SphereCollisionModel radius='1e200'/>", ":2: error", "no larger than"},
    {POINTS "<SphereCollisionModel radius='1 2'/>", ":2: error", "write one"},
    {POINTS "<SphereCollisionModel listRadius='1 -1'/>", ":2: error", "0 or more"},
    {POINTS "<SphereCollisionModel selfCollision='maybe'/>", ":2: error", "true or false"},
    {"<Node gravity='0 1'/>", ":2: error", "three: x y z"},
    {"<Node dt='0'/>", ":2: error", "above 0"},
    {"<CGLinearSolver iterations='2.5'/>", ":2: error", "whole number"},
    {"<MechanicalObject position='1 2 3 4'/>", ":2: error", "each point takes 3"},
    {"<MechanicalObject template='Rigid3d' position='0 0 0 0 0 0 0'/>", ":2: error", "0 0 0 1"},
    {"<MechanicalObject template='Vec6d'/>", ":2: error", "Rigid3d for frames"},
    {"<MechanicalObject position='0 0 0' velocity='1 2 3 4 5 6'/>", ":2: error", "velocity is for 2 points"},
    {"<MechanicalObject position='1e18 0 0' scale='100'/>", ":2: error", "beyond"},
    {POINTS "\n" POINTS, ":3: error", "a node of its own"},
    {"<MechanicalObject position='@loadr.position'/><MeshTopology name='loader'/>", ":2: error",
     "did you mean 'loader'"},
    {"<MeshTopology name='m'/><MechanicalObject position='@m.positon'/>", ":2: error", "did you mean 'position'"},
    {"<MeshTopology name='m'/><MechanicalObject position='@m'/>", ":2: error", "names no field"},
    {"<MechanicalObject position='@../x.position'/>", ":2: error", "root has no parent"},
    {"<MechanicalObject position='@[-3].position'/>", ":2: error", "come before"},
    {"<MechanicalObject src='@nobody'/>", ":2: error", "nobody"},
    {"<MechanicalObject name='m'/><LineCollisionModel topology='@m'/>", ":2: error", "ends at a MechanicalObject"},
    {"<MeshOBJLoader filename='absent.obj'/>", ":2: error", "--data"},
    {"<include href='absent.xml'/>", ":2: error", "absent.xml"},
    {"<include/>", ":2: error", "href"},
    {"<RequiredPlugin name='Stranger'/>", ":2: error", "no plugin 'Stranger'"},
    {POINTS "\n<MeshTopology triangles='0 1 3'/><TriangleCollisionModel/>", ":3: error", "point 3"},
    {POINTS "<MeshTopology triangles='0 1 2 0'/>", ":2: error", "sets of 3"},
    {POINTS "<FixedProjectiveConstraint indices='3'/>", ":2: error", "holds 3"},
    {POINTS "<FixedProjectiveConstraint indices='-1'/>", ":2: error", "0 or more"},
    {POINTS "<FixedProjectiveConstraint indices='0-4000000000'/>", ":2: error", "20000000 indices from ranges"},
    {POINTS "<UniformMass/>", ":2: error", "totalMass"},
    {POINTS "<UniformMass vertexMass='-1'/>", ":2: error", "above 0"},
    {FRAME "<UniformMass vertexMass='1 1 1 0 0 0 -1 0 0 0 1'/>", ":2: error", "positive definite"},
    {"<UniformMass totalMass='1'/>", ":2: error", "needs a MechanicalObject"},
    {POINTS "<OBBCollisionModel/>", ":2: error", "Rigid3d"},
    {POINTS "<RigidSphereModel/>", ":2: error", "Rigid3d"},
    {POINTS "<SphereCollisionModel template='Banana'/>", ":2: error", "no template 'Banana'"},
    {FRAME "<PointCollisionModel/>", ":2: error", "RigidMapping"},
    {POINTS "<TriangleCollisionModel/>", ":2: error", "needs a topology"},
    {POINTS "<Node>" POINTS "<RigidMapping/></Node>", ":2: error", "holds particles"},
    {FRAME "<Node>" POINTS "<RigidMapping index='1'/></Node>", ":2: error", "1 frames"},
    {FRAME "<Node>" POINTS "<RigidMapping/><RigidMapping/></Node>", ":2: error", "already drives"},
    {FRAME "<Node>" POINTS "<RigidMapping geometricStiffness='1'/></Node>", ":2: error", "does not simulate"},
    {POINTS "<EulerImplicitSolver/>", ":2: error", "CGLinearSolver"},
    {PIPELINE "<CollisionResponse/>", ":2: error", "names no response"},
    {PIPELINE "<CollisionResponse response='PenaltyContactForceField'/>", ":2: error",
     "did you mean 'PenalityContactForceField'"},
    {PIPELINE "<CollisionResponse response='FrictionContactConstraint' responseParams='mu=-1'/>", ":2: error",
     "0 or more"},
    {PIPELINE "<CollisionResponse response='FrictionContactConstraint' responseParams='mu'/>", ":2: error",
     "has no value"},
    {PIPELINE "<CollisionResponse response='FrictionContactConstraint' responseParams='nu=1'/>", ":2: error", "'nu'"},
    {PENALTY "\n" BALL("contactResponse='sticky'"), ":3: error", "sticky"},
    {"<CollisionPipeline/>" BALL("") BALL(""), ":2: error", "broad phase is missing"},
    {"<MechanicalObject>\n<UniformMass totalMass='1'/></MechanicalObject>", ":3: error", "only a Node"},
    {"<Node>\n</node>", ":3: error", "not well-formed"},
    {"<Node name='a&b=1'/>", ":2: error", "&amp;"},

    /* Each of these would run on to a wrong result. */
    {PIPELINE "<CollisionResponse response='FrictionContactConstraint'/>" BALL("") BALL(""), ":2: error",
     "FreeMotionAnimationLoop"},
    {PIPELINE "<CollisionResponse response='distanceLMConstraint'/>" BALL("") BALL(""), ":2: error",
     "LMConstraintSolver"},
    {"<FreeMotionAnimationLoop/><LCPConstraintSolver mu='0.6'/>" PIPELINE
     "<CollisionResponse response='FrictionContactConstraint' responseParams='mu=0.1'/>",
     ":2: error", "has mu=0.6 for every contact"},
    {"<FreeMotionAnimationLoop mu='0.6'/>" PIPELINE
     "<CollisionResponse response='FrictionContactConstraint' responseParams='mu=0.1'/>",
     ":2: error", "has mu=0.6 for every contact"},
    {PIPELINE "<CollisionResponse response='PenalityContactForceField' responseParams='mu=0.8'/>", ":2: error",
     "PenaltyWithFriction"},
    {PIPELINE "<CollisionResponse response='PenaltyWithFriction' responseParams='rolling=0.1'/>", ":2: error",
     "no attribute 'rolling'"},
    {PENALTY BALL("") BALL("contactRestitution='0.5'"), ":2: error", "has no restitution"},
    {PENALTY BALL("") "\n" BALL("friction='0.5'"), ":3: error", "no attribute 'friction'"},
    {"<include href='pipelines/rigid.xml'\nstiffness='5'/>", ":3: error", "spells out 'stiffness'"},
    {"<include href='pipelines/rigid.xml'/>\n<Node>" FRAME "<SphereCollisionModel moving='0'/><ShapeMass/></Node>",
     ":3: error", "has a mass"},
    {"<CollisionPipeline/><BruteForceBroadPhase/><MinProximityIntersection/>" SHEET "\n<Node>" IMPLICIT POINTS
     "<UniformMass totalMass='1'/><MeshTopology triangles='0 1 2'/><TriangleCollisionModel/></Node>",
     ":3: error", "would pass through /Floor"},
    {"<DefaultAnimationLoop/>\n<FreeMotionAnimationLoop/>", ":3: error", "keep one loop"},
    {IMPLICIT POINTS "<UniformMass totalMass='1'/>\n<BilateralLagrangianConstraint first_point='0' second_point='1'/>",
     ":3: error", "use FreeMotionAnimationLoop"},
    {"<FreeMotionAnimationLoop/>" POINTS "\n<BilateralLagrangianConstraint first_point='0 2' second_point='1'/>",
     ":3: error", "2 first points and 1 second"},
    {POINTS "<Node><MechanicalObject/><IdentityMapping/>\n<FixedConstraint/></Node>", ":3: error", "a mapping drives"},
    {POINTS "<UniformMass totalMass='1'/>\n<UncoupledConstraintCorrection compliance='1 2'/>", ":3: error",
     "2 values for 3 points"},
    {"<RegularGridTopology n='4 2 2'/><MechanicalObject/>\n<HexahedronFEMForceField youngModulus='1 2'/>", ":3: error",
     "2 values for 3 elements"},
    {"<RegularGridTopology max='0 1 1'/><MechanicalObject/>\n<TetrahedronFEMForceField/>", ":3: error",
     "all its elements are flat"},
    {POINTS "<MeshTopology triangles='0 1 2'/>\n<TetrahedronFEMForceField/>", ":3: error", "has no tetrahedra"},
    {POINTS "\n<TriangleSetTopologyContainer quads='0 1 2 0'/>", ":3: error", "holds no quads"},
    {POINTS "\n<LinearMovementConstraint keyTimes='1' movements='0 0 1'/>", ":3: error", "two key times"},
    {"<MeshTopology name='a' position='@b.position'/>\n<MeshTopology name='b' position='@a.position'/>", ":3: error",
     "waits for this component"},

    /* The limits are for the whole scene. */
    {POINTS "<Node><FixedConstraint indices='0-1999999'/></Node>\n<Node><FixedConstraint indices='0-18999999'/></Node>",
     ":3: error", "indices from ranges"},
    {"<MeshTopology name='a' edges='0-7999999'/><MeshTopology src='@a'/>\n<MeshTopology src='@a'/>", ":3: error",
     "indices from ranges"},
    {"<Node><RegularGridTopology n='20 20 20'/></Node>\n<Node><RegularGridTopology n='1000 1000 30'/></Node>",
     ":3: error", "points in grids"},
    {"<Node><MechanicalObject size='9'/></Node>\n<Node><MechanicalObject size='200000000'/></Node>", ":3: error",
     "points that size and count ask for"},

    /* Lines */
    {"<Node xmlns:a='urn:a'\nxmlns='urn:b'\n dt='x'/>", ":4: error", "dt"},
    {"<Node\rname='a>b'\r\rdt='x'/>", ":5: error", "dt"},
    {"<!-- <Node a='\n' --><![CDATA[]]>\n<Node dt='x'/>", ":4: error", "dt"},
    {"<Node>\r\r</node>", ":4: error", "not well-formed"},
};

LOOP_TEST(a_fault_is_refused_with_its_line_and_remedy, ABUT_COUNT(errors))
{
    expect(!try_load("", errors[_i].xml));
    expect_has(messages(), text("scene.scn%s", errors[_i].where));
    expect_has(messages(), errors[_i].what);
}
END_TEST

static const fault warnings[] = {
    {POINTS "<UniformMass totalMass='1' staleSetting='3'/>", ":2: warning", "no attribute 'staleSetting'"},
    {POINTS "<SphereCollisionModel radius='1' raduis='2'/>", ":2: warning", "'raduis'"},
    {"\n<Node gravity='1 2 3'/>", ":3: warning", "only the root's gravity"},
    {POINTS "<UniformMass totalMass='1'/>", ":2: warning", "will not move"},
    {IMPLICIT POINTS "<Node>\n<EulerExplicitSolver/></Node>", ":3: warning", "whole subtree"},
    {"<BruteForceBroadPhase/>", ":2: warning", "add a <CollisionPipeline/>"},
    {BALL(""), ":2: warning", "no pipeline"},
    {PENALTY "\n<IncrSAP/>", ":3: warning", "comes first"},
    {PENALTY "\n" BALL(""), ":3: warning", "selfCollision"},
    {PENALTY "\n" BALL("group='1'") BALL("group='2 1'"), ":3: warning", "shares a group"},
    {PENALTY "\n" BALL("simulated='0'") BALL("simulated='0'"), ":3: warning", "simulated"},
    {"<CollisionPipeline/><BruteForceBroadPhase/><MinProximityIntersection/>\n" SHEET "<Node>" POINTS
     "<MeshTopology triangles='0 1 2'/><TriangleCollisionModel/></Node>",
     ":3: warning", "does not test a Triangle against a Triangle"},
    {PIPELINE BALL("") BALL(""), ":2: warning", "CollisionResponse"},
    {PENALTY BALL("") "\n" BALL("contactFriction='0.5'"), ":3: warning", "contactFriction has no effect"},
    {PENALTY BALL("") "\n<Node>" POINTS "<PointCollisionModel bothSide='1'/></Node>", ":3: warning", "both sides"},
    {PENALTY IMPLICIT SLAB "\n" BALL(""), ":3: warning", "no mass"},
    {PIPELINE "<RuleBasedContactManager response='nullptr' rules='default'/>", ":2: warning", "incomplete"},
    {"<CollisionPipeline/><DiscreteIntersection alarmDistance='1'/>", ":2: warning", "has no effect"},
    {"<CollisionPipeline/><NewProximityIntersection alarmDistance='0.1'/>", ":2: warning", "above alarmDistance"},
    {"<MechanicalObject template='Rigid3d' position='0 0 0 0 0 1 1'/>", ":2: warning", "scaled to 1"},
    {"<MechanicalObject/>/>", ":2: warning", "outside any tag"},
};

LOOP_TEST(a_setting_without_effect_earns_a_warning, ABUT_COUNT(warnings))
{
    load(warnings[_i].xml);
    expect_has(messages(), text("scene.scn%s", warnings[_i].where));
    expect_has(messages(), warnings[_i].what);
}
END_TEST

TEST(what_sofas_scenes_do_is_accepted)
{
    load("<CollisionPipeline/><BruteForceBroadPhase/><LocalMinDistance alarmDistance='0.1' contactDistance='0.1'/>"
         "<CollisionResponse response='PenalityContact'/>"
         "<Node name='A'><MechanicalObject template='Rigid3d' position='0 0 0 0.577 0.577 0 "
         "0.577'/><RigidSphereModel/></Node>"
         "<Node name='A'><MechanicalObject position='0 0 0 1 1 1' velocity='1 0 0'/><SphereCollisionModel/></Node>");
    ck_assert_str_eq(messages(), "");
}
END_TEST

TEST(every_fault_is_reported_once_and_none_follows_from_another)
{
    expect(!try_load("", "<MechanicalObjet/><UniformMass totalMass='1'/>\n"
                         "<Node><MeshOBJLoader name='l' filename='absent.obj'/><MechanicalObject "
                         "src='@l'/><PointCollisionModel/></Node>\n"
                         "<Node>" POINTS "<SphereCollisionModel radius='x' listRadius='@gone.x'/>\n"
                         "<FixedProjectiveConstraint indices='9'/></Node>"));
    const char *const wanted[] = {":2: error: unknown", ":3: error", ":4: error: SphereCollisionModel: radius",
                                  "@gone.x", ":5: error"};
    size_t lines = 0;
    for (const char *at = messages(); *at; at++)
        lines += *at == '\n';
    for (size_t k = 0; k < ABUT_COUNT(wanted); k++)
        expect_has(messages(), wanted[k]);
    expect(lines == ABUT_COUNT(wanted));
}
END_TEST

TEST(includes_may_not_loop_nor_nodes_nest_without_end)
{
    write_file("a.xml", "<Node><include href='b.xml'/></Node>");
    write_file("b.xml", "<Node>\n<include href='./a.xml'/></Node>");
    expect(!try_load("", "<include href='a.xml'/>"));
    expect_has(messages(), "b.xml:2: error");

    const char *nest = "";
    for (int k = 0; k < 300; k++)
        nest = text("<Node>%s</Node>", nest);
    expect(!try_load("", nest));
    expect_has(messages(), "nested more than");
}
END_TEST

TEST(entities_are_refused)
{
    abut_scene *scene = NULL;
    write_file("secret.txt", "1 2 3");
    expect(abut_scene_parse(context_with(1), "s.scn",
                            "<!DOCTYPE Node [<!ENTITY x SYSTEM 'secret.txt'>]><Node>&x;</Node>", NULL,
                            &scene) == ABUT_ERR_INPUT);
    expect_has(messages(), "may not declare entities");
}
END_TEST

TEST(a_run_that_diverges_stops_with_the_body_and_the_step)
{
    abut_scene *scene =
        load("<Node name='Wild'><EulerExplicitSolver/><MechanicalObject position='0 0 0 1 0 0' restScale='0.5'/>"
             "<MeshTopology edges='0 1'/><UniformMass totalMass='1'/><MeshSpringForceField stiffness='1e9'/></Node>");
    int steps = 0;
    while (steps < 100 && abut_scene_step(scene) == ABUT_OK)
        steps++;
    expect_has(messages(), text("diverged in step %d, at point 0 of /Wild", steps + 1));
    expect(abut_scene_step(scene) == ABUT_ERR_RUN);
}
END_TEST

TEST(a_component_that_abut_lacks_is_named_once_and_nothing_follows_from_it)
{
    expect(!try_load(
        "", "<Node><BeamFEMForceField/></Node><CylinderGridTopology name='grid'/><MechanicalObject src='@grid'/>"
            "<TetrahedronFEMForceField/>\n<BeamFEMForceField/>"));
    ck_assert_str_eq(messages(), "scene.scn:2: error: Abut lacks SOFA's component BeamFEMForceField; remove it, or "
                                 "give it by a plugin of your own with --plugins\n"
                                 "scene.scn:2: error: Abut lacks SOFA's component CylinderGridTopology; remove it, or "
                                 "give it by a plugin of your own with --plugins\n");
}
END_TEST
