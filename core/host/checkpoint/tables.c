/* Streams tables between `keep` functions and the store, a batch of rows at a time. */
#include "host/checkpoint/archive.h"
#include "world/rank_rows.h"

enum { BATCH_BYTES = 1 << 20 };

typedef struct transfer {
    abut_archive *archive;
    abut_dataset table;
    abut_row_keeper *keep;
    void *data;
    abut_bytes batch;        /* the rows that have yet to be written */
    size_t written, waiting; /* rows */
    double *row;
} transfer;

void archive_refuse(abut_archive *archive, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = abut_format_list(format, arguments);
    va_end(arguments);
    abut_log(archive->scene->context, ABUT_ERROR, archive->path, 0, "%s", text);
    archive->status = archive->reads ? ABUT_ERR_INPUT : ABUT_ERR_OUTPUT;
    heap_abort();
}

void archive_check(abut_archive *archive, const char *fault)
{
    if (fault && archive->reads)
        archive_refuse(archive, "cannot resume from this file: %s; give a checkpoint as Abut wrote it", fault);
    if (fault)
        archive_refuse(archive,
                       "cannot write this checkpoint: %s; check that its folder exists, can be written and has room",
                       fault);
}

bool abut_archive_reads(const abut_archive *archive)
{
    return archive->reads;
}

bool abut_archive_edits(const abut_archive *archive)
{
    return archive->edits;
}

const abut_model *abut_kept_model(const abut_archive *archive, uint32_t index)
{
    const model_list *models = &archive->scene->pipeline->models;
    if (archive->edits)
        return index < archive->successor_count ? archive->successors[index] : NULL;
    return index < models->count ? models->at[index] : NULL;
}

static abut_dataset dataset_named(const abut_archive *archive, const char *name, size_t rows, size_t width)
{
    const size_t size = strlen(archive->folder) + strlen(name) + 2;
    char *whole = ABUT_SCRATCH(char, size);
    snprintf(whole, size, "%s/%s", archive->folder, name);
    return (abut_dataset){whole, rows, width};
}

/* Reports a table that does not fit the scene. Across an edit that is no error, and the function returns. */
static void refuse_table(abut_archive *archive, const abut_dataset *table)
{
    if (!archive->edits)
        archive_check(archive, abut_format("its table %s does not fit the scene", table->name));
}

/* Selects a stored table, checks its shape and returns its rows. `wanted.rows` is SIZE_MAX if any number will do. */
static size_t find_table(abut_archive *archive, abut_dataset wanted)
{
    abut_dataset found = wanted;
    archive_check(archive, archive->functions->find(archive->store, &found));
    if ((found.rows == 0 || found.width == wanted.width) && (wanted.rows == SIZE_MAX || found.rows == wanted.rows))
        return found.rows;
    refuse_table(archive, &wanted);
    return 0;
}

size_t abut_kept_width(abut_archive *archive, const char *name)
{
    abut_dataset found = dataset_named(archive, name, 0, 0);
    archive_check(archive, archive->functions->find(archive->store, &found));
    return found.rows > 0 ? found.width : 0;
}

static void write_whole(abut_archive *archive, const abut_dataset *table, const void *values)
{
    if (!archive->store)
        return;
    archive_check(archive, archive->functions->add(archive->store, table));
    archive_check(archive, archive->functions->write(archive->store, 0, table->rows, values));
}

void abut_keep(abut_archive *archive, const char *name, double *values, size_t count)
{
    const abut_dataset table = dataset_named(archive, name, count, 1);
    if (archive->reads && find_table(archive, table) > 0)
        archive_check(archive, archive->functions->read(archive->store, 0, count, values));
    else if (!archive->reads && count > 0)
        write_whole(archive, &table, values);
}

const char *archive_text(abut_archive *archive, const char *name, const char *text)
{
    abut_dataset table = dataset_named(archive, name, archive->reads ? SIZE_MAX : strlen(text), 1);
    table.text = true;
    if (!archive->reads) {
        write_whole(archive, &table, text);
        return text;
    }
    const size_t size = find_table(archive, table);
    char *stored = ABUT_SCRATCH_ZEROED(char, size + 1);
    if (size > 0)
        archive_check(archive, archive->functions->read(archive->store, 0, size, stored));
    return stored;
}

void abut_pass_bytes(abut_cursor *row, void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        const size_t taken = size - at < sizeof(uint32_t) ? size - at : sizeof(uint32_t);
        uint32_t word = 0;
        memcpy(&word, (char *)bytes + at, taken);
        word = abut_pass_index(row, word, UINT64_MAX);
        memcpy((char *)bytes + at, &word, taken);
    }
}

/* Stores the high and low 32 bits as two doubles. */
void abut_keep_integer(abut_archive *archive, const char *name, uint64_t *value)
{
    double halves[] = {(double)(*value >> 32U), (double)(uint32_t)*value};
    abut_keep(archive, name, halves, ABUT_COUNT(halves));
    abut_cursor row = {halves, true};
    const uint64_t high = abut_pass_index(&row, 0, UINT64_MAX);
    *value = high << 32U | abut_pass_index(&row, 0, UINT64_MAX);
    if (row.bad)
        refuse_table(archive, (const abut_dataset[]){dataset_named(archive, name, 0, 0)});
}

void abut_keep_index(abut_archive *archive, const char *name, size_t *value, size_t limit)
{
    uint64_t whole = *value;
    abut_keep_integer(archive, name, &whole);
    if (whole >= limit)
        refuse_table(archive, (const abut_dataset[]){dataset_named(archive, name, 0, 0)});
    else
        *value = (size_t)whole;
}

void abut_keep_bookmark(abut_archive *archive, const char *name, abut_bookmark *mark)
{
    char whole[64];
    snprintf(whole, sizeof whole, "%s_length", name);
    abut_keep_integer(archive, whole, &mark->length);
    snprintf(whole, sizeof whole, "%s_digest", name);
    abut_keep_integer(archive, whole, &mark->digest);
    if (archive->reads) {
        mark->resumed |= !archive->edits;
        mark->edited = archive->edits;
    }
}

static void flush_rows(transfer *job)
{
    const size_t rows = job->waiting;
    if (rows > 0)
        archive_check(job->archive,
                      job->archive->functions->write(job->archive->store, job->written, rows, job->batch.at));
    job->written += rows;
    job->batch.count = job->waiting = 0;
}

static void take_row(void *data, const char *bytes, size_t size)
{
    transfer *job = data;
    abut_bytes_put(&job->batch, bytes, size);
    job->waiting++;
    if (job->batch.count >= BATCH_BYTES)
        flush_rows(job);
}

static void send_row(const void *data, FILE *file, uint32_t item)
{
    const transfer *job = data;
    job->keep(job->data, item, &(abut_cursor){job->row});
    fwrite(job->row, sizeof(double), job->table.width, file);
}

/* With `keys`, the rows of all ranks are merged. Otherwise only rank 0's are written. */
static void write_rows(transfer *job, abut_keyed *keys, size_t count)
{
    abut_archive *archive = job->archive;
    job->row = ABUT_SCRATCH(double, job->table.width);
    if (archive->store && job->table.rows > 0)
        archive_check(archive, archive->functions->add(archive->store, &job->table));
    if (keys)
        team_merge(archive->scene, keys, count, &(row_merge){send_row, job, take_row, job});
    for (size_t item = 0; item < count && !keys && archive->store; item++) {
        job->keep(job->data, item, &(abut_cursor){job->row});
        take_row(job, (const char *)job->row, job->table.width * sizeof(double));
    }
    flush_rows(job);
    abut_free(job->batch.at);
}

/* Rows `from` up to `to` become the items from `item` on. */
static void read_rows(const transfer *job, size_t from, size_t to, size_t item)
{
    abut_archive *archive = job->archive;
    const size_t width = job->table.width, max = BATCH_BYTES / (width * sizeof(double)) + 1;
    double *values = ABUT_NEW(double, (to - from < max ? to - from : max) * width);
    for (size_t first = from; first < to; first += max) {
        const size_t rows = to - first < max ? to - first : max;
        archive_check(archive, archive->functions->read(archive->store, first, rows, values));
        for (size_t k = 0; k < rows; k++) {
            abut_cursor row = {values + k * width, true};
            job->keep(job->data, item++, &row);
            if (row.bad)
                refuse_table(archive, &job->table);
        }
    }
    abut_free(values);
}

void abut_keep_rows(abut_archive *archive, const char *name, size_t width, size_t count, abut_row_keeper *keep,
                    void *data)
{
    const size_t mark = abut_scratch_mark();
    const abut_scene *scene = archive->scene;
    transfer job = {archive, dataset_named(archive, name, SIZE_MAX, width), keep, data};
    if (archive->reads) {
        read_rows(&job, 0, find_table(archive, job.table), 0);
    } else {
        abut_keyed *keys = scene->team ? ABUT_SCRATCH(abut_keyed, count) : NULL;
        for (uint32_t k = 0; k < count && keys; k++)
            keys[k] = (abut_keyed){(uint64_t)abut_rank(scene) << 32U | k, k};
        job.table.rows = (size_t)abut_reduce_value(scene, ABUT_SUM, (double)count);
        write_rows(&job, keys, count);
    }
    abut_scratch_release(mark);
}

/* On reading, which precedes the first step, each rank owns one contiguous range of a distributed state's points. */
void abut_keep_points(abut_archive *archive, const char *name, size_t width, const abut_state *root,
                      abut_row_keeper *keep, void *data)
{
    const size_t mark = abut_scratch_mark();
    char by_serial[sizeof archive->folder]; /* across an edit, another root may take this one's place in a list */
    snprintf(by_serial, sizeof by_serial, "%s" EDITED_FOLDER, name, record_of(root->component)->source->serial);
    name = archive->edits ? by_serial : name;
    transfer job = {archive, dataset_named(archive, name, abut_state_global_count(root), width), keep, data};
    size_t count = root->count;
    abut_keyed *kept = root->ranks.owners ? team_kept_points(root, &count) : NULL;
    if (!archive->reads)
        write_rows(&job, kept, count);
    else if (find_table(archive, job.table) > 0 && count > 0)
        read_rows(&job, kept ? (size_t)kept->key : 0, (kept ? (size_t)kept->key : 0) + count, kept ? kept->first : 0);
    abut_scratch_release(mark);
}
