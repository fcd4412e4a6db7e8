/* The tables of states, contacts and distances, and the stats. doc/command.md describes them. */
#include "cli.h"

#include <string.h>
#include <sys/resource.h>

/* As a part of a pair's size: a gap that counts as none. */
#define TOUCHING 1e-9

static void write_cell(FILE *file, const char *text, size_t length)
{
    const bool quoted = strcspn(text, ",\"\r\n") < length;
    fputs(quoted ? "\"" : "", file);
    for (const char *end = text + length; text < end; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputs(quoted ? "\"" : "", file);
}

static void write_text(FILE *file, const char *text)
{
    fputc(',', file);
    write_cell(file, text, strlen(text));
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

void write_states_header(FILE *file)
{
    fputs("step,time,node,index,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz\n", file);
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
    fputs(state->rigid ? "\n" : ",,,\n", file);
}

void write_states(FILE *file, const abut_scene *scene)
{
    char time[ABUT_NUMBER_SIZE];
    abut_number(abut_scene_time(scene), time);
    size_t count = 0;
    abut_state *const *states = abut_scene_states(scene, &count);
    for (size_t s = 0; s < count; s++)
        for (size_t i = 0; i < states[s]->count && !abut_is_mapped(states[s]); i++) {
            if (abut_state_lacks(states[s], i))
                continue;
            fprintf(file, "%llu,%s", (unsigned long long)abut_scene_stats(scene)->steps, time);
            write_text(file, abut_node_path(states[s]->component->node));
            fprintf(file, ",%zu", i);
            write_point(file, abut_state_written(states[s]), i);
        }
}

void write_contacts_header(FILE *file)
{
    fputs("step,model_a,element_a,model_b,element_b,ax,ay,az,bx,by,bz,nx,ny,nz,distance,fx,fy,fz\n", file);
}

void write_contacts(FILE *file, const abut_scene *scene, uint64_t step, bool with_forces)
{
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(scene, &count);
    for (size_t k = 0; k < count; k++) {
        const abut_contact *contact = &contacts[k];
        fprintf(file, "%llu", (unsigned long long)step);
        write_text(file, abut_path(contact->a->component));
        fprintf(file, ",%u", contact->i);
        write_text(file, abut_path(contact->b->component));
        fprintf(file, ",%u", contact->j);
        write_vector(file, contact->on_a);
        write_vector(file, contact->on_b);
        write_vector(file, contact->normal);
        write_number(file, contact->gap);
        if (with_forces)
            write_vector(file, contact->force);
        fputs(with_forces ? "\n" : ",,,\n", file);
    }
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
    for (const abut_contact *own = pairs; own < pairs + count; own++) {
        for (; names && row < own->i / 2; row++)
            names += strcspn(names, "\n") + 1;
        const char *first = names ? names : abut_path(own->a->component);
        write_cell(file, first, strcspn(first, "\n"));
        if (!names) {
            fprintf(file, ",%u", own->i);
            write_text(file, abut_path(own->b->component));
            fprintf(file, ",%u", own->j);
        }
        const bool touching = fabs(own->gap) <= TOUCHING * (size_of(own->a, own->i) + size_of(own->b, own->j));
        write_number(file, own->gap);
        write_text(file, touching ? "touching" : own->gap > 0 ? "apart" : "overlapping");
        write_vector(file, own->on_a);
        write_vector(file, own->on_b);
        write_vector(file, own->normal);
        fputc('\n', file);
    }
}

void write_stats(FILE *file, const abut_scene *scene)
{
    const abut_stats *stats = abut_scene_stats(scene);
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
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
        {"threads", abut_context_threads(abut_scene_context(scene))},
        {"peak_memory_bytes", 1024 * (double)usage.ru_maxrss},
    };
    for (size_t i = 0; i < ABUT_COUNT(fields); i++) {
        char text[ABUT_NUMBER_SIZE];
        fprintf(file, "%s  \"%s\": %s", i == 0 ? "{\n" : ",\n", fields[i].name, abut_number(fields[i].value, text));
    }
    fputs("\n}\n", file);
}
