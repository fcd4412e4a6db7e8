/* Mass, centre of mass and inertia from the collision models of a body. */
#include "mechanics.h"
#include "weighing.h"

typedef struct shape_mass {
    double density;
    abut_component *link;
} shape_mass;

typedef struct weighing {
    const abut_component *component;
    const abut_state *root;
    double density;
    size_t solids; /* the models that have been weighed */
} weighing;

static void add_to_frame(const weighing *work, abut_state *root, uint32_t frame, abut_bulk bulk)
{
    root->solver.true_inertia = true;
    abut_state_add_mass_at(root, frame, work->density * bulk.volume, bulk.centroid,
                           abut_mat_scale(work->density, bulk.inertia));
}

static void add_element(const weighing *work, const abut_model *model, uint32_t element, abut_bulk bulk)
{
    const uint32_t frame = abut_model_frame(model, element);
    if (frame != ABUT_NONE)
        add_to_frame(work, model->state->root, frame, bulk);
    for (uint32_t k = 0; k < model->arity && frame == ABUT_NONE; k++)
        abut_state_add_mass(model->state, abut_model_vertex(model, element, k),
                            work->density * bulk.volume / model->arity, abut_mat_uniform(0));
}

static bool weigh_solids(const weighing *work, const abut_model *model)
{
    for (uint32_t element = 0; element < model->count; element++) {
        const abut_bulk bulk = solid_bulk(model, element);
        if (!(bulk.volume > 0))
            return abut_error(work->component, NULL,
                              "element %u of %s has no volume; give it a size, or use UniformMass", element,
                              abut_path(model->component));
        add_element(work, model, element, bulk);
    }
    return true;
}

/* The triangles on each frame hold one solid. */
static bool weigh_mesh(const weighing *work, const abut_model *model)
{
    abut_state *root = model->state->root;
    abut_buckets sorted;
    if (!sort_by_frame(model, &sorted))
        return abut_error(work->component, NULL,
                          "no rigid frame carries the triangles of %s; add a RigidMapping, or use MeshMatrixMass",
                          abut_path(model->component));
    for (uint32_t frame = 0; frame < root->count; frame++) {
        const abut_bulk bulk = enclosed_bulk(model, &sorted, frame);
        if (sorted.start[frame + 1] > sorted.start[frame] && !(bulk.volume > 0))
            return abut_error(work->component, NULL,
                              "the triangles of %s hold no volume; close the mesh and wind it all one way, or use "
                              "UniformMass",
                              abut_path(model->component));
        add_to_frame(work, root, frame, bulk);
    }
    return true;
}

static bool weigh_model(weighing *work, const abut_model *model)
{
    const bool solid = holds_solids(model);
    if (!model->state || model->state->root != work->root || model->state->mapping.one_way ||
        !(solid || model->arity == 3))
        return true;
    work->solids++;
    return solid ? weigh_solids(work, model) : weigh_mesh(work, model);
}

static const abut_component *shape_mass_in(const abut_node *node)
{
    for (size_t i = 0; i < node->components.count; i++)
        if (node->components.at[i]->type == &shape_mass_type)
            return node->components.at[i];
    return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the graph */
static bool weigh_node(weighing *work, const abut_node *node)
{
    bool done = true;
    for (size_t i = 0; i < node->components.count && done; i++)
        if (abut_implements(node->components.at[i], ABUT_SHAPE_ID))
            done = abut_ready(node->components.at[i]) && weigh_model(work, node->components.at[i]->self);
    for (size_t i = 0; i < node->children.count && done; i++)
        if (node->children.at[i]->active && !shape_mass_in(node->children.at[i]))
            done = weigh_node(work, node->children.at[i]);
    return done;
}

static bool finish(abut_component *component)
{
    const shape_mass *self = component->self;
    const abut_state *state = abut_state_need(component, self->link);
    if (!state)
        return false;
    if (shape_mass_in(component->node) != component)
        return abut_error(component, NULL,
                          "the node already has a ShapeMass; put each material's models and mass in a child node");
    weighing work = {component, state->root, self->density};
    return weigh_node(&work, component->node) &&
           (work.solids > 0 ||
            abut_error(component, NULL,
                       "no solid collision model of %s is in or below its node; add one, or use UniformMass",
                       abut_path(state->component)));
}

static const abut_attribute attributes[] = {
    {"density", ABUT_FIELD(shape_mass, density), "1000", "kg/m^3", "Of all the models that it weighs",
     .flags = ABUT_POSITIVE},
    ABUT_INCLUDE(abut_state_link_attributes, shape_mass, link),
    {0},
};

const abut_component_type shape_mass_type = {
    .name = "ShapeMass",
    .help = "Gives each body the mass, the centre and the inertia of its collision models, in and below this node",
    .self_size = sizeof(shape_mass),
    .attributes = attributes,
    .flags = ABUT_TEAMWORK | ABUT_LATE,
    .finish = finish,
};
