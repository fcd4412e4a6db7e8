/* Words within strings, and their reading as numbers. [any thread] */
#ifndef ABUT_WORDS_H
#define ABUT_WORDS_H

#include <abut/base.h>

/* Part of a text; not terminated. */
typedef struct abut_word {
    const char *at;
    size_t length;
} abut_word;

/* For printf's "%.*s". Long words are cut. */
#define ABUT_WORD(word) (int)((word).length < 60 ? (word).length : 60), (word).at

ABUT_TOOLKIT bool abut_word_is(abut_word word, const char *text);
/* Takes the next run of characters other than white space from a string. False at its end. */
ABUT_TOOLKIT bool abut_word_next(const char **cursor, abut_word *word);
/* Whether the word is in a list separated by spaces, which may be NULL. */
ABUT_TOOLKIT bool abut_word_among(abut_word word, const char *list);
ABUT_TOOLKIT abut_word abut_word_of(const char *text);
/* False unless the whole word is a finite decimal number, or a whole number. */
ABUT_TOOLKIT bool abut_word_real(abut_word word, double *value);
ABUT_TOOLKIT bool abut_word_integer(abut_word word, int64_t *value);

#endif
