/* The tables of commands and options, as help and as a manual page. The bash completion reads the help. */
#include "cli.h"

#include <string.h>

#define PURPOSE "simulates colliding bodies from scenes in SOFA's XML"

void print_usage(FILE *file)
{
    fputs("usage: abut COMMAND [ARGUMENT] [OPTION]...\n\nAbut " PURPOSE ".\n\n", file);
    for (const command *entry = commands; entry->name; entry++)
        fprintf(file, "  %s %-*s%s\n", entry->name, 23 - (int)strlen(entry->name), entry->argument, entry->summary);
    fputs("\n`abut help COMMAND` gives a command's options and examples, and `abut --version` the release.\n", file);
}

static bool has_option(const command *chosen, const option_row *option)
{
    return !(option->needs & ~chosen->takes);
}

/* With `roff`, escapes what a manual page would read as markup. */
static void print_text(const char *text, size_t length, bool roff)
{
    for (size_t i = 0; i < length; i++) {
        if (roff && text[i] == '-')
            putchar('\\');
        putchar(text[i]);
    }
}

static void print_examples(const command *chosen, bool roff)
{
    for (const char *line = chosen->examples; *line;) {
        const size_t length = strcspn(line, "\n") + 1;
        fputs("  abut ", stdout);
        print_text(line, length, roff);
        line += length;
    }
}

void print_help(const command *chosen)
{
    size_t count = 0;
    const option_row *table = options_table(&count);
    printf("usage: abut %s %s%s[OPTION]...\n\n%s.\n%s\n\n", chosen->name, chosen->argument,
           chosen->argument[0] ? " " : "", chosen->summary, chosen->details);
    for (const option_row *option = table; option < table + count; option++)
        if (has_option(chosen, option))
            printf("  --%s %-*s%s\n", option->name, 25 - (int)strlen(option->name), option->value ? option->value : "",
                   option->help);
    puts("\nExamples:");
    print_examples(chosen, false);
}

static void print_manual_option(const option_row *option)
{
    printf(".TP\n\\fB\\-\\-%s\\fR \\fI%s\\fR\n", option->name, option->value ? option->value : "");
    print_text(option->help, strlen(option->help), true);
    const char *before = ".\nFor ";
    for (const command *entry = commands; entry->name && option->needs; entry++)
        if (has_option(entry, option)) {
            printf("%s\\fB%s\\fR", before, entry->name);
            before = ", ";
        }
    puts(".");
}

void print_manual_page(void)
{
    printf(".TH ABUT 1 \"\" \"Abut %s\" \"User Commands\"\n.SH NAME\nabut \\- " PURPOSE "\n.SH SYNOPSIS\n"
           "\\fBabut\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR] [\\fIOPTION\\fR]...\n.br\n"
           "\\fBabut help\\fR [\\fICOMMAND\\fR]\n.SH COMMANDS\n",
           abut_version());
    for (const command *entry = commands; entry->name; entry++)
        printf(".TP\n\\fB%s\\fR \\fI%s\\fR\n%s.\n%s\n", entry->name, entry->argument, entry->summary, entry->details);
    puts(".SH OPTIONS");
    size_t count = 0;
    const option_row *table = options_table(&count);
    for (size_t i = 0; i < count; i++)
        print_manual_option(&table[i]);
    puts(
        ".SH ENVIRONMENT\n.TP\n.BR ABUT_DATA_PATH \", \" ABUT_PLUGIN_PATH\n"
        "Folders separated by colons, searched after those of \\-\\-data and \\-\\-plugins.\n"
        ".TP\n.B ABUT_CPU=baseline\nDo not use the AVX2 builds of the plugins, which round differently.\n"
        ".SH EXIT STATUS\n.TP\n.B 0\nDone.\n.TP\n.B 1\nThe run failed: it diverged, memory ran out or a write failed.\n"
        ".TP\n.B 2\nBad usage, a bad scene or a bad plugin.\n.SH EXAMPLES\n.nf");
    for (const command *entry = commands; entry->name; entry++)
        print_examples(entry, true);
    puts(".fi");
}
