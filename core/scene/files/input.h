/* The bytes of the files that a scene reads, and their decoding. All results are in scratch memory, and end with a zero
 * byte that `size` does not count. */
#pragma once

#include <abut/base.h>

/* Reads a whole file. One with a byte-order mark is converted to UTF-8 without the mark. NULL, with errno set, on
 * failure: EILSEQ if the contents do not match the mark. */
char *input_read(const char *path, size_t *size);
/* The encoding that an XML declaration names. NULL if there is none, and for UTF-8 text, whatever it declares: editors
 * change a file's encoding and leave its declaration. */
const char *input_declared_encoding(const char *bytes, size_t size);
/* Converts text to UTF-8. With no `encoding` it is taken as UTF-8 or Latin-1. NULL, with errno set, on failure: EILSEQ
 * if it contains zero bytes. */
char *input_decode(const char *bytes, size_t *size, const char *encoding);
/* Describes the last failure of input_read or input_decode, and its remedy. */
const char *input_fault(void);
