/* What all ranks' contacts add up to, in one exchange. */
#include "spread.h"

enum { CONTACTS, VIRIAL, TALLIES };

/* Each rank has the same outside forces, and they must count once. */
void sums_begin(const grains *all)
{
    const abut_states *roots = &all->spread->loaded;
    for (size_t s = 0; s < roots->count; s++) {
        if (roots->at[s]->ranks.replica)
            memset(roots->at[s]->load, 0, abut_slots(roots->at[s]) * sizeof(abut_vec3));
        roots->at[s]->loaded = true;
    }
}

static void copy(double **cursor, void *own, size_t size, bool out)
{
    memcpy(out ? *cursor : own, out ? own : *cursor, size);
    *cursor += size / sizeof(double);
}

static void copy_forces(const step *now, double *values, bool out)
{
    const spread *self = now->all->spread;
    for (size_t k = 0; k < self->common.count; k++) {
        const uint32_t place = now->all->places[self->common.at[k]];
        wrench none = {0};
        copy(&values, place < now->all->present ? &now->wrenches[place] : &none, sizeof(wrench), out);
    }
    for (size_t s = 0; s < self->loaded.count; s++)
        copy(&values, self->loaded.at[s]->load, abut_slots(self->loaded.at[s]) * sizeof(abut_vec3), out);
}

void sums_gather(const step *now, tally *sums)
{
    const spread *self = now->all->spread;
    size_t count = TALLIES + self->common.count * (sizeof(wrench) / sizeof(double));
    for (size_t s = 0; s < self->loaded.count; s++)
        count += 3 * abut_slots(self->loaded.at[s]);
    double *values = ABUT_SCRATCH(double, count);
    values[CONTACTS] = (double)sums->contacts - sums->foreign;
    values[VIRIAL] = sums->virial;
    copy_forces(now, values + TALLIES, true);
    abut_reduce(now->all->scene, ABUT_SUM, values, count);
    copy_forces(now, values + TALLIES, false);
    sums->foreign = (double)sums->contacts - values[CONTACTS];
    sums->virial = values[VIRIAL];
}
