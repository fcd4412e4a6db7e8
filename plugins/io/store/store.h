/* Checkpoints in HDF5. */
#pragma once

#include <abut/abut.h>

/* seal.c. The file starts with a block that HDF5 leaves to its user, and which holds a few lines of text: the format's
 * version, the file's size and a CRC-32 of all that follows. So damage is found before HDF5 reads a byte. Both
 * functions return NULL, or what is wrong. */
enum { SEAL_SIZE = 512 };

const char *seal_write(const char *path, uint32_t version);
const char *seal_read(const char *path, bool verify, uint32_t *version);
