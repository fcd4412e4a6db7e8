/* Each part that is near goes as a hull to whichever intersector serves hulls. What it finds at the seams between parts
 * is then thinned. */
#include "parts.h"

/* The cosine above which two flat contacts face the same way, and a length, as a part of the solid's size. */
#define ALIKE 0.9995
#define LEVEL 1e-6

/* An element as its convex parts, or else as itself alone. */
typedef struct party {
    const abut_model *model;
    uint32_t element;
    const assembly *parts; /* NULL for any other shape */
    abut_convex frame;     /* in the world */
    hull_model stand_in;
} party;

typedef struct source {
    uint32_t parts[2];
} source;

typedef ABUT_ARRAY(source) sources;

static party party_of(const abut_model *model, uint32_t element)
{
    party made = {model,
                  element,
                  model->shape == parts_type.functions ? ((const parts_model *)model)->made : NULL,
                  abut_convex_make(model, element, abut_zero()),
                  {*model}};
    made.stand_in.model.shape = made.parts ? &hull_shape : model->shape;
    return made;
}

static const abut_model *take_part(party *own, uint32_t k)
{
    if (!own->parts)
        return own->model;
    own->stand_in.body = own->parts->parts.at[k].body;
    return &own->stand_in.model;
}

/* A box in the axes of a frame, or an endless one for a shape that has no support function. */
static abut_box box_in(party *own, uint32_t k, const abut_convex *frame, double margin)
{
    const abut_model *model = take_part(own, k);
    if (own->parts)
        return abut_box_rotated(abut_apply_transposed(frame->axes, abut_sub(own->frame.offset, frame->offset)),
                                abut_mat_mul(abut_mat_transpose(frame->axes), own->frame.axes),
                                own->parts->parts.at[k].centre, own->parts->parts.at[k].half, margin);
    const abut_vec3 axes[] = {frame->axes.x, frame->axes.y, frame->axes.z};
    double ends[6];
    for (uint32_t c = 0; c < 6; c++)
        ends[c] = !model->shape->support || model->outwards
                      ? (c < 3 ? -1e30 : 1e30)
                      : abut_dot(abut_sub(abut_convex_support(&own->frame, abut_scale(c < 3 ? -1 : 1, axes[c % 3])),
                                          frame->offset),
                                 axes[c % 3]);
    return abut_box_make(abut_vec(ends[0], ends[1], ends[2]), abut_vec(ends[3], ends[4], ends[5]),
                         margin + own->frame.radius);
}

static bool is_clear_of(const party *other, const party *own, const part *each, double reach)
{
    const abut_shape *shape = other->model->shape;
    if (!shape->clearance)
        return false;
    const abut_vec3 centre = abut_add(own->frame.offset, abut_apply(own->frame.axes, each->centre));
    return shape->clearance(other->model, other->element,
                            abut_apply_transposed(other->frame.axes, abut_sub(centre, other->frame.offset))) >
           reach + other->frame.radius + abut_length(each->half);
}

/* The hits come back in the order of the whole pair, with features that differ from part to part. */
static void collide_parts(const abut_pair *pair, const abut_pair *own, abut_cell cell, source from, abut_hits *hits,
                          sources *record)
{
    const size_t first = hits->found.count;
    cell.intersector->collide(
        cell.swapped ? &(abut_pair){own->b, own->a, own->j, own->i, own->entry, own->look_ahead} : own, 1, hits);
    for (abut_found *found = hits->found.at + first; found < hits->found.at + hits->found.count; found++) {
        const abut_hit hit = found->hit;
        const uint32_t feature = hit.feature ^ ((uint32_t)(abut_hash(0, &from, sizeof from) >> 16U) & ~ABUT_ROAMING);
        *found = (abut_found){cell.swapped ? (abut_hit){hit.on_b, hit.on_a, abut_neg(hit.normal), feature, 0}
                                           : (abut_hit){hit.on_a, hit.on_b, hit.normal, feature, 0},
                              pair->entry, pair->i, pair->j};
        ABUT_PUSH(*record, from);
    }
}

/* Whether a part lies wholly behind the plane of another's hit. Then whatever convex thing clears that plane clears it.
 */
static bool lies_behind(party *own, uint32_t k, const abut_hit *hit, uint32_t side)
{
    abut_convex solid = own->frame;
    solid.model = take_part(own, k);
    solid.shape = solid.model->shape;
    const abut_vec3 outwards = side ? abut_neg(hit->normal) : hit->normal;
    return abut_dot(abut_sub(abut_convex_support(&solid, outwards), side ? hit->on_b : hit->on_a), outwards) <=
           LEVEL * own->model->typical_size;
}

/* A hit at a seam, which the whole solid would not have. */
static bool is_ghost(party both[2], const abut_found *found, const source *from, size_t count, size_t k)
{
    const abut_hit *own = &found[k].hit;
    for (uint32_t side = 0; side < 2; side++) {
        const abut_shape *other = both[1 - side].stand_in.model.shape;
        for (size_t n = 0; n < count && both[side].parts && other->support; n++) {
            const abut_hit *rival = &found[n].hit;
            const double lead = abut_hit_gap(own) - abut_hit_gap(rival);
            if (from[n].parts[side] != from[k].parts[side] && from[n].parts[1 - side] == from[k].parts[1 - side] &&
                (lead > 0 || (lead == 0 && n < k)) && (!other->face || abut_dot(own->normal, rival->normal) < ALIKE) &&
                lies_behind(&both[side], from[k].parts[side], rival, side))
                return true;
        }
    }
    return false;
}

static void drop_ghosts(party both[2], const sources *record, abut_hits *hits)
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
    party both[] = {party_of(pair->a, pair->i), party_of(pair->b, pair->j)};
    const double reach = abut_reach(hits, pair);
    const assembly *own = ((const parts_model *)pair->a)->made;
    record->count = 0;
    for (uint32_t q = 0; q < (both[1].parts ? both[1].parts->parts.count : 1); q++) {
        const abut_box other = box_in(&both[1], q, &both[0].frame, reach);
        for (uint32_t p = 0; p < own->parts.count; p++) {
            const part *each = &own->parts.at[p];
            if (abut_box_overlaps(&each->box, &other) && !is_clear_of(&both[1], &both[0], each, reach))
                collide_parts(pair,
                              &(abut_pair){take_part(&both[0], p), take_part(&both[1], q), pair->i, pair->j,
                                           pair->entry, pair->look_ahead},
                              cell, (source){{p, q}}, hits, record);
        }
    }
    if (record->count > 1)
        drop_ghosts(both, record, hits);
}

/* A pair has one cache, which its parts cannot share. */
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
