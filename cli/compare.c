/* abut compare: one scene, run with each component that could serve as one of its stages. */
#include "cli.h"

static void print_row(const abut_stats *stats)
{
    const double scale = stats->steps > 0 ? 1e3 / (double)stats->steps : 0;
    printf("%10.4f%10.4f%10.4f%10.4f%10.4f%10zu%10zu\n", scale * stats->step_seconds, scale * stats->broad_seconds,
           scale * stats->narrow_seconds, scale * stats->response_seconds, scale * stats->solve_seconds,
           stats->contacts, stats->max_contacts);
}

/* Runs the scene with one stage and prints its row. Returns whether the run came to its end. */
static bool try_stage(const abut_context *context, const options *given, const char *name, bool in_use, uint64_t steps)
{
    char label[100];
    snprintf(label, sizeof label, "%s: ", name);
    abut_load_options loading = options_for_loading(given);
    loading.stage = in_use ? NULL : name;
    abut_scene *scene = NULL;
    console_hush(true);
    abut_status status = abut_scene_load(context, given->argument, &loading, &scene);
    progress_begin(label, 0, steps);
    for (uint64_t step = 0; step < steps && status == ABUT_OK; step++) {
        status = abut_scene_step_for(scene, 0);
        if (status == ABUT_OK)
            progress_show(scene);
    }
    progress_clear();
    console_hush(false);

    printf("%c %-30s", in_use ? '*' : ' ', name);
    if (status == ABUT_OK)
        print_row(abut_scene_stats(scene));
    else
        printf("%s: %s\n", scene ? "failed" : "refused", console_kept_error());
    fflush(stdout);
    abut_scene_free(scene);
    return status == ABUT_OK;
}

int command_compare(const abut_context *context, abut_scene *scene, const options *given)
{
    const bool methods = given->stage && strcmp(given->stage, "intersection") == 0;
    const char *interface_id = methods ? ABUT_METHOD_ID : ABUT_BROAD_PHASE_ID;
    const abut_component *current = abut_scene_stage(scene, interface_id);
    uint64_t steps = 0;
    if (!steps_wanted(scene, given, &steps))
        return EXIT_BAD_INPUT;
    if (!abut_scene_stage(scene, ABUT_PIPELINE_ID)) {
        complain("%s has no stages to compare; add a <CollisionPipeline/>", given->argument);
        return EXIT_BAD_INPUT;
    }
    printf("%llu steps; times are milliseconds a step, and * marks the scene's own choice\n",
           (unsigned long long)steps);
    printf("  %-30s%10s%10s%10s%10s%10s%10s%10s\n", methods ? "intersection method" : "broad phase", "step", "broad",
           "narrow", "response", "solve", "contacts", "most");
    fflush(stdout);
    size_t count = 0;
    const abut_type_info *types = abut_types(context, &count);
    bool any = false;
    for (const abut_type_info *info = types; info < types + count; info++)
        if (implements(info, interface_id))
            any |= try_stage(context, given, info->type->name, current && current->type == info->type, steps);
    return any ? EXIT_DONE : EXIT_RUN_FAILED;
}
