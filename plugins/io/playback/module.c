/* The module that writes and reads SOFA's state files. */
#include "playback.h"

ABUT_PLUGIN("playback", ABUT_COMPONENTS(&write_state_type, &read_state_type));
