/* Removes ghost contacts. Where obstacles lie flush, as tiles or unwelded triangles do, each meets a body at its own
 * border too, with a normal that the whole floor does not have. The body would catch on that seam.
 *
 * So the deepest contacts of a body with obstacles each offer a plane. A contact with another normal is a ghost if its
 * obstacle is flush with that plane, and a neighbour hides its point. It gives way to contacts along the plane's
 * normal. Steps, walls, ledges and cracks fail one of the two tests, and keep their contacts. */
#include "collision/obstacles.h"

#include <abut/neighbours.h>

/* The planes that one body tries: enough for the corner of a room. */
enum { MAX_PLANES = 6 };
enum { TASK_HITS = 256 };

/* Points within this fraction of the body's size are merged. */
#define SAME_POINT 1e-5
/* Sines below which two normals are equal, and below which a contact's normal is that of the face it is on. */
#define SAME_NORMAL 1e-7
#define ON_FACE 0.05
/* The slope by which a neighbour must rise to hide a point, as a fraction of the normal's tilt from the floor's. */
#define HIDING_SLOPE 0.3
/* The cosine below which a contact is on the far side of a floor. */
#define FROM_BELOW (-0.1)
/* A body has sunk into a floor by at most this many times its greatest overlap with one piece of it. */
#define MAX_SINKING 8
/* The relative error that an implicit body's gap may have. */
#define SAMPLING_ERROR 0.02
/* A bit that keeps the feature ids of replacements distinct from those of intersectors. */
#define REPLACEMENT 0x40000000U

/* A contact between a body and an obstacle, with the obstacle first. */
typedef struct ground_hit {
    obstacle ground;
    abut_hit hit;   /* a is the obstacle */
    double gap;     /* m */
    uint32_t place; /* index among the contacts: its own, or that of the ghost which it replaces */
    bool is_new, is_ghost;
} ground_hit;

typedef ABUT_ARRAY(ground_hit) ground_hits;

/* One body and its contacts with obstacles. */
typedef struct body_contacts {
    const abut_model *model;
    uint32_t element; /* arbitrary for a mesh */
    bool convex;
    surroundings near;
    ground_hits all; /* grouped by pair of elements; replacements come last */
    size_t given;    /* the count without the replacements */
    double min_gap;  /* m: over the given contacts */
} body_contacts;

static bool is_immovable(const abut_model *model)
{
    return !model->state->root->mass || !model->moving || !model->simulated || model->state->root->scripted;
}

/* Also true of a rigid state with mass, some of whose frames a constraint may fix or drive. */
static bool may_be_obstacle(const abut_model *model)
{
    const abut_state *root = model->state->root;
    return is_immovable(model) || (root->rigid && root->solver.constraints.count > 0);
}

bool abut_model_is_obstacle(const abut_model *model, uint32_t element)
{
    const abut_state *root = model->state->root;
    if (!may_be_obstacle(model) || is_immovable(model))
        return is_immovable(model);
    const uint32_t carrier = abut_model_frame(model, element);
    return carrier != ABUT_NONE && abut_state_is_locked(root, carrier);
}

static bool is_same_direction(abut_vec3 a, abut_vec3 b, double sine)
{
    return abut_dot(a, b) > 0 && abut_square(abut_cross(a, b)) <= sine * sine;
}

static double lowest_gap(const ground_hit *hits, size_t count)
{
    double gap = INFINITY;
    for (const ground_hit *point = hits; point < hits + count; point++)
        gap = point->is_ghost ? gap : abut_min(gap, point->gap);
    return gap;
}

/* Adds a contact that replaces a ghost, unless the body has it already. */
static void add_hit(body_contacts *body, ground_hit ghost, abut_hit hit)
{
    const double same = SAME_POINT * body->model->typical_size;
    for (const ground_hit *other = body->all.at; other < body->all.at + body->all.count; other++)
        if (!other->is_ghost && abut_square(abut_sub(other->hit.on_b, hit.on_b)) <= same * same &&
            other->gap <= abut_hit_gap(&hit) + SAME_POINT * same &&
            is_same_direction(other->hit.normal, hit.normal, SAME_NORMAL))
            return;
    hit.feature |= REPLACEMENT;
    ABUT_PUSH(body->all, (ground_hit){ghost.ground, hit, abut_hit_gap(&hit), ghost.place, .is_new = true});
}

/* Adds the contact of a point of the body with the floor, if it is over the ghost's obstacle. A point that has sunk
 * counts wherever the floor covers it, since the element above it may be too far away to make a contact. */
static void add_point(body_contacts *body, const floor_plane *floor, ground_hit ghost, abut_vec3 point, uint32_t id)
{
    const abut_vec3 foot = floor_foot(floor, point);
    if (ghost.gap < 0 ? surroundings_contain(&body->near, floor, foot)
                      : floor_height(floor, point) >= 0 && obstacle_contains(ghost.ground, floor, foot))
        add_hit(body, ghost, (abut_hit){foot, point, floor->normal, id, 0});
}

/* Adds a convex body's clipped points over a convex obstacle, up to a gap of `reach`, and its lowest point. */
static void replace_by_clipping(body_contacts *body, const floor_plane *floor, ground_hit ghost, double reach)
{
    const abut_vec3 origin = abut_model_point(body->model, body->element, 0);
    const abut_convex ground = abut_convex_make(ghost.ground.model, ghost.ground.element, origin),
                      solid = abut_convex_make(body->model, body->element, origin);
    abut_hit hits[ABUT_MANIFOLD_POINTS];
    const size_t count = abut_convex_clip(&ground, &solid, floor->normal, hits);
    for (const abut_hit *raw = hits; raw < hits + count; raw++) {
        const abut_hit hit = {abut_add(origin, raw->on_a), abut_add(origin, raw->on_b), raw->normal, raw->feature, 0};
        if (abut_hit_gap(&hit) <= reach && fabs(floor_height(floor, hit.on_a)) <= 2 * floor->tolerance)
            add_hit(body, ghost, hit);
    }

    const abut_vec3 down = abut_neg(floor->normal);
    const abut_vec3 lowest = abut_add(origin, abut_madd(abut_convex_support(&solid, down), solid.radius, down));
    if (floor_height(floor, lowest) < lowest_gap(body->all.at, body->all.count) - SAME_POINT * floor->tolerance)
        add_point(body, floor, ghost, lowest, 0);
}

/* A plane that runs between two obstacles is covered, and so is no floor. */
static bool may_be_ghost(const body_contacts *body, const floor_plane *floor, const ground_hit *point)
{
    const abut_vec3 normal = point->hit.normal;
    const abut_vec3 above =
        abut_madd(floor_foot(floor, point->hit.on_a), FLOOR_PROBE * floor->tolerance, floor->normal);
    return !point->is_ghost &&
           (point->gap >= 0 ||
            floor_height(floor, point->hit.on_a) >= MAX_SINKING * body->min_gap - 2 * floor->tolerance) &&
           !is_same_direction(normal, floor->normal, SAME_NORMAL) &&
           (abut_dot(normal, floor->normal) > FROM_BELOW || (body->convex && body->min_gap < 0)) &&
           obstacle_is_flush(point->ground, floor, point->hit.on_a, normal) &&
           !surroundings_contain(&body->near, floor, above);
}

/* A convex obstacle's closest point to the body. A manifold may lack it, if a neighbour has reported it. */
static abut_vec3 nearest_on_ground(const body_contacts *body, const floor_plane *floor, const ground_hit *deepest)
{
    const abut_vec3 origin = deepest->hit.on_a, normal = deepest->hit.normal;
    const abut_convex ground = abut_convex_make(deepest->ground.model, deepest->ground.element, origin),
                      solid = abut_convex_make(body->model, body->element, origin);
    abut_separation apart;
    if (abut_dot(abut_convex_support(&ground, normal), normal) + ground.radius <= SAME_POINT * floor->tolerance ||
        !abut_convex_separate(&ground, &solid, INFINITY, &apart))
        return origin;
    return abut_add(origin, abut_madd(apart.on_a, ground.radius, apart.normal));
}

/* Two convex elements have one manifold, which is kept or replaced as a whole according to its deepest point. */
static void check_manifold(body_contacts *body, const floor_plane *floor, size_t begin, size_t end)
{
    ground_hit *all = body->all.at;
    size_t deepest = begin;
    for (size_t k = begin; k < end; k++)
        deepest = all[k].gap < all[deepest].gap ? k : deepest;
    const ground_hit point = all[deepest];
    if (!may_be_ghost(body, floor, &point) ||
        !surroundings_hide(&body->near, point.ground, floor, floor_foot(floor, nearest_on_ground(body, floor, &point)),
                           point.hit.normal, SAME_NORMAL))
        return;
    /* The pair's own reach is not known here, but is no less than any gap that has been reported. */
    const abut_method *method = body->near.stages->method->self;
    double reach = method->alarm + body->model->skin + all[begin].ground.model->skin;
    for (size_t k = 0; k < body->given; k++)
        reach = abut_max(reach, all[k].gap);
    for (size_t k = begin; k < end; k++)
        all[k].is_ghost = true;
    replace_by_clipping(body, floor, point, reach + floor->tolerance);
}

/* With a concave element each contact is tested alone, and need not be the closest of its manifold. It is a ghost if
 * the floor continues where its normal leans, or, at a rim, if a neighbour clearly hides it. */
static void check_point(body_contacts *body, const floor_plane *floor, size_t k)
{
    const ground_hit point = body->all.at[k];
    if (!may_be_ghost(body, floor, &point))
        return;
    const abut_vec3 foot = floor_foot(floor, point.hit.on_a), normal = point.hit.normal;
    const double slope = HIDING_SLOPE * abut_length(abut_across(normal, floor->normal));
    if (!surroundings_contain(&body->near, floor, floor_beside(floor, foot, normal)) &&
        !surroundings_hide(&body->near, point.ground, floor, foot, normal, slope))
        return;
    body->all.at[k].is_ghost = true;
    add_point(body, floor, point, point.hit.on_b, point.hit.feature);
}

static void check_plane(body_contacts *body, const floor_plane *floor)
{
    for (size_t begin = 0, end = 1; begin < body->given; begin = end++) {
        const obstacle ground = body->all.at[begin].ground;
        if (!body->convex || !ground.model->shape->support) {
            check_point(body, floor, begin);
            continue;
        }
        while (end < body->given && is_same_obstacle(body->all.at[end].ground, ground))
            end++;
        check_manifold(body, floor, begin, end);
    }
}

/* The deepest contact that is no ghost, and whose normal has not been tried; or NULL. */
static const ground_hit *next_seed(const body_contacts *body, const abut_vec3 *tried, size_t count)
{
    const ground_hit *best = NULL;
    for (const ground_hit *point = body->all.at; point < body->all.at + body->given; point++) {
        bool fresh = !point->is_ghost && (!best || point->gap < best->gap);
        for (size_t k = 0; k < count && fresh; k++)
            fresh = !is_same_direction(point->hit.normal, tried[k], SAME_NORMAL);
        best = fresh ? point : best;
    }
    return best;
}

static abut_vec3 centre_of(const body_contacts *body)
{
    const abut_model *model = body->model;
    if (!model->shape->mesh)
        return abut_model_point(model, body->element, 0);
    const float *low = model->bounds.low, *high = model->bounds.high;
    return abut_lerp(abut_vec((double)low[0], (double)low[1], (double)low[2]),
                     abut_vec((double)high[0], (double)high[1], (double)high[2]), 0.5);
}

/* A corner that has sunk in at a seam may have no contact along the floor's normal. So the faces of its obstacle that
 * have the body's centre in front are tried too. A triangle has two sides, and the contact must agree about them. */
static void check_faces(body_contacts *body, const ground_hit *seed, floor_plane tangent)
{
    const bool on_mesh = seed->ground.model->shape->mesh;
    const abut_mat3 axes = abut_convex_make(seed->ground.model, seed->ground.element, abut_zero()).axes;
    const abut_vec3 centre = centre_of(body), to_body = abut_sub(centre, tangent.point);
    const abut_vec3 directions[] = {to_body, axes.x, axes.y, axes.z};
    for (size_t k = 0; k < (on_mesh ? 1 : ABUT_COUNT(directions)); k++) {
        floor_plane face = tangent;
        const abut_vec3 direction = abut_dot(directions[k], to_body) < 0 ? abut_neg(directions[k]) : directions[k];
        if (obstacle_face(seed->ground, direction, &face) && floor_height(&face, centre) > 0 &&
            (!on_mesh || abut_dot(face.normal, tangent.normal) > FROM_BELOW))
            check_plane(body, &face);
    }
}

static void check_seed(body_contacts *body, ground_hit seed)
{
    const floor_plane tangent = {seed.hit.on_a, seed.hit.normal, floor_tolerance(body->model, seed.hit.on_a)};
    floor_plane face = tangent;
    const bool on_face =
        obstacle_face(seed.ground, tangent.normal, &face) && is_same_direction(face.normal, tangent.normal, ON_FACE);
    if (on_face)
        check_plane(body, &face);
    if (seed.gap < 0)
        check_faces(body, &seed, tangent);
    if (!on_face || !is_same_direction(face.normal, tangent.normal, SAME_NORMAL))
        check_plane(body, &tangent);
}

/* Marks and replaces the body's ghosts. Returns false if there are none, or if the body would lose its minimum gap or
 * its overlap by the change. */
static bool find_ghosts(body_contacts *body)
{
    const double before = body->min_gap = lowest_gap(body->all.at, body->given);
    abut_vec3 tried[MAX_PLANES];
    for (size_t k = 0; k < MAX_PLANES; k++) {
        const ground_hit *seed = next_seed(body, tried, k);
        if (!seed)
            break;
        tried[k] = seed->hit.normal;
        check_seed(body, *seed);
    }
    bool any = false;
    for (size_t k = 0; k < body->given; k++)
        any |= body->all.at[k].is_ghost;
    const double tolerance = FLUSH * body->model->typical_size;
    const double after = lowest_gap(body->all.at, body->all.count);
    return any && (before < -tolerance
                       ? after < 0
                       : after <= before + tolerance + (body->model->shape->nodes ? SAMPLING_ERROR * fabs(before) : 0));
}

/* An upper bound on the contacts with obstacles; 0 if all the obstacles are half-spaces, which have no seams. */
static size_t count_ground_hits(const pipeline *stages)
{
    size_t count = 0;
    bool has_seams = false;
    for (const abut_touch *touch = stages->touches.at; touch < stages->touches.at + stages->touches.count; touch++) {
        if (!may_be_obstacle(touch->a) && !may_be_obstacle(touch->b))
            continue;
        count += touch->count;
        has_seams |= !touch->a->outwards && !touch->b->outwards;
    }
    return has_seams ? count : 0;
}

/* Lists the new contacts with obstacles by body, in scratch memory. The key is the body's proxy, `first` the contact's
 * index, and `second` is set if the obstacle is b. */
static keyed_list list_ground_hits(const pipeline *stages)
{
    const size_t capacity = count_ground_hits(stages);
    if (capacity == 0)
        return (keyed_list){0};
    keyed_list found = {ABUT_SCRATCH(abut_keyed, capacity), 0, capacity};
    for (const abut_touch *touch = stages->touches.at; touch < stages->touches.at + stages->touches.count; touch++) {
        if (!may_be_obstacle(touch->a) && !may_be_obstacle(touch->b))
            continue;
        const model_run run = model_run_of(stages, touch->a, touch->b);
        for (const abut_contact *contact = touch->contacts; contact < touch->contacts + touch->count; contact++) {
            if (pair_is_carried(stages, &run, abut_model_proxy(touch->a, contact->i),
                                abut_model_proxy(touch->b, contact->j)))
                continue;
            const bool on_b = abut_model_is_obstacle(contact->b, contact->j);
            if (on_b == abut_model_is_obstacle(contact->a, contact->i))
                continue;
            const uint32_t proxy = abut_model_proxy(on_b ? contact->a : contact->b, on_b ? contact->i : contact->j);
            found.at[found.count++] = (abut_keyed){proxy, (uint32_t)(contact - stages->contacts.at), on_b};
        }
    }
    if (found.count > 1)
        abut_sort(found.at, found.count);
    return found;
}

static ground_hit ground_hit_of(const abut_contact *contacts, const abut_keyed *entry)
{
    const abut_contact *contact = &contacts[entry->first];
    if (entry->second)
        return (ground_hit){{contact->b, contact->j},
                            {contact->on_b, contact->on_a, abut_neg(contact->normal), contact->feature, 0},
                            contact->gap,
                            entry->first};
    return (ground_hit){{contact->a, contact->i},
                        {contact->on_a, contact->on_b, contact->normal, contact->feature, 0},
                        contact->gap,
                        entry->first};
}

/* Most bodies touch one obstacle, or several along one normal. */
static bool may_have_ghosts(const abut_contact *contacts, const abut_keyed *entries, size_t count)
{
    const ground_hit first = ground_hit_of(contacts, entries);
    bool several = first.ground.model->shape->mesh, leaning = false;
    for (size_t k = 1; k < count; k++) {
        const ground_hit other = ground_hit_of(contacts, &entries[k]);
        several |= !is_same_obstacle(other.ground, first.ground);
        leaning |= !is_same_direction(other.hit.normal, first.hit.normal, SAME_NORMAL);
    }
    return several && leaning;
}

static void load_body(body_contacts *body, const abut_contact *contacts, const abut_keyed *entries, size_t count)
{
    const abut_contact *first = &contacts[entries->first];
    body->model = entries->second ? first->a : first->b;
    body->element = entries->second ? first->i : first->j;
    body->convex = body->model->shape->support && !body->model->shape->mesh;
    body->near.at = ABUT_SCRATCH(obstacle, count);
    body->near.count = body->all.count = 0;
    body->given = count;
    for (size_t k = 0; k < count; k++) {
        const ground_hit point = ground_hit_of(contacts, &entries[k]);
        ABUT_PUSH(body->all, point);
        surroundings_add(&body->near, point.ground);
    }
}

static abut_contact contact_of(const abut_contact *contacts, const ground_hit *point)
{
    abut_contact contact = contacts[point->place];
    const bool on_a = abut_model_is_obstacle(contact.a, contact.i);
    contact.on_a = on_a ? point->hit.on_a : point->hit.on_b;
    contact.on_b = on_a ? point->hit.on_b : point->hit.on_a;
    contact.normal = on_a ? point->hit.normal : abut_neg(point->hit.normal);
    contact.gap = point->gap;
    contact.feature = point->hit.feature;
    contact.site = 0;
    return contact;
}

/* Replacements take the places of their ghosts, so the contacts stay in order. */
static void apply_changes(pipeline *stages, const ground_hits *changes)
{
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, changes->count);
    for (uint32_t k = 0; k < changes->count; k++)
        order[k] = (abut_keyed){changes->at[k].place, k};
    abut_sort(order, changes->count);
    const size_t first = order[0].key, end = order[changes->count - 1].key + 1, after = stages->contacts.count - end;
    abut_contact *changed = ABUT_SCRATCH(abut_contact, end - first + changes->count);
    size_t count = 0;
    for (size_t place = first, next = 0; place < end; place++) {
        if (order[next].key != place)
            changed[count++] = stages->contacts.at[place];
        for (; next < changes->count && order[next].key == place; next++)
            if (changes->at[order[next].first].is_new) {
                changed[count] = contact_of(stages->contacts.at, &changes->at[order[next].first]);
                contacts_restore_history(stages, &changed[count++]);
            }
    }
    ABUT_RESIZE(stages->contacts, first + count + after);
    memmove(stages->contacts.at + first + count, stages->contacts.at + end, after * sizeof *changed);
    memcpy(stages->contacts.at + first, changed, count * sizeof *changed);
}

typedef struct ghost_job {
    const pipeline *stages;
    keyed_list entries;
    ground_hits *changes; /* for each task */
} ghost_job;

/* Takes the bodies whose entries start in a range. */
static void find_changes(void *data, size_t from, size_t to)
{
    const ghost_job *job = data;
    const abut_contact *contacts = job->stages->contacts.at;
    const abut_keyed *entries = job->entries.at;
    ground_hits changes = {0};
    body_contacts body = {.near.stages = job->stages};
    for (size_t begin = from, end = from + 1; begin < to; begin = end++) {
        while (end < job->entries.count && entries[end].key == entries[begin].key)
            end++;
        if ((begin > 0 && entries[begin - 1].key == entries[begin].key) ||
            !may_have_ghosts(contacts, entries + begin, end - begin))
            continue;
        load_body(&body, contacts, entries + begin, end - begin);
        if (!find_ghosts(&body))
            continue;
        for (const ground_hit *point = body.all.at; point < body.all.at + body.all.count; point++)
            if (point->is_ghost || point->is_new)
                ABUT_PUSH(changes, *point);
    }
    abut_free(body.all.at);
    job->changes[from / TASK_HITS] = changes;
}

bool ghosts_remove(pipeline *stages)
{
    if (!(stages->method->type->flags & ABUT_TRUE_GAPS))
        return false;
    const size_t mark = abut_scratch_mark();
    ghost_job job = {stages, list_ground_hits(stages)};
    const size_t tasks = (job.entries.count + TASK_HITS - 1) / TASK_HITS;
    job.changes = ABUT_SCRATCH(ground_hits, tasks);
    abut_parallel_for(job.entries.count, TASK_HITS, find_changes, &job);
    ground_hits changes = {0};
    for (size_t t = 0; t < tasks; t++) {
        for (size_t k = 0; k < job.changes[t].count; k++)
            ABUT_PUSH(changes, job.changes[t].at[k]);
        abut_free(job.changes[t].at);
    }
    const bool changed = changes.count > 0;
    if (changed)
        apply_changes(stages, &changes);
    abut_free(changes.at);
    abut_scratch_release(mark);
    return changed;
}

abut_contact *ghosts_replace(const pipeline *stages, const abut_contact *contacts, size_t *count)
{
    abut_keyed *entries = ABUT_SCRATCH(abut_keyed, *count);
    for (uint32_t k = 0; k < *count; k++)
        entries[k] = (abut_keyed){0, k, abut_model_is_obstacle(contacts[k].b, contacts[k].j)};
    body_contacts body = {.near.stages = stages};
    bool changed = false;
    if (*count > 0 && may_have_ghosts(contacts, entries, *count)) {
        load_body(&body, contacts, entries, *count);
        changed = find_ghosts(&body);
    }
    const size_t total = changed ? body.all.count : *count;
    abut_contact *kept = ABUT_SCRATCH(abut_contact, total);
    *count = 0;
    for (size_t k = 0; k < total; k++)
        if (!changed || !body.all.at[k].is_ghost)
            kept[(*count)++] = changed && body.all.at[k].is_new ? contact_of(contacts, &body.all.at[k]) : contacts[k];
    abut_free(body.all.at);
    return kept;
}
