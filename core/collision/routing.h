/* Takes the logged contacts of a split step to the ranks that keep their grains, which may have migrated meanwhile.
 * Points may be numbered anew at each migration, so a team's log names elements as results do: by their place in the
 * whole model. */
#ifndef CORE_COLLISION_ROUTING_H
#define CORE_COLLISION_ROUTING_H

#include "collision/pipeline.h"

/* Gives a contact the names that it has on every rank. */
void routing_name_globally(abut_contact *contact);
/* Brings all entries of each pair of elements to one rank, in the order of their rounds. [together] */
void routing_collect(abut_scene *scene, impulse_log *log);
/* The same to the ranks of both grains, and gives the contacts this rank's names again. [together] */
void routing_deliver(abut_scene *scene, impulse_log *log);

#endif
