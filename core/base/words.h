/* Spelling suggestions for misspelt names, and small helpers for strings. */
#pragma once

#include <abut/containers.h>
#include <abut/words.h>

typedef ABUT_ARRAY(const char *) strings;

/* The best candidate so far for one word. */
typedef struct guess {
    abut_word word;
    abut_word best; /* `at` is NULL while there is none */
    size_t edits;   /* insertions, deletions, changes and swaps between the two, with case ignored */
} guess;

/* Starts a search that accepts candidates at most this many edits away. */
guess guess_start(const char *word, size_t max_edits);
/* Tries each name of a list, which may be NULL. True if one is better than the best so far. */
bool guess_among(guess *search, const char *names);
/* "; did you mean 'x'?", or `otherwise`. */
const char *guess_remedy(const guess *search, const char *otherwise);

char *word_copy(abut_word word);
bool starts_with(const char *text, const char *prefix);
/* The strings, with a separator between them. */
char *strings_join(const strings *list, const char *separator);

/* FNV-1a. Checkpoints hold these, so unlike abut_hash it must never change. The first seed is 0. */
static inline uint64_t stable_hash(uint64_t seed, const char *bytes, size_t size)
{
    uint64_t hash = seed ^ 0xcbf29ce484222325U;
    for (size_t k = 0; k < size; k++)
        hash = (hash ^ (uint8_t)bytes[k]) * 0x100000001b3U;
    return hash;
}
