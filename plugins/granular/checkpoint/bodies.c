/* Saves and restores the loop. Neighbour lists are not stored, but rebuilt on reading. If one process wrote and one
 * reads, the bodies take their old order, and the lists get twice the skin: they then hold every pair that can touch
 * until the old ones would have been replaced. So all sums and all later lists are as in an unbroken run. */
#include "../decomp/decomp.h"
#include "../joints.h"

enum { BODY_WIDTH = 15, IMPULSE_WIDTH = 6 };

typedef struct keep_task {
    const grains *dem;
    const body_owner *owner;
    uint32_t *new_places;
    bool *taken; /* for each new place */
} keep_task;

static void keep_body(void *data, size_t i, abut_cursor *row)
{
    const keep_task *task = data;
    body *at = &task->dem->bodies[task->dem->places[task->owner->first + i]];
    lead *ahead = &task->owner->leads[i];
    abut_pass_vector(row, &at->x);
    abut_pass_vector(row, &at->v);
    abut_pass_vector(row, &at->spin);
    for (uint32_t k = 0; k < 3; k++) {
        ahead->linear[k] = abut_pass_float(row, ahead->linear[k]);
        ahead->angular[k] = abut_pass_float(row, ahead->angular[k]);
    }
}

static void keep_impulse(void *data, size_t i, abut_cursor *row)
{
    const keep_task *task = data;
    wrench *impulse = &task->dem->impulses[task->owner->first + i];
    abut_vec3 linear = double4_vec(impulse->linear), angular = double4_vec(impulse->angular);
    abut_pass_vector(row, &linear);
    abut_pass_vector(row, &angular);
    *impulse = (wrench){double4_of(linear), double4_of(angular)};
}

static void keep_place(void *data, size_t i, abut_cursor *row)
{
    const keep_task *task = data;
    const size_t point = task->owner->first + i;
    const uint32_t place = task->new_places[point] = abut_pass_index(row, task->dem->places[point], task->dem->count);
    row->bad |= task->taken[place];
    task->taken[place] = true;
}

static void keep_points(abut_archive *archive, const char *folder, size_t width, abut_row_keeper *keep, keep_task task)
{
    for (size_t k = 0; k < task.dem->owners.count; k++) {
        char name[48];
        snprintf(name, sizeof name, "%s/%zu", folder, k);
        task.owner = &task.dem->owners.at[k];
        abut_keep_points(archive, name, width, task.owner->state, keep, &task);
    }
}

static void keep_bodies(grains *dem, abut_archive *archive)
{
    for (body_owner *owner = dem->owners.at; owner < dem->owners.at + dem->owners.count; owner++)
        owner->leads = owner->leads ? owner->leads : ABUT_NEW(lead, owner->state->count);
    keep_points(archive, "bodies", BODY_WIDTH, keep_body, (keep_task){dem});
    abut_keep(archive, "pace", &dem->max_speed, 1);
    if (!dem->solver->implicit)
        return;
    dem->impulses = dem->impulses ? dem->impulses : ABUT_NEW(wrench, dem->count);
    keep_points(archive, "impulses", IMPULSE_WIDTH, keep_impulse, (keep_task){dem});
}

static void keep_exactly(grains *dem, abut_archive *archive)
{
    const bool reads = abut_archive_reads(archive);
    size_t present = dem->present, lists = dem->lists_since_sort;
    double travel = dem->travel;
    const keep_task task = {dem, NULL, ABUT_SCRATCH(uint32_t, dem->count), ABUT_SCRATCH_ZEROED(bool, dem->count + 1)};
    keep_points(archive, "places", 1, keep_place, task);
    abut_keep_index(archive, "present", &present, (size_t)dem->count + 1);
    abut_keep_index(archive, "lists_since_sort", &lists, UINT32_MAX);
    abut_keep(archive, "travel", &travel, 1);
    skin_keep(dem, archive);
    if (reads) {
        dem->present = dem->seen = (uint32_t)present;
        order_bodies_as(dem, task.new_places);
    }
    checkpoint_keep_contacts(dem, archive);
    if (reads) {
        neighbours_list(dem, 2 * dem->skin, true);
        dem->lists_since_sort = (uint32_t)lists;
        dem->travel = travel;
    }
    neighbours_keep(dem, archive);
}

static void keep_loosely(grains *dem, abut_archive *archive)
{
    skin_keep(dem, archive);
    if (!abut_archive_reads(archive)) {
        checkpoint_keep_contacts(dem, archive);
        return;
    }
    bodies_read(dem);
    if (dem->decomp) {
        decomp_renew(dem);
        grain_index(dem, true);
    }
    checkpoint_keep_contacts(dem, archive);
    order_bodies(dem);
    bodies_show(dem);
    neighbours_list(dem, dem->skin, false);
}

void checkpoint_keep(abut_component *loop, abut_archive *archive)
{
    grains *dem = loop->self;
    stepping_keep(dem, archive);
    if (abut_scene_stats(dem->scene)->steps == 0)
        return;
    if (dem->joints)
        joints_keep(dem, archive);
    double unbegun = !dem->begun; /* no step has been taken since an edit */
    if (abut_archive_reads(archive) ? abut_kept_width(archive, "unbegun") > 0 : !dem->begun)
        abut_keep(archive, "unbegun", &unbegun, 1);
    else
        unbegun = 0;
    if (dem->domain)
        domain_set_shifts(dem);
    if (abut_archive_edits(archive) || unbegun > 0) { /* the bodies start from their states, as in a first step */
        keep_loosely(dem, archive);
        return;
    }
    size_t ranks = abut_ranks(dem->scene);
    abut_keep_index(archive, "ranks", &ranks, SIZE_MAX);
    dem->begun = true;
    keep_bodies(dem, archive);
    (ranks == 1 && !dem->decomp ? keep_exactly : keep_loosely)(dem, archive);
    checkpoint_keep_caches(dem, archive);
    if (dem->decomp)
        grain_index(dem, false);
}
