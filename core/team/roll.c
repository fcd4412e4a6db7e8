/* Exchanges between ranks. Each starts with the same roll call, and so does leaving. So a rank that fails at any point
 * meets the others wherever they wait, and none waits for ever. */
#include "scene/scene.h"

enum { FAILED_AT, PURPOSE_AT, OPPOSITE_AT, MOST_AT };

uint32_t abut_rank(const abut_scene *scene)
{
    return scene->team ? scene->team->rank : 0;
}

uint32_t abut_ranks(const abut_scene *scene)
{
    return scene->team ? scene->team->ranks : 1;
}

bool team_call_roll(team *self, uint64_t purpose, bool failed, double values[2 * ABUT_ROLL_CALL])
{
    if (self->broken)
        return false;
    values[FAILED_AT] = failed;
    values[PURPOSE_AT] = (double)purpose;
    values[OPPOSITE_AT] = -(double)purpose;
    const double began = abut_clock();
    self->functions->meet(self->self, values);
    self->waited += abut_clock() - began;
    const bool astray = values[PURPOSE_AT] != -values[OPPOSITE_AT];
    if (astray && values[FAILED_AT] == 0)
        abut_log(self->context, ABUT_ERROR, NULL, 0,
                 "the ranks are out of step; give them all the same options, files and plugins");
    self->broken = astray || values[FAILED_AT] != 0;
    return !self->broken;
}

static void attend(const abut_scene *scene, uint64_t purpose, double values[2 * ABUT_ROLL_CALL])
{
    if (!team_call_roll(scene->team, purpose, scene->status != ABUT_OK, values))
        heap_give_up();
}

void abut_team_fold(const abut_scene *scene, abut_fold how, double *values, size_t count)
{
    if (!scene->team)
        return;
    double roll[2 * ABUT_ROLL_CALL] = {0}, *room = roll + (how == ABUT_SUM ? ABUT_ROLL_CALL : MOST_AT);
    const size_t riding = count <= ABUT_ROLL_CALL - (how == ABUT_SUM ? 0U : MOST_AT) ? count : 0;
    const double sign = how == ABUT_LEAST ? -1 : 1;
    for (size_t k = 0; k < riding; k++)
        room[k] = sign * values[k];
    attend(scene, count * ERRANDS + TO_FOLD + how, roll);
    for (size_t k = 0; k < riding; k++)
        values[k] = sign * room[k];
    if (riding < count)
        scene->team->functions->fold(scene->team->self, how, values, count);
}

const double *abut_team_pool(const abut_scene *scene, const double *values, size_t *count)
{
    if (!scene->team)
        return values;
    double *counts = ABUT_SCRATCH_ZEROED(double, abut_ranks(scene));
    counts[abut_rank(scene)] = (double)*count;
    abut_team_fold(scene, ABUT_SUM, counts, abut_ranks(scene));
    size_t before = 0, total = 0;
    for (uint32_t rank = 0; rank < abut_ranks(scene); rank++) {
        before = rank == abut_rank(scene) ? total : before;
        total += (size_t)counts[rank];
    }
    double *pool = ABUT_SCRATCH_ZEROED(double, total);
    for (size_t k = 0; k < *count; k++)
        pool[before + k] = values[k];
    abut_team_fold(scene, ABUT_SUM, pool, total);
    *count = total;
    return pool;
}

/* In scratch memory. */
static abut_mail collect(abut_bytes *outboxes, uint32_t ranks)
{
    size_t size = 0;
    for (uint32_t rank = 0; rank < ranks; rank++)
        size += outboxes[rank].count;
    abut_mail out = {{ABUT_SCRATCH(abut_letter, ranks)}, {ABUT_SCRATCH(char, size)}};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        abut_bytes *box = &outboxes[rank];
        if (box->count > 0) {
            out.letters.at[out.letters.count++] = (abut_letter){rank, box->count};
            memcpy(out.bytes.at + out.bytes.count, box->at, box->count);
            out.bytes.count += box->count;
        }
        abut_free(box->at);
        *box = (abut_bytes){0};
    }
    return out;
}

abut_mail abut_team_post(const abut_scene *scene, abut_bytes *outboxes)
{
    const abut_mail out = collect(outboxes, abut_ranks(scene));
    const team *own = scene->team;
    if (!own)
        return out;
    abut_mail in = {{ABUT_SCRATCH(abut_letter, own->ranks)}};
    attend(scene, TO_POST, (double[2 * ABUT_ROLL_CALL]){0});
    in.letters.count = own->functions->announce(own->self, &out, in.letters.at);
    for (size_t k = 0; k < in.letters.count; k++)
        in.bytes.count += in.letters.at[k].size;
    in.bytes.at = ABUT_SCRATCH(char, in.bytes.count);
    attend(scene, TO_RECEIVE, (double[2 * ABUT_ROLL_CALL]){0});
    own->functions->deliver(own->self, &out, &in);
    return in;
}

void abut_team_swap(const abut_scene *scene, const abut_mail *out, const abut_mail *in)
{
    scene->team->functions->swap(scene->team->self, out, in);
}

void abut_team_cut(const abut_scene *scene, const abut_weighted *points, size_t count)
{
    attend(scene, TO_CUT, (double[2 * ABUT_ROLL_CALL]){0});
    scene->team->functions->cut(scene->team->self, points, count);
}

uint32_t abut_team_rank_at(const abut_scene *scene, abut_vec3 point)
{
    return scene->team ? scene->team->functions->rank_at(scene->team->self, point) : 0;
}
