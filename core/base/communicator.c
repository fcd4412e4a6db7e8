/* Keeps MPI ranks in step, passes their log messages to rank 0 without repeats, and leaves the communicator. */
#include "base/context.h"

/* The header of a buffered message. The file name and then the text follow, each ending with a zero. */
typedef struct message_head {
    size_t severity, line, file_size, text_size;
} message_head;

bool team_handshake(team *self, uint64_t operation, bool failed, double values[2 * ABUT_SYNC_VALUES])
{
    if (self->broken)
        return false;
    values[FAILED_AT] = failed;
    values[OPERATION_AT] = (double)operation;
    values[NEGATED_AT] = -(double)operation;
    const double began = abut_clock();
    self->functions->synchronise(self->self, values);
    self->waited += abut_clock() - began;
    const bool mismatched = values[OPERATION_AT] != -values[NEGATED_AT];
    if (mismatched && values[FAILED_AT] == 0)
        abut_log(self->context, ABUT_ERROR, NULL, 0,
                 "the ranks are out of step; give them all the same options, files and plugins");
    self->broken = mismatched || values[FAILED_AT] != 0;
    return !self->broken;
}

static void buffer_message(team *self, const abut_message *message)
{
    const message_head head = {message->severity, message->line, message->file ? strlen(message->file) + 1 : 0,
                               strlen(message->text) + 1};
    /* Warnings may fill only half of the buffer, so that an error still fits. */
    const size_t capacity = message->severity == ABUT_ERROR ? HELD_BYTES : HELD_BYTES / 2;
    if (self->held_size + sizeof head + head.file_size + head.text_size > capacity)
        return;
    abut_bytes held = {self->held, self->held_size, HELD_BYTES};
    abut_bytes_put(&held, &head, sizeof head);
    abut_bytes_put(&held, message->file, head.file_size);
    abut_bytes_put(&held, message->text, head.text_size);
    self->held_size = held.count;
}

bool team_filter_message(team *self, const abut_message *message)
{
    self->erred |= message->severity == ABUT_ERROR;
    if (self->rank > 0) {
        buffer_message(self, message);
        return false;
    }
    const char *file = message->file ? message->file : "";
    const uint64_t key = abut_hash(abut_hash(message->line, file, strlen(file)), message->text, strlen(message->text));
    for (size_t k = 0; k < self->logged_count && k < MAX_REMEMBERED; k++)
        if (self->logged[k] == key)
            return false;
    self->logged[self->logged_count++ % MAX_REMEMBERED] = key;
    return true;
}

/* Logs the messages that came from a rank. Its errors are shown only if it is the `blamed` one. */
static void log_buffered(const team *self, size_t size, uint32_t rank, bool blamed)
{
    for (const char *cursor = self->held; cursor < self->held + size;) {
        message_head head;
        abut_bytes_take(&cursor, &head, sizeof head);
        const char *file = head.file_size > 0 ? cursor : NULL, *text = cursor + head.file_size;
        cursor = text + head.text_size;
        if (head.severity != ABUT_ERROR)
            abut_log(self->context, (abut_severity)head.severity, file, head.line, "%s", text);
        else if (blamed)
            abut_log(self->context, ABUT_ERROR, file, head.line, "%s (on rank %u)", text, rank);
    }
}

/* Rank 0 receives each rank's buffer in turn and logs it. Allocates nothing, since memory may have run out. */
static void gather_messages(team *self, uint32_t blamed)
{
    for (uint32_t rank = 1; rank < self->ranks; rank++) {
        size_t size = self->held_size;
        for (uint32_t part = 0; part < 2 && (self->rank == 0 || self->rank == rank); part++) {
            abut_rank_message message = {self->rank == 0 ? rank : 0, part == 0 ? sizeof size : size};
            const abut_rank_messages one = {{&message, 1}, {part == 0 ? (char *)&size : self->held}}, none = {0};
            self->functions->exchange(self->self, self->rank == 0 ? &none : &one, self->rank == 0 ? &one : &none);
        }
        if (self->rank == 0)
            log_buffered(self, size, rank, rank == blamed);
    }
}

int32_t abut_context_leave(const abut_context *context, int32_t code)
{
    team *self = context->team;
    if (!self || self->left)
        return code;
    self->left = true;
    const bool in_step = team_handshake(self, OP_LEAVE, code != 0, (double[2 * ABUT_SYNC_VALUES]){0});
    double blamed = self->erred ? self->rank : self->ranks;
    self->functions->reduce(self->self, ABUT_MIN, &blamed, 1);
    double agreed = blamed == self->rank || blamed == self->ranks ? code : 0;
    self->functions->reduce(self->self, ABUT_MAX, &agreed, 1);
    gather_messages(self, (uint32_t)blamed);
    self->functions->leave(self->self);
    return in_step || agreed > 0 ? (int32_t)agreed : 1;
}
