/* Tables as spreadsheets and laboratories save them: any of five separators, quoted cells, decimal commas, and rows of
 * titles before the heading. [while loading] */
#pragma once

#include <abut/text.h>

/* A cursor in a table file, such as a CSV file. */
typedef struct abut_table {
    abut_text text;              /* at the end of the present row */
    abut_text row;               /* at its start, for abut_text_error */
    ABUT_ARRAY(abut_word) cells; /* of that row, without their quotes and spaces */
    size_t width;                /* of the heading */
    char separator;
    char decimal;                       /* the mark met so far, or 0 */
    bool failed;                        /* a fault has been reported */
    struct abut_table_history *history; /* of the numbers that have been read */
} abut_table;

/* Opens the file that a text attribute names, and stops at the first row that `is_heading` accepts. If there is none,
 * the error is `lacking`. */
ABUT_TOOLKIT bool abut_table_open(abut_table *table, const abut_component *reader, const char *attribute,
                                  bool (*is_heading)(void *data, const abut_table *table), void *data,
                                  const char *lacking);
/* Goes to the next row that is neither empty nor a comment. It has at least `width` cells. False at the end, or once
 * the table has `failed`. At the end it also reports errors that only whole columns show, such as a row of totals. */
ABUT_TOOLKIT bool abut_table_next(abut_table *table);
/* Reads a cell of the present row, or reports that the column of this heading holds no number. */
ABUT_TOOLKIT bool abut_table_real(abut_table *table, size_t column, abut_word heading, double *value);
