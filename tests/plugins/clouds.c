#include "clouds.h"

#include <stdio.h>

static abut_vec3 cloud_point(cloud_kind kind, size_t k, size_t count)
{
    const abut_vec3 any = random_vector(1);
    const double angle = 2 * ABUT_PI * floor((double)k / 2) / floor((double)count / 2);
    switch (kind) {
    case ROUND:
        return abut_times(random_direction(), abut_vec(1, 0.7, 0.4));
    case LATTICE:
        return k < 4 ? abut_vec(k == 1, k == 2, k == 3) : abut_vec(round(any.x), round(any.y), round(any.z));
    case PRISM:
        return abut_vec(cos(angle), sin(angle), k % 2 ? 0.5 : -0.5);
    case SLIVER:
        return abut_times(any, abut_vec(1, 0.3, 1e-3));
    default:
        return any;
    }
}

abut_points random_cloud(cloud_kind kind, size_t count, double size)
{
    const abut_points cloud = {kept(count, sizeof(abut_vec3)), count};
    for (size_t k = 0; k < count; k++)
        cloud.at[k] = abut_scale(size, cloud_point(kind, k, count));
    return cloud;
}

const char *hull_model(const abut_points *cloud)
{
    enum { ROOM = 80 };
    char *numbers = kept(cloud->count + 1, ROOM), *end = numbers;
    for (const abut_vec3 *p = cloud->at; p < cloud->at + cloud->count; p++)
        end += snprintf(end, ROOM, " %.17g %.17g %.17g", p->x, p->y, p->z);
    return text("<ConvexCollisionModel points='%s'/>", numbers);
}
