/* Reading the files that a scene names. Errors carry the file and the line. [while loading] */
#pragma once

#include <abut/component.h>
#include <abut/words.h>

/* A cursor in a file that is held in scratch memory, followed by a zero byte. */
typedef struct abut_text {
    const abut_component *reader;
    const char *path;
    const char *begin, *at, *end;
    size_t line; /* of `at`, from 1 */
} abut_text;

/* Opens the file that a text attribute names, seeking it beside the scene and then in the data folders. A file with a
 * byte-order mark becomes UTF-8. Any other keeps its bytes, since it may be binary. */
ABUT_API bool abut_text_open(abut_text *text, const abut_component *reader, const char *attribute);
/* Converts the rest of a file that is all text to UTF-8, from UTF-8 or Latin-1. */
ABUT_API bool abut_text_decode(abut_text *text);
/* Reports an error at the cursor's line, and returns false. */
ABUT_API bool abut_text_error(const abut_text *text, const char *format, ...) ABUT_PRINTF(2, 3);

/* Reads the next word of this line. False at the line's end, which it does not pass. */
ABUT_TOOLKIT bool abut_text_word(abut_text *text, abut_word *word);
/* Reads the next word, on whichever line. False at the end of the file. */
ABUT_TOOLKIT bool abut_text_any_word(abut_text *text, abut_word *word);
/* Moves to the start of the next line. */
ABUT_TOOLKIT void abut_text_skip_line(abut_text *text);
/* Reads numbers from this line, or reports that `what` needs them. */
ABUT_TOOLKIT bool abut_text_reals(abut_text *text, double *values, size_t count, const char *what);
