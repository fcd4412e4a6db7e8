/* Lets each component save its state in an archive, or restore it. */
#include "host/checkpoint/archive.h"
#include "host/probes.h"

/* A component's folder is named for its type, and for how many of that type come before it. */
static void keep_component(abut_archive *archive, abut_component *component, abut_hash_map *types, abut_indices *counts)
{
    const bool observes = abut_implements(component, ABUT_OBSERVER_ID " " ABUT_PROBE_ID);
    const uint32_t serial = record_of(component)->source->serial;
    if (!component->node->active || (!component->type->keep && !observes) || (archive->edits && serial == 0))
        return;
    const uint32_t type = abut_hash_map_add(types, (uintptr_t)component->type, (uint32_t)counts->count);
    ABUT_RESIZE(*counts, types->count);
    snprintf(archive->folder, sizeof archive->folder, "/components/%s/%u", component->type->name, counts->at[type]++);
    if (archive->edits)
        snprintf(archive->folder, sizeof archive->folder, EDITED_FOLDER, serial);
    const size_t mark = abut_scratch_mark();
    if (observes)
        abut_keep(archive, "next", &((abut_schedule *)component->self)->next, 1);
    if (probe_of(component))
        probe_keep(component->self, archive);
    if (component->type->keep)
        component->type->keep(component, archive);
    abut_scratch_release(mark);
}

void components_keep(abut_archive *archive, const abut_components *components)
{
    abut_hash_map types = {0};
    abut_indices counts = {0};
    for (uint32_t loop = 0; loop < 2; loop++) /* the loop comes last, since it may move grains to other ranks */
        for (size_t k = 0; k < components->count; k++)
            if ((components->at[k] == archive->scene->loop) == loop)
                keep_component(archive, components->at[k], &types, &counts);
    abut_hash_map_free(&types);
    abut_free(counts.at);
}

void records_keep(abut_archive *archive, const record_list *records, const abut_components *spawned)
{
    abut_components all = {ABUT_SCRATCH(abut_component *, records->count + spawned->count)};
    for (size_t k = 0; k < records->count; k++)
        all.at[all.count++] = &records->at[k]->component;
    for (size_t k = 0; k < spawned->count; k++)
        if (!abut_implements(spawned->at[k], ABUT_RECORDER_ID))
            all.at[all.count++] = spawned->at[k];
    components_keep(archive, &all);
}
