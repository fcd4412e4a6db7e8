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

void select_deepest(const abut_touch *touch, double *shares)
{
    const abut_contact *contacts = touch->contacts;
    const lookup deepest = lookup_for(touch->count);
    for (uint32_t k = 0; k < touch->count; k++) {
        const uint64_t site = contacts[k].site;
        shares[k] = 1;
        if (site == 0)
            continue;
        size_t slot = first_slot(&deepest, site);
        while (deepest.slots[slot] != ABUT_NONE && contacts[deepest.slots[slot]].site != site)
            slot = next_slot(&deepest, slot);
        const uint32_t rival = deepest.slots[slot];
        const bool wins = rival == ABUT_NONE || contacts[k].gap < contacts[rival].gap;
        if (rival != ABUT_NONE)
            shares[wins ? rival : k] = 0;
        deepest.slots[slot] = wins ? k : rival;
    }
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
