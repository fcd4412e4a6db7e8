/* Builds the Jacobians of the rows that joints write. */
#include "dynamics/system/forces.h"

static void add_side(abut_row *row, const abut_row_side *side)
{
    const abut_state *state = side->anchor.state, *root = state->root;
    abut_term *terms = ABUT_SCRATCH(abut_term, abut_anchor_width(&side->anchor));
    const size_t first = row->count;
    row_extend(row, &side->anchor, root->solver.scene_slot, side->linear, terms);
    if (state->rigid) /* a frame has one term, so the last entry is that of its spin */
        row->entry[row->count - 1] = abut_add(row->entry[row->count - 1], side->angular);
    if (!state->mapping.one_way)
        return;
    /* No force reaches this root, so its motion only moves the row's target. */
    for (size_t k = row->count; k-- > first;)
        row->speed -= abut_dot(row->entry[k], root->v[row->slot[k] - root->solver.scene_slot]);
    row->count = first;
}

void abut_rows_add(abut_rows *rows, abut_row row, const abut_row_side *sides, size_t count)
{
    size_t capacity = 0;
    for (size_t k = 0; k < count; k++)
        capacity += 2 * abut_anchor_width(&sides[k].anchor);
    row.count = 0;
    row.slot = ABUT_SCRATCH(uint32_t, capacity);
    row.entry = ABUT_SCRATCH(abut_vec3, capacity);
    for (size_t k = 0; k < count; k++)
        add_side(&row, &sides[k]);
    ABUT_PUSH(*rows, row);
}
