/* Messages between ranks. Zoltan's plans find who sends to whom when grains migrate; ghosts take a known route. */
#include "ranks.h"

#include <limits.h>
#include <zoltan_comm.h>

enum { PLAN_TAG = 100, HEAD_TAG = 200, SIZE_TAG = 300, BYTES_TAG = 400, SWAP_TAG = 500 };

static void check_size(const ranks *self, const abut_rank_messages *messages)
{
    ranks_require(self, messages->bytes.count <= INT_MAX, "pass over 2 GB of grains at once");
}

size_t messages_announce(void *data, const abut_rank_messages *out, abut_rank_message *in)
{
    ranks *self = data;
    const int count = (int)out->list.count;
    int incoming = 0;
    check_size(self, out);
    for (int k = 0; k < count; k++) {
        self->others[k] = (int)out->list.at[k].rank;
        self->sizes[k] = (int)out->list.at[k].size;
        self->headers[k] = (abut_rank_message){(size_t)self->rank, out->list.at[k].size};
    }
    ranks_require(self,
                  Zoltan_Comm_Create(&self->plan, count, self->others, self->comm, PLAN_TAG, &incoming) == ZOLTAN_OK &&
                      Zoltan_Comm_Do(self->plan, HEAD_TAG, (char *)self->headers, sizeof *in, (char *)in) == ZOLTAN_OK,
                  "plan an exchange");
    return (size_t)incoming;
}

void messages_deliver(void *data, const abut_rank_messages *out, const abut_rank_messages *in)
{
    ranks *self = data;
    int total = 0;
    check_size(self, in);
    ranks_require(self,
                  Zoltan_Comm_Resize(self->plan, self->sizes, SIZE_TAG, &total) == ZOLTAN_OK &&
                      Zoltan_Comm_Do(self->plan, BYTES_TAG, out->bytes.at, 1, in->bytes.at) == ZOLTAN_OK,
                  "make an exchange");
    Zoltan_Comm_Destroy(&self->plan);
}

void messages_exchange(void *data, const abut_rank_messages *out, const abut_rank_messages *in)
{
    const ranks *self = data;
    int count = 0;
    check_size(self, in);
    check_size(self, out);
    for (size_t k = 0, at = 0; k < in->list.count; at += in->list.at[k++].size)
        MPI_Irecv(in->bytes.at + at, (int)in->list.at[k].size, MPI_BYTE, (int)in->list.at[k].rank, SWAP_TAG, self->comm,
                  &self->requests[count++]);
    for (size_t k = 0, at = 0; k < out->list.count; at += out->list.at[k++].size)
        MPI_Isend(out->bytes.at + at, (int)out->list.at[k].size, MPI_BYTE, (int)out->list.at[k].rank, SWAP_TAG,
                  self->comm, &self->requests[count++]);
    MPI_Waitall(count, self->requests, MPI_STATUSES_IGNORE);
}
