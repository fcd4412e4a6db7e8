/* Reading the files that a scene names. Errors carry the file and the line. [while loading] */
#ifndef ABUT_TEXT_H
#define ABUT_TEXT_H

#include <abut/component.h>

/* Part of a text; not terminated. */
typedef struct abut_word {
    const char *at;
    size_t length;
} abut_word;

/* For printf's "%.*s". Long words are cut. */
#define ABUT_WORD(word) (int)((word).length < 60 ? (word).length : 60), (word).at

/* These six need no file and no call. [any thread] */
ABUT_API bool abut_word_is(abut_word word, const char *text);
/* Takes the next run of characters other than white space from a string. False at its end. */
ABUT_API bool abut_word_next(const char **cursor, abut_word *word);
/* Whether the word is in a list separated by spaces, which may be NULL. */
ABUT_API bool abut_word_among(abut_word word, const char *list);
ABUT_API abut_word abut_word_of(const char *text);
/* False unless the whole word is a finite decimal number, or a whole number. */
ABUT_API bool abut_word_real(abut_word word, double *value);
ABUT_API bool abut_word_integer(abut_word word, int64_t *value);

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
/* Turns the rest of a file that is all text into UTF-8, from that or from Latin-1. */
ABUT_API bool abut_text_decode(abut_text *text);
/* Reports a fault at the cursor's line, and returns false. */
ABUT_API bool abut_text_error(const abut_text *text, const char *format, ...) ABUT_PRINTF(2, 3);

/* The next word of this line. False at the line's end, which it does not pass. */
ABUT_API bool abut_text_word(abut_text *text, abut_word *word);
/* The next word, on whichever line. False at the end of the file. */
ABUT_API bool abut_text_any_word(abut_text *text, abut_word *word);
/* Moves to the start of the next line. */
ABUT_API void abut_text_skip_line(abut_text *text);
/* Reads numbers from this line, or reports that `what` needs them. */
ABUT_API bool abut_text_reals(abut_text *text, double *values, size_t count, const char *what);

#endif
