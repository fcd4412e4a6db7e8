/* The readings of probes, and their CSV files. */
#include "host/probes.h"

#include "host/checkpoint/archive.h"

const abut_attribute abut_probe_attributes[] = {
    ABUT_INCLUDE(abut_schedule_attributes, abut_probe, schedule),
    {"filename", ABUT_FIELD(abut_probe, filename), NULL, NULL, "A CSV file for the readings, from the working folder",
     .flags = ABUT_WRITES},
    {0},
};

static const abut_gauge *functions_of(const abut_probe *probe)
{
    return probe->component->type->functions;
}

abut_probe *probe_of(const abut_component *observer)
{
    return abut_implements(observer, ABUT_PROBE_ID) ? observer->self : NULL;
}

const abut_probe *abut_scene_probe(const abut_scene *scene, size_t index)
{
    for (size_t k = 0; k < scene->host->observers.count; k++)
        if (probe_of(scene->host->observers.at[k]) && index-- == 0)
            return scene->host->observers.at[k]->self;
    return NULL;
}

double abut_probe_value(const abut_probe *probe, const char *quantity, size_t cell)
{
    for (size_t k = 0; k < probe->quantities.count && cell < abut_probe_cells(probe); k++)
        if (strcmp(probe->quantities.at[k].name, quantity) == 0)
            return probe->values[cell * probe->quantities.count + k];
    return (double)NAN;
}

abut_status probe_close(abut_probe *probe, bool complete)
{
    abut_output *output = probe->output;
    probe->output = NULL;
    probe->closed = true;
    return abut_output_close(output, complete && abut_is_complete(probe->component));
}

static void release(void *data)
{
    probe_close(data, true);
}

void probe_start(const abut_component *component)
{
    abut_probe *probe = component->self;
    probe->component = component;
    probe->cells[0] = probe->cells[1] = probe->cells[2] = 1;
    probe->watch_by = (double)INFINITY;
    probe->time = component->scene->time;
    functions_of(probe)->start(probe);
    const size_t count = abut_probe_cells(probe) * probe->quantities.count;
    probe->values = ABUT_NEW(double, count);
    for (size_t k = 0; k < count; k++)
        probe->values[k] = (double)NAN;
    abut_defer(release, probe);
}

static void write_header(const abut_probe *probe, FILE *stream)
{
    static const char *const starts[] = {
        [ABUT_SERIES] = "time", [ABUT_HISTOGRAM] = "time,from,to", [ABUT_FIELD_MAP] = "time,x,y,z"};
    fputs(starts[probe->kind], stream);
    for (size_t k = 0; k < probe->quantities.count; k++) {
        fputc(',', stream);
        abut_write_cell(stream, probe->quantities.at[k].name, strlen(probe->quantities.at[k].name));
    }
    fputc('\n', stream);
}

static void write_value(FILE *stream, double value)
{
    char text[ABUT_NUMBER_SIZE];
    fprintf(stream, ",%s", isnan(value) ? "" : abut_number(value, text));
}

static double coordinate(const abut_probe *probe, uint32_t axis, double cells)
{
    const double low = abut_along(probe->low, axis);
    return low + (abut_along(probe->high, axis) - low) * cells / probe->cells[axis];
}

static void write_reading(const abut_probe *probe, FILE *stream)
{
    char time[ABUT_NUMBER_SIZE];
    abut_number(probe->time, time);
    for (size_t cell = 0; cell < abut_probe_cells(probe); cell++) {
        fputs(time, stream);
        for (size_t side = 0; side < 2 && probe->kind == ABUT_HISTOGRAM; side++)
            write_value(stream, coordinate(probe, 0, (double)(cell + side)));
        size_t rest = cell;
        for (uint32_t axis = 0; axis < 3 && probe->kind == ABUT_FIELD_MAP; rest /= probe->cells[axis++])
            write_value(stream, coordinate(probe, axis, (double)(rest % probe->cells[axis]) + 0.5));
        for (size_t k = 0; k < probe->quantities.count; k++)
            write_value(stream, probe->values[cell * probe->quantities.count + k]);
        fputc('\n', stream);
    }
}

/* Opens the file at the first step, so that checking a scene leaves it alone, and a bad path costs no long run. */
static bool write_file(abut_probe *probe, bool due)
{
    const abut_scene *scene = probe->component->scene;
    const bool first = !probe->output;
    if (first && abut_output_resume(scene->context, abut_rank0_path(scene, probe->filename), probe->mark,
                                    &probe->output) != ABUT_OK)
        return false;
    FILE *stream = abut_output_stream(probe->output);
    if (first && !abut_output_continues(probe->output))
        write_header(probe, stream);
    if (due && abut_rank(scene) == 0)
        write_reading(probe, stream);
    fflush(stream);
    return abut_output_check(probe->output) == ABUT_OK;
}

static void report_unwritable(const abut_probe *probe)
{
    abut_error(probe->component, "filename", "the run stops, since %s cannot be written; name another file",
               probe->filename);
}

void probe_watch(abut_probe *probe, bool moved)
{
    if (functions_of(probe)->watch)
        functions_of(probe)->watch(probe, moved);
}

void probe_step(abut_probe *probe, bool due)
{
    if (due) {
        memset(probe->values, 0, abut_probe_cells(probe) * probe->quantities.count * sizeof *probe->values);
        functions_of(probe)->measure(probe);
        probe->time = probe->component->scene->time;
        probe->readings++;
    }
    if (*probe->filename && !probe->closed && (due || !probe->output) && !write_file(probe, due))
        report_unwritable(probe);
}

void probe_keep(abut_probe *probe, abut_archive *archive)
{
    if (probe->output)
        probe->mark = abut_output_bookmark(probe->output);
    abut_keep_bookmark(archive, "file", &probe->mark);
    if (archive->reads && probe->mark.length > 0 && *probe->filename &&
        !write_file(probe, false)) /* reopen it now, since no step may follow */
        report_unwritable(probe);
    abut_keep_integer(archive, "readings", &probe->readings);
    abut_keep(archive, "time", &probe->time, 1);
    abut_keep(archive, "watch_by", &probe->watch_by, 1);
    abut_keep(archive, "values", probe->values, abut_probe_cells(probe) * probe->quantities.count);
    abut_keep(archive, "low", (double *)&probe->low, 3);
    abut_keep(archive, "high", (double *)&probe->high, 3);
}
