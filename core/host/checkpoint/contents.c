/* Saves and restores what the core carries from step to step: the clock, states, contacts and pair caches. */
#include "host/checkpoint/archive.h"

enum { POINT_WIDTH = 14, CONTACT_WIDTH = 14, RESULT_WIDTH = 17, PAIR_WIDTH = 2, DRIFT_WIDTH = 16, POINTS_WIDTH = 8 };

static void keep_clock(abut_archive *archive)
{
    abut_scene *scene = archive->scene;
    abut_stats *stats = &scene->stats;
    double clock[] = {scene->time, scene->dt};
    abut_keep(archive, "clock", clock, ABUT_COUNT(clock));
    if (!(fabs(clock[0]) <= ABUT_MAX_LENGTH && clock[1] > 0 && clock[1] <= ABUT_MAX_LENGTH))
        archive_check(archive, "its clock makes no sense");
    if (scene->dt_chosen && clock[1] != scene->dt)
        archive_refuse(archive, "this checkpoint was made with dt = %.15g, and the scene has %.15g; give the same",
                       clock[1], scene->dt);
    scene->time = clock[0];
    scene->dt = clock[1];
    abut_keep_integer(archive, "steps", &stats->steps);
    abut_keep_integer(archive, "substeps", &stats->substeps);
    abut_keep_integer(archive, "impacts", &stats->impacts);
    abut_keep_index(archive, "lost", &stats->lost, SIZE_MAX / 16);
    abut_keep_index(archive, "max_contacts", &stats->max_contacts, SIZE_MAX);
    double *const times[] = {&stats->step_seconds,   &stats->collision_seconds, &stats->broad_seconds,
                             &stats->narrow_seconds, &stats->response_seconds,  &stats->solve_seconds};
    double seconds[ABUT_COUNT(times)];
    for (size_t k = 0; k < ABUT_COUNT(times); k++)
        seconds[k] = *times[k];
    abut_keep(archive, "seconds", seconds, ABUT_COUNT(seconds));
    for (size_t k = 0; k < ABUT_COUNT(times); k++)
        *times[k] = seconds[k];
}

static void keep_point(void *data, size_t i, abut_cursor *row)
{
    abut_state *state = data;
    abut_quat no_rotation = abut_quat_identity();
    abut_vec3 no_spin = abut_zero();
    abut_pass_vector(row, &state->x[i]);
    abut_pass_quat(row, state->rigid ? &state->q[i] : &no_rotation);
    abut_pass_vector(row, &state->v[i]);
    abut_pass_vector(row, state->rigid ? &state->v[state->count + i] : &no_spin);
    const bool absent = abut_pass_index(row, abut_state_is_absent(state, i), 2);
    if (absent != abut_state_is_absent(state, i))
        abut_state_set_absent(state, i, absent);
}

static void keep_states(abut_archive *archive)
{
    const abut_scene *scene = archive->scene;
    const abut_states *roots = &scene->mechanics->roots;
    abut_bytes names = {0};
    for (size_t s = 0; s < roots->count; s++) {
        const char *path = abut_path(roots->at[s]->component);
        abut_bytes_put(&names, path, strlen(path));
        abut_bytes_put(&names, "\n", 1);
    }
    abut_bytes_put(&names, "", 1);
    if (strcmp(archive_text(archive, "states/names", names.at), names.at) != 0)
        archive_refuse(archive, "this checkpoint is of another scene: it has other states, or has them in another "
                                "order; give the scene that it was made with");
    abut_free(names.at);
    for (size_t s = 0; s < roots->count; s++) {
        abut_state *state = roots->at[s];
        char name[48];
        snprintf(name, sizeof name, "states/%zu", s);
        abut_keep_points(archive, name, POINT_WIDTH, state, keep_point, state);
        if (!archive->reads || scene->stats.steps == 0)
            continue;
        memset(state->load, 0,
               abut_slots(state) * sizeof *state->load); /* initial loads apply only to the first step */
        state->loaded = false;
    }
    if (archive->reads) {
        mechanics_follow_all(scene->mechanics);
        queries_invalidate(&archive->scene->host->queries);
    }
}

static void pass_elements(const pipeline *stages, abut_contact *contact, abut_cursor *row)
{
    const abut_model **models[] = {&contact->a, &contact->b};
    uint32_t *elements[] = {&contact->i, &contact->j};
    for (size_t side = 0; side < 2; side++) {
        const uint32_t index = abut_pass_index(row, row->reads ? 0 : (*models[side])->index, stages->models.count);
        *models[side] = row->bad ? NULL : stages->models.at[index];
        *elements[side] = abut_pass_index(row, *elements[side], row->bad ? 0 : (*models[side])->count);
    }
}

/* The fields of a contact that results show. */
static void keep_result(void *data, size_t k, abut_cursor *row)
{
    pipeline *stages = data;
    if (row->reads)
        ABUT_PUSH(stages->restored, (abut_contact){0});
    abut_contact *contact = &contacts_reported(stages)->at[k];
    pass_elements(stages, contact, row);
    abut_pass_real(row, &contact->gap);
    abut_vec3 *const vectors[] = {&contact->on_a, &contact->on_b, &contact->normal, &contact->force};
    for (size_t v = 0; v < ABUT_COUNT(vectors); v++)
        abut_pass_vector(row, vectors[v]);
}

/* The fields of a contact that warm-start the next detection and solve. */
static void keep_contact(void *data, size_t k, abut_cursor *row)
{
    pipeline *stages = data;
    if (row->reads)
        ABUT_PUSH(stages->contacts, (abut_contact){0});
    abut_contact *contact = &contacts_with_history(stages)->at[k];
    pass_elements(stages, contact, row);
    abut_pass_bytes(row, &contact->pair, sizeof contact->pair);
    contact->feature = abut_pass_index(row, contact->feature, UINT64_MAX);
    contact->age = abut_pass_index(row, contact->age, UINT64_MAX);
    abut_pass_vector(row, &contact->normal);
    abut_pass_vector(row, &contact->history);
}

static void keep_history(void *data, size_t k, abut_cursor *row)
{
    pipeline *stages = data;
    if (row->reads)
        ABUT_PUSH(stages->histories, (abut_history){0});
    for (size_t n = 0; n < ABUT_HISTORY_VECTORS; n++)
        abut_pass_vector(row, &stages->histories.at[k].vectors[n]);
    for (size_t n = 0; n < ABUT_HISTORY_SCALARS; n++)
        abut_pass_real(row, &stages->histories.at[k].scalars[n]);
}

static void keep_pair(void *data, size_t k, abut_cursor *row)
{
    pipeline *stages = data;
    pair_table *table = &stages->table;
    if (row->reads) {
        ABUT_PUSH(table->entries, (abut_keyed){0});
        ABUT_RESIZE(table->caches, table->entries.count * stages->cache_size);
    }
    abut_pass_bytes(row, &table->entries.at[k].key, sizeof(uint64_t));
    abut_pass_bytes(row, table->caches.at + k * stages->cache_size, stages->cache_size);
}

/* Pair caches only warm-start intersectors, so stored ones of another size are ignored. */
static void keep_collisions(abut_archive *archive)
{
    pipeline *stages = archive->scene->pipeline;
    const size_t width = PAIR_WIDTH + stages->cache_size / sizeof(uint32_t);
    const bool writes = !archive->reads && abut_rank(archive->scene) == 0;
    if (archive->reads) {
        stages->contacts.count = stages->restored.count = stages->table.entries.count = stages->histories.count = 0;
        stages->made_by = REMEMBERING;
    }
    abut_keep_rows(archive, "contacts", CONTACT_WIDTH,
                   writes && stages->keeps_history && stages->made_by != FILLING ? contacts_with_history(stages)->count
                                                                                 : 0,
                   keep_contact, stages);
    abut_keep_rows(archive, "histories", sizeof(abut_history) / sizeof(double), writes ? stages->histories.count : 0,
                   keep_history, stages);
    if (stages->cache_size > 0 && (!archive->reads || abut_kept_width(archive, "pairs") == width))
        abut_keep_rows(archive, "pairs", width, writes ? stages->table.entries.count : 0, keep_pair, stages);
}

/* The drifts that are valid, while they are stored or read. */
typedef struct drift_table {
    pipeline *stages;
    abut_indices proxies;
    size_t contacts; /* the rows of contact points that have passed */
} drift_table;

static void keep_drift(void *data, size_t k, abut_cursor *row)
{
    const drift_table *table = data;
    pipeline *stages = table->stages;
    const uint32_t proxy = abut_pass_index(row, row->reads ? 0 : table->proxies.at[k], stages->proxy_count);
    if (row->bad)
        return;
    if (!stages->drifts)
        drift_allocate(stages);
    drift *known = &stages->drifts[proxy];
    double lengths[] = {(double)known->spread, (double)known->furthest};
    abut_pass_vector(row, &known->x);
    abut_pass_quat(row, &known->q);
    abut_pass_vector(row, &known->shift);
    abut_pass_vector(row, &known->turn);
    abut_pass_real(row, &lengths[0]);
    abut_pass_real(row, &lengths[1]);
    known->spread = (float)abut_clamp(lengths[0], 0, ABUT_MAX_LENGTH);
    known->furthest = (float)abut_clamp(lengths[1], 0, ABUT_MAX_LENGTH);
    known->valid = true;
}

static void keep_points(void *data, size_t k, abut_cursor *row)
{
    drift_table *table = data;
    const contact_list *list = contacts_with_history(table->stages);
    abut_contact *contact = k < list->count ? &list->at[k] : &(abut_contact){0};
    abut_pass_vector(row, &contact->on_a);
    abut_pass_vector(row, &contact->on_b);
    abut_pass_bytes(row, &contact->site, sizeof contact->site);
    table->contacts++;
}

/* Contacts that may be carried over need their points too. Without these tables, all are found anew. */
static void keep_drifts(abut_archive *archive)
{
    pipeline *stages = archive->scene->pipeline;
    drift_table table = {stages};
    if (archive->reads)
        drift_free(stages);
    for (uint32_t k = 0; k < stages->proxy_count && stages->drifts; k++)
        if (stages->drifts[k].valid)
            ABUT_PUSH(table.proxies, k);
    abut_keep_rows(archive, "drifts", DRIFT_WIDTH, table.proxies.count, keep_drift, &table);
    const size_t count = contacts_with_history(stages)->count;
    abut_keep_rows(archive, "contact_points", POINTS_WIDTH, table.proxies.count > 0 ? count : 0, keep_points, &table);
    if (archive->reads && table.contacts != count)
        drift_free(stages);
    abut_free(table.proxies.at);
}

/* Each rank numbers its elements differently, so only a single process keeps the last step's contacts. */
static void keep_results(abut_archive *archive)
{
    pipeline *stages = archive->scene->pipeline;
    const bool wanted = (archive->scene->wanted & ABUT_WANT_CONTACTS) || stages->made_by == REMEMBERING;
    if (!archive->edits && !archive->scene->team)
        abut_keep_rows(archive, "results", RESULT_WIDTH, wanted ? contacts_reported(stages)->count : 0, keep_result,
                       stages);
}

void contents_keep(abut_archive *archive)
{
    rest_wake_all(archive->scene->pipeline);
    keep_clock(archive);
    keep_states(archive);
    keep_collisions(archive);
    if (!archive->scene->team)
        keep_drifts(archive);
    keep_results(archive);
}
