/* Writes text and numbers for CSV and XML result files. */
#include <abut/output.h>

#include <locale.h>
#include <stdlib.h>
#include <string.h>

void abut_write_cell(FILE *file, const char *text, size_t length)
{
    const bool quoted = strcspn(text, ",;\t\"\r\n") < length;
    const size_t blanks = strspn(text, " \t\r\n");
    fputs(quoted ? "\"" : "", file);
    if (blanks < length && strchr("=+-@", text[blanks]))
        fputc('\'', file);
    for (const char *end = text + length; text < end; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputs(quoted ? "\"" : "", file);
}

const char *abut_number(double value, char text[ABUT_NUMBER_SIZE])
{
    const locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0), previous = uselocale(c_locale);
    /* Adding zero turns -0 into 0. */
    snprintf(text, ABUT_NUMBER_SIZE, "%.15g", value + 0.0);
    if (strtod(text, NULL) != value)
        snprintf(text, ABUT_NUMBER_SIZE, "%.17g", value);
    uselocale(previous);
    if (c_locale)
        freelocale(c_locale);
    return text;
}

/* A reader would turn a bare tab or line break in an attribute into a space. */
void abut_write_xml(FILE *file, const char *text, size_t length)
{
    for (size_t k = 0; k < length; k++)
        if (strchr("<>&'\"\t\n\r", text[k]))
            fprintf(file, "&#%d;", text[k]);
        else
            fputc(text[k], file);
}
