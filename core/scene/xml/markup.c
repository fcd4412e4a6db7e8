/* Finds tags and attributes in XML. It validates nothing, and stops at the end of any text, well-formed or not. */
#include "scene/xml/markup.h"

#include "base/words.h"

#include <string.h>

static void move_to(markup *cursor, const char *to)
{
    for (const char *at = cursor->at; (at = memchr(at, '\n', (size_t)(to - at))); at++)
        cursor->line++;
    cursor->at = to;
}

static void move_past(markup *cursor, const char *ending)
{
    const char *found = strstr(cursor->at, ending);
    move_to(cursor, found ? found + strlen(ending) : strchr(cursor->at, '\0'));
}

bool markup_next_tag(markup *cursor)
{
    for (move_past(cursor, "<"); *cursor->at; move_past(cursor, "<")) {
        if (starts_with(cursor->at, "!--"))
            move_past(cursor, "-->");
        else if (starts_with(cursor->at, "![CDATA["))
            move_past(cursor, "]]>");
        else if (*cursor->at == '?')
            move_past(cursor, "?>");
        else if (starts_with(cursor->at, "!ENTITY") && cursor->entity_line == 0)
            cursor->entity_line = cursor->line;
        else if (*cursor->at != '!' && *cursor->at != '/')
            break;
    }
    const bool found = *cursor->at != '\0';
    cursor->at += strcspn(cursor->at, " \t\r\n<>");
    return found;
}

bool markup_next_attribute(markup *cursor, abut_word *name, size_t *line)
{
    move_to(cursor, cursor->at + strspn(cursor->at, " \t\r\n"));
    *name = (abut_word){cursor->at, strcspn(cursor->at, " \t\r\n=<>")};
    *line = cursor->line;
    move_to(cursor, cursor->at + strcspn(cursor->at, "\"'<>"));
    if (*cursor->at != '"' && *cursor->at != '\'')
        return false;
    const char quote[] = {*cursor->at++, '\0'};
    move_past(cursor, quote);
    return true;
}

size_t markup_line_of(markup cursor, const char *word)
{
    const char *found = strstr(cursor.at, word);
    move_to(&cursor, found ? found : cursor.at);
    return cursor.line;
}
