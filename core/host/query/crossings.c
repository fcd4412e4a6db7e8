/* The count of crossing meshes, for a host. */
#include "host/host.h"

typedef struct request {
    const pipeline *stages;
    bool warn;
    size_t count;
} request;

static void answer(void *data)
{
    request *asked = data;
    asked->count = crossings_count(asked->stages, asked->warn);
}

abut_status abut_scene_crossings(abut_scene *scene, bool warn, size_t *count)
{
    edits_apply_now(scene);
    request asked = {scene->pipeline, warn};
    const abut_status status = abut_scene_call(scene, answer, &asked);
    *count = asked.count;
    return status;
}
