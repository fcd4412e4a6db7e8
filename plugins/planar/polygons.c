/* The cells whose second shape is a polygon. */
#include "meeting.h"
#include "planar.h"

enum { USUAL_TOUCHES = 8 };

/* The sine of the angle by which a line may rise from a joint, towards a polygon that touches the joint. */
#define LEVEL 0.02
/* A joint that is deeper in a polygon than this part of its size is felt, whatever its lines do. */
#define BURIED 0.1

static void add_touch(abut_hits *hits, const abut_pair *pair, pose frame, const touch *found)
{
    add_hit(hits, pair, placed(frame, found->on[0]), turned(frame.turn, found->normal), found->gap, found->name);
}

static void one_polygon_polygon(const abut_pair *pair, abut_hits *hits)
{
    const size_t mark = abut_scratch_mark();
    const pose frame = pose_of(pair->a->state, pair->i);
    touch room[USUAL_TOUCHES];
    const meeting both = meet(outline_of(pair->a, pair->i), frame, outline_of(pair->b, pair->j),
                              pose_of(pair->b->state, pair->j), abut_reach(hits, pair), room, USUAL_TOUCHES);
    for (uint32_t k = 0; k < both.count; k++)
        add_touch(hits, pair, frame, &both.touches[k]);
    abut_scratch_release(mark);
}

typedef enum joint { RISING, FLAT, PEAK } joint;

/* What the lines at a vertex do, as seen along a normal. */
static joint joint_at(const abut_model *lines, uint32_t vertex, vec2 normal)
{
    const abut_indices joined = lines_at(lines, vertex);
    double highest = -1, sum = 0;
    for (size_t k = 0; k < joined.count; k++) {
        const vec2 way = line_from(lines, joined.at[k], vertex);
        const double rise = norm(way) > 0 ? dot(way, normal) / norm(way) : 0;
        highest = abut_max(highest, rise);
        sum += rise;
    }
    return joined.count <= 1 ? PEAK : highest > LEVEL ? RISING : sum < -1e-9 ? PEAK : FLAT;
}

/* Whether the touch is at a corner of outline k, as nearly as a normal can tell across a gap. A corner that has
 * passed a joint by less than its depth counts, since the next line takes that for a touch from the side. */
static bool is_at_corner(const meeting *both, const touch *found, uint32_t k)
{
    const corner *side = &both->shape[k]->corners[found->of[k].index];
    const double at = along(side, k ? placed(both->within_other[0], found->on[1]) : found->on[0]);
    return !found->of[k].side || abut_min(at, side->length - at) <=
                                     2 * both->tolerance + abut_max(LEVEL * found->gap, -(1 + LEVEL) * found->gap);
}

/* A joint is felt only where it stands out or meets a corner. Each of its lines finds that, so they share a site. */
static void add_line_touch(abut_hits *hits, const abut_pair *pair, pose frame, const meeting *both, const touch *found)
{
    const uint32_t vertex = abut_model_vertex(pair->a, pair->i, 2 * norm(found->on[0]) > both->shape[0]->size);
    const joint kind = is_at_corner(both, found, 0) ? joint_at(pair->a, vertex, found->normal) : RISING;
    const bool buried = found->gap < -BURIED * both->shape[1]->size;
    if (!found->of[0].side && !buried && (kind == RISING || (kind == FLAT && !is_at_corner(both, found, 1))))
        return;
    add_touch(hits, pair, frame, found);
    if (kind != RISING && lines_at(pair->a, vertex).count > 1)
        hits->found.at[hits->found.count - 1].hit.site = 1 + (uint64_t)pair->j * pair->a->state->count + vertex;
}

static void one_line_polygon(const abut_pair *pair, abut_hits *hits)
{
    const size_t mark = abut_scratch_mark();
    const pose frame = {vec2_of(abut_model_point(pair->a, pair->i, 0)), {1, 0}};
    corner ends[2];
    touch room[USUAL_TOUCHES];
    const outline line = outline_of_segment(vec2_of(abut_model_point(pair->a, pair->i, 1)) - frame.at, ends);
    if (line.size == 0)
        return;
    const meeting both = meet(&line, frame, outline_of(pair->b, pair->j), pose_of(pair->b->state, pair->j),
                              abut_reach(hits, pair), room, USUAL_TOUCHES);
    for (uint32_t k = 0; k < both.count; k++)
        add_line_touch(hits, pair, frame, &both, &both.touches[k]);
    abut_scratch_release(mark);
}

ABUT_COLLIDE_EACH(polygon_polygon, one_polygon_polygon)
ABUT_COLLIDE_EACH(line_polygon, one_line_polygon)
