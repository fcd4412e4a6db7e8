/* The periodic sides of a scene's domain, read from its attributes `box` and `periodic`. */
#include "probes.h"

#include <string.h>

#define DOMAIN_ID "abut.grain_domain/1"

region periodic_cell(const abut_scene *scene)
{
    region cell = {{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, HUGE_VAL, HUGE_VAL}};
    const abut_component *domain = abut_find(abut_scene_root(scene), DOMAIN_ID, ABUT_DOWN);
    const abut_reals *box = domain ? abut_field(domain, "box", ABUT_REALS) : NULL;
    const char *const *axes = domain ? (const char *const *)abut_field(domain, "periodic", ABUT_TEXT) : NULL;
    for (size_t axis = 0; box && axes && axis < 3 && axis < box->count / 2; axis++)
        if (strchr(*axes, "xyz"[axis]) && box->at[axis] < box->at[box->count / 2 + axis]) {
            cell.low[axis] = box->at[axis];
            cell.high[axis] = box->at[box->count / 2 + axis];
        }
    return cell;
}

abut_vec3 periodic_shortest(const region *cell, abut_vec3 apart)
{
    double along[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        along[axis] = remainder(abut_along(apart, axis), cell->high[axis] - cell->low[axis]);
    return abut_vec(along[0], along[1], along[2]);
}

void periodic_visit(const piece *one, piece_visitor *visit, void *data)
{
    double shifts[3] = {0, 0, 0};
    uint32_t crossed = 0;
    for (uint32_t axis = 0; axis < one->dimension; axis++) {
        const double low = one->cell->low[axis], high = one->cell->high[axis];
        if (one->bounds.low[axis] < low || one->bounds.high[axis] > high) {
            shifts[axis] = one->bounds.low[axis] < low ? high - low : low - high;
            crossed |= 1U << axis;
        }
    }
    visit(data, one);
    for (uint32_t axes = crossed; axes > 0; axes = (axes - 1) & crossed) {
        piece image = *one;
        image.is_image = true;
        for (uint32_t axis = 0; axis < 3; axis++) {
            image.shift[axis] = axes >> axis & 1U ? shifts[axis] : 0;
            image.bounds.low[axis] += image.shift[axis];
            image.bounds.high[axis] += image.shift[axis];
        }
        visit(data, &image);
    }
}
