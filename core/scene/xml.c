/* Builds the tree of elements from libxml2's stream of events. Nothing is fetched, and no entity can be declared. */
#include "scene/scene.h"

#include <ctype.h>
#include <errno.h>
#include <libxml/parserInternals.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct reading {
    abut_scene *scene;
    const char *path;
    xmlParserCtxtPtr parser;
    FILE *file;
    size_t base_depth, depth;
    xml_element *root, *open[MOST_DEPTH];
    bool latin, failed;
} reading;

setting *element_setting(const xml_element *holder, const char *name)
{
    for (size_t i = 0; i < holder->settings.count; i++)
        if (strcmp(holder->settings.at[i].name, name) == 0)
            return &holder->settings.at[i];
    return NULL;
}

void element_set(xml_element *holder, setting value)
{
    setting *old = element_setting(holder, value.name);
    value.sole = false;
    if (old)
        *old = value;
    else
        ABUT_PUSH(holder->settings, value);
}

static void stop(reading *in, size_t line, const char *text)
{
    if (!in->failed)
        report_error(in->scene, (place){in->path, line}, "%s", text);
    in->failed = true;
    xmlStopParser(in->parser);
}

/* libxml2 knows only the line on which a tag ends, so the tag's text is walked to find where its parts start. */
typedef struct tag_cursor {
    const xmlChar *at, *end;
    size_t line;
} tag_cursor;

static tag_cursor tag_start(const reading *in)
{
    const xmlParserInput *input = in->parser->input;
    tag_cursor cursor = {input->cur, input->cur, (size_t)input->line};
    while (cursor.at > input->base && *cursor.at != '<')
        cursor.line -= *--cursor.at == '\n';
    return cursor;
}

/* The line of the next attribute's equals sign. */
static size_t next_attribute_line(tag_cursor *cursor)
{
    for (; cursor->at < cursor->end && *cursor->at != '='; cursor->at++)
        cursor->line += *cursor->at == '\n';
    const size_t line = cursor->line;
    for (xmlChar quote = 0; cursor->at < cursor->end;) {
        const xmlChar c = *cursor->at++;
        cursor->line += c == '\n';
        if (quote && c == quote)
            break;
        if (!quote && (c == '"' || c == '\''))
            quote = c;
    }
    return line;
}

static const char *copy_of(const xmlChar *begin, const xmlChar *end)
{
    return word_copy((abut_word){(const char *)begin, (size_t)(end - begin)});
}

static void refuse_attributes(reading *in, size_t line)
{
    report_error(in->scene, (place){in->path, line},
                 "this element has more than %d attributes; remove those that it does not use", MOST_ATTRIBUTES);
    in->failed = true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libxml2 fixes the signature */
static void begin_element(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri, int namespaces,
                          const xmlChar **declared, int count, int defaulted, const xmlChar **attributes)
{
    (void)prefix, (void)uri, (void)namespaces, (void)declared, (void)defaulted;
    reading *in = data;
    tag_cursor cursor = tag_start(in);
    if (count > MOST_ATTRIBUTES && !in->failed)
        refuse_attributes(in, cursor.line);
    if (in->failed)
        return;
    if (in->base_depth + in->depth >= MOST_DEPTH) {
        stop(in, cursor.line, abut_format("elements are nested more than %d deep; flatten the scene", MOST_DEPTH));
        return;
    }
    if (++in->scene->xml_elements > MOST_XML_ELEMENTS) {
        stop(in, cursor.line,
             abut_format("the scene has more than %d elements; put many bodies in one node", MOST_XML_ELEMENTS));
        return;
    }

    xml_element *made = ABUT_NEW(xml_element, 1);
    *made = (xml_element){.tag = copy_of(name, name + xmlStrlen(name)), .where = {in->path, cursor.line}};
    for (int i = 0; i < count; i++, attributes += 5) { /* name, prefix, URI, start and end of the value */
        const place where = {in->path, next_attribute_line(&cursor)};
        if (!attributes[1]) /* one with a prefix, such as a schema's location, is for other tools */
            ABUT_PUSH(made->settings, (setting){copy_of(attributes[0], attributes[0] + xmlStrlen(attributes[0])),
                                                copy_of(attributes[3], attributes[4]), where, true});
    }
    if (in->depth == 0)
        in->root = made;
    else
        ABUT_PUSH(in->open[in->depth - 1]->children, made);
    in->open[in->depth++] = made;
}

static void end_element(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)name, (void)prefix, (void)uri;
    reading *in = data;
    in->depth -= !in->failed;
}

static void stray_text(void *data, const xmlChar *text, int length)
{
    reading *in = data;
    abut_word word;
    int blank = 0;
    while (blank < length && isspace(text[blank]))
        blank++;
    if (blank == length || in->failed)
        return;
    size_t line = (size_t)in->parser->input->line;
    for (int i = blank; i < length; i++)
        line -= text[i] == '\n' && line > 1;
    const char *cursor = copy_of(text + blank, text + length);
    abut_word_next(&cursor, &word);
    report_warning(in->scene, (place){in->path, line},
                   "the text '%.*s' is outside any tag and has no effect; remove it, or make it a comment",
                   ABUT_WORD(word));
}

/* NOLINTBEGIN(readability-non-const-parameter): libxml2 fixes the signature */
static void refuse_entity(void *data, const xmlChar *name, int type, const xmlChar *id, const xmlChar *at,
                          xmlChar *text)
{
    (void)name, (void)type, (void)id, (void)at, (void)text;
    reading *in = data;
    stop(in, (size_t)in->parser->input->line,
         "a scene may not declare entities; write the value out, or use <include>");
}

/* NOLINTEND(readability-non-const-parameter) */

static const char *remedy_for(int code)
{
    switch (code) {
    case XML_ERR_ENTITYREF_SEMICOL_MISSING:
    case XML_ERR_UNDECLARED_ENTITY:
        return "write each & as &amp;";
    case XML_ERR_INVALID_CHAR:
        return "save the file as UTF-8, or declare its encoding in its first line";
    case XML_ERR_DOCUMENT_EMPTY:
        return "a scene is XML that starts with <Node>";
    default:
        return "check the tags and quotes on and before this line";
    }
}

#if LIBXML_VERSION >= 21200
static void note_error(void *data, const xmlError *error)
#else
static void note_error(void *data, xmlError *error) /* NOLINT(readability-non-const-parameter) */
#endif
{
    reading *in = data;
    /* Two hyphens in a comment, and anything before the declaration, are against XML's rules, but SOFA takes them. */
    if (error->level == XML_ERR_WARNING || error->code == XML_ERR_HYPHEN_IN_COMMENT ||
        error->code == XML_ERR_RESERVED_XML_NAME || in->failed)
        return;
    const char *text = error->message ? error->message : "out of memory";
    in->failed = true;
    report_error(in->scene, (place){in->path, error->line > 0 ? (size_t)error->line : 1},
                 "this is not well-formed XML (%.*s); %s", (int)strcspn(text, "\n"), text, remedy_for(error->code));
}

/* By a byte-order mark, or by declaring one other than UTF-8, which people write whatever their editor saves. */
static bool states_encoding(const char *first_line)
{
    return (uint8_t)*first_line >= 0x80 ||
           (starts_with(first_line, "<?xml") && strstr(first_line, "encoding") && !strcasestr(first_line, "utf-8"));
}

/* Whether it states no encoding, and is not UTF-8. Only an ordinary file can be read ahead. */
static bool is_latin(FILE *file)
{
    struct stat kind;
    if (fstat(fileno(file), &kind) != 0 || !S_ISREG(kind.st_mode))
        return false;
    char *line = NULL;
    size_t room = 0;
    bool latin = false;
    for (bool first = true; !latin && getline(&line, &room, file) > 0 && !(first && states_encoding(line));
         first = false)
        latin = !xmlCheckUTF8((const xmlChar *)line);
    free(line);
    return fseek(file, 0, SEEK_SET) == 0 && latin;
}

static int read_bytes(void *data, char *bytes, int length)
{
    reading *in = data;
    /* libxml2 compares each two attributes of a tag before it tells of any, but its room shows how many are coming. */
    if (in->parser && in->parser->maxatts > 20 * MOST_ATTRIBUTES && !in->failed)
        refuse_attributes(in, (size_t)in->parser->input->line);
    xmlChar narrow[BUFSIZ];
    const size_t half = (size_t)length / 2 < sizeof narrow ? (size_t)length / 2 : sizeof narrow;
    if (in->failed)
        return 0;
    int count = (int)(in->latin ? fread(narrow, 1, half, in->file) : fread(bytes, 1, (size_t)length, in->file));
    if (in->latin)
        count = isolat1ToUTF8((xmlChar *)bytes, &length, narrow, &count);
    return ferror(in->file) ? -1 : count;
}

static void finish_reading(void *data)
{
    reading *in = data;
    if (in->parser) {
        xmlFreeDoc(in->parser->myDoc);
        xmlFreeParserCtxt(in->parser);
    }
    if (in->file)
        fclose(in->file);
    in->parser = NULL;
    in->file = NULL;
}

xml_element *xml_read(abut_scene *scene, const char *path, const char *text, size_t depth)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);

    reading *in = ABUT_NEW(reading, 1);
    *in = (reading){.scene = scene, .path = path, .base_depth = depth};
    abut_defer(finish_reading, in);
    in->file = text ? fmemopen(abut_format("%s\n", text), strlen(text) + 1, "r") : fopen(path, "rbe");
    if (!in->file || (ungetc(getc(in->file), in->file) == EOF && ferror(in->file))) {
        report_error(scene, (place){path, 0}, "cannot read this file: %s; check its name", strerror(errno));
        return NULL;
    }

    in->latin = !text && is_latin(in->file);
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .startElementNs = begin_element,
                             .endElementNs = end_element,
                             .characters = stray_text,
                             .entityDecl = refuse_entity,
                             .serror = note_error};
    in->parser = xmlCreateIOParserCtxt(&handler, in, read_bytes, NULL, in, XML_CHAR_ENCODING_NONE);
    if (!in->parser)
        abut_out_of_memory();
    xmlCtxtUseOptions(in->parser, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE | XML_PARSE_RECOVER);
    xmlParseDocument(in->parser);
    finish_reading(in);
    if (!in->failed && !in->root)
        report_error(scene, (place){path, 1}, "this file is empty; %s", remedy_for(XML_ERR_DOCUMENT_EMPTY));
    return in->failed ? NULL : in->root;
}
