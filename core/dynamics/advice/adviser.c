/* Schedules the run-time diagnostics, and keeps track of what they have reported. */
#include "dynamics/mechanics.h"

/* A check's initial budget of tries, and the slots and contacts in a step that earn one more. */
enum { FREE_TRIES = 4000, WORK_FOR_A_TRY = 96 };

void adviser_start(void *data)
{
    abut_scene *scene = data;
    scene->mechanics->adviser.reports = ABUT_NEW(failure_list, abut_workers());
}

uint64_t cause_of(const abut_model *a, const abut_model *b)
{
    return abut_unordered((uint32_t)a->state->root->solver.scene_slot, (uint32_t)b->state->root->solver.scene_slot);
}

bool watch_wants(const watch *kind, uint64_t cause)
{
    return kind->said.count < MAX_WARNINGS && abut_hash_map_get(&kind->said, cause) == ABUT_NONE;
}

const char *watch_note(watch *kind, uint64_t cause)
{
    abut_hash_map_add(&kind->said, cause, 0);
    return kind->said.count < MAX_WARNINGS ? "" : " (further warnings of this kind are left out)";
}

/* Schedules the next check: after `wait` steps, or later if the tries so far have not yet been earned. */
static void schedule(const abut_scene *scene, watch *kind, uint64_t wait)
{
    const double per_step = 0.5 + (double)(scene->mechanics->slots + scene->stats.contacts) / WORK_FOR_A_TRY;
    const double paid = (kind->tries - FREE_TRIES) / per_step;
    kind->next =
        kind->said.count < MAX_WARNINGS ? (uint64_t)abut_max((double)(scene->stats.steps + wait), paid) : UINT64_MAX;
}

void advise_on_collisions(abut_scene *scene)
{
    adviser *advice = &scene->mechanics->adviser;
    const uint64_t step = scene->stats.steps;
    if (step >= advice->pace.next && !scene->pipeline->ccd && !scene->mechanics->solves_contacts)
        schedule(scene, &advice->pace, pace_check(scene));
    /* A contact that is too stiff may last only one step, so a new contact triggers a check. */
    const size_t bonds = scene->pipeline->bonds[ABUT_BY_FORCE].count;
    if (bonds > 0 && step >= advice->stiffness.next && (bonds > advice->bonds || step % QUIET_STEPS == 0)) {
        stiffness_check(scene);
        schedule(scene, &advice->stiffness, 1);
    }
    advice->bonds = bonds;
}
