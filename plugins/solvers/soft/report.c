/* Reports the solver's contacts to the scene, and the steps that it cannot solve. */
#include "soft.h"

void report_add(solver *self, double part)
{
    const constraint_set *set = &self->constraints;
    if (!(abut_scene_wanted(self->component->scene) & ABUT_WANT_CONTACTS))
        return;
    for (const constraint *con = set->all.at; con < set->all.at + set->all.count; con++) {
        hit found = con->found;
        found.gap = con->offset + abut_dot(found.normal, con->moved);
        if (abut_square(con->force) == 0 &&
            found.gap > abut_max(REACH_IN_GAPS * found.resting_gap, self->detector.method->alarm))
            continue;
        abut_contact contact = contact_of(&found);
        contact.site = found.key;
        contact.force = abut_scale(part, con->force);
        ABUT_PUSH(self->reported, contact);
    }
}

/* Sorts by models, elements and keys. Contacts of one key stay in the order of their sub-steps. */
static const abut_keyed *sort_contacts(const abut_contact *contacts, size_t count)
{
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, count);
    for (uint32_t k = 0; k < count; k++)
        order[k] = (abut_keyed){contacts[k].site, k};
    for (uint32_t pass = 0; pass < 3; pass++) {
        abut_sort(order, count);
        for (size_t k = 0; k < count && pass < 2; k++) {
            const abut_contact *contact = &contacts[order[k].first];
            order[k].key = pass == 0 ? (uint64_t)contact->i << 32U | contact->j : models_key(contact->a, contact->b);
        }
    }
    return order;
}

/* For a pipeline that has contacts of its own: adds the solver's to them as impacts. */
static void report_as_impacts(const solver *self)
{
    const double h = abut_scene_dt(self->component->scene);
    for (const abut_contact *contact = self->reported.at; contact < self->reported.at + self->reported.count; contact++)
        abut_note_impact(&(abut_pair){contact->a, contact->b, contact->i, contact->j},
                         &(abut_hit){contact->on_a, contact->on_b, contact->normal, contact->feature},
                         abut_scale(h, contact->force));
}

static void report_as_contacts(const solver *self)
{
    abut_scene *scene = self->component->scene;
    const abut_keyed *order = sort_contacts(self->reported.at, self->reported.count);
    abut_contact *contacts = abut_scene_make_contacts(scene, self->reported.count);
    size_t count = 0;
    for (size_t k = 0; k < self->reported.count; k++) {
        const abut_contact *next = &self->reported.at[order[k].first];
        const bool again = k > 0 && self->reported.at[order[k - 1].first].site == next->site;
        const abut_vec3 force = again ? abut_add(contacts[--count].force, next->force) : next->force;
        contacts[count] = *next;
        contacts[count].site = 0;
        contacts[count++].force = force;
    }
    abut_scene_make_contacts(scene, count);
}

void report_contacts(solver *self)
{
    (self->needs_pipeline ? report_as_impacts : report_as_contacts)(self);
    self->reported.count = 0;
    const constraint_set *set = &self->constraints;
    abut_stats *stats = abut_scene_mutable_stats(self->component->scene);
    stats->contacts = self->needs_pipeline ? stats->contacts : set->all.count;
    stats->max_contacts = stats->contacts > stats->max_contacts ? stats->contacts : stats->max_contacts;
}

void report_forced_crossing(solver *self, const hit *found)
{
    if (!(found->a->state->root->solver.dynamic || found->b->state->root->solver.dynamic) ||
        abut_scene_status(self->component->scene) != ABUT_OK)
        return;
    abut_error(found->a->component, NULL,
               "in step %llu it could not be kept from crossing %s near (%.3g, %.3g, %.3g), since paths or supports "
               "hold both there; leave more room",
               (unsigned long long)abut_scene_stats(self->component->scene)->steps + 1, abut_path(found->b->component),
               found->on_a.x, found->on_a.y, found->on_a.z);
}

/* The constraint whose gap is furthest below what it must be; NULL if none is. */
static const constraint *worst_constraint(const constraint_set *set)
{
    const constraint *worst = NULL;
    double max = 0;
    for (const constraint *con = set->all.at; con < set->all.at + set->all.count; con++) {
        const double missing =
            (con->min_gap - con->offset - abut_dot(con->found.normal, con->moved)) / con->found.resting_gap;
        const double badness = missing > 0 ? 1 + missing : con->found.impact ? 1 - 1 / (2 + con->boost) : 0;
        worst = badness > max ? con : worst;
        max = abut_max(max, badness);
    }
    return worst;
}

static const abut_state *worst_root(const solver *self)
{
    size_t worst = 0;
    double max = 0;
    for (size_t slot = 0; slot < self->slots; slot++) {
        const double error = self->weight[slot] * abut_dot(self->residual[slot], abut_apply(self->preconditioner[slot],
                                                                                            self->residual[slot]));
        if (!(error <= max) && !isnan(max)) {
            worst = slot;
            max = error;
        }
    }
    return self->bodies.at[self->body_of[worst]].root;
}

void report_failure(const solver *self)
{
    const unsigned long long step = abut_scene_stats(self->component->scene)->steps + 1;
    const constraint *worst = worst_constraint(&self->constraints);
    if (!worst) {
        const abut_component *state = worst_root(self)->component;
        abut_error(state, NULL,
                   "step %llu cannot be solved, even in parts of %.2g s: the forces on %s find no balance; look for an "
                   "element that is crushed or torn, and use a stiffer material, a lighter load or a smaller dt",
                   step, self->h, abut_node_path(state->node));
        return;
    }
    const hit *found = &worst->found;
    abut_error(found->a->component, NULL,
               "step %llu cannot be solved, even in parts of %.2g s: %s and %s cannot be kept apart near (%.3g, %.3g, "
               "%.3g); if a path or a support crushes them there, leave more room, and otherwise use a smaller dt",
               step, self->h, abut_path(found->a->component), abut_path(found->b->component), found->on_a.x,
               found->on_a.y, found->on_a.z);
}
