/* The out-of-line form of convex_of. */
#include "world/convex.h"

abut_convex abut_convex_make(const abut_model *model, uint32_t element, abut_vec3 origin)
{
    return convex_of(model, element, origin);
}
