/* Keeps the history of contact laws from one step to the next. A law on vectors has more of it than a contact holds, so
 * that lies in a table, and the contact's `history` names its row. The name then follows the contact wherever it goes.
 */
#include "dynamics/mechanics.h"
#include "dynamics/system/forces.h"

/* The z of a `history` whose x is a row. No force has this value. */
#define NAMES_A_ROW (-0x1p1000)

void histories_load(const pipeline *stages, abut_bond *bond, abut_history pair[2])
{
    const abut_vec3 kept = bond->contact->history;
    pair[0] = (abut_history){0};
    if (kept.z != NAMES_A_ROW)
        pair[0].vectors[0] = kept;
    else if (kept.x >= 0 && kept.x < (double)stages->histories.count)
        pair[0] = stages->histories.at[(size_t)kept.x];
    pair[1] = pair[0];
    bond->history = pair;
}

/* An implicit step has found the forces at its end, so that is where the history belongs. */
static abut_history history_after(const abut_bond *bond)
{
    abut_history after = bond->history[1];
    if (bond->linearised) {
        abut_contact_motion motion = bond_motion(bond, abut_scene_dt(bond->touch->response->scene));
        motion.implicit = true;
        abut_bond_evaluate_batched(bond, motion, &after);
    }
    return after;
}

void histories_store(pipeline *stages)
{
    const abut_bond *bonds = stages->bonds[ABUT_BY_FORCE].at;
    if (!stages->keeps_history || stages->made_by == FILLING)
        return;
    for (size_t k = 0; k < stages->contacts.count && stages->histories.count > 0; k++)
        if (stages->contacts.at[k].history.z == NAMES_A_ROW)
            stages->contacts.at[k].history = abut_zero();
    stages->histories.count = 0;
    for (const abut_bond *bond = bonds; bond < bonds + stages->bonds[ABUT_BY_FORCE].count; bond++) {
        abut_contact *contact = bond->contact;
        if (bond->history) {
            contact->history = abut_vec((double)stages->histories.count, 0, NAMES_A_ROW);
            ABUT_PUSH(stages->histories, history_after(bond));
        } else {
            contact->history =
                abut_response_of(bond->touch)->law ? abut_sub(contact->force, bond->transient) : contact->force;
        }
    }
}
