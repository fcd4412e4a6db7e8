/* Hdf5Store: each checkpoint table is a 2D dataset. The host may use HDF5 too, so no global setting is left changed. */
#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <limits.h>
#include <unistd.h>

/* Bytes: an upper bound on HDF5's metadata for one table, or for an empty file. */
enum { METADATA_SIZE = 1 << 18 };

/* HDF5's handles are above 0. */
typedef struct store {
    hid_t file, table, type;
    size_t width;
    bool writes;
    uint32_t version;
    int descriptor; /* of the file that is being written, or 0 */
    char path[PATH_MAX];
} store;

/* HDF5 hides the system's reason in text of its own, but leaves errno. */
static const char *error_text(const store *self)
{
    return !self->writes ? "its tables cannot be read" : errno != 0 ? strerror(errno) : "HDF5 has failed";
}

/* Allocates disk space before a write: after a failed write HDF5 cannot close the file, and crashes at exit. */
static const char *reserve(const store *self, uint64_t bytes)
{
    hsize_t used = 0;
    if (self->file > 0 && H5Fget_filesize(self->file, &used) < 0)
        return error_text(self);
    const int cause = posix_fallocate(self->descriptor, (off_t)used, (off_t)(bytes + METADATA_SIZE));
    return cause != 0 ? strerror(cause) : NULL;
}

/* Makes the file access properties. Locking is off, since it fails on some clusters' file systems. */
static hid_t access_list(void)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    errno = 0;
    return access;
}

static const char *create(void *data, const char *path, uint32_t version)
{
    store *self = data;
    *self = (store){.writes = true, .version = version, .descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)};
    snprintf(self->path, sizeof self->path, "%s", path);
    const char *error = self->descriptor < 0 ? strerror(errno) : reserve(self, 0);
    if (error)
        return error;
    const hid_t access = access_list(), layout = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_userblock(layout, SEAL_SIZE);
    self->file = H5Fcreate(path, H5F_ACC_TRUNC, layout, access);
    H5Pclose(layout);
    H5Pclose(access);
    return self->file > 0 ? reserve(self, 0) : error_text(self);
}

static const char *open_file(void *data, const char *path, bool verify, uint32_t *version)
{
    store *self = data;
    const char *seal_error = seal_read(path, verify, version);
    if (seal_error)
        return seal_error;
    const hid_t access = access_list();
    self->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    return self->file > 0 ? NULL : error_text(self);
}

static bool close_table(store *self)
{
    const bool closed = self->table <= 0 || H5Dclose(self->table) >= 0;
    self->table = 0;
    return closed;
}

static const char *add(void *data, const abut_dataset *table)
{
    store *self = data;
    if (!close_table(self))
        return error_text(self);
    const char *error = reserve(self, table->rows * table->width * (table->text ? 1 : sizeof(double)));
    if (error)
        return error;
    const hid_t space = H5Screate_simple(2, (const hsize_t[]){table->rows, table->width}, NULL),
                links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, true);
    self->type = table->text ? H5T_NATIVE_UINT8 : H5T_NATIVE_DOUBLE;
    self->width = table->width;
    self->table = H5Dcreate2(self->file, table->name, table->text ? H5T_STD_U8LE : H5T_IEEE_F64LE, space, links,
                             H5P_DEFAULT, H5P_DEFAULT);
    H5Pclose(links);
    H5Sclose(space);
    return self->table > 0 ? NULL : error_text(self);
}

/* Opens a table. Its stated size must fit in the file, so a small file cannot demand much memory. */
static const char *find(void *data, abut_dataset *table)
{
    store *self = data;
    close_table(self);
    table->rows = table->width = 0;
    self->table = H5Dopen2(self->file, table->name, H5P_DEFAULT);
    if (self->table <= 0)
        return NULL;
    hsize_t size[2] = {0}, bytes = 0;
    const hid_t space = H5Dget_space(self->table);
    const bool ok = H5Sget_simple_extent_ndims(space) == 2 && H5Sget_simple_extent_dims(space, size, NULL) == 2 &&
                    H5Fget_filesize(self->file, &bytes) >= 0 && size[1] > 0 && size[0] <= bytes / size[1] &&
                    H5Dget_offset(self->table) != HADDR_UNDEF;
    H5Sclose(space);
    self->type = table->text ? H5T_NATIVE_UINT8 : H5T_NATIVE_DOUBLE;
    table->rows = (size_t)size[0];
    table->width = self->width = (size_t)size[1];
    return ok ? NULL : error_text(self);
}

/* Writes `from`, or else reads into `to`. */
static const char *transfer(const store *self, size_t first, size_t rows, const void *from, void *to)
{
    const hsize_t start[] = {first, 0}, size[] = {rows, self->width};
    const hid_t memory = H5Screate_simple(2, size, NULL), disk = H5Dget_space(self->table);
    const bool ok = H5Sselect_hyperslab(disk, H5S_SELECT_SET, start, NULL, size, NULL) >= 0 &&
                    (from ? H5Dwrite(self->table, self->type, memory, disk, H5P_DEFAULT, from)
                          : H5Dread(self->table, self->type, memory, disk, H5P_DEFAULT, to)) >= 0;
    H5Sclose(memory);
    H5Sclose(disk);
    return ok ? NULL : error_text(self);
}

/* Truncates the space that was reserved and not used. */
static bool trim(const store *self)
{
    hsize_t used = 0;
    return self->file <= 0 || !self->writes ||
           (H5Fflush(self->file, H5F_SCOPE_LOCAL) >= 0 && H5Fget_filesize(self->file, &used) >= 0 &&
            ftruncate(self->descriptor, (off_t)used) == 0);
}

static const char *close_file(void *data, bool complete)
{
    store *self = data;
    const bool table_ok = close_table(self), trim_ok = trim(self), ok = self->file <= 0 || H5Fclose(self->file) >= 0;
    if (self->descriptor > 0)
        close(self->descriptor);
    self->file = 0;
    self->descriptor = 0;
    if (!table_ok || !trim_ok || !ok)
        return error_text(self);
    return complete && self->writes ? seal_write(self->path, self->version) : NULL;
}

/* Defines a function that makes a call with HDF5's printing of errors turned off, and then as the host had it. */
#define QUIETLY(name, call, ...) \
    static const char *name(void *data, __VA_ARGS__) \
    { \
        const char *result = NULL; \
        H5E_BEGIN_TRY \
        { \
            result = (call); \
        } \
        H5E_END_TRY \
        return result; \
    }

QUIETLY(quiet_create, create(data, path, version), const char *path, uint32_t version)
QUIETLY(quiet_open, open_file(data, path, verify, version), const char *path, bool verify, uint32_t *version)
QUIETLY(quiet_add, add(data, table), const abut_dataset *table)
QUIETLY(quiet_find, find(data, table), abut_dataset *table)
QUIETLY(quiet_write, transfer(data, first, rows, values, NULL), size_t first, size_t rows, const void *values)
QUIETLY(quiet_read, transfer(data, first, rows, NULL, values), size_t first, size_t rows, void *values)
QUIETLY(quiet_close, close_file(data, complete), bool complete)

static const abut_component_type store_type = {
    .name = "Hdf5Store",
    .help = "Holds the tables of a checkpoint in an HDF5 file",
    .interface_id = ABUT_STORE_ID,
    .functions = &(const abut_store){sizeof(abut_store), quiet_create, quiet_open, quiet_add, quiet_find, quiet_write,
                                     quiet_read, quiet_close},
    .self_size = sizeof(store),
};

ABUT_PLUGIN("hdf5", ABUT_COMPONENTS(&store_type));
