/* Making and copying surfaces. */
#include <abut/solid.h>

void abut_surface_append(abut_surface *surface, const abut_surface *other, double scale)
{
    const uint32_t first = (uint32_t)surface->points.count;
    for (size_t k = 0; k < other->points.count; k++)
        ABUT_PUSH(surface->points, abut_scale(scale, other->points.at[k]));
    for (size_t k = 0; k < other->triangles.count; k++)
        ABUT_PUSH(surface->triangles, first + other->triangles.at[k]);
}

void abut_surface_free(abut_surface *surface)
{
    abut_free(surface->points.at);
    abut_free(surface->triangles.at);
    abut_free(surface->normals.at);
    *surface = (abut_surface){0};
}

double abut_surface_size(const abut_surface *surface)
{
    abut_vec3 low = abut_surface_corner(surface, 0, 0), high = low;
    for (size_t k = 1; k < surface->triangles.count; k++) {
        low = abut_vec_min(low, surface->points.at[surface->triangles.at[k]]);
        high = abut_vec_max(high, surface->points.at[surface->triangles.at[k]]);
    }
    return abut_max_coordinate(abut_sub(high, low));
}

uint64_t abut_surface_hash(uint64_t seed, const abut_surface *surface)
{
    return abut_hash(abut_hash(seed, surface->points.at, surface->points.count * sizeof(abut_vec3)),
                     surface->triangles.at, surface->triangles.count * sizeof(uint32_t));
}

/* `at` counts cells along each axis. */
static uint32_t point_of_cube(abut_surface *surface, abut_hash_map *known, abut_vec3 at, uint32_t cells)
{
    const uint64_t key = (uint64_t)at.x << 42U | (uint64_t)at.y << 21U | (uint64_t)at.z;
    const uint32_t index = abut_hash_map_add(known, key, (uint32_t)surface->points.count);
    if (index == surface->points.count)
        ABUT_PUSH(surface->points, abut_madd(abut_vec(-1, -1, -1), 2.0 / cells, at));
    return index;
}

void abut_surface_cube(abut_surface *surface, uint32_t cells)
{
    abut_hash_map known = {0};
    for (uint32_t square = 0; square < 6 * cells * cells; square++) {
        const uint32_t u = square % cells, v = square / cells % cells, side = square / cells / cells, high = side % 2;
        uint32_t ring[5];
        for (uint32_t k = 0; k < 5; k++) {
            const uint32_t corner = (high ? k : 4 - k) % 4, further = corner / 2;
            ring[k] =
                point_of_cube(surface, &known,
                              abut_vec_from(side / 2, high * cells, u + (corner % 2 != further), v + further), cells);
        }
        /* Diagonals point at the cube's corners. */
        const uint32_t *from = ring + ((2 * u < cells) != (2 * v < cells));
        abut_surface_add(surface, from[0], from[1], from[2]);
        abut_surface_add(surface, from[0], from[2], from[3]);
    }
    abut_hash_map_free(&known);
}
