/* Checkpoints what the solver carries between steps: warm starts, the last hits, and its stepping choices. */
#include "soft.h"

enum { WARM_START_WIDTH = 12, HIT_WIDTH = 31 };

static void keep_warm_start(void *data, size_t k, abut_cursor *row)
{
    constraint_set *set = data;
    if (row->reads)
        ABUT_RESIZE(set->history, k + 1);
    warm_start *warm = &set->history.at[k];
    abut_pass_bytes(row, &warm->key, sizeof warm->key);
    abut_pass_bytes(row, &warm->roaming, sizeof warm->roaming);
    abut_pass_vector(row, &warm->normal);
    abut_pass_vector(row, &warm->force);
    abut_pass_real(row, &warm->boost);
    abut_pass_real(row, &warm->rebound);
    row->bad |= !(warm->boost >= 1);
}

static void keep_side(const detection *detector, abut_cursor *row, const abut_model **model, uint32_t *element,
                      hit_side *side)
{
    const uint32_t index = abut_pass_index(row, row->reads ? 0 : (*model)->index, detector->count);
    row->bad = row->bad || detector->excluded[index];
    *model = row->bad ? NULL : detector->colliders[index].model;
    *element = abut_pass_index(row, *element, row->bad ? 0 : (*model)->count);
    for (uint32_t k = 0; k < 3; k++)
        abut_pass_real(row, &side->weight[k]);
    abut_pass_vector(row, &side->arm);
}

static void keep_hit(void *data, size_t k, abut_cursor *row)
{
    detection *detector = data;
    if (row->reads)
        ABUT_RESIZE(detector->hits, k + 1);
    hit *found = &detector->hits.at[k];
    abut_pass_bytes(row, &found->key, sizeof found->key);
    abut_pass_bytes(row, &found->roaming, sizeof found->roaming);
    keep_side(detector, row, &found->a, &found->i, &found->sides[0]);
    keep_side(detector, row, &found->b, &found->j, &found->sides[1]);
    found->feature = abut_pass_index(row, found->feature, UINT64_MAX);
    found->thin = abut_pass_index(row, found->thin, 2);
    found->impact = abut_pass_index(row, found->impact, 2);
    abut_pass_real(row, &found->gap);
    abut_pass_real(row, &found->resting_gap);
    abut_pass_vector(row, &found->on_a);
    abut_pass_vector(row, &found->normal);
    row->bad = row->bad || !(found->resting_gap > 0) ||
               (found->thin && !(collider_of(detector, found->a)->thin && collider_of(detector, found->b)->thin));
}

static void keep_hits(detection *detector, abut_archive *archive)
{
    const bool reads = abut_archive_reads(archive);
    uint64_t untangled = !reads && detector->untangled && colliders_are_unmoved(detector);
    abut_keep_integer(archive, "untangled", &untangled);
    abut_keep_rows(archive, "hits", HIT_WIDTH, untangled ? detector->hits.count : 0, keep_hit, detector);
    for (size_t m = 0; m < detector->count && reads; m++)
        if (!detector->excluded[m])
            collider_note_pose(&detector->colliders[m]);
    detector->untangled = untangled != 0;
}

/* A checkpoint that another integrator has written has none of this. Keys name models by their index, so after an edit
 * that changes those, the forces are only a poor first guess. */
void checkpoint_keep(abut_component *component, abut_archive *archive)
{
    solver *self = component->self;
    if (abut_archive_reads(archive))
        scripted_note(self);
    if (abut_archive_reads(archive) && abut_kept_width(archive, "direct_steps") == 0)
        return;
    abut_keep_integer(archive, "direct_steps", &self->direct_steps);
    abut_keep_integer(archive, "credit", &self->credit);
    abut_keep_index(archive, "halvings", &self->halvings, MAX_HALVINGS + 1);
    self->direct_steps = self->direct ? self->direct_steps : 0;
    abut_keep_rows(archive, "contacts", WARM_START_WIDTH, self->constraints.history.count, keep_warm_start,
                   &self->constraints);
    if (!abut_archive_edits(archive))
        keep_hits(&self->detector, archive);
}
