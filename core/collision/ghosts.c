/* Removes ghost contacts. Where obstacles lie flush, as tiles or unwelded triangles do, each meets a body at its own
 * border too, with a normal that the whole floor does not have. The body would catch on that seam.
 *
 * So the deepest contacts of a body with obstacles each offer a plane. A contact with another normal is a ghost if its
 * obstacle is flush with that plane, and a neighbour hides its point. It gives way to contacts along the plane's
 * normal. Steps, walls, ledges and cracks fail one of the two tests, and keep their contacts. */
#include "collision/obstacles.h"

#include <abut/convex.h>
#include <abut/neighbours.h>

/* The planes that one body tries: enough for the corner of a room. */
enum { MAX_PLANES = 6 };

/* A part of the body's size: two points that are one. */
#define SAME_POINT 1e-5
/* Sines: two normals that are one, and a contact's normal that stands for the face which it is on. */
#define SAME_NORMAL 1e-7
#define ON_FACE 0.05
/* A part of a normal's lean from the floor's. */
#define CLEARLY 0.3
/* The cosine below which a contact is on the far side of a floor. */
#define FROM_BELOW (-0.1)
/* A body has sunk into a floor by at most this many times its greatest overlap with one piece of it. */
#define SUNK 8
/* The part by which an implicit body's gap may be in error. */
#define SAMPLED 0.02
/* Keeps the features of replacements apart from those of intersectors. */
#define REPLACEMENT 0x40000000U

/* A contact of a body with an obstacle, as the obstacle sees it. */
typedef struct footing {
    obstacle ground;
    abut_hit hit;   /* a is the obstacle */
    double gap;     /* m */
    uint32_t place; /* among the contacts: its own, or that of the ghost which it replaces */
    bool is_new, is_ghost;
} footing;

typedef ABUT_ARRAY(footing) footings;

/* One body among obstacles. */
typedef struct stance {
    const abut_model *model;
    uint32_t element; /* of a mesh, any */
    bool convex;
    surroundings near;
    footings all; /* those of one pair of elements lie together, and replacements come last */
    size_t given; /* the number before the replacements */
    double least; /* m: of their gaps */
} stance;

static bool is_immovable(const abut_model *model)
{
    return !model->state->root->mass || !model->moving || !model->simulated || model->state->root->scripted;
}

/* A constraint may hold or lead some frames of a state that has masses. */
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

static double least_gap(const footing *begin, const footing *end)
{
    double least = INFINITY;
    for (const footing *own = begin; own < end; own++)
        least = own->is_ghost ? least : abut_min(least, own->gap);
    return least;
}

/* Adds a contact in the place of a ghost, unless the body has it already. */
static void add_footing(stance *body, footing ghost, abut_hit hit)
{
    const double same = SAME_POINT * body->model->typical_size;
    for (const footing *own = body->all.at; own < body->all.at + body->all.count; own++)
        if (!own->is_ghost && abut_square(abut_sub(own->hit.on_b, hit.on_b)) <= same * same &&
            own->gap <= abut_hit_gap(&hit) + SAME_POINT * same &&
            is_same_direction(own->hit.normal, hit.normal, SAME_NORMAL))
            return;
    hit.feature |= REPLACEMENT;
    ABUT_PUSH(body->all, (footing){ghost.ground, hit, abut_hit_gap(&hit), ghost.place, .is_new = true});
}

/* Adds the contact of a point of the body with the floor, if it is over the ghost's obstacle. A point that has sunk
 * counts wherever the floor covers it, since the element above it may be too far away to make a contact. */
static void add_point(stance *body, const floor_plane *floor, footing ghost, abut_vec3 point, uint32_t feature)
{
    const abut_vec3 foot = floor_foot(floor, point);
    if (ghost.gap < 0 ? surroundings_hold(&body->near, floor, foot)
                      : floor_height(floor, point) >= 0 && obstacle_holds(ghost.ground, floor, foot))
        add_footing(body, ghost, (abut_hit){foot, point, floor->normal, feature, 0});
}

/* The points of a convex body over a convex obstacle, up to a gap, and its lowest point. */
static void replace_by_clipping(stance *body, const floor_plane *floor, footing ghost, double reach)
{
    const abut_vec3 origin = abut_model_point(body->model, body->element, 0);
    const abut_convex ground = abut_convex_make(ghost.ground.model, ghost.ground.element, origin),
                      solid = abut_convex_make(body->model, body->element, origin);
    abut_hit hits[ABUT_MANIFOLD_POINTS];
    const size_t count = abut_convex_clip(&ground, &solid, floor->normal, hits);
    for (const abut_hit *own = hits; own < hits + count; own++) {
        const abut_hit hit = {abut_add(origin, own->on_a), abut_add(origin, own->on_b), own->normal, own->feature, 0};
        if (abut_hit_gap(&hit) <= reach && fabs(floor_height(floor, hit.on_a)) <= 2 * floor->tolerance)
            add_footing(body, ghost, hit);
    }

    const abut_vec3 down = abut_neg(floor->normal);
    const abut_vec3 lowest = abut_add(origin, abut_madd(abut_convex_support(&solid, down), solid.radius, down));
    if (floor_height(floor, lowest) <
        least_gap(body->all.at, body->all.at + body->all.count) - SAME_POINT * floor->tolerance)
        add_point(body, floor, ghost, lowest, 0);
}

/* A plane that runs between two obstacles is covered, and so is no floor. */
static bool may_be_ghost(const stance *body, const floor_plane *floor, const footing *own)
{
    const abut_vec3 normal = own->hit.normal;
    const abut_vec3 above = abut_madd(floor_foot(floor, own->hit.on_a), FLOOR_PROBE * floor->tolerance, floor->normal);
    return !own->is_ghost &&
           (own->gap >= 0 || floor_height(floor, own->hit.on_a) >= SUNK * body->least - 2 * floor->tolerance) &&
           !is_same_direction(normal, floor->normal, SAME_NORMAL) &&
           (abut_dot(normal, floor->normal) > FROM_BELOW || (body->convex && body->least < 0)) &&
           obstacle_is_flush(own->ground, floor, own->hit.on_a, normal) &&
           !surroundings_hold(&body->near, floor, above);
}

/* Where a convex obstacle is nearest to the body. A manifold may lack that point, if a neighbour has reported it. */
static abut_vec3 nearest_on_ground(const stance *body, const floor_plane *floor, const footing *deepest)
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

/* Two convex elements have one manifold, which stands or falls with its deepest point. */
static void review_manifold(stance *body, const floor_plane *floor, size_t begin, size_t end)
{
    footing *all = body->all.at;
    size_t deepest = begin;
    for (size_t k = begin; k < end; k++)
        deepest = all[k].gap < all[deepest].gap ? k : deepest;
    const footing own = all[deepest];
    if (!may_be_ghost(body, floor, &own) ||
        !surroundings_hide(&body->near, own.ground, floor, floor_foot(floor, nearest_on_ground(body, floor, &own)),
                           own.hit.normal, SAME_NORMAL))
        return;
    /* The pair's own reach is not known here, but is no less than any gap that has been reported. */
    const abut_method *method = body->near.stages->method->self;
    double reach = method->alarm + body->model->skin + all[begin].ground.model->skin;
    for (size_t k = 0; k < body->given; k++)
        reach = abut_max(reach, all[k].gap);
    for (size_t k = begin; k < end; k++)
        all[k].is_ghost = true;
    replace_by_clipping(body, floor, own, reach + floor->tolerance);
}

/* With a concave element each contact is judged alone, and need not be the nearest of its manifold. It is a ghost if
 * the floor goes on where its normal leans, or, at a rim, if a neighbour clearly hides it. */
static void review_point(stance *body, const floor_plane *floor, size_t k)
{
    const footing own = body->all.at[k];
    if (!may_be_ghost(body, floor, &own))
        return;
    const abut_vec3 foot = floor_foot(floor, own.hit.on_a), normal = own.hit.normal;
    const double slope = CLEARLY * abut_length(abut_across(normal, floor->normal));
    if (!surroundings_hold(&body->near, floor, floor_beside(floor, foot, normal)) &&
        !surroundings_hide(&body->near, own.ground, floor, foot, normal, slope))
        return;
    body->all.at[k].is_ghost = true;
    add_point(body, floor, own, own.hit.on_b, own.hit.feature);
}

static void review_against(stance *body, const floor_plane *floor)
{
    for (size_t begin = 0, end = 1; begin < body->given; begin = end++) {
        const obstacle ground = body->all.at[begin].ground;
        if (!body->convex || !ground.model->shape->support) {
            review_point(body, floor, begin);
            continue;
        }
        while (end < body->given && is_same_obstacle(body->all.at[end].ground, ground))
            end++;
        review_manifold(body, floor, begin, end);
    }
}

/* The deepest contact that is no ghost, and whose normal has not been tried; or NULL. */
static const footing *next_offer(const stance *body, const abut_vec3 *tried, size_t count)
{
    const footing *best = NULL;
    for (const footing *own = body->all.at; own < body->all.at + body->given; own++) {
        bool fresh = !own->is_ghost && (!best || own->gap < best->gap);
        for (size_t k = 0; k < count && fresh; k++)
            fresh = !is_same_direction(own->hit.normal, tried[k], SAME_NORMAL);
        best = fresh ? own : best;
    }
    return best;
}

static abut_vec3 centre_of(const stance *body)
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
static void review_faces(stance *body, const footing *offer, floor_plane tangent)
{
    const bool on_mesh = offer->ground.model->shape->mesh;
    const abut_mat3 axes = abut_convex_make(offer->ground.model, offer->ground.element, abut_zero()).axes;
    const abut_vec3 centre = centre_of(body), to_body = abut_sub(centre, tangent.point);
    const abut_vec3 directions[] = {to_body, axes.x, axes.y, axes.z};
    for (size_t k = 0; k < (on_mesh ? 1 : ABUT_COUNT(directions)); k++) {
        floor_plane face = tangent;
        const abut_vec3 direction = abut_dot(directions[k], to_body) < 0 ? abut_neg(directions[k]) : directions[k];
        if (obstacle_face(offer->ground, direction, &face) && floor_height(&face, centre) > 0 &&
            (!on_mesh || abut_dot(face.normal, tangent.normal) > FROM_BELOW))
            review_against(body, &face);
    }
}

static void review_offer(stance *body, footing offer)
{
    const floor_plane tangent = {offer.hit.on_a, offer.hit.normal, floor_tolerance(body->model, offer.hit.on_a)};
    floor_plane face = tangent;
    const bool on_face =
        obstacle_face(offer.ground, tangent.normal, &face) && is_same_direction(face.normal, tangent.normal, ON_FACE);
    if (on_face)
        review_against(body, &face);
    if (offer.gap < 0)
        review_faces(body, &offer, tangent);
    if (!on_face || !is_same_direction(face.normal, tangent.normal, SAME_NORMAL))
        review_against(body, &tangent);
}

/* Returns whether any contact is a ghost. None is if the body would lose its least gap, or its overlap. */
static bool review(stance *body)
{
    const double before = body->least = least_gap(body->all.at, body->all.at + body->given);
    abut_vec3 tried[MAX_PLANES];
    for (size_t k = 0; k < MAX_PLANES; k++) {
        const footing *offer = next_offer(body, tried, k);
        if (!offer)
            break;
        tried[k] = offer->hit.normal;
        review_offer(body, *offer);
    }
    bool any = false;
    for (size_t k = 0; k < body->given; k++)
        any |= body->all.at[k].is_ghost;
    const double tolerance = FLUSH * body->model->typical_size;
    const double after = least_gap(body->all.at, body->all.at + body->all.count);
    return any && (before < -tolerance
                       ? after < 0
                       : after <= before + tolerance + (body->model->shape->nodes ? SAMPLED * fabs(before) : 0));
}

/* The most contacts that bodies may have with obstacles; 0 if all those are half-spaces, which have no seams. */
static size_t count_footings(const pipeline *stages)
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

/* In scratch memory. Keys are the bodies' proxies, `first` the contacts' places, and `second` says that the obstacle is
 * b. */
static keyed_list list_footings(const pipeline *stages)
{
    const size_t most = count_footings(stages);
    if (most == 0)
        return (keyed_list){0};
    keyed_list found = {ABUT_SCRATCH(abut_keyed, most), 0, most};
    for (const abut_touch *touch = stages->touches.at; touch < stages->touches.at + stages->touches.count; touch++) {
        if (!may_be_obstacle(touch->a) && !may_be_obstacle(touch->b))
            continue;
        for (const abut_contact *own = touch->contacts; own < touch->contacts + touch->count; own++) {
            const bool on_b = abut_model_is_obstacle(own->b, own->j);
            if (on_b == abut_model_is_obstacle(own->a, own->i))
                continue;
            const abut_model *body = on_b ? own->a : own->b;
            const uint32_t proxy = body->first_proxy + (body->shape->mesh ? 0 : on_b ? own->i : own->j);
            found.at[found.count++] = (abut_keyed){proxy, (uint32_t)(own - stages->contacts.at), on_b};
        }
    }
    if (found.count > 1)
        abut_sort(found.at, found.count);
    return found;
}

static footing footing_of(const abut_contact *contacts, const abut_keyed *entry)
{
    const abut_contact *own = &contacts[entry->first];
    if (entry->second)
        return (footing){
            {own->b, own->j}, {own->on_b, own->on_a, abut_neg(own->normal), own->feature, 0}, own->gap, entry->first};
    return (footing){{own->a, own->i}, {own->on_a, own->on_b, own->normal, own->feature, 0}, own->gap, entry->first};
}

/* Most bodies touch one obstacle, or several along one normal. */
static bool may_have_ghosts(const abut_contact *contacts, const abut_keyed *entries, size_t count)
{
    const footing first = footing_of(contacts, entries);
    bool several = first.ground.model->shape->mesh, leaning = false;
    for (size_t k = 1; k < count; k++) {
        const footing other = footing_of(contacts, &entries[k]);
        several |= !is_same_obstacle(other.ground, first.ground);
        leaning |= !is_same_direction(other.hit.normal, first.hit.normal, SAME_NORMAL);
    }
    return several && leaning;
}

static void take_stance(stance *body, const abut_contact *contacts, const abut_keyed *entries, size_t count)
{
    const abut_contact *first = &contacts[entries->first];
    body->model = entries->second ? first->a : first->b;
    body->element = entries->second ? first->i : first->j;
    body->convex = body->model->shape->support && !body->model->shape->mesh;
    body->near.at = ABUT_SCRATCH(obstacle, count);
    body->near.count = body->all.count = 0;
    body->given = count;
    for (size_t k = 0; k < count; k++) {
        const footing own = footing_of(contacts, &entries[k]);
        ABUT_PUSH(body->all, own);
        surroundings_add(&body->near, own.ground);
    }
}

static abut_contact contact_of(const abut_contact *contacts, const footing *own)
{
    abut_contact made = contacts[own->place];
    const bool on_a = abut_model_is_obstacle(made.a, made.i);
    made.on_a = on_a ? own->hit.on_a : own->hit.on_b;
    made.on_b = on_a ? own->hit.on_b : own->hit.on_a;
    made.normal = on_a ? own->hit.normal : abut_neg(own->hit.normal);
    made.gap = own->gap;
    made.feature = own->hit.feature;
    made.site = 0;
    return made;
}

/* Replacements take the places of their ghosts, so the contacts stay in order. */
static void apply_changes(pipeline *stages, const footings *changes)
{
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, changes->count);
    for (uint32_t k = 0; k < changes->count; k++)
        order[k] = (abut_keyed){changes->at[k].place, k};
    abut_sort(order, changes->count);
    const size_t first = order[0].key;
    abut_contact *tail = ABUT_SCRATCH(abut_contact, stages->contacts.count - first + changes->count);
    size_t count = 0;
    for (size_t place = first, next = 0; place < stages->contacts.count; place++) {
        if (next == changes->count || order[next].key != place)
            tail[count++] = stages->contacts.at[place];
        for (; next < changes->count && order[next].key == place; next++)
            if (changes->at[order[next].first].is_new) {
                tail[count] = contact_of(stages->contacts.at, &changes->at[order[next].first]);
                contacts_recall(stages, &tail[count++]);
            }
    }
    ABUT_RESIZE(stages->contacts, first + count);
    for (size_t k = 0; k < count; k++)
        stages->contacts.at[first + k] = tail[k];
}

bool ghosts_remove(pipeline *stages)
{
    if (!(stages->method->type->flags & ABUT_TRUE_GAPS))
        return false;
    const size_t mark = abut_scratch_mark();
    const keyed_list entries = list_footings(stages);
    footings changes = {0};
    stance body = {.near.stages = stages};
    for (size_t begin = 0, end = 1; begin < entries.count; begin = end++) {
        while (end < entries.count && entries.at[end].key == entries.at[begin].key)
            end++;
        if (!may_have_ghosts(stages->contacts.at, entries.at + begin, end - begin))
            continue;
        take_stance(&body, stages->contacts.at, entries.at + begin, end - begin);
        if (!review(&body))
            continue;
        for (const footing *own = body.all.at; own < body.all.at + body.all.count; own++)
            if (own->is_ghost || own->is_new)
                ABUT_PUSH(changes, *own);
    }
    const bool changed = changes.count > 0;
    if (changed)
        apply_changes(stages, &changes);
    abut_free(changes.at);
    abut_free(body.all.at);
    abut_scratch_release(mark);
    return changed;
}

abut_contact *ghosts_replace(const pipeline *stages, const abut_contact *contacts, size_t *count)
{
    abut_keyed *entries = ABUT_SCRATCH(abut_keyed, *count);
    for (uint32_t k = 0; k < *count; k++)
        entries[k] = (abut_keyed){0, k, abut_model_is_obstacle(contacts[k].b, contacts[k].j)};
    stance body = {.near.stages = stages};
    bool changed = false;
    if (*count > 0 && may_have_ghosts(contacts, entries, *count)) {
        take_stance(&body, contacts, entries, *count);
        changed = review(&body);
    }
    const size_t total = changed ? body.all.count : *count;
    abut_contact *left = ABUT_SCRATCH(abut_contact, total);
    *count = 0;
    for (size_t k = 0; k < total; k++)
        if (!changed || !body.all.at[k].is_ghost)
            left[(*count)++] = changed && body.all.at[k].is_new ? contact_of(contacts, &body.all.at[k]) : contacts[k];
    abut_free(body.all.at);
    return left;
}
