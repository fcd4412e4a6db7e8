/* Walks the words and lines of a file. */
#include <abut/state.h>
#include <abut/text.h>

#include <ctype.h>

static bool at_line_end(const abut_text *text)
{
    return text->at == text->end || *text->at == '\n' || (*text->at == '\r' && text->at[1] != '\n');
}

bool abut_text_word(abut_text *text, abut_word *word)
{
    while (!at_line_end(text) && isspace((unsigned char)*text->at))
        text->at++;
    word->at = text->at;
    while (text->at < text->end && !isspace((unsigned char)*text->at))
        text->at++;
    word->length = (size_t)(text->at - word->at);
    return word->length > 0;
}

void abut_text_skip_line(abut_text *text)
{
    while (!at_line_end(text))
        text->at++;
    if (text->at < text->end) {
        text->at++;
        text->line++;
    }
}

bool abut_text_any_word(abut_text *text, abut_word *word)
{
    while (!abut_text_word(text, word) && text->at < text->end)
        abut_text_skip_line(text);
    return word->length > 0;
}

bool abut_text_reals(abut_text *text, double *values, size_t count, const char *what)
{
    for (size_t i = 0; i < count; i++) {
        abut_word word;
        if (!abut_text_word(text, &word))
            return abut_text_error(text, "%s has %zu numbers; write %zu", what, i, count);
        if (!abut_word_real(word, &values[i]) || fabs(values[i]) > ABUT_MAX_LENGTH)
            return abut_text_error(text, "%s holds '%.*s'; write a number below %g, with a point for decimals", what,
                                   ABUT_WORD(word), ABUT_MAX_LENGTH);
    }
    return true;
}
