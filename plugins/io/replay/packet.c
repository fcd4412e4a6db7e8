/* Encodes counts, reals and text for the page. */
#include "packet.h"

#include <float.h>
#include <zlib.h>

void put_count(packet *to, uint64_t count)
{
    for (; count >= 128; count >>= 7U)
        ABUT_PUSH(*to, (uint8_t)(count | 128U));
    ABUT_PUSH(*to, (uint8_t)count);
}

void put_signed(packet *to, int64_t value)
{
    put_count(to, (uint64_t)(value < 0 ? -2 * value - 1 : 2 * value));
}

static void put_bytes(packet *to, uint64_t bits, uint32_t count)
{
    while (count-- > 0)
        ABUT_PUSH(*to, (uint8_t)(bits >> (8 * count)));
}

void put_real(packet *to, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    put_bytes(to, bits, 8);
}

void put_float24(packet *to, double value)
{
    const double limit = (double)FLT_MAX / 2;
    const float single = (float)fmax(-limit, fmin(value, limit));
    uint32_t bits = 0;
    memcpy(&bits, &single, sizeof bits);
    put_bytes(to, (bits + 128) >> 8U, 3);
}

void put_float24_or_nan(packet *to, double value)
{
    if (isnan(value))
        put_bytes(to, 0x7fc000, 3);
    else
        put_float24(to, value);
}

void put_vector24(packet *to, abut_vec3 value)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        put_float24(to, abut_along(value, axis));
}

void put_text(packet *to, const char *text)
{
    put_count(to, strlen(text));
    for (; *text; text++)
        ABUT_PUSH(*to, (uint8_t)*text);
}

int64_t quantise(double value, double step)
{
    return llround(fmax(-0x1p49, fmin(value / step, 0x1p49)));
}

void packet_send(packet *from, const char *kind, FILE *stream)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t mark = abut_scratch_mark();
    uLongf size = compressBound(from->count);
    uint8_t *packed = ABUT_SCRATCH_ZEROED(uint8_t, size + 2);
    if (compress2(packed, &size, from->at, from->count, 4) != Z_OK)
        abut_out_of_memory();
    const size_t length = (4 * size + 2) / 3;
    char *text = ABUT_SCRATCH(char, length);
    for (size_t k = 0; k < length; k++) {
        const uint32_t pair = (uint32_t)packed[6 * k / 8] << 8U | packed[6 * k / 8 + 1];
        text[k] = digits[pair >> (10 - 6 * k % 8) & 63U];
    }
    fprintf(stream, "<script type=\"text/plain\" class=\"%s\">", kind);
    fwrite(text, 1, length, stream);
    fputs("</script>\n", stream);
    from->count = 0;
    abut_scratch_release(mark);
}
