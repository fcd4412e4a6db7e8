/* Splitting strings into words, and parsing those as numbers. [any thread] */
#pragma once

#include <abut/base.h>

/* A slice of a string, without a terminating zero. */
typedef struct abut_word {
    const char *at;
    size_t length;
} abut_word;

/* Expands to the two arguments of printf's "%.*s". Long words are truncated. */
#define ABUT_WORD(word) (int)((word).length < 60 ? (word).length : 60), (word).at

/* Whether a word equals a string. */
ABUT_TOOLKIT bool abut_word_is(abut_word word, const char *text);
/* Takes the next run of characters other than white space from a string. False at its end. */
ABUT_TOOLKIT bool abut_word_next(const char **cursor, abut_word *word);
/* Whether the word is in a list separated by spaces, which may be NULL. */
ABUT_TOOLKIT bool abut_word_among(abut_word word, const char *list);
/* A whole string as a word. */
ABUT_TOOLKIT abut_word abut_word_of(const char *text);
/* Parses a number. False unless the whole word is a finite decimal number. */
ABUT_TOOLKIT bool abut_word_real(abut_word word, double *value);
/* Parses an integer. False unless the whole word is one, of at most 18 characters. */
ABUT_TOOLKIT bool abut_word_integer(abut_word word, int64_t *value);
