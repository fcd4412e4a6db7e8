/* Meshes that touch at the start of a step, as a block does that is set on a floor. Features that touch have no side to
 * be kept on. So the path of one that can move is taken to start just clear of the other, on the side where the rest of
 * its mesh is. Only the detection sees that start: no state is moved. */
#include "features.h"

/* How far from the other surface such a path starts, as a fraction of the resting gap. */
#define LIFT 0.02
/* A sine below which a surface counts as lying in another's plane. */
#define COPLANAR 1e-6

static bool can_move(const collider *col, uint32_t point)
{
    const abut_state *state = col->model->state;
    return col->model->simulated && col->model->moving && state->root->solver.dynamic && !state->mapping.one_way &&
           !abut_state_is_locked(state->root, abut_state_driver(state, point));
}

/* The side of a plane through a vertex on which its neighbours are, or else the rest of its mesh; 0 if neither. */
static double leaning(const simplex *of, abut_vec3 normal)
{
    const collider *col = of->of;
    const abut_state *state = col->model->state;
    const uint32_t point = of->points[0];
    double sum = 0;
    for (uint32_t k = col->neighbours.start[point]; k < col->neighbours.start[point + 1]; k++)
        sum += abut_dot(abut_unit(abut_sub(state->x[col->neighbours.members[k]], state->x[point])), normal);
    if (fabs(sum) > COPLANAR)
        return copysign(1, sum);
    const size_t stride = 1 + state->count / 256;
    for (size_t k = 0; k < state->count; k += stride)
        sum += abut_dot(abut_unit(abut_sub(state->x[k], state->x[point])), normal);
    return fabs(sum) > COPLANAR * (double)state->count ? copysign(1, sum) : 0;
}

/* The side of their common plane on which the first belongs. Of two flat sheets, the one that is lifted goes on top. */
static double side_of(const simplex *first, const simplex *second, abut_vec3 normal, bool lifts_first)
{
    const double lean = leaning(first, normal), side = lean != 0 ? lean : -leaning(second, normal);
    const double upper = -abut_dot(first->of->model->component->node->gravity, normal);
    return side != 0 ? side : copysign(1, lifts_first ? upper : -upper);
}

typedef struct lift {
    const collider *of;
    uint32_t point;
    abut_vec3 by;
} lift;

typedef struct lift_list {
    detection *self;
    bool by_edges; /* edges that lie across each other are lifted, and not vertices on triangles */
    ABUT_ARRAY(lift) lifts;
    ABUT_ARRAY(abut_keyed) order; /* by what they lie on */
} lift_list;

static void note_lift(void *data, const simplex *a, const simplex *b)
{
    lift_list *list = data;
    const double gap = resting_gap(list->self, a->of, b->of);
    if (a->count + b->count != 4 || (a->count == 2) != list->by_edges ||
        simplices_closest(a, b, 0).distance > LIFT * gap / 4)
        return;
    list->self->touching = true;
    const bool a_first =
        list->by_edges ? can_move(a->of, a->points[0]) && can_move(a->of, a->points[1]) : a->count == 1;
    const simplex *first = a_first ? a : b, *second = a_first ? b : a;
    const abut_vec3 corner = simplex_point(second, 0, 0);
    const abut_vec3 third = list->by_edges
                                ? abut_add(corner, abut_sub(simplex_point(first, 1, 0), simplex_point(first, 0, 0)))
                                : simplex_point(second, 2, 0);
    const abut_vec3 normal = abut_triangle_normal(corner, simplex_point(second, 1, 0), third);
    /* A triangle is lifted off a vertex that cannot move. */
    const bool lifts_first = list->by_edges || can_move(first->of, first->points[0]);
    const simplex *lifted = lifts_first ? first : second;
    const abut_vec3 by =
        abut_scale((lifts_first ? LIFT : -LIFT) * gap * side_of(first, second, normal, lifts_first), normal);
    for (uint32_t k = 0; k < lifted->count; k++)
        if (can_move(lifted->of, lifted->points[k])) {
            ABUT_PUSH(list->order, (abut_keyed){mix_key(mix_key(models_key(a->of->model, b->of->model),
                                                                (uint64_t)a->element << 2U | a->first),
                                                        (uint64_t)b->element << 2U | b->first),
                                                (uint32_t)list->lifts.count});
            ABUT_PUSH(list->lifts, (lift){lifted->of, lifted->points[k], by});
        }
}

/* A point that touches in several places is lifted only by what the earlier ones have left to do. */
static void lift_features(detection *self, bool by_edges)
{
    lift_list list = {self, by_edges};
    for (const candidate *pair = self->candidates.at; pair < self->candidates.at + self->candidates.count; pair++)
        if (is_thin_pair(self, pair) &&
            slabs_clearance(self, pair) < resting_gap(self, &self->colliders[pair->a], &self->colliders[pair->b]))
            slabs_visit(self, pair, HUGE_VAL, note_lift, &list);
    abut_sort(list.order.at, list.order.count);
    for (size_t k = 0; k < list.order.count; k++) {
        const lift *move = &list.lifts.at[list.order.at[k].first];
        abut_vec3 *start = &move->of->start_x[move->point];
        const double done =
            abut_dot(abut_sub(*start, move->of->model->state->x[move->point]), move->by) / abut_square(move->by);
        *start = abut_madd(*start, abut_max(0, 1 - done), move->by);
    }
    abut_free(list.lifts.at);
    abut_free(list.order.at);
}

void touching_lift(detection *self)
{
    lift_features(self, false);
    lift_features(self, true);
}
