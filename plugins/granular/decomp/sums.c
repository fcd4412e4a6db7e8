/* Sums contact forces and statistics over all ranks, in one reduction. */
#include "decomp.h"

enum { CONTACTS, VIRIAL, HEADER };

/* Each rank has the same external loads, which must count only once. */
void sums_begin(const grains *dem)
{
    const abut_states *roots = &dem->decomp->loaded;
    for (size_t s = 0; s < roots->count; s++) {
        if (roots->at[s]->ranks.replica)
            memset(roots->at[s]->load, 0, abut_slots(roots->at[s]) * sizeof(abut_vec3));
        roots->at[s]->loaded = true;
    }
}

static void copy(double **cursor, void *data, size_t size, bool out)
{
    memcpy(out ? *cursor : data, out ? data : *cursor, size);
    *cursor += size / sizeof(double);
}

static void copy_forces(const step *now, double *values, bool out)
{
    const decomp *self = now->dem->decomp;
    for (size_t k = 0; k < self->common.count; k++) {
        const uint32_t place = now->dem->places[self->common.at[k]];
        wrench none = {0};
        copy(&values, place < now->dem->present ? wrench_at(now, place) : &none, sizeof(wrench), out);
    }
    for (size_t s = 0; s < self->loaded.count; s++)
        copy(&values, self->loaded.at[s]->load, abut_slots(self->loaded.at[s]) * sizeof(abut_vec3), out);
}

void sums_gather(const step *now, contact_sums *sums)
{
    const decomp *self = now->dem->decomp;
    size_t count = HEADER + self->common.count * (sizeof(wrench) / sizeof(double));
    for (size_t s = 0; s < self->loaded.count; s++)
        count += 3 * abut_slots(self->loaded.at[s]);
    double *values = ABUT_SCRATCH(double, count);
    values[CONTACTS] = (double)sums->contacts - sums->foreign;
    values[VIRIAL] = sums->virial;
    copy_forces(now, values + HEADER, true);
    abut_reduce(now->dem->scene, ABUT_SUM, values, count);
    copy_forces(now, values + HEADER, false);
    sums->foreign = (double)sums->contacts - values[CONTACTS];
    sums->virial = values[VIRIAL];
}
