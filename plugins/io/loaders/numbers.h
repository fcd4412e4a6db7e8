/* Reads numbers from a mesh file, as text or binary. Nothing is allocated from a count that the file claims, so a wrong
 * count ends in an error at the end of the file. `what` names the number in errors, as in "a vertex". */
#pragma once

#include <abut/abut.h>

typedef enum number_type { I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, NUMBER_TYPES } number_type;

typedef struct source {
    abut_text *text;
    bool binary, big_endian;
    bool decoded; /* the bytes are not the file's own, so errors give the line and not an offset */
} source;

/* Reports a fault at the line or the byte offset, and returns false. */
bool source_error(const source *in, const char *format, ...) ABUT_PRINTF(2, 3);

/* Looks up a type by the names that VTK and PLY use, ignoring case. */
bool number_type_named(const source *in, abut_word name, number_type *type);

/* Skips `count` values, finite or not. */
bool skip_numbers(const source *in, number_type type, size_t count, const char *what);
/* F32 is rounded to single precision even when it is read from text. */
bool read_real(const source *in, number_type type, const char *what, double *value);
/* Reads an integer from 0 to 2^53. */
bool read_count(const source *in, number_type type, const char *what, size_t *value);
/* Reads an index below `points` and appends it to the list. */
bool read_index(const source *in, number_type type, size_t points, abut_indices *list);
bool read_point(const source *in, number_type type, abut_points *list);
