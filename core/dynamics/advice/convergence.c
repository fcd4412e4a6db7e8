/* Collects solvers' convergence failures, and warns about solvers that fail step after step. */
#include "dynamics/mechanics.h"

enum { PERSISTENT_STEPS = 20 };

void abut_report_unconverged(const abut_component *solver, const char *attribute, int32_t iterations, double residual)
{
    const adviser *advice = &solver->scene->mechanics->adviser;
    if (advice->reports && advice->convergence.said.count < MAX_WARNINGS)
        ABUT_PUSH(advice->reports[abut_worker()], (solver_failure){solver, attribute, iterations, residual});
}

/* Solvers written on the same source line, as by an include, count as one cause. */
static uint64_t line_of(const abut_component *solver)
{
    const location where = location_of(record_of(solver), NULL);
    return abut_hash(where.line, where.file, strlen(where.file));
}

/* Reports arrive in any order, so ties are broken by path. */
static bool is_worse(const solver_failure *a, const solver_failure *b)
{
    return a->residual != b->residual ? a->residual > b->residual
                                      : strcmp(abut_path(a->solver), abut_path(b->solver)) < 0;
}

/* Records a failure. Returns true once its solver has failed for long enough to be reported. */
static bool take_report(adviser *advice, solver_failure report, uint64_t step)
{
    const uint64_t cause = line_of(report.solver);
    if (!watch_wants(&advice->convergence, cause))
        return false;
    const uint32_t index = abut_hash_map_add(&advice->struggling_of, cause, (uint32_t)advice->struggling.count);
    report.since = report.last = step;
    if (index == advice->struggling.count)
        ABUT_PUSH(advice->struggling, report);
    solver_failure *known = &advice->struggling.at[index];
    report.since = known->last + 1 < step ? step : known->since;
    if (known->last < step || is_worse(&report, known))
        *known = report;
    return step + 1 - known->since == PERSISTENT_STEPS;
}

static void warn_persistent(adviser *advice, uint64_t step)
{
    while (true) {
        const solver_failure *worst = NULL;
        for (const solver_failure *entry = advice->struggling.at;
             entry < advice->struggling.at + advice->struggling.count; entry++)
            if (entry->last == step && step + 1 - entry->since == PERSISTENT_STEPS &&
                watch_wants(&advice->convergence, line_of(entry->solver)) && (!worst || is_worse(entry, worst)))
                worst = entry;
        if (!worst)
            return;
        abut_warn(worst->solver, worst->attribute,
                  "%s did not converge in any of steps %llu to %llu: %d iterations left a relative residual of %.2g; "
                  "try %s=\"%lld\" or a smaller dt%s",
                  abut_path(worst->solver), (unsigned long long)worst->since, (unsigned long long)step,
                  worst->iterations, worst->residual, worst->attribute, 4LL * worst->iterations,
                  watch_note(&advice->convergence, line_of(worst->solver)));
    }
}

void convergence_check(abut_scene *scene)
{
    adviser *advice = &scene->mechanics->adviser;
    bool due = false;
    for (failure_list *list = advice->reports; list < advice->reports + scene->heap.workers; list++)
        for (; list->count > 0; list->count--)
            due |= take_report(advice, list->at[list->count - 1], scene->stats.steps);
    if (due)
        warn_persistent(advice, scene->stats.steps);
}
