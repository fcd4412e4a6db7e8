/* Collective operations between MPI ranks. Each starts with the same handshake, and so does leaving. So a rank that
 * fails at any point meets the others wherever they wait, and there is no deadlock. */
#include "world/world.h"

uint32_t abut_rank(const abut_scene *scene)
{
    return scene->team ? scene->team->rank : 0;
}

uint32_t abut_ranks(const abut_scene *scene)
{
    return scene->team ? scene->team->ranks : 1;
}

static void handshake(const abut_scene *scene, uint64_t operation, double values[2 * ABUT_SYNC_VALUES])
{
    if (!team_handshake(scene->team, operation, scene->status != ABUT_OK, values))
        heap_abort();
}

void abut_reduce(const abut_scene *scene, abut_reduction how, double *values, size_t count)
{
    if (!scene->team)
        return;
    double sync[2 * ABUT_SYNC_VALUES] = {0}, *payload = sync + (how == ABUT_SUM ? ABUT_SYNC_VALUES : MAX_AT);
    const size_t inlined = count <= ABUT_SYNC_VALUES - (how == ABUT_SUM ? 0U : MAX_AT) ? count : 0;
    const double sign = how == ABUT_MIN ? -1 : 1;
    for (size_t k = 0; k < inlined; k++)
        payload[k] = sign * values[k];
    handshake(scene, count * OP_COUNT + OP_REDUCE + how, sync);
    for (size_t k = 0; k < inlined; k++)
        values[k] = sign * payload[k];
    if (inlined < count)
        scene->team->functions->reduce(scene->team->self, how, values, count);
}

const double *abut_all_gather(const abut_scene *scene, const double *values, size_t *count)
{
    if (!scene->team)
        return values;
    double *counts = ABUT_SCRATCH_ZEROED(double, abut_ranks(scene));
    counts[abut_rank(scene)] = (double)*count;
    abut_reduce(scene, ABUT_SUM, counts, abut_ranks(scene));
    size_t before = 0, total = 0;
    for (uint32_t rank = 0; rank < abut_ranks(scene); rank++) {
        before = rank == abut_rank(scene) ? total : before;
        total += (size_t)counts[rank];
    }
    double *gathered = ABUT_SCRATCH_ZEROED(double, total);
    for (size_t k = 0; k < *count; k++)
        gathered[before + k] = values[k];
    abut_reduce(scene, ABUT_SUM, gathered, total);
    *count = total;
    return gathered;
}

/* Concatenates the outboxes in scratch memory, and frees them. */
static abut_rank_messages collect(abut_bytes *outboxes, uint32_t ranks)
{
    size_t size = 0;
    for (uint32_t rank = 0; rank < ranks; rank++)
        size += outboxes[rank].count;
    abut_rank_messages out = {{ABUT_SCRATCH(abut_rank_message, ranks)}, {ABUT_SCRATCH(char, size)}};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        abut_bytes *box = &outboxes[rank];
        if (box->count > 0) {
            out.list.at[out.list.count++] = (abut_rank_message){rank, box->count};
            memcpy(out.bytes.at + out.bytes.count, box->at, box->count);
            out.bytes.count += box->count;
        }
        abut_free(box->at);
        *box = (abut_bytes){0};
    }
    return out;
}

abut_rank_messages abut_exchange(const abut_scene *scene, abut_bytes *outboxes)
{
    const abut_rank_messages out = collect(outboxes, abut_ranks(scene));
    const team *comm = scene->team;
    if (!comm)
        return out;
    abut_rank_messages in = {{ABUT_SCRATCH(abut_rank_message, comm->ranks)}};
    handshake(scene, OP_ANNOUNCE, (double[2 * ABUT_SYNC_VALUES]){0});
    in.list.count = comm->functions->announce(comm->self, &out, in.list.at);
    for (size_t k = 0; k < in.list.count; k++)
        in.bytes.count += in.list.at[k].size;
    in.bytes.at = ABUT_SCRATCH(char, in.bytes.count);
    handshake(scene, OP_DELIVER, (double[2 * ABUT_SYNC_VALUES]){0});
    comm->functions->deliver(comm->self, &out, &in);
    return in;
}

void abut_exchange_known(const abut_scene *scene, const abut_rank_messages *out, const abut_rank_messages *in)
{
    scene->team->functions->exchange(scene->team->self, out, in);
}

void abut_partition(const abut_scene *scene, const abut_weighted *points, size_t count)
{
    handshake(scene, OP_PARTITION, (double[2 * ABUT_SYNC_VALUES]){0});
    scene->team->functions->partition(scene->team->self, points, count);
}

uint32_t abut_rank_at(const abut_scene *scene, abut_vec3 point)
{
    return scene->team ? scene->team->functions->rank_at(scene->team->self, point) : 0;
}
