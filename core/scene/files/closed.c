/* Turns a mesh from a file into the closed, outward-wound boundary of a solid. */
#include <abut/bvh.h>
#include <abut/topology.h>

/* Points are merged when they round to the same multiples of this fraction of the mesh's size. */
#define WELD 1.0007e-7
enum { CAVITY_PROBES = 7, OVERLAP_PROBES = 500 };

/* Merges coincident points, and drops collapsed triangles and unused points. */
static void weld(abut_surface *mesh)
{
    const abut_vec3 origin = abut_surface_corner(mesh, 0, 0);
    const double step = abut_max(WELD * abut_surface_size(mesh), 1e-290);
    abut_surface welded = {0};
    abut_hash_map known = {0};
    for (size_t t = 0; t < mesh->triangles.count / 3; t++) {
        uint32_t corners[3];
        for (uint32_t k = 0; k < 3; k++) {
            const abut_vec3 p = abut_surface_corner(mesh, t, k), at = abut_scale(1 / step, abut_sub(p, origin));
            const int64_t cell[] = {llround(at.x), llround(at.y), llround(at.z)};
            corners[k] = abut_hash_map_add(&known, abut_hash(0, cell, sizeof cell), (uint32_t)welded.points.count);
            if (corners[k] == welded.points.count)
                ABUT_PUSH(welded.points, p);
        }
        if (corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0])
            abut_surface_add(&welded, corners[0], corners[1], corners[2]);
    }
    abut_hash_map_free(&known);
    abut_surface_free(mesh);
    *mesh = welded;
}

/* Side 3 t + k runs from corner k of triangle t to the next. */
static uint32_t end_of(const abut_surface *mesh, uint32_t side)
{
    return mesh->triangles.at[side % 3 == 2 ? side - 2 : side + 1];
}

static const abut_keyed *sides_by_edge(const abut_surface *mesh)
{
    abut_keyed *sides = ABUT_SCRATCH(abut_keyed, mesh->triangles.count);
    for (uint32_t side = 0; side < mesh->triangles.count; side++)
        sides[side] = (abut_keyed){abut_unordered(mesh->triangles.at[side], end_of(mesh, side)), side};
    abut_sort(sides, mesh->triangles.count);
    return sides;
}

/* Counts the open edges, or with `wound` the inconsistently wound ones. Sets *first to a side of the first. */
static size_t count_faults(const abut_surface *mesh, const abut_keyed *sides, bool wound, uint32_t *first)
{
    size_t faults = 0;
    for (size_t begin = 0, end = 0; begin < mesh->triangles.count; begin = end) {
        int64_t balance = 0;
        for (; end < mesh->triangles.count && sides[end].key == sides[begin].key; end++)
            balance += mesh->triangles.at[sides[end].first] < end_of(mesh, sides[end].first) ? 1 : -1;
        if ((wound ? balance != 0 : balance % 2 != 0) && faults++ == 0)
            *first = sides[begin].first;
    }
    return faults;
}

static bool check_edges(const abut_component *reader, const char *attribute, const abut_surface *mesh,
                        const abut_keyed *sides, bool wound)
{
    uint32_t side = 0;
    const size_t faults = count_faults(mesh, sides, wound, &side);
    if (faults == 0)
        return true;
    const abut_vec3 p = mesh->points.at[mesh->triangles.at[side]], q = mesh->points.at[end_of(mesh, side)];
    return abut_error(
        reader, attribute, "the mesh %s at the edge from (%g, %g, %g) to (%g, %g, %g), one of %zu such edges; %s",
        wound ? "has no inside: its faces cannot all be turned outwards" : "is open: it has a hole", p.x, p.y, p.z, q.x,
        q.y, q.z, faults,
        wound ? "remove the faces that lie within it" : "close it in a mesh editor, or use a TriangleCollisionModel");
}

static void flip(abut_surface *mesh, uint32_t triangle)
{
    uint32_t *corners = &mesh->triangles.at[3 * (size_t)triangle];
    const uint32_t first = corners[0];
    corners[0] = corners[1];
    corners[1] = first;
}

/* Winds each shell like its first triangle, and returns the shells, keyed by that triangle. In the disjoint sets,
 * member 2 t is triangle t as it is, and 2 t + 1 is the same flipped. */
static abut_buckets wind_shells(abut_surface *mesh, const abut_keyed *sides)
{
    const size_t count = mesh->triangles.count;
    uint32_t *sets = abut_sets_make(2 * count / 3), *shells = ABUT_SCRATCH(uint32_t, count / 3);
    for (size_t k = 0; k + 1 < count; k++) {
        if (sides[k + 1].key != sides[k].key || (k > 0 && sides[k - 1].key == sides[k].key) ||
            (k + 2 < count && sides[k + 2].key == sides[k].key))
            continue;
        const uint32_t one = sides[k].first, other = sides[k + 1].first,
                       clash = mesh->triangles.at[one] == mesh->triangles.at[other];
        abut_sets_join(sets, one / 3 * 2, other / 3 * 2 + clash);
        abut_sets_join(sets, one / 3 * 2 + 1, other / 3 * 2 + 1 - clash);
    }
    for (uint32_t t = 0; t < count / 3; t++) {
        shells[t] = abut_sets_find(sets, 2 * t) / 2;
        if (abut_sets_find(sets, 2 * t) % 2)
            flip(mesh, t);
    }
    return abut_buckets_make(shells, count / 3, count / 3);
}

static double volume_of(const abut_surface *mesh, const uint32_t *triangles, uint32_t count)
{
    double volume = 0;
    for (uint32_t k = 0; k < count; k++)
        volume +=
            abut_dot(abut_surface_area(mesh, triangles[k]),
                     abut_sub(abut_surface_corner(mesh, triangles[k], 0), abut_surface_corner(mesh, triangles[0], 0))) /
            6;
    return volume;
}

/* Whether a shell lies inside an odd number of other shells at every probe. */
static bool is_cavity(const abut_bvh *bvh, const uint32_t *triangles, uint32_t count)
{
    for (uint32_t k = 0; k < CAVITY_PROBES; k++)
        if (abut_bvh_winding_beside(bvh, triangles[(size_t)k * count / CAVITY_PROBES], 1) % 2 == 0)
            return false;
    return true;
}

/* Winds solid shells outwards and cavities inwards. Returns the total volume. */
static double face_outwards(abut_surface *mesh, abut_buckets shells)
{
    const size_t count = mesh->triangles.count / 3;
    abut_bvh bvh = shells.start[1] < count ? abut_bvh_make(mesh) : (abut_bvh){0};
    double volume = 0;
    for (uint32_t pass = 0; pass < 2; pass++)
        for (size_t shell = 0; shell < count; shell++) {
            const uint32_t *faces = shells.members + shells.start[shell],
                           size = shells.start[shell + 1] - shells.start[shell];
            const bool flips =
                pass == 0 ? volume_of(mesh, faces, size) < 0 : size > 0 && bvh.order && is_cavity(&bvh, faces, size);
            for (uint32_t k = 0; k < size && flips; k++)
                flip(mesh, faces[k]);
            volume += pass * volume_of(mesh, faces, size);
        }
    abut_bvh_free(&bvh);
    return volume;
}

static void warn_of_overlap(const abut_component *reader, const char *attribute, const abut_surface *mesh)
{
    abut_bvh bvh = abut_bvh_make(mesh);
    const size_t count = mesh->triangles.count / 3;
    size_t t = 0;
    while (t < count && abut_bvh_winding_beside(&bvh, t, -1) < 2)
        t += 1 + count / OVERLAP_PROBES;
    const abut_vec3 near = abut_surface_corner(mesh, t < count ? t : 0, 0);
    if (t < count)
        abut_warn(reader, attribute,
                  "the mesh overlaps itself near (%g, %g, %g), so that part is weighed twice, and a hidden edge may be "
                  "felt; unite its shells in a mesh editor",
                  near.x, near.y, near.z);
    abut_bvh_free(&bvh);
}

bool abut_surface_close(const abut_component *reader, const char *attribute, abut_surface *mesh)
{
    const size_t mark = abut_scratch_mark();
    weld(mesh);
    const abut_keyed *sides = sides_by_edge(mesh);
    if (!check_edges(reader, attribute, mesh, sides, false))
        return false;
    double area = 0;
    for (size_t t = 0; t < mesh->triangles.count / 3; t++)
        area += abut_length(abut_surface_area(mesh, t)) / 2;
    if (!(area > 0) || !(face_outwards(mesh, wind_shells(mesh, sides)) > 1e-9 * area * sqrt(area)))
        return abut_error(reader, attribute,
                          "the mesh holds no volume; give it a thickness, or use a TriangleCollisionModel");
    const bool valid = check_edges(reader, attribute, mesh, sides_by_edge(mesh), true);
    if (valid)
        warn_of_overlap(reader, attribute, mesh);
    abut_scratch_release(mark);
    return valid;
}
