/* Expresses anchors in terms of the points of their roots. */
#include "world/mapped.h"

static size_t add_term(abut_term *terms, size_t count, abut_term term)
{
    for (size_t k = 0; k < count; k++)
        if (terms[k].index == term.index) {
            terms[k].weight += term.weight;
            terms[k].arm = abut_add(terms[k].arm, term.arm);
            return count;
        }
    terms[count] = term;
    return count + 1;
}

size_t abut_anchor_terms(const abut_anchor *anchor, abut_term *terms)
{
    const abut_state *state = anchor->state, *root = state->root;
    const abut_map *map = &state->mapping.map;
    const abut_vec3 local_arm = state->rigid ? abut_rotate(state->q[anchor->index[0]], anchor->local) : abut_zero();
    size_t count = 0;
    for (uint32_t k = 0; k < anchor->count; k++) {
        const uint32_t point = anchor->index[k];
        if (state == root) {
            count = add_term(terms, count, (abut_term){point, anchor->weight[k], local_arm});
            continue;
        }
        for (uint32_t t = map->start[point]; t < map->start[point + 1]; t++) {
            abut_term term = {map->index[t], anchor->weight[k] * map->weight[t], abut_zero()};
            if (root->rigid)
                term.arm = abut_madd(local_arm, term.weight, abut_rotate(root->q[term.index], map->local[t]));
            count = add_term(terms, count, term);
        }
    }
    return count;
}

enum { FEW_TERMS = 32 };

static abut_term *term_buffer(const abut_anchor *anchor, abut_term few[FEW_TERMS])
{
    return abut_anchor_width(anchor) <= FEW_TERMS ? few : ABUT_SCRATCH(abut_term, abut_anchor_width(anchor));
}

void anchor_apply(const abut_anchor *anchor, abut_vec3 force, abut_vec3 *root)
{
    const abut_state *state = anchor->state;
    if (state == state->root && !state->rigid) {
        for (uint32_t k = 0; k < anchor->count; k++)
            root[anchor->index[k]] = abut_madd(root[anchor->index[k]], anchor->weight[k], force);
        return;
    }
    abut_term few[FEW_TERMS], *terms = term_buffer(anchor, few);
    const size_t count = abut_anchor_terms(anchor, terms);
    for (const abut_term *term = terms; term < terms + count; term++) {
        root[term->index] = abut_madd(root[term->index], term->weight, force);
        if (state->root->rigid) {
            abut_vec3 *torque = &root[state->root->count + term->index];
            *torque = abut_add(*torque, abut_cross(term->arm, force));
        }
    }
}

void abut_anchor_load(const abut_anchor *anchor, abut_vec3 force)
{
    /* A load cannot move an obstacle, and clearing it would take a pass over all its points. */
    if (anchor->state->mapping.one_way || anchor->state->root->still || abut_square(force) == 0)
        return;
    anchor_apply(anchor, force, anchor->state->root->load);
    anchor->state->root->loaded = true;
}

abut_vec3 abut_anchor_velocity(const abut_anchor *anchor)
{
    const abut_state *root = anchor->state->root;
    abut_term few[FEW_TERMS], *terms = term_buffer(anchor, few);
    const size_t count = abut_anchor_terms(anchor, terms);
    abut_vec3 sum = abut_zero();
    for (const abut_term *term = terms; term < terms + count; term++) {
        sum = abut_madd(sum, term->weight, root->v[term->index]);
        if (root->rigid)
            sum = abut_add(sum, abut_cross(root->v[root->count + term->index], term->arm));
    }
    return sum;
}

double abut_anchor_inverse_mass(const abut_anchor *anchor, abut_vec3 normal)
{
    const abut_state *root = anchor->state->root;
    if (!root->solver.home || !root->mass || anchor->state->mapping.one_way)
        return 0;
    const size_t mark = abut_scratch_mark();
    abut_term *terms = ABUT_SCRATCH(abut_term, abut_anchor_width(anchor));
    const size_t count = abut_anchor_terms(anchor, terms);
    double sum = 0;
    for (const abut_term *term = terms; term < terms + count; term++) {
        if (root->mass[term->index] <= 0)
            continue;
        const abut_vec3 push = abut_state_project(root, term->index, abut_scale(term->weight, normal));
        sum += abut_square(push) / root->mass[term->index];
        if (root->rigid) {
            const abut_vec3 torque = abut_state_project(root, root->count + term->index, abut_cross(term->arm, normal));
            sum += abut_dot(torque, abut_apply(abut_mat_inverse(abut_state_inertia(root, term->index)), torque));
        }
    }
    abut_scratch_release(mark);
    return sum;
}
