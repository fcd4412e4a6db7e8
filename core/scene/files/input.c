/* Reads files, and decodes them to UTF-8 with libunistring. */
#include "scene/files/input.h"

#include "base/words.h"

#include <errno.h>
#include <libxml/encoding.h>
#include <libxml/parser.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <uniconv.h>
#include <unistr.h>

#define LARGEST_FILE ((size_t)4 << 30U)
#define UTF8_BOM "\xef\xbb\xbf"

enum { FIRST_CAPACITY = 1 << 16 };

/* The buffer is large enough for any result, so libunistring never allocates another. */
static char *convert(const char *encoding, const char *bytes, size_t *size)
{
    size_t length = 3 * *size + 1;
    char *text = ABUT_SCRATCH(char, length + 1);
    if (!u8_conv_from_encoding(encoding, iconveh_error, bytes, *size, NULL, (uint8_t *)text, &length))
        return NULL;
    const size_t mark = length >= strlen(UTF8_BOM) && starts_with(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
    text[length] = '\0';
    *size = length - mark;
    return text + mark;
}

static void close_file(void *data)
{
    FILE **file = data;
    if (*file)
        fclose(*file);
    *file = NULL;
}

/* The size of a pipe is not known ahead, so the buffer doubles until it has room to spare. */
static char *read_stream(FILE *file, size_t *size)
{
    struct stat st = {0};
    size_t capacity = fstat(fileno(file), &st) == 0 && S_ISREG(st.st_mode) ? (size_t)st.st_size + 1 : FIRST_CAPACITY;
    char *bytes = NULL;
    for (*size = 0; capacity <= LARGEST_FILE + 1; capacity *= 2) {
        char *larger = ABUT_SCRATCH(char, capacity + 1);
        bytes = bytes ? memcpy(larger, bytes, *size) : larger;
        *size += fread(bytes + *size, 1, capacity - *size, file);
        bytes[*size] = '\0';
        if (*size < capacity || !S_ISFIFO(st.st_mode))
            return ferror(file) ? NULL : bytes;
    }
    errno = EFBIG;
    return NULL;
}

char *input_read(const char *path, size_t *size)
{
    FILE **file = ABUT_NEW(FILE *, 1);
    abut_defer(close_file, (void *)file);
    *file = fopen(path, "rbe");
    char *bytes = *file ? read_stream(*file, size) : NULL;
    const int cause = errno;
    close_file((void *)file);
    errno = cause;
    /* In three bytes libxml2 can see a byte-order mark, and nothing else. */
    const char *marked =
        bytes && *size >= 3 ? xmlGetCharEncodingName(xmlDetectCharEncoding((const xmlChar *)bytes, 3)) : NULL;
    return marked ? convert(marked, bytes, size) : bytes;
}

const char *input_declared_encoding(const char *bytes, size_t size)
{
    const char *end = starts_with(bytes, "<?xml") ? strstr(bytes, "?>") : NULL;
    if (!end || !u8_check((const uint8_t *)bytes, size))
        return NULL;
    const char *alone = abut_format("%.*s?><a/>", (int)(end - bytes), bytes);
    xmlDoc *document = xmlReadDoc((const xmlChar *)alone, NULL, NULL, XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    char name[64] = "";
    if (document && document->encoding && xmlStrncasecmp(document->encoding, (const xmlChar *)"UTF", 3) != 0)
        snprintf(name, sizeof name, "%s", (const char *)document->encoding);
    xmlFreeDoc(document);
    return *name ? abut_format("%s", name) : NULL;
}

char *input_decode(const char *bytes, size_t *size, const char *encoding)
{
    errno = EILSEQ;
    return memchr(bytes, '\0', *size) ? NULL : convert(encoding ? encoding : "autodetect_utf8", bytes, size);
}

const char *input_fault(void)
{
    if (errno == EILSEQ || errno == EINVAL)
        return "its encoding is none of UTF-8, Latin-1, UTF-16 with a byte-order mark, and one that an XML file "
               "declares; save it as UTF-8";
    return abut_format("%s; check the file and its name", strerror(errno));
}
