/* Times a step of ten balls that roll among few and among many boxes, which sleep or have no mass. The boxes are the
 * frames of one state, or a node each. */
#include "bench.h"

enum { ROLLERS = 10, SETTLING = 50, STEPS = 500, ROW = 300 };

static void draft_boxes(abut_draft *draft, size_t first, size_t count, bool massive)
{
    double *places = calloc(count, 7 * sizeof *places);
    if (!places)
        exit(EXIT_FAILURE);
    for (size_t k = 0; k < count; k++) {
        const size_t row = (first + k) / ROW;
        memcpy(places + 7 * k, (double[]){3.0 * (double)((first + k) % ROW), 0.5, 3.0 * (double)row, 0, 0, 0, 1},
               7 * sizeof *places);
    }
    char name[32];
    snprintf(name, sizeof name, "Boxes%zu", first);
    abut_draft_node(draft, name);
    abut_draft_add(draft, "MechanicalObject");
    abut_draft_text(draft, "template", "Rigid3d");
    abut_draft_numbers(draft, "position", places, 7 * count);
    abut_draft_add(draft, "OBBCollisionModel");
    abut_draft_text(draft, "defaultExtent", "0.5");
    if (massive)
        abut_draft_add(draft, "ShapeMass");
    abut_draft_end(draft);
    free(places);
}

static abut_scene *load_field(const abut_context *context, size_t count, bool massive, bool nodes)
{
    abut_draft *draft = abut_draft_create();
    abut_draft_node(draft, "root");
    abut_draft_add(draft, "include");
    abut_draft_text(draft, "href", "pipelines/rigid.xml");
    abut_draft_text(draft, "sleepSpeed", "0.05");
    abut_draft_text(draft, "sleepTime", "0.1");
    abut_draft_add(draft, "PlaneCollisionModel");
    abut_draft_text(draft, "normals", "0 1 0");
    for (size_t first = 0; first < count; first += nodes ? 1 : count)
        draft_boxes(draft, first, nodes ? 1 : count, massive);
    for (size_t k = 0; k < ROLLERS; k++) {
        char name[32];
        snprintf(name, sizeof name, "Ball%zu", k);
        abut_draft_node(draft, name);
        abut_draft_add(draft, "MechanicalObject");
        abut_draft_text(draft, "template", "Rigid3d");
        abut_draft_numbers(draft, "position", (double[]){1.5 + 3.0 * (double)k, 0.5, 0, 0, 0, 0, 1}, 7);
        abut_draft_text(draft, "velocity", "0 0 2 4 0 0");
        abut_draft_add(draft, "SphereCollisionModel");
        abut_draft_text(draft, "radius", "0.5");
        abut_draft_add(draft, "ShapeMass");
        abut_draft_end(draft);
    }
    abut_scene *scene = NULL;
    if (abut_scene_parse(context, "field.scn", abut_draft_xml(draft), NULL, &scene) != ABUT_OK)
        exit(EXIT_FAILURE);
    abut_draft_free(draft);
    return scene;
}

static double time_steps(abut_scene *scene, size_t steps)
{
    const double start = thread_seconds();
    for (size_t k = 0; k < steps; k++)
        if (abut_scene_step(scene) != ABUT_OK)
            exit(EXIT_FAILURE);
    return (thread_seconds() - start) / (double)steps;
}

int main(void)
{
    abut_context *context = one_thread();
    const size_t counts[] = {0, 2000, scaled(100000)};
    printf("| Boxes | Written as | Microseconds a step among %zu | %zu | %zu |\n|---|---|---|---|---|\n", counts[0],
           counts[1], counts[2]);
    for (uint32_t kind = 0; kind < 4; kind++) {
        printf("| %s | %s |", kind < 2 ? "Asleep" : "Without mass", kind % 2 ? "A node each" : "One state");
        for (size_t k = 0; k < ABUT_COUNT(counts); k++) {
            abut_scene *scene = load_field(context, counts[k], kind < 2, kind % 2);
            time_steps(scene, SETTLING);
            printf(" %.0f |", 1e6 * time_steps(scene, STEPS));
            abut_scene_free(scene);
        }
        printf("\n");
    }
    abut_context_free(context);
    return 0;
}
