/* Decodes base 64, and inflates compressed blocks. */
#include "vtk_bytes.h"

#include <ctype.h>
#include <zlib.h>

/* The highest compression ratio that deflate can reach. */
enum { MAX_RATIO = 1032 };

typedef struct stream {
    abut_text *text;
    vtk_encoding encoding;
    uint32_t bits, bit_count; /* base-64 bits not yet returned */
} stream;

static int32_t digit_value(char digit)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *found = digit ? strchr(digits, digit) : NULL;
    return found ? (int32_t)(found - digits) : -1;
}

/* A header and its data may be encoded separately, so padding can stand between bytes. */
static bool next_base64(stream *in, char *byte)
{
    abut_text *text = in->text;
    while (in->bit_count < 8 && text->at < text->end) {
        const char digit = *text->at++;
        const int32_t value = digit_value(digit);
        if (value >= 0) {
            in->bits = in->bits << 6U | (uint32_t)value;
            in->bit_count += 6;
        } else if (digit == '=') {
            in->bit_count = 0;
        } else if (!isspace((unsigned char)digit)) {
            return false;
        }
    }
    if (in->bit_count < 8)
        return false;
    in->bit_count -= 8;
    *byte = (char)(in->bits >> in->bit_count & UINT8_MAX);
    return true;
}

/* A cursor over the next `size` bytes. */
static bool take(stream *in, size_t size, abut_text *taken)
{
    abut_text *text = in->text;
    bool ok = size <= (size_t)(text->end - text->at);
    const char *bytes = text->at;
    if (ok && in->encoding.base64) {
        char *decoded = ABUT_SCRATCH(char, size + 1);
        for (size_t k = 0; k < size && ok; k++)
            ok = next_base64(in, &decoded[k]);
        bytes = decoded;
    } else if (ok) {
        text->at += size;
    }
    if (!ok)
        return abut_text_error(text, "this array's data is cut short or damaged; export the file again");
    *taken = (abut_text){text->reader, text->path, bytes, bytes, bytes + size, text->line};
    return true;
}

static bool take_size(stream *in, size_t *size)
{
    abut_text bytes;
    const number_type type = in->encoding.header_type;
    return take(in, type == U64 ? sizeof(uint64_t) : sizeof(uint32_t), &bytes) &&
           read_count(&(source){&bytes, true, in->encoding.big_endian, true}, type, "a size", size);
}

static bool inflate_blocks(stream *in, abut_text *result)
{
    size_t count = 0, block_size = 0, last = 0, packed_total = 0;
    if (!take_size(in, &count) || !take_size(in, &block_size) || !take_size(in, &last))
        return false;
    const size_t remaining = (size_t)(in->text->end - in->text->at);
    size_t *packed = ABUT_SCRATCH(size_t, count < remaining ? count : remaining);
    for (size_t k = 0, size = 0; k < count; k++) {
        if (!take_size(in, &size))
            return false;
        packed[k] = size;
        packed_total += size < remaining ? size : remaining;
    }
    const double total = count == 0 ? 0 : (double)(count - 1) * (double)block_size + (double)(last ? last : block_size);
    bool ok = packed_total <= remaining && total <= MAX_RATIO * (double)packed_total;
    char *bytes = ABUT_SCRATCH(char, ok ? (size_t)total + 1 : 1), *end = bytes;
    for (size_t k = 0; k < count && ok; k++) {
        abut_text block = {0};
        if (!take(in, packed[k], &block))
            return false;
        uLongf size = k + 1 == count && last ? last : block_size;
        ok = uncompress((Bytef *)end, &size, (const Bytef *)block.at, packed[k]) == Z_OK;
        end += size;
    }
    *result = (abut_text){in->text->reader, in->text->path, bytes, bytes, end, in->text->line};
    return ok || abut_text_error(in->text, "this array's compressed data is damaged; export the file again");
}

bool vtk_unpack(abut_text *text, vtk_encoding encoding)
{
    abut_text packed = *text;
    stream in = {&packed, encoding};
    size_t size = 0;
    return encoding.compressed ? inflate_blocks(&in, text) : take_size(&in, &size) && take(&in, size, text);
}
