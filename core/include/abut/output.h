/* Writing a result file so that a failed run cannot destroy an earlier good one. The bytes go to PATH.partial, which
 * takes PATH's place when it is complete. That file is locked meanwhile, so a second writer is refused. Devices and
 * pipes are written directly, and the path "-" is standard output. [any thread] */
#pragma once

#include <abut/base.h>

#include <stdio.h>

typedef struct abut_output abut_output; /* opaque: a result file that is being written */

/* A key that is equal for two paths to one file or folder, whether or not that exists yet. 0 for NULL, for a device or
 * a pipe, which many may write, and where there is no such folder. */
ABUT_API uint64_t abut_file_key(const char *path);

/* Gives the file that a path leads to, if there is one, a second name, so that it outlasts its replacement: "run.1.h5"
 * for "run.h5", or the first such name that is free. A note tells the user, and gives `reason`. */
ABUT_API abut_status abut_file_set_aside(const abut_context *context, const char *path, const char *reason);

/* Opens a result file for writing from its start. On failure *output is NULL. */
ABUT_API abut_status abut_output_open(const abut_context *context, const char *path, abut_output **output);
/* How far a file had been written, with a digest of its last bytes. All zero is its start. */
typedef struct abut_bookmark {
    uint64_t length, digest;
    bool resumed; /* the run goes on from a checkpoint, so what the file holds must not be lost */
    bool edited;  /* the run goes on in an edited scene, whose predecessor still has the file open */
} abut_bookmark;

/* Flushes an output, and returns how far it has been written. A device or a pipe is always at its start. */
ABUT_API abut_bookmark abut_output_bookmark(abut_output *output);
/* Opens a result file to continue after a bookmark, if PATH.partial or PATH has those bytes. Otherwise it starts anew,
 * and in a resumed run those files are set aside. */
ABUT_API abut_status abut_output_resume(const abut_context *context, const char *path, abut_bookmark mark,
                                        abut_output **output);
/* Whether abut_output_resume continued after its bookmark, and did not start anew. */
ABUT_API bool abut_output_continues(const abut_output *output);
/* The stream to write to. The output owns it. */
ABUT_API FILE *abut_output_stream(const abut_output *output);
/* Reports a write that has failed, so that a long run can stop early. */
ABUT_API abut_status abut_output_check(abut_output *output);
/* Closes and frees an output. Unless `complete`, PATH stays as it was, and the new bytes stay in PATH.partial. */
ABUT_API abut_status abut_output_close(abut_output *output, bool complete);

/* Writes a text as a cell of a CSV file. One that a spreadsheet would take for a formula gets an apostrophe first. */
ABUT_TOOLKIT void abut_write_cell(FILE *file, const char *text, size_t length);
/* Writes a text as XML, for an element's content or for an attribute in either kind of quotes. */
ABUT_TOOLKIT void abut_write_xml(FILE *file, const char *text, size_t length);

/* The size of a buffer that holds any number that abut_number writes. */
#define ABUT_NUMBER_SIZE 32

/* Writes a short decimal form that reads back as exactly this value. Returns text. */
ABUT_TOOLKIT const char *abut_number(double value, char text[ABUT_NUMBER_SIZE]);
