/* Writing small mesh files, and reading them back through a loader. */
#pragma once

#include "tests/support.h"

/* Writes a file in which "{T 1 2}" stands for numbers in binary, and every other character for itself. T is b, h, i or
 * l for integers of 1, 2, 4 or 8 bytes, and f or d for floats of 4 or 8; a capital makes them big-endian. Returns the
 * size. */
size_t write_mesh(const char *name, const char *content);
const abut_topology *loaded(const char *loader, const char *name, const char *content, const char *attributes);
/* Such as "0 1 2". */
const char *corners(const abut_topology *mesh, abut_element kind);
/* Those of the edges, triangles, quads, tetrahedra and hexahedra, with a bar between them. */
const char *elements(const abut_topology *mesh);
