/* A store in memory, for the tables that cross an edit. */
#include "host/checkpoint/archive.h"

static uint64_t key_of_name(const char *name)
{
    return abut_hash(0, name, strlen(name));
}

static const char *add(void *data, const abut_dataset *table)
{
    shelves *self = data;
    self->present = (uint32_t)self->list.count;
    ABUT_PUSH(self->list, (shelf){table->rows, table->width, ABUT_NEW(double, table->rows * table->width)});
    abut_hash_map_add(&self->by_name, key_of_name(table->name), self->present);
    return NULL;
}

static const char *find(void *data, abut_dataset *table)
{
    shelves *self = data;
    self->present = abut_hash_map_get(&self->by_name, key_of_name(table->name));
    table->rows = self->present == ABUT_NONE ? 0 : self->list.at[self->present].rows;
    table->width = self->present == ABUT_NONE ? 0 : self->list.at[self->present].width;
    return NULL;
}

static const char *write_rows(void *data, size_t first, size_t rows, const void *values)
{
    const shelves *self = data;
    const shelf *own = &self->list.at[self->present];
    memcpy(own->values + first * own->width, values, rows * own->width * sizeof(double));
    return NULL;
}

static const char *read_rows(void *data, size_t first, size_t rows, void *values)
{
    const shelves *self = data;
    const shelf *own = &self->list.at[self->present];
    memcpy(values, own->values + first * own->width, rows * own->width * sizeof(double));
    return NULL;
}

const abut_store shelves_store = {sizeof(abut_store), .add = add, .find = find, .write = write_rows, .read = read_rows};

void shelves_drop(shelves *self, const char *name)
{
    const uint32_t index = abut_hash_map_get(&self->by_name, key_of_name(name));
    if (index != ABUT_NONE)
        self->list.at[index].rows = 0;
}

void shelves_free(shelves *self)
{
    for (size_t k = 0; k < self->list.count; k++)
        abut_free(self->list.at[k].values);
    abut_free(self->list.at);
    abut_hash_map_free(&self->by_name);
}
