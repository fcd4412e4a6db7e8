/* Writes and checks the seal at the start of a checkpoint. */
#include "store.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define TITLE "Abut checkpoint\nformat "

/* Computes the seal of a file's contents, and leaves the file position at the end. */
static void make_seal(FILE *file, uint32_t version, char seal[SEAL_SIZE])
{
    unsigned char bytes[1 << 16];
    uLong sum = crc32(0, (const Bytef *)&(uint8_t){(uint8_t)version}, 1);
    unsigned long long total = SEAL_SIZE;
    for (size_t size = fseek(file, SEAL_SIZE, SEEK_SET) == 0; size > 0; total += size) {
        size = fread(bytes, 1, sizeof bytes, file);
        sum = crc32(sum, bytes, (uInt)size);
    }
    memset(seal, 0, SEAL_SIZE);
    snprintf(seal, SEAL_SIZE, TITLE "%u\nsize %llu\ncrc32 %08lx\n", version, total, sum);
}

const char *seal_write(const char *path, uint32_t version)
{
    char seal[SEAL_SIZE];
    FILE *file = fopen(path, "r+be");
    if (!file)
        return strerror(errno);
    make_seal(file, version, seal);
    const bool written = !ferror(file) && fseek(file, 0, SEEK_SET) == 0 && fwrite(seal, SEAL_SIZE, 1, file) == 1 &&
                         fflush(file) == 0 && fsync(fileno(file)) == 0;
    const int cause = errno;
    return fclose(file) == 0 && written ? NULL : strerror(written ? errno : cause);
}

/* The number after a word of the seal; -1 if there is none. */
static int64_t number_after(const char *seal, const char *word)
{
    const char *at = strstr(seal, word);
    int64_t value = 0;
    at = at ? at + strlen(word) : NULL;
    return at && abut_word_integer((abut_word){at, strcspn(at, "\n")}, &value) ? value : -1;
}

const char *seal_read(const char *path, bool verify, uint32_t *version)
{
    char found[SEAL_SIZE + 1] = {0}, wanted[SEAL_SIZE];
    struct stat info;
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return "it is no ordinary file";
    FILE *file = fopen(path, "rbe");
    if (!file)
        return strerror(errno);
    const bool complete = fread(found, SEAL_SIZE, 1, file) == 1, ours = strncmp(found, TITLE, strlen(TITLE)) == 0;
    *version = (uint32_t)number_after(found, TITLE);
    if (verify && ours)
        make_seal(file, *version, wanted);
    fclose(file);
    return !ours                                                      ? "it is no checkpoint of Abut's"
           : !complete || info.st_size < number_after(found, "size ") ? "it has been cut short"
           : verify && memcmp(found, wanted, SEAL_SIZE) != 0
               ? "it is damaged, since its bytes do not match their checksum"
               : NULL;
}
