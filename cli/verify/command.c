/* Chooses the trials for a plugin: its broad phases, responses and force fields, the cells that it serves, and all the
 * cells of its shapes. */
#include "verify.h"

#include <string.h>
#include <unistd.h>

typedef struct campaign {
    trial run;
    const abut_plugin *plugin;
    const abut_type_info *types, *end;
    size_t outcomes[OUTCOMES];
} campaign;

static const abut_intersector *intersector_for(const campaign *suite, const abut_type_info *method, const pairing *pair)
{
    const abut_cell cell =
        abut_cell_find(suite->run.context, method->type, shape_of(&pair->of[0]), shape_of(&pair->of[1]));
    const bool ours = cell.plugin == suite->plugin->name || pair->of[0].info->plugin == suite->plugin->name ||
                      pair->of[1].info->plugin == suite->plugin->name;
    return ours && cell.intersector && cell.intersector->collide ? cell.intersector : NULL;
}

/* An intersector is tried under one of the methods that use it: the strictest, or else the first. */
static bool is_chosen(const campaign *suite, const abut_type_info *method, const pairing *pair)
{
    const uint32_t strictness = ABUT_TRUE_GAPS | ABUT_MEASURES;
    const abut_intersector *intersector = intersector_for(suite, method, pair);
    const abut_type_info *best = NULL;
    for (const abut_type_info *other = suite->types; other < suite->end && intersector; other++)
        if (implements(other, ABUT_METHOD_ID) && intersector_for(suite, other, pair) == intersector &&
            (!best || (other->type->flags & strictness) > (best->type->flags & strictness)))
            best = other;
    return best == method;
}

/* A planar shape meets one that is not, only if an intersector names them both. */
static bool can_meet(const pairing *pair, const abut_intersector *intersector)
{
    return shape_of(&pair->of[0])->planar == shape_of(&pair->of[1])->planar ||
           (*intersector->shape_a != '*' && *intersector->shape_b != '*');
}

/* Both on frames, both on particles, and one on each; but a mesh is always on particles. */
static void try_mounts(campaign *suite, pairing pair)
{
    const abut_shape *a = shape_of(&pair.of[0]), *b = shape_of(&pair.of[1]);
    for (uint32_t mounts = 0; mounts < 4; mounts++) {
        pair.of[0].on_particles = mounts & 1U;
        pair.of[1].on_particles = mounts & 2U;
        if ((a->mesh && !pair.of[0].on_particles) || (b->mesh && !pair.of[1].on_particles) || (a == b && mounts == 2))
            continue;
        char title[256];
        snprintf(title, sizeof title, "%s%s with %s%s, under %s", a->name,
                 pair.of[0].on_particles && !a->mesh ? " on particles" : "", b->name,
                 pair.of[1].on_particles && !b->mesh ? " on particles" : "", pair.method->name);
        suite->outcomes[trial_run(suite->run, title, try_pairing, &pair)]++;
    }
}

/* Several types may have one shape, and the first stands for them. */
static bool is_specimen(const campaign *suite, const abut_type_info *info)
{
    bool first = implements(info, ABUT_SHAPE_ID);
    for (const abut_type_info *other = suite->types; other < info && first; other++)
        first = other->type->functions != info->type->functions;
    return first;
}

static void try_shapes(campaign *suite, const abut_type_info *a, const abut_type_info *b)
{
    pairing pair = {.of = {{a}, {b}}};
    pair.planar = shape_of(&pair.of[0])->planar || shape_of(&pair.of[1])->planar;
    for (const abut_type_info *method = suite->types; method < suite->end; method++) {
        pair.method = method->type;
        if (implements(method, ABUT_METHOD_ID) && is_chosen(suite, method, &pair) &&
            can_meet(&pair, intersector_for(suite, method, &pair)))
            try_mounts(suite, pair);
    }
}

static bool has_shape(const campaign *suite, const char *name)
{
    bool found = *name == '*';
    for (const abut_type_info *info = suite->types; info < suite->end; info++)
        found |=
            implements(info, ABUT_SHAPE_ID) && strcmp(((const abut_shape *)info->type->functions)->name, name) == 0;
    return found;
}

static void check_names(const campaign *suite, const char *file)
{
    for (const abut_intersector *cell = suite->plugin->intersectors; cell && cell->shape_a; cell++)
        if (!has_shape(suite, cell->shape_a) || !has_shape(suite, cell->shape_b))
            abut_log(suite->run.context, ABUT_WARNING, file, 0,
                     "the intersector for %s and %s is never used, since no plugin has such a shape; `abut pairs` "
                     "shows their names",
                     cell->shape_a, cell->shape_b);
}

static const abut_plugin *plugin_in(const abut_context *context, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    char stem[256];
    snprintf(stem, sizeof stem, "%.*s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
    return access(path, R_OK) == 0 ? abut_plugin_find(context, stem) : NULL;
}

static void try_component(campaign *suite, const abut_type_info *info)
{
    const abut_component_type *type = info->type;
    if (implements(info, ABUT_BROAD_PHASE_ID))
        suite->outcomes[trial_run(suite->run, type->name, try_broad_phase, type)]++;
    else if (implements(info, ABUT_RESPONSE_ID))
        suite->outcomes[trial_run(suite->run, type->name, try_response, type)]++;
    else if (implements(info, ABUT_FORCE_ID) || implements(info, ABUT_INTERACTION_ID))
        suite->outcomes[trial_run(suite->run, type->name, try_force, info)]++;
    else if (!implements(info, ABUT_SHAPE_ID) && !implements(info, ABUT_METHOD_ID))
        printf("not tried  %s: there is no trial for its kind\n", type->name);
}

int command_verify(const abut_context *context, abut_scene *scene, const options *given)
{
    (void)scene;
    size_t offer_count = 0;
    campaign suite = {{context}, plugin_in(context, given->argument), abut_types(context, &offer_count)};
    if (!suite.plugin) {
        complain("%s is no plugin; name the file that `make` has built, such as mine.so", given->argument);
        return EXIT_BAD_INPUT;
    }
    suite.run.plugin = suite.plugin->name;
    suite.end = suite.types + offer_count;
    check_names(&suite, given->argument);
    for (const abut_type_info *a = suite.types; a < suite.end; a++) {
        if (a->plugin == suite.plugin->name)
            try_component(&suite, a);
        for (const abut_type_info *b = a; b < suite.end && is_specimen(&suite, a); b++)
            if (is_specimen(&suite, b))
                try_shapes(&suite, a, b);
    }
    const size_t failures = suite.outcomes[FAILED], tried = failures + suite.outcomes[PASSED];
    if (tried == 0 && suite.plugin->intersectors && suite.plugin->intersectors->shape_a) {
        complain("no cell uses an intersector of %s; `abut pairs` shows the shapes and methods, and who serves each",
                 suite.plugin->name);
        return EXIT_RUN_FAILED;
    }
    if (tried == 0)
        printf("%s loads, but nothing in it was tried.\n", suite.plugin->name);
    else if (failures == 0)
        printf("%s has passed.\n", suite.plugin->name);
    else
        printf("%s has failed %zu trial%s.\n", suite.plugin->name, failures, failures == 1 ? "" : "s");
    return failures == 0 ? EXIT_DONE : EXIT_RUN_FAILED;
}
