/* The faults of a table that no single cell shows. */
#ifndef CORE_SCENE_FILES_TABLE_NUMBERS_H
#define CORE_SCENE_FILES_TABLE_NUMBERS_H

#include <abut/table.h>

/* Starts the history of a sheet that stands at its heading. It is in scratch memory. */
void sheet_history_start(abut_table *sheet);
/* Each returns false after an error. The first is for when a row's numbers have been read, and the second for the end.
 */
bool sheet_check_row(abut_table *sheet);
bool sheet_check_whole(const abut_table *sheet);
/* The heading of a column. */
abut_word sheet_heading(const abut_table *sheet, size_t column);

#endif
