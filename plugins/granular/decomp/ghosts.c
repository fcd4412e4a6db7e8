/* Exchanges ghosts. A rank gets one of each grain that reaches into the bounding box of its own grains, or a periodic
 * image of that, so no result depends on the partition. A ghost keeps its true position; images.c finds its images. */
#include "decomp.h"

typedef struct extent {
    double4 low, high;
} extent;

/* Another rank's bounding box, or a periodic image of it, that overlaps this rank's. */
typedef struct border {
    extent box;
    uint32_t rank;
} border;

typedef ABUT_ARRAY(border) border_list;

static bool overlap(const extent *a, const extent *b)
{
    return (mask4_bits(a->low <= b->high) & mask4_bits(b->low <= a->high) & 7U) == 7U;
}

/* Finds a grain's bounding box, with the skin. False if the body is not a grain that this rank advances. */
static bool extent_of(const grains *dem, uint32_t place, extent *box)
{
    if (!is_live(dem, place))
        return false;
    const origin at = dem->origins[place];
    const double reach = (double)dem->decomp->parts[at.owner].reach[at.index] + dem->skin / 2;
    const double4 x = double4_of(dem->bodies[place].x);
    *box = (extent){x - reach, x + reach};
    return true;
}

/* The borders come in order of rank. */
static border_list find_borders(const grains *dem)
{
    extent local = {double4_all(HUGE_VAL), double4_all(-HUGE_VAL)}, one;
    for (uint32_t place = 0; place < dem->count; place++)
        if (extent_of(dem, place, &one))
            local = (extent){double4_min(local.low, one.low), double4_max(local.high, one.high)};
    double corners[8];
    size_t count = ABUT_COUNT(corners);
    double4_store(corners, local.low);
    double4_store(corners + 4, local.high);
    const double *theirs = abut_all_gather(dem->scene, corners, &count);
    border_list borders = {0};
    for (uint32_t rank = 0; rank < abut_ranks(dem->scene); rank++, theirs += ABUT_COUNT(corners))
        for (uint32_t image = 0; image < IMAGES && rank != abut_rank(dem->scene); image++) {
            const double4 shift = dem->shifts[image];
            const border other = {{double4_load(theirs) + shift, double4_load(theirs + 4) + shift}, rank};
            bool known = !overlap(&local, &other.box);
            for (uint32_t earlier = 0; earlier < image && !known; earlier++)
                known = mask4_bits(dem->shifts[earlier] == shift) == 15U;
            if (!known)
                ABUT_PUSH(borders, other);
        }
    return borders;
}

static void add_message(abut_rank_messages *to, size_t rank, size_t size)
{
    ABUT_PUSH(to->list, (abut_rank_message){rank, size});
    to->bytes.count += size;
    ABUT_RESERVE(to->bytes, to->bytes.count);
}

static void send_ghosts(const grains *dem, abut_bytes *outboxes)
{
    decomp *self = dem->decomp;
    const border_list borders = find_borders(dem);
    abut_indices *bound_for = ABUT_SCRATCH_ZEROED(abut_indices, abut_ranks(dem->scene));
    extent one;
    for (uint32_t place = 0; place < dem->count && borders.count > 0; place++) {
        uint32_t last = ABUT_NONE;
        for (size_t k = extent_of(dem, place, &one) ? 0 : borders.count; k < borders.count; k++)
            if (borders.at[k].rank != last && overlap(&one, &borders.at[k].box)) {
                last = borders.at[k].rank;
                ABUT_PUSH(bound_for[last], place);
            }
    }
    abut_free(borders.at);
    for (uint32_t rank = 0; rank < abut_ranks(dem->scene); rank++) {
        const abut_indices *places = &bound_for[rank];
        for (size_t k = 0; k < places->count; k++) {
            grain_pack(dem, dem->origins[places->at[k]], &outboxes[rank]);
            ABUT_PUSH(self->sent, point_at(dem, dem->origins[places->at[k]]));
        }
        if (places->count > 0)
            add_message(&self->out, rank, places->count * self->ghost_size);
        abut_free(places->at);
    }
}

void ghosts_renew(const grains *dem)
{
    decomp *self = dem->decomp;
    const size_t mark = abut_scratch_mark();
    self->sent.count = self->ghosts.count = 0;
    self->out.list.count = self->out.bytes.count = self->in.list.count = self->in.bytes.count = 0;
    abut_bytes *outboxes = ABUT_SCRATCH_ZEROED(abut_bytes, abut_ranks(dem->scene));
    send_ghosts(dem, outboxes);
    const abut_rank_messages in = abut_exchange(dem->scene, outboxes);
    const char *cursor = in.bytes.at;
    for (const abut_rank_message *msg = in.list.at; msg < in.list.at + in.list.count; msg++) {
        const size_t before = self->ghosts.count;
        for (const char *end = cursor + msg->size; cursor < end;) {
            const uint32_t point = grain_unpack(dem, &cursor, (uint32_t)msg->rank);
            if (point == ABUT_NONE)
                return;
            ABUT_PUSH(self->ghosts, point);
        }
        add_message(&self->in, msg->rank, (self->ghosts.count - before) * self->ghost_size);
    }
    abut_scratch_release(mark);
}

/* The orientation of a point, if ghosts have one and its state does too. */
static abut_quat *orientation_of(const grains *dem, uint32_t point)
{
    const origin at = dem->origins[dem->places[point]];
    return dem->decomp->ghost_size > sizeof(body) && state_at(dem, at)->rigid ? &state_at(dem, at)->q[at.index] : NULL;
}

static void write_ghosts(const grains *dem)
{
    const decomp *self = dem->decomp;
    for (size_t k = 0; k < self->sent.count; k++) {
        char *to = self->out.bytes.at + k * self->ghost_size;
        const abut_quat *q = orientation_of(dem, self->sent.at[k]);
        memcpy(to, &dem->bodies[dem->places[self->sent.at[k]]], sizeof(body));
        if (q)
            memcpy(to + sizeof(body), q, sizeof *q);
    }
}

/* Intersectors read poses from the states. */
static void read_ghosts(const grains *dem)
{
    const decomp *self = dem->decomp;
    for (size_t k = 0; k < self->ghosts.count; k++) {
        const char *from = self->in.bytes.at + k * self->ghost_size;
        const uint32_t place = dem->places[self->ghosts.at[k]];
        abut_quat *q = orientation_of(dem, self->ghosts.at[k]);
        memcpy(&dem->bodies[place], from, sizeof(body));
        if (q)
            memcpy(q, from + sizeof(body), sizeof *q);
        if (owner_at(dem, place)->eager)
            body_show(dem, place);
    }
    for (size_t s = 0; s < self->mapped.count; s++)
        abut_state_update_mapped(self->mapped.at[s]);
}

bool ghosts_refresh(grains *dem, bool lists_hold)
{
    const decomp *self = dem->decomp;
    if (lists_hold)
        write_ghosts(dem);
    /* Sharing the travel makes lists rebuild when they would on a single rank, so grains wrap and are lost then too. */
    double max[] = {!lists_hold, dem->travel};
    abut_reduce(dem->scene, ABUT_MAX, max, ABUT_COUNT(max));
    dem->travel = max[1];
    if (max[0] > 0)
        return false;
    abut_exchange_known(dem->scene, &self->out, &self->in);
    read_ghosts(dem);
    return true;
}

void ghosts_show(const grains *dem, bool shown)
{
    for (uint32_t place = dem->present; place < dem->seen; place++)
        state_at(dem, dem->origins[place])->absent[dem->origins[place].index] = !shown;
}

static bool is_own_grain(const abut_model *model, uint32_t element)
{
    return model->state->root->ranks.owners && abut_state_owns(model->state, abut_model_vertex(model, element, 0));
}

size_t ghosts_filter(const grains *dem, const abut_pair *pairs, size_t count, abut_pair *kept)
{
    const abut_model *a = pairs->a, *b = pairs->b;
    const bool common = !a->state->root->ranks.owners && !b->state->root->ranks.owners && abut_rank(dem->scene) == 0,
               renumbered = a == b && a->state->root->ranks.global_index && !balls_take(dem, a, a);
    size_t taken = 0;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++) {
        kept[taken] = renumbered && abut_model_global_index(a, pair->j) < abut_model_global_index(a, pair->i)
                          ? (abut_pair){a, a, pair->j, pair->i, image_opposite(pair->entry)}
                          : *pair;
        taken += common || is_own_grain(a, pair->i) || is_own_grain(b, pair->j);
    }
    return taken;
}
