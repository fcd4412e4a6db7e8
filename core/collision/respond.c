/* From contacts to bonds, groups and springs. */
#include "scene/scene.h"

#include <string.h>

enum { TASK_CONTACTS = 512, TASK_BONDS = 256 };

typedef struct selection {
    const pipeline *stages;
    double *shares; /* for each contact */
} selection;

static const abut_response *response_of(const abut_touch *touch)
{
    return touch->response->type->functions;
}

static void select_contacts(void *data, size_t begin, size_t end)
{
    const selection *work = data;
    const abut_component *manager = work->stages->manager;
    for (abut_touch *touch = &work->stages->touches.at[begin]; touch < &work->stages->touches.at[end]; touch++) {
        const size_t mark = abut_scratch_mark();
        double *shares = work->shares + (touch->contacts - work->stages->contacts.at);
        memset(shares, 0, touch->count * sizeof *shares);
        touch->response =
            ((const abut_contact_manager *)manager->type->functions)->choose(manager->self, touch->a, touch->b);
        if (response_of(touch)->kind != ABUT_BY_NOBODY)
            response_of(touch)->select(touch->response->self, touch, shares);
        abut_scratch_release(mark);
    }
}

/* The contacts that become the bonds of one kind. */
typedef struct bonding {
    const selection *selected;
    const abut_overlap *chosen; /* a is the touch, b the contact */
    abut_bond *bonds;
} bonding;

static void make_bonds(void *data, size_t begin, size_t end)
{
    const bonding *work = data;
    const pipeline *stages = work->selected->stages;
    for (size_t k = begin; k < end; k++) {
        abut_bond *bond = &work->bonds[k];
        abut_contact *contact = &stages->contacts.at[work->chosen[k].b];
        bond->contact = contact;
        bond->touch = &stages->touches.at[work->chosen[k].a];
        bond->share = work->selected->shares[work->chosen[k].b];
        bond->distance = bond->touch->distance +
                         abut_model_anchor(contact->a, contact->i, contact->on_a, contact->normal, &bond->a) +
                         abut_model_anchor(contact->b, contact->j, contact->on_b, abut_neg(contact->normal), &bond->b);
    }
}

static void bond_kind(pipeline *stages, const selection *selected, abut_response_kind kind)
{
    const size_t mark = abut_scratch_mark();
    abut_overlap *chosen = ABUT_SCRATCH(abut_overlap, stages->contacts.count + 1);
    size_t count = 0;
    for (uint32_t t = 0; t < stages->touches.count; t++) {
        const abut_touch *touch = &stages->touches.at[t];
        const uint32_t first = (uint32_t)(touch->contacts - stages->contacts.at);
        const size_t end = response_of(touch)->kind == kind ? first + touch->count : first;
        for (uint32_t c = first; c < end; c++) {
            chosen[count] = (abut_overlap){t, c};
            count += selected->shares[c] > 0;
        }
    }
    ABUT_RESIZE(stages->bonds[kind], count);
    abut_parallel_for(count, TASK_BONDS, make_bonds, &(bonding){selected, chosen, stages->bonds[kind].at});
    abut_scratch_release(mark);
}

static void make_groups(abut_scene *scene)
{
    const pipeline *stages = &scene->pipeline;
    const system_list *systems = &scene->mechanics.systems;
    abut_overlap *links = ABUT_SCRATCH(abut_overlap, stages->touches.count);
    size_t link_count = 0;
    for (size_t t = 0; t < stages->touches.count; t++) {
        const abut_touch *touch = &stages->touches.at[t];
        const abut_system *a = touch->a->home, *b = touch->b->home;
        if (touch->a->simulated && touch->b->simulated && a && b && a != b && a->slots > 0 && b->slots > 0 &&
            response_of(touch)->kind != ABUT_BY_NOBODY)
            links[link_count++] = (abut_overlap){a->index, b->index};
    }
    abut_group *groups = ABUT_SCRATCH(abut_group, systems->count);
    for (uint32_t s = 0; s < systems->count; s++)
        groups[s] = (abut_group){s, systems->at[s]->integrator, systems->at[s]->linear_solver};
    const abut_group_manager *manager = stages->grouper->type->functions;
    manager->group(stages->grouper->self, groups, systems->count, links, link_count);
    mechanics_regroup(&scene->mechanics, groups);
}

/* The group whose integrator takes a touch's forces into its equations, as SOFA places them; NULL for none. */
static abut_system *host_of(const pipeline *stages, const abut_touch *touch)
{
    abut_system *a = mechanics_group_of(touch->a->home), *b = mechanics_group_of(touch->b->home);
    if (!touch->a->simulated || !touch->b->simulated)
        return touch->a->simulated ? a : b;
    return stages->grouper && a && a == b ? a : mechanics_group_of(mechanics_home(stages->component->node));
}

static bool is_moved_by(const abut_anchor *anchor, const abut_system *group)
{
    return anchor->state->root->system == group && !anchor->state->one_way;
}

/* Another group may be moving a side at the same time, so what that side adds is noted now. */
static void add_spring(abut_system *host, const abut_bond *bond)
{
    abut_spring spring = {bond, is_moved_by(&bond->a, host), is_moved_by(&bond->b, host), bond->distance, 0};
    for (uint32_t side = 0; side < 2; side++) {
        const abut_anchor *anchor = side ? &bond->b : &bond->a;
        const abut_vec3 outwards = abut_scale(side ? 1 : -1, bond->contact->normal);
        if (side ? spring.moves_b : spring.moves_a)
            continue;
        spring.distance -= abut_dot(abut_anchor_position(anchor), outwards);
        spring.outside_speed += abut_dot(abut_anchor_velocity(anchor), outwards);
    }
    ABUT_PUSH(host->springs, spring);
}

static void add_load(const abut_anchor *anchor, abut_vec3 force)
{
    abut_state *root = anchor->state->root;
    if (root->home && !anchor->state->one_way) {
        abut_anchor_apply(anchor, force, root->load);
        root->loaded = true;
    }
}

static void place_forces(const pipeline *stages)
{
    const abut_touch *touch = NULL;
    abut_system *host = NULL;
    for (size_t k = 0; k < stages->bonds[ABUT_BY_FORCE].count; k++) {
        const abut_bond *bond = &stages->bonds[ABUT_BY_FORCE].at[k];
        if (k == 0 || bond->touch != touch)
            host = host_of(stages, touch = bond->touch);
        if (host) {
            add_spring(host, bond);
            continue;
        }
        double stiffness = 0;
        const double push = response_of(touch)->push(touch->response->self, bond, abut_bond_depth(bond), &stiffness);
        if (push == 0)
            continue;
        bond->contact->force = abut_scale(push, bond->contact->normal);
        add_load(&bond->a, abut_neg(bond->contact->force));
        add_load(&bond->b, bond->contact->force);
    }
}

void respond(abut_scene *scene)
{
    pipeline *stages = &scene->pipeline;
    const size_t touches = stages->touches.count, mark = abut_scratch_mark();
    selection selected = {stages, ABUT_SCRATCH(double, stages->contacts.count)};
    abut_parallel_for(touches, abut_grain(touches, stages->contacts.count, TASK_CONTACTS), select_contacts, &selected);
    for (uint32_t kind = 0; kind < ABUT_BY_NOBODY; kind++)
        bond_kind(stages, &selected, (abut_response_kind)kind);
    if (stages->grouper)
        make_groups(scene);
    place_forces(stages);
    abut_scratch_release(mark);
}
