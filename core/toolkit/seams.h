/* A point on an element of a mesh, seen among the element's neighbours. */
#ifndef CORE_TOOLKIT_SEAMS_H
#define CORE_TOOLKIT_SEAMS_H

#include <abut/closest.h>
#include <abut/convex.h>

/* Whether the point is on a side or corner that has faces all around it, which bend by at most this sine. */
bool seam_is_smooth(const abut_model *model, uint32_t element, abut_vec3 at, double sine);
/* Whether the point is where a wire with no faces turns sharply. */
bool seam_is_kink(const abut_model *model, uint32_t element, abut_vec3 at);

#endif
