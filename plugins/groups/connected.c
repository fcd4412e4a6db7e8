/* Makes a group of each connected part of the contact graph, and chooses its solvers by SOFA's table:
 *   - an implicit integrator goes before Runge-Kutta, and that before explicit Euler;
 *   - several implicit ones make a new one, with the least Rayleigh terms and the most damping;
 *   - conjugate gradients make a new one, with the most iterations and the least tolerance and threshold;
 *   - any other integrator joins no group. */
#include <abut/abut.h>

/* In rising order of precedence. */
typedef enum precedence { UNKNOWN, EXPLICIT_EULER, RUNGE_KUTTA, IMPLICIT_EULER } precedence;

#define IMPLICIT_NAME "EulerImplicitSolver"
#define CG_NAME "CGLinearSolver"

/* The attributes that are merged. `component` is NULL if the solver is of another type. */
typedef struct implicit_view {
    abut_component *component;
    double *rayleigh_stiffness, *rayleigh_mass, *damping;
} implicit_view;

typedef struct cg_view {
    abut_component *component;
    int32_t *iterations;
    double *tolerance, *threshold;
} cg_view;

typedef struct member {
    precedence precedence;
    implicit_view implicit;
    cg_view cg;

    /* For the group that it leads. The merged solvers are made when first needed. */
    precedence best;
    uint32_t size, implicit_count, cg_count;
    implicit_view merged_implicit;
    cg_view merged_cg;
} member;

typedef struct manager {
    abut_component *component;
    ABUT_ARRAY(member) members; /* it never shrinks, so the merged solvers are used again */
    bool listed;                /* since the last edit */
} manager;

static bool is_a(const abut_component *component, const char *name)
{
    return component && strcmp(component->type->name, name) == 0;
}

static implicit_view view_implicit(abut_component *solver)
{
    if (!is_a(solver, IMPLICIT_NAME))
        return (implicit_view){0};
    return (implicit_view){solver, abut_field(solver, "rayleighStiffness", ABUT_REAL),
                           abut_field(solver, "rayleighMass", ABUT_REAL), abut_field(solver, "vdamping", ABUT_REAL)};
}

static cg_view view_cg(abut_component *solver)
{
    if (!is_a(solver, CG_NAME))
        return (cg_view){0};
    return (cg_view){solver, abut_field(solver, "iterations", ABUT_INTEGER), abut_field(solver, "tolerance", ABUT_REAL),
                     abut_field(solver, "threshold", ABUT_REAL)};
}

static void list_members(manager *self, const abut_group *groups, size_t count)
{
    while (self->members.count < count)
        ABUT_PUSH(self->members, (member){0});
    member *members = self->members.at;
    for (size_t s = 0; s < count; s++) {
        abut_component *integrator = groups[s].integrator;
        members[s].precedence = is_a(integrator, IMPLICIT_NAME)           ? IMPLICIT_EULER
                                : is_a(integrator, "RungeKutta4Solver")   ? RUNGE_KUTTA
                                : is_a(integrator, "EulerExplicitSolver") ? EXPLICIT_EULER
                                                                          : UNKNOWN;
        members[s].implicit = view_implicit(integrator);
        members[s].cg = view_cg(groups[s].linear_solver);
    }
    self->listed = true;
}

static void merge_implicit(const manager *self, member *leader, const implicit_view *joining)
{
    implicit_view *merged = &leader->merged_implicit;
    if (!merged->component)
        *merged = view_implicit(abut_spawn(self->component, NULL, ABUT_INTEGRATOR_ID, IMPLICIT_NAME));
    if (!merged->component)
        return;
    const bool first = leader->implicit_count++ == 0;
    *merged->rayleigh_stiffness =
        abut_min(first ? HUGE_VAL : *merged->rayleigh_stiffness, *joining->rayleigh_stiffness);
    *merged->rayleigh_mass = abut_min(first ? HUGE_VAL : *merged->rayleigh_mass, *joining->rayleigh_mass);
    *merged->damping = abut_max(first ? 0 : *merged->damping, *joining->damping);
}

static void merge_cg(const manager *self, member *leader, const cg_view *joining)
{
    cg_view *merged = &leader->merged_cg;
    if (!merged->component)
        *merged = view_cg(abut_spawn(self->component, NULL, ABUT_LINEAR_SOLVER_ID, CG_NAME));
    if (!merged->component)
        return;
    const bool first = leader->cg_count++ == 0;
    *merged->iterations =
        first || *joining->iterations > *merged->iterations ? *joining->iterations : *merged->iterations;
    *merged->tolerance = abut_min(first ? HUGE_VAL : *merged->tolerance, *joining->tolerance);
    *merged->threshold = abut_min(first ? HUGE_VAL : *merged->threshold, *joining->threshold);
}

/* Members come in rising order, so the leader's own entry is read before it changes. */
static void join(const manager *self, abut_group *groups, size_t s)
{
    const member *joining = &self->members.at[s];
    member *leader = &self->members.at[groups[s].leader];
    abut_group *group = &groups[groups[s].leader];
    if (joining->precedence > leader->best) {
        leader->best = joining->precedence;
        group->integrator = groups[s].integrator;
        group->linear_solver = groups[s].linear_solver;
    }
    if (joining->implicit.component)
        merge_implicit(self, leader, &joining->implicit);
    if (joining->cg.component)
        merge_cg(self, leader, &joining->cg);
    if (leader->implicit_count > 1)
        group->integrator = leader->merged_implicit.component;
    if (leader->cg_count > 0)
        group->linear_solver = leader->merged_cg.component;
}

static void make_groups(void *data, abut_group *groups, size_t count, const abut_overlap *links, size_t link_count)
{
    manager *self = data;
    if (!self->listed)
        list_members(self, groups, count);
    member *members = self->members.at;
    uint32_t *sets = abut_sets_make(count);
    for (const abut_overlap *link = links; link < links + link_count; link++)
        if (members[link->a].precedence != UNKNOWN && members[link->b].precedence != UNKNOWN)
            abut_sets_join(sets, link->a, link->b);

    for (uint32_t s = 0; s < count; s++) {
        members[s].best = UNKNOWN;
        members[s].size = members[s].implicit_count = members[s].cg_count = 0;
        groups[s].leader = abut_sets_find(sets, s);
        members[groups[s].leader].size++;
    }
    for (size_t s = 0; s < count; s++)
        if (members[groups[s].leader].size > 1)
            join(self, groups, s);
}

static bool init(abut_component *component)
{
    manager *self = component->self;
    self->component = component;
    return true;
}

static bool changed(abut_component *component, const abut_changes *changes)
{
    ((manager *)component->self)->listed &= changes->phase != ABUT_APPLIED;
    return true;
}

static const abut_component_type type = {
    .name = "DefaultCollisionGroupManager",
    .help = "Advances bodies that touch as one system, so that the contact between them is implicit",
    .old_names = "CollisionGroup CollisionGroupManager TreeCollisionGroupManager",
    .flags = ABUT_RETIRED,
    .interface_id = ABUT_GROUP_MANAGER_ID,
    .functions = &(const abut_group_manager){sizeof(abut_group_manager), make_groups},
    .self_size = sizeof(manager),
    .init = init,
    .changed = changed,
};

ABUT_PLUGIN("groups", ABUT_COMPONENTS(&type));
