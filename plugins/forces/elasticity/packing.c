/* Greedy colouring of chunks of elements, and the loops over them. */
#include "packing.h"

enum {
    CHUNK_BLOCKS = 1536,    /* stiffness blocks in one lane of a chunk: a measure of its cost */
    MIN_CHUNKS = 12,        /* a mesh with fewer is evaluated serially */
    MAX_COLOURS = 64,       /* bits in a colour mask. The last colour takes the overflow, and runs serially */
    CHUNKS_PER_COLOUR = 3,  /* with fewer, the elements are sorted spatially and coloured again */
    MORTON_CELLS = 1 << 20, /* along the longest side of the mesh */
};

static const uint32_t *corners_at(const packing *packed, size_t slot)
{
    return packed->cells.corners + (size_t)packed->elements.at[slot] * abut_corners(packed->cells.kind);
}

static size_t chunk_count_of(const packing *packed)
{
    return (packed->pack_count + packed->chunk_size - 1) / packed->chunk_size;
}

/* The index in `elements` of a chunk's first element, clamped to their count. */
static size_t chunk_start(const packing *packed, size_t chunk)
{
    const size_t slot = 4 * packed->chunk_size * chunk;
    return slot < packed->elements.count ? slot : packed->elements.count;
}

/* Gives each chunk the lowest colour that none of its points has met yet, and returns how many colours there are. */
static size_t colour_chunks(const packing *packed, size_t point_count, uint32_t *colours)
{
    const uint32_t corner_count = abut_corners(packed->cells.kind);
    uint64_t *colours_at = ABUT_SCRATCH_ZEROED(uint64_t, point_count);
    size_t colour_count = 0;
    for (size_t chunk = 0; chunk < chunk_count_of(packed); chunk++) {
        const size_t begin = chunk_start(packed, chunk), end = chunk_start(packed, chunk + 1);
        uint64_t taken = 0;
        for (size_t slot = begin; slot < end; slot++)
            for (uint32_t k = 0; k < corner_count; k++)
                taken |= colours_at[corners_at(packed, slot)[k]];
        uint32_t colour = 0;
        while (colour < MAX_COLOURS - 1 && (taken >> colour & 1U))
            colour++;
        for (size_t slot = begin; slot < end; slot++)
            for (uint32_t k = 0; k < corner_count; k++)
                colours_at[corners_at(packed, slot)[k]] |= (uint64_t)1 << colour;
        colours[chunk] = colour;
        colour_count = colour < colour_count ? colour_count : colour + 1;
    }
    return colour_count;
}

/* Orders the elements by where their first corners lie along Morton's curve. */
static void sort_in_space(packing *packed, size_t point_count, const abut_vec3 *x)
{
    abut_vec3 low = x[0], high = x[0];
    for (size_t i = 1; i < point_count; i++) {
        low = abut_vec_min(low, x[i]);
        high = abut_vec_max(high, x[i]);
    }
    const double extent = abut_max_coordinate(abut_sub(high, low));
    abut_keyed *keys = ABUT_SCRATCH_ZEROED(abut_keyed, packed->elements.count);
    for (size_t slot = 0; slot < packed->elements.count; slot++) {
        const abut_vec3 offset = abut_sub(x[corners_at(packed, slot)[0]], low);
        keys[slot].first = packed->elements.at[slot];
        for (uint32_t axis = 0; axis < 3 && extent > 0; axis++)
            keys[slot].key |= abut_morton((uint32_t)(abut_along(offset, axis) / extent * MORTON_CELLS), axis);
    }
    abut_sort(keys, packed->elements.count);
    for (size_t slot = 0; slot < packed->elements.count; slot++)
        packed->elements.at[slot] = keys[slot].first;
}

/* The chunks in their own order, except that each is brought forward ahead of those of later colours that it touches.
 * So every point still meets its chunks in the order of their colours. */
static uint32_t *order_for_one_worker(const packing *packed, size_t point_count)
{
    const uint32_t corner_count = abut_corners(packed->cells.kind);
    const size_t chunk_count = chunk_count_of(packed);
    uint32_t *deadline_at = ABUT_SCRATCH(uint32_t, point_count), *order = ABUT_NEW(uint32_t, chunk_count);
    memset(deadline_at, 0xff, point_count * sizeof *deadline_at);
    abut_keyed *keys = ABUT_SCRATCH(abut_keyed, chunk_count);
    for (size_t rank = chunk_count; rank-- > 0;) {
        const uint32_t chunk = packed->chunks.members[rank];
        const size_t begin = chunk_start(packed, chunk), end = chunk_start(packed, chunk + 1);
        uint32_t deadline = chunk;
        for (size_t slot = begin; slot < end; slot++)
            for (uint32_t k = 0; k < corner_count; k++) {
                const uint32_t at_point = deadline_at[corners_at(packed, slot)[k]];
                deadline = at_point < deadline ? at_point : deadline;
            }
        for (size_t slot = begin; slot < end; slot++)
            for (uint32_t k = 0; k < corner_count; k++)
                deadline_at[corners_at(packed, slot)[k]] = deadline;
        keys[rank] = (abut_keyed){.key = deadline, .first = chunk};
    }
    abut_sort(keys, chunk_count);
    for (size_t rank = 0; rank < chunk_count; rank++)
        order[rank] = keys[rank].first;
    return order;
}

packing packing_make(abut_cells cells, abut_indices elements, size_t point_count, const abut_vec3 *x)
{
    const uint32_t corner_count = abut_corners(cells.kind);
    packing packed = {.cells = cells,
                      .elements = elements,
                      .pack_count = (elements.count + 3) / 4,
                      .chunk_size = CHUNK_BLOCKS / (corner_count * (corner_count - 1) / 2)};
    const size_t chunk_count = chunk_count_of(&packed);
    if (chunk_count < MIN_CHUNKS)
        return packed;

    uint32_t *colours = ABUT_SCRATCH(uint32_t, chunk_count);
    packed.colour_count = colour_chunks(&packed, point_count, colours);
    if (x && (packed.colour_count == MAX_COLOURS || packed.colour_count * CHUNKS_PER_COLOUR > chunk_count)) {
        sort_in_space(&packed, point_count, x);
        packed.colour_count = colour_chunks(&packed, point_count, colours);
    }
    const abut_buckets chunks = abut_buckets_make(colours, chunk_count, packed.colour_count);
    packed.chunks = (abut_buckets){abut_copy(chunks.start, packed.colour_count + 1, sizeof(uint32_t)),
                                   abut_copy(chunks.members, chunk_count, sizeof(uint32_t))};
    packed.serial_order = order_for_one_worker(&packed, point_count);
    return packed;
}

typedef struct chunk_loop {
    const packing *packed;
    const uint32_t *chunks;
    abut_task *task;
    void *data;
} chunk_loop;

static void run_chunks(void *data, size_t begin, size_t end)
{
    const chunk_loop *loop = data;
    const size_t size = loop->packed->chunk_size, pack_count = loop->packed->pack_count;
    for (size_t k = begin; k < end; k++) {
        const size_t first = loop->chunks[k] * size;
        loop->task(loop->data, first, first + size < pack_count ? first + size : pack_count);
    }
}

void packing_for_each(const packing *packed, abut_task *task, void *data)
{
    if (packed->colour_count == 0) {
        task(data, 0, packed->pack_count);
        return;
    }
    if (abut_workers() == 1) {
        run_chunks(&(chunk_loop){packed, packed->serial_order, task, data}, 0, chunk_count_of(packed));
        return;
    }
    for (size_t colour = 0; colour < packed->colour_count; colour++) {
        const size_t first = packed->chunks.start[colour], count = packed->chunks.start[colour + 1] - first;
        chunk_loop loop = {packed, packed->chunks.members + first, task, data};
        abut_parallel_for(count, colour == MAX_COLOURS - 1 ? count : 1, run_chunks, &loop);
    }
}

typedef struct stress_loop {
    const packing *packed;
    pack_stress *stress_of;
    const void *field;
    abut_mat3 *cauchy;
} stress_loop;

static void store_stresses(void *data, size_t begin, size_t end)
{
    const stress_loop *loop = data;
    for (size_t pack = begin; pack < end; pack++) {
        abut_mat3 cauchy[4];
        loop->stress_of(loop->field, pack, cauchy);
        for (uint32_t lane = 0; lane < 4 && !packing_is_padding(loop->packed, pack, lane); lane++)
            loop->cauchy[packing_element(loop->packed, pack, lane)] = cauchy[lane];
    }
}

abut_cells packing_stress(const packing *packed, pack_stress *stress_of, const void *field, abut_mat3 *cauchy)
{
    if (cauchy) {
        memset(cauchy, 0, packed->cells.count * sizeof *cauchy);
        abut_parallel_for(packed->pack_count, packed->chunk_size, store_stresses,
                          &(stress_loop){packed, stress_of, field, cauchy});
    }
    return packed->cells;
}
