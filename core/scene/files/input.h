/* The bytes of the files that a scene reads, and their decoding. All results are in scratch memory, and end with a zero
 * byte that `size` does not count. */
#ifndef CORE_SCENE_FILES_INPUT_H
#define CORE_SCENE_FILES_INPUT_H

#include <abut/base.h>

/* Reads a whole file. One with a byte-order mark becomes UTF-8 without that. NULL, with errno set, on failure: EILSEQ
 * if it is not what its mark says. */
char *input_read(const char *path, size_t *size);
/* The encoding that an XML declaration names. NULL if there is none, and for UTF-8 text, whatever it declares: editors
 * change a file's encoding and leave its declaration. */
const char *input_declared_encoding(const char *bytes, size_t size);
/* Turns text into UTF-8. With no `encoding` it is UTF-8 or Latin-1. NULL, with errno set, on failure: EILSEQ if it has
 * zero bytes, as no such text has. */
char *input_decode(const char *bytes, size_t *size, const char *encoding);
/* Why one of those has failed, and the remedy. */
const char *input_fault(void);

#endif
