/* The MPI communicator. Zoltan partitions space into regions, and carries what migrates between them. */
#pragma once

#include <abut/abut.h>

#include <mpi.h>
#include <zoltan.h>

typedef struct ranks {
    MPI_Comm comm;
    int rank, count;
    MPI_Datatype sync_type;
    MPI_Op sync_op;

    int *others, *sizes;        /* destination and size of each outgoing message; one per rank */
    abut_rank_message *headers; /* one per rank */
    MPI_Request *requests;      /* two per rank */
    ZOLTAN_COMM_OBJ *plan;      /* for the messages that have been announced */

    struct Zoltan_Struct *regions;
    const abut_weighted *points; /* valid during a partition */
    size_t point_count;
} ranks;

/* module.c: aborts the whole job unless `ok`, since other ranks cannot be told of a failure in mid-exchange. */
void ranks_require(const ranks *self, bool ok, const char *what);

/* messages.c */
size_t messages_announce(void *data, const abut_rank_messages *out, abut_rank_message *in);
void messages_deliver(void *data, const abut_rank_messages *out, const abut_rank_messages *in);
void messages_exchange(void *data, const abut_rank_messages *out, const abut_rank_messages *in);

/* regions.c */
void regions_start(ranks *self);
void regions_partition(void *data, const abut_weighted *points, size_t count);
uint32_t regions_rank_at(const void *data, abut_vec3 point);
