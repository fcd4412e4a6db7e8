/* Minimum images and images of pieces, across the periodic boundaries of a domain. */
#include "probes.h"

region periodic_cell(const abut_scene *scene)
{
    region cell = {{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, HUGE_VAL, HUGE_VAL}};
    for (uint32_t axis = 0; axis < 3; axis++)
        abut_scene_periodic(scene, axis, &cell.low[axis], &cell.high[axis]);
    return cell;
}

abut_vec3 minimum_image(const region *cell, abut_vec3 apart)
{
    double along[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        along[axis] = remainder(abut_along(apart, axis), cell->high[axis] - cell->low[axis]);
    return abut_vec(along[0], along[1], along[2]);
}

void periodic_visit(const piece *elem, piece_visitor *visit, void *data)
{
    double shifts[3] = {0, 0, 0};
    uint32_t crossed = 0;
    for (uint32_t axis = 0; axis < elem->dimension; axis++) {
        const double low = elem->cell->low[axis], high = elem->cell->high[axis];
        if (elem->bounds.low[axis] < low || elem->bounds.high[axis] > high) {
            shifts[axis] = elem->bounds.low[axis] < low ? high - low : low - high;
            crossed |= 1U << axis;
        }
    }
    visit(data, elem);
    for (uint32_t axes = crossed; axes > 0; axes = (axes - 1) & crossed) {
        piece image = *elem;
        image.is_image = true;
        for (uint32_t axis = 0; axis < 3; axis++) {
            image.shift[axis] = axes >> axis & 1U ? shifts[axis] : 0;
            image.bounds.low[axis] += image.shift[axis];
            image.bounds.high[axis] += image.shift[axis];
        }
        visit(data, &image);
    }
}
