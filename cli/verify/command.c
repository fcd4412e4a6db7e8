/* Chooses the trials for a plugin: its broad phases, responses and force fields, the cells that it serves, and all the
 * cells of its shapes. */
#include "verify.h"

#include <string.h>
#include <unistd.h>

typedef struct campaign {
    trial each;
    const abut_plugin *plugin;
    const abut_type_info *offers, *end;
    size_t outcomes[OUTCOMES];
} campaign;

static const abut_intersector *intersector_for(const campaign *work, const abut_type_info *method, const pairing *pair)
{
    const abut_cell cell =
        abut_cell_find(work->each.context, method->type, shape_of(&pair->of[0]), shape_of(&pair->of[1]));
    const bool ours = cell.plugin == work->plugin->name || pair->of[0].offer->plugin == work->plugin->name ||
                      pair->of[1].offer->plugin == work->plugin->name;
    return ours && cell.intersector && cell.intersector->collide ? cell.intersector : NULL;
}

/* An intersector is tried under one of the methods that use it: the strictest, or else the first. */
static bool is_chosen(const campaign *work, const abut_type_info *method, const pairing *pair)
{
    const uint32_t strictness = ABUT_TRUE_GAPS | ABUT_MEASURES;
    const abut_intersector *own = intersector_for(work, method, pair);
    const abut_type_info *best = NULL;
    for (const abut_type_info *other = work->offers; other < work->end && own; other++)
        if (offers_a(other, ABUT_METHOD_ID) && intersector_for(work, other, pair) == own &&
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
static void try_mounts(campaign *work, pairing pair)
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
        work->outcomes[trial_run(work->each, title, try_pairing, &pair)]++;
    }
}

/* Several types may have one shape, and the first stands for them. */
static bool is_specimen(const campaign *work, const abut_type_info *offer)
{
    bool first = offers_a(offer, ABUT_SHAPE_ID);
    for (const abut_type_info *other = work->offers; other < offer && first; other++)
        first = other->type->functions != offer->type->functions;
    return first;
}

static void try_shapes(campaign *work, const abut_type_info *a, const abut_type_info *b)
{
    pairing pair = {.of = {{a}, {b}}};
    pair.planar = shape_of(&pair.of[0])->planar || shape_of(&pair.of[1])->planar;
    for (const abut_type_info *method = work->offers; method < work->end; method++) {
        pair.method = method->type;
        if (offers_a(method, ABUT_METHOD_ID) && is_chosen(work, method, &pair) &&
            can_meet(&pair, intersector_for(work, method, &pair)))
            try_mounts(work, pair);
    }
}

static bool has_shape(const campaign *work, const char *name)
{
    bool found = *name == '*';
    for (const abut_type_info *own = work->offers; own < work->end; own++)
        found |= offers_a(own, ABUT_SHAPE_ID) && strcmp(((const abut_shape *)own->type->functions)->name, name) == 0;
    return found;
}

static void check_names(const campaign *work, const char *file)
{
    for (const abut_intersector *own = work->plugin->intersectors; own && own->shape_a; own++)
        if (!has_shape(work, own->shape_a) || !has_shape(work, own->shape_b))
            abut_log(work->each.context, ABUT_WARNING, file, 0,
                     "the intersector for %s and %s is never used, since no plugin has such a shape; `abut pairs` "
                     "shows their names",
                     own->shape_a, own->shape_b);
}

static const abut_plugin *plugin_in(const abut_context *context, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    char stem[256];
    snprintf(stem, sizeof stem, "%.*s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
    return access(path, R_OK) == 0 ? abut_plugin_find(context, stem) : NULL;
}

static void try_component(campaign *work, const abut_type_info *offer)
{
    const abut_component_type *type = offer->type;
    if (offers_a(offer, ABUT_BROAD_PHASE_ID))
        work->outcomes[trial_run(work->each, type->name, try_broad_phase, type)]++;
    else if (offers_a(offer, ABUT_RESPONSE_ID))
        work->outcomes[trial_run(work->each, type->name, try_response, type)]++;
    else if (offers_a(offer, ABUT_FORCE_ID) || offers_a(offer, ABUT_INTERACTION_ID))
        work->outcomes[trial_run(work->each, type->name, try_force, offer)]++;
    else if (!offers_a(offer, ABUT_SHAPE_ID) && !offers_a(offer, ABUT_METHOD_ID))
        printf("not tried  %s: there is no trial for its kind\n", type->name);
}

int command_verify(const abut_context *context, abut_scene *scene, const options *given)
{
    (void)scene;
    size_t offer_count = 0;
    campaign work = {{context}, plugin_in(context, given->argument), abut_types(context, &offer_count)};
    if (!work.plugin) {
        complain("%s is no plugin; name the file that `make` has built, such as mine.so", given->argument);
        return EXIT_BAD_INPUT;
    }
    work.each.plugin = work.plugin->name;
    work.end = work.offers + offer_count;
    check_names(&work, given->argument);
    for (const abut_type_info *a = work.offers; a < work.end; a++) {
        if (a->plugin == work.plugin->name)
            try_component(&work, a);
        for (const abut_type_info *b = a; b < work.end && is_specimen(&work, a); b++)
            if (is_specimen(&work, b))
                try_shapes(&work, a, b);
    }
    const size_t failures = work.outcomes[FAILED], tried = failures + work.outcomes[PASSED];
    if (tried == 0 && work.plugin->intersectors && work.plugin->intersectors->shape_a) {
        complain("no cell uses an intersector of %s; `abut pairs` shows the shapes and methods, and who serves each",
                 work.plugin->name);
        return EXIT_RUN_FAILED;
    }
    if (tried == 0)
        printf("%s loads, but nothing in it was tried.\n", work.plugin->name);
    else if (failures == 0)
        printf("%s has passed.\n", work.plugin->name);
    else
        printf("%s has failed %zu trial%s.\n", work.plugin->name, failures, failures == 1 ? "" : "s");
    return failures == 0 ? EXIT_DONE : EXIT_RUN_FAILED;
}
