/* abut schema: the component tables as an XML Schema, which checks names, choices and the syntax of numbers. */
#include "cli.h"

/* Abut accepts any attribute that starts with show, draw or display, but a schema can only list names. */
#define DISPLAY_ATTRIBUTES \
    "color verbose printLog draw drawMode drawSize drawBoxes drawPoints drawEdges drawTriangles drawQuads " \
    "drawTetrahedra drawHexahedra drawScale drawColor drawSpring displayTime showObject showObjectScale showIndices " \
    "showIndicesScale showVectors showVectorsScale showColor showArrowSize showAxisSizeFactor showGravityCenter " \
    "showPlane showPlaneSize showBoundingTree"

#define OPEN "<xs:anyAttribute processContents='skip'/>"
#define ANYTHING "<xs:sequence><xs:any processContents='skip' minOccurs='0' maxOccurs='unbounded'/></xs:sequence>"
#define LINK_OR(name, base, facets) \
    "<xs:simpleType name='" name "'><xs:union memberTypes='link'><xs:simpleType><xs:restriction base='" base \
    "'>" facets "</xs:restriction></xs:simpleType></xs:union></xs:simpleType>\n"

static const char *const prelude[] = {
    "<?xml version='1.0' encoding='UTF-8'?>\n<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>\n",
    "<xs:simpleType name='link'><xs:restriction base='xs:token'><xs:pattern value='@.*'/></xs:restriction>"
    "</xs:simpleType>\n",
    LINK_OR("numbers", "xs:string", "<xs:pattern value='[0-9eE+.,\\s\\[\\]\\-]*'/>"),
    LINK_OR("truth", "xs:token", "<xs:pattern value='[0-9.]+|[tT]([rR][uU][eE])?|[fF]([aA][lL][sS][eE])?'/>"),
    "<xs:complexType name='anything'>" ANYTHING OPEN "</xs:complexType>\n",
    "<xs:element name='include'><xs:annotation><xs:documentation>Inserts a file; other attributes override those in "
    "it</xs:documentation></xs:annotation><xs:complexType><xs:attribute name='href' use='required'/>" OPEN
    "</xs:complexType></xs:element>\n",
    "<xs:element name='Object' type='anything'/>\n<xs:element name='Attribute' type='anything'/>\n",
};

static void print_documentation(const char *text)
{
    fputs("<xs:annotation><xs:documentation>", stdout);
    abut_write_xml(stdout, text, text ? strlen(text) : 0);
    fputs("</xs:documentation></xs:annotation>", stdout);
}

static const char *type_of(const abut_attribute *attribute)
{
    const abut_value kind = attribute->value;
    if (kind == ABUT_TEXT || kind == ABUT_LINK || kind == ABUT_UNSUPPORTED ||
        attribute->flags & (ABUT_BOOLEANS | ABUT_RESULT))
        return "xs:string";
    return kind == ABUT_BOOL ? "truth" : "numbers";
}

static const char *summary_of(const abut_attribute *attribute)
{
    const bool lacking = attribute->value == ABUT_UNSUPPORTED;
    const char *text = abut_format("%s%s", lacking ? "Not simulated: " : "", attribute->help ? attribute->help : "");
    text = attribute->unit ? abut_format("%s [%s]", text, attribute->unit) : text;
    return attribute->initial && *attribute->initial ? abut_format("%s. Default: %s", text, attribute->initial) : text;
}

static void print_choices(const char *choices)
{
    fputs("<xs:simpleType><xs:union memberTypes='link'><xs:simpleType><xs:restriction base='xs:token'>", stdout);
    for (abut_word choice; abut_word_next(&choices, &choice);)
        printf("<xs:enumeration value='%.*s'/>", (int)choice.length, choice.at);
    fputs("</xs:restriction></xs:simpleType></xs:union></xs:simpleType>", stdout);
}

/* Takes the next name of a list, which may be NULL, that is not in `seen`, and adds it there. */
static bool next_new(const char **names, abut_hash_map *seen, abut_word *name)
{
    while (*names && abut_word_next(names, name)) {
        const uint32_t count = (uint32_t)seen->count;
        if (abut_hash_map_add(seen, abut_hash(0, name->at, name->length), count) == count)
            return true;
    }
    return false;
}

/* `attribute` is NULL for names that take any text. */
static void print_attributes(const char *names, const abut_attribute *attribute, abut_hash_map *seen)
{
    for (abut_word name; next_new(&names, seen, &name);) {
        printf("  <xs:attribute name='%.*s'", (int)name.length, name.at);
        if (!attribute) {
            puts("/>");
            continue;
        }
        if (attribute->value != ABUT_CHOICE)
            printf(" type='%s'", type_of(attribute));
        putchar('>');
        print_documentation(summary_of(attribute));
        if (attribute->value == ABUT_CHOICE)
            print_choices(attribute->choices);
        puts("</xs:attribute>");
    }
}

static void print_type(const abut_type_info *info)
{
    const abut_component_type *type = info->type;
    abut_hash_map seen = {0};
    printf("<xs:complexType name='%s'>\n", type->name);
    if (type->flags & ABUT_DISPLAY)
        puts(ANYTHING);
    else if (strcmp(type->name, "Node") == 0)
        puts("  <xs:group ref='content' minOccurs='0' maxOccurs='unbounded'/>");
    else
        puts("  <xs:sequence><xs:element ref='Attribute' minOccurs='0' maxOccurs='unbounded'/></xs:sequence>");
    for (size_t i = 0; i < info->attribute_count; i++)
        print_attributes(info->attributes[i].name, &info->attributes[i], &seen);
    for (size_t i = 0; i < info->attribute_count; i++) {
        print_attributes(info->attributes[i].aliases, &info->attributes[i], &seen);
        print_attributes(info->attributes[i].old_names, &info->attributes[i], &seen);
    }
    print_attributes(type->quiet, NULL, &seen);
    print_attributes(ABUT_COMMON_ATTRIBUTES " " DISPLAY_ATTRIBUTES, NULL, &seen);
    printf("%s</xs:complexType>\n", type->declares || type->flags & ABUT_DISPLAY ? OPEN : "");
    abut_hash_map_free(&seen);
}

static void print_schema(void *data)
{
    size_t count = 0;
    const abut_type_info *types = abut_types(*(const abut_context **)data, &count);
    abut_hash_map seen = {0};
    const char *content = "include Object Attribute";
    for (size_t i = 0; i < ABUT_COUNT(prelude); i++)
        fputs(prelude[i], stdout);
    for (const abut_type_info *info = types; info < types + count; info++) {
        const char *lists[] = {info->type->name, info->type->aliases, info->type->old_names};
        print_type(info);
        for (size_t k = 0; k < ABUT_COUNT(lists); k++)
            for (abut_word name; next_new(&lists[k], &seen, &name);) {
                printf("<xs:element name='%.*s' type='%s'>", (int)name.length, name.at, info->type->name);
                print_documentation(info->type->help);
                puts("</xs:element>");
                content = abut_format("%s %.*s", content, (int)name.length, name.at);
            }
    }
    puts("<xs:group name='content'><xs:choice>");
    for (abut_word name; abut_word_next(&content, &name);)
        printf("  <xs:element ref='%.*s'/>\n", (int)name.length, name.at);
    puts("</xs:choice></xs:group>\n</xs:schema>");
}

int command_schema(const abut_context *context, abut_scene *scene, const options *given)
{
    (void)scene, (void)given;
    return abut_call(context, print_schema, (void *)&context) == ABUT_OK ? EXIT_DONE : EXIT_RUN_FAILED;
}
