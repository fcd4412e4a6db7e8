/* Reads a grid of heights from a greyscale PNG picture. Samples are heights and not light, so gamma is ignored. */
#include "terrain.h"

#ifdef WITH_PNG
#include <png.h>
#include <stdio.h>

/* Where the header, which every PNG file starts with, holds the dimensions. */
enum { WIDTH_OFFSET = 16, HEIGHT_OFFSET = 20, DIMENSIONS_END = 24 };

typedef struct decoder {
    const char *at, *end;
    char fault[128]; /* empty if there is none */
} decoder;

static void read_bytes(png_structp png, png_bytep bytes, size_t count)
{
    decoder *in = png_get_io_ptr(png);
    if (count > (size_t)(in->end - in->at))
        png_error(png, "it is cut short");
    memcpy(bytes, in->at, count);
    in->at += count;
}

static void on_error(png_structp png, png_const_charp message)
{
    decoder *in = png_get_error_ptr(png);
    snprintf(in->fault, sizeof in->fault, "%s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

/* Editors often save greys with a palette or as RGB, so any picture serves whose channels agree. */
static void copy_samples(png_structp png, png_infop info, height_grid *grid)
{
    if (png_get_image_width(png, info) != grid->columns || png_get_image_height(png, info) != grid->rows)
        png_error(png, "its header does not come first");
    png_bytepp rows = png_get_rows(png, info);
    const size_t channels = png_get_channels(png, info);
    for (size_t row = 0; row < grid->rows; row++)
        for (size_t column = 0; column < grid->columns; column++) {
            png_const_bytep pixel = rows[row] + 2 * channels * column;
            if (memcmp(pixel, pixel + 2, 2 * (channels - 1)) != 0)
                png_error(png, "it has colours");
            grid->heights.at[row * grid->columns + column] = png_get_uint_16(pixel) / (double)UINT16_MAX;
        }
}

static void decode(png_structp png, png_infop info, height_grid *grid)
{
    if (setjmp(png_jmpbuf(png)))
        return;
    png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_EXPAND_16 | PNG_TRANSFORM_STRIP_ALPHA, NULL);
    copy_samples(png, info, grid);
}

bool height_grid_read_png(height_grid *grid, const abut_text *file)
{
    png_const_bytep bytes = (png_const_bytep)file->at;
    if (file->end - file->at < DIMENSIONS_END)
        return abut_error(file->reader, "filename", "%s is cut short; save it again", file->path);
    if (!height_grid_set_size(grid, file->reader, "filename", png_get_uint_32(bytes + WIDTH_OFFSET),
                              png_get_uint_32(bytes + HEIGHT_OFFSET)))
        return false;
    ABUT_RESIZE(grid->heights, grid->columns * grid->rows);

    decoder in = {file->at, file->end};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &in, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    const bool created = info != NULL;
    if (created) {
        png_set_read_fn(png, &in, read_bytes);
        decode(png, info, grid);
    }
    png_destroy_read_struct(&png, &info, NULL);
    if (!created)
        abut_out_of_memory();
    return !*in.fault || abut_error(file->reader, "filename", "cannot use %s: %s; save it again as a greyscale PNG",
                                    file->path, in.fault);
}
#else
bool height_grid_read_png(height_grid *grid, const abut_text *file)
{
    (void)grid;
    return abut_error(file->reader, "filename",
                      "%s is a picture, and Abut was built without libpng; build it with that, or give a table",
                      file->path);
}
#endif
