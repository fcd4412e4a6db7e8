/* Domain decomposition. Each grain is owned by one rank, which advances it. A rank also has ghosts: copies of other
 * ranks' grains that its own could touch before the next list rebuild. A contact with a ghost is computed on both
 * sides, so no force is sent back. All other bodies are replicated, and get the sum of the forces from all ranks. */
#pragma once

#include "../grains.h"

/* The data of an owner whose state is distributed. */
typedef struct partition {
    float *reach;        /* m: for each point, its bounding radius, skins included */
    abut_indices vacant; /* free entries, if this rank stores only some of the points */
} partition;

/* A grain's owner and global index, which are the same on all ranks. */
typedef uint64_t grain_id;

struct decomp {
    partition *parts;          /* for each owner */
    abut_indices common;       /* the replicated points that contacts can move, as point_at numbers them */
    abut_states loaded;        /* the replicated roots that take contact forces as loads */
    abut_states mapped;        /* mapped from distributed roots */
    bool cut;                  /* space has been partitioned */
    double trust;              /* from 0, which balances storage, to 1, which balances work */
    abut_hash_map point_by_id; /* during migration: finds grains of partly stored states */

    size_t ghost_size;         /* the bytes that a ghost needs in each step: its body, and perhaps its orientation */
    abut_indices sent, ghosts; /* as point_at numbers them, in the order of the messages */
    abut_rank_messages out, in;
};

static inline grain_id id_of(const grains *dem, origin at)
{
    return (uint64_t)at.owner << 32U | abut_state_global_index(state_at(dem, at), at.index);
}

static inline bool is_owned(const grains *dem, origin at)
{
    return state_at(dem, at)->ranks.owners && state_at(dem, at)->ranks.owners[at.index] == ABUT_OWNED;
}

static inline bool is_live(const grains *dem, uint32_t place)
{
    const origin at = dem->origins[place];
    return is_owned(dem, at) && !state_at(dem, at)->absent[at.index];
}

/* balance.c: the next rank of the body at each place; ABUT_NONE unless it is a grain owned here. In scratch memory. */
const uint32_t *balance_choose(const grains *dem);

/* packing.c: serializes a grain. */
void grain_pack(const grains *dem, origin at, abut_bytes *to);
/* Frees a grain's entry in its distributed state. */
void grain_vacate(const grains *dem, origin at);
/* Stores a grain that `rank` owns. Returns its index as point_at does, or ABUT_NONE after an error. */
uint32_t grain_unpack(const grains *dem, const char **cursor, uint32_t rank);
/* Lets grain_find find a grain that stays on this rank. */
void grain_note(const grains *dem, origin at);
/* A grain's index as point_at gives it, or ABUT_NONE if the grain is not here. */
uint32_t grain_find(const grains *dem, grain_id id);

/* Clears grain_find's table, and with `whole` refills it with every grain that is here. */
void grain_index(const grains *dem, bool whole);

/* ghosts.c: sends the grains near the borders, and takes those of the others. */
void ghosts_renew(const grains *dem);

/* history.c */
/* Moves the history of all contacts with a ghost, or with a grain that leaves, from the lists to the outboxes. */
void history_send(const grains *dem, const uint32_t *dest, abut_bytes *outboxes);
/* Call once the grains and the ghosts have arrived. */
void history_receive(const grains *dem, const abut_bytes *in);
