/* Checks a mesh, finds the elements at each point, and derives elements from others. */
#include <abut/topology.h>

#define ELEMENTS(name, kind, corners, other_names) \
    { \
        name, ABUT_FIELD(abut_topology, elements[kind]), NULL, NULL, "The points of each, counted from 0", \
            .flags = ABUT_SHARED, .width = (corners), .aliases = (other_names) \
    }

const abut_attribute abut_topology_attributes[] = {
    ELEMENTS("edges", ABUT_EDGE, 2, "lines"),
    ELEMENTS("triangles", ABUT_TRIANGLE, 3, NULL),
    ELEMENTS("quads", ABUT_QUAD, 4, NULL),
    ELEMENTS("tetrahedra", ABUT_TETRAHEDRON, 4, "tetras"),
    ELEMENTS("hexahedra", ABUT_HEXAHEDRON, 8, "hexas"),
    {"position", ABUT_FIELD(abut_topology, points), NULL, "m", "The points", .flags = ABUT_SHARED, .aliases = "points"},
    ABUT_LACKING("prisms", "", "split them into tetrahedra"),
    ABUT_LACKING("pyramids", "", "split them into tetrahedra"),
    {0},
};

bool abut_topology_check(const abut_component *component, size_t points)
{
    const abut_topology *topology = component->self;
    for (uint32_t kind = ABUT_ELEMENT_KINDS; kind-- > 0;) { /* downwards, since edges may be derived from the rest */
        const char *name = abut_topology_attributes[kind].name;
        const abut_indices *corners = &topology->elements[kind];
        for (size_t i = 0; i < corners->count; i++)
            if (corners->at[i] >= points)
                return abut_error(component, name,
                                  "number %zu of the %s names point %u, but there are %zu points; "
                                  "count them from 0",
                                  i / abut_corners((abut_element)kind), name, corners->at[i], points);
    }
    return true;
}

void abut_topology_link(abut_topology *topology, size_t points)
{
    if (topology->around[0].start && topology->linked_points >= points)
        return;
    topology->linked_points = points;
    for (uint32_t kind = 0; kind < ABUT_ELEMENT_KINDS; kind++) {
        const size_t mark = abut_scratch_mark();
        const abut_indices *corners = &topology->elements[kind];
        const abut_buckets uses = abut_buckets_make(corners->at, corners->count, points);
        for (size_t i = 0; i < corners->count; i++)
            uses.members[i] /= abut_corners((abut_element)kind);
        topology->around[kind] = (abut_buckets){abut_copy(uses.start, points + 1, sizeof(uint32_t)),
                                                abut_copy(uses.members, corners->count, sizeof(uint32_t))};
        abut_scratch_release(mark);
    }
}

bool abut_topology_joins(const abut_topology *topology, uint32_t a, uint32_t b)
{
    const abut_buckets *edges = &topology->around[ABUT_EDGE];
    for (uint32_t k = edges->start[a]; k < edges->start[a + 1]; k++)
        if (abut_topology_across(topology, edges->members[k], a) == b)
            return true;
    return false;
}

/* A key for an edge or a face, which is the same for any order of its corners. */
static uint64_t part_key(const uint32_t *corners, uint32_t count)
{
    uint32_t sorted[4] = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t k = i;
        for (; k > 0 && sorted[k - 1] > corners[i]; k--)
            sorted[k] = sorted[k - 1];
        sorted[k] = corners[i];
    }
    return count == 2 ? abut_unordered(sorted[0], sorted[1]) : abut_hash(0, sorted, sizeof sorted);
}

void abut_topology_derive(abut_topology *topology, abut_element whole, abut_element part, const char *pattern,
                          bool lowest_first)
{
    abut_indices uses = {0};
    abut_topology_derive_counting(topology, whole, part, pattern, lowest_first, &uses);
    abut_free(uses.at);
}

void abut_topology_derive_counting(abut_topology *topology, abut_element whole, abut_element part, const char *pattern,
                                   bool lowest_first, abut_indices *uses)
{
    const uint32_t size = abut_corners(part);
    abut_indices *parts = &topology->elements[part];
    const size_t wholes = abut_topology_count(topology, whole);
    abut_hash_map known = {0};
    ABUT_RESIZE(*uses, parts->count / size);
    for (uint32_t i = 0; i < parts->count && wholes > 0; i += size)
        abut_hash_map_add(&known, part_key(parts->at + i, size), i);

    for (size_t e = 0; e < wholes; e++) {
        const uint32_t *element = abut_topology_element(topology, whole, e);
        const char *cursor = pattern;
        for (abut_word digits; abut_word_next(&cursor, &digits);) {
            uint32_t corners[4] = {0}, first = 0;
            for (uint32_t k = 0; k < size; k++) {
                corners[k] = element[digits.at[k] - '0'];
                first = lowest_first && corners[k] < corners[first] ? k : first;
            }
            const uint32_t next = (uint32_t)parts->count,
                           found = abut_hash_map_add(&known, part_key(corners, size), next);
            if (found == next)
                ABUT_PUSH(*uses, 0);
            uses->at[found / size]++;
            for (uint32_t k = 0; k < size && found == next; k++)
                ABUT_PUSH(*parts, corners[(first + k) % size]);
        }
    }
    abut_hash_map_free(&known);
}

abut_indices abut_topology_split_hexahedra(const abut_topology *topology, bool mirror, bool outwards)
{
    static const char pattern[] = "051601361362630767057540";
    /* Where each corner goes when a hexahedron is mirrored along x, y or z. */
    static const uint8_t images[3][8] = {{1, 0, 3, 2, 5, 4, 7, 6}, {3, 2, 1, 0, 7, 6, 5, 4}, {4, 5, 6, 7, 0, 1, 2, 3}};
    const size_t wide = topology->grid[0] > 1 ? topology->grid[0] - 1 : 2,
                 deep = topology->grid[1] > 1 ? topology->grid[1] - 1 : 1;
    abut_indices corners = {0};
    for (size_t h = 0; h < abut_topology_count(topology, ABUT_HEXAHEDRON); h++) {
        const bool flips[3] = {mirror && h % wide % 2 == 0, mirror && h / wide % deep % 2 == 1,
                               mirror && h / (wide * deep) % 2 == 1};
        const bool inside_out = outwards && flips[0] ^ flips[1] ^ flips[2];
        for (uint32_t k = 0; k < ABUT_COUNT(pattern) - 1; k++) {
            uint32_t corner = (uint32_t)(pattern[inside_out && k % 4 >= 2 ? k ^ 1U : k] - '0');
            for (uint32_t axis = 0; axis < 3; axis++)
                corner = flips[axis] ? images[axis][corner] : corner;
            ABUT_PUSH(corners, abut_topology_element(topology, ABUT_HEXAHEDRON, h)[corner]);
        }
    }
    return corners;
}
