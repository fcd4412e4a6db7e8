/* Sends the logged contacts of a sub-stepped step to the ranks that own their grains, which may have migrated
 * meanwhile. Migration may renumber points, so a distributed log uses global element indices, as results do. */
#pragma once

#include "collision/pipeline.h"

/* Converts a contact's element indices to global ones. */
void routing_name_globally(abut_contact *contact);
/* Brings all entries of each pair of elements to one rank, in the order of their rounds. [together] */
void routing_collect(abut_scene *scene, impulse_log *log);
/* Sends each entry to the owners of both its grains, and converts its indices back to local ones. [together] */
void routing_deliver(abut_scene *scene, impulse_log *log);
