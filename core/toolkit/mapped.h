/* What the core alone needs of mapped states. */
#ifndef CORE_TOOLKIT_MAPPED_H
#define CORE_TOOLKIT_MAPPED_H

#include <abut/state.h>

/* As abut_state_follow, for the pose of one point of a state whose root holds frames. */
void state_follow_frame(abut_state *state, size_t point);

#endif
