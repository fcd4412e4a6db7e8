/* The loop in a checkpoint. Its lists are not stored, but made again on reading. If one process wrote it and one reads
 * it, the bodies take their old order, and the lists get twice the skin: they then hold every pair that can touch until
 * the old ones would have been replaced. So all sums and all later lists are as in an unbroken run. */
#include "../spread/spread.h"

enum { BODY_WIDTH = 15, IMPULSE_WIDTH = 6 };

typedef struct keeping {
    const grains *all;
    const owner *own;
    uint32_t *new_places;
    bool *taken; /* for each of those */
} keeping;

static void keep_body(void *data, size_t i, abut_cursor *row)
{
    const keeping *work = data;
    body *own = &work->all->bodies[work->all->places[work->own->first + i]];
    lead *ahead = &work->own->leads[i];
    abut_pass_vector(row, &own->x);
    abut_pass_vector(row, &own->v);
    abut_pass_vector(row, &own->spin);
    for (uint32_t k = 0; k < 3; k++) {
        ahead->linear[k] = abut_pass_float(row, ahead->linear[k]);
        ahead->angular[k] = abut_pass_float(row, ahead->angular[k]);
    }
}

static void keep_impulse(void *data, size_t i, abut_cursor *row)
{
    const keeping *work = data;
    wrench *own = &work->all->impulses[work->own->first + i];
    abut_vec3 linear = double4_vec(own->linear), angular = double4_vec(own->angular);
    abut_pass_vector(row, &linear);
    abut_pass_vector(row, &angular);
    *own = (wrench){double4_of(linear), double4_of(angular)};
}

static void keep_place(void *data, size_t i, abut_cursor *row)
{
    const keeping *work = data;
    const size_t point = work->own->first + i;
    const uint32_t place = work->new_places[point] = abut_pass_index(row, work->all->places[point], work->all->count);
    row->bad |= work->taken[place];
    work->taken[place] = true;
}

static void keep_for_each_point(abut_archive *archive, const char *folder, size_t width, abut_row_keeper *keep,
                                keeping work)
{
    for (size_t k = 0; k < work.all->owners.count; k++) {
        char name[48];
        snprintf(name, sizeof name, "%s/%zu", folder, k);
        work.own = &work.all->owners.at[k];
        abut_keep_points(archive, name, width, work.own->state, keep, &work);
    }
}

static void keep_bodies(grains *all, abut_archive *archive)
{
    for (owner *own = all->owners.at; own < all->owners.at + all->owners.count; own++)
        own->leads = own->leads ? own->leads : ABUT_NEW(lead, own->state->count);
    keep_for_each_point(archive, "bodies", BODY_WIDTH, keep_body, (keeping){all});
    abut_keep(archive, "pace", &all->pace, 1);
    if (!all->solver->implicit)
        return;
    all->impulses = all->impulses ? all->impulses : ABUT_NEW(wrench, all->count);
    keep_for_each_point(archive, "impulses", IMPULSE_WIDTH, keep_impulse, (keeping){all});
}

static void keep_exactly(grains *all, abut_archive *archive)
{
    const bool reads = abut_archive_reads(archive);
    size_t present = all->present, lists = all->lists_since_sort;
    double travel = all->travel;
    const keeping work = {all, NULL, ABUT_SCRATCH(uint32_t, all->count), ABUT_SCRATCH_ZEROED(bool, all->count + 1)};
    keep_for_each_point(archive, "places", 1, keep_place, work);
    abut_keep_index(archive, "present", &present, (size_t)all->count + 1);
    abut_keep_index(archive, "lists_since_sort", &lists, UINT32_MAX);
    abut_keep(archive, "travel", &travel, 1);
    checkpoint_keep_contacts(all, archive);
    if (reads) {
        all->present = all->seen = (uint32_t)present;
        order_bodies_as(all, work.new_places);
        neighbours_list(all, 2 * all->skin);
        all->lists_since_sort = (uint32_t)lists;
        all->travel = travel;
    }
    neighbours_keep(all, archive);
}

static void keep_loosely(grains *all, abut_archive *archive)
{
    if (!abut_archive_reads(archive)) {
        checkpoint_keep_contacts(all, archive);
        return;
    }
    bodies_read(all);
    if (all->spread) {
        spread_renew(all);
        parcel_index(all, true);
    }
    checkpoint_keep_contacts(all, archive);
    order_bodies(all);
    bodies_show(all);
    neighbours_list(all, all->skin);
}

void checkpoint_keep(abut_component *loop, abut_archive *archive)
{
    grains *all = loop->self;
    stepping_keep(all, archive);
    if (abut_scene_stats(all->scene)->steps == 0)
        return;
    double unbegun = !all->begun; /* no step has been taken since an edit */
    if (abut_archive_reads(archive) ? abut_kept_width(archive, "unbegun") > 0 : !all->begun)
        abut_keep(archive, "unbegun", &unbegun, 1);
    else
        unbegun = 0;
    if (abut_archive_edits(archive) || unbegun > 0) { /* the bodies start from their states, as in a first step */
        if (all->domain)
            domain_set_shifts(all);
        keep_loosely(all, archive);
        return;
    }
    size_t ranks = abut_ranks(all->scene);
    abut_keep_index(archive, "ranks", &ranks, SIZE_MAX);
    all->begun = true;
    if (all->domain)
        domain_set_shifts(all);
    keep_bodies(all, archive);
    (ranks == 1 && !all->spread ? keep_exactly : keep_loosely)(all, archive);
    checkpoint_keep_caches(all, archive);
    if (all->spread)
        parcel_index(all, false);
}
