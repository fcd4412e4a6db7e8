/* Builds the tree of elements from libxml2's stream of events. Nothing is fetched, and no entity can be declared. */
#include "scene/files/input.h"
#include "scene/scene.h"
#include "scene/xml/markup.h"

#include <ctype.h>
#include <libxml/parser.h>
#include <pthread.h>

/* After this many warnings of stray text in a file, the rest are not sought. */
enum { MAX_STRAYS = 100 };

typedef struct reading {
    abut_scene *scene;
    const char *path;
    xmlParserCtxtPtr parser;
    abut_word unread; /* by the parser */
    markup cursor;    /* after the attributes of the element that began last */
    size_t base_depth, strays;
    tree_builder tree;
    bool failed;
} reading;

static void stop(reading *in, size_t line, const char *text)
{
    if (!in->failed)
        report_error(in->scene, (location){in->path, line}, "%s", text);
    in->failed = true;
    xmlStopParser(in->parser);
}

/* libxml2 does not count declarations of namespaces among the attributes. */
static size_t next_attribute_line(markup *cursor)
{
    abut_word name;
    size_t line = 0;
    while (markup_next_attribute(cursor, &name, &line) &&
           (abut_word_is(name, "xmlns") || starts_with(name.at, "xmlns:")))
        continue;
    return line;
}

static const char *copy_of(const xmlChar *begin, const xmlChar *end)
{
    return word_copy((abut_word){(const char *)begin, (size_t)(end - begin)});
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libxml2 fixes the signature */
static void begin_element(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri, int namespaces,
                          const xmlChar **declared, int count, int defaulted, const xmlChar **attributes)
{
    (void)prefix, (void)uri, (void)namespaces, (void)declared, (void)defaulted;
    reading *in = data;
    markup_next_tag(&in->cursor);
    const size_t line = in->cursor.line;
    if (in->failed)
        return;
    if (in->base_depth + in->tree.depth >= MAX_DEPTH) {
        stop(in, line, abut_format("elements are nested more than %d deep; flatten the scene", MAX_DEPTH));
        return;
    }
    if (++in->scene->loader->xml_elements > MAX_XML_ELEMENTS) {
        stop(in, line,
             abut_format("the scene has more than %d elements; put many bodies in one node", MAX_XML_ELEMENTS));
        return;
    }

    builder_begin(&in->tree, copy_of(name, name + xmlStrlen(name)), (location){in->path, line});
    for (int i = 0; i < count; i++, attributes += 5) { /* name, prefix, URI, start and end of the value */
        const location where = {in->path, next_attribute_line(&in->cursor)};
        if (!attributes[1]) /* one with a prefix, such as a schema's location, is for other tools */
            builder_set(&in->tree, (setting){copy_of(attributes[0], attributes[0] + xmlStrlen(attributes[0])),
                                             copy_of(attributes[3], attributes[4]), where, true});
    }
    while (markup_next_attribute(&in->cursor, &(abut_word){0}, &(size_t){0}))
        continue;
}

static void end_element(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)name, (void)prefix, (void)uri;
    reading *in = data;
    if (!in->failed)
        builder_end(&in->tree);
}

static void stray_text(void *data, const xmlChar *text, int length)
{
    reading *in = data;
    abut_word word;
    int blank = 0;
    while (blank < length && isspace(text[blank]))
        blank++;
    if (blank == length || in->failed || in->strays++ >= MAX_STRAYS)
        return;
    const char *cursor = copy_of(text + blank, text + length);
    abut_word_next(&cursor, &word);
    report_warning(in->scene, (location){in->path, markup_line_of(in->cursor, word_copy(word))},
                   "the text '%.*s' is outside any tag and has no effect; remove it, or make it a comment",
                   ABUT_WORD(word));
}

static const char *remedy_for(int code)
{
    switch (code) {
    case XML_ERR_ENTITYREF_SEMICOL_MISSING:
    case XML_ERR_UNDECLARED_ENTITY:
        return "write each & as &amp;";
    case XML_ERR_INVALID_CHAR:
        return "remove the control character, or check that the encoding is UTF-8";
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
    report_error(in->scene, (location){in->path, error->line > 0 ? (size_t)error->line : 1},
                 "this is not well-formed XML (%.*s); %s", (int)strcspn(text, "\n"), text, remedy_for(error->code));
}

static int read_bytes(void *data, char *bytes, int length)
{
    reading *in = data;
    const size_t count = in->failed ? 0 : in->unread.length < (size_t)length ? in->unread.length : (size_t)length;
    memcpy(bytes, in->unread.at, count);
    in->unread = (abut_word){in->unread.at + count, in->unread.length - count};
    return (int)count;
}

/* Refuses what would make libxml2 slow or large before it reports anything: it compares each two attributes of a tag,
 * and it expands entities. */
static bool check_markup(const reading *in)
{
    markup cursor = in->cursor;
    while (markup_next_tag(&cursor)) {
        const size_t line = cursor.line;
        for (size_t count = 0; markup_next_attribute(&cursor, &(abut_word){0}, &(size_t){0}); count++)
            if (count == MAX_ATTRIBUTES)
                return report_error(in->scene, (location){in->path, line},
                                    "this element has more than %d attributes; remove those that it does not use",
                                    MAX_ATTRIBUTES);
    }
    return cursor.entity_line == 0 ||
           report_error(in->scene, (location){in->path, cursor.entity_line},
                        "a scene may not declare entities; write the value out, or use <include>");
}

static void free_parser(void *data)
{
    reading *in = data;
    xmlFreeParserCtxt(in->parser);
    in->parser = NULL;
}

static void parse(reading *in)
{
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .startElementNs = begin_element,
                             .endElementNs = end_element,
                             .characters = stray_text,
                             .serror = note_error};
    abut_defer(free_parser, in);
    in->parser = xmlCreateIOParserCtxt(&handler, in, read_bytes, NULL, in, XML_CHAR_ENCODING_NONE);
    if (!in->parser)
        abut_out_of_memory();
    xmlCtxtUseOptions(in->parser,
                      XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE | XML_PARSE_RECOVER | XML_PARSE_IGNORE_ENC);
    xmlParseDocument(in->parser);
    free_parser(in);
    if (!in->failed && in->tree.top.children.count == 0)
        report_error(in->scene, (location){in->path, 1}, "this file is empty; %s", remedy_for(XML_ERR_DOCUMENT_EMPTY));
}

xml_element *xml_read(abut_scene *scene, const char *path, const char *text, size_t depth)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    const size_t mark = abut_scratch_mark();
    size_t size = text ? strlen(text) : 0;
    const char *bytes = text ? text : input_read(path, &size);
    char *decoded = bytes ? input_decode(bytes, &size, input_declared_encoding(bytes, size)) : NULL;
    if (!decoded) {
        report_error(scene, (location){path, 0}, "cannot read this file: %s", input_fault());
        return NULL;
    }
    if (!text)
        inputs_enrol(scene, path);
    /* A lone carriage return ends a line too, which libxml2 would not count. */
    for (char *at = decoded; (at = strchr(at, '\r')); at++)
        *at = at[1] == '\n' ? '\r' : '\n';

    reading *in = ABUT_NEW(reading, 1);
    *in = (reading){scene, path, .unread = {decoded, size}, .cursor = {decoded, 1}, .base_depth = depth};
    if (check_markup(in))
        parse(in);
    abut_scratch_release(mark);
    return in->failed || in->tree.top.children.count == 0 ? NULL : in->tree.top.children.at[0];
}
