/* Gives the contacts of a saved medium their history back. They are matched by where they lie on a grain, so a wall
 * need not have been saved with the medium, nor have the same name. */
#include "grains.h"

/* Two contacts are the same if their normals, and their arms over their length, differ by less than this. */
#define SAME_PLACE 0.05

/* One component's contacts, by grain. */
typedef struct source {
    const abut_saved_contacts *saved;
    abut_buckets rows_of;
} source;

typedef struct restoring {
    ABUT_ARRAY(source) sources;
    ABUT_ARRAY(abut_held_contact) matched;
} restoring;

double saved_impact_speed(const grains *dem)
{
    const abut_components found = abut_find_all(dem->scene, ABUT_SAVED_CONTACTS_ID);
    double max = 0;
    for (size_t k = 0; k < found.count; k++)
        max = abut_max(max, ((const abut_saved_contacts *)found.at[k]->self)->impact_speed);
    abut_free((void *)found.at);
    return max;
}

static source source_of(const abut_saved_contacts *saved)
{
    const size_t width = abut_saved_width(saved), count = saved->rows.count / width;
    uint32_t *grain_of = ABUT_SCRATCH(uint32_t, count);
    for (size_t k = 0; k < count; k++)
        grain_of[k] = (uint32_t)saved->rows.at[k * width];
    return (source){saved, abut_buckets_make(grain_of, count, saved->state->count)};
}

static abut_vec3 vector_at(const double *numbers)
{
    return abut_vec(numbers[0], numbers[1], numbers[2]);
}

/* Sets the contact's history if one of its sides has it in this source. */
static bool match_side(const source *from, abut_held_contact *contact, uint32_t side)
{
    const abut_saved_contacts *saved = from->saved;
    const abut_model *model = side ? contact->sides.b : contact->sides.a;
    if (model->state->root != saved->state || strcmp(saved->response, contact->response->type->name) != 0)
        return false;
    const size_t grain =
        abut_state_driver(model->state, abut_model_vertex(model, side ? contact->sides.j : contact->sides.i, 0));
    const abut_quat q = saved->state->rigid ? saved->state->q[grain] : abut_quat_identity();
    const double sign = side ? -1 : 1, *best = NULL;
    const abut_vec3 arm = abut_unrotate(q, contact->arms[side]),
                    normal = abut_unrotate(q, abut_scale(sign, contact->normal));
    double least = SAME_PLACE;
    for (uint32_t k = from->rows_of.start[grain]; k < from->rows_of.start[grain + 1]; k++) {
        const double *row = saved->rows.at + from->rows_of.members[k] * abut_saved_width(saved);
        const double error = abut_max(abut_distance(vector_at(row + 1), arm) / (abut_length(arm) + 1e-280),
                                      abut_distance(vector_at(row + 4), normal));
        best = error < least ? row : best;
        least = abut_min(error, least);
    }
    if (!best)
        return false;
    contact->history =
        history_unpack((history_layout){(uint32_t)saved->vectors, (uint32_t)saved->scalars}, best + ABUT_SAVED_HEAD);
    for (int32_t k = 0; k < saved->vectors; k++)
        contact->history.vectors[k] = abut_scale(sign, abut_rotate(q, contact->history.vectors[k]));
    return true;
}

static void match(void *data, const abut_held_contact *found)
{
    restoring *task = data;
    abut_held_contact contact = *found;
    for (const source *from = task->sources.at; from < task->sources.at + task->sources.count; from++)
        if (match_side(from, &contact, 0) || match_side(from, &contact, 1)) {
            ABUT_PUSH(task->matched, contact);
            return;
        }
}

void saved_restore(grains *dem)
{
    const abut_components found = abut_find_all(dem->scene, ABUT_SAVED_CONTACTS_ID);
    const size_t mark = abut_scratch_mark();
    restoring task = {0};
    for (size_t k = 0; k < found.count; k++)
        ABUT_PUSH(task.sources, source_of(found.at[k]->self));
    if (found.count > 0) {
        overlap_measure_start(dem);
        held_list(dem, match, &task);
        balls_forget(dem);
        shapes_forget(dem);
    }
    for (size_t k = 0; k < task.matched.count; k++)
        held_inherit(dem, &task.matched.at[k]);
    FREE_ALL((void *)found.at, task.sources.at, task.matched.at);
    abut_scratch_release(mark);
}
