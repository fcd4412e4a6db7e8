/* Adds points and elements to a mesh, and removes elements. */
#include <abut/topology.h>

/* For each kind of element, the edges and the faces that it has. */
static const struct {
    abut_element whole, part;
    const char *pattern;
} parts[] = {
    {ABUT_TETRAHEDRON, ABUT_TRIANGLE, ABUT_TETRAHEDRON_FACES}, {ABUT_HEXAHEDRON, ABUT_QUAD, ABUT_HEXAHEDRON_FACES},
    {ABUT_TRIANGLE, ABUT_EDGE, ABUT_TRIANGLE_EDGES},           {ABUT_QUAD, ABUT_EDGE, ABUT_QUAD_EDGES},
    {ABUT_TETRAHEDRON, ABUT_EDGE, ABUT_TETRAHEDRON_EDGES},     {ABUT_HEXAHEDRON, ABUT_EDGE, ABUT_HEXAHEDRON_EDGES}};

static const char *check_point(const abut_new_point *point, size_t points_before)
{
    if (point->parent_count < 1 || point->parent_count > ABUT_COUNT(point->parents))
        return "a new point needs 1 to 4 parents";
    double sum = 0;
    for (uint32_t k = 0; k < point->parent_count; k++) {
        if (point->parents[k] >= points_before)
            return abut_format("a new point has the parent %u, but there are %zu points before it", point->parents[k],
                               points_before);
        sum += point->weights[k];
    }
    return fabs(sum - 1) <= 1e-9 ? NULL : abut_format("the weights of a new point add up to %g, and not to 1", sum);
}

static const char *check_change(const abut_topology *topology, size_t points, const abut_topology_change *change)
{
    if (change->kind >= ABUT_ELEMENT_KINDS)
        return "it names no kind of element";
    for (size_t k = 0; k < change->point_count; k++)
        if (check_point(&change->points[k], points + k))
            return check_point(&change->points[k], points + k);
    const size_t count = abut_topology_count(topology, change->kind);
    for (size_t k = 0; k < change->removed_count; k++)
        if (change->removed[k] >= count)
            return abut_format("it removes element %u, but there are %zu of that kind", change->removed[k], count);
    for (size_t k = 0; k < change->added_count * abut_corners(change->kind); k++)
        if (change->added[k] >= points + change->point_count)
            return abut_format("a new element has the point %u, but there are %zu", change->added[k],
                               points + change->point_count);
    return NULL;
}

/* Takes the marked elements out of a list, and appends their corners to `taken` unless that is NULL. */
static void remove_marked(abut_indices *list, uint32_t corners, const bool *marked, abut_indices *taken)
{
    size_t kept = 0;
    for (size_t k = 0; k < list->count; k++)
        if (!marked[k / corners])
            list->at[kept++] = list->at[k];
        else if (taken)
            ABUT_PUSH(*taken, list->at[k]);
    list->count = kept;
}

/* For each of a topology's edges or faces of one kind, how many of `wholes` have it. The caller frees the result. */
static abut_indices count_uses(const abut_topology *topology, size_t row, abut_indices wholes)
{
    const abut_indices *given = &topology->elements[parts[row].part];
    abut_topology sample = {0};
    abut_indices uses = {0};
    sample.elements[parts[row].whole] = wholes;
    sample.elements[parts[row].part] =
        (abut_indices){abut_copy(given->at, given->count, sizeof(uint32_t)), given->count, given->count};
    abut_topology_derive_counting(&sample, parts[row].whole, parts[row].part, parts[row].pattern, false, &uses);
    abut_free(sample.elements[parts[row].part].at);
    return uses;
}

/* Removes the edges or faces that only the removed elements had, and adds those of the new ones. */
static void update_parts(abut_topology *topology, size_t row, abut_indices removed, abut_indices added)
{
    const abut_element whole = parts[row].whole, part = parts[row].part;
    const abut_indices before = count_uses(topology, row, removed),
                       now = count_uses(topology, row, topology->elements[whole]);
    bool *unused = ABUT_SCRATCH(bool, abut_topology_count(topology, part));
    for (size_t k = 0; k < abut_topology_count(topology, part); k++)
        unused[k] = before.at[k] > 0 && now.at[k] == 0;
    remove_marked(&topology->elements[part], abut_corners(part), unused, NULL);
    abut_free(before.at);
    abut_free(now.at);

    const abut_indices all = topology->elements[whole];
    topology->elements[whole] = added;
    abut_topology_derive(topology, whole, part, parts[row].pattern, false);
    topology->elements[whole] = all;
}

const char *abut_topology_apply(abut_topology *topology, size_t points, const abut_topology_change *change)
{
    const char *fault = check_change(topology, points, change);
    if (fault)
        return fault;
    /* A mesh may have no points of its own, or have the new ones already from its state. */
    for (size_t k = 0; k < change->point_count && topology->points.count == points + k; k++) {
        const abut_vec3 blend = abut_new_point_blend(&change->points[k], topology->points.at);
        ABUT_PUSH(topology->points, blend);
    }

    const uint32_t corners = abut_corners(change->kind);
    abut_indices *list = &topology->elements[change->kind], removed = {0};
    bool *gone = ABUT_SCRATCH_ZEROED(bool, list->count / corners);
    for (size_t k = 0; k < change->removed_count; k++)
        gone[change->removed[k]] = true;
    remove_marked(list, corners, gone, &removed);
    const size_t kept = list->count;
    ABUT_RESERVE(*list, kept);
    for (size_t k = 0; k < change->added_count * corners; k++)
        ABUT_PUSH(*list, change->added[k]);
    for (size_t row = 0; row < ABUT_COUNT(parts); row++)
        if (parts[row].whole == change->kind && topology->elements[parts[row].part].count > 0)
            update_parts(topology, row, removed, (abut_indices){list->at + kept, list->count - kept});
    abut_free(removed.at);

    memset(topology->grid, 0, sizeof topology->grid);
    topology->fill = NULL;
    topology->linked_points = 0;
    topology->revision++;
    return NULL;
}
