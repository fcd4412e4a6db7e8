/* Names, lists and removes the frames of a series. */
#include "folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIST_HEAD "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n"
#define SCENE_MARK "<!-- scene "
#define LIST_TAIL "</Collection>\n</VTKFile>\n"
#define FINAL ".pvd"
#define DRAFT ".partial.pvd"

static const char *const track_names[TRACKS] = {"bodies", "contacts", "elements", "bonds"};

static void list_path(const folder *self, track which, const char *suffix, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s%s", self->path, track_names[which], suffix);
}

static void frames_path(const folder *self, uint32_t run, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/frames-%u", self->path, run);
}

void folder_frame_path(const folder *self, track which, const char *suffix, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/frames-%u/%s_%05zu%s", self->path, self->run, track_names[which], self->counts[which],
             suffix);
}

void folder_file_path(const folder *self, track which, bool parallel, char path[PATH_MAX])
{
    char suffix[8];
    snprintf(suffix, sizeof suffix, ".%s%s", parallel ? "p" : "", dataset_extension(which == ELEMENTS));
    folder_frame_path(self, which, suffix, path);
}

void folder_piece_path(const folder *self, track which, uint32_t piece, char path[PATH_MAX])
{
    char suffix[24];
    snprintf(suffix, sizeof suffix, "_%u.%s", piece, dataset_extension(which == ELEMENTS));
    folder_frame_path(self, which, suffix, path);
}

static abut_status report(const folder *self, const char *path)
{
    abut_log(abut_scene_context(self->scene), ABUT_ERROR, path, 0,
             "cannot write this: %s; name a folder that can be written and has room", strerror(errno));
    return ABUT_ERR_OUTPUT;
}

/* Removes a file, unless the scene reads it. False if there was no such file. */
static bool remove_file(const folder *self, const char *path)
{
    return abut_scene_reads(self->scene, path) || unlink(path) == 0;
}

/* Removes the next frame of a track. False if there was none. */
static bool remove_frame(const folder *self, track which)
{
    char path[PATH_MAX];
    folder_file_path(self, which, false, path);
    if (remove_file(self, path))
        return true;
    uint32_t piece = 0;
    do
        folder_piece_path(self, which, piece++, path);
    while (remove_file(self, path));
    folder_file_path(self, which, true, path);
    return remove_file(self, path) || piece > 1;
}

/* Removes each track's frames from `rest.counts` onwards. Whatever else is in the folder stays. */
static void remove_frames(folder rest)
{
    char path[PATH_MAX];
    for (track which = 0; which < TRACKS; which++)
        while (remove_frame(&rest, which))
            rest.counts[which]++;
    frames_path(&rest, rest.run, path);
    rmdir(path);
}

enum { LIST_START = 512 };

/* Reads the first lines of a list, and returns where `wanted` is in them. NULL if it is not, or there is no list. */
static const char *find_in_list(const folder *self, track which, const char *ext, const char *text,
                                char start[LIST_START])
{
    char path[PATH_MAX];
    struct stat info;
    list_path(self, which, ext, path);
    FILE *list = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "rbe") : NULL;
    if (!list)
        return NULL;
    start[fread(start, 1, LIST_START - 1, list)] = '\0';
    fclose(list);
    return strstr(start, text);
}

/* The run whose frames a list of ours names; 0 if there is none. */
static uint32_t listed_run(const folder *self, track which, const char *suffix)
{
    static const char prefix[] = "file=\"frames-";
    char start[LIST_START];
    const char *at = find_in_list(self, which, suffix, prefix, start);
    int64_t run = 0;
    at = at ? at + strlen(prefix) : NULL;
    return at && abut_word_integer((abut_word){at, strcspn(at, "/")}, &run) ? (uint32_t)run : 0;
}

/* Removes the frames of another run, and any lists that still name them. */
static void remove_run(const folder *self, uint32_t run)
{
    char path[PATH_MAX];
    if (run == 0 || run == listed_run(self, BODIES, FINAL))
        return;
    remove_frames((folder){self->scene, self->path, .run = run});
    for (uint32_t k = 0; k < 2 * TRACKS; k++) {
        const char *suffix = k < TRACKS ? FINAL : DRAFT;
        list_path(self, (track)(k % TRACKS), suffix, path);
        if (listed_run(self, (track)(k % TRACKS), suffix) == run)
            unlink(path);
    }
}

static bool make_folders(const folder *self)
{
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%s/", self->path) > PATH_MAX - 64)
        return false;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

/* The interrupted runs of checkpoint format 1 have left their drafts under another name. */
static void migrate_drafts(const folder *self)
{
    char before[PATH_MAX], now[PATH_MAX];
    for (track which = 0; which < TRACKS; which++) {
        list_path(self, which, ".pvd.partial", before);
        list_path(self, which, DRAFT, now);
        if (access(now, F_OK) != 0)
            rename(before, now);
    }
}

/* Renames the lists of another scene's series, which a resumed run must neither extend nor replace. The lists of
 * checkpoint format 1 name no scene. */
static bool set_foreign_lists_aside(const folder *self, const char *suffix)
{
    char start[LIST_START], path[PATH_MAX];
    const char *mark = find_in_list(self, BODIES, suffix, SCENE_MARK, start);
    if (!mark || strtoull(mark + strlen(SCENE_MARK), NULL, 16) == abut_scene_fingerprint(self->scene))
        return true;
    for (track which = 0; which < TRACKS; which++) {
        list_path(self, which, suffix, path);
        if (abut_file_set_aside(abut_scene_context(self->scene), path, "this series is of another run") != ABUT_OK)
            return false;
        unlink(path);
    }
    return true;
}

/* A resumed run continues the series that it finds. Any other run gets a new subfolder. */
static bool choose_run(folder *self)
{
    char path[PATH_MAX];
    const bool resumed = abut_scene_stats(self->scene)->steps > 0;
    migrate_drafts(self);
    if (resumed && !(set_foreign_lists_aside(self, DRAFT) && set_foreign_lists_aside(self, FINAL)))
        return false;
    const uint32_t drafted = listed_run(self, BODIES, DRAFT);
    if (resumed)
        self->run = drafted > 0 ? drafted : listed_run(self, BODIES, FINAL);
    self->continues = self->run > 0 ? (drafted > 0 ? DRAFT : FINAL) : NULL;
    list_path(self, BODIES, FINAL, path);
    self->is_draft = self->continues || access(path, F_OK) == 0;
    if (!self->continues)
        remove_run(self, drafted);
    for (uint32_t run = 1; self->run == 0; run++) {
        frames_path(self, run, path);
        if (mkdir(path, 0777) == 0)
            self->run = run;
        else if (errno != EEXIST)
            return false;
    }
    return true;
}

/* Copies and counts a list's lines for frames before time `end`. Sets *has_next if one is at exactly that time. */
static size_t copy_frames(const char *path, double end, FILE *to, bool *has_next)
{
    static const char prefix[] = "<DataSet timestep=\"";
    char line[256];
    size_t count = 0;
    FILE *list = fopen(path, "rbe");
    while (list && fgets(line, sizeof line, list)) {
        double time = 0;
        const char *number = line + strlen(prefix);
        if (strncmp(line, prefix, strlen(prefix)) != 0 || !strstr(line, "/>\n") ||
            !abut_word_real((abut_word){number, strcspn(number, "\"")}, &time))
            continue;
        *has_next |= time == end;
        if (time < end) {
            fputs(line, to);
            count++;
        }
    }
    if (list)
        fclose(list);
    return count;
}

static abut_status start_list(folder *self, track which, double end)
{
    char path[PATH_MAX], earlier[PATH_MAX];
    abut_output *output = NULL;
    list_path(self, which, self->is_draft ? DRAFT : FINAL, path);
    if (abut_output_open(abut_scene_context(self->scene), path, &output) != ABUT_OK)
        return ABUT_ERR_OUTPUT;
    fprintf(abut_output_stream(output), LIST_HEAD SCENE_MARK "%" PRIx64 " -->\n", abut_scene_fingerprint(self->scene));
    list_path(self, which, self->continues ? self->continues : FINAL, earlier);
    self->counts[which] =
        self->continues ? copy_frames(earlier, end, abut_output_stream(output), &self->has_next[which]) : 0;
    fputs(LIST_TAIL, abut_output_stream(output));
    if (abut_output_close(output, true) != ABUT_OK)
        return ABUT_ERR_OUTPUT;
    self->lists[which] = fopen(path, "r+be");
    return self->lists[which] ? ABUT_OK : report(self, path);
}

static abut_status open_on_root(folder *self, double contacts_end)
{
    if (!make_folders(self) || (self->lock = open(self->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return report(self, self->path);
    if (flock(self->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        abut_log(abut_scene_context(self->scene), ABUT_ERROR, self->path, 0,
                 "another run is writing a series here; wait for it, or name another folder");
        return ABUT_ERR_OUTPUT;
    }
    if (!choose_run(self))
        return report(self, self->path);
    abut_status status = ABUT_OK;
    for (track which = 0; which < TRACKS && status == ABUT_OK; which++)
        if (!self->lacks[which])
            status = start_list(self, which, which == CONTACTS ? contacts_end : abut_scene_time(self->scene));
    return status;
}

abut_status folder_open(folder *self, double contacts_end)
{
    if (abut_rank(self->scene) == 0 && open_on_root(self, contacts_end) != ABUT_OK)
        return ABUT_ERR_OUTPUT;
    self->run = (uint32_t)abut_reduce_value(self->scene, ABUT_MAX, self->run);
    for (track which = 0; which < TRACKS; which++) {
        char path[PATH_MAX];
        self->counts[which] = (size_t)abut_reduce_value(self->scene, ABUT_MAX, (double)self->counts[which]);
        folder_file_path(self, which, abut_ranks(self->scene) > 1, path);
        self->has_next[which] =
            abut_reduce_value(self->scene, ABUT_MAX, self->has_next[which] && access(path, F_OK) == 0) > 0;
    }
    return ABUT_OK;
}

/* The new line takes the place of the list's tail, which follows it again. */
abut_status folder_add(folder *self, track which, double time)
{
    char path[PATH_MAX], number[ABUT_NUMBER_SIZE];
    folder_file_path(self, which, abut_ranks(self->scene) > 1, path);
    self->counts[which]++;
    self->has_next[which] = false;
    FILE *list = self->lists[which];
    if (!list || (fseek(list, -(long)strlen(LIST_TAIL), SEEK_END) == 0 &&
                  fprintf(list, "<DataSet timestep=\"%s\" file=\"%s\"/>\n" LIST_TAIL, abut_number(time, number),
                          path + strlen(self->path) + 1) > 0 &&
                  fflush(list) == 0))
        return ABUT_OK;
    list_path(self, which, self->is_draft ? DRAFT : FINAL, path);
    return report(self, path);
}

/* The drafts take the place of the earlier series. */
static abut_status publish(const folder *self)
{
    char draft[PATH_MAX], path[PATH_MAX];
    const uint32_t earlier = listed_run(self, BODIES, FINAL);
    for (size_t k = TRACKS; k-- > 0;) {
        list_path(self, (track)k, DRAFT, draft);
        list_path(self, (track)k, FINAL, path);
        if (!self->lacks[k] && rename(draft, path) != 0)
            return report(self, path);
    }
    remove_run(self, earlier);
    return ABUT_OK;
}

abut_status folder_close(folder *self, bool complete)
{
    const bool is_root = self->lists[BODIES] != NULL;
    for (track which = 0; which < TRACKS; which++) {
        char path[PATH_MAX];
        list_path(self, which, self->is_draft ? DRAFT : FINAL, path);
        if (self->lists[which] && fclose(self->lists[which]) == 0 && self->counts[BODIES] == 0)
            unlink(path);
        self->lists[which] = NULL;
    }
    if (is_root && (complete || (self->counts[BODIES] == 0 &&
                                 !self->continues))) /* the run that it continues may have gone further */
        remove_frames(*self);
    const abut_status status = is_root && complete && self->is_draft ? publish(self) : ABUT_OK;
    if (self->lock > 0) {
        flock(self->lock, LOCK_UN);
        close(self->lock);
    }
    self->lock = 0;
    return status;
}
