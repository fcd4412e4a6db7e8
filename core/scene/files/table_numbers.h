/* Checks for mistakes in a table that no single cell shows. */
#pragma once

#include <abut/table.h>

/* Starts the row history, in scratch memory. The table's cursor must be at its heading. */
void table_history_start(abut_table *table);
/* Call the first after reading each row's numbers, and the second at the end. Both return false after an error. */
bool table_check_row(abut_table *table);
bool table_check_whole(const abut_table *table);
abut_word table_heading(const abut_table *table, size_t column);
