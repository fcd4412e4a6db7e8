/* The component tables as Markdown: an index, and a page for each plugin. A table that several plugins use stands in
 * the index, and any other at its first use. */
#include "cli.h"

#include <string.h>
#include <sys/stat.h>

/* The first use of a table of attributes. */
typedef struct use {
    const abut_attribute *table;
    const abut_type_info *info;
    bool shared; /* between plugins */
} use;

typedef struct reference {
    const abut_context *context;
    const char *folder;
    ABUT_ARRAY(use) uses;
    bool failed;
} reference;

static bool is_row(const abut_attribute *row)
{
    return row && (row->name || row->include);
}

static use *use_of(reference *pages, const abut_attribute *table, const abut_type_info *info)
{
    for (size_t i = 0; i < pages->uses.count; i++)
        if (pages->uses.at[i].table == table)
            return &pages->uses.at[i];
    ABUT_PUSH(pages->uses, (use){table, info, false});
    return &pages->uses.at[pages->uses.count - 1];
}

/* NOLINTBEGIN(misc-no-recursion): as deep as a plugin's tables nest */

static void note_uses(reference *pages, const abut_attribute *table, const abut_type_info *info)
{
    if (!is_row(table))
        return;
    use *first = use_of(pages, table, info);
    first->shared |= first->info->plugin != info->plugin;
    for (; is_row(table); table++)
        note_uses(pages, table->include, info);
}

/* The names in a table, in backquotes. */
static const char *names_in(const abut_attribute *table)
{
    const char *names = "";
    for (; is_row(table); table++)
        names = abut_format("%s%s%s", names, *names ? ", " : "",
                            table->include ? names_in(table->include) : abut_format("`%s`", table->name));
    return names;
}

static void write_cell(FILE *file, const char *text)
{
    for (const char *at = text ? text : ""; *at; at++) {
        if (strchr("|<*", *at))
            putc('\\', file);
        putc(*at, file);
    }
    fputs(" |", file);
}

static void write_row(FILE *file, const abut_attribute *row)
{
    fprintf(file, "| `%s` | ", row->name);
    write_attribute_facts(file, row);
    fputs(" | ", file);
    write_cell(file, row->help);
    putc('\n', file);
}

static void write_table(reference *pages, FILE *file, const abut_attribute *table, const abut_type_info *info)
{
    const use *first = use_of(pages, table, info);
    const char *owner = first->info->type->name;
    if (first->shared)
        fprintf(file, "| %s | | See the [shared attributes](../components.md#shared-attributes) |\n", names_in(table));
    else if (first->info != info)
        fprintf(file, "| %s | | As in `%s` |\n", names_in(table), owner);
    else
        for (; is_row(table); table++)
            if (!table->include)
                write_row(file, table);
            else if (is_row(table->include))
                write_table(pages, file, table->include, info);
}

/* NOLINTEND(misc-no-recursion) */

#define TABLE_HEAD "\n| Attribute | Value | Meaning |\n|---|---|---|\n"

static void write_component(reference *pages, FILE *file, const abut_type_info *info)
{
    const abut_component_type *type = info->type;
    fprintf(file, "\n## %s\n\n%s.\n", type->name, type->help ? type->help : type->name);
    if (type->aliases)
        fprintf(file, "Also named: %s.\n", type->aliases);
    if (type->old_names)
        fprintf(file, "Once named: %s.\n", type->old_names);
    if (info->attribute_count > 0) {
        fputs(TABLE_HEAD, file);
        write_table(pages, file, type->attributes, info);
    }
}

/* Writes the page of the plugin whose offers start at `begin`, and its row of the index. Returns where they end. */
static const abut_type_info *write_plugin(reference *pages, FILE *index, const abut_type_info *begin,
                                          const abut_type_info *end)
{
    abut_output *page = NULL;
    const char *path = abut_format("%s/components/%s.md", pages->folder, begin->plugin);
    pages->failed |= abut_output_open(pages->context, path, &page) != ABUT_OK;
    if (!page)
        return end;
    fprintf(abut_output_stream(page), "# The plugin %s\n", begin->plugin);
    fprintf(index, "| [%s](components/%s.md) |", begin->plugin, begin->plugin);
    const abut_type_info *info = begin;
    for (; info < end && info->plugin == begin->plugin; info++) {
        write_component(pages, abut_output_stream(page), info);
        fprintf(index, "%s `%s`", info == begin ? "" : ",", info->type->name);
    }
    fputs(" |\n", index);
    pages->failed |= abut_output_close(page, true) != ABUT_OK;
    return info;
}

static void write_pages(void *data)
{
    reference *pages = data;
    size_t count = 0;
    const abut_type_info *types = abut_types(pages->context, &count);
    for (size_t i = 0; i < count; i++)
        note_uses(pages, types[i].type->attributes, &types[i]);
    /* A folder that cannot be made shows when a page is opened in it. */
    mkdir(pages->folder, ACCESSPERMS);
    mkdir(abut_format("%s/components", pages->folder), ACCESSPERMS);
    abut_output *output = NULL;
    pages->failed =
        abut_output_open(pages->context, abut_format("%s/components.md", pages->folder), &output) != ABUT_OK;
    if (pages->failed)
        return;

    FILE *index = abut_output_stream(output);
    fputs("# Components\n\nThese pages are made from the plugins' own tables by `make reference`. `abut describe NAME` "
          "shows the same.\n\n| Plugin | Components |\n|---|---|\n",
          index);
    for (const abut_type_info *info = types; info < types + count;)
        info = write_plugin(pages, index, info, types + count);
    fputs("\n## Shared attributes\n", index);
    for (size_t i = 0; i < pages->uses.count; i++) {
        if (!pages->uses.at[i].shared)
            continue;
        fputs(TABLE_HEAD, index);
        for (const abut_attribute *row = pages->uses.at[i].table; is_row(row); row++)
            if (!row->include)
                write_row(index, row);
    }
    pages->failed |= abut_output_close(output, !pages->failed) != ABUT_OK;
}

int write_reference(const abut_context *context, const char *folder)
{
    reference pages = {context, folder};
    return abut_call(context, write_pages, &pages) == ABUT_OK && !pages.failed ? EXIT_DONE : EXIT_RUN_FAILED;
}
