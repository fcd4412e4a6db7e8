/* Grains on several ranks. Each grain is kept by one, which advances it. A rank also has ghosts: copies of the others'
 * grains that its own could touch before the lists are next made. A contact with a ghost is worked out on both sides,
 * so no force is sent back. All other bodies are on every rank, and get the sum of what the ranks' grains do to them.
 */
#ifndef PLUGINS_GRANULAR_SPREAD_SPREAD_H
#define PLUGINS_GRANULAR_SPREAD_SPREAD_H

#include "../grains.h"

/* What is known of an owner whose state is spread. */
typedef struct flock {
    float *reach;        /* m: for each point, to the furthest of its surface, with the skins */
    abut_indices vacant; /* if it holds only some of its points */
} flock;

/* A grain by its owner and its number, which are the same on all ranks. */
typedef uint64_t grain_name;

struct spread {
    flock *flocks;         /* for each owner */
    abut_indices common;   /* the points, among those of all owners, that every rank has and contacts can move */
    abut_states loaded;    /* the roots that every rank has and that contacts act on through their loads */
    abut_states followers; /* mapped from spread roots */
    bool cut;              /* there are regions */
    double trust;          /* from 0, at which they have equally full rooms, to 1, at which they have equal work */
    abut_hash_map
        point_named; /* while renewing: in narrowed states, the points that have come or that border on those */

    size_t ghost_size;         /* the bytes of a body that a ghost needs in each step */
    abut_indices sent, ghosts; /* points among those of all owners, in the order of the mail */
    abut_rank_messages out, in;
};

static inline grain_name name_of(const grains *all, origin at)
{
    return (uint64_t)at.owner << 32U | abut_state_global_index(state_at(all, at), at.index);
}

static inline bool is_kept_here(const grains *all, origin at)
{
    return state_at(all, at)->ranks.owners && state_at(all, at)->ranks.owners[at.index] == ABUT_OWNED;
}

static inline bool is_live(const grains *all, uint32_t place)
{
    const origin at = all->origins[place];
    return is_kept_here(all, at) && !state_at(all, at)->absent[at.index];
}

/* balance.c: the next rank of the body at each place, or ABUT_NONE unless it is a grain that this rank keeps. In
 * scratch memory. */
const uint32_t *balance_choose(const grains *all);

/* parcels.c: all that there is to a grain. */
void parcel_pack(const grains *all, origin at, abut_bytes *to);
/* Gives a point of a spread state up. */
void parcel_vacate(const grains *all, origin at);
/* Returns its point among those of all owners. ABUT_NONE after an error. */
uint32_t parcel_unpack(const grains *all, const char **cursor, uint32_t keeper);
/* Lets parcel_find find a grain that stays. */
void parcel_note(const grains *all, origin at);
/* The point among those of all owners, or ABUT_NONE if the grain is not here. */
uint32_t parcel_find(const grains *all, grain_name name);

/* Lets parcel_find find every grain that is here, or else none that has not been noted since. */
void parcel_index(const grains *all, bool whole);

/* ghosts.c: sends the grains near the borders, and takes those of the others. */
void ghosts_renew(const grains *all);

/* history.c */
/* Takes the memories of all contacts with a ghost, or with a grain that leaves, out of the lists. */
void history_pack(const grains *all, const uint32_t *goes, abut_bytes *outboxes);
/* Once the grains and the ghosts have come. */
void history_unpack(const grains *all, const abut_bytes *in);

#endif
