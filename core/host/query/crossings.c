/* Counts the meshes that intersect each other, for a host. */
#include "host/host.h"

typedef struct request {
    const pipeline *stages;
    bool warn;
    size_t count;
} request;

static void count_crossings(void *data)
{
    request *args = data;
    args->count = crossings_count(args->stages, args->warn);
}

abut_status abut_scene_crossings(abut_scene *scene, bool warn, size_t *count)
{
    edits_apply_now(scene);
    request args = {scene->pipeline, warn};
    const abut_status status = abut_scene_call(scene, count_crossings, &args);
    *count = args.count;
    return status;
}
