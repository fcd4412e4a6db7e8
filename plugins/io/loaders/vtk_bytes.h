/* The binary arrays of VTK's XML format: raw or in base 64, and whole or in blocks that zlib has compressed. */
#pragma once

#include "numbers.h"

typedef struct vtk_encoding {
    number_type header_type; /* U32 or U64 */
    bool big_endian, compressed, base64;
} vtk_encoding;

/* Replaces a cursor at an array's header by a cursor over the decoded bytes, which are in scratch memory. */
bool vtk_unpack(abut_text *text, vtk_encoding encoding);
