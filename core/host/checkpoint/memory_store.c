/* A store in memory, for the tables that cross an edit. */
#include "host/checkpoint/archive.h"

static uint64_t key_of_name(const char *name)
{
    return abut_hash(0, name, strlen(name));
}

static const char *add(void *data, const abut_dataset *table)
{
    memory_store *self = data;
    self->current = (uint32_t)self->list.count;
    ABUT_PUSH(self->list, (memory_table){table->rows, table->width, ABUT_NEW(double, table->rows * table->width)});
    abut_hash_map_add(&self->by_name, key_of_name(table->name), self->current);
    return NULL;
}

static const char *find(void *data, abut_dataset *table)
{
    memory_store *self = data;
    self->current = abut_hash_map_get(&self->by_name, key_of_name(table->name));
    table->rows = self->current == ABUT_NONE ? 0 : self->list.at[self->current].rows;
    table->width = self->current == ABUT_NONE ? 0 : self->list.at[self->current].width;
    return NULL;
}

static const char *write_rows(void *data, size_t first, size_t rows, const void *values)
{
    const memory_store *self = data;
    const memory_table *table = &self->list.at[self->current];
    memcpy(table->values + first * table->width, values, rows * table->width * sizeof(double));
    return NULL;
}

static const char *read_rows(void *data, size_t first, size_t rows, void *values)
{
    const memory_store *self = data;
    const memory_table *table = &self->list.at[self->current];
    memcpy(values, table->values + first * table->width, rows * table->width * sizeof(double));
    return NULL;
}

const abut_store memory_store_functions = {sizeof(abut_store), .add = add, .find = find, .write = write_rows,
                                           .read = read_rows};

void memory_store_drop(memory_store *self, const char *name)
{
    const uint32_t index = abut_hash_map_get(&self->by_name, key_of_name(name));
    if (index != ABUT_NONE)
        self->list.at[index].rows = 0;
}

void memory_store_free(memory_store *self)
{
    for (size_t k = 0; k < self->list.count; k++)
        abut_free(self->list.at[k].values);
    abut_free(self->list.at);
    abut_hash_map_free(&self->by_name);
}
