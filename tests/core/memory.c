/* Each allocation fails in turn. The call must then end with a status and one message, and leave a scene that can be
 * freed; the sanitizers see whether anything is lost. */
#include "tests/support.h"

#define GROUND "<PlaneCollisionModel normals='0 1 0'/>"
#define FILL(model) \
    "<Node><GrainFill name='f' box='0 0 0 2 1.2 2' diameter='0.4 0.5' count='8' spare='2'/><MechanicalObject " \
    "template='Rigid3d' src='@f'/><" model " src='@f' selfCollision='1'/><ShapeMass density='1'/>"

static const char *const scenes[] = {
    "<include href='pipelines/rigid.xml' continuous='1'/>" GROUND FILL("OBBCollisionModel") "</Node>",
    "<include href='pipelines/soft.xml'/>" GROUND "<Node><MeshOBJLoader name='m' filename='m.obj'/><MeshTopology "
    "src='@m'/><MechanicalObject src='@m'/><UniformMass totalMass='1'/>"
    "<TriangularFEMForceField/><TriangleCollisionModel "
    "selfCollision='1'/><LineCollisionModel/><PointCollisionModel/></Node>",
    "<FreeMotionAnimationLoop/><BlockGaussSeidelConstraintSolver/><CollisionPipeline/><IncrSAP/><LocalMinDistance/"
    "><CollisionResponse response='FrictionContactConstraint'/>" IMPLICIT GROUND FILL(
        "EllipsoidCollisionModel") "<UncoupledConstraintCorrection/></Node>",
    "<include href='pipelines/granular.xml' responseParams='kn=1'/>" GROUND FILL(
        "SphereCollisionModel") "<GrainSource box='0 2 0 2 3 2' rate='200'/><CoordinationProbe "
                                "filename='c.csv'/></Node>",
};

static size_t countdown, errors;

static bool may_allocate(void *user, size_t bytes)
{
    (void)user, (void)bytes;
    return countdown == 0 || --countdown > 0;
}

static void count_errors(void *user, const abut_message *message)
{
    (void)user;
    errors += message->severity == ABUT_ERROR;
    expect(message->severity != ABUT_ERROR || strstr(message->text, "out of memory"));
}

LOOP_TEST(each_allocation_may_fail_while_loading_and_stepping, ABUT_COUNT(scenes))
{
    write_file("m.obj", "v 0 0.01 0\nv 1 0.01 0\nv 0 0.01 1\nv 1 0.5 1\nf 1 2 3\nf 2 4 3\n");
    const char *xml = text("<Node dt='0.01' gravity='0 -300 0'>%s</Node>", scenes[_i]);
    abut_context *context = NULL;
    countdown = 0;
    expect(abut_context_create(&(abut_settings){.threads = 1, .log = count_errors, .may_allocate = may_allocate},
                               &context) == ABUT_OK);
    size_t turn = 1, while_stepping = 0;
    for (abut_status status = ABUT_ERR_MEMORY; status != ABUT_OK; turn++) {
        abut_scene *scene = NULL;
        countdown = turn;
        errors = 0;
        status = abut_scene_parse(context, "s.scn", xml, NULL, &scene);
        for (int step = 0; step < 4 && status == ABUT_OK; step++)
            status = abut_scene_step(scene);
        expect(countdown > 0 ? status == ABUT_OK && errors == 0 : status == ABUT_ERR_MEMORY && errors == 1);
        while_stepping += scene != NULL;
        abut_scene_free(scene);
    }
    expect(turn > 100 && while_stepping > 5);
    abut_context_free(context);
}
END_TEST
