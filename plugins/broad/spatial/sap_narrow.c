/* Sweep and prune inside meshes: the elements of each are sorted along its least crowded axis. */
#include "rows.h"
#include "spatial.h"

typedef struct sorted_mesh {
    uint32_t axis;
    box_rows rows;
    float *reach; /* the running maximum of the rows' high ends */
} sorted_mesh;

typedef struct sorted_meshes {
    sorted_mesh *of; /* by model */
} sorted_meshes;

static void prepare(void *data, const abut_model *mesh)
{
    sorted_mesh *sorted = &((sorted_meshes *)data)->of[mesh->index];
    uint32_t crowding[3];
    sorted->axis = least_crowded(mesh->boxes, mesh->count, crowding);
    const selection all = select_all(mesh->count);
    sort_along(mesh->boxes, all, sorted->axis);
    const box_rows rows = rows_gather(mesh->boxes, all);
    if (!sorted->reach) {
        sorted->rows =
            (box_rows){rows.count, rows.stride, ABUT_NEW(float, 6 * rows.stride), ABUT_NEW(uint32_t, rows.count)};
        sorted->reach = ABUT_NEW(float, rows.count);
    }
    memcpy(sorted->rows.bounds, rows.bounds, 6 * rows.stride * sizeof *rows.bounds);
    memcpy(sorted->rows.labels, rows.labels, rows.count * sizeof *rows.labels);
    float reach = -INFINITY;
    for (size_t row = 0; row < rows.count; row++)
        sorted->reach[row] = reach = fmaxf(reach, rows_high(&rows, sorted->axis)[row]);
}

/* The first row that may reach the box. */
static size_t first_reaching(const sorted_mesh *mesh, const abut_box *box)
{
    size_t begin = 0;
    for (size_t end = mesh->rows.count; begin < end;) {
        const size_t middle = (begin + end) / 2;
        if (mesh->reach[middle] < box->low[mesh->axis])
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

static void query(const void *data, const abut_model *mesh, const abut_box *box, uint32_t label,
                  abut_overlap_sink *sink, void *sink_data)
{
    const sorted_mesh *sorted = &((const sorted_meshes *)data)->of[mesh->index];
    const size_t mark = abut_scratch_mark();
    pair_buffer *out = buffer_make(&(search){NULL, sink, sink_data});
    sweep_rows(out, box, label, &sorted->rows, first_reaching(sorted, box), sorted->rows.count, sorted->axis);
    buffer_flush(out);
    abut_scratch_release(mark);
}

static void descend(const void *data, const abut_model *a, const abut_model *b, size_t part, size_t parts,
                    abut_overlap_sink *sink, void *sink_data)
{
    const sorted_meshes *self = data;
    const box_rows *rows = &self->of[a->index].rows;
    const sorted_mesh *other = &self->of[b->index];
    const size_t mark = abut_scratch_mark();
    pair_buffer *out = buffer_make(&(search){NULL, sink, sink_data});
    for (size_t row = rows->count * part / parts; row < rows->count * (part + 1) / parts; row++) {
        const abut_box box = rows_box(rows, row);
        if (abut_box_overlaps(&box, &b->bounds))
            sweep_rows(out, &box, rows->labels[row], &other->rows, a == b ? row + 1 : first_reaching(other, &box),
                       other->rows.count, other->axis);
    }
    buffer_flush(out);
    abut_scratch_release(mark);
}

static bool finish(abut_component *component)
{
    size_t count = 0;
    abut_scene_models(component->scene, &count);
    ((sorted_meshes *)component->self)->of = ABUT_NEW(sorted_mesh, count);
    return true;
}

static bool changed(abut_component *component, const abut_changes *changes)
{
    sorted_meshes *self = component->self;
    if (changes->phase != ABUT_APPLIED)
        return true;
    for (size_t m = 0; m < changes->old_model_count; m++)
        if (changes->new_index[m] == ABUT_NONE) {
            abut_free(self->of[m].rows.bounds);
            abut_free(self->of[m].rows.labels);
            abut_free(self->of[m].reach);
        }
    self->of = abut_changes_reorder(changes, self->of, sizeof *self->of);
    return true;
}

const abut_component_type sap_narrow_type = {
    .name = "DirectSAPNarrowPhase",
    .help = "Sorts the elements of each mesh along one axis in every step, and sweeps them",
    .interface_id = ABUT_NARROW_PHASE_ID,
    .functions = &(const abut_narrow_phase){sizeof(abut_narrow_phase), prepare, query, descend},
    .self_size = sizeof(sorted_meshes),
    .quiet = "showOnlyInvestigatedBoxes nbPairs",
    .finish = finish,
    .changed = changed,
};
