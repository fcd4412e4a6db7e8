/* The intersectors whose second shape is a polygon. */
#include "manifold.h"
#include "planar.h"

enum { BUFFERED = 8 };

/* The sine of the angle by which a line may rise from a joint, towards a polygon that touches the joint. */
#define LEVEL 0.02
/* A joint deeper in a polygon than this fraction of the polygon's size always makes a contact. */
#define BURIED 0.1

static void emit(abut_hits *hits, const abut_pair *pair, pose frame, const contact *c)
{
    add_hit(hits, pair, to_world(frame, c->on[0]), rotate(frame.rot, c->normal), c->gap, c->id);
}

static void one_polygon_polygon(const abut_pair *pair, abut_hits *hits)
{
    const size_t mark = abut_scratch_mark();
    const pose frame = pose_of(pair->a->state, pair->i);
    contact buffer[BUFFERED];
    const manifold m = manifold_find(outline_of(pair->a, pair->i), frame, outline_of(pair->b, pair->j),
                                     pose_of(pair->b->state, pair->j), abut_reach(hits, pair), buffer, BUFFERED);
    for (uint32_t k = 0; k < m.count; k++)
        emit(hits, pair, frame, &m.contacts[k]);
    abut_scratch_release(mark);
}

typedef enum joint { RISING, FLAT, PEAK } joint;

/* Classifies a vertex by how its lines slope along a normal. */
static joint joint_at(const abut_model *lines, uint32_t vertex, vec2 normal)
{
    const abut_indices joined = lines_at(lines, vertex);
    double highest = -1, sum = 0;
    for (size_t k = 0; k < joined.count; k++) {
        const vec2 edge = line_from(lines, joined.at[k], vertex);
        const double rise = norm(edge) > 0 ? dot(edge, normal) / norm(edge) : 0;
        highest = abut_max(highest, rise);
        sum += rise;
    }
    return joined.count <= 1 ? PEAK : highest > LEVEL ? RISING : sum < -1e-9 ? PEAK : FLAT;
}

/* Whether the contact is at a corner of outline k, as nearly as a normal can tell across a gap. A corner that has
 * passed a joint by less than its depth counts, since the next line takes that for a contact from the side. */
static bool is_at_corner(const manifold *m, const contact *c, uint32_t k)
{
    const corner *side = &m->shape[k]->corners[c->of[k].index];
    const double at = along(side, k ? to_world(m->relative[0], c->on[1]) : c->on[0]);
    return !c->of[k].side ||
           abut_min(at, side->length - at) <= 2 * m->tolerance + abut_max(LEVEL * c->gap, -(1 + LEVEL) * c->gap);
}

/* A joint makes a contact only at a peak or a corner. Each of its lines finds that contact, so they share a site. */
static void emit_on_line(abut_hits *hits, const abut_pair *pair, pose frame, const manifold *m, const contact *c)
{
    const uint32_t vertex = abut_model_vertex(pair->a, pair->i, 2 * norm(c->on[0]) > m->shape[0]->size);
    const joint kind = is_at_corner(m, c, 0) ? joint_at(pair->a, vertex, c->normal) : RISING;
    const bool buried = c->gap < -BURIED * m->shape[1]->size;
    if (!c->of[0].side && !buried && (kind == RISING || (kind == FLAT && !is_at_corner(m, c, 1))))
        return;
    emit(hits, pair, frame, c);
    if (kind != RISING && lines_at(pair->a, vertex).count > 1)
        hits->found.at[hits->found.count - 1].hit.site = 1 + (uint64_t)pair->j * pair->a->state->count + vertex;
}

static void one_line_polygon(const abut_pair *pair, abut_hits *hits)
{
    const size_t mark = abut_scratch_mark();
    const pose frame = {vec2_of(abut_model_point(pair->a, pair->i, 0)), {1, 0}};
    corner ends[2];
    contact buffer[BUFFERED];
    const outline line = outline_of_segment(vec2_of(abut_model_point(pair->a, pair->i, 1)) - frame.at, ends);
    if (line.size == 0)
        return;
    const manifold m = manifold_find(&line, frame, outline_of(pair->b, pair->j), pose_of(pair->b->state, pair->j),
                                     abut_reach(hits, pair), buffer, BUFFERED);
    for (uint32_t k = 0; k < m.count; k++)
        emit_on_line(hits, pair, frame, &m, &m.contacts[k]);
    abut_scratch_release(mark);
}

ABUT_COLLIDE_EACH(polygon_polygon, one_polygon_polygon)
ABUT_COLLIDE_EACH(line_polygon, one_line_polygon)
