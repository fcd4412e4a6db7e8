/* Keeps the lever arms of faceted bodies up to date within a span, without new detection. Such a body pivots on its own
 * corners and edges, so each contact point moves with its body. */
#include "rigid.h"

/* A contact as it was found. */
typedef struct found_point {
    abut_vec3 on[2];
    double gap;
} found_point;

/* Sets the contacts from those that were found, for bodies that were at `before` then. */
static void move_points(const span *sp, const abut_pose *before, const found_point *found)
{
    const size_t mark = abut_scratch_mark();
    abut_quat *turns = ABUT_SCRATCH(abut_quat, sp->body_count);
    for (size_t b = 0; b < sp->body_count; b++)
        turns[b] = abut_quat_mul(body_orientation(&sp->bodies[b]), abut_quat_inverse(before[b].q));
    for (const manifold *mf = sp->manifolds; mf < sp->manifolds + sp->manifold_count; mf++)
        for (abut_contact *c = mf->contacts; c < mf->contacts + mf->count; c++, found++) {
            for (uint32_t side = 0; side < 2; side++) {
                const uint32_t b = mf->body[side];
                if (sp->bodies[b].moves)
                    *(side ? &c->on_b : &c->on_a) = abut_add(
                        body_position(&sp->bodies[b]), abut_rotate(turns[b], abut_sub(found->on[side], before[b].x)));
            }
            c->gap = abut_dot(abut_sub(c->on_b, c->on_a), c->normal);
        }
    abut_scratch_release(mark);
}

void levers_follow(const span *sp, const span_method *by, uint32_t substeps)
{
    abut_pose *before = ABUT_SCRATCH(abut_pose, sp->body_count);
    for (size_t b = 0; b < sp->body_count; b++)
        before[b] = (abut_pose){body_position(&sp->bodies[b]), body_orientation(&sp->bodies[b])};
    found_point *found = ABUT_SCRATCH(found_point, MAX_POINTS * sp->manifold_count), *next = found;
    for (const manifold *mf = sp->manifolds; mf < sp->manifolds + sp->manifold_count; mf++)
        for (const abut_contact *c = mf->contacts; c < mf->contacts + mf->count; c++)
            *next++ = (found_point){{c->on_a, c->on_b}, c->gap};

    span one = *sp;
    one.length = sp->h;
    for (uint32_t done = 0; done < substeps; done++) {
        const size_t mark = abut_scratch_mark();
        if (done > 0)
            move_points(sp, before, found);
        void *data = by->begin(&one);
        by->advance(data, 1);
        by->end(data);
        abut_scratch_release(mark);
    }

    /* The pipeline may carry the contacts on, from the poses at which it found them. */
    for (const manifold *mf = sp->manifolds; mf < sp->manifolds + sp->manifold_count; mf++)
        for (abut_contact *c = mf->contacts; c < mf->contacts + mf->count; c++, found++) {
            c->on_a = found->on[0];
            c->on_b = found->on[1];
            c->gap = found->gap;
        }
}
