/* From bonds to rows, and from the solved motion back to the states. */
#include "problem.h"

enum { TASK_BONDS = 128 };

static abut_correction_factors factors_of(const problem *task, const abut_state *root)
{
    const problem_setup *setup = &task->setup;
    const abut_component *own = root->correction;
    if (setup->by_mass) /* the multipliers are impulses, or else they move the bodies and leave their velocities */
        return setup->violation == OF_POSITIONS ? (abut_correction_factors){1, 0, 1, 0}
                                                : (abut_correction_factors){setup->h, 1, 1, 1};
    return ((const abut_correction *)own->type->functions)
        ->factors(own->self, setup->h, setup->violation != OF_POSITIONS);
}

static bool reacts(const problem *task, const abut_state *root)
{
    return root->home && (task->setup.by_mass ? root->mass != NULL : root->correction != NULL);
}

static abut_mat3 compliance_of(const problem *task, const abut_state *root, size_t slot)
{
    const abut_component *own = root->correction;
    if (!task->setup.by_mass)
        return ((const abut_correction *)own->type->functions)->compliance(own->self, slot, task->setup.h);
    if (slot >= root->count)
        return abut_mat_inverse(abut_state_inertia(root, slot - root->count));
    return abut_mat_uniform(root->mass[slot] > 0 ? 1 / root->mass[slot] : 0);
}

typedef struct building {
    problem *task;
    const abut_bond *bonds;
    uint32_t *first_slot; /* of each range of bonds, with room for their most */
    size_t widest;
} building;

/* One side of a bond, in terms of its root. */
typedef struct side {
    const abut_state *root;
    abut_term *terms;
    size_t count;
    abut_vec3 moved; /* by the free motion */
    abut_vec3 velocity;
} side;

static side study_side(const problem_setup *setup, const abut_anchor *anchor, abut_term *terms)
{
    const abut_state *root = anchor->state->root;
    side found = {.root = root, .terms = terms, .count = root->home ? abut_anchor_terms(anchor, terms) : 0};
    for (abut_term *term = terms; term < terms + found.count; term++) {
        const uint32_t i = term->index;
        found.moved = abut_madd(found.moved, term->weight, abut_sub(root->free_x[i], root->x[i]));
        found.velocity = abut_madd(found.velocity, term->weight, root->v[i]);
        if (!root->rigid)
            continue;
        const abut_vec3 turned = abut_rotate(root->free_q[i], abut_unrotate(root->q[i], term->arm));
        found.moved = abut_add(found.moved, abut_sub(turned, term->arm));

        term->arm = anchor->state->rigid ? turned : term->arm;
        found.velocity = abut_add(found.velocity, abut_cross(root->v[root->count + i], term->arm));
    }
    /* In SOFA's free motion a shape on a frame turns with it, and so does its lever. A point that is mapped from a
     * frame keeps its lever, and goes straight on. */
    if (root->rigid && !anchor->state->rigid && setup->bonds == ABUT_BY_MULTIPLIER)
        found.moved = abut_scale(setup->h, found.velocity);
    return found;
}

/* The part of the step's slip that happens after the shapes have met. */
static double slipping_part(double gap, double free_gap, const side *a, const side *b)
{
    const double negligible = 1e-5 * (abut_length(a->moved) + abut_length(b->moved));
    if ((fabs(gap) < negligible && fabs(free_gap) < negligible) || fabs(gap - free_gap) <= 1e-3 * gap)
        return 1;
    const double meeting = gap != free_gap ? gap / (gap - free_gap) : 0;
    return meeting > 0 && meeting < 1 ? 1 - meeting : free_gap < 0;
}

static abut_vec3 violation_of(const problem_setup *setup, const abut_bond *bond, abut_mat3 axes, const side *a,
                              const side *b)
{
    const double gap = -abut_bond_depth(bond);
    if (setup->violation != OF_POSITIONS) {
        abut_vec3 speed = abut_apply_transposed(axes, abut_sub(b->velocity, a->velocity));
        speed.x += setup->violation == OF_VELOCITIES ? gap / setup->h : 0;
        return speed;
    }
    const abut_vec3 moved = abut_apply_transposed(axes, abut_sub(b->moved, a->moved));
    const double part = slipping_part(gap, gap + moved.x, a, b);
    return abut_vec(gap + moved.x, part * moved.y, part * moved.z);
}

/* Adds the three rows' entries on one slot, as the columns of `entries`. */
static void add_slot(const problem *task, block *head, const abut_state *root, size_t slot, double factor,
                     abut_mat3 entries)
{
    if (root->hold_of && root->hold_of[slot] != ABUT_NONE)
        entries = abut_mat_mul(root->holds.at[root->hold_of[slot]].freedom, entries);
    const abut_mat3 answers = abut_mat_mul(abut_mat_scale(factor, compliance_of(task, root, slot)), entries);
    if (abut_square(answers.x) + abut_square(answers.y) + abut_square(answers.z) == 0)
        return;
    const uint32_t index = (uint32_t)(root->scene_slot + slot);
    uint32_t k = head->first;
    while (k < head->first + head->count && task->slots[k] != index) /* in a self-contact both sides may have it */
        k++;
    slot_rows *rows = &task->others[k];
    if (k == head->first + head->count) {
        head->count++;
        task->slots[k] = index;
        task->normals[k] = double4_all(0);
        *rows = (slot_rows){0};
    }
    task->normals[k] += double4_of(entries.x);
    rows->tangents[0] += double4_of(entries.y);
    rows->tangents[1] += double4_of(entries.z);
    rows->answers[0] += double4_of(answers.x);
    rows->answers[1] += double4_of(answers.y);
    rows->answers[2] += double4_of(answers.z);
}

static void add_side(const problem *task, size_t index, const abut_anchor *anchor, const side *own, double sign)
{
    block_detail *detail = &task->details[index];
    if (anchor->state->one_way || !reacts(task, own->root))
        return;
    const abut_correction_factors factors = factors_of(task, own->root);
    const abut_mat3 axes = abut_mat_scale(sign, detail->axes);
    detail->impulse = factors.impulse;
    for (const abut_term *term = own->terms; term < own->terms + own->count; term++) {
        add_slot(task, &task->blocks[index], own->root, term->index, factors.solve, abut_mat_scale(term->weight, axes));
        if (own->root->rigid)
            add_slot(task, &task->blocks[index], own->root, own->root->count + term->index, factors.solve,
                     abut_mat_columns(abut_cross(term->arm, axes.x), abut_cross(term->arm, axes.y),
                                      abut_cross(term->arm, axes.z)));
    }
}

static void find_compliance(const problem *task, block *head, block_detail *detail)
{
    double4 nn = {0}, nt = {0}, ns = {0}, tt = {0}, ts = {0}, ss = {0};
    for (uint32_t k = head->first; k < head->first + head->count; k++) {
        const slot_rows *rows = &task->others[k];
        nn += task->normals[k] * rows->answers[0];
        nt += task->normals[k] * rows->answers[1];
        ns += task->normals[k] * rows->answers[2];
        tt += rows->tangents[0] * rows->answers[1];
        ts += rows->tangents[0] * rows->answers[2];
        ss += rows->tangents[1] * rows->answers[2];
    }
    const abut_vec3 normal = abut_vec(double4_sum3(nn), double4_sum3(nt), double4_sum3(ns));
    const abut_mat3 own = abut_mat_columns(normal, abut_vec(normal.y, double4_sum3(tt), double4_sum3(ts)),
                                           abut_vec(normal.z, double4_sum3(ts), double4_sum3(ss)));
    /* A body that cannot move along the normal would take an endless force. */
    if (own.x.x <= 1e-14 * (own.y.y + own.z.z))
        head->count = 0;
    detail->compliance = abut_mat_madd(own, 1, abut_mat_uniform(task->setup.regularisation));
    const double across = detail->compliance.y.y + detail->compliance.z.z;
    detail->normal_step = head->count > 0 ? 1 / detail->compliance.x.x : 0;
    detail->tangent_step = across > 1e-14 * own.x.x ? 2 / across : 0;
}

static abut_mat3 axes_for(abut_vec3 normal)
{
    abut_vec3 second = abut_cross(normal, abut_vec(normal.z, normal.x, normal.y));
    second = abut_square(second) > 1e-12 ? abut_unit(second) : abut_perpendicular(normal);
    return abut_mat_columns(normal, abut_cross(second, normal), second);
}

static void build_blocks(void *data, size_t begin, size_t end)
{
    const building *work = data;
    const problem *task = work->task;
    abut_term *terms = ABUT_SCRATCH(abut_term, work->widest);
    uint32_t next = work->first_slot[begin / TASK_BONDS];
    for (size_t index = begin; index < end; index++) {
        const abut_bond *bond = &work->bonds[index];
        const side a = study_side(&task->setup, &bond->a, terms),
                   b = study_side(&task->setup, &bond->b, terms + a.count);
        block_detail *detail = &task->details[index];
        detail->axes = axes_for(bond->contact->normal);
        detail->violation = violation_of(&task->setup, bond, detail->axes, &a, &b);
        detail->multipliers = abut_zero();
        detail->friction = task->setup.friction < 0 ? bond->touch->friction : task->setup.friction;
        detail->tolerance = bond->touch->tolerance;
        detail->contact = bond->contact;
        detail->impulse = 0;
        task->blocks[index] = (block){detail->violation.x, 0, next, 0};
        add_side(task, index, &bond->a, &a, -1);
        add_side(task, index, &bond->b, &b, 1);
        next += task->blocks[index].count;
        find_compliance(task, &task->blocks[index], detail);
    }
}

static void find_islands(problem *task, size_t slots)
{
    uint32_t *sets = abut_sets_make(slots), *island_of_set = ABUT_SCRATCH_ZEROED(uint32_t, slots);
    for (const block *head = task->blocks; head < task->blocks + task->count; head++)
        for (uint32_t k = 1; k < head->count; k++)
            abut_sets_join(sets, task->slots[head->first], task->slots[head->first + k]);
    uint32_t *island_of = ABUT_SCRATCH(uint32_t, task->count);
    for (size_t index = 0; index < task->count; index++) {
        const block *head = &task->blocks[index];
        uint32_t *number = head->count > 0 ? &island_of_set[abut_sets_find(sets, task->slots[head->first])] : NULL;
        if (number && *number == 0)
            *number = (uint32_t)++task->island_count;
        island_of[index] = number ? *number - 1 : ABUT_NONE;
    }
    task->islands = abut_buckets_make(island_of, task->count, task->island_count);
}

problem problem_build(abut_scene *scene, problem_setup setup)
{
    problem task = {.setup = setup, .scene = scene};
    building work = {.task = &task, .bonds = abut_scene_bonds(scene, setup.bonds, &task.count)};
    work.first_slot = ABUT_SCRATCH(uint32_t, task.count / TASK_BONDS + 1);
    size_t room = 0, roots = 0, slots = 0;
    for (size_t index = 0; index < task.count; index++) {
        const abut_bond *bond = &work.bonds[index];
        const size_t width = abut_anchor_width(&bond->a) + abut_anchor_width(&bond->b);
        if (index % TASK_BONDS == 0)
            work.first_slot[index / TASK_BONDS] = (uint32_t)room;
        room += 2 * width;
        work.widest = width > work.widest ? width : work.widest;
        task.rows += (setup.friction < 0 ? bond->touch->friction : setup.friction) > 0 ? 3 : 1;
    }
    if (room >= ABUT_NONE)
        abut_out_of_memory();
    abut_scene_roots(scene, &roots, &slots);
    task.blocks = ABUT_SCRATCH(block, task.count);
    task.details = ABUT_SCRATCH(block_detail, task.count);
    task.slots = ABUT_SCRATCH(uint32_t, room);
    task.normals = ABUT_SCRATCH(double4, room);
    task.others = ABUT_SCRATCH(slot_rows, room);
    task.motion = ABUT_SCRATCH_ZEROED(double4, slots);
    abut_parallel_for(task.count, TASK_BONDS, build_blocks, &work);
    find_islands(&task, slots);
    return task;
}

static void move_root(const problem *task, abut_state *root)
{
    const abut_correction_factors factors = factors_of(task, root);
    const double4 *motion = task->motion + root->scene_slot;
    for (size_t slot = 0; slot < abut_slots(root); slot++)
        root->v[slot] = abut_madd(root->v[slot], factors.velocity / factors.solve, double4_vec(motion[slot]));
    if (task->setup.violation == OF_VELOCITIES) {
        abut_state_predict(root, task->setup.h);
        return;
    }
    const double by = factors.position / factors.solve;
    for (size_t i = 0; i < root->count; i++) {
        root->free_x[i] = abut_madd(root->free_x[i], by, double4_vec(motion[i]));
        if (root->rigid)
            root->free_q[i] = abut_quat_advance(root->free_q[i], abut_scale(by, double4_vec(motion[root->count + i])));
    }
}

void problem_apply(const problem *task)
{
    size_t count = 0, slots = 0;
    abut_state *const *roots = abut_scene_roots(task->scene, &count, &slots);
    for (size_t r = 0; r < count && task->island_count > 0; r++)
        if (reacts(task, roots[r]))
            move_root(task, roots[r]);
    for (size_t index = 0; index < task->count; index++) {
        if (task->blocks[index].multiplier == 0)
            continue;
        const block_detail *detail = &task->details[index];
        detail->contact->force = abut_madd(detail->contact->force, detail->impulse / task->setup.h,
                                           abut_apply(detail->axes, detail->multipliers));
    }
}

void problem_finish_step(abut_scene *scene)
{
    size_t count = 0, slots = 0;
    abut_state *const *roots = abut_scene_roots(scene, &count, &slots);
    for (abut_state *const *root = roots; root < roots + count; root++) {
        if (!(*root)->free_x)
            continue;
        memcpy((*root)->x, (*root)->free_x, (*root)->count * sizeof(abut_vec3));
        if ((*root)->rigid)
            memcpy((*root)->q, (*root)->free_q, (*root)->count * sizeof(abut_quat));
    }
}
