/* A cloth of 20,000 triangles drapes over a ball and folds on the floor. The exact test counts crossing triangles after
 * every step, and is not timed. */
#include "bench.h"

enum { STEPS = 500 };

static const char scene_text[] =
    "<Node dt='0.004' gravity='0 -9.81 0'><include href='pipelines/soft.xml' vdamping='1'/>"
    "<Node name='Cloth'><RegularGridTopology n='101 1 101' min='-1 0.95 -1' max='1 0.95 1'/>"
    "<MechanicalObject/><UniformMass totalMass='0.5'/>"
    "<TriangularFEMForceField youngModulus='60' poissonRatio='0.2' method='large'/>"
    "<TriangularBendingSprings stiffness='0.05' damping='0'/><TriangleCollisionModel selfCollision='1'/></Node>"
    "<Node name='Ball'><MechanicalObject template='Rigid3d' position='0.03 0.6 0.02 0 0 0 1'/>"
    "<EllipsoidCollisionModel radii='0.25 0.25 0.25' moving='0' simulated='0'/></Node>"
    "<Node name='Floor'><PlaneCollisionModel normals='0 1 0'/></Node></Node>";

int main(void)
{
    abut_context *context = one_thread();
    abut_scene *scene = NULL;
    if (abut_scene_parse(context, "drape.scn", scene_text, NULL, &scene) != ABUT_OK)
        return EXIT_FAILURE;
    const size_t steps = scaled(STEPS);
    size_t crossed = 0;
    for (size_t step = 0, count = 0; step < steps; step++) {
        if (abut_scene_step(scene) != ABUT_OK || abut_scene_crossings(scene, false, &count) != ABUT_OK)
            return EXIT_FAILURE;
        crossed += count;
    }
    printf("\n| ms a step | Crossings |\n|---|---|\n| %.0f | %zu |\n",
           1e3 * abut_scene_stats(scene)->step_seconds / (double)steps, crossed);
    abut_scene_free(scene);
    abut_context_free(context);
    return crossed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
