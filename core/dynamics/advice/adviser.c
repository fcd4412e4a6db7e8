/* When to look, and what has been said. */
#include "dynamics/mechanics.h"

/* Tries that a watch may spend at once, and the slots and contacts whose cost in one step pays for one more. */
enum { FREE_TRIES = 4000, WORK_FOR_A_TRY = 96 };

void adviser_start(void *data)
{
    abut_scene *scene = data;
    scene->mechanics->adviser.reports = ABUT_NEW(shortfall_list, abut_workers());
}

uint64_t cause_of(const abut_model *a, const abut_model *b)
{
    const uint32_t first = (uint32_t)a->state->root->solver.scene_slot,
                   second = (uint32_t)b->state->root->solver.scene_slot;
    return abut_unordered(first, second);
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

/* Sets the next look: after `wait` steps, or when the tries so far are paid for. */
static void rest(const abut_scene *scene, watch *kind, uint64_t wait)
{
    const double each_step = 0.5 + (double)(scene->mechanics->slots + scene->stats.contacts) / WORK_FOR_A_TRY;
    const double paid = (kind->tries - FREE_TRIES) / each_step;
    kind->next =
        kind->said.count < MAX_WARNINGS ? (uint64_t)abut_max((double)(scene->stats.steps + wait), paid) : UINT64_MAX;
}

void advise_on_collisions(abut_scene *scene)
{
    adviser *own = &scene->mechanics->adviser;
    const uint64_t step = scene->stats.steps;
    if (step >= own->pace.next && !scene->pipeline->guard && !scene->mechanics->solves_contacts)
        rest(scene, &own->pace, pace_look(scene));
    /* A contact that is too stiff may last for one step, so a new bond is a reason to look. */
    const size_t bonds = scene->pipeline->bonds[ABUT_BY_FORCE].count;
    if (bonds > 0 && step >= own->stiffness.next && (bonds > own->bonds || step % QUIET_STEPS == 0)) {
        stiffness_look(scene);
        rest(scene, &own->stiffness, 1);
    }
    own->bonds = bonds;
}
