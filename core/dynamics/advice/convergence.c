/* Gathers what solvers report, and speaks of those that fail step after step. */
#include "dynamics/mechanics.h"

#include <string.h>

enum { PERSISTENT_STEPS = 20 };

void abut_report_unconverged(const abut_component *solver, const char *attribute, int32_t iterations, double residual)
{
    const adviser *own = &solver->scene->mechanics->adviser;
    if (own->reports && own->convergence.said.count < MAX_WARNINGS)
        ABUT_PUSH(own->reports[abut_worker()], (shortfall){solver, attribute, iterations, residual});
}

/* Solvers that are written on one line, as by an include, are one cause. */
static uint64_t line_of(const abut_component *solver)
{
    const location where = location_of(record_of(solver), NULL);
    return abut_hash(where.line, where.file, strlen(where.file));
}

/* Reports come in any order, so a tie goes by the names. */
static bool is_worse(const shortfall *a, const shortfall *b)
{
    return a->residual != b->residual ? a->residual > b->residual
                                      : strcmp(abut_path(a->solver), abut_path(b->solver)) < 0;
}

/* Returns whether its solver has failed for long enough to be named. */
static bool take_report(adviser *own, shortfall report, uint64_t step)
{
    const uint64_t cause = line_of(report.solver);
    if (!watch_wants(&own->convergence, cause))
        return false;
    const uint32_t index = abut_hash_map_add(&own->struggling_of, cause, (uint32_t)own->struggling.count);
    report.since = report.last = step;
    if (index == own->struggling.count)
        ABUT_PUSH(own->struggling, report);
    shortfall *known = &own->struggling.at[index];
    report.since = known->last + 1 < step ? step : known->since;
    if (known->last < step || is_worse(&report, known))
        *known = report;
    return step + 1 - known->since == PERSISTENT_STEPS;
}

static void speak(adviser *own, uint64_t step)
{
    while (true) {
        const shortfall *worst = NULL;
        for (const shortfall *each = own->struggling.at; each < own->struggling.at + own->struggling.count; each++)
            if (each->last == step && step + 1 - each->since == PERSISTENT_STEPS &&
                watch_wants(&own->convergence, line_of(each->solver)) && (!worst || is_worse(each, worst)))
                worst = each;
        if (!worst)
            return;
        abut_warn(worst->solver, worst->attribute,
                  "%s did not converge in any of steps %llu to %llu: %d iterations left a relative residual of %.2g; "
                  "try %s=\"%lld\" or a smaller dt%s",
                  abut_path(worst->solver), (unsigned long long)worst->since, (unsigned long long)step,
                  worst->iterations, worst->residual, worst->attribute, 4LL * worst->iterations,
                  watch_note(&own->convergence, line_of(worst->solver)));
    }
}

void convergence_look(abut_scene *scene)
{
    adviser *own = &scene->mechanics->adviser;
    bool due = false;
    for (shortfall_list *list = own->reports; list < own->reports + scene->heap.workers; list++)
        for (; list->count > 0; list->count--)
            due |= take_report(own, list->at[list->count - 1], scene->stats.steps);
    if (due)
        speak(own, scene->stats.steps);
}
