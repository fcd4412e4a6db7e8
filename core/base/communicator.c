/* Joining and leaving a team, and seeing that each message is given once. */
#include "base/context.h"

/* Its file and then its text follow, each ending with a zero. */
typedef struct held_message {
    size_t severity, line, file_size, text_size;
} held_message;

bool team_call_roll(team *self, uint64_t purpose, bool failed, double values[2 * ABUT_SYNC_VALUES])
{
    if (self->broken)
        return false;
    values[FAILED_AT] = failed;
    values[PURPOSE_AT] = (double)purpose;
    values[OPPOSITE_AT] = -(double)purpose;
    const double began = abut_clock();
    self->functions->synchronise(self->self, values);
    self->waited += abut_clock() - began;
    const bool astray = values[PURPOSE_AT] != -values[OPPOSITE_AT];
    if (astray && values[FAILED_AT] == 0)
        abut_log(self->context, ABUT_ERROR, NULL, 0,
                 "the ranks are out of step; give them all the same options, files and plugins");
    self->broken = astray || values[FAILED_AT] != 0;
    return !self->broken;
}

static void hold(team *self, const abut_message *message)
{
    const held_message head = {message->severity, message->line, message->file ? strlen(message->file) + 1 : 0,
                               strlen(message->text) + 1};
    /* Warnings leave room for an error. */
    const size_t room = message->severity == ABUT_ERROR ? HELD_BYTES : HELD_BYTES / 2;
    if (self->held_size + sizeof head + head.file_size + head.text_size > room)
        return;
    abut_bytes held = {self->held, self->held_size, HELD_BYTES};
    abut_bytes_put(&held, &head, sizeof head);
    abut_bytes_put(&held, message->file, head.file_size);
    abut_bytes_put(&held, message->text, head.text_size);
    self->held_size = held.count;
}

bool team_lets_pass(team *self, const abut_message *message)
{
    self->erred |= message->severity == ABUT_ERROR;
    if (self->rank > 0) {
        hold(self, message);
        return false;
    }
    const char *file = message->file ? message->file : "";
    const uint64_t key = abut_hash(abut_hash(message->line, file, strlen(file)), message->text, strlen(message->text));
    for (size_t k = 0; k < self->said_count && k < MAX_REMEMBERED; k++)
        if (self->said[k] == key)
            return false;
    self->said[self->said_count++ % MAX_REMEMBERED] = key;
    return true;
}

/* Of the errors, only those of one rank are given. Its number is added unless the leader failed too. */
static void pass_on(const team *self, size_t size, uint32_t rank, bool blamed)
{
    for (const char *cursor = self->held; cursor < self->held + size;) {
        held_message head;
        abut_bytes_take(&cursor, &head, sizeof head);
        const char *file = head.file_size > 0 ? cursor : NULL, *text = cursor + head.file_size;
        cursor = text + head.text_size;
        if (head.severity != ABUT_ERROR)
            abut_log(self->context, (abut_severity)head.severity, file, head.line, "%s", text);
        else if (blamed)
            abut_log(self->context, ABUT_ERROR, file, head.line, "%s (on rank %u)", text, rank);
    }
}

/* It allocates nothing, since memory may have run out. The leader takes the ranks in turn. */
static void gather_messages(team *self, uint32_t blamed)
{
    for (uint32_t rank = 1; rank < self->ranks; rank++) {
        size_t size = self->held_size;
        for (uint32_t part = 0; part < 2 && (self->rank == 0 || self->rank == rank); part++) {
            abut_rank_message letter = {self->rank == 0 ? rank : 0, part == 0 ? sizeof size : size};
            const abut_rank_messages one = {{&letter, 1}, {part == 0 ? (char *)&size : self->held}}, none = {0};
            self->functions->exchange(self->self, self->rank == 0 ? &none : &one, self->rank == 0 ? &one : &none);
        }
        if (self->rank == 0)
            pass_on(self, size, rank, rank == blamed);
    }
}

int32_t abut_context_leave(const abut_context *context, int32_t code)
{
    team *self = context->team;
    if (!self || self->left)
        return code;
    self->left = true;
    const bool together = team_call_roll(self, TO_LEAVE, code != 0, (double[2 * ABUT_SYNC_VALUES]){0});
    double blamed = self->erred ? self->rank : self->ranks;
    self->functions->reduce(self->self, ABUT_MIN, &blamed, 1);
    double agreed = blamed == self->rank || blamed == self->ranks ? code : 0;
    self->functions->reduce(self->self, ABUT_MAX, &agreed, 1);
    gather_messages(self, (uint32_t)blamed);
    self->functions->leave(self->self);
    return together || agreed > 0 ? (int32_t)agreed : 1;
}
