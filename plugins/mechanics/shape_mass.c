/* Mass, centre of mass and inertia from the collision models of a body. */
#include "mechanics.h"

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

static abut_bulk bulk_of(const abut_model *model, uint32_t element)
{
    if (model->shape->bulk)
        return model->shape->bulk(model, element);
    abut_surface surface = {0};
    if (model->shape->surface)
        model->shape->surface(model, element, &surface);
    else
        abut_surface_sample(model, element, abut_vec(0, 1, 0), &surface);
    abut_bulk bulk = abut_surface_bulk(&surface);
    if (!model->state->rigid)
        bulk.centroid = abut_add(bulk.centroid, abut_model_point(model, element, 0));
    abut_surface_free(&surface);
    return bulk;
}

/* Adds a bulk that is given in a frame which has this place and turn within the root's. */
static void add_to_frame(const weighing *work, abut_state *root, uint32_t frame, abut_vec3 place, abut_quat turn,
                         abut_bulk bulk)
{
    root->true_inertia = true;
    abut_state_add_mass_at(root, frame, work->density * bulk.volume, abut_add(place, abut_rotate(turn, bulk.centroid)),
                           abut_mat_scale(work->density, abut_mat_turned(abut_mat_rotation(turn), bulk.inertia)));
}

static void add_element(const weighing *work, const abut_model *model, uint32_t element, abut_bulk bulk)
{
    abut_state *state = model->state, *root = state->root;
    const uint32_t frame = abut_model_carrier(model, element), point = abut_model_vertex(model, element, 0);
    if (frame == ABUT_NONE) {
        for (uint32_t k = 0; k < model->arity; k++)
            abut_state_add_mass(state, abut_model_vertex(model, element, k), work->density * bulk.volume / model->arity,
                                abut_mat_uniform(0));
    } else if (state == root) {
        add_to_frame(work, root, frame, abut_zero(), abut_quat_identity(), bulk);
    } else if (state->rigid) {
        add_to_frame(work, root, frame, state->map.local[point],
                     state->map.turn ? state->map.turn[point] : abut_quat_identity(), bulk);
    } else {
        bulk.centroid = abut_sub(bulk.centroid, state->x[point]);
        add_to_frame(work, root, frame, state->map.local[point], abut_quat_inverse(root->q[frame]), bulk);
    }
}

static bool weigh_solids(const weighing *work, const abut_model *model)
{
    for (uint32_t element = 0; element < model->count; element++) {
        const abut_bulk bulk = bulk_of(model, element);
        if (!(bulk.volume > 0))
            return abut_error(work->component, NULL,
                              "element %u of %s has no volume; give it a size, or use UniformMass", element,
                              abut_path(model->component));
        add_element(work, model, element, bulk);
    }
    return true;
}

static uint64_t side_key(abut_vec3 from, abut_vec3 to)
{
    const abut_vec3 ends[] = {abut_add(from, abut_zero()), abut_add(to, abut_zero())}; /* the sums turn -0 into 0 */
    return abut_hash(abut_hash(0, ends, sizeof ends), ends, sizeof ends); /* one pass leaves keys whose sums agree */
}

/* Whether each side has one that runs back. It goes by position, so the triangles need not share their points. */
static bool is_closed(const abut_vec3 *points, const uint32_t *corners, size_t count)
{
    uint64_t balance = 0;
    for (size_t k = 0; k < 3 * count; k++) {
        const abut_vec3 from = points[corners[k]], to = points[corners[k % 3 == 2 ? k - 2 : k + 1]];
        balance += side_key(from, to) - side_key(to, from);
    }
    return balance == 0;
}

/* The triangles on each frame hold one solid. */
static bool weigh_mesh(const weighing *work, const abut_model *model)
{
    abut_state *root = model->state->root;
    uint32_t *frames = ABUT_SCRATCH(uint32_t, model->count), *corners = ABUT_SCRATCH(uint32_t, 3 * model->count);
    for (uint32_t t = 0; t < model->count; t++) {
        frames[t] = abut_model_carrier(model, t);
        if (frames[t] == ABUT_NONE)
            return abut_error(work->component, NULL,
                              "no rigid frame carries the triangles of %s; add a RigidMapping, or use MeshMatrixMass",
                              abut_path(model->component));
    }
    const abut_buckets on = abut_buckets_make(frames, model->count, root->count);
    for (uint32_t frame = 0; frame < root->count; frame++) {
        const size_t count = on.start[frame + 1] - on.start[frame];
        for (uint32_t k = 0; k < 3 * count; k++)
            corners[k] = abut_model_vertex(model, on.members[on.start[frame] + k / 3], k % 3);
        const abut_bulk bulk = abut_bulk_within(model->state->map.local, corners, count);
        if (count > 0 && !(is_closed(model->state->map.local, corners, count) && bulk.volume > 0))
            return abut_error(work->component, NULL,
                              "the triangles of %s hold no volume; close the mesh and wind it all one way, or use "
                              "UniformMass",
                              abut_path(model->component));
        add_to_frame(work, root, frame, abut_zero(), abut_quat_identity(), bulk);
    }
    return true;
}

static bool weigh_model(weighing *work, const abut_model *model)
{
    const abut_shape *shape = model->shape;
    const bool solid = shape->bulk || (model->arity == 1 && (shape->surface || (shape->support && !shape->mesh)));
    if (!model->state || model->state->root != work->root || model->state->one_way || !(solid || model->arity == 3))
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
