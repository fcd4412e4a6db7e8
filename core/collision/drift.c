/* Persistent manifolds. While two bodies hardly move, they touch by the same corners and edges. So their
 * contacts are carried over from the last detection: each point moves with its own body, and the normal stays. */
#include "collision/pipeline.h"

enum { TASK_PROXIES = 1024 };

/* A normal that stays is off by the angle that its bodies have drifted. Friction of at least this makes up for that. */
#define MIN_FRICTION 0.05

/* The distance from a point to the furthest corner of a box. */
static double reach_of(const abut_box *box, abut_vec3 from)
{
    const abut_vec3 low = {(double)box->low[0], (double)box->low[1], (double)box->low[2]},
                    high = {(double)box->high[0], (double)box->high[1], (double)box->high[2]};
    return abut_length(abut_vec_max(abut_sub(high, from), abut_sub(from, low)));
}

/* Follows a proxy to its present pose. Returns how far it has been from the pose at which its contacts were found, or
 * may get before the next detection; infinity if that exceeds its slack. */
static float follow(const pipeline *stages, uint32_t proxy, const abut_state *root, uint32_t carrier, float ahead,
                    float slack)
{
    const abut_travel *travel = &stages->travels[proxy];
    drift *known = &stages->drifts[proxy];
    const abut_vec3 x = root->x[carrier];
    const abut_quat q = root->q[carrier];
    known->step_shift = abut_sub(x, known->x);
    known->step_turn = abut_quat_mul(q, abut_quat_inverse(known->q));
    const abut_quat turn = known->step_turn;
    known->shift = abut_add(known->shift, known->step_shift);
    known->turn = abut_madd(known->turn, copysign(2, turn.w), abut_vec(turn.x, turn.y, turn.z));
    const double distance = abut_length(known->shift) +
                            abut_length(known->turn) * reach_of(&stages->proxy_boxes[proxy], x) +
                            (double)(ahead + fmaxf(travel->spread - known->spread, 0));
    if (!known->valid || distance > (double)slack) {
        *known = (drift){x, q, .spread = travel->spread, .valid = true};
        return INFINITY;
    }
    known->x = x;
    known->q = q;
    known->furthest = fmaxf(known->furthest, (float)distance);
    return known->furthest;
}

static void measure_range(void *data, size_t begin, size_t end)
{
    const pipeline *stages = data;
    for (const uint32_t *proxy = stages->rest.awake.at + begin; proxy < stages->rest.awake.at + end; proxy++) {
        const abut_travel *travel = &stages->travels[*proxy];
        const abut_model *model = stages->proxy_model[*proxy];
        const bool obstacle = travel->margin == INFINITY;
        const float *shift = travel->shift, slack = travel->slack * slack_share(model),
                    ahead = sqrtf(shift[0] * shift[0] + shift[1] * shift[1] + shift[2] * shift[2]);
        const uint32_t carrier =
            ahead < slack && !obstacle ? abut_model_frame(model, *proxy - model->first_proxy) : ABUT_NONE;
        if (carrier != ABUT_NONE) {
            stages->drifted[*proxy] = follow(stages, *proxy, model->state->root, carrier, ahead, slack);
            continue;
        }
        stages->drifted[*proxy] = obstacle && travel->slack > 0 ? 0 : INFINITY;
        drift_forget(stages, *proxy);
        drift_stop(stages, *proxy);
    }
}

void drift_allocate(pipeline *stages)
{
    stages->drifts = ABUT_NEW(drift, stages->proxy_count);
    stages->drifted = ABUT_NEW(float, stages->proxy_count);
}

void drift_free(pipeline *stages)
{
    abut_free(stages->drifts);
    abut_free(stages->drifted);
    stages->drifts = NULL;
    stages->drifted = NULL;
}

void drift_measure(pipeline *stages)
{
    const abut_indices *awake = &stages->rest.awake;
    for (size_t k = 0; k < awake->count && stages->travels && stages->keeps_history && !stages->drifts; k++)
        if (stages->travels[awake->at[k]].slack > 0 && stages->travels[awake->at[k]].margin < INFINITY)
            drift_allocate(stages);
    stages->carrying = stages->drifts != NULL;
    if (stages->carrying)
        abut_parallel_for(awake->count, TASK_PROXIES, measure_range, stages);
}

void drift_check_friction(pipeline *stages)
{
    for (const abut_touch *touch = stages->touches.at;
         stages->drifts && touch < stages->touches.at + stages->touches.count; touch++)
        for (size_t k = 0; k < touch->count && touch->friction < MIN_FRICTION; k++) {
            drift_forget(stages, abut_model_proxy(touch->a, touch->contacts[k].i));
            drift_forget(stages, abut_model_proxy(touch->b, touch->contacts[k].j));
        }
}

static inline abut_vec3 moved_with(const drift *body, abut_vec3 point)
{
    const abut_quat turn = body->step_turn;
    const abut_vec3 axis = {turn.x, turn.y, turn.z}, arm = abut_sub(point, abut_sub(body->x, body->step_shift)),
                    twice = abut_scale(2, abut_cross(axis, arm));
    return abut_add(point, abut_add(body->step_shift, abut_madd(abut_cross(axis, twice), turn.w, twice)));
}

void drift_carry(const pipeline *stages, const model_run *run, const abut_keyed *entry, const abut_contact *from,
                 size_t count, abut_contact *to)
{
    const drift *a = run->a->moving ? &stages->drifts[entry->first] : NULL,
                *b = run->b->moving ? &stages->drifts[entry->second] : NULL;
    for (size_t k = 0; k < count; k++) {
        const abut_vec3 on_a = a ? moved_with(a, from[k].on_a) : from[k].on_a,
                        on_b = b ? moved_with(b, from[k].on_b) : from[k].on_b;
        to[k] = from[k];
        to[k].gap = abut_dot(abut_sub(on_b, on_a), from[k].normal);
        to[k].age = from[k].age + 1;
        to[k].on_a = on_a;
        to[k].on_b = on_b;
        to[k].force = abut_zero();
    }
}
