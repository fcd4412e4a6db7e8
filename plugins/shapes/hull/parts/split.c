/* Cuts pieces until the Hausdorff distance between the hulls and the mesh is within the tolerance. */
#include "piece.h"

enum { MAX_CELL_SIDES = 60, COMPARED = 6 };

/* The fraction of the tolerance that samples and patches are held to. The rest is for what lies between them. */
#define MARGIN 0.9

static bool is_near_enough(const decomposition *job, const piece *chunk)
{
    const double limit = MARGIN * job->tolerance;
    for (const uint32_t *node = chunk->nodes.at; node < chunk->nodes.at + chunk->nodes.count; node++)
        if (piece_depth(chunk, job->nodes.points.at[*node], limit) > limit)
            return false;
    return piece_excess(job, chunk, limit, limit) <= limit;
}

static void check_pieces(void *data, size_t begin, size_t end)
{
    const decomposition *job = data;
    for (piece *chunk = job->pieces.at + begin; chunk < job->pieces.at + end; chunk++)
        chunk->checked = chunk->checked || chunk->stuck || is_near_enough(job, chunk);
}

/* Hulls that are each near their piece may together close a narrow hole. They only shrink, so an exposed node stays
 * exposed. */
static void find_buried(void *data, size_t begin, size_t end)
{
    const decomposition *job = data;
    for (piece *chunk = job->pieces.at + begin; chunk < job->pieces.at + end; chunk++) {
        chunk->blamed[0] = chunk->blamed[1] = ABUT_NONE;
        for (const uint32_t *node = chunk->nodes.at; node < chunk->nodes.at + chunk->nodes.count; node++) {
            const uint32_t blamed =
                job->exposed[*node] ? ABUT_NONE : node_blame(job, chunk, *node, MARGIN * job->tolerance);
            job->exposed[*node] = blamed == ABUT_NONE;
            if (blamed != ABUT_NONE && !job->pieces.at[blamed].stuck)
                chunk->blamed[&job->pieces.at[blamed] != chunk] = blamed;
        }
    }
}

static void mark_burying(decomposition *job)
{
    abut_parallel_for(job->pieces.count, 1, find_buried, job);
    for (size_t k = 0; k < 2 * job->pieces.count; k++)
        if (job->pieces.at[k / 2].blamed[k % 2] != ABUT_NONE)
            job->pieces.at[job->pieces.at[k / 2].blamed[k % 2]].buries = true;
}

/* Splits a piece by whichever of the first few feasible cuts leaves the least volume in the hulls. */
static void split(decomposition *job, size_t index)
{
    plane cuts[MAX_CUTS];
    piece best[2] = {{.volume = INFINITY}}, *chunk = &job->pieces.at[index];
    const size_t count = chunk->cuts.count < MAX_CELL_SIDES ? cuts_propose(job, chunk, cuts) : 0;
    for (size_t k = 0, tried = 0; k < count && tried < COMPARED; k++) {
        piece halves[2];
        if (!piece_cut(job, chunk, cuts[k], halves))
            continue;
        tried++;
        const bool better =
            halves[0].volume + halves[1].volume < best[0].volume + best[1].volume - 1e-3 * chunk->volume;
        for (size_t side = 0; side < 2; side++) {
            piece_free(better ? &best[side] : &halves[side]);
            best[side] = better ? halves[side] : best[side];
        }
    }
    chunk->stuck = !best[0].faces.at;
    if (chunk->stuck)
        return;
    piece_free(chunk);
    *chunk = best[0];
    ABUT_PUSH(job->pieces, best[1]);
}

/* Splits the pieces that are out of tolerance or bury a node, up to `max` pieces in all. Returns whether it tried any.
 */
static bool split_faulty(decomposition *job, size_t max)
{
    bool any = false;
    for (size_t k = 0, count = job->pieces.count; k < count && job->pieces.count < max; k++)
        if ((!job->pieces.at[k].checked || job->pieces.at[k].buries) && !job->pieces.at[k].stuck) {
            split(job, k);
            any = true;
        }
    return any;
}

static void measure_pieces(void *data, size_t begin, size_t end)
{
    const decomposition *job = data;
    for (piece *chunk = job->pieces.at + begin; chunk < job->pieces.at + end; chunk++) {
        chunk->error = piece_excess(job, chunk, 0.1 * job->tolerance, INFINITY);
        for (const uint32_t *node = chunk->nodes.at; node < chunk->nodes.at + chunk->nodes.count; node++)
            chunk->error =
                abut_max(chunk->error, node_cover(job, chunk, *node, abut_max(chunk->error, 1000 * job->rounding)));
    }
}

/* The first piece: the whole mesh. Nodes that lie inside the solid, where its shells overlap, are left out. */
static piece whole_piece(decomposition *job, const abut_surface *mesh)
{
    const double size = 2 * job->mesh.nodes.at[0].radius;
    abut_nodes nodes = abut_nodes_make(mesh, abut_clamp(0.4 * job->tolerance, size / 300, size / 60));
    job->nodes = nodes.bvh.of;
    job->exposed = ABUT_NEW(bool, job->nodes.points.count);
    abut_bvh_free(&nodes.bvh);
    abut_free(nodes.edges);
    piece whole = {0};
    for (uint32_t k = 0; k < job->nodes.points.count; k++) {
        const abut_vec3 normal = job->nodes.normals.at[k] = abut_unit(job->nodes.normals.at[k]);
        if (!abut_bvh_contains(&job->mesh, abut_madd(job->nodes.points.at[k], 1e-5 * size, normal)))
            ABUT_PUSH(whole.nodes, k);
    }
    for (uint32_t k = 0; k < mesh->triangles.count; k++) {
        ABUT_PUSH(whole.corners, mesh->points.at[mesh->triangles.at[k]]);
        if (k % 3 == 2)
            ABUT_PUSH(whole.ends, k + 1);
    }
    return whole;
}

void decompose(const abut_surface *mesh, double tolerance, size_t max_parts, assembly *result)
{
    decomposition job = {abut_bvh_make(mesh), .tolerance = tolerance};
    job.rounding = 1e-9 * job.mesh.nodes.at[0].radius + 1e-15 * abut_length(job.mesh.nodes.at[0].centre);
    piece whole = whole_piece(&job, mesh);
    if (piece_wrap(&job, &whole))
        ABUT_PUSH(job.pieces, whole);
    do {
        do
            abut_parallel_for(job.pieces.count, 1, check_pieces, &job);
        while (split_faulty(&job, max_parts));
        mark_burying(&job);
    } while (split_faulty(&job, max_parts));
    abut_parallel_for(job.pieces.count, 1, measure_pieces, &job);
    for (piece *chunk = job.pieces.at; chunk < job.pieces.at + job.pieces.count; chunk++) {
        result->error = abut_max(result->error, chunk->error);
        assembly_add(result, &chunk->solid);
        chunk->solid = (abut_polyhedron){0};
        piece_free(chunk);
    }
    abut_free(job.pieces.at);
    abut_free(job.exposed);
    abut_surface_free(&job.nodes);
    abut_bvh_free(&job.mesh);
}
