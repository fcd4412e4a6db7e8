/* Mass, centre of mass and inertia from the collision models of a body. */
#include "mass_properties.h"
#include "mechanics.h"

typedef struct shape_mass {
    double density;
    abut_component *link;
} shape_mass;

typedef struct mass_pass {
    const abut_component *component;
    const abut_state *root;
    double density;
    size_t solids; /* how many models have contributed */
} mass_pass;

static void add_to_frame(const mass_pass *pass, abut_state *root, uint32_t frame, abut_bulk props)
{
    root->solver.true_inertia = true;
    abut_state_add_mass_at(root, frame, pass->density * props.volume, props.centroid,
                           abut_mat_scale(pass->density, props.inertia));
}

static void add_element(const mass_pass *pass, const abut_model *model, uint32_t element, abut_bulk props)
{
    const uint32_t frame = abut_model_frame(model, element);
    if (frame != ABUT_NONE)
        add_to_frame(pass, model->state->root, frame, props);
    for (uint32_t k = 0; k < model->arity && frame == ABUT_NONE; k++)
        abut_state_add_mass(model->state, abut_model_vertex(model, element, k),
                            pass->density * props.volume / model->arity, abut_mat_uniform(0));
}

static bool add_solids(const mass_pass *pass, const abut_model *model)
{
    for (uint32_t element = 0; element < model->count; element++) {
        const abut_bulk props = solid_props(model, element);
        if (!(props.volume > 0))
            return abut_error(pass->component, NULL,
                              "element %u of %s has no volume; give it a size, or use UniformMass", element,
                              abut_path(model->component));
        add_element(pass, model, element, props);
    }
    return true;
}

/* The triangles on each frame enclose one solid. */
static bool add_mesh(const mass_pass *pass, const abut_model *model)
{
    abut_state *root = model->state->root;
    abut_buckets sorted;
    if (!sort_by_frame(model, &sorted))
        return abut_error(pass->component, NULL,
                          "no rigid frame carries the triangles of %s; add a RigidMapping, or use MeshMatrixMass",
                          abut_path(model->component));
    for (uint32_t frame = 0; frame < root->count; frame++) {
        const abut_bulk props = enclosed_props(model, &sorted, frame);
        if (sorted.start[frame + 1] > sorted.start[frame] && !(props.volume > 0))
            return abut_error(pass->component, NULL,
                              "the triangles of %s hold no volume; close the mesh and wind it all one way, or use "
                              "UniformMass",
                              abut_path(model->component));
        add_to_frame(pass, root, frame, props);
    }
    return true;
}

static bool add_model(mass_pass *pass, const abut_model *m)
{
    const bool solid = holds_solids(m);
    if (!m->state || m->state->root != pass->root || m->state->mapping.one_way || !(solid || m->arity == 3))
        return true;
    pass->solids++;
    return solid ? add_solids(pass, m) : add_mesh(pass, m);
}

static const abut_component *shape_mass_in(const abut_node *node)
{
    for (size_t i = 0; i < node->components.count; i++)
        if (node->components.at[i]->type == &shape_mass_type)
            return node->components.at[i];
    return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the graph */
static bool add_node(mass_pass *pass, const abut_node *node)
{
    bool ok = true;
    for (size_t i = 0; i < node->components.count && ok; i++)
        if (abut_implements(node->components.at[i], ABUT_SHAPE_ID))
            ok = abut_ready(node->components.at[i]) && add_model(pass, node->components.at[i]->self);
    for (size_t i = 0; i < node->children.count && ok; i++)
        if (node->children.at[i]->active && !shape_mass_in(node->children.at[i]))
            ok = add_node(pass, node->children.at[i]);
    return ok;
}

/* The ShapeMass that weighs a model, or NULL. */
static const abut_component *shape_mass_of(const abut_model *model)
{
    const abut_component *found = NULL;
    for (const abut_node *node = model->component->node; node && !found; node = node->parent)
        found = shape_mass_in(node);
    return found;
}

static bool is_weighed(const abut_model *model)
{
    return shape_mass_of(model) != NULL;
}

static void remove_shared(void *data, const abut_model *model, uint32_t element, abut_bulk shared)
{
    const mass_pass *pass = data;
    if (shape_mass_of(model) == pass->component)
        add_to_frame(pass, model->state->root, abut_model_frame(model, element),
                     (abut_bulk){-shared.volume, shared.centroid, abut_mat_scale(-1, shared.inertia)});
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
    mass_pass pass = {component, state->root, self->density};
    if (!add_node(&pass, component->node))
        return false;
    find_overlaps(state->root, is_weighed, remove_shared, &pass);
    return pass.solids > 0 ||
           abut_error(component, NULL,
                      "no solid collision model of %s is in or below its node; add one, or use UniformMass",
                      abut_path(state->component));
}

static const abut_attribute attributes[] = {
    {"density", ABUT_FIELD(shape_mass, density), "1000", "kg/m^3", "Of all the models that it weighs",
     .flags = ABUT_POSITIVE},
    ABUT_INCLUDE(abut_state_link_attributes, shape_mass, link),
    {0},
};

const abut_component_type shape_mass_type = {
    .name = "ShapeMass",
    .help = "Gives each body the mass, the centre and the inertia of the union of its collision models, in and below "
            "this node",
    .self_size = sizeof(shape_mass),
    .attributes = attributes,
    .flags = ABUT_TEAMWORK | ABUT_LATE,
    .finish = finish,
};
