/* Times adding, resizing and removing one rigid body among few and among many, beside loading the scene. Each body is a
 * node of its own. The renumbering that edits leave for the next step is timed apart. */
#include "bench.h"

enum { ROUNDS = 9, BATCH = 50 };
enum { ADD, RESIZE, REMOVE, RENUMBER, STEP, FIGURES };

static void draft_ball(abut_draft *draft, const char *name, size_t place, double height)
{
    const size_t row = place / 300;
    abut_draft_node(draft, name);
    abut_draft_add(draft, "MechanicalObject");
    abut_draft_text(draft, "template", "Rigid3d");
    abut_draft_numbers(draft, "position",
                       (double[]){2.0 * (double)(place % 300), height, 2.0 * (double)row, 0, 0, 0, 1}, 7);
    abut_draft_add(draft, "SphereCollisionModel");
    abut_draft_text(draft, "name", "ball");
    abut_draft_text(draft, "radius", "0.5");
    abut_draft_add(draft, "ShapeMass");
    abut_draft_end(draft);
}

static abut_scene *load_balls(const abut_context *context, size_t count, double *seconds)
{
    abut_draft *draft = abut_draft_create();
    abut_draft_node(draft, "root");
    abut_draft_add(draft, "include");
    abut_draft_text(draft, "href", "pipelines/rigid.xml");
    abut_draft_add(draft, "PlaneCollisionModel");
    abut_draft_text(draft, "normals", "0 1 0");
    for (size_t k = 0; k < count; k++) {
        char name[32];
        snprintf(name, sizeof name, "Ball%zu", k);
        draft_ball(draft, name, k, 0.5);
    }
    const char *xml = abut_draft_xml(draft);
    abut_scene *scene = NULL;
    const double start = thread_seconds();
    if (abut_scene_parse(context, "balls.scn", xml, NULL, &scene) != ABUT_OK)
        exit(EXIT_FAILURE);
    *seconds = thread_seconds() - start;
    abut_draft_free(draft);
    return scene;
}

/* The mean of a batch of single edits. */
static double time_edits(abut_scene *scene, abut_edit_kind kind)
{
    double sum = 0;
    for (size_t k = 0; k < BATCH; k++) {
        char name[32], path[64];
        snprintf(name, sizeof name, "New%zu", k);
        snprintf(path, sizeof path, "/%s%s", kind == ABUT_ADD ? "" : name, kind == ABUT_SET ? "/ball.radius" : "");
        abut_draft *draft = abut_draft_create();
        draft_ball(draft, name, k, 5);
        const double start = thread_seconds();
        if (abut_scene_edit(scene, &(abut_edit){kind, path, "0.4", draft}, 1) != ABUT_OK)
            exit(EXIT_FAILURE);
        sum += thread_seconds() - start;
        abut_draft_free(draft);
    }
    return sum / BATCH;
}

static double time_step(abut_scene *scene)
{
    const double start = thread_seconds();
    if (abut_scene_step(scene) != ABUT_OK)
        exit(EXIT_FAILURE);
    return thread_seconds() - start;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void)
{
    abut_context *context = one_thread();
    const size_t counts[] = {scaled(1000), scaled(100000)};
    printf("| Bodies | Load, ms | Add, us | Resize, us | Remove, us | A step, ms | The step after edits, ms |\n"
           "|---|---|---|---|---|---|---|\n");
    for (size_t c = 0; c < ABUT_COUNT(counts); c++) {
        double loading = 0, seconds[FIGURES][ROUNDS];
        abut_scene *scene = load_balls(context, counts[c], &loading);
        for (size_t round = 0; round < ROUNDS; round++) {
            time_step(scene);
            seconds[STEP][round] = time_step(scene);
            seconds[ADD][round] = time_edits(scene, ABUT_ADD);
            seconds[RENUMBER][round] = time_step(scene);
            seconds[RESIZE][round] = time_edits(scene, ABUT_SET);
            time_step(scene);
            seconds[REMOVE][round] = time_edits(scene, ABUT_REMOVE);
        }
        for (size_t k = 0; k < FIGURES; k++)
            qsort(seconds[k], ROUNDS, sizeof(double), compare_doubles);
        printf("| %zu | %.0f | %.1f | %.1f | %.1f | %.2f | %.2f |\n", counts[c], 1e3 * loading,
               1e6 * seconds[ADD][ROUNDS / 2], 1e6 * seconds[RESIZE][ROUNDS / 2], 1e6 * seconds[REMOVE][ROUNDS / 2],
               1e3 * seconds[STEP][ROUNDS / 2], 1e3 * seconds[RENUMBER][ROUNDS / 2]);
        abut_scene_free(scene);
    }
    abut_context_free(context);
    return EXIT_SUCCESS;
}
