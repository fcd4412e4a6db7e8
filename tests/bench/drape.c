/* A cloth of 20,000 triangles drapes over a ball and folds on the floor, with continuous detection and without. The
 * exact test counts crossing triangles after every step, and is not timed. */
#include <abut/abut.h>

#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 500 };

static const char scene_text[] =
    "<Node dt='0.004' gravity='0 -9.81 0'><include href='pipelines/soft.xml' continuous='%d' alarmDistance='0.008' "
    "contactDistance='0.004' vdamping='1'/>"
    "<Node name='Cloth'><RegularGridTopology n='101 1 101' min='-1 0.95 -1' max='1 0.95 "
    "1'/><MechanicalObject/><UniformMass totalMass='0.5'/>"
    "<TriangularFEMForceField youngModulus='60' poissonRatio='0.2' method='large'/><TriangularBendingSprings "
    "stiffness='0.05' damping='0'/>"
    "<TriangleCollisionModel selfCollision='1' contactStiffness='0.1'/><LineCollisionModel selfCollision='1' "
    "contactStiffness='0.1'/>"
    "<PointCollisionModel selfCollision='1' contactStiffness='0.1'/></Node>"
    "<Node name='Ball'><MechanicalObject template='Rigid3d' position='0.03 0.6 0.02 0 0 0 1'/>"
    "<%s contactStiffness='2000' moving='0' simulated='0'/></Node>"
    "<Node name='Floor'><PlaneCollisionModel normals='0 1 0' contactStiffness='100'/></Node></Node>";

/* A penalty holds a sphere by one contact, so on that the whole load falls to continuous detection. */
static const char *const balls[] = {"EllipsoidCollisionModel radii='0.25 0.25 0.25'",
                                    "SphereCollisionModel radius='0.25'"};

static void log_message(void *user, const abut_message *message)
{
    (void)user;
    fprintf(stderr, "%s\n", message->text);
}

/* Returns the crossings of all steps; without continuous detection, of the last. */
static size_t drape(const abut_context *context, const char *ball, bool continuous)
{
    char xml[sizeof scene_text + 100];
    abut_scene *scene = NULL;
    snprintf(xml, sizeof xml, scene_text, continuous, ball);
    if (abut_scene_parse(context, "drape.scn", xml, NULL, &scene) != ABUT_OK)
        exit(EXIT_FAILURE);
    size_t crossed = 0;
    for (size_t step = 0, count = 0; step < STEPS; step++) {
        if (abut_scene_step(scene) != ABUT_OK ||
            ((continuous || step + 1 == STEPS) && abut_scene_crossings(scene, false, &count) != ABUT_OK))
            exit(EXIT_FAILURE);
        crossed += count;
    }
    const abut_stats *stats = abut_scene_stats(scene);
    printf("%.9s, continuous=\"%d\": %.1f ms a step, %llu impacts, %zu crossings\n", ball, continuous,
           1e3 * stats->step_seconds / STEPS, (unsigned long long)stats->impacts, crossed);
    fflush(stdout);
    abut_scene_free(scene);
    return crossed;
}

int main(void)
{
    abut_context *context = NULL;
    if (abut_context_create(&(abut_settings){.threads = 1, .log = log_message}, &context) != ABUT_OK)
        return EXIT_FAILURE;
    size_t crossed = 0;
    for (size_t k = 0; k < ABUT_COUNT(balls); k++) {
        drape(context, balls[k], false);
        crossed += drape(context, balls[k], true);
    }
    abut_context_free(context);
    return crossed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
