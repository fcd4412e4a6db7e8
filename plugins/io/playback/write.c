/* Records a state in a state file, compressed or plain. */
#include "playback.h"

#include <strings.h>
#include <zlib.h>

enum { GZIP_WINDOW = 15 + 16, GZIP_MEMORY = 8, CHUNK = 16384 };

typedef struct writer {
    const char *file;
    bool x, rest, v, force;
    abut_reals times;
    double period;
    abut_component *component;
    abut_state *state;
    abut_output *output;
    abut_bookmark mark; /* where a resumed run continues the output */
    bool has_records;   /* if false, an earlier file is kept */
    size_t next;        /* index in `times` */
    double last_time;   /* the last time that was due */
    abut_bytes record;
} writer;

static void append(writer *self, const char *text)
{
    abut_bytes_put(&self->record, text, strlen(text));
}

/* Appends a line of poses; or, if q is NULL, of particle positions, velocities or forces. */
static void append_line(writer *self, const char *key, const abut_vec3 *values, const abut_quat *q)
{
    const abut_layout layout = abut_layout_of(self->state);
    append(self, key);
    for (size_t i = 0; i < self->state->count; i++) {
        double numbers[ABUT_MAX_POSE_WIDTH];
        if (q)
            abut_pose_write(layout, values, q, i, numbers);
        else
            abut_rate_write(layout, values, self->state->count, i, numbers);
        for (size_t k = 0; k < (q ? abut_pose_width(layout) : abut_rate_width(layout)); k++) {
            append(self, " ");
            append(self, abut_number(numbers[k], (char[ABUT_NUMBER_SIZE]){0}));
        }
    }
    append(self, "\n");
}

/* Each record is a gzip member of its own, so the file is whole after any of them. */
static void write_compressed(const writer *self, FILE *stream)
{
    z_stream packer = {.next_in = (Bytef *)self->record.at, .avail_in = (uInt)self->record.count};
    if (self->record.count > UINT32_MAX ||
        deflateInit2(&packer, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY, Z_DEFAULT_STRATEGY) != Z_OK)
        abut_out_of_memory();
    for (int status = Z_OK; status == Z_OK;) {
        Bytef chunk[CHUNK];
        packer.next_out = chunk;
        packer.avail_out = CHUNK;
        status = deflate(&packer, Z_FINISH);
        fwrite(chunk, 1, CHUNK - packer.avail_out, stream);
    }
    deflateEnd(&packer);
}

static void close_file(void *data)
{
    const writer *self = data;
    abut_output_close(self->output, self->has_records && abut_is_complete(self->component));
}

static void report_unwritable(const writer *self)
{
    abut_error(self->component, "filename", "the run stops, since %s cannot be written; name another file", self->file);
}

/* The first step opens the file, so checking a scene leaves it alone, and a bad path costs no long run. */
static bool open_file(writer *self)
{
    if (!self->output && abut_output_resume(abut_scene_context(self->component->scene), self->file, self->mark,
                                            &self->output) != ABUT_OK)
        report_unwritable(self);
    return self->output != NULL;
}

static bool write_record(writer *self, double time)
{
    const abut_state *state = self->state;
    self->has_records = true;
    char *head = abut_format("T= %.12g\n", time);
    self->record.count = 0;
    append(self, head);
    abut_free(head);
    if (self->x)
        append_line(self, "  X=", state->x, state->q);
    if (self->rest)
        append_line(self, "  X0=", state->rest_x, state->rest_q);
    if (self->v)
        append_line(self, "  V=", state->v, NULL);
    if (self->force)
        append_line(self, "  F=", state->force, NULL);

    FILE *stream = abut_output_stream(self->output);
    const char *dot = strrchr(self->file, '.');
    if (dot && strcasecmp(dot, ".gz") == 0)
        write_compressed(self, stream);
    else
        fwrite(self->record.at, 1, self->record.count, stream);
    fflush(stream);
    return abut_output_check(self->output) == ABUT_OK;
}

static bool begin_step(void *data)
{
    writer *self = data;
    const abut_scene *scene = self->component->scene;
    const bool listed = self->next < self->times.count;
    const double due = listed ? self->times.at[self->next] : self->last_time + self->period;
    const double late = abut_scene_time(scene) + 0.1 * abut_scene_dt(scene) - due;
    if (!open_file(self) || (!listed && self->period == 0) || late <= 0)
        return false;
    self->last_time = due + (self->period > 0 ? floor(late / self->period) * self->period : 0);
    self->next += listed;
    if (!write_record(self, abut_scene_time(scene)))
        report_unwritable(self);
    return false;
}

static bool finish(abut_component *component)
{
    writer *self = component->self;
    self->component = component;
    self->state = abut_state_need(component, NULL);
    if (!*self->file)
        return abut_error(component, NULL, "it names no file; add filename=\"FILE\"");
    if (!self->state)
        return false;
    if (self->period > 0 && self->times.count > 1) {
        abut_warn(component, "time", "with a period only the first time counts; remove the others, or the period");
        self->times.count = 1;
    }
    if (self->times.count == 0) {
        ABUT_PUSH(self->times, abut_min(0, abut_scene_time(component->scene)));
        self->period = self->period > 0 ? self->period : abut_scene_dt(component->scene);
    }
    self->state->mapping.wants_velocity |= self->v;
    if (self->force && !self->state->force)
        self->state->force = ABUT_NEW(abut_vec3, abut_slots(self->state));
    abut_defer(close_file, self);
    return true;
}

static void keep(abut_component *component, abut_archive *archive)
{
    writer *self = component->self;
    const abut_state *state = self->state;
    if (self->output)
        self->mark = abut_output_bookmark(self->output);
    abut_keep_bookmark(archive, "file", &self->mark);
    if (abut_archive_reads(archive) && self->mark.length > 0) /* no further record may come */
        self->has_records = open_file(self);
    abut_keep_index(archive, "next", &self->next, self->times.count + 1);
    abut_keep(archive, "last_time", &self->last_time, 1);
    abut_keep(archive, "force", (double *)state->force, self->force ? 3 * abut_slots(state) : 0);
}

static const abut_attribute attributes[] = {
    {"filename", ABUT_FIELD(writer, file), NULL, NULL,
     "The file, from the working folder; compressed if it ends in .gz", .flags = ABUT_WRITES},
    {"writeX", ABUT_FIELD(writer, x), "1", NULL, "Write the positions"},
    {"writeX0", ABUT_FIELD(writer, rest), "0", NULL, "Write the rest positions"},
    {"writeV", ABUT_FIELD(writer, v), "0", NULL, "Write the velocities"},
    {"writeF", ABUT_FIELD(writer, force), "0", NULL, "Write the forces that the integrator last evaluated"},
    {"time", ABUT_FIELD(writer, times), NULL, "s", "When to write; with a period, when to start",
     .flags = ABUT_NOT_NEGATIVE},
    {"period", ABUT_FIELD(writer, period), "0", "s", "Between records; with neither this nor time, every step has one",
     .flags = ABUT_NOT_NEGATIVE},
    ABUT_LACKING("stopAt", "0", "remove it, and list the times"),
    {0},
};

const abut_component_type write_state_type = {
    .name = "WriteState",
    .help = "Records a state at the start of steps, in SOFA's format",
    .interface_id = ABUT_LISTENER_ID,
    .functions = &(const abut_listener){sizeof(abut_listener), begin_step},
    .self_size = sizeof(writer),
    .attributes = attributes,
    .quiet = "DOFsX DOFsV keperiod interval",
    .flags = ABUT_LAST,
    .finish = finish,
    .keep = keep,
};
