/* Saves a scene and resumes it: the file, and the order of its parts. */
#include "base/paths.h"
#include "host/checkpoint/archive.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise this when a table changes its meaning, and teach the `keep` functions to read the earlier formats. */
enum { FORMAT_VERSION = 1 };

typedef struct checkpoint_job {
    abut_archive archive;
    const abut_keeper *host;
    abut_output *output; /* locks the partial file, which the store fills, and then renames it into place */
} checkpoint_job;

static void keep_all(checkpoint_job *job)
{
    abut_archive *archive = &job->archive;
    identity_keep(archive);
    contents_keep(archive);
    records_keep(archive, &archive->scene->parts, &archive->scene->spawned);
    snprintf(archive->folder, sizeof archive->folder, "/host");
    if (job->host)
        job->host->keep(job->host->data, archive);
    abut_reduce_value(archive->scene, ABUT_SUM, 0); /* a barrier, passed only if no rank has failed */
}

static void find_store(abut_archive *archive, bool wanted)
{
    const abut_type_info *info = registry_first(archive->scene->context, ABUT_STORE_ID, 0);
    if (!info)
        archive_refuse(archive, "the context cannot keep checkpoints; make it with that setting");
    archive->functions = info->type->functions;
    archive->store = wanted ? abut_alloc(1, info->type->self_size) : NULL;
}

/* Syncs a file's folder, so that the new name survives a loss of power. */
static void sync_folder(const char *path)
{
    char target[PATH_MAX];
    snprintf(target, sizeof target, "%s", path);
    path_follow_links(target);
    const int folder = open(folder_of(target), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    fsync(folder);
    close(folder);
}

/* Abandons the call after a failure that has already been reported. */
static void stop_unless_done(abut_archive *archive, abut_status status)
{
    archive->status = status;
    if (status != ABUT_OK)
        heap_abort();
}

static void save(void *data)
{
    checkpoint_job *job = data;
    abut_archive *archive = &job->archive;
    host_settle(archive->scene);
    if (archive->scene->lagging)
        archive_refuse(archive, "the last step left the states behind; take it with ABUT_WANT_STATES");
    struct stat kind;
    if (path_is_stream(archive->path) || (stat(archive->path, &kind) == 0 && !S_ISREG(kind.st_mode)))
        archive_refuse(archive, "a checkpoint replaces an ordinary file, and this is none; name another");
    if (abut_scene_reads(archive->scene, archive->path))
        archive_refuse(archive, "the scene reads this file; name another for the checkpoint");
    find_store(archive, abut_rank(archive->scene) == 0);
    if (archive->store) {
        stop_unless_done(archive, abut_output_open(archive->scene->context, archive->path, &job->output));
        archive_check(archive,
                      archive->functions->create(archive->store, output_partial_path(job->output), FORMAT_VERSION));
    }
    keep_all(job);
    if (!archive->store)
        return;
    archive_check(archive, archive->functions->close(archive->store, true));
    abut_output *output = job->output;
    job->output = NULL;
    stop_unless_done(archive, abut_output_close(output, true));
    sync_folder(archive->path);
}

static void resume(void *data)
{
    checkpoint_job *job = data;
    abut_archive *archive = &job->archive;
    edits_apply(archive->scene);
    if (archive->scene->stats.steps > 0)
        archive_refuse(archive, "the scene has already taken steps; load it again, and then resume");
    find_store(archive, true);
    uint32_t version = 0;
    if (abut_rank(archive->scene) == 0)
        archive_check(archive, archive->functions->open(archive->store, archive->path, true, &version));
    abut_reduce_value(archive->scene, ABUT_SUM, 0); /* wait until rank 0 has verified the file */
    if (abut_rank(archive->scene) > 0)
        archive_check(archive, archive->functions->open(archive->store, archive->path, false, &version));
    if (version > FORMAT_VERSION)
        archive_refuse(archive, "this checkpoint has format %u, and this Abut reads up to %d; use a later release",
                       version, FORMAT_VERSION);
    keep_all(job);
}

static abut_status run_job(checkpoint_job *job)
{
    abut_archive *archive = &job->archive;
    const abut_status status = abut_scene_call(archive->scene, archive->reads ? resume : save, job);
    if (archive->store)
        archive->functions->close(archive->store, false);
    abut_output_close(job->output, false); /* nothing went through its own stream, so its file is removed */
    return archive->status != ABUT_OK ? archive->status : status;
}

abut_status abut_scene_save(abut_scene *scene, const char *path, const abut_keeper *host)
{
    return run_job(&(checkpoint_job){{scene, path, false}, host});
}

abut_status abut_scene_resume(abut_scene *scene, const char *path, const abut_keeper *host)
{
    return run_job(&(checkpoint_job){{scene, path, true}, host});
}
