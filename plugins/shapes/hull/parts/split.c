/* Cuts pieces until the Hausdorff distance between the hulls and the mesh is within the tolerance. */
#include "piece.h"

enum { MAX_CELL_SIDES = 60, COMPARED = 6 };

/* The fraction of the tolerance that samples and patches are held to. The rest is for what lies between them. */
#define MARGIN 0.9

static bool is_near_enough(const decomposition *acd, const piece *chunk)
{
    const double limit = MARGIN * acd->tolerance;
    for (const uint32_t *node = chunk->nodes.at; node < chunk->nodes.at + chunk->nodes.count; node++)
        if (piece_depth(chunk, acd->nodes.points.at[*node], limit) > limit)
            return false;
    return piece_excess(acd, chunk, limit, limit) <= limit;
}

static void check_pieces(void *data, size_t begin, size_t end)
{
    const decomposition *acd = data;
    for (piece *chunk = acd->pieces.at + begin; chunk < acd->pieces.at + end; chunk++)
        chunk->checked = chunk->checked || chunk->stuck || is_near_enough(acd, chunk);
}

/* Hulls that are each near their piece may together close a narrow hole. They only shrink, so nodes stay exposed. */
static void find_buried(void *data, size_t begin, size_t end)
{
    const decomposition *acd = data;
    for (piece *chunk = acd->pieces.at + begin; chunk < acd->pieces.at + end; chunk++) {
        chunk->blamed[0] = chunk->blamed[1] = ABUT_NONE;
        for (const uint32_t *node = chunk->nodes.at; node < chunk->nodes.at + chunk->nodes.count; node++) {
            const uint32_t blamed =
                acd->exposed[*node] ? ABUT_NONE : node_blame(acd, chunk, *node, MARGIN * acd->tolerance);
            acd->exposed[*node] = blamed == ABUT_NONE;
            if (blamed != ABUT_NONE && !acd->pieces.at[blamed].stuck)
                chunk->blamed[&acd->pieces.at[blamed] != chunk] = blamed;
        }
    }
}

static void mark_burying(decomposition *acd)
{
    abut_parallel_for(acd->pieces.count, 1, find_buried, acd);
    for (size_t k = 0; k < 2 * acd->pieces.count; k++)
        if (acd->pieces.at[k / 2].blamed[k % 2] != ABUT_NONE)
            acd->pieces.at[acd->pieces.at[k / 2].blamed[k % 2]].buries = true;
}

/* Splits a piece by whichever of the first few feasible cuts leaves the least volume in the hulls. */
static void split(decomposition *acd, size_t index)
{
    plane cuts[MAX_CUTS];
    piece best[2] = {{.volume = INFINITY}}, *chunk = &acd->pieces.at[index];
    const size_t count = chunk->cuts.count < MAX_CELL_SIDES ? cuts_propose(acd, chunk, cuts) : 0;
    for (size_t k = 0, tried = 0; k < count && tried < COMPARED; k++) {
        piece halves[2];
        if (!piece_cut(acd, chunk, cuts[k], halves))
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
    ABUT_PUSH(acd->pieces, best[1]);
}

/* Splits the pieces that are out of tolerance or bury a node, up to `max` in all. Returns whether it tried any. */
static bool split_faulty(decomposition *acd, size_t max)
{
    bool any = false;
    for (size_t k = 0, count = acd->pieces.count; k < count && acd->pieces.count < max; k++)
        if ((!acd->pieces.at[k].checked || acd->pieces.at[k].buries) && !acd->pieces.at[k].stuck) {
            split(acd, k);
            any = true;
        }
    return any;
}

static void measure_pieces(void *data, size_t begin, size_t end)
{
    const decomposition *acd = data;
    for (piece *chunk = acd->pieces.at + begin; chunk < acd->pieces.at + end; chunk++) {
        chunk->error = piece_excess(acd, chunk, 0.1 * acd->tolerance, INFINITY);
        for (const uint32_t *node = chunk->nodes.at; node < chunk->nodes.at + chunk->nodes.count; node++)
            chunk->error =
                abut_max(chunk->error, node_cover(acd, chunk, *node, abut_max(chunk->error, 1000 * acd->rounding)));
    }
}

/* The first piece: the whole mesh. Nodes that lie inside the solid, where its shells overlap, are left out. */
static piece whole_piece(decomposition *acd, const abut_surface *mesh)
{
    const double size = 2 * acd->mesh.nodes.at[0].radius;
    abut_nodes nodes = abut_nodes_make(mesh, abut_clamp(0.4 * acd->tolerance, size / 300, size / 60));
    acd->nodes = nodes.bvh.of;
    acd->exposed = ABUT_NEW(bool, acd->nodes.points.count);
    abut_bvh_free(&nodes.bvh);
    abut_free(nodes.edges);
    piece whole = {0};
    for (uint32_t k = 0; k < acd->nodes.points.count; k++) {
        const abut_vec3 normal = acd->nodes.normals.at[k] = abut_unit(acd->nodes.normals.at[k]);
        if (!abut_bvh_contains(&acd->mesh, abut_madd(acd->nodes.points.at[k], 1e-5 * size, normal)))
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
    decomposition acd = {abut_bvh_make(mesh), .tolerance = tolerance};
    acd.rounding = 1e-9 * acd.mesh.nodes.at[0].radius + 1e-15 * abut_length(acd.mesh.nodes.at[0].centre);
    piece whole = whole_piece(&acd, mesh);
    if (piece_wrap(&acd, &whole))
        ABUT_PUSH(acd.pieces, whole);
    do {
        do
            abut_parallel_for(acd.pieces.count, 1, check_pieces, &acd);
        while (split_faulty(&acd, max_parts));
        mark_burying(&acd);
    } while (split_faulty(&acd, max_parts));
    abut_parallel_for(acd.pieces.count, 1, measure_pieces, &acd);
    for (piece *chunk = acd.pieces.at; chunk < acd.pieces.at + acd.pieces.count; chunk++) {
        result->error = abut_max(result->error, chunk->error);
        assembly_add(result, &chunk->solid);
        chunk->solid = (abut_polyhedron){0};
        piece_free(chunk);
    }
    abut_free(acd.pieces.at);
    abut_free(acd.exposed);
    abut_surface_free(&acd.nodes);
    abut_bvh_free(&acd.mesh);
}
