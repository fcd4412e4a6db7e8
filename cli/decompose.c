/* abut decompose: writes the convex parts of a mesh as OBJ. */
#include "cli.h"

typedef struct obj_writer {
    const abut_model *model;
    FILE *file;
} obj_writer;

/* Writes each part as an object. The parts follow each other in the model's surface, and share no points. */
static void write_parts(void *data)
{
    const obj_writer *out = data;
    abut_surface all = {0};
    out->model->shape->surface(out->model, 0, &all);
    const uint32_t *corners = all.triangles.at;
    uint32_t *sets = abut_sets_make(all.points.count), written = 0, parts = 0;
    for (size_t k = 0; k < all.triangles.count; k++)
        abut_sets_join(sets, corners[k], corners[k / 3 * 3]);
    for (const uint32_t *t = corners; t < corners + all.triangles.count; t += 3) {
        if (t[0] >= written)
            fprintf(out->file, "o part%u\n", ++parts);
        for (; written < all.points.count && abut_sets_find(sets, written) == abut_sets_find(sets, t[0]); written++) {
            char x[ABUT_NUMBER_SIZE], y[ABUT_NUMBER_SIZE], z[ABUT_NUMBER_SIZE];
            const abut_vec3 p = all.points.at[written];
            fprintf(out->file, "v %s %s %s\n", abut_number(p.x, x), abut_number(p.y, y), abut_number(p.z, z));
        }
        fprintf(out->file, "f %u %u %u\n", t[0] + 1, t[1] + 1, t[2] + 1);
    }
}

static abut_status write_result(abut_scene *scene, const char *path)
{
    size_t count = 0;
    const abut_model *model = abut_scene_models(scene, &count)[0];
    const int32_t parts = *(const int32_t *)abut_field(model->component, "parts", ABUT_INTEGER);
    char summary[100];
    snprintf(summary, sizeof summary, "%d convex part%s, within %.3g of the mesh", parts, parts == 1 ? "" : "s",
             *(const double *)abut_field(model->component, "error", ABUT_REAL));
    abut_output *output = NULL;
    abut_status status = path ? abut_output_open(abut_scene_context(scene), path, &output) : ABUT_OK;
    if (status != ABUT_OK)
        return status;
    obj_writer out = {model, output ? abut_output_stream(output) : stdout};
    fprintf(out.file, "# %s\n", summary);
    status = abut_scene_call(scene, write_parts, &out);
    const abut_status closed = abut_output_close(output, status == ABUT_OK);
    if (status == ABUT_OK && closed == ABUT_OK)
        fprintf(stderr, "%s\n", summary);
    return status == ABUT_OK ? closed : status;
}

int command_decompose(const abut_context *context, abut_scene *scene, const options *given)
{
    char before[200], tolerance[ABUT_NUMBER_SIZE];
    snprintf(before, sizeof before,
             "<MechanicalObject template='Rigid3d'/><ConvexDecompositionCollisionModel tolerance='%s'",
             abut_number(given->tolerance, tolerance));
    const abut_status status =
        load_around(context, given->argument, before, "/>", &(abut_load_options){.unmoving = true}, &scene);
    const int result = status != ABUT_OK                               ? status_of_loading(status)
                       : write_result(scene, given->output) == ABUT_OK ? EXIT_DONE
                                                                       : EXIT_RUN_FAILED;
    abut_scene_free(scene);
    return result;
}
