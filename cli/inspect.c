/* The commands that explain a scene, or what the plugins offer. */
#include "cli.h"

static const struct {
    const char *interface_id, *title;
} stages[] = {
    {ABUT_LOOP_ID, "loop"},
    {ABUT_PIPELINE_ID, "pipeline"},
    {ABUT_BROAD_PHASE_ID, "broad phase"},
    {ABUT_NARROW_PHASE_ID, "narrow phase"},
    {ABUT_METHOD_ID, "intersection"},
    {ABUT_CONTACT_MANAGER_ID, "contact manager"},
    {ABUT_GROUP_MANAGER_ID, "group manager"},
    {ABUT_CCD_ID, "continuous"},
};

static void print_stage(const abut_scene *scene, const char *interface_id, const char *title)
{
    const abut_component *stage = abut_scene_stage(scene, interface_id);
    printf("%-17s%s", title, stage ? stage->type->name : "none");
    if (stage && abut_implements(stage, ABUT_METHOD_ID))
        printf(", alarm distance %g, contact distance %g", ((const abut_method *)stage->self)->alarm,
               ((const abut_method *)stage->self)->contact);
    const char *const *response = stage ? abut_field(stage, "response", ABUT_TEXT) : NULL;
    const char *const *parameters = stage ? abut_field(stage, "responseParams", ABUT_TEXT) : NULL;
    if (response && parameters)
        printf(", response %s%s%s", *response, **parameters ? " with " : "", *parameters);
    putchar('\n');
}

static void print_state(const abut_state *state)
{
    const abut_system *home = state->solver.home;
    printf("  %s: %zu %s%s, ", abut_node_path(state->component->node), state->count,
           state->rigid ? "frame" : "particle", state->count == 1 ? "" : "s");
    if (abut_is_mapped(state))
        printf("mapped from %s\n", abut_node_path(state->root->component->node));
    else if (home)
        printf("%s%s%s\n", home->integrator->type->name, home->linear_solver ? " with " : "",
               home->linear_solver ? home->linear_solver->type->name : "");
    else
        puts("not integrated");
}

static void print_dialect(const abut_scene *scene)
{
    size_t count = 0;
    const abut_translation *all = abut_scene_translations(scene, &count);
    printf("%-17s%s\n", "dialect", abut_is_old_dialect(scene) ? "2015" : "2025");
    for (const abut_translation *entry = all; entry < all + count; entry++) {
        printf("  %s:%zu: %s is read as %s", entry->file, entry->line, entry->written, entry->meaning);
        if (entry->count > 1)
            printf(" (%zu times)", entry->count);
        putchar('\n');
    }
}

/* Prints a model, with those of its scalar results that are not 0. */
static void print_model(const abut_context *context, const abut_model *model)
{
    printf("  %s: %zu x %s%s%s", abut_path(model->component), model->count, model->shape->name,
           model->active ? "" : ", not active", model->simulated ? "" : ", not simulated");
    const abut_type_info *info = abut_type_find(context, model->component->type->name);
    for (const abut_attribute *row = info->attributes; row < info->attributes + info->attribute_count; row++) {
        const void *field = abut_field(model->component, row->name, row->value);
        const double value = !(row->flags & ABUT_RESULT)  ? 0
                             : row->value == ABUT_REAL    ? *(const double *)field
                             : row->value == ABUT_INTEGER ? *(const int32_t *)field
                                                          : 0;
        if (value != 0)
            printf(", %s %.4g%s%s", row->name, value, row->unit ? " " : "", row->unit ? row->unit : "");
    }
    putchar('\n');
}

int command_check(const abut_context *context, abut_scene *scene, const options *given)
{
    size_t crossings = 0;
    const abut_component *integrator = abut_find(abut_scene_root(scene), ABUT_INTEGRATOR_ID, ABUT_DOWN);
    const bool counted = abut_scene_stage(scene, ABUT_CCD_ID) || (integrator && abut_integrator_detects(integrator));
    if (!counted && abut_scene_crossings(scene, true, &crossings) != ABUT_OK)
        return EXIT_RUN_FAILED;
    printf("%s is valid.\n%-17s%g s\n", given->argument, "step", abut_scene_dt(scene));
    print_dialect(scene);
    for (size_t i = 0; i < ABUT_COUNT(stages); i++)
        print_stage(scene, stages[i].interface_id, stages[i].title);
    size_t count = 0;
    abut_state *const *states = abut_scene_states(scene, &count);
    puts(count > 0 ? "states" : "no states");
    for (size_t i = 0; i < count; i++)
        print_state(states[i]);
    abut_model *const *models = abut_scene_models(scene, &count);
    puts(count > 0 ? "collision models" : "no collision models");
    for (size_t i = 0; i < count; i++)
        print_model(context, models[i]);
    return EXIT_DONE;
}

int command_components(const abut_context *context, abut_scene *scene, const options *given)
{
    (void)scene;
    if (given->markdown)
        return write_reference(context, given->markdown);
    size_t count = 0;
    const abut_type_info *types = abut_types(context, &count);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || types[i].plugin != types[i - 1].plugin)
            printf("%s%s\n", i == 0 ? "" : "\n", types[i].plugin);
        printf("  %-33s %s\n", types[i].type->name, types[i].type->help ? types[i].type->help : "");
    }
    return EXIT_DONE;
}

static const abut_type_info *find_or_complain(const abut_context *context, const char *name)
{
    const abut_type_info *info = abut_type_find(context, name),
                         *nearest = info ? NULL : abut_type_nearest(context, name);
    if (nearest)
        complain("there is no component '%s'; did you mean '%s'?", name, nearest->type->name);
    else if (!info)
        complain("there is no component '%s'; `abut components` lists those there are", name);
    return info;
}

static void print_if(FILE *file, const char *before, const char *text)
{
    if (text && *text)
        fprintf(file, "%s%s", before, text);
}

void write_attribute_facts(FILE *file, const abut_attribute *attribute)
{
    static const char *const kinds[] = {
        [ABUT_BOOL] = "0 or 1",
        [ABUT_INTEGER] = "integer",
        [ABUT_CHOICE] = "one of",
        [ABUT_REAL] = "number",
        [ABUT_VECTOR] = "x y z",
        [ABUT_TEXT] = "text",
        [ABUT_REALS] = "numbers",
        [ABUT_POINTS] = "x y z ...",
        [ABUT_INDICES] = "indices",
        [ABUT_LINK] = "@link",
        [ABUT_UNSUPPORTED] = "not supported",
    };
    fprintf(file, "%s", attribute->flags & ABUT_NO_EFFECT ? "no effect" : kinds[attribute->value]);
    print_if(file, ", ", attribute->flags & ABUT_RESULT ? "a result" : NULL);
    print_if(file, " ", attribute->value == ABUT_CHOICE ? attribute->choices : NULL);
    print_if(file, ", ", attribute->unit);
    print_if(file, ", ",
             attribute->flags & ABUT_POSITIVE       ? "above 0"
             : attribute->flags & ABUT_NOT_NEGATIVE ? "0 or more"
                                                    : NULL);
    if (attribute->max != 0)
        fprintf(file, ", at most %.10g", attribute->max);
    print_if(file, "; default ", attribute->initial);
    print_if(file, "; in 2015 scenes ", attribute->old_initial);
    print_if(file, "; also ", attribute->aliases);
    print_if(file, "; once ", attribute->old_names);
}

int command_describe(const abut_context *context, abut_scene *scene, const options *given)
{
    (void)scene;
    const abut_type_info *info = find_or_complain(context, given->argument);
    if (!info)
        return EXIT_BAD_INPUT;
    printf("%s, from the plugin %s", info->type->name, info->plugin);
    print_if(stdout, "\n", info->type->help);
    print_if(stdout, "\nAlso named: ", info->type->aliases);
    print_if(stdout, "\nOnce named: ", info->type->old_names);
    fputs(info->attribute_count > 0 ? "\n\n" : "\n", stdout);
    for (const abut_attribute *row = info->attributes; row < info->attributes + info->attribute_count; row++) {
        printf("  %s (", row->name);
        write_attribute_facts(stdout, row);
        putchar(')');
        print_if(stdout, "\n      ", row->help);
        putchar('\n');
    }
    return EXIT_DONE;
}

bool implements(const abut_type_info *info, const char *interface_id)
{
    return info->type->interface_id && strcmp(info->type->interface_id, interface_id) == 0;
}

static void print_pairs(const abut_context *context, const abut_component_type *method)
{
    size_t count = 0;
    const abut_type_info *types = abut_types(context, &count);
    printf("%s\n  %-12s %-12s %-20s %s\n", method->name, "first", "second", "test", "plugin");
    for (size_t i = 0; i < count; i++)
        for (size_t k = i; k < count && implements(&types[i], ABUT_SHAPE_ID); k++) {
            if (!implements(&types[k], ABUT_SHAPE_ID))
                continue;
            const abut_shape *a = types[i].type->functions, *b = types[k].type->functions;
            const abut_cell cell = abut_cell_find(context, method, a, b);
            const char *test = !cell.intersector ? "none" : cell.intersector->help ? cell.intersector->help : "";
            printf("  %-12s %-12s %-20s %s\n", (cell.swapped ? b : a)->name, (cell.swapped ? a : b)->name, test,
                   cell.plugin ? cell.plugin : "-");
        }
}

int command_pairs(const abut_context *context, abut_scene *scene, const options *given)
{
    (void)scene;
    size_t count = 1;
    const abut_type_info *types =
        given->argument ? find_or_complain(context, given->argument) : abut_types(context, &count);
    if (!types || (given->argument && !implements(types, ABUT_METHOD_ID))) {
        if (types)
            complain("%s is no intersection method; `abut pairs` shows all that there are", given->argument);
        return EXIT_BAD_INPUT;
    }
    for (size_t i = 0, shown = 0; i < count; i++)
        if (implements(&types[i], ABUT_METHOD_ID)) {
            fputs(shown++ > 0 ? "\n" : "", stdout);
            print_pairs(context, types[i].type);
        }
    return EXIT_DONE;
}
