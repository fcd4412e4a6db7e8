/* The recorder of a series. Its frames go to a folder that no earlier series uses, so that replacing the .pvd files
 * is all that it takes to change over. The frames that they listed before are then removed. In a team each rank writes
 * its piece of a frame, and the leader does the rest. */
#include "series.h"

#include <abut/recorder.h>

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BODIES, CONTACTS, ELEMENTS, TRACKS };

static const char *const track_names[TRACKS] = {"bodies", "contacts", "elements"};

typedef struct series {
    const abut_scene *scene;
    const char *folder;
    uint32_t run;               /* the frames are in frames-RUN */
    bool continues;             /* with those of an earlier run */
    abut_output *lists[TRACKS]; /* NULL for the elements if the scene has none */
    size_t counts[TRACKS];
    double step_began; /* s */
    bodies shown;
    elements stressed;
    dataset names, frame;
} series;

static void list_path(const series *self, size_t track, const char *suffix, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s.pvd%s", self->folder, track_names[track], suffix);
}

static void frames_path(const series *self, uint32_t run, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/frames-%u", self->folder, run);
}

static void frame_path(const series *self, uint32_t run, size_t track, size_t frame, const char *ending,
                       char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/frames-%u/%s_%05zu%s", self->folder, run, track_names[track], frame, ending);
}

/* A whole frame, or with `joins` the index of its pieces. */
static void file_path(const series *self, uint32_t run, size_t track, size_t frame, bool joins, char path[PATH_MAX])
{
    char ending[8];
    snprintf(ending, sizeof ending, ".%s%s", joins ? "p" : "", dataset_extension(track == ELEMENTS));
    frame_path(self, run, track, frame, ending, path);
}

static void piece_path(const series *self, uint32_t run, size_t track, size_t frame, uint32_t piece,
                       char path[PATH_MAX])
{
    char ending[24];
    snprintf(ending, sizeof ending, "_%u.%s", piece, dataset_extension(track == ELEMENTS));
    frame_path(self, run, track, frame, ending, path);
}

/* False if there was none. */
static bool remove_frame(const series *self, uint32_t run, size_t track, size_t frame)
{
    char path[PATH_MAX];
    file_path(self, run, track, frame, false, path);
    if (unlink(path) == 0)
        return true;
    uint32_t piece = 0;
    do
        piece_path(self, run, track, frame, piece++, path);
    while (unlink(path) == 0);
    file_path(self, run, track, frame, true, path);
    return unlink(path) == 0 || piece > 1;
}

/* The run whose frames a list of ours names; 0 if there is none. */
static uint32_t listed_run(const series *self, size_t track, const char *suffix)
{
    static const char lead[] = "file=\"frames-";
    char path[PATH_MAX], start[512] = {0};
    struct stat kind;
    list_path(self, track, suffix, path);
    FILE *list = stat(path, &kind) == 0 && S_ISREG(kind.st_mode) ? fopen(path, "rbe") : NULL;
    if (!list)
        return 0;
    const char *at = fread(start, 1, sizeof start - 1, list) > 0 ? strstr(start, lead) : NULL;
    fclose(list);
    int64_t run = 0;
    return at && abut_word_integer((abut_word){at + strlen(lead), strcspn(at + strlen(lead), "/")}, &run)
               ? (uint32_t)run
               : 0;
}

/* Whatever else is in the folder stays. */
static void remove_frames(const series *self, uint32_t run)
{
    char path[PATH_MAX];
    if (run == 0 || run == listed_run(self, BODIES, "") || run == listed_run(self, CONTACTS, ""))
        return;
    for (size_t track = 0; track < TRACKS; track++)
        for (size_t frame = 0; remove_frame(self, run, track, frame);)
            frame++;
    frames_path(self, run, path);
    rmdir(path);

    /* A later run with no elements does not replace their list, which would name frames that are gone. */
    static const char *const suffixes[] = {"", ".partial"};
    for (size_t k = 0; k < ABUT_COUNT(suffixes); k++) {
        list_path(self, ELEMENTS, suffixes[k], path);
        if (listed_run(self, ELEMENTS, suffixes[k]) == run)
            unlink(path);
    }
}

/* A resumed run goes on with the series that it finds. Returns the lines of its frames before the present time. */
static char *earlier_frames(series *self, size_t track)
{
    static const char lead[] = "<DataSet timestep=\"";
    char path[PATH_MAX], line[256];
    abut_bytes kept = {0};
    list_path(self, track, listed_run(self, BODIES, ".partial") == self->run ? ".partial" : "", path);
    FILE *list = self->continues && abut_rank(self->scene) == 0 ? fopen(path, "rbe") : NULL;
    while (list && fgets(line, sizeof line, list)) {
        double time = 0;
        const char *number = line + strlen(lead);
        if (strncmp(line, lead, strlen(lead)) == 0 && strstr(line, "/>\n") &&
            abut_word_real((abut_word){number, strcspn(number, "\"")}, &time) && time < abut_scene_time(self->scene)) {
            abut_bytes_put(&kept, line, strlen(line));
            self->counts[track]++;
        }
    }
    if (list)
        fclose(list);
    abut_bytes_put(&kept, "", 1);
    self->counts[track] = (size_t)abut_team_value(self->scene, ABUT_MOST, (double)self->counts[track]);
    return kept.at;
}

static bool make_folders(series *self)
{
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%s/", self->folder) > PATH_MAX - 64)
        return false;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    const uint32_t unfinished = listed_run(self, BODIES, ".partial");
    if (abut_scene_stats(self->scene)->steps > 0)
        self->run = unfinished > 0 ? unfinished : listed_run(self, BODIES, "");
    self->continues = self->run > 0;
    if (!self->continues)
        remove_frames(self, unfinished);
    for (uint32_t run = 1; self->run == 0; run++) {
        frames_path(self, run, path);
        if (mkdir(path, 0777) == 0)
            self->run = run;
        else if (errno != EEXIST)
            return false;
    }
    return true;
}

static abut_status open_series(void *data, const abut_scene *scene, const char *path, uint64_t frames)
{
    (void)frames;
    series *self = data;
    const abut_context *context = abut_scene_context(scene);
    *self = (series){scene, abut_format("%s", path), .step_began = abut_scene_time(scene)};
    if (abut_rank(scene) == 0 && !make_folders(self)) {
        abut_log(context, ABUT_ERROR, path, 0, "cannot make this folder: %s; name one that can be written",
                 strerror(errno));
        return ABUT_ERR_OUTPUT;
    }
    self->run = (uint32_t)abut_team_value(scene, ABUT_MOST, self->run);
    elements_start(&self->stressed, scene);
    const size_t tracks = self->stressed.fields.count > 0 ? TRACKS : ELEMENTS;
    char *earlier[TRACKS];
    for (size_t track = 0; track < tracks; track++)
        earlier[track] = earlier_frames(self, track);
    for (size_t track = 0; track < tracks; track++) {
        char list[PATH_MAX];
        list_path(self, track, "", list);
        if (abut_output_open(context, abut_team_path(scene, list), &self->lists[track]) != ABUT_OK)
            return ABUT_ERR_OUTPUT;
        fprintf(abut_output_stream(self->lists[track]),
                "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n%s",
                earlier[track]);
        fflush(abut_output_stream(self->lists[track]));
        abut_free(earlier[track]);
    }
    bodies_start(&self->shown, scene);
    dataset_names(&self->names, scene);
    return ABUT_OK;
}

static abut_status write_index(const series *self, size_t track, const dataset *lasting, const char *path)
{
    char stem[PATH_MAX];
    abut_output *output = NULL;
    frame_path(self, self->run, track, self->counts[track], "", stem);
    if (abut_output_open(abut_scene_context(self->scene), abut_team_path(self->scene, path), &output) != ABUT_OK)
        return ABUT_ERR_OUTPUT;
    dataset_write_index(abut_output_stream(output), lasting, &self->frame, strrchr(stem, '/') + 1,
                        abut_ranks(self->scene));
    return abut_output_close(output, true);
}

/* Returns the arrays that the frame shares with others. */
static const dataset *fill_frame(series *self, size_t track)
{
    if (track == BODIES) {
        bodies_frame(&self->shown, &self->frame);
        return &self->shown.lasting;
    }
    if (track == ELEMENTS) {
        elements_frame(&self->stressed, &self->frame);
        return &self->stressed.lasting;
    }
    contacts_frame(self->scene, &self->frame);
    return &self->names;
}

static abut_status write_frame(series *self, size_t track, double time)
{
    char path[PATH_MAX], piece[PATH_MAX], number[ABUT_NUMBER_SIZE];
    const dataset *lasting = fill_frame(self, track);
    const bool pieces = abut_ranks(self->scene) > 1;
    file_path(self, self->run, track, self->counts[track], pieces, path);
    piece_path(self, self->run, track, self->counts[track], abut_rank(self->scene), piece);
    abut_output *output = NULL;
    if ((pieces && write_index(self, track, lasting, path) != ABUT_OK) ||
        abut_output_open(abut_scene_context(self->scene), pieces ? piece : path, &output) != ABUT_OK)
        return ABUT_ERR_OUTPUT;
    self->counts[track]++;
    dataset_write(abut_output_stream(output), lasting, &self->frame);
    if (abut_output_close(output, true) != ABUT_OK)
        return ABUT_ERR_OUTPUT;
    fprintf(abut_output_stream(self->lists[track]), "<DataSet timestep=\"%s\" file=\"%s\"/>\n",
            abut_number(time, number), path + strlen(self->folder) + 1);
    fflush(abut_output_stream(self->lists[track]));
    return abut_output_check(self->lists[track]);
}

static abut_status record_state(void *data)
{
    series *self = data;
    const double time = abut_scene_time(self->scene);
    const abut_status status = write_frame(self, BODIES, time);
    return status == ABUT_OK && self->lists[ELEMENTS] ? write_frame(self, ELEMENTS, time) : status;
}

static abut_status record_step(void *data, bool due)
{
    series *self = data;
    const double began = self->step_began;
    self->step_began = abut_scene_time(self->scene);
    return due ? write_frame(self, CONTACTS, began) : ABUT_OK;
}

static abut_status close_series(void *data, bool complete)
{
    series *self = data;
    /* A list must name some file, even after no step. */
    abut_status status =
        complete && self->counts[CONTACTS] == 0 ? write_frame(self, CONTACTS, self->step_began) : ABUT_OK;
    const uint32_t earlier = listed_run(self, BODIES, "");
    for (size_t track = 0; track < TRACKS && self->lists[track]; track++) {
        fputs("</Collection>\n</VTKFile>\n", abut_output_stream(self->lists[track]));
        fflush(abut_output_stream(self->lists[track]));
        status = status == ABUT_OK ? abut_output_check(self->lists[track]) : status;
    }
    for (size_t track = 0; track < TRACKS; track++) {
        const abut_status closed = abut_output_close(self->lists[track], complete && status == ABUT_OK);
        status = status == ABUT_OK ? closed : status;
    }
    if (abut_rank(self->scene) > 0)
        return status;
    if (complete && status == ABUT_OK)
        remove_frames(self, earlier);
    else if (listed_run(self, BODIES, ".partial") != self->run)
        remove_frames(self, self->run);
    return status;
}

static const abut_component_type series_type = {
    .name = "VtkSeries",
    .help = "Writes a run's bodies, contacts and finite elements as series for ParaView, for --vtk",
    .interface_id = ABUT_RECORDER_ID,
    .functions = &(const abut_recorder){sizeof(abut_recorder), open_series, record_state, record_step, close_series},
    .self_size = sizeof(series),
    .flags = ABUT_TEAMWORK,
};

ABUT_PLUGIN("series", ABUT_COMPONENTS(&series_type));
