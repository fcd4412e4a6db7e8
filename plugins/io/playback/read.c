/* Plays a state file back into a state. */
#include "playback.h"

#define ZLIB_CONST
#include <zlib.h>

#define MAX_TEXT ((size_t)4 << 30U)

enum { GZIP_WINDOW = 15 + 16, CHUNK = 65536 };

/* One time's record: where its positions and velocities start in `numbers`, or SIZE_MAX if it has none. */
typedef struct record {
    double time;
    size_t x, v;
} record;

typedef struct reader {
    const char *file;
    double shift, scale;
    bool loop;
    abut_vec3 rotation, translation;
    abut_scene *scene;
    abut_state *state;
    ABUT_ARRAY(record) records;
    abut_reals numbers;
    size_t points; /* in each record */
    size_t next;
    double lap_start;
} reader;

static voidpf zlib_alloc(voidpf opaque, uInt count, uInt size)
{
    (void)opaque;
    return abut_scratch(count, size);
}

static void zlib_free(voidpf opaque, voidpf block)
{
    (void)opaque, (void)block;
}

/* Points the cursor at the inflated text, which the caller frees. A writer that was stopped leaves no gzip trailer; the
 * whole lines that it had flushed are used. */
static bool unpack(abut_text *text, char **owned)
{
    z_stream packed = {.next_in = (const Bytef *)text->at,
                       .avail_in = (uInt)(text->end - text->at),
                       .zalloc = zlib_alloc,
                       .zfree = zlib_free};
    ABUT_ARRAY(char) plain = {0};
    int status = inflateInit2(&packed, GZIP_WINDOW);
    while (status == Z_OK && plain.count <= MAX_TEXT) {
        ABUT_RESERVE(plain, plain.count + CHUNK);
        packed.next_out = (Bytef *)plain.at + plain.count;
        packed.avail_out = CHUNK;
        status = inflate(&packed, Z_NO_FLUSH);
        plain.count += CHUNK - packed.avail_out;
        status = status == Z_STREAM_END && packed.avail_in > 0 ? inflateReset(&packed) : status;
    }
    const bool unclosed = status == Z_BUF_ERROR && packed.avail_in == 0;
    while (unclosed && plain.count > 0 && plain.at[plain.count - 1] != '\n')
        plain.count--;
    ABUT_PUSH(plain, '\0');
    *owned = plain.at;
    if (plain.count > MAX_TEXT)
        return abut_text_error(text, "it unpacks to over 4 GiB; record fewer states");
    if (unclosed && plain.count > 1)
        abut_warn(text->reader, "filename",
                  "%s was not closed, or is cut short; its records are played as far as they go", text->path);
    else if (status != Z_STREAM_END)
        return abut_text_error(text, "the compressed data is damaged after byte %zu; write the file again",
                               (size_t)((const char *)packed.next_in - text->at));
    *text = (abut_text){text->reader, text->path, plain.at, plain.at, plain.at + plain.count - 1, 1};
    return true;
}

/* A state that holds only its default point takes its size from the file's first line of positions. */
static void fit_state(abut_state *state, abut_text ahead)
{
    size_t numbers = 0;
    for (abut_word word; abut_text_word(&ahead, &word);)
        numbers++;
    const size_t count = numbers / abut_pose_width(abut_layout_of(state));
    if (state->count == 1 && count > 1 && count <= ABUT_MAX_ELEMENTS && !abut_is_set(state->component, "position"))
        abut_state_resize(state, count);
}

static bool read_line(reader *self, abut_text *text, bool of_positions)
{
    const abut_state *state = self->state;
    const size_t first = self->numbers.count,
                 width = (of_positions ? abut_pose_width : abut_rate_width)(abut_layout_of(state));
    abut_word extra;
    if (self->records.count == 0)
        return abut_text_error(text, "this line belongs to no record; put a line T= TIME before it");
    record *last = &self->records.at[self->records.count - 1];
    *(of_positions ? &last->x : &last->v) = first;
    ABUT_RESIZE(self->numbers, first + width * state->count);
    if (!abut_text_reals(text, self->numbers.at + first, width * state->count, "this line, for the state's points,"))
        return false;
    for (const double *at = self->numbers.at + first; width == 7 && at < self->numbers.at + self->numbers.count;
         at += width)
        if (abut_quat_length((abut_quat){at[3], at[4], at[5], at[6]}) < 1e-9)
            return abut_text_error(text, "a quaternion here is zero; write 0 0 0 1 for no rotation");
    return !abut_text_word(text, &extra) ||
           abut_text_error(text, "this line has numbers for more than the state's %zu points; give the state as many",
                           state->count);
}

static bool read_records(reader *self, abut_text *text)
{
    for (abut_word key; abut_text_any_word(text, &key); abut_text_skip_line(text)) {
        record entry = {0, SIZE_MAX, SIZE_MAX};
        if (abut_word_is(key, "T=")) {
            if (!abut_text_reals(text, &entry.time, 1, "this time"))
                return false;
            if (self->records.count > 0 && entry.time < self->records.at[self->records.count - 1].time)
                return abut_text_error(text, "the time %g follows %g; put the records in rising order", entry.time,
                                       self->records.at[self->records.count - 1].time);
            ABUT_PUSH(self->records, entry);
        } else if (abut_word_among(key, "X= V=")) {
            if (key.at[0] == 'X' && self->numbers.count == 0)
                fit_state(self->state, *text);
            if (!read_line(self, text, key.at[0] == 'X'))
                return false;
        } else if (key.at[0] != '#' && !abut_word_among(key, "X0= F=")) {
            return abut_text_error(text,
                                   "'%.*s' is no key of a state file; start each line with T=, X= or V= and a space",
                                   ABUT_WORD(key));
        }
    }
    return self->records.count > 0 || abut_text_error(text, "the file has no record; check that WriteState made it");
}

static bool init(abut_component *component)
{
    reader *self = component->self;
    abut_text text;
    char *unpacked = NULL;
    self->scene = component->scene;
    self->state = abut_state_need(component, NULL);
    if (!self->state || !abut_text_open(&text, component, "filename"))
        return false;
    self->state->scripted = true;
    const bool ok = (strncmp(text.at, "\x1f\x8b", 2) != 0 || unpack(&text, &unpacked)) && read_records(self, &text);
    abut_free(unpacked);
    self->points = self->state->count;
    if (ok && self->loop && self->records.at[self->records.count - 1].time <= 0)
        return abut_error(component, "loop", "the file's last time is not above 0, so it cannot loop; remove loop");
    return ok;
}

static abut_motion recorded_pose(const reader *self, const record *from, size_t point)
{
    const abut_layout layout = abut_layout_of(self->state);
    const abut_quat rot = abut_quat_euler(abut_scale(ABUT_PI / 180, self->rotation));
    const double *at = self->numbers.at + from->x + abut_pose_width(layout) * point;
    return (abut_motion){
        .x = abut_madd(self->translation, self->scale, abut_rotate(rot, abut_layout_linear(layout, at))),
        .q = layout.rigid ? abut_quat_mul(rot, abut_quat_unit(abut_layout_rotation(layout, at))) : rot};
}

/* Gives a kinematic state the velocity that takes it to the next record, so that friction drags what it touches. */
static void set_velocity(const reader *self, const record *from)
{
    abut_state *state = self->state;
    const record *next = from + 1;
    const bool moves = next < self->records.at + self->records.count && next->x != SIZE_MAX && next->time > from->time;
    const double rate = moves ? 1 / (next->time - from->time) : 0;
    for (size_t i = 0; i < state->count; i++) {
        const abut_motion goal = recorded_pose(self, moves ? next : from, i);
        state->v[i] = abut_scale(rate, abut_sub(goal.x, state->x[i]));
        if (state->rigid)
            state->v[state->count + i] =
                abut_scale(rate, abut_quat_to_rotvec(abut_quat_mul(goal.q, abut_quat_inverse(state->q[i]))));
    }
}

static void apply(const reader *self, const record *chosen)
{
    abut_state *state = self->state;
    const abut_layout layout = abut_layout_of(state);
    for (size_t i = 0; i < state->count && chosen->x != SIZE_MAX; i++) {
        const abut_motion pose = recorded_pose(self, chosen, i);
        state->x[i] = pose.x;
        if (state->rigid)
            state->q[i] = pose.q;
    }
    if (chosen->x != SIZE_MAX && chosen->v == SIZE_MAX && !state->solver.dynamic && abut_state_is_on_time(state))
        set_velocity(self, chosen);
    for (size_t i = 0; i < state->count && chosen->v != SIZE_MAX; i++) {
        const double *at = self->numbers.at + chosen->v + abut_rate_width(layout) * i;
        state->v[i] = abut_layout_linear(layout, at);
        if (state->rigid)
            state->v[state->count + i] = abut_layout_angular(layout, at);
    }
    abut_state_impose(state);
}

/* The clock is a sum of steps, so it may fall just short of a record's time. */
static bool begin_step(void *data)
{
    reader *self = data;
    const double time = abut_scene_time(self->scene) + self->shift + 1e-6 * abut_scene_dt(self->scene);
    const double lap = self->records.at[self->records.count - 1].time;
    const record *chosen = NULL;
    if (self->loop && time >= self->lap_start + lap) {
        chosen = &self->records.at[self->records.count - 1];
        self->lap_start = lap * floor(time / lap);
        self->next = 0;
    }
    while (self->next < self->records.count && self->lap_start + self->records.at[self->next].time <= time)
        chosen = &self->records.at[self->next++];
    if (chosen)
        apply(self, chosen);
    return chosen != NULL;
}

/* A record that is already due is the initial state. */
static void start(void *data)
{
    begin_step(data);
}

static bool finish(abut_component *component)
{
    const reader *self = component->self;
    const abut_state *state = self->state;
    if (!abut_is_mapped(state) && state->count != self->points)
        return abut_error(component, "filename",
                          "the file has %zu points, and the state has since got %zu; make them agree", self->points,
                          state->count);
    return !abut_is_mapped(state) || abut_error(component, NULL, "a mapping drives %s; move this beside %s",
                                                abut_path(state->component), abut_path(state->root->component));
}

static void keep(abut_component *component, abut_archive *archive)
{
    reader *self = component->self;
    abut_keep_index(archive, "next", &self->next, self->records.count + 1);
    abut_keep(archive, "lap_start", &self->lap_start, 1);
}

static const abut_attribute attributes[] = {
    {"filename", ABUT_FIELD(reader, file), NULL, NULL,
     "The file, sought beside the scene and then in the data folders"},
    {"shift", ABUT_FIELD(reader, shift), "0", "s", "Added to the scene's time"},
    {"loop", ABUT_FIELD(reader, loop), "0", NULL, "Start again at the last record's time"},
    {"scalePos", ABUT_FIELD(reader, scale), "1", NULL, "Scales the positions, first"},
    {"rotation", ABUT_FIELD(reader, rotation), "0 0 0", "degrees", "Then turns them about x, y and z"},
    {"translation", ABUT_FIELD(reader, translation), "0 0 0", "m", "Then moves them"},
    {0},
};

const abut_component_type read_state_type = {
    .name = "ReadState",
    .help = "At the start of each step, gives a state the latest record that has come due in a file of SOFA's format",
    .interface_id = ABUT_LISTENER_ID,
    .functions = &(const abut_listener){sizeof(abut_listener), begin_step, start},
    .self_size = sizeof(reader),
    .attributes = attributes,
    .quiet = "interval",
    .init = init,
    .finish = finish,
    .keep = keep,
};
