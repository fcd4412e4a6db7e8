/* Ways to thin out the contacts of two models, in linear time. */
#include "response.h"

#include <string.h>

/* An open table of contacts by some key, which the caller compares. */
typedef struct lookup {
    uint32_t *slots;
    uint32_t bits;
} lookup;

static lookup lookup_for(size_t count)
{
    const uint32_t bits = 65U - (uint32_t)__builtin_clzll(count);
    const lookup made = {ABUT_SCRATCH(uint32_t, (size_t)1 << bits), bits};
    memset(made.slots, 0xff, sizeof(uint32_t) << bits);
    return made;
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

bool select_deepest(const abut_touch *touch, double *shares)
{
    uint64_t *sites = ABUT_SCRATCH(uint64_t, touch->count), last = 0;
    double *gaps = ABUT_SCRATCH(double, touch->count);
    for (size_t k = 0; k < touch->count; k++) {
        sites[k] = touch->contacts[k].site;
        gaps[k] = touch->contacts[k].gap;
        last = sites[k] > last ? sites[k] : last;
    }
    last = last > 4 * touch->count + 64 ? renumber(sites, touch->count) : last;

    double *least = ABUT_SCRATCH(double, last + 1);
    for (size_t site = 0; site <= last; site++)
        least[site] = INFINITY;
    for (size_t k = 0; k < touch->count; k++)
        least[sites[k]] = abut_min(least[sites[k]], gaps[k]);
    uint32_t *deepest = ABUT_SCRATCH_ZEROED(uint32_t, last + 1); /* counted from 1 */
    for (uint32_t k = (uint32_t)touch->count; k-- > 0;)
        deepest[gaps[k] == least[sites[k]] ? sites[k] : 0] = k + 1;
    bool any_without = false;
    for (uint32_t k = 0; k < touch->count; k++) {
        shares[k] = (sites[k] == 0) | (deepest[sites[k]] == k + 1);
        any_without |= sites[k] == 0;
    }
    return any_without;
}

static bool has_twin(const lookup *chosen, uint64_t cell, const abut_contact *contacts, const abut_contact *contact,
                     double radius)
{
    for (size_t slot = first_slot(chosen, cell); chosen->slots[slot] != ABUT_NONE; slot = next_slot(chosen, slot)) {
        const abut_contact *other = &contacts[chosen->slots[slot]];
        if (abut_square(abut_sub(other->on_a, contact->on_a)) + abut_square(abut_sub(other->on_b, contact->on_b)) <=
            radius * radius)
            return true;
    }
    return false;
}

/* Contacts are filed in cells along a direction that no mesh is likely to share. A cell is two radii long, so a twin
 * is in the same cell or in the nearer of its neighbours. */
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
        if (has_twin(&chosen, cell, touch->contacts, contact, radius) ||
            has_twin(&chosen, along - start < 0.5 ? cell - 1 : cell + 1, touch->contacts, contact, radius))
            continue;
        size_t slot = first_slot(&chosen, cell);
        while (chosen.slots[slot] != ABUT_NONE)
            slot = next_slot(&chosen, slot);
        chosen.slots[slot] = k;
        shares[k] = 1;
    }
}
