/* Finds the elements of meshes that are near something, by a hierarchy of bounding volumes for each mesh. */
#include "volumes.h"

enum { ALIGNED_BOXES, ORIENTED_BOXES, SPHERES };

typedef struct hierarchies {
    uint32_t volume;
    volume_tree **trees; /* by model; NULL until a mesh is first prepared */
} hierarchies;

static void prepare(void *data, const abut_model *mesh)
{
    const hierarchies *self = data;
    volume_tree **tree = &self->trees[mesh->index];
    if (!*tree)
        *tree = abut_copy(&(volume_tree){.spheres = self->volume == SPHERES}, 1, sizeof(volume_tree));
    if (self->volume != ALIGNED_BOXES)
        volumes_update(*tree, mesh);
    else
        abut_tree_update(&(*tree)->layout, mesh->boxes, mesh->count);
}

static void query(const void *data, const abut_model *mesh, const abut_box *box, uint32_t label,
                  abut_overlap_sink *sink, void *sink_data)
{
    const hierarchies *self = data;
    if (self->volume != ALIGNED_BOXES)
        volumes_query(self->trees[mesh->index], mesh, box, label, sink, sink_data);
    else
        abut_tree_query(&self->trees[mesh->index]->layout, box, label, sink, sink_data);
}

typedef struct swapped_sink {
    abut_overlap_sink *sink;
    void *data;
} swapped_sink;

static void swap_pairs(void *data, const abut_overlap *overlaps, size_t count)
{
    const swapped_sink *to = data;
    const size_t mark = abut_scratch_mark();
    abut_overlap *reversed = ABUT_SCRATCH(abut_overlap, count);
    for (size_t k = 0; k < count; k++)
        reversed[k] = (abut_overlap){overlaps[k].b, overlaps[k].a};
    to->sink(to->data, reversed, count);
    abut_scratch_release(mark);
}

/* Queries one tree with each leaf of the other. Taking the leaves of the smaller tree is cheapest, unless it has too
 * few to share among the tasks. */
static void descend(const void *data, const abut_model *a, const abut_model *b, size_t part, size_t parts,
                    abut_overlap_sink *sink, void *sink_data)
{
    const hierarchies *self = data;
    const volume_tree *const trees[2] = {self->trees[a->index], self->trees[b->index]};
    if (self->volume != ALIGNED_BOXES) {
        volumes_descend(trees, (const abut_model *const[2]){a, b}, part, parts, sink, sink_data);
        return;
    }
    const uint32_t smaller = trees[0]->layout.leaves > trees[1]->layout.leaves;
    const uint32_t side = trees[smaller]->layout.leaves >= parts ? smaller : 1 - smaller;
    const abut_tree *from = &trees[side]->layout;
    abut_tree_overlaps(from, from->leaves * part / parts, from->leaves * (part + 1) / parts, &trees[1 - side]->layout,
                       side ? swap_pairs : sink, side ? &(swapped_sink){sink, sink_data} : sink_data);
}

static bool finish(abut_component *component)
{
    hierarchies *self = component->self;
    size_t count = 0;
    abut_scene_models(component->scene, &count);
    self->trees = ABUT_NEW(volume_tree *, count);
    return true;
}

static bool changed(abut_component *component, const abut_changes *changes)
{
    hierarchies *self = component->self;
    if (changes->phase != ABUT_APPLIED)
        return true;
    for (size_t m = 0; m < changes->old_model_count; m++)
        if (self->trees[m] && changes->new_index[m] == ABUT_NONE) {
            abut_tree_free(&self->trees[m]->layout);
            abut_free(self->trees[m]->nodes);
            abut_free(self->trees[m]);
        }
    self->trees = (volume_tree **)abut_changes_reorder(changes, (void *)self->trees, sizeof *self->trees);
    return true;
}

static const abut_attribute attributes[] = {
    {"volume", ABUT_FIELD(hierarchies, volume), "AABB", NULL,
     "What bounds a group of elements: an axis-aligned box, an oriented box or a sphere. The contacts are the same",
     .choices = "AABB OBB sphere"},
    {0},
};

static const abut_component_type type = {
    .name = "BVHNarrowPhase",
    .help = "Descends a hierarchy of bounding volumes for each mesh",
    .aliases = "ParallelBVHNarrowPhase",
    .interface_id = ABUT_NARROW_PHASE_ID,
    .functions = &(const abut_narrow_phase){sizeof(abut_narrow_phase), prepare, query, descend},
    .self_size = sizeof(hierarchies),
    .attributes = attributes,
    .quiet = "nbThreads taskSchedulerType",
    .flags = ABUT_DEFAULT,
    .finish = finish,
    .changed = changed,
};

ABUT_PLUGIN("hierarchy", ABUT_COMPONENTS(&type));
