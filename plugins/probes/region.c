/* The box that a probe measures in. */
#include "probes.h"

bool region_read(region *box, const abut_component *probe, uint32_t dimension)
{
    const abut_reals *given = abut_field(probe, "box", ABUT_REALS);
    if (given->count != 6 && given->count != 2 * (size_t)dimension)
        return abut_error(probe, "box", "its box has %zu numbers; give %s of the lowest corner and then of the highest",
                          given->count, dimension == 2 ? "x y" : "x y z");
    *box = (region){{0, 0, -ABUT_MAX_LENGTH}, {0, 0, ABUT_MAX_LENGTH}};
    for (uint32_t axis = 0; axis < dimension; axis++) {
        box->low[axis] = given->at[axis];
        box->high[axis] = given->at[given->count / 2 + axis];
        if (!(box->low[axis] < box->high[axis] && box->high[axis] - box->low[axis] <= ABUT_MAX_LENGTH))
            return abut_error(probe, "box",
                              "its box runs from %g to %g along %c; put the lowest corner first, and keep each side "
                              "above 0 and within %g",
                              box->low[axis], box->high[axis], "xyz"[axis], ABUT_MAX_LENGTH);
    }
    return true;
}

double region_volume(const region *box, uint32_t dimension)
{
    double volume = 1;
    for (uint32_t axis = 0; axis < 3 && axis < dimension; axis++)
        volume *= abut_max(0, box->high[axis] - box->low[axis]);
    return volume;
}
