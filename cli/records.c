/* Writes the tables of states, contacts and distances, and the statistics. doc/command.md describes them. */
#include "cli.h"

#include <stdlib.h>
#include <sys/resource.h>

/* A gap below this fraction of a pair's size counts as touching. */
#define TOUCHING 1e-9

typedef struct table {
    FILE *file;
    const abut_scene *scene;
    uint64_t step;
    bool with_forces;
    bool with_sizes;
    const abut_state *state;
    const double *radii; /* of its points, if they are wanted */
    char time[ABUT_NUMBER_SIZE];
} table;

static void write_text(FILE *file, const char *text)
{
    fputc(',', file);
    abut_write_cell(file, text, strlen(text));
}

static void write_number(FILE *file, double value)
{
    char text[ABUT_NUMBER_SIZE];
    fputc(',', file);
    fputs(abut_number(value, text), file);
}

static void write_vector(FILE *file, abut_vec3 v)
{
    write_number(file, v.x);
    write_number(file, v.y);
    write_number(file, v.z);
}

#define STATE_COLUMNS "step,time,node,index,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz"

void write_states_header(FILE *file)
{
    fputs(STATE_COLUMNS "\n", file);
}

void write_sized_states_header(FILE *file)
{
    fputs(STATE_COLUMNS ",radius,mass\n", file);
}

/* A cell that is left empty unless its value is positive. */
static void write_size(FILE *file, double value)
{
    if (value > 0)
        write_number(file, value);
    else
        fputc(',', file);
}

static void write_point(FILE *file, const abut_state *state, size_t i)
{
    write_vector(file, state->x[i]);
    if (state->rigid) {
        write_vector(file, abut_vec(state->q[i].x, state->q[i].y, state->q[i].z));
        write_number(file, state->q[i].w);
    } else {
        fputs(",,,,", file);
    }
    write_vector(file, state->v[i]);
    if (state->rigid)
        write_vector(file, state->v[state->count + i]);
    else
        fputs(",,,", file);
}

static void write_state_row(const void *data, FILE *file, uint32_t i)
{
    const table *rows = data;
    if (abut_state_is_absent(rows->state, i))
        return;
    fprintf(file, "%llu,%s", (unsigned long long)rows->step, rows->time);
    write_text(file, abut_node_path(rows->state->component->node));
    fprintf(file, ",%u", abut_state_global_index(rows->state, i));
    write_point(file, abut_state_authored(rows->state), i);
    if (rows->with_sizes) {
        write_size(file, rows->radii[i]);
        write_size(file, rows->state->mass ? rows->state->mass[i] : 0);
    }
    fputc('\n', file);
}

static void write_state_rows(void *data)
{
    table *rows = data;
    abut_number(abut_scene_time(rows->scene), rows->time);
    size_t count = 0;
    abut_state *const *states = abut_scene_states(rows->scene, &count);
    for (size_t s = 0; s < count; s++) {
        rows->state = states[s];
        if (abut_is_mapped(states[s]))
            continue;
        const size_t mark = abut_scratch_mark();
        rows->radii = rows->with_sizes ? radii_of(states[s]) : NULL;
        abut_state_write(states[s], rows->file, write_state_row, rows);
        abut_scratch_release(mark);
    }
}

abut_status write_states(FILE *file, abut_scene *scene, bool with_sizes)
{
    return abut_scene_call(scene, write_state_rows,
                           &(table){file, scene, abut_scene_stats(scene)->steps, .with_sizes = with_sizes});
}

void write_contacts_header(FILE *file)
{
    fputs("step,model_a,element_a,model_b,element_b,ax,ay,az,bx,by,bz,nx,ny,nz,distance,fx,fy,fz\n", file);
}

static void write_contact_row(const void *data, FILE *file, uint32_t k)
{
    const table *rows = data;
    size_t count = 0;
    const abut_contact *contact = &abut_scene_contacts(rows->scene, &count)[k];
    if (!abut_contact_is_owned(contact))
        return;
    fprintf(file, "%llu", (unsigned long long)rows->step);
    write_text(file, abut_path(contact->a->component));
    fprintf(file, ",%u", abut_model_global_index(contact->a, contact->i));
    write_text(file, abut_path(contact->b->component));
    fprintf(file, ",%u", abut_model_global_index(contact->b, contact->j));
    write_vector(file, contact->on_a);
    write_vector(file, contact->on_b);
    write_vector(file, contact->normal);
    write_number(file, contact->gap);
    if (rows->with_forces)
        write_vector(file, contact->force);
    fputs(rows->with_forces ? "\n" : ",,,\n", file);
}

/* On several ranks, the rows are interleaved round-robin. */
static void write_contact_rows(void *data)
{
    const table *rows = data;
    const uint32_t ranks = abut_ranks(rows->scene);
    size_t count = 0;
    abut_scene_contacts(rows->scene, &count);
    if (ranks == 1) {
        for (uint32_t k = 0; k < count; k++)
            write_contact_row(rows, rows->file, k);
        return;
    }
    abut_keyed *keys = ABUT_SCRATCH(abut_keyed, count);
    for (uint32_t k = 0; k < count; k++)
        keys[k] = (abut_keyed){(uint64_t)k * ranks + abut_rank(rows->scene), k};
    abut_gather_rows(rows->scene, rows->file, keys, count, write_contact_row, rows);
}

abut_status write_contacts(FILE *file, abut_scene *scene, uint64_t step, bool with_forces)
{
    return abut_scene_call(scene, write_contact_rows, &(table){file, scene, step, with_forces});
}

static double size_of(const abut_model *model, uint32_t element)
{
    return model->half ? abut_length(model->half[element]) + abut_model_radius(model, element) : model->typical_size;
}

void write_distances(FILE *file, const abut_scene *scene, const char *names)
{
    size_t count = 0, row = 0;
    const abut_contact *pairs = abut_scene_contacts(scene, &count);
    fprintf(file, "%s,distance,status,ax,ay,az,bx,by,bz,nx,ny,nz\n",
            names ? "pair" : "model_a,element_a,model_b,element_b");
    for (const abut_contact *pair = pairs; pair < pairs + count; pair++) {
        for (; names && row < pair->i / 2; row++)
            names += strcspn(names, "\n") + 1;
        const char *first = names ? names : abut_path(pair->a->component);
        abut_write_cell(file, first, names ? strcspn(first, "\n") : strlen(first));
        if (!names) {
            fprintf(file, ",%u", pair->i);
            write_text(file, abut_path(pair->b->component));
            fprintf(file, ",%u", pair->j);
        }
        const bool touching = fabs(pair->gap) <= TOUCHING * (size_of(pair->a, pair->i) + size_of(pair->b, pair->j));
        write_number(file, pair->gap);
        write_text(file, touching ? "touching" : pair->gap > 0 ? "apart" : "overlapping");
        write_vector(file, pair->on_a);
        write_vector(file, pair->on_b);
        write_vector(file, pair->normal);
        fputc('\n', file);
    }
}

/* Peak resident bytes. getrusage counts what the parent used before exec, so it serves only without /proc. */
static double peak_memory(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    double kilobytes = (double)usage.ru_maxrss;
    FILE *file = fopen("/proc/self/status", "re");
    for (char line[128]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            kilobytes = strtod(line + strlen("VmHWM:"), NULL);
    if (file)
        fclose(file);
    return 1024 * kilobytes;
}

static void write_stat_rows(void *data)
{
    FILE *file = ((const table *)data)->file;
    const abut_scene *scene = ((const table *)data)->scene;
    const abut_stats *stats = abut_scene_stats(scene);
    const double busy = stats->step_seconds - stats->waiting_seconds, max = abut_reduce_value(scene, ABUT_MAX, busy),
                 mean = abut_reduce_value(scene, ABUT_SUM, busy) / abut_ranks(scene);
    const struct {
        const char *name;
        double value;
    } fields[] = {
        {"steps", (double)stats->steps},
        {"substeps", (double)stats->substeps},
        {"impacts", (double)stats->impacts},
        {"time", abut_scene_time(scene)},
        {"step_seconds", stats->step_seconds},
        {"collision_seconds", stats->collision_seconds},
        {"broad_seconds", stats->broad_seconds},
        {"narrow_seconds", stats->narrow_seconds},
        {"response_seconds", stats->response_seconds},
        {"solve_seconds", stats->solve_seconds},
        {"pairs", (double)stats->pairs},
        {"contacts", (double)stats->contacts},
        {"max_contacts", (double)stats->max_contacts},
        {"groups", (double)stats->groups},
        {"lost", (double)stats->lost},
        {"bonds", (double)stats->bonds},
        {"broken_bonds", (double)stats->broken_bonds},
        {"threads", abut_context_threads(abut_scene_context(scene))},
        {"ranks", abut_ranks(scene)},
        {"ghosts", (double)stats->ghosts},
        {"migrations", (double)stats->migrations},
        {"cuts", (double)stats->cuts},
        {"imbalance", stats->imbalance},
        {"time_imbalance", mean > 0 ? max / mean - 1 : 0},
        {"peak_memory_bytes", abut_reduce_value(scene, ABUT_MAX, peak_memory())},
    };
    if (!file)
        return;
    for (size_t i = 0; i < ABUT_COUNT(fields); i++) {
        char text[ABUT_NUMBER_SIZE];
        fprintf(file, "%s  \"%s\": %s", i == 0 ? "{\n" : ",\n", fields[i].name, abut_number(fields[i].value, text));
    }
    fputs("\n}\n", file);
}

abut_status write_stats(FILE *file, abut_scene *scene)
{
    return abut_scene_call(scene, write_stat_rows, &(table){file, scene});
}
