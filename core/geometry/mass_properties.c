/* The mass properties of a closed surface, summed over the signed tetrahedra that join its triangles to one point. */
#include <abut/solid.h>

abut_bulk abut_bulk_within(const abut_vec3 *points, const uint32_t *corners, size_t count)
{
    const abut_vec3 apex = count > 0 ? points[corners[0]] : abut_zero();
    double volume = 0;
    abut_vec3 moment = abut_zero();
    abut_mat3 inertia = abut_mat_uniform(0);
    for (const uint32_t *at = corners; at < corners + 3 * count; at += 3) {
        const abut_vec3 a = abut_sub(points[at[0]], apex), b = abut_sub(points[at[1]], apex),
                        c = abut_sub(points[at[2]], apex), sum = abut_add(abut_add(a, b), c);
        const abut_vec3 arms[] = {a, b, c, sum};
        const double part = abut_dot(a, abut_cross(b, c)) / 6;
        volume += part;
        moment = abut_madd(moment, part / 4, sum);
        for (size_t k = 0; k < ABUT_COUNT(arms); k++)
            inertia = abut_mat_madd(inertia, part / 20, abut_point_inertia(arms[k]));
    }
    const abut_vec3 centroid = abut_scale(volume != 0 ? 1 / volume : 0, moment);
    inertia = abut_mat_madd(inertia, -volume, abut_point_inertia(centroid));
    return (abut_bulk){fabs(volume), abut_add(apex, centroid), abut_mat_scale(copysign(1, volume), inertia)};
}
