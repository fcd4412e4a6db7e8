/* Forges a checkpoint from a true one, with a sound seal, so that the changes reach the code that reads the tables. */
#include "targets.h"
#include "tests/resumable.h"

#include <hdf5.h>
#include <stdlib.h>
#include <unistd.h>

#define FILE_NAME "input.h5"

enum { MAX_TABLES = 96, STEPS_BEFORE = 25, STEPS_AFTER = 3 };

typedef struct table {
    char name[128];
    abut_dataset shelf;
    void *values; /* with room for twice its rows and width */
} table;

typedef struct tables {
    size_t count;
    table at[MAX_TABLES];
} tables;

/* The input is the number of a scene, and then these. */
typedef struct change {
    uint8_t table, kind;
    uint16_t place;
    int16_t value;
} change;

enum { SET, SET_FRACTION, SET_POWER, SET_EXTREME, NUDGE, COPY_ROW, ROWS, WIDTH, SPOIL_SEAL, CUT_FILE, KINDS };

static tables originals[ABUT_COUNT(resumables)];

static void need(bool holds)
{
    if (!holds)
        abort();
}

static size_t room_of(const table *own)
{
    return 4 * own->shelf.rows * own->shelf.width * sizeof(double);
}

static herr_t read_table(hid_t file, const char *name, const H5L_info_t *link, void *data)
{
    (void)link;
    tables *all = data;
    const hid_t object = H5Oopen(file, name, H5P_DEFAULT);
    if (H5Iget_type(object) == H5I_DATASET) {
        hsize_t size[2];
        const hid_t space = H5Dget_space(object), type = H5Dget_type(object);
        need(all->count < MAX_TABLES && H5Sget_simple_extent_dims(space, size, NULL) == 2);
        table *own = &all->at[all->count++];
        snprintf(own->name, sizeof own->name, "/%s", name);
        own->shelf = (abut_dataset){own->name, size[0], size[1], H5Tget_size(type) == 1};
        own->values = calloc(1, room_of(own));
        need(own->values && H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, own->values) >= 0);
        H5Tclose(type);
        H5Sclose(space);
    }
    return H5Oclose(object);
}

static abut_scene *load_scene(const abut_context *context, size_t which)
{
    char xml[4096];
    abut_scene *scene = NULL;
    snprintf(xml, sizeof xml, RESUMABLE_SCENE, resumables[which].dt, resumables[which].inside);
    need(abut_scene_parse(context, "input.scn", xml, NULL, &scene) == ABUT_OK);
    return scene;
}

static const tables *original_of(const abut_context *context, size_t which)
{
    if (originals[which].count > 0)
        return &originals[which];
    abut_scene *scene = load_scene(context, which);
    for (int k = 0; k < STEPS_BEFORE + resumables[which].steps / 2; k++)
        need(abut_scene_step(scene) == ABUT_OK);
    need(abut_scene_save(scene, FILE_NAME, NULL) == ABUT_OK);
    abut_scene_free(scene);
    const hid_t file = H5Fopen(FILE_NAME, H5F_ACC_RDONLY, H5P_DEFAULT);
    need(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, read_table, &originals[which]) >= 0 && H5Fclose(file) >= 0);
    return &originals[which];
}

static void change_table(table *own, const abut_dataset *before, change how)
{
    static const double extremes[] = {NAN, INFINITY, -INFINITY, UINT32_MAX, UINT32_MAX - 1, 1e18, 1e308, 1e-308, -1e18};
    const size_t kind = how.kind % KINDS, width = before->width, cell = how.place % (before->rows * width),
                 other = (uint16_t)how.value;
    double *values = own->values;
    if (kind == ROWS)
        own->shelf.rows = other % (2 * before->rows + 1);
    else if (kind == WIDTH)
        own->shelf.width = 1 + other % (2 * width);
    else if (kind < ROWS && before->text)
        ((uint8_t *)own->values)[cell] = (uint8_t)other;
    else if (kind == COPY_ROW)
        memmove(values + cell / width * width, values + other % before->rows * width, width * sizeof *values);
    else if (kind < ROWS)
        values[cell] = kind == SET            ? how.value
                       : kind == SET_FRACTION ? how.value / 1024.0
                       : kind == SET_POWER    ? copysign(pow(10, abs(how.value) % 80 - 40), how.value)
                       : kind == SET_EXTREME  ? extremes[other % ABUT_COUNT(extremes)]
                                              : values[cell] + how.value % 4;
}

static void change_file(change how)
{
    if (how.kind % KINDS == CUT_FILE)
        need(truncate(FILE_NAME, how.place) == 0);
    FILE *file = how.kind % KINDS == SPOIL_SEAL ? fopen(FILE_NAME, "r+b") : NULL;
    if (file)
        need(fseek(file, how.place % 64, SEEK_SET) == 0 && fputc((uint8_t)how.value, file) != EOF && fclose(file) == 0);
}

static void forge(const abut_context *context, const tables *original, const change *changes, size_t count)
{
    const abut_component_type *type = abut_type_find(context, "Hdf5Store")->type;
    const abut_store *functions = type->functions;
    void *store = calloc(1, type->self_size);
    need(store && !functions->create(store, FILE_NAME, 1));
    for (size_t t = 0; t < original->count; t++) {
        table own = original->at[t];
        own.values = malloc(room_of(&own));
        need(own.values);
        memcpy(own.values, original->at[t].values, room_of(&own));
        for (size_t k = 0; k < count; k++)
            if (changes[k].table % original->count == t)
                change_table(&own, &original->at[t].shelf, changes[k]);
        need(own.shelf.rows == 0 ||
             (!functions->add(store, &own.shelf) && !functions->write(store, 0, own.shelf.rows, own.values)));
        free(own.values);
    }
    need(!functions->close(store, true));
    free(store);
    for (size_t k = 0; k < count; k++)
        change_file(changes[k]);
}

abut_scene *forgery_make(const abut_context *context, const uint8_t *bytes, size_t size)
{
    change changes[16];
    const size_t which = size > 0 ? bytes[0] % ABUT_COUNT(resumables) : 0,
                 given = size > 0 ? (size - 1) / sizeof(change) : 0,
                 count = given < ABUT_COUNT(changes) ? given : ABUT_COUNT(changes);
    if (count > 0)
        memcpy(changes, bytes + 1, count * sizeof(change));
    forge(context, original_of(context, which), changes, count);
    return load_scene(context, which);
}

/* Under a `cfl`, a forged speed or force gets up to 100,000 sub-steps. That is no fault, but is slow, and the limit
 * keeps nothing in a checkpoint. So it is switched off. */
bool forgery_resume(abut_scene *scene)
{
    bool going = abut_scene_resume(scene, FILE_NAME, NULL) == ABUT_OK;
    *(double *)abut_field(abut_scene_stage(scene, ABUT_LOOP_ID), "cfl", ABUT_REAL) = 0;
    for (int k = 0; k < STEPS_AFTER && going; k++)
        going = abut_scene_step(scene) == ABUT_OK;
    return going;
}

void forgery_end(void)
{
    for (tables *all = originals; all < originals + ABUT_COUNT(originals); all++)
        while (all->count > 0)
            free(all->at[--all->count].values);
}
