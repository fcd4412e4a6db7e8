/* What a frame of finite elements holds: the cells of each force field that has a stress. */
#include "series.h"

/* A symmetric tensor, in VTK's order: xx, yy, zz, xy, yz, xz. */
enum { TENSOR_WIDTH = 6 };

static const uint8_t vtk_cell_types[ABUT_ELEMENT_KINDS] = {
    [ABUT_EDGE] = 3, [ABUT_TRIANGLE] = 5, [ABUT_QUAD] = 9, [ABUT_TETRAHEDRON] = 10, [ABUT_HEXAHEDRON] = 12};

static abut_cells read_stress(const abut_component *field, abut_mat3 *cauchy)
{
    return ((const abut_force *)field->type->functions)->stress(field->self, cauchy);
}

void elements_start(elements *shown, const abut_scene *scene)
{
    size_t count = 0;
    abut_state *const *states = abut_scene_states(scene, &count);
    *shown = (elements){0};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < states[i]->solver.forces.count; k++) {
            abut_component *field = states[i]->solver.forces.at[k];
            if (((const abut_force *)field->type->functions)->stress && read_stress(field, NULL).count > 0) {
                ABUT_PUSH(shown->fields, field);
                ABUT_PUSH(shown->states, states[i]);
            }
        }
    shown->shared.unstructured = true;
    dataset_paths(&shown->shared, "field_names", shown->fields);
}

typedef ABUT_ARRAY(float) floats;

/* The arrays of one frame, as they grow. */
typedef struct grid {
    floats x, displacement, velocity; /* by point */
    floats stress, von_mises;         /* by cell, as are the next four */
    abut_indices fields, elements, ends;
    ABUT_ARRAY(uint8_t) types;
    abut_indices corners;
} grid;

static void push_vector(floats *list, abut_vec3 v)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        ABUT_PUSH(*list, (float)abut_along(v, axis));
}

/* An element is written by the rank that owns its first corner, unless one of its points is absent. */
static bool is_shown(const abut_state *state, const uint32_t *corners, uint32_t corner_count)
{
    for (uint32_t k = 0; k < corner_count; k++)
        if (abut_state_is_absent(state, corners[k]))
            return false;
    return abut_state_owns(state, corners[0]);
}

/* Adds a field's cells, and the points that they use. */
static void add_field(grid *out, const elements *shown, uint32_t field)
{
    const size_t mark = abut_scratch_mark();
    const abut_state *state = shown->states.at[field];
    const abut_cells cells = read_stress(shown->fields.at[field], NULL);
    const uint32_t corner_count = abut_corners(cells.kind);
    abut_mat3 *cauchy = ABUT_SCRATCH(abut_mat3, cells.count);
    read_stress(shown->fields.at[field], cauchy);
    const abut_vec3 *v = velocities_of(state);
    uint32_t *numbers = ABUT_SCRATCH_ZEROED(uint32_t, state->count); /* each point's index in the file, from 1 */
    for (uint32_t cell = 0; cell < cells.count; cell++) {
        const uint32_t *corners = cells.corners + (size_t)cell * corner_count;
        if (!is_shown(state, corners, corner_count))
            continue;
        for (const uint32_t *point = corners; point < corners + corner_count; point++) {
            if (numbers[*point] == 0) {
                push_vector(&out->x, state->x[*point]);
                push_vector(&out->displacement, abut_sub(state->x[*point], state->rest_x[*point]));
                push_vector(&out->velocity, v[*point]);
                numbers[*point] = (uint32_t)(out->x.count / 3);
            }
            ABUT_PUSH(out->corners, numbers[*point] - 1);
        }
        const abut_mat3 stress = cauchy[cell];
        push_vector(&out->stress, abut_vec(stress.x.x, stress.y.y, stress.z.z));
        push_vector(&out->stress, abut_vec(stress.x.y, stress.y.z, stress.x.z));
        ABUT_PUSH(out->von_mises, (float)abut_von_mises(stress));
        ABUT_PUSH(out->fields, field);
        ABUT_PUSH(out->elements, cell);
        ABUT_PUSH(out->ends, (uint32_t)out->corners.count);
        ABUT_PUSH(out->types, vtk_cell_types[cells.kind]);
    }
    abut_scratch_release(mark);
}

void elements_frame(const elements *shown, dataset *frame)
{
    grid out = {0};
    for (uint32_t field = 0; field < shown->fields.count; field++)
        add_field(&out, shown, field);
    const size_t points = out.x.count / 3, cells = out.types.count;
    dataset_floats(frame, POINTS, "position", out.x.at, points, 3);
    dataset_floats(frame, POINT_DATA, "displacement", out.displacement.at, points, 3);
    dataset_floats(frame, POINT_DATA, "velocity", out.velocity.at, points, 3);
    dataset_floats(frame, CELL_DATA, "stress", out.stress.at, cells, TENSOR_WIDTH);
    dataset_floats(frame, CELL_DATA, "von_mises", out.von_mises.at, cells, 1);
    dataset_integers(frame, CELL_DATA, "field", out.fields.at, cells);
    dataset_integers(frame, CELL_DATA, "element", out.elements.at, cells);
    dataset_typed_cells(frame, out.corners.at, out.ends.at, out.types.at, cells);
    void *const arrays[] = {out.x.at,      out.displacement.at, out.velocity.at, out.stress.at, out.von_mises.at,
                            out.fields.at, out.elements.at,     out.ends.at,     out.types.at,  out.corners.at};
    for (size_t k = 0; k < ABUT_COUNT(arrays); k++)
        abut_free(arrays[k]);
}
