/* Times a step of a few balls on a small obstacle and on a large one, under each loop. The two should be the same. */
#include "bench.h"

enum { BALLS = 8, WARM_STEPS = 60, STEPS = 200, SMALL_SIDE = 32, LARGE_SIDE = 500 };

/* The width of a cell, in m. */
#define CELL 0.25

typedef enum ground { HEIGHT_FIELD, FIXED_MESH, MASSLESS_MESH, FIXED_BOXES, MASSLESS_BOXES, GROUNDS } ground;

static const char *const ground_names[] = {"Height field", "Fixed mesh", "Massless mesh", "Fixed boxes",
                                           "Massless boxes"};

#define SOFA_STAGES(loop, settings, response) \
    "<" loop "/><CollisionPipeline " settings "/><BruteForceBroadPhase/><ExactIntersection alarmDistance='0.03' " \
    "contactDistance='0.01'/><CollisionResponse response='" response "'/><EulerImplicitSolver/><CGLinearSolver/>"

static const struct {
    const char *name, *dt, *stages;
} loops[] = {
    {"`rigid.xml`", "0.005", "<include href='pipelines/rigid.xml'/>"},
    {"`soft.xml`", "0.005", "<include href='pipelines/soft.xml'/>"},
    {"`granular.xml`", "0.0005", "<include href='pipelines/granular.xml'/>"},
    {"Penalties, `continuous`", "0.005",
     SOFA_STAGES("DefaultAnimationLoop", "continuous='1'", "PenalityContactForceField")},
    {"Free motion, `cfl`", "0.005", SOFA_STAGES("FreeMotionAnimationLoop cfl='5'", "", "FrictionContactConstraint")},
};

static void write_boxes(FILE *out, size_t side, const char *settings)
{
    const size_t middle = side / 2;
    fputs("<MechanicalObject template='Rigid3d' position='", out);
    for (size_t row = 0; row < side; row++)
        for (size_t column = 0; column < side; column++)
            fprintf(out, "%g %g -0.1 0 0 0 1 ", CELL * ((double)column - (double)middle),
                    CELL * ((double)row - (double)middle));
    fprintf(out, "'/><OBBCollisionModel %s extents='", settings);
    for (size_t k = 0; k < side * side; k++)
        fputs("0.12 0.12 0.1 ", out);
    fputs("'/>", out);
}

/* A level square of `side` by `side` cells about the origin. Each cell is two triangles, or one box. */
static void write_ground(FILE *out, ground kind, size_t side)
{
    const char *settings = kind == FIXED_MESH || kind == FIXED_BOXES ? "moving='0' simulated='0'" : "";
    const double half = CELL * (double)side / 2;
    if (kind == HEIGHT_FIELD) {
        fprintf(out, "<HeightFieldCollisionModel columns='%zu' spacing='%g' heights='", side + 1, CELL);
        for (size_t k = 0; k < (side + 1) * (side + 1); k++)
            fputs("0 ", out);
        fputs("'/>", out);
    } else if (kind == FIXED_MESH || kind == MASSLESS_MESH) {
        fprintf(out,
                "<RegularGridTopology n='%zu %zu 1' min='%g %g 0' max='%g %g 0'/><MechanicalObject/>"
                "<TriangleCollisionModel %s/>",
                side + 1, side + 1, -half, -half, half, half, settings);
    } else {
        write_boxes(out, side, settings);
    }
}

static abut_scene *load(const abut_context *context, size_t loop, ground kind, size_t side)
{
    char *xml = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&xml, &length);
    if (!out)
        exit(EXIT_FAILURE);
    fprintf(out, "<Node name='root' dt='%s' gravity='0 0 -9.81'>%s<Node>", loops[loop].dt, loops[loop].stages);
    write_ground(out, kind, side);
    fputs("</Node>", out);
    for (int k = 0; k < BALLS; k++)
        fprintf(out,
                "<Node><MechanicalObject template='Rigid3d' position='%g 0.03 0.12 0 0 0 1' velocity='0 0.5 0 0 0 0'/>"
                "<SphereCollisionModel radius='0.1'/><ShapeMass density='100'/></Node>",
                0.27 * k - 1);
    fputs("</Node>", out);
    abut_scene *scene = NULL;
    if (fclose(out) != 0 || abut_scene_parse(context, "obstacle.scn", xml, NULL, &scene) != ABUT_OK)
        exit(EXIT_FAILURE);
    free(xml);
    return scene;
}

/* The mean time of a step, in microseconds. It stops early once a second has passed. */
static double time_steps(abut_scene *scene)
{
    double start = thread_seconds();
    int timed = 0;
    for (int step = -WARM_STEPS; step < STEPS && (timed == 0 || thread_seconds() - start < 1); step++) {
        start = step == 0 ? thread_seconds() : start;
        if (abut_scene_step(scene) != ABUT_OK)
            exit(EXIT_FAILURE);
        timed += step >= 0;
    }
    const double seconds = thread_seconds() - start;
    abut_scene_free(scene);
    return 1e6 * seconds / timed;
}

int main(void)
{
    abut_context *context = one_thread();
    const size_t large = SMALL_SIDE + 2 * scaled((LARGE_SIDE - SMALL_SIDE) / 2);
    printf("A step in us, on %d cells / on %zu cells\n| Loop |", SMALL_SIDE * SMALL_SIDE, large * large);
    for (ground kind = 0; kind < GROUNDS; kind++)
        printf(" %s |", ground_names[kind]);
    printf("\n|---|---|---|---|---|---|\n");
    for (size_t loop = 0; loop < ABUT_COUNT(loops); loop++) {
        printf("| %s |", loops[loop].name);
        for (ground kind = 0; kind < GROUNDS; kind++) {
            const double small = time_steps(load(context, loop, kind, SMALL_SIDE));
            printf(" %.0f / %.0f |", small, time_steps(load(context, loop, kind, large)));
        }
        printf("\n");
    }
    abut_context_free(context);
    return EXIT_SUCCESS;
}
