/* Contact reduction for a pair of models, in linear time. */
#include "response.h"

enum { TASK_CONTACTS = 1024 };

/* An open-addressing hash table of indices. The caller compares the keys. */
typedef struct lookup {
    uint32_t *slots;
    uint32_t bits;
} lookup;

static lookup lookup_for(size_t count)
{
    const uint32_t bits = 65U - (uint32_t)__builtin_clzll(count);
    const lookup table = {ABUT_SCRATCH(uint32_t, (size_t)1 << bits), bits};
    memset(table.slots, 0xff, sizeof(uint32_t) << bits);
    return table;
}

static size_t first_slot(const lookup *table, uint64_t key)
{
    return key * 0x9e3779b97f4a7c15U >> (64U - table->bits);
}

static size_t next_slot(const lookup *table, size_t slot)
{
    return (slot + 1) & (((size_t)1 << table->bits) - 1);
}

/* Numbers the sites from 1 in order of appearance, for when they are too sparse to index an array. */
static uint64_t renumber(uint64_t *sites, size_t count)
{
    const lookup seen = lookup_for(count);
    uint64_t *originals = ABUT_SCRATCH(uint64_t, count);
    uint32_t distinct = 0;
    for (size_t k = 0; k < count; k++) {
        if (sites[k] == 0)
            continue;
        size_t slot = first_slot(&seen, sites[k]);
        while (seen.slots[slot] != ABUT_NONE && originals[seen.slots[slot]] != sites[k])
            slot = next_slot(&seen, slot);
        if (seen.slots[slot] == ABUT_NONE) {
            originals[distinct] = sites[k];
            seen.slots[slot] = distinct++;
        }
        sites[k] = seen.slots[slot] + 1;
    }
    return distinct;
}

/* The sites and gaps of the contacts, packed into arrays in parallel. */
typedef struct packed_contacts {
    const abut_contact *contacts;
    uint64_t *sites;
    double *gaps, *shares;
    uint64_t *last; /* for each range, its highest site */
} packed_contacts;

/* Chooses the contacts without a site, and returns their number. */
static double copy_sites(void *data, size_t begin, size_t end)
{
    const packed_contacts *to = data;
    uint64_t last = 0;
    size_t without = 0;
    for (size_t k = begin; k < end; k++) {
        const uint64_t site = to->contacts[k].site;
        to->sites[k] = site;
        to->gaps[k] = to->contacts[k].gap;
        last = site > last ? site : last;
        if (site == 0) {
            to->shares[k] = 1;
            without++;
        }
    }
    to->last[begin / TASK_CONTACTS] = last;
    return (double)without;
}

bool select_deepest(const abut_touch *touch, double *shares)
{
    const size_t count = touch->count, ranges = (count + TASK_CONTACTS - 1) / TASK_CONTACTS;
    packed_contacts packed = {touch->contacts, ABUT_SCRATCH(uint64_t, count), ABUT_SCRATCH(double, count), shares,
                              ABUT_SCRATCH(uint64_t, ranges)};
    const bool any_without = abut_parallel_sum(count, TASK_CONTACTS, copy_sites, &packed) > 0;
    uint64_t last = 0;
    for (size_t range = 0; range < ranges; range++)
        last = packed.last[range] > last ? packed.last[range] : last;
    last = last > 4 * count + 64 ? renumber(packed.sites, count) : last;

    /* Which of two contacts is deeper cannot be predicted, so this loop has no branch. */
    double *min_gap = ABUT_SCRATCH(double, last + 1);
    uint32_t *deepest = ABUT_SCRATCH(uint32_t, last + 1);
    for (size_t site = 0; site <= last; site++) {
        min_gap[site] = INFINITY;
        deepest[site] = ABUT_NONE;
    }
    for (uint32_t k = 0; k < count; k++) {
        const uint64_t site = packed.sites[k];
        const uint32_t wins = packed.gaps[k] < min_gap[site] ? UINT32_MAX : 0;
        deepest[site] = (k & wins) | (deepest[site] & ~wins);
        min_gap[site] = abut_min(packed.gaps[k], min_gap[site]);
    }
    for (size_t site = 1; site <= last; site++)
        if (deepest[site] != ABUT_NONE)
            shares[deepest[site]] = 1;
    return any_without;
}

static bool has_duplicate(const lookup *chosen, uint64_t cell, const abut_contact *contacts,
                          const abut_contact *contact, double radius)
{
    for (size_t slot = first_slot(chosen, cell); chosen->slots[slot] != ABUT_NONE; slot = next_slot(chosen, slot)) {
        const abut_contact *other = &contacts[chosen->slots[slot]];
        if (abut_square(abut_sub(other->on_a, contact->on_a)) + abut_square(abut_sub(other->on_b, contact->on_b)) <=
            radius * radius)
            return true;
    }
    return false;
}

/* Contacts are hashed by cell along a direction that no mesh is likely to share. A cell is two radii long, so a
 * duplicate is in the same cell or in the nearer of its neighbours. */
void select_distinct(const abut_touch *touch, double radius, double *shares)
{
    const abut_vec3 direction = abut_scale(radius > 0 ? 1 / (2 * radius) : 0, abut_vec(0.4364, 0.7182, 0.5419));
    const lookup chosen = lookup_for(touch->count);
    for (uint32_t k = 0; k < touch->count; k++) {
        const abut_contact *contact = &touch->contacts[k];
        const double along =
            abut_clamp(abut_dot(abut_sub(contact->on_a, touch->contacts[0].on_a), direction), -1e18, 1e18);
        const double start = floor(along);
        const uint64_t cell = (uint64_t)(int64_t)start;
        if (has_duplicate(&chosen, cell, touch->contacts, contact, radius) ||
            has_duplicate(&chosen, along - start < 0.5 ? cell - 1 : cell + 1, touch->contacts, contact, radius))
            continue;
        size_t slot = first_slot(&chosen, cell);
        while (chosen.slots[slot] != ABUT_NONE)
            slot = next_slot(&chosen, slot);
        chosen.slots[slot] = k;
        shares[k] = 1;
    }
}
