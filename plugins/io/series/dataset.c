/* VTK's XML PolyData and UnstructuredGrid, with raw appended arrays in blocks that zlib has compressed. */
#include "series.h"

#include <zlib.h>

enum { BLOCK = 1 << 18 };

static const char *const tags[SECTIONS] = {"FieldData", "PointData", "CellData", "Points",
                                           "Verts",     "Lines",     "Polys",    "Cells"};

static const char *format_of(const dataset *file)
{
    return file->unstructured ? "UnstructuredGrid" : "PolyData";
}

static bool has_section(const dataset *file, section in)
{
    return in <= POINTS || (in == CELLS) == file->unstructured;
}

/* An array starts with its number of blocks, their size, the size of a shorter last one, and each one's packed size. */
static void pack(dataset *file, packed_array array, const void *values, size_t size)
{
    const size_t blocks = (size + BLOCK - 1) / BLOCK;
    const uint64_t head[] = {blocks, BLOCK, size % BLOCK};
    array.offset = file->bytes.count;
    ABUT_PUSH(file->arrays, array);
    ABUT_RESERVE(file->bytes, array.offset + sizeof head + blocks * (sizeof(uint64_t) + compressBound(BLOCK)));
    memcpy(file->bytes.at + array.offset, head, sizeof head);
    file->bytes.count += sizeof head + blocks * sizeof(uint64_t);
    for (size_t k = 0; k < blocks; k++) {
        uLongf packed = compressBound(BLOCK);
        if (compress2(file->bytes.at + file->bytes.count, &packed, (const Bytef *)values + k * BLOCK,
                      k + 1 < blocks ? BLOCK : size - k * BLOCK, Z_BEST_SPEED) != Z_OK)
            abut_out_of_memory();
        memcpy(file->bytes.at + array.offset + sizeof head + k * sizeof(uint64_t), &(uint64_t){packed},
               sizeof(uint64_t));
        file->bytes.count += packed;
    }
}

void dataset_floats(dataset *file, section in, const char *name, const float *values, size_t count, uint32_t width)
{
    file->counts[in] = count;
    pack(file, (packed_array){in, name, "Float32", width, count}, values, count * width * sizeof *values);
}

/* They are written as signed, so ABUT_NONE reads as -1. */
void dataset_integers(dataset *file, section in, const char *name, const uint32_t *values, size_t count)
{
    pack(file, (packed_array){in, name, "Int32", 1, count}, values, count * sizeof *values);
}

void dataset_cells(dataset *file, const uint32_t *points, size_t count, uint32_t arity)
{
    const section in = (section)(VERTS + arity - 1);
    uint32_t *ends = ABUT_NEW(uint32_t, count);
    for (size_t k = 0; k < count; k++)
        ends[k] = (uint32_t)(k + 1) * arity;
    file->counts[in] = count;
    dataset_integers(file, in, "connectivity", points, count * arity);
    dataset_integers(file, in, "offsets", ends, count);
    abut_free(ends);
}

void dataset_typed_cells(dataset *file, const uint32_t *at, const uint32_t *ends, const uint8_t *types, size_t count)
{
    file->counts[CELLS] = count;
    dataset_integers(file, CELLS, "connectivity", at, count > 0 ? ends[count - 1] : 0);
    dataset_integers(file, CELLS, "offsets", ends, count);
    pack(file, (packed_array){CELLS, "types", "UInt8", 1, count}, types, count);
}

void dataset_paths(dataset *file, const char *name, abut_components components)
{
    abut_bytes paths = {0};
    for (size_t i = 0; i < components.count; i++) {
        const char *path = abut_path(components.at[i]);
        abut_bytes_put(&paths, path, strlen(path) + 1);
    }
    if (components.count > 0)
        pack(file, (packed_array){FIELD_DATA, name, "String", 1, components.count}, paths.at, paths.count);
    abut_free(paths.at);
}

void dataset_names(dataset *file, const abut_scene *scene)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    abut_components components = {0};
    for (size_t i = 0; i < count; i++)
        ABUT_PUSH(components, models[i]->component);
    dataset_paths(file, "model_names", components);
    abut_free(components.at);
}

static void list_arrays(FILE *stream, const dataset *file, section in, size_t start)
{
    for (const packed_array *array = file->arrays.at; array < file->arrays.at + file->arrays.count; array++)
        if (array->in == in)
            fprintf(stream,
                    "<%s type=\"%s\" Name=\"%s\" NumberOfComponents=\"%u\" NumberOfTuples=\"%zu\" format=\"appended\" "
                    "offset=\"%zu\"/>\n",
                    in == FIELD_DATA ? "Array" : "DataArray", array->type, array->name, array->width, array->count,
                    start + array->offset);
}

void dataset_empty(dataset *file)
{
    file->arrays.count = file->bytes.count = 0;
    memset(file->counts, 0, sizeof file->counts);
}

void dataset_write(FILE *stream, const dataset *shared, dataset *frame)
{
    fprintf(stream,
            "<?xml version=\"1.0\"?>\n<VTKFile type=\"%s\" version=\"1.0\" byte_order=\"%sEndian\" "
            "header_type=\"UInt64\" compressor=\"vtkZLibDataCompressor\">\n<%s>\n",
            format_of(shared), __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "Big" : "Little", format_of(shared));
    for (section in = FIELD_DATA; in < SECTIONS; in++) {
        if (!has_section(shared, in))
            continue;
        if (in == POINT_DATA) {
            fputs("<Piece", stream);
            for (section counted = POINTS; counted < SECTIONS; counted++)
                if (has_section(shared, counted))
                    fprintf(stream, " NumberOf%s=\"%zu\"", tags[counted],
                            shared->counts[counted] + frame->counts[counted]);
            fputs(">\n", stream);
        }
        fprintf(stream, "<%s>\n", tags[in]);
        list_arrays(stream, shared, in, 0);
        list_arrays(stream, frame, in, shared->bytes.count);
        fprintf(stream, "</%s>\n", tags[in]);
    }
    fprintf(stream, "</Piece>\n</%s>\n<AppendedData encoding=\"raw\">\n_", format_of(shared));
    if (shared->bytes.count > 0)
        fwrite(shared->bytes.at, 1, shared->bytes.count, stream);
    fwrite(frame->bytes.at, 1, frame->bytes.count, stream);
    fputs("\n</AppendedData>\n</VTKFile>\n", stream);
    dataset_empty(frame);
}

static void declare_arrays(FILE *stream, const dataset *file, section in)
{
    for (const packed_array *array = file->arrays.at; array < file->arrays.at + file->arrays.count; array++)
        if (array->in == in)
            fprintf(stream, "<PDataArray type=\"%s\" Name=\"%s\" NumberOfComponents=\"%u\"/>\n", array->type,
                    array->name, array->width);
}

void dataset_write_index(FILE *stream, const dataset *shared, const dataset *frame, const char *stem, uint32_t pieces)
{
    fprintf(stream, "<?xml version=\"1.0\"?>\n<VTKFile type=\"P%s\" version=\"1.0\">\n<P%s GhostLevel=\"0\">\n",
            format_of(shared), format_of(shared));
    for (section in = POINT_DATA; in <= POINTS; in++) {
        fprintf(stream, "<P%s>\n", tags[in]);
        declare_arrays(stream, shared, in);
        declare_arrays(stream, frame, in);
        fprintf(stream, "</P%s>\n", tags[in]);
    }
    for (uint32_t piece = 0; piece < pieces; piece++)
        fprintf(stream, "<Piece Source=\"%s_%u.%s\"/>\n", stem, piece, dataset_extension(shared->unstructured));
    fprintf(stream, "</P%s>\n</VTKFile>\n", format_of(shared));
}
