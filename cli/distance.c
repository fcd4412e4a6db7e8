/* abut distance: measures a scene, or a table of pairs of shapes. */
#include "cli.h"

#include <strings.h>

static bool names_a_table(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending &&
           (strcasecmp(ending, ".csv") == 0 || strcasecmp(ending, ".tsv") == 0 || strcasecmp(ending, ".txt") == 0);
}

/* Loads the file as a scene, and measures it. Returns the exit status. */
static int measure(const abut_context *context, const options *given, bool spread, abut_scene **scene)
{
    abut_load_options loading = options_for_loading(given);
    loading.unmoving = true;
    const bool table = names_a_table(given->argument);
    const abut_status status =
        !table ? abut_scene_load(context, given->argument, &loading, scene)
               : load_around(context, given->argument,
                             spread ? "<PairTable name='table' spread='1'" : "<PairTable name='table'",
                             "/><MechanicalObject template='Rigid3d' src='@table'/><SuperquadricCollisionModel "
                             "name='shapes' src='@table'/>",
                             &loading, scene);
    if (status != ABUT_OK)
        return status_of_loading(status);
    return abut_scene_measure(*scene, given->within, table) == ABUT_OK ? EXIT_DONE : EXIT_RUN_FAILED;
}

static int draw(abut_scene *scene, const options *given)
{
    int result = EXIT_DONE;
    for (view which = VIEW_HTML; which <= VIEW_PNG; which++) {
        char text[RECORDER_SIZE];
        abut_recording *recording = NULL;
        if (!given->views[which])
            continue;
        const bool drawn = abut_recording_open(scene, recorder_for(which, given, "gaps=1&", text), given->views[which],
                                               1, &recording) == ABUT_OK &&
                           abut_recording_state(recording) == ABUT_OK;
        if (abut_recording_close(recording, drawn) != ABUT_OK || !drawn)
            result = EXIT_RUN_FAILED;
    }
    return result;
}

/* The pairs of a table would hide each other, so for a picture they are loaded again and spread out. */
int command_distance(const abut_context *context, abut_scene *scene, const options *given)
{
    const bool table = names_a_table(given->argument), drawn = given->views[VIEW_HTML] || given->views[VIEW_PNG];
    int result = measure(context, given, false, &scene);
    if (result == EXIT_DONE)
        write_distances(
            stdout, scene,
            table ? *(const char *const *)abut_field(abut_scene_root(scene)->components.at[0], "names", ABUT_TEXT)
                  : NULL);
    if (result == EXIT_DONE && table && drawn) {
        abut_scene_free(scene);
        scene = NULL;
        console_hush(true);
        result = measure(context, given, true, &scene);
        console_hush(false);
        if (result != EXIT_DONE)
            complain("%s", console_kept_error());
    }
    if (result == EXIT_DONE)
        result = draw(scene, given);
    abut_scene_free(scene);
    return result;
}
