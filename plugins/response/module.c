/* The module of contact responses, and of the managers that choose among them. */
#include "response.h"

ABUT_PLUGIN("response", ABUT_COMPONENTS(&plain_manager_type, &rule_manager_type, &penalty_type, &penalty_friction_type,
                                        &rigid_contact_type, &friction_type, &distance_type, &no_response_type));
