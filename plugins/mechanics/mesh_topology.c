/* A fixed mesh. Lists that the scene leaves empty are derived from the others, in SOFA's order. */
#include "mechanics.h"

typedef struct mesh_topology {
    abut_topology mesh;
    const char *file;
} mesh_topology;

static void derive(abut_topology *mesh)
{
    const abut_indices *lists = mesh->elements;
    if (lists[ABUT_EDGE].count == 0 && lists[ABUT_TETRAHEDRON].count + lists[ABUT_HEXAHEDRON].count > 0) {
        abut_topology_derive(mesh, ABUT_TETRAHEDRON, ABUT_EDGE, "01 02 03 12 13 23", true);
        abut_topology_derive(mesh, ABUT_HEXAHEDRON, ABUT_EDGE, "01 03 04 12 15 23 26 37 45 47 56 67", true);
    } else if (lists[ABUT_EDGE].count == 0) {
        abut_topology_derive(mesh, ABUT_TRIANGLE, ABUT_EDGE, "12 20 01", false);
        abut_topology_derive(mesh, ABUT_QUAD, ABUT_EDGE, "12 23 30 01", true);
    }
    if (lists[ABUT_TRIANGLE].count == 0)
        abut_topology_derive(mesh, ABUT_TETRAHEDRON, ABUT_TRIANGLE, "123 032 130 021", true);
    if (lists[ABUT_QUAD].count == 0)
        abut_topology_derive(mesh, ABUT_HEXAHEDRON, ABUT_QUAD, "0321 4567 0154 1265 2376 3047", true);
}

static bool init(abut_component *component)
{
    mesh_topology *self = component->self;
    if (*self->file) {
        abut_topology loaded = {0};
        if (!abut_mesh_read(component, "filename", &loaded))
            return false;
        self->mesh = loaded;
    }
    derive(&self->mesh);
    return true;
}

/* Components that use the mesh check it against their own states. This covers a mesh that none uses. */
static bool finish(abut_component *component)
{
    const mesh_topology *self = component->self;
    abut_component *state = abut_find(component->node, ABUT_STATE_ID, ABUT_HERE);
    const size_t points = self->mesh.points.count,
                 in_state = state && abut_ready(state) ? ((abut_state *)state->self)->count : 0;
    return points + in_state == 0 || abut_topology_check(component, points > in_state ? points : in_state);
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(abut_topology_attributes, mesh_topology, mesh),
    {"filename", ABUT_FIELD(mesh_topology, file), NULL, NULL, "A mesh file, in place of the lists",
     .aliases = "fileTopology"},
    {0},
};

const abut_component_type mesh_topology_type = {
    .name = "MeshTopology",
    .help = "The edges, faces and cells that join a state's points",
    .old_names = "Mesh",
    .interface_id = ABUT_TOPOLOGY_ID,
    .self_size = sizeof(mesh_topology),
    .attributes = attributes,
    .quiet = "uv texcoords computeAllBuffers",
    .init = init,
    .finish = finish,
};
