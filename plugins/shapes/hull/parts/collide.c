/* Collides each nearby part as a hull, through the intersector that serves hulls, and then removes the ghost contacts
 * at the seams between parts. */
#include "parts.h"

/* The cosine above which two flat contacts have the same normal, and a tolerance as a fraction of the solid's size. */
#define ALIKE 0.9995
#define LEVEL 1e-6

/* An element as its convex parts, or else as itself alone. */
typedef struct collider {
    const abut_model *model;
    uint32_t element;
    const assembly *parts; /* NULL for any other shape */
    abut_convex frame;     /* in the world */
    hull_model proxy;
} collider;

typedef struct source {
    uint32_t parts[2];
} source;

typedef ABUT_ARRAY(source) sources;

static collider collider_of(const abut_model *model, uint32_t element)
{
    collider body = {model,
                     element,
                     model->shape == parts_type.functions ? ((const parts_model *)model)->result : NULL,
                     abut_convex_make(model, element, abut_zero()),
                     {*model}};
    body.proxy.model.shape = body.parts ? &hull_shape : model->shape;
    return body;
}

static const abut_model *take_part(collider *body, uint32_t k)
{
    if (!body->parts)
        return body->model;
    body->proxy.body = body->parts->parts.at[k].body;
    return &body->proxy.model;
}

/* The bounds of part k in the axes of a frame; unbounded for a shape that has no support function. */
static abut_box box_in(collider *body, uint32_t k, const abut_convex *frame, double margin)
{
    const abut_model *model = take_part(body, k);
    if (body->parts)
        return abut_box_rotated(abut_apply_transposed(frame->axes, abut_sub(body->frame.offset, frame->offset)),
                                abut_mat_mul(abut_mat_transpose(frame->axes), body->frame.axes),
                                body->parts->parts.at[k].centre, body->parts->parts.at[k].half, margin);
    const abut_vec3 axes[] = {frame->axes.x, frame->axes.y, frame->axes.z};
    double ends[6];
    for (uint32_t c = 0; c < 6; c++)
        ends[c] = !model->shape->support || model->outwards
                      ? (c < 3 ? -1e30 : 1e30)
                      : abut_dot(abut_sub(abut_convex_support(&body->frame, abut_scale(c < 3 ? -1 : 1, axes[c % 3])),
                                          frame->offset),
                                 axes[c % 3]);
    return abut_box_make(abut_vec(ends[0], ends[1], ends[2]), abut_vec(ends[3], ends[4], ends[5]),
                         margin + body->frame.radius);
}

static bool is_clear_of(const collider *other, const collider *body, const part *piece, double reach)
{
    const abut_shape *shape = other->model->shape;
    if (!shape->clearance)
        return false;
    const abut_vec3 centre = abut_add(body->frame.offset, abut_apply(body->frame.axes, piece->centre));
    return shape->clearance(other->model, other->element,
                            abut_apply_transposed(other->frame.axes, abut_sub(centre, other->frame.offset))) >
           reach + other->frame.radius + abut_length(piece->half);
}

/* Collides two parts, and rewrites their hits in the whole pair's order, with feature ids that differ by part. */
static void collide_parts(const abut_pair *pair, const abut_pair *sub, abut_cell cell, source from, abut_hits *hits,
                          sources *record)
{
    const size_t first = hits->found.count;
    cell.intersector->collide(
        cell.swapped ? &(abut_pair){sub->b, sub->a, sub->j, sub->i, sub->entry, sub->look_ahead} : sub, 1, hits);
    for (abut_found *found = hits->found.at + first; found < hits->found.at + hits->found.count; found++) {
        const abut_hit hit = found->hit;
        const uint32_t feature = hit.feature ^ ((uint32_t)(abut_hash(0, &from, sizeof from) >> 16U) & ~ABUT_ROAMING);
        *found = (abut_found){cell.swapped ? (abut_hit){hit.on_b, hit.on_a, abut_neg(hit.normal), feature, 0}
                                           : (abut_hit){hit.on_a, hit.on_b, hit.normal, feature, 0},
                              pair->entry, pair->i, pair->j};
        ABUT_PUSH(*record, from);
    }
}

/* Whether a part lies wholly behind the plane of another's hit, so that a convex shape clear of one clears both. */
static bool lies_behind(collider *body, uint32_t k, const abut_hit *hit, uint32_t side)
{
    abut_convex solid = body->frame;
    solid.model = take_part(body, k);
    solid.shape = solid.model->shape;
    const abut_vec3 outwards = side ? abut_neg(hit->normal) : hit->normal;
    return abut_dot(abut_sub(abut_convex_support(&solid, outwards), side ? hit->on_b : hit->on_a), outwards) <=
           LEVEL * body->model->typical_size;
}

/* Whether hit k is a ghost: one at a seam, which the whole solid would not have. */
static bool is_ghost(collider both[2], const abut_found *found, const source *from, size_t count, size_t k)
{
    const abut_hit *hit = &found[k].hit;
    for (uint32_t side = 0; side < 2; side++) {
        const abut_shape *other = both[1 - side].proxy.model.shape;
        for (size_t n = 0; n < count && both[side].parts && other->support; n++) {
            const abut_hit *rival = &found[n].hit;
            const double lead = abut_hit_gap(hit) - abut_hit_gap(rival);
            if (from[n].parts[side] != from[k].parts[side] && from[n].parts[1 - side] == from[k].parts[1 - side] &&
                (lead > 0 || (lead == 0 && n < k)) && (!other->face || abut_dot(hit->normal, rival->normal) < ALIKE) &&
                lies_behind(&both[side], from[k].parts[side], rival, side))
                return true;
        }
    }
    return false;
}

static void drop_ghosts(collider both[2], const sources *record, abut_hits *hits)
{
    abut_found *found = hits->found.at + hits->found.count - record->count;
    const size_t mark = abut_scratch_mark();
    bool *ghosts = ABUT_SCRATCH(bool, record->count);
    for (size_t k = 0; k < record->count; k++)
        ghosts[k] = is_ghost(both, found, record->at, record->count, k);
    hits->found.count -= record->count;
    for (size_t k = 0; k < record->count; k++)
        if (!ghosts[k])
            hits->found.at[hits->found.count++] = found[k];
    abut_scratch_release(mark);
}

static void collide_pair(const abut_pair *pair, abut_cell cell, abut_hits *hits, sources *record)
{
    collider both[] = {collider_of(pair->a, pair->i), collider_of(pair->b, pair->j)};
    const double reach = abut_reach(hits, pair);
    const assembly *whole = ((const parts_model *)pair->a)->result;
    record->count = 0;
    for (uint32_t q = 0; q < (both[1].parts ? both[1].parts->parts.count : 1); q++) {
        const abut_box other = box_in(&both[1], q, &both[0].frame, reach);
        for (uint32_t p = 0; p < whole->parts.count; p++) {
            const part *piece = &whole->parts.at[p];
            if (abut_box_overlaps(&piece->box, &other) && !is_clear_of(&both[1], &both[0], piece, reach))
                collide_parts(pair,
                              &(abut_pair){take_part(&both[0], p), take_part(&both[1], q), pair->i, pair->j,
                                           pair->entry, pair->look_ahead},
                              cell, (source){{p, q}}, hits, record);
        }
    }
    if (record->count > 1)
        drop_ghosts(both, record, hits);
}

/* The pair cache is turned off meanwhile, since the parts cannot share it. */
void parts_collide(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    const abut_scene *scene = pairs->a->component->scene;
    const abut_shape *other = pairs->b->shape == parts_type.functions ? &hull_shape : pairs->b->shape;
    const abut_cell cell =
        abut_cell_find(abut_scene_context(scene), abut_scene_stage(scene, ABUT_METHOD_ID)->type, &hull_shape, other);
    if (!cell.intersector || !cell.intersector->collide)
        return;
    const size_t cache_size = hits->cache_size;
    sources record = {0};
    hits->cache_size = 0;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++)
        if (!abut_mesh_covers(pair->b, pair->j, pair->a))
            collide_pair(pair, cell, hits, &record);
    hits->cache_size = cache_size;
    abut_free(record.at);
}
