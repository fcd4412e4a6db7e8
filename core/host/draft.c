/* Writes a scene's XML for a host. */
#include <abut/draft.h>
#include <abut/output.h>

#include <stdlib.h>
#include <string.h>

typedef enum open_tag { NO_TAG, NODE_TAG, COMPONENT_TAG } open_tag;

struct abut_draft {
    FILE *stream;
    char *text;
    size_t size;
    int depth;
    open_tag tag; /* that can still take attributes */
    bool misused;
};

abut_draft *abut_draft_create(void)
{
    abut_draft *draft = calloc(1, sizeof *draft);
    if (draft)
        draft->stream = open_memstream(&draft->text, &draft->size);
    if (draft && draft->stream)
        return draft;
    free(draft);
    return NULL;
}

void abut_draft_free(abut_draft *draft)
{
    if (!draft)
        return;
    fclose(draft->stream);
    free(draft->text);
    free(draft);
}

static void end_tag(abut_draft *draft)
{
    fputs(draft->tag == NODE_TAG ? ">\n" : draft->tag == COMPONENT_TAG ? "/>\n" : "", draft->stream);
    draft->tag = NO_TAG;
}

void abut_draft_add(abut_draft *draft, const char *type)
{
    if (!draft)
        return;
    end_tag(draft);
    fprintf(draft->stream, "%*s<%s", 4 * draft->depth, "", type ? type : "");
    draft->tag = COMPONENT_TAG;
}

void abut_draft_node(abut_draft *draft, const char *name)
{
    if (!draft)
        return;
    abut_draft_add(draft, "Node");
    if (name)
        abut_draft_text(draft, "name", name);
    draft->tag = NODE_TAG;
    draft->depth++;
}

void abut_draft_end(abut_draft *draft)
{
    if (!draft)
        return;
    end_tag(draft);
    draft->misused |= draft->depth == 0;
    draft->depth -= draft->depth > 0;
    fprintf(draft->stream, "%*s</Node>\n", 4 * draft->depth, "");
}

static void begin_value(abut_draft *draft, const char *attribute)
{
    draft->misused |= draft->tag == NO_TAG || !attribute;
    fprintf(draft->stream, " %s=\"", attribute ? attribute : "");
}

void abut_draft_text(abut_draft *draft, const char *attribute, const char *value)
{
    if (!draft)
        return;
    begin_value(draft, attribute);
    draft->misused |= !value;
    abut_write_xml(draft->stream, value, value ? strlen(value) : 0);
    fputc('"', draft->stream);
}

void abut_draft_numbers(abut_draft *draft, const char *attribute, const double *values, size_t count)
{
    if (!draft)
        return;
    char number[ABUT_NUMBER_SIZE];
    begin_value(draft, attribute);
    for (size_t k = 0; k < count; k++)
        fprintf(draft->stream, k > 0 ? " %s" : "%s", abut_number(values[k], number));
    fputc('"', draft->stream);
}

const char *abut_draft_xml(abut_draft *draft)
{
    if (!draft)
        return NULL;
    end_tag(draft);
    while (draft->depth > 0)
        abut_draft_end(draft);
    return fflush(draft->stream) == 0 && !ferror(draft->stream) && !draft->misused ? draft->text : NULL;
}
