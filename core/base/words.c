/* Splits and parses words, and suggests spellings by edit distance. */
#include "base/words.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_NAME = 96, LONGEST_NUMBER = 400 };

abut_word abut_word_of(const char *text)
{
    return (abut_word){text, strlen(text)};
}

bool abut_word_is(abut_word word, const char *text)
{
    return strlen(text) == word.length && memcmp(word.at, text, word.length) == 0;
}

bool abut_word_next(const char **cursor, abut_word *word)
{
    const char *at = *cursor;
    while (isspace((unsigned char)*at))
        at++;
    word->at = at;
    while (*at && !isspace((unsigned char)*at))
        at++;
    word->length = (size_t)(at - word->at);
    *cursor = at;
    return word->length > 0;
}

bool abut_word_among(abut_word word, const char *list)
{
    for (abut_word other; list && abut_word_next(&list, &other);)
        if (other.length == word.length && memcmp(other.at, word.at, word.length) == 0)
            return true;
    return false;
}

bool abut_word_real(abut_word word, double *value)
{
    char digits[LONGEST_NUMBER];
    if (word.length == 0 || word.length >= sizeof digits)
        return false;
    memcpy(digits, word.at, word.length);
    digits[word.length] = '\0';
    if (strspn(digits, "0123456789+-.eE") != word.length) /* strtod would take "nan", "inf" and hexadecimals too */
        return false;
    char *end = NULL;
    *value = strtod(digits, &end);
    return end == digits + word.length && isfinite(*value);
}

bool abut_word_integer(abut_word word, int64_t *value)
{
    const size_t first = word.length > 0 && (word.at[0] == '-' || word.at[0] == '+');
    if (first == word.length || word.length > 18)
        return false;
    int64_t magnitude = 0;
    for (size_t i = first; i < word.length; i++) {
        if (word.at[i] < '0' || word.at[i] > '9')
            return false;
        magnitude = 10 * magnitude + (word.at[i] - '0');
    }
    *value = word.at[0] == '-' ? -magnitude : magnitude;
    return true;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The Damerau-Levenshtein distance, in its restricted form. */
static size_t edit_distance(abut_word a, abut_word b)
{
    if (a.length >= LONGEST_NAME || b.length >= LONGEST_NAME)
        return SIZE_MAX;
    size_t rows[3][LONGEST_NAME] = {{0}};
    for (size_t i = 0; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] =
                min_size(min_size(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(a.at[i - 1], b.at[j - 1]));
            if (i > 1 && j > 1 && same_letter(a.at[i - 1], b.at[j - 2]) && same_letter(a.at[i - 2], b.at[j - 1]))
                row[j] = min_size(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

guess guess_start(const char *word, size_t max_edits)
{
    return (guess){.word = abut_word_of(word), .edits = max_edits + 1};
}

bool guess_among(guess *search, const char *names)
{
    bool better = false;
    for (abut_word name; names && abut_word_next(&names, &name);) {
        const size_t edits = edit_distance(search->word, name);
        if (edits < search->edits) {
            search->best = name;
            search->edits = edits;
            better = true;
        }
    }
    return better;
}

const char *guess_remedy(const guess *search, const char *otherwise)
{
    return search->best.at ? abut_format("; did you mean '%.*s'?", ABUT_WORD(search->best)) : otherwise;
}

char *word_copy(abut_word word)
{
    return memcpy(abut_alloc(word.length + 1, 1), word.at, word.length);
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

char *strings_join(const strings *list, const char *separator)
{
    size_t length = 0;
    for (size_t i = 0; i < list->count; i++)
        length += strlen(list->at[i]) + strlen(separator);
    char *joined = abut_alloc(length + 1, 1), *end = joined;
    for (size_t i = 0; i < list->count; i++)
        end = stpcpy(stpcpy(end, i > 0 ? separator : ""), list->at[i]);
    return joined;
}
