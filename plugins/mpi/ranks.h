/* A team on MPI. Zoltan cuts space into regions, and carries what moves between them. */
#ifndef PLUGINS_MPI_RANKS_H
#define PLUGINS_MPI_RANKS_H

#include <abut/abut.h>

#include <mpi.h>
#include <zoltan.h>

typedef struct ranks {
    MPI_Comm all;
    int rank, count;
    MPI_Datatype roll;
    MPI_Op answer;

    int *others, *sizes;      /* room for one of each for each rank */
    abut_rank_message *heads; /* likewise */
    MPI_Request *requests;    /* and for two */
    ZOLTAN_COMM_OBJ *plan;    /* of the letters that have been announced */

    struct Zoltan_Struct *regions;
    const abut_weighted *points; /* during a cut */
    size_t point_count;
} ranks;

/* module.c: in the middle of an exchange the others cannot be told of a failure, so it ends the whole job. */
void ranks_need(const ranks *self, bool holds, const char *what);

/* letters.c */
size_t letters_announce(void *data, const abut_rank_messages *out, abut_rank_message *in);
void letters_deliver(void *data, const abut_rank_messages *out, const abut_rank_messages *in);
void letters_swap(void *data, const abut_rank_messages *out, const abut_rank_messages *in);

/* regions.c */
void regions_start(ranks *self);
void regions_cut(void *data, const abut_weighted *points, size_t count);
uint32_t regions_rank_at(const void *data, abut_vec3 point);

#endif
