/* Takes the groups of a batch through their span. */
#include "rigid.h"

enum { TASK_MANIFOLDS = 16 };

typedef struct passage {
    solver *self;
    const batch *of;
    uint64_t end;
} passage;

/* A span that is cut short keeps its sub-steps about as long. */
static uint32_t substeps_of(const passage *work, const group *own)
{
    return (uint32_t)ceil(own->substeps *
                          ((double)(work->end - work->of->start) / (double)(work->of->end - work->of->start)));
}

static span span_of(const passage *work, const group *own)
{
    const double length = seconds_of(work->self, work->end - work->of->start);
    return (span){.self = work->self,
                  .bodies = work->of->bodies.at + own->first_body,
                  .manifolds = work->of->manifolds.at + own->first_manifold,
                  .body_count = own->body_count,
                  .manifold_count = own->manifold_count,
                  .length = length,
                  .h = length / substeps_of(work, own),
                  .compliance = own->how.compliance,
                  .passes = own->how.passes};
}

static const span_method *method_of(const group *own)
{
    return own->how.by == BY_NEWTON ? &newton_method : &soft_method;
}

static void *begin_group(const passage *work, const group *own)
{
    const span of = span_of(work, own);
    impacts_run(&of, method_of(own));
    if (work->self->has_smooth && of.h < of.length)
        rolling_advance(&of);
    return method_of(own)->begin(&of);
}

static void solve_group(const passage *work, const group *own)
{
    const size_t mark = abut_scratch_mark();
    void *data = begin_group(work, own);
    method_of(own)->advance(data, substeps_of(work, own));
    method_of(own)->end(data);
    abut_scratch_release(mark);
}

static void solve_by_newton(void *data, size_t begin, size_t end)
{
    const passage *work = data;
    for (const group *own = work->of->groups.at + begin; own < work->of->groups.at + end; own++)
        if (own->how.by == BY_NEWTON && !own->how.driven)
            solve_group(work, own);
}

/* Forces that depend on the state are evaluated in every sub-step, for all the driven groups at once. */
static void solve_driven(const passage *work, const group *first)
{
    solver *self = work->self;
    abut_system *system = self->system;
    const size_t mark = abut_scratch_mark(), count = work->of->groups.count;
    const group *groups = work->of->groups.at;
    const uint32_t substeps = substeps_of(work, first);
    const uint64_t start = work->of->start, ticks = work->end - start;
    void **data = ABUT_SCRATCH(void *, count);
    for (size_t g = 0; g < count; g++)
        data[g] = groups[g].how.driven ? begin_group(work, &groups[g]) : NULL;
    for (uint32_t done = 0; done < substeps; done++) {
        obstacles_pose(self, start + ticks * done / substeps);
        for (size_t s = 0; s < system->mapped.count && (start > 0 || done > 0); s++)
            abut_state_update_mapped(system->mapped.at[s]);
        abut_system_force(system, ABUT_NO_GYROSCOPE, (double)ticks / (double)STEP_TICKS / substeps, self->acceleration);
        abut_system_accelerate(system, self->acceleration);
        for (size_t g = 0; g < count; g++)
            if (data[g])
                method_of(&groups[g])->advance(data[g], 1);
    }
    for (size_t g = 0; g < count; g++)
        if (data[g])
            method_of(&groups[g])->end(data[g]);
    abut_scratch_release(mark);
}

void groups_solve(solver *self, const batch *own, uint64_t time)
{
    passage work = {self, own, time};
    const group *driven = NULL;
    size_t exact = 0;
    obstacles_pose(self, own->start);
    for (const group *each = own->groups.at; each < own->groups.at + own->groups.count; each++)
        if (each->how.by == BY_SLEEPING)
            sleep_through((const span[]){span_of(&work, each)});
        else if (each->how.driven)
            driven = each;
        else if (each->how.by == BY_NEWTON)
            exact += (1 + each->manifold_count) * each->substeps;
        else
            solve_group(&work, each);
    if (exact > 0)
        abut_parallel_for(own->groups.count, abut_grain(own->groups.count, exact, TASK_MANIFOLDS), solve_by_newton,
                          &work);
    if (driven)
        solve_driven(&work, driven);
}
