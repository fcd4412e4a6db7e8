/* Finds the element that holds each point of a barycentric mapping. An element scores by how far the point's
 * coordinates are from its bounds, which is negative inside; outside, it scores the squared distance to its centre. The
 * lowest score wins, and the first on a tie. */
#include "topology.h"

/* How far from a face a point may be, as a multiple of the cross product of two of its edges. */
#define FACE_THICKNESS 0.01

typedef struct candidate {
    abut_element kind;
    const uint32_t *corners;
    abut_vec3 origin, centre;
    abut_mat3 to_coordinates; /* zero for a flat element */
} candidate;

typedef struct finder {
    ABUT_ARRAY(candidate) candidates;
    ABUT_ARRAY(abut_box) boxes;
    abut_tree tree;

    abut_vec3 point; /* the search in progress */
    uint32_t best;
    double score;
} finder;

abut_map empty_map(size_t n)
{
    return (abut_map){ABUT_NEW(uint32_t, n + 1), ABUT_NEW(uint32_t, 8 * n), .weight = ABUT_NEW(double, 8 * n)};
}

void interpolate(abut_map *map, size_t point, abut_element kind, const uint32_t *corners, abut_vec3 at)
{
    const uint32_t count = abut_corners(kind), first = map->start[point];
    const bool is_simplex = kind != ABUT_QUAD && kind != ABUT_HEXAHEDRON;
    double *weights = map->weight + first;
    weights[0] = 1;
    for (uint32_t k = 0; k < count; k++) {
        map->index[first + k] = corners[k];
        if (is_simplex && k > 0) {
            weights[k] = abut_along(at, k - 1);
            weights[0] -= weights[k];
        } else if (!is_simplex) {
            const double along_z = k >= 4 ? at.z : 1 - at.z;
            weights[k] = (k % 4 == 1 || k % 4 == 2 ? at.x : 1 - at.x) * (k % 4 >= 2 ? at.y : 1 - at.y) *
                         (count == 4 ? 1 : along_z);
        }
    }
    map->start[point + 1] = first + count;
}

static void add_candidate(finder *search, abut_element kind, const uint32_t *corners, const abut_vec3 *x, bool thick)
{
    static const uint8_t axes[ABUT_ELEMENT_KINDS][3] = {{1, 0, 0}, {1, 2, 0}, {1, 3, 0}, {1, 2, 3}, {1, 3, 4}};
    candidate element = {kind, corners, .origin = x[corners[0]]};
    abut_mat3 edges = abut_mat_columns(abut_sub(x[corners[axes[kind][0]]], element.origin),
                                       abut_sub(x[corners[axes[kind][1]]], element.origin),
                                       abut_sub(x[corners[axes[kind][2]]], element.origin));
    if (kind == ABUT_EDGE)
        edges.y = abut_perpendicular(edges.x);
    if (kind <= ABUT_QUAD)
        edges.z = abut_cross(edges.x, edges.y);
    element.to_coordinates = abut_mat_inverse(edges);

    /* The box holds the corners, and all points whose coordinates are within bounds. */
    abut_box box = abut_box_empty();
    const double margin = thick && kind <= ABUT_QUAD ? FACE_THICKNESS * abut_length(edges.z) : 0;
    const bool is_simplex = kind != ABUT_QUAD && kind != ABUT_HEXAHEDRON;
    for (uint32_t k = 0; k < abut_corners(kind); k++) {
        const abut_vec3 corner = x[corners[k]];
        const abut_vec3 bound =
            is_simplex || !thick ? corner
                                 : abut_add(element.origin, abut_apply(edges, abut_vec(k & 1U, k >> 1U & 1U, k >> 2U)));
        const abut_box corner_box = abut_box_make(corner, corner, margin),
                       bound_box = abut_box_make(bound, bound, margin), both = abut_box_join(&corner_box, &bound_box);
        box = abut_box_join(&box, &both);
        element.centre = abut_madd(element.centre, 1.0 / abut_corners(kind), corner);
    }
    if (abut_mat_determinant(element.to_coordinates) != 0) {
        ABUT_PUSH(search->candidates, element);
        ABUT_PUSH(search->boxes, box);
    }
}

static void add_kind(finder *search, const abut_topology *mesh, abut_element kind, const abut_vec3 *x, bool thick)
{
    for (size_t e = 0; e < abut_topology_count(mesh, kind); e++)
        add_candidate(search, kind, abut_topology_element(mesh, kind, e), x, thick);
}

static abut_vec3 coordinates_in(const candidate *element, abut_vec3 point)
{
    return abut_apply(element->to_coordinates, abut_sub(point, element->origin));
}

static double score_of(const candidate *element, abut_vec3 point)
{
    const abut_vec3 at = coordinates_in(element, point);
    if (element->kind == ABUT_EDGE) /* the distance to the edge itself */
        return abut_square(abut_sub(
            point, abut_madd(element->origin, 2 * abut_clamp(at.x, 0, 1), abut_sub(element->centre, element->origin))));
    const bool is_face = element->kind <= ABUT_QUAD,
               is_simplex = element->kind == ABUT_TRIANGLE || element->kind == ABUT_TETRAHEDRON;
    const double z = is_face ? 0 : at.z;
    const double below = abut_max(abut_max(-at.x, -at.y), is_face ? fabs(at.z) - FACE_THICKNESS : -z);
    const double excess = abut_max(below, (is_simplex ? at.x + at.y + z : abut_max(abut_max(at.x, at.y), z)) - 1);
    return excess > 0 ? abut_square(abut_sub(point, element->centre)) : excess;
}

static void consider(finder *search, uint32_t index)
{
    const double score = score_of(&search->candidates.at[index], search->point);
    if (score < search->score || (score == search->score && index < search->best)) {
        search->score = score;
        search->best = index;
    }
}

static void consider_overlaps(void *data, const abut_overlap *overlaps, size_t count)
{
    for (size_t k = 0; k < count; k++)
        consider(data, overlaps[k].b);
}

static void search_box(finder *search, abut_vec3 low, abut_vec3 high, double margin)
{
    const abut_box box = abut_box_make(low, high, margin);
    abut_tree_query(&search->tree, &box, 0, consider_overlaps, search);
}

/* Finds the best element of the whole mesh. One that beats an element already found has its centre nearer. */
static void search_mesh(finder *search, double pitch)
{
    search_box(search, search->point, search->point, 0);
    for (uint32_t reach = 1; search->best == ABUT_NONE && reach < 64; reach *= 4)
        search_box(search, search->point, search->point, reach * pitch);
    if (search->best == ABUT_NONE)
        for (uint32_t index = 0; index < search->candidates.count; index++)
            consider(search, index);
    else if (search->score > 0)
        search_box(search, search->point, search->point, sqrt(search->score));
}

/* SOFA's search in a container: only elements near the point's grid cell are tried, so it may miss the best. */
static void search_cells(finder *search, double pitch)
{
    const abut_vec3 cell = abut_scale(1 / pitch, search->point);
    const abut_vec3 low = abut_scale(pitch, abut_vec(floor(cell.x), floor(cell.y), floor(cell.z)));
    const double inside = pitch * (1 - 1e-6);
    search_box(search, low, abut_add(low, abut_vec(inside, inside, inside)), 0);
    if (search->best == ABUT_NONE)
        search_mesh(search, pitch);
    else if (fabs(search->score) > pitch / 2)
        search_box(search, low, abut_add(low, abut_vec(inside, inside, inside)), pitch);
}

static double mean_edge(const abut_topology *mesh, const abut_vec3 *x)
{
    const size_t count = abut_topology_count(mesh, ABUT_EDGE);
    double sum = 0;
    for (size_t e = 0; e < count; e++)
        sum += abut_distance(x[abut_topology_element(mesh, ABUT_EDGE, e)[0]],
                             x[abut_topology_element(mesh, ABUT_EDGE, e)[1]]);
    return sum > 0 ? sum / (double)count : 1;
}

static bool embed(finder *search, double pitch, void (*find)(finder *search, double pitch), const abut_vec3 *points,
                  size_t count, abut_map *map)
{
    if (search->candidates.count == 0)
        return false;
    abut_tree_update(&search->tree, search->boxes.at, search->boxes.count);
    *map = empty_map(count);
    for (size_t i = 0; i < count; i++) {
        search->point = points[i];
        search->best = ABUT_NONE;
        search->score = INFINITY;
        find(search, pitch);
        const candidate *best = &search->candidates.at[search->best == ABUT_NONE ? 0 : search->best];
        interpolate(map, i, best->kind, best->corners, coordinates_in(best, points[i]));
    }
    abut_free(search->candidates.at);
    abut_free(search->boxes.at);
    abut_tree_free(&search->tree);
    return true;
}

/* Picks the first edge that the point projects onto, however far away, or else the last. */
static void search_edges(finder *search, double pitch)
{
    (void)pitch;
    for (search->best = 0; search->best + 1 < search->candidates.count; search->best++) {
        const double along = coordinates_in(&search->candidates.at[search->best], search->point).x;
        if (along >= 0 && along <= 1)
            return;
    }
}

bool embed_in_mesh(const void *self, const abut_vec3 *x, const abut_vec3 *points, size_t count, abut_map *map)
{
    static const abut_element order[][2] = {{ABUT_TETRAHEDRON, ABUT_HEXAHEDRON}, {ABUT_TRIANGLE, ABUT_QUAD}};
    finder search = {0};
    for (size_t k = 0; k < ABUT_COUNT(order) && search.candidates.count == 0; k++) {
        add_kind(&search, self, order[k][0], x, true);
        add_kind(&search, self, order[k][1], x, true);
    }
    const bool only_edges = search.candidates.count == 0;
    if (only_edges)
        add_kind(&search, self, ABUT_EDGE, x, false);
    return embed(&search, mean_edge(self, x), only_edges ? search_edges : search_mesh, points, count, map);
}

bool embed_in_container(const void *self, const abut_vec3 *x, const abut_vec3 *points, size_t count, abut_map *map)
{
    finder search = {0};
    for (uint32_t kind = ABUT_ELEMENT_KINDS; kind-- > 0 && search.candidates.count == 0;)
        add_kind(&search, self, (abut_element)kind, x, false);
    return embed(&search, mean_edge(self, x), search_cells, points, count, map);
}
