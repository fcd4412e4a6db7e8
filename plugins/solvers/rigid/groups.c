/* Advances the groups of a batch through their span. */
#include "rigid.h"

/* Work is counted in sub-steps of one manifold by Newton's method, which costs as much as many soft ones. */
enum { TASK_MANIFOLDS = 16, NEWTON_COST = 32 };

typedef struct batch_job {
    solver *self;
    const batch *of;
    uint64_t end;
} batch_job;

/* A span that is cut short keeps its sub-steps about as long. */
static uint32_t substeps_of(const batch_job *job, const group *grp)
{
    return (uint32_t)ceil(grp->substeps *
                          ((double)(job->end - job->of->start) / (double)(job->of->end - job->of->start)));
}

static span span_of(const batch_job *job, const group *grp)
{
    const double length = seconds_of(job->self, job->end - job->of->start);
    return (span){.self = job->self,
                  .bodies = job->of->bodies.at + grp->first_body,
                  .manifolds = job->of->manifolds.at + grp->first_manifold,
                  .body_count = grp->body_count,
                  .manifold_count = grp->manifold_count,
                  .length = length,
                  .h = length / substeps_of(job, grp),
                  .compliance = grp->how.compliance,
                  .passes = grp->how.passes,
                  .settled = grp->how.settled,
                  .joints = grp->joint_count > 0 ? job->of->joints.at + grp->first_joint : NULL,
                  .joint_count = grp->joint_count};
}

static const span_method *method_of(const group *grp)
{
    return grp->how.by == BY_NEWTON ? &newton_method : &soft_method;
}

static void *begin_group(const batch_job *job, const group *grp)
{
    const span of = span_of(job, grp);
    impacts_run(&of, method_of(grp));
    if (job->self->has_smooth && of.h < of.length)
        rolling_advance(&of);
    return method_of(grp)->begin(&of);
}

static void solve_group(const batch_job *job, const group *grp)
{
    const size_t mark = abut_scratch_mark();
    if (grp->how.follows) {
        const span of = span_of(job, grp);
        impacts_run(&of, method_of(grp));
        levers_follow(&of, method_of(grp), substeps_of(job, grp));
    } else {
        void *data = begin_group(job, grp);
        method_of(grp)->advance(data, substeps_of(job, grp));
        method_of(grp)->end(data);
    }
    abut_scratch_release(mark);
}

/* Whether one worker solves the group by itself. */
static bool is_small(const group *grp)
{
    return !grp->how.driven && grp->how.by != BY_SLEEPING &&
           (grp->how.by == BY_NEWTON ||
            grp->body_count + grp->manifold_count + grp->joint_count <= 2 * (size_t)GROUP_SIZE);
}

static void solve_small(void *data, size_t begin, size_t end)
{
    const batch_job *job = data;
    for (const group *grp = job->of->groups.at + begin; grp < job->of->groups.at + end; grp++)
        if (is_small(grp))
            solve_group(job, grp);
}

/* Forces that depend on the state are evaluated in every sub-step, for all the driven groups at once. */
static void solve_driven(const batch_job *job, const group *first)
{
    solver *self = job->self;
    const abut_system *system = &self->forced;
    const size_t mark = abut_scratch_mark(), count = job->of->groups.count;
    const group *groups = job->of->groups.at;
    const uint32_t substeps = substeps_of(job, first);
    const uint64_t start = job->of->start, ticks = job->end - start;
    void **data = ABUT_SCRATCH(void *, count);
    for (size_t g = 0; g < count; g++)
        data[g] = groups[g].how.driven ? begin_group(job, &groups[g]) : NULL;
    for (uint32_t done = 0; done < substeps; done++) {
        obstacles_pose(self, start + ticks * done / substeps);
        for (size_t s = 0; s < system->mapped.count && (start > 0 || done > 0); s++)
            abut_state_update_mapped(system->mapped.at[s]);
        forces_evaluate(self, (double)ticks / (double)STEP_TICKS / substeps);
        for (size_t g = 0; g < count; g++)
            if (data[g])
                method_of(&groups[g])->advance(data[g], 1);
    }
    for (size_t g = 0; g < count; g++)
        if (data[g])
            method_of(&groups[g])->end(data[g]);
    abut_scratch_release(mark);
}

void groups_solve(solver *self, const batch *bt, uint64_t time)
{
    batch_job job = {self, bt, time};
    const group *driven = NULL;
    size_t work = 0;
    obstacles_pose(self, bt->start);
    for (const group *grp = bt->groups.at; grp < bt->groups.at + bt->groups.count; grp++)
        if (grp->how.by == BY_SLEEPING)
            sleep_through((const span[]){span_of(&job, grp)});
        else if (grp->how.driven)
            driven = grp;
        else if (is_small(grp))
            work += (1 + grp->manifold_count + grp->joint_count) * grp->substeps /
                    (grp->how.by == BY_NEWTON ? 1 : NEWTON_COST);
        else
            solve_group(&job, grp);
    abut_parallel_for(bt->groups.count, abut_grain(bt->groups.count, work + 1, TASK_MANIFOLDS), solve_small, &job);
    if (driven)
        solve_driven(&job, driven);
}
