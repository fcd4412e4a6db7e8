/* VTK's XML PolyData, with raw appended arrays in blocks that zlib has compressed. */
#include "series.h"

#include <string.h>
#include <zlib.h>

enum { BLOCK = 1 << 18 };

static const char *const tags[SECTIONS] = {"FieldData", "PointData", "CellData", "Points", "Verts", "Lines", "Polys"};

/* An array starts with its number of blocks, their size, the size of a shorter last one, and each one's packed size. */
static void pack(polydata *file, packed_array array, const void *values, size_t size)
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

void polydata_floats(polydata *file, section in, const char *name, const float *values, size_t count, uint32_t width)
{
    file->counts[in] = count;
    pack(file, (packed_array){in, name, "Float32", width, count}, values, count * width * sizeof *values);
}

/* They are written as signed, so ABUT_NONE reads as -1. */
void polydata_integers(polydata *file, section in, const char *name, const uint32_t *values, size_t count)
{
    pack(file, (packed_array){in, name, "Int32", 1, count}, values, count * sizeof *values);
}

void polydata_cells(polydata *file, const uint32_t *points, size_t count, uint32_t arity)
{
    const section in = (section)(VERTS + arity - 1);
    uint32_t *ends = ABUT_NEW(uint32_t, count);
    for (size_t k = 0; k < count; k++)
        ends[k] = (uint32_t)(k + 1) * arity;
    file->counts[in] = count;
    polydata_integers(file, in, "connectivity", points, count * arity);
    polydata_integers(file, in, "offsets", ends, count);
    abut_free(ends);
}

void polydata_names(polydata *file, const abut_scene *scene)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    ABUT_ARRAY(char) names = {0};
    for (size_t i = 0; i < count; i++) {
        for (const char *letter = abut_path(models[i]->component); *letter; letter++)
            ABUT_PUSH(names, *letter);
        ABUT_PUSH(names, '\0');
    }
    if (count > 0)
        pack(file, (packed_array){FIELD_DATA, "model_names", "String", 1, count}, names.at, names.count);
    abut_free(names.at);
}

static void list_arrays(FILE *stream, const polydata *file, section in, size_t start)
{
    for (size_t k = 0; k < file->arrays.count; k++) {
        const packed_array *array = &file->arrays.at[k];
        if (array->in == in)
            fprintf(stream,
                    "<%s type=\"%s\" Name=\"%s\" NumberOfComponents=\"%u\" NumberOfTuples=\"%zu\" format=\"appended\" "
                    "offset=\"%zu\"/>\n",
                    in == FIELD_DATA ? "Array" : "DataArray", array->type, array->name, array->width, array->count,
                    start + array->offset);
    }
}

void polydata_empty(polydata *file)
{
    file->arrays.count = file->bytes.count = 0;
    memset(file->counts, 0, sizeof file->counts);
}

void polydata_write(FILE *stream, const polydata *lasting, polydata *passing)
{
    fprintf(stream,
            "<?xml version=\"1.0\"?>\n<VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"%sEndian\" "
            "header_type=\"UInt64\" compressor=\"vtkZLibDataCompressor\">\n<PolyData>\n",
            __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "Big" : "Little");
    for (section in = FIELD_DATA; in < SECTIONS; in++) {
        if (in == POINT_DATA) {
            fputs("<Piece", stream);
            for (section counted = POINTS; counted < SECTIONS; counted++)
                fprintf(stream, " NumberOf%s=\"%zu\"", tags[counted],
                        lasting->counts[counted] + passing->counts[counted]);
            fputs(">\n", stream);
        }
        fprintf(stream, "<%s>\n", tags[in]);
        list_arrays(stream, lasting, in, 0);
        list_arrays(stream, passing, in, lasting->bytes.count);
        fprintf(stream, "</%s>\n", tags[in]);
    }
    fputs("</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_", stream);
    if (lasting->bytes.count > 0)
        fwrite(lasting->bytes.at, 1, lasting->bytes.count, stream);
    fwrite(passing->bytes.at, 1, passing->bytes.count, stream);
    fputs("\n</AppendedData>\n</VTKFile>\n", stream);
    polydata_empty(passing);
}

static void declare_arrays(FILE *stream, const polydata *file, section in)
{
    for (const packed_array *array = file->arrays.at; array < file->arrays.at + file->arrays.count; array++)
        if (array->in == in)
            fprintf(stream, "<PDataArray type=\"%s\" Name=\"%s\" NumberOfComponents=\"%u\"/>\n", array->type,
                    array->name, array->width);
}

void polydata_write_index(FILE *stream, const polydata *lasting, const polydata *passing, const char *stem,
                          uint32_t pieces)
{
    fputs("<?xml version=\"1.0\"?>\n<VTKFile type=\"PPolyData\" version=\"1.0\">\n<PPolyData GhostLevel=\"0\">\n",
          stream);
    for (section in = POINT_DATA; in <= POINTS; in++) {
        fprintf(stream, "<P%s>\n", tags[in]);
        declare_arrays(stream, lasting, in);
        declare_arrays(stream, passing, in);
        fprintf(stream, "</P%s>\n", tags[in]);
    }
    for (uint32_t piece = 0; piece < pieces; piece++)
        fprintf(stream, "<Piece Source=\"%s_%u.vtp\"/>\n", stem, piece);
    fputs("</PPolyData>\n</VTKFile>\n", stream);
}
