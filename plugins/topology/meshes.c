/* Meshes that a scene lists or loads. Lists that it leaves empty are derived from the others, in SOFA's order. */
#include "topology.h"

typedef struct mesh_topology {
    abut_topology mesh;
    const char *file;
} mesh_topology;

/* What distinguishes MeshTopology and the containers from each other. */
typedef struct mesh_kind {
    abut_embedder embedder;
    uint32_t holds; /* bit k is set if it keeps elements of kind k */
} mesh_kind;

void derive_lists(abut_topology *mesh)
{
    const abut_indices *lists = mesh->elements;
    if (lists[ABUT_EDGE].count == 0 && lists[ABUT_TETRAHEDRON].count + lists[ABUT_HEXAHEDRON].count > 0) {
        abut_topology_derive(mesh, ABUT_TETRAHEDRON, ABUT_EDGE, ABUT_TETRAHEDRON_EDGES, true);
        abut_topology_derive(mesh, ABUT_HEXAHEDRON, ABUT_EDGE, ABUT_HEXAHEDRON_EDGES, true);
    } else if (lists[ABUT_EDGE].count == 0) {
        abut_topology_derive(mesh, ABUT_TRIANGLE, ABUT_EDGE, ABUT_TRIANGLE_EDGES, false);
        abut_topology_derive(mesh, ABUT_QUAD, ABUT_EDGE, ABUT_QUAD_EDGES, true);
    }
    if (lists[ABUT_TRIANGLE].count == 0)
        abut_topology_derive(mesh, ABUT_TETRAHEDRON, ABUT_TRIANGLE, ABUT_TETRAHEDRON_FACES, true);
    if (lists[ABUT_QUAD].count == 0)
        abut_topology_derive(mesh, ABUT_HEXAHEDRON, ABUT_QUAD, ABUT_HEXAHEDRON_FACES, true);
}

static bool init(abut_component *component)
{
    mesh_topology *self = component->self;
    const mesh_kind *kind = component->type->functions;
    if (*self->file) {
        abut_topology loaded = {0};
        if (!abut_mesh_read(component, "filename", &loaded))
            return false;
        self->mesh = loaded;
    }
    for (abut_element element = ABUT_EDGE; element < ABUT_ELEMENT_KINDS; element++) {
        const char *name = abut_topology_attributes[element].name;
        if (kind->holds & 1U << element)
            continue;
        if (self->mesh.elements[element].count > 0 && abut_written(component, name))
            return abut_error(component, name, "it holds no %s; remove them, or use a MeshTopology", name);
        self->mesh.elements[element].count = 0;
    }
    derive_lists(&self->mesh);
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

enum { EDGES = 1, TRIANGLES = 2 | EDGES, QUADS = 4 | EDGES, TETRAHEDRA = 8 | TRIANGLES, HEXAHEDRA = 16 | QUADS };

#define MESH(embed, holds) \
    .interface_id = ABUT_TOPOLOGY_ID, .functions = &(const mesh_kind){{sizeof(abut_embedder), embed}, holds}, \
    .self_size = sizeof(mesh_topology), .attributes = attributes, .quiet = TOPOLOGY_QUIET, .init = init, \
    .finish = finish

const abut_component_type mesh_topology_type = {
    .name = "MeshTopology",
    .help = "The edges, faces and cells that join a state's points",
    .old_names = "Mesh",
    MESH(embed_in_mesh, TETRAHEDRA | HEXAHEDRA),
};

const abut_component_type point_set_type = {"PointSetTopologyContainer", "A mesh of points alone",
                                            MESH(embed_in_container, 0)};
const abut_component_type edge_set_type = {"EdgeSetTopologyContainer", "A mesh of edges",
                                           MESH(embed_in_container, EDGES)};
const abut_component_type triangle_set_type = {"TriangleSetTopologyContainer", "A mesh of triangles, with their edges",
                                               MESH(embed_in_container, TRIANGLES)};
const abut_component_type quad_set_type = {"QuadSetTopologyContainer", "A mesh of quads, with their edges",
                                           MESH(embed_in_container, QUADS)};
const abut_component_type tetrahedron_set_type = {"TetrahedronSetTopologyContainer",
                                                  "A mesh of tetrahedra, with their faces and edges",
                                                  MESH(embed_in_container, TETRAHEDRA)};
const abut_component_type hexahedron_set_type = {"HexahedronSetTopologyContainer",
                                                 "A mesh of hexahedra, with their faces and edges",
                                                 MESH(embed_in_container, HEXAHEDRA)};

static const abut_attribute modifier_attributes[] = {
    ABUT_LACKING("recomputeTrianglesOrientation", "0", "orient the mesh in its file, or use the loader's flipNormals"),
    {0},
};

#define OF_EACH_SET(suffix) \
    "EdgeSet" suffix " TriangleSet" suffix " QuadSet" suffix " TetrahedronSet" suffix " HexahedronSet" suffix

const abut_component_type modifier_type = {
    .name = "PointSetTopologyModifier",
    .help = "A helper for editing a mesh during a run; nothing in Abut edits one, so it has no effect",
    .aliases = OF_EACH_SET("TopologyModifier") " PointSetGeometryAlgorithms " OF_EACH_SET("GeometryAlgorithms"),
    .old_names = "PointSetTopologyAlgorithms " OF_EACH_SET("TopologyAlgorithms"),
    .attributes = modifier_attributes,
    .quiet = "propagateToDOF removeIsolated tagMechanics topology flipNormals list_Out",
};
