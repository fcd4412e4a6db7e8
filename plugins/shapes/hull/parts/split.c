/* Cuts pieces until the hulls are within the tolerance of the mesh, both ways. */
#include "piece.h"

enum { MAX_CELL_SIDES = 60, COMPARED = 6 };

/* Samples and patches leave this much of the tolerance for what lies between them. */
#define MARGIN 0.9

static bool is_near_enough(const splitting *work, const piece *own)
{
    const double limit = MARGIN * work->tolerance;
    for (const uint32_t *node = own->nodes.at; node < own->nodes.at + own->nodes.count; node++)
        if (piece_depth(own, work->nodes.points.at[*node], limit) > limit)
            return false;
    return piece_excess(work, own, limit, limit) <= limit;
}

static void check_pieces(void *data, size_t begin, size_t end)
{
    const splitting *work = data;
    for (piece *own = work->pieces.at + begin; own < work->pieces.at + end; own++)
        own->checked = own->checked || own->stuck || is_near_enough(work, own);
}

/* Hulls that are each near their piece may together close a narrow hole. They only shrink, so a node that is shown
 * stays so. */
static void find_buried(void *data, size_t begin, size_t end)
{
    const splitting *work = data;
    for (piece *own = work->pieces.at + begin; own < work->pieces.at + end; own++) {
        own->blamed[0] = own->blamed[1] = ABUT_NONE;
        for (const uint32_t *node = own->nodes.at; node < own->nodes.at + own->nodes.count; node++) {
            const uint32_t blamed =
                work->shown[*node] ? ABUT_NONE : node_blame(work, own, *node, MARGIN * work->tolerance);
            work->shown[*node] = blamed == ABUT_NONE;
            if (blamed != ABUT_NONE && !work->pieces.at[blamed].stuck)
                own->blamed[&work->pieces.at[blamed] != own] = blamed;
        }
    }
}

static void lay_blame(splitting *work)
{
    abut_parallel_for(work->pieces.count, 1, find_buried, work);
    for (size_t k = 0; k < 2 * work->pieces.count; k++)
        if (work->pieces.at[k / 2].blamed[k % 2] != ABUT_NONE)
            work->pieces.at[work->pieces.at[k / 2].blamed[k % 2]].buries = true;
}

/* Of the first few cuts that can be made, the one that leaves the least in the hulls. */
static void split(splitting *work, size_t index)
{
    plane cuts[MAX_CUTS];
    piece best[2] = {{.volume = INFINITY}}, *own = &work->pieces.at[index];
    const size_t count = own->cuts.count < MAX_CELL_SIDES ? cuts_propose(work, own, cuts) : 0;
    for (size_t k = 0, made = 0; k < count && made < COMPARED; k++) {
        piece halves[2];
        if (!piece_cut(work, own, cuts[k], halves))
            continue;
        made++;
        const bool better = halves[0].volume + halves[1].volume < best[0].volume + best[1].volume - 1e-3 * own->volume;
        for (size_t side = 0; side < 2; side++) {
            piece_free(better ? &best[side] : &halves[side]);
            best[side] = better ? halves[side] : best[side];
        }
    }
    own->stuck = !best[0].faces.at;
    if (own->stuck)
        return;
    piece_free(own);
    *own = best[0];
    ABUT_PUSH(work->pieces, best[1]);
}

/* Returns whether any piece was at fault, and there was room for more. */
static bool split_faulty(splitting *work, size_t most)
{
    bool any = false;
    for (size_t k = 0, count = work->pieces.count; k < count && work->pieces.count < most; k++)
        if ((!work->pieces.at[k].checked || work->pieces.at[k].buries) && !work->pieces.at[k].stuck) {
            split(work, k);
            any = true;
        }
    return any;
}

static void measure_pieces(void *data, size_t begin, size_t end)
{
    const splitting *work = data;
    for (piece *own = work->pieces.at + begin; own < work->pieces.at + end; own++) {
        own->error = piece_excess(work, own, 0.1 * work->tolerance, INFINITY);
        for (const uint32_t *node = own->nodes.at; node < own->nodes.at + own->nodes.count; node++)
            own->error =
                abut_max(own->error, node_cover(work, own, *node, abut_max(own->error, 1000 * work->rounding)));
    }
}

/* Where shells of the mesh overlap, a node may be within the solid, and then it is left out. */
static piece whole_piece(splitting *work, const abut_surface *mesh)
{
    const double size = 2 * work->mesh.nodes.at[0].radius;
    abut_nodes nodes = abut_nodes_make(mesh, abut_clamp(0.4 * work->tolerance, size / 300, size / 60));
    work->nodes = nodes.bvh.of;
    work->shown = ABUT_NEW(bool, work->nodes.points.count);
    abut_bvh_free(&nodes.bvh);
    abut_free(nodes.edges);
    piece made = {0};
    for (uint32_t k = 0; k < work->nodes.points.count; k++) {
        const abut_vec3 normal = work->nodes.normals.at[k] = abut_unit(work->nodes.normals.at[k]);
        if (!abut_bvh_contains(&work->mesh, abut_madd(work->nodes.points.at[k], 1e-5 * size, normal)))
            ABUT_PUSH(made.nodes, k);
    }
    for (uint32_t k = 0; k < mesh->triangles.count; k++) {
        ABUT_PUSH(made.corners, mesh->points.at[mesh->triangles.at[k]]);
        if (k % 3 == 2)
            ABUT_PUSH(made.ends, k + 1);
    }
    return made;
}

void decompose(const abut_surface *mesh, double tolerance, size_t most_parts, assembly *made)
{
    splitting work = {abut_bvh_make(mesh), .tolerance = tolerance};
    work.rounding = 1e-9 * work.mesh.nodes.at[0].radius + 1e-15 * abut_length(work.mesh.nodes.at[0].centre);
    piece whole = whole_piece(&work, mesh);
    if (piece_wrap(&work, &whole))
        ABUT_PUSH(work.pieces, whole);
    do {
        do
            abut_parallel_for(work.pieces.count, 1, check_pieces, &work);
        while (split_faulty(&work, most_parts));
        lay_blame(&work);
    } while (split_faulty(&work, most_parts));
    abut_parallel_for(work.pieces.count, 1, measure_pieces, &work);
    for (piece *own = work.pieces.at; own < work.pieces.at + work.pieces.count; own++) {
        made->error = abut_max(made->error, own->error);
        assembly_add(made, &own->solid);
        own->solid = (abut_polyhedron){0};
        piece_free(own);
    }
    abut_free(work.pieces.at);
    abut_free(work.shown);
    abut_surface_free(&work.nodes);
    abut_bvh_free(&work.mesh);
}
