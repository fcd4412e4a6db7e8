/* Springs across the edges that two faces share, which resist folding there. */
#include "springs.h"

typedef struct bending {
    spring_set set;
    double stiffness, damping;
} bending;

/* One face at an edge. `beside` holds the face's corners next to the edge's lower and higher end. */
typedef struct hinge {
    uint32_t beside[2];
    uint32_t faces;
} hinge;

typedef struct hinges {
    abut_hash_map by_edge;
    ABUT_ARRAY(hinge) first; /* the first face at each edge */
    ABUT_ARRAY(hinge) later; /* each other face; `faces` is then the edge's place in `first` */
} hinges;

static void add_face(hinges *map, const uint32_t *corners, uint32_t count)
{
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t from = corners[k], to = corners[(k + 1) % count];
        const uint32_t before = corners[(k + count - 1) % count], after = corners[(k + 2) % count];
        const uint32_t edge = abut_hash_map_add(&map->by_edge, abut_unordered(from, to), (uint32_t)map->first.count);
        const hinge face = {{from < to ? before : after, from < to ? after : before}, edge};
        if (edge == map->first.count) {
            ABUT_PUSH(map->first, (hinge){{face.beside[0], face.beside[1]}, 1});
        } else {
            map->first.at[edge].faces++;
            ABUT_PUSH(map->later, face);
        }
    }
}

/* Quads get a spring at each end of the edge, made once. TriangularBendingSprings takes only manifold edges, which have
 * exactly two faces, and takes its rest lengths from the rest positions. */
static bool make_springs(abut_component *component, hinges *map, bool quads)
{
    bending *self = component->self;
    const bool manifold = component->type == &triangular_bending_type;
    const abut_vec3 *x = manifold ? self->set.state->rest_x : self->set.state->x;
    for (size_t k = 0; k < map->later.count; k++) {
        const hinge *face = &map->later.at[k], *first = &map->first.at[face->faces];
        for (uint32_t end = 0; end <= quads && (!manifold || first->faces == 2); end++) {
            const uint32_t a = first->beside[end], b = face->beside[end];
            if (springs_in_range(&self->set, a > b ? a : b, a > b ? b : a))
                (quads ? springs_add_once : springs_add)(
                    &self->set, (spring){a, b, self->stiffness, self->damping, .length = abut_distance(x[a], x[b])});
        }
    }
    abut_hash_map_free(&map->by_edge);
    abut_free(map->first.at);
    abut_free(map->later.at);
    return springs_done(component, quads ? "its topology needs quads that share edges"
                                         : "its topology needs triangles that share edges");
}

static bool finish(abut_component *component)
{
    const abut_topology *mesh = springs_start(component);
    hinges map = {0};
    if (!mesh)
        return false;
    const abut_element kind = component->type == &quad_bending_type ? ABUT_QUAD : ABUT_TRIANGLE;
    for (size_t f = 0; f < abut_topology_count(mesh, kind); f++)
        add_face(&map, abut_topology_element(mesh, kind, f), abut_corners(kind));
    for (size_t q = 0; q < abut_topology_count(mesh, ABUT_QUAD) && component->type == &triangle_bending_type; q++) {
        const uint32_t *corners = abut_topology_element(mesh, ABUT_QUAD, q);
        add_face(&map, corners, 3);
        add_face(&map, (const uint32_t[]){corners[0], corners[2], corners[3]}, 3);
    }
    return make_springs(component, &map, kind == ABUT_QUAD);
}

#define COEFFICIENT(name, member, initial, unit) \
    name, ABUT_FIELD(bending, member), initial, unit, "Of each spring", .flags = ABUT_NOT_NEGATIVE

static const abut_attribute soft_attributes[] = {{COEFFICIENT("stiffness", stiffness, "100", "N/m")},
                                                 {COEFFICIENT("damping", damping, "5", "N s/m")},
                                                 ABUT_INCLUDE(spring_set_attributes, bending, set),
                                                 {0}};
static const abut_attribute stiff_attributes[] = {{COEFFICIENT("stiffness", stiffness, "1e5", "N/m")},
                                                  {COEFFICIENT("damping", damping, "1", "N s/m")},
                                                  ABUT_INCLUDE(spring_set_attributes, bending, set),
                                                  {0}};
static const abut_attribute quad_attributes[] = {
    {.include = soft_attributes}, ABUT_INCLUDE(spring_range_attributes, bending, set), {0}};

const abut_component_type triangle_bending_type = {
    "TriangleBendingSprings",
    "Joins the far corners of triangles and half quads that share an edge, at rest as they start",
    SPRINGS(bending, soft_attributes, finish)};
const abut_component_type triangular_bending_type = {
    "TriangularBendingSprings",
    "Joins the far corners at each edge with exactly two triangles, at rest in the rest position",
    SPRINGS(bending, stiff_attributes, finish)};
const abut_component_type quad_bending_type = {"QuadBendingSprings",
                                               "Joins the corners that lie in a row across each edge that quads share",
                                               SPRINGS(bending, quad_attributes, finish)};
