#include "playback.h"

ABUT_PLUGIN("playback", ABUT_COMPONENTS(&write_state_type, &read_state_type));
