/* A walk over the text of an XML file, which finds the lines of its tags and attributes. libxml2 parses the text, but
 * tells only where a tag ends. The text ends with a zero byte, and its lines with a line feed. */
#pragma once

#include <abut/text.h>

typedef struct markup {
    const char *at;
    size_t line;        /* of `at` */
    size_t entity_line; /* of the first declaration of an entity that it has passed, or 0 */
} markup;

/* Moves into the next start tag. False at the end of the text. */
bool markup_next_tag(markup *cursor);
/* Moves past the next attribute of that tag, and gives its name and its line. False at the end of the tag. */
bool markup_next_attribute(markup *cursor, abut_word *name, size_t *line);
/* The line of the next occurrence of a word, or the cursor's line if there is none. */
size_t markup_line_of(markup cursor, const char *word);
