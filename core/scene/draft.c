/* Drafts: scenes that a host or a component describes by calls. They use the same tree builder as the XML reader. */
#include "scene/scene.h"

#include <abut/output.h>

#include <stdlib.h>

struct abut_draft {
    heap heap;
    tree_builder tree;
    size_t line;       /* of the last tag, as abut_draft_xml writes it */
    bool has_open_tag; /* the last element can still take attributes */
    bool in_component; /* the last element is a component, which ends when the next begins */
    bool faulty;
    char *text;
};

typedef struct request {
    abut_draft *draft;
    const char *name, *text;
    const double *numbers;
    size_t count;
} request;

abut_draft *abut_draft_create(void)
{
    abut_draft *draft = calloc(1, sizeof *draft);
    if (draft)
        draft->heap.workers = 1;
    return draft;
}

void abut_draft_free(abut_draft *draft)
{
    if (!draft)
        return;
    heap_release(&draft->heap);
    free(draft->text);
    free(draft);
}

/* Runs `body` on a draft that is not faulty. The draft becomes faulty if `allowed` is false, or `body` fails. */
static void change(request args, bool allowed, void (*body)(void *data))
{
    if (args.draft)
        args.draft->faulty = args.draft->faulty || !allowed || heap_call(&args.draft->heap, body, &args) != ABUT_OK;
}

static void end_component(abut_draft *draft)
{
    if (draft->in_component)
        builder_end(&draft->tree);
    draft->in_component = draft->has_open_tag = false;
}

static void begin(void *data)
{
    const request *args = data;
    abut_draft *draft = args->draft;
    end_component(draft);
    builder_begin(&draft->tree, abut_format("%s", args->name), (location){"", ++draft->line});
    draft->in_component = strcmp(args->name, node_type.name) != 0 || args->count == 0;
    draft->has_open_tag = true;
}

static void begin_element(abut_draft *draft, const char *type, bool is_open_node)
{
    change((request){draft, type, .count = is_open_node}, draft && type && *type && draft->tree.depth + 1 < MAX_DEPTH,
           begin);
}

void abut_draft_add(abut_draft *draft, const char *type)
{
    begin_element(draft, type, false);
}

void abut_draft_node(abut_draft *draft, const char *name)
{
    begin_element(draft, node_type.name, true);
    if (name)
        abut_draft_text(draft, "name", name);
}

void abut_draft_end(abut_draft *draft)
{
    if (!draft || draft->faulty)
        return;
    end_component(draft);
    draft->faulty = draft->tree.depth == 0;
    if (!draft->faulty)
        builder_end(&draft->tree);
    draft->line++;
}

static void set(void *data)
{
    const request *args = data;
    abut_draft *draft = args->draft;
    abut_bytes value = {0};
    abut_bytes_put(&value, args->text, args->text ? strlen(args->text) : 0);
    for (size_t k = 0; k < args->count; k++) {
        char number[ABUT_NUMBER_SIZE];
        abut_bytes_put(&value, " ", k > 0);
        abut_bytes_put(&value, number, strlen(abut_number(args->numbers[k], number)));
    }
    abut_bytes_put(&value, "", 1);
    const setting given = {abut_format("%s", args->name), value.at, {"", draft->line}};
    xml_element *parent = draft->tree.open[draft->tree.depth - 1];
    if (element_setting(parent, given.name))
        element_set(parent, given);
    else
        builder_set(&draft->tree, given);
}

void abut_draft_text(abut_draft *draft, const char *attribute, const char *value)
{
    change((request){draft, attribute, value}, draft && draft->has_open_tag && attribute && value, set);
}

void abut_draft_numbers(abut_draft *draft, const char *attribute, const double *values, size_t count)
{
    change((request){draft, attribute, NULL, values, count}, draft && draft->has_open_tag && attribute, set);
}

const xml_element *draft_elements(const abut_draft *draft)
{
    return draft && !draft->faulty ? &draft->tree.top : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static void write_children(FILE *stream, const xml_element *parent, int depth)
{
    for (size_t k = 0; k < parent->children.count; k++) {
        const xml_element *child = parent->children.at[k];
        const bool is_a_node = strcmp(child->tag, node_type.name) == 0;
        fprintf(stream, "%*s<%s", 4 * depth, "", child->tag);
        for (size_t n = 0; n < child->settings.count; n++) {
            fprintf(stream, " %s=\"", child->settings.at[n].name);
            abut_write_xml(stream, child->settings.at[n].value, strlen(child->settings.at[n].value));
            fputc('"', stream);
        }
        fputs(is_a_node ? ">\n" : "/>\n", stream);
        write_children(stream, child, depth + 1);
        if (is_a_node)
            fprintf(stream, "%*s</Node>\n", 4 * depth, "");
    }
}

const char *abut_draft_xml(abut_draft *draft)
{
    if (!draft_elements(draft))
        return NULL;
    for (end_component(draft); draft->tree.depth > 0;)
        abut_draft_end(draft);
    free(draft->text);
    draft->text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&draft->text, &size);
    if (!stream)
        return NULL;
    write_children(stream, &draft->tree.top, 0);
    const bool written = !ferror(stream);
    return fclose(stream) == 0 && written ? draft->text : NULL;
}
