/* Converts VTK's cells to elements. Higher-order cells keep only their corners. */
#include "vtk.h"

enum { VTK_LINE = 3, VTK_POLYGON = 7 };

static const struct {
    size_t cell_type;
    abut_element kind;
    const char *order;
} fixed_cells[] = {
    {VTK_LINE, ABUT_EDGE, "01"},
    {21, ABUT_EDGE, "01"},
    {5, ABUT_TRIANGLE, "012"},
    {22, ABUT_TRIANGLE, "012"},
    {8, ABUT_QUAD, "0132"},
    {9, ABUT_QUAD, "0123"},
    {23, ABUT_QUAD, "0123"},
    {28, ABUT_QUAD, "0123"},
    {10, ABUT_TETRAHEDRON, "0123"},
    {24, ABUT_TETRAHEDRON, "0123"},
    {11, ABUT_HEXAHEDRON, "01324576"},
    {12, ABUT_HEXAHEDRON, "01234567"},
    {25, ABUT_HEXAHEDRON, "01234567"},
    {29, ABUT_HEXAHEDRON, "01234567"},
    {34, ABUT_TRIANGLE, "012"},
    {35, ABUT_EDGE, "01"},
    /* Lagrange cells, of any order */
    {68, ABUT_EDGE, "01"},
    {69, ABUT_TRIANGLE, "012"},
    {70, ABUT_QUAD, "0123"},
    {71, ABUT_TETRAHEDRON, "0123"},
    {72, ABUT_HEXAHEDRON, "01234567"},
};

bool vtk_read_end(const source *in, number_type type, vtk_cells *cells)
{
    size_t end = 0;
    if (!read_count(in, type, "a cell's offset", &end))
        return false;
    if (end >= ABUT_NONE || (cells->ends.count > 0 && end < cells->ends.at[cells->ends.count - 1]))
        return source_error(in, "the offset %zu is out of order; export the file again", end);
    ABUT_PUSH(cells->ends, (uint32_t)end);
    return true;
}

/* Adds a cell of a type that has any number of corners. */
static bool add_run(const source *in, vtk_cells *cells, abut_topology *mesh, size_t type, const uint32_t *at, size_t n)
{
    switch (type) {
    case VTK_LINES:
        for (size_t k = 1; k < n; k++) {
            ABUT_PUSH(cells->line_edges, at[k - 1]);
            ABUT_PUSH(cells->line_edges, at[k]);
        }
        return true;
    case VTK_STRIP:
        loader_add_strip(mesh, at, n);
        return true;
    case VTK_POLYGON:
        return loader_add_triangles(in->text, mesh, at, n);
    case VTK_POLYGONS:
        return loader_add_face(in->text, mesh, at, n);
    default:
        cells->unsupported += type > VTK_VERTICES;
        return true;
    }
}

static bool add_cell(const source *in, vtk_cells *cells, size_t cell, size_t cell_type, abut_topology *mesh)
{
    const size_t begin = cell > 0 ? cells->ends.at[cell - 1] : 0, count = cells->ends.at[cell] - begin;
    if (begin + count > cells->corners.count)
        return source_error(in, "cell %zu ends after the last corner; correct the offsets", cell);
    for (size_t f = 0; f < ABUT_COUNT(fixed_cells); f++) {
        if (fixed_cells[f].cell_type != cell_type)
            continue;
        uint32_t corners[8];
        const uint32_t needed = abut_corners(fixed_cells[f].kind);
        if (count < needed)
            return source_error(in, "cell %zu has %zu corners, but its type %zu needs %u; correct one of them", cell,
                                count, cell_type, needed);
        for (uint32_t k = 0; k < needed; k++)
            corners[k] = cells->corners.at[begin + (size_t)(fixed_cells[f].order[k] - '0')];
        loader_add_element(mesh, fixed_cells[f].kind, corners);
        return true;
    }
    return count == 0 || add_run(in, cells, mesh, cell_type, cells->corners.at + begin, count);
}

bool vtk_add_cells(const source *in, number_type type, size_t cell_type, vtk_cells *cells, abut_topology *mesh)
{
    const bool listed = cell_type == 0;
    for (size_t cell = 0; cell < cells->ends.count; cell++)
        if ((listed && !read_count(in, type, "a cell's type", &cell_type)) ||
            !add_cell(in, cells, cell, cell_type, mesh))
            return false;
    cells->ends.count = cells->corners.count = 0;
    return true;
}

/* A topology derives edges only if it is given none, so the other elements' edges go with those of polylines. */
bool vtk_finish(const abut_text *text, vtk_cells *cells, abut_topology *mesh)
{
    for (size_t k = 0; k < cells->line_edges.count; k += 2)
        loader_add_element(mesh, ABUT_EDGE, cells->line_edges.at + k);
    static const char *const edges[ABUT_ELEMENT_KINDS] = {NULL, ABUT_TRIANGLE_EDGES, ABUT_QUAD_EDGES,
                                                          ABUT_TETRAHEDRON_EDGES, ABUT_HEXAHEDRON_EDGES};
    for (abut_element kind = ABUT_TRIANGLE; kind < ABUT_ELEMENT_KINDS && cells->line_edges.count > 0; kind++)
        abut_topology_derive(mesh, kind, ABUT_EDGE, edges[kind], false);
    abut_free(cells->line_edges.at);
    abut_free(cells->corners.at);
    abut_free(cells->ends.at);
    return loader_finish(text, mesh, cells->unsupported);
}
