/* SOFA's state files. A record is a line "T= time", and then lines such as "X= ..." with all of a state's numbers. */
#pragma once

#include <abut/abut.h>

extern const abut_component_type write_state_type, read_state_type;
