/* Joints among soft contacts, by block Gauss-Seidel. A joint's unbounded rows are solved together, and the rest one by
 * one. Joints of one colour share no body that moves, so workers share them. */
#include "soft.h"

enum { TASK_JOINTS = 64 };

/* A row with its Jacobian, and the change of velocity that a unit impulse makes, for each of the joint's bodies. */
typedef struct soft_row {
    linear_row of;
    float8 jacobian[ABUT_JOINT_BODIES], response[ABUT_JOINT_BODIES];
    double impulse;
} soft_row;

struct soft_joint {
    const joint *of;
    uint32_t count, block; /* of its rows; the first `block` are the unbounded ones */
    soft_row *rows;
    /* The rows' inverse mass matrix: L D L^T for the block, with 1 / D on the diagonal; for the others 1 / diagonal. */
    double (*factor)[ABUT_JOINT_ROWS];
};

typedef struct joint_pass {
    const step *st;
    soft_joint *joints;
    pass kind;
    double h;
} joint_pass;

static double dot8(float8 a, float8 b)
{
    const float8 p = a * b;
    return (double)((p[0] + p[1] + p[2]) + (p[4] + p[5] + p[6]));
}

static void apply(const step *st, const soft_row *row, double impulse)
{
    const joint *jt = row->of.of;
    for (uint32_t b = 0; b < jt->body_count; b++)
        if (st->moves[jt->body[b]])
            st->velocity[jt->body[b]] += (float)impulse * row->response[b];
}

static double coupling(const soft_row *a, const soft_row *b)
{
    double sum = 0;
    for (uint32_t k = 0; k < a->of.of->body_count; k++)
        sum += dot8(a->jacobian[k], b->response[k]);
    return sum;
}

/* A row that repeats earlier ones, or along which nothing can move, gets no impulse. */
static void factorise(const soft_joint *sj)
{
    for (uint32_t i = 0; i < sj->count; i++) {
        const double diagonal = coupling(&sj->rows[i], &sj->rows[i]) + sj->rows[i].of.compliance;
        double pivot = diagonal, scaled[ABUT_JOINT_ROWS];
        for (uint32_t j = 0; j < i && i < sj->block; j++) {
            scaled[j] = coupling(&sj->rows[i], &sj->rows[j]);
            for (uint32_t k = 0; k < j; k++)
                scaled[j] -= scaled[k] * sj->factor[j][k];
            sj->factor[i][j] = scaled[j] * sj->factor[j][j];
            pivot -= scaled[j] * sj->factor[i][j];
        }
        sj->factor[i][i] = pivot > 1e-6 * diagonal ? 1 / pivot : 0;
    }
}

/* The bodies' velocities already hold the last sub-step's impulses, so those are taken back, and applied anew. */
static void linearise(const joint_pass *task, soft_joint *sj)
{
    const step *st = task->st;
    const joint *jt = sj->of;
    for (uint32_t r = 0; r < sj->count; r++)
        apply(st, &sj->rows[r], -sj->rows[r].impulse);
    linear_row rows[ABUT_JOINT_ROWS];
    const uint32_t count = joint_linearise(&st->poses, jt, task->h, rows);
    sj->count = 0;
    for (uint32_t bounded = 0; bounded < 2; bounded++) {
        sj->block = sj->count;
        for (uint32_t r = 0; r < count; r++)
            if (row_is_bounded(&rows[r]) == bounded)
                sj->rows[sj->count++].of = rows[r];
    }
    for (uint32_t b = 0; b < jt->body_count; b++) {
        const body *rb = &st->of.bodies[jt->body[b]];
        const abut_mat3 by_mass = body_inverse(rb, 0), by_inertia = body_inverse(rb, 1);
        for (soft_row *row = sj->rows; row < sj->rows + sj->count; row++) {
            row->jacobian[b] = float8_of(row->of.linear[b], row->of.angular[b]);
            row->response[b] =
                float8_of(abut_apply(by_mass, row->of.linear[b]), abut_apply(by_inertia, row->of.angular[b]));
        }
    }
    for (soft_row *row = sj->rows; row < sj->rows + sj->count; row++) {
        row->impulse = abut_clamp(task->h * jt->of->force[row->of.number], row->of.low, row->of.high);
        apply(st, row, row->impulse);
    }
    factorise(sj);
}

/* 0 unless a row's error is opened in this pass, as a stiff spring would. Otherwise 1, or less to open it slowly. */
static double slowing_of(const step *st, const linear_row *row, pass kind)
{
    if (kind != PUSH || row->compliance > 0 || row->push == 0 || row_is_open(row))
        return 0;
    const double reach = abut_square(row->force) > 0 ? joint_reach(row->of) : 1;
    return reach > 0 ? abut_min(1, MAX_OPENING * reach / st->of.self->dt / ((double)JOINT_OPENING * fabs(row->push)))
                     : 1;
}

/* The speed that a row lacks. */
static double shortfall(const step *st, const soft_row *row, pass kind)
{
    const bool open = row_is_open(&row->of) && (kind == PUSH || row->impulse == 0);
    double speed = row->of.target - row->of.compliance * row->impulse +
                   (open ? 1 : (double)JOINT_OPENING * slowing_of(st, &row->of, kind)) * row->of.push;
    for (uint32_t b = 0; b < row->of.of->body_count; b++)
        speed -= dot8(row->jacobian[b], st->velocity[row->of.of->body[b]]);
    return speed;
}

static void change(const step *st, soft_row *row, double increment, pass kind)
{
    const double strength = (double)JOINT_SPRING / ((double)JOINT_SPRING + slowing_of(st, &row->of, kind));
    const double impulse = abut_clamp(strength * (row->impulse + increment), row->of.low, row->of.high);
    apply(st, row, impulse - row->impulse);
    row->impulse = impulse;
}

static void solve(const step *st, const soft_joint *sj, pass kind)
{
    for (uint32_t r = sj->block; r < sj->count; r++)
        change(st, &sj->rows[r], sj->factor[r][r] * shortfall(st, &sj->rows[r], kind), kind);
    double x[ABUT_JOINT_ROWS];
    for (uint32_t i = 0; i < sj->block; i++) {
        x[i] = shortfall(st, &sj->rows[i], kind);
        for (uint32_t j = 0; j < i; j++)
            x[i] -= sj->factor[i][j] * x[j];
    }
    for (uint32_t i = sj->block; i-- > 0;) {
        x[i] *= sj->factor[i][i];
        for (uint32_t j = i + 1; j < sj->block; j++)
            x[i] -= sj->factor[j][i] * x[j];
        change(st, &sj->rows[i], x[i], kind);
    }
}

static void run_range(void *data, size_t begin, size_t end)
{
    const joint_pass *task = data;
    for (soft_joint *sj = task->joints + begin; sj < task->joints + end; sj++)
        if (task->kind == WARM_START)
            linearise(task, sj);
        else
            solve(task->st, sj, task->kind);
}

static void run(const step *st, pass kind, double h)
{
    const uint32_t *start = st->joint_colours.start;
    for (size_t c = 0; c < st->joint_colour_count; c++)
        abut_parallel_for(start[c + 1] - start[c], TASK_JOINTS, run_range,
                          &(joint_pass){st, st->joints + start[c], kind, h});
}

void soft_joints_make(step *st, const uint32_t *chosen, size_t count)
{
    st->joint_count = count;
    st->joint_colours = colour_joints(st, chosen, count, &st->joint_colour_count);
    st->joints = ABUT_SCRATCH(soft_joint, count);
    for (size_t k = 0; k < count; k++) {
        const joint *jt = &st->of.joints[st->joint_colours.members[k]];
        st->joints[k] = (soft_joint){jt, .rows = ABUT_SCRATCH(soft_row, jt->row_count),
                                     .factor = abut_scratch(jt->row_count, sizeof *st->joints[k].factor)};
    }
    if (count > 0)
        st->poses = posing_make(&st->of);
}

void soft_joints_linearise(const step *st, double h)
{
    if (st->joint_count == 0)
        return;
    posing_update(&st->poses, st->done * st->of.h, h);
    run(st, WARM_START, h);
}

void soft_joints_sweep(const step *st, pass kind)
{
    run(st, kind, 0);
}

void soft_joints_record(const step *st, double h)
{
    for (const soft_joint *sj = st->joints; sj < st->joints + st->joint_count; sj++) {
        abut_vec3 impulse = abut_zero();
        for (const soft_row *row = sj->rows; row < sj->rows + sj->count; row++) {
            row_record(st->of.self, &row->of, row->impulse, h);
            impulse = abut_madd(impulse, row->impulse, row->of.force);
        }
        joint_breaks(sj->of, abut_scale(1 / (h > 0 ? h : st->of.self->dt), impulse));
    }
}
