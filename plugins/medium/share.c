/* Decides how much of a fill each rank holds. */
#include "medium.h"

/* A rank's capacity is a little over its share of all grains, plus ghosts around a cube of those, plus a few. */
#define SLACK 1.2
#define GHOST_LAYERS 16.0
#define EXTRA 2000.0

static size_t count_words(const char *text)
{
    size_t count = 0;
    for (const char *at = text; at && *at; at++)
        count += *at != ' ' && (at == text || at[-1] == ' ');
    return count;
}

static bool lists_grains(const abut_component *component, const abut_attribute *row)
{
    const void *list = (const char *)component->self + row->offset;
    const size_t count = !(row->flags & ABUT_EACH) || row->flags & ABUT_RESULT ? 0
                         : row->value == ABUT_REALS                            ? ((const abut_reals *)list)->count
                         : row->value == ABUT_POINTS                           ? 3 * ((const abut_points *)list)->count
                                                                               : ((const abut_indices *)list)->count;
    return count > count_words(row->initial);
}

/* The reason why the fill's node cannot be distributed over ranks, or NULL if it can. */
static const char *obstacle(const abut_component *fill)
{
    const abut_node *node = fill->node;
    if (node->children.count > 0)
        return "its node has children";
    for (size_t c = 0; c < node->components.count; c++) {
        const abut_component *other = node->components.at[c];
        if (other->type->flags & ABUT_DISPLAY)
            continue;
        if (!(other->type->flags & ABUT_TEAMWORK) || (other->type == fill->type && other != fill))
            return abut_format("%s needs them all", abut_path(other));
        const abut_type_info *info = abut_type_find(abut_scene_context(fill->scene), other->type->name);
        for (size_t k = 0; k < info->attribute_count; k++)
            if (lists_grains(other, &info->attributes[k]))
                return abut_format("%s lists its own %s", abut_path(other), info->attributes[k].name);
    }
    return NULL;
}

static bool takes_poses(const abut_component *state, const abut_component *fill)
{
    const char *link = abut_written(state, "position") ? abut_written(state, "position") : abut_written(state, "src");
    return link && strstr(link, fill->name) && !abut_is_set(state, "size");
}

/* Counts the points below a node. A fill knows its count once it is ready, or is waiting here for the others. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the graph */
static double count_points(const abut_node *node)
{
    double count = 0;
    for (size_t c = 0; c < node->components.count && node->active; c++) {
        abut_component *component = node->components.at[c];
        if (component->type == &fill_type && abut_ready(component))
            count += *(const int32_t *)abut_field(component, "count", ABUT_INTEGER) +
                     *(const int32_t *)abut_field(component, "spare", ABUT_INTEGER);
        abut_layout layout;
        const abut_reals *listed = abut_field(component, "position", ABUT_REALS);
        const char *written = abut_written(component, "position");
        if (abut_implements(component, ABUT_STATE_ID) && listed && written && *written != '@' &&
            abut_layout_written(component, &layout))
            count += (double)listed->count / (double)abut_pose_width(layout);
    }
    for (size_t k = 0; k < node->children.count && node->active; k++)
        count += count_points(node->children.at[k]);
    return count;
}

share share_choose(const abut_component *fill, size_t total, double capacity, double size_ratio)
{
    const abut_scene *scene = fill->scene;
    const share whole = {0, total, total};
    abut_component *state = abut_find(fill->node, ABUT_STATE_ID, ABUT_HERE);
    if (abut_ranks(scene) == 1 || total < abut_ranks(scene) || !state || !takes_poses(state, fill))
        return whole;
    const double mean = count_points(abut_scene_root(scene)) / abut_ranks(scene);
    const double wanted =
        capacity > 0 ? capacity * (double)total : SLACK * mean + GHOST_LAYERS * size_ratio * cbrt(mean * mean) + EXTRA;
    const size_t points = (size_t)abut_clamp(wanted, ceil((double)total / abut_ranks(scene)), (double)total);
    if (points == total)
        return whole;
    const char *why = obstacle(fill);
    if (why) {
        abut_warn(fill, NULL, "each rank holds all %zu grains, since %s; change that, or write room=\"1\"", total, why);
        return whole;
    }
    const share local = {abut_rank_share(scene, total, false), abut_rank_share(scene, total, true), points};
    abut_state_distribute(state, local.from, local.to - local.from, points, total);
    return local;
}
