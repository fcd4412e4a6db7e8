/* A rank gets a ghost of each grain that reaches into the box around its own, or into a periodic image of that. So no
 * result depends on where space was cut. A ghost keeps its true position, and the domain finds its images. */
#include "spread.h"

typedef struct extent {
    double4 low, high;
} extent;

/* Another rank's box, or an image of it, as far as it overlaps this rank's. */
typedef struct border {
    extent box;
    uint32_t rank;
} border;

typedef ABUT_ARRAY(border) border_list;

static bool overlap(const extent *a, const extent *b)
{
    return (mask4_bits(a->low <= b->high) & mask4_bits(b->low <= a->high) & 7U) == 7U;
}

/* False if the body is no grain that this rank advances. */
static bool extent_of(const grains *all, uint32_t place, extent *box)
{
    if (!is_live(all, place))
        return false;
    const origin at = all->origins[place];
    const double reach = (double)all->spread->flocks[at.owner].reach[at.index] + all->skin / 2;
    const double4 x = double4_of(all->bodies[place].x);
    *box = (extent){x - reach, x + reach};
    return true;
}

/* In the order of their ranks. */
static border_list find_borders(const grains *all)
{
    extent own = {double4_all(HUGE_VAL), double4_all(-HUGE_VAL)}, one;
    for (uint32_t place = 0; place < all->count; place++)
        if (extent_of(all, place, &one))
            own = (extent){double4_min(own.low, one.low), double4_max(own.high, one.high)};
    double corners[8];
    size_t count = ABUT_COUNT(corners);
    double4_store(corners, own.low);
    double4_store(corners + 4, own.high);
    const double *theirs = abut_all_gather(all->scene, corners, &count);
    border_list borders = {0};
    for (uint32_t rank = 0; rank < abut_ranks(all->scene); rank++, theirs += ABUT_COUNT(corners))
        for (uint32_t image = 0; image < IMAGES && rank != abut_rank(all->scene); image++) {
            const double4 shift = all->shifts[image];
            const border other = {{double4_load(theirs) + shift, double4_load(theirs + 4) + shift}, rank};
            bool known = !overlap(&own, &other.box);
            for (uint32_t earlier = 0; earlier < image && !known; earlier++)
                known = mask4_bits(all->shifts[earlier] == shift) == 15U;
            if (!known)
                ABUT_PUSH(borders, other);
        }
    return borders;
}

static void add_letter(abut_rank_messages *mail, size_t rank, size_t size)
{
    ABUT_PUSH(mail->list, (abut_rank_message){rank, size});
    mail->bytes.count += size;
    ABUT_RESERVE(mail->bytes, mail->bytes.count);
}

static void send_ghosts(const grains *all, abut_bytes *outboxes)
{
    spread *self = all->spread;
    const border_list borders = find_borders(all);
    abut_indices *bound_for = ABUT_SCRATCH_ZEROED(abut_indices, abut_ranks(all->scene));
    extent one;
    for (uint32_t place = 0; place < all->count && borders.count > 0; place++) {
        uint32_t last = ABUT_NONE;
        for (size_t k = extent_of(all, place, &one) ? 0 : borders.count; k < borders.count; k++)
            if (borders.at[k].rank != last && overlap(&one, &borders.at[k].box)) {
                last = borders.at[k].rank;
                ABUT_PUSH(bound_for[last], place);
            }
    }
    abut_free(borders.at);
    for (uint32_t rank = 0; rank < abut_ranks(all->scene); rank++) {
        const abut_indices *places = &bound_for[rank];
        for (size_t k = 0; k < places->count; k++) {
            parcel_pack(all, all->origins[places->at[k]], &outboxes[rank]);
            ABUT_PUSH(self->sent, point_at(all, all->origins[places->at[k]]));
        }
        if (places->count > 0)
            add_letter(&self->out, rank, places->count * self->ghost_size);
        abut_free(places->at);
    }
}

void ghosts_renew(const grains *all)
{
    spread *self = all->spread;
    const size_t mark = abut_scratch_mark();
    self->sent.count = self->ghosts.count = 0;
    self->out.list.count = self->out.bytes.count = self->in.list.count = self->in.bytes.count = 0;
    abut_bytes *outboxes = ABUT_SCRATCH_ZEROED(abut_bytes, abut_ranks(all->scene));
    send_ghosts(all, outboxes);
    const abut_rank_messages in = abut_exchange(all->scene, outboxes);
    const char *cursor = in.bytes.at;
    for (const abut_rank_message *letter = in.list.at; letter < in.list.at + in.list.count; letter++) {
        const size_t before = self->ghosts.count;
        for (const char *end = cursor + letter->size; cursor < end;) {
            const uint32_t point = parcel_unpack(all, &cursor, (uint32_t)letter->rank);
            if (point == ABUT_NONE)
                return;
            ABUT_PUSH(self->ghosts, point);
        }
        add_letter(&self->in, letter->rank, (self->ghosts.count - before) * self->ghost_size);
    }
    abut_scratch_release(mark);
}

/* Intersectors read poses from the states. */
static void show_poses(const grains *all)
{
    for (uint32_t place = all->present; place < all->seen; place++) {
        const origin at = all->origins[place];
        if (!all->owners.at[at.owner].eager)
            continue;
        body_show(all, place);
        if (state_at(all, at)->rigid)
            state_at(all, at)->q[at.index] = all->bodies[place].q;
    }
    for (size_t s = 0; s < all->spread->followers.count; s++)
        abut_state_update_mapped(all->spread->followers.at[s]);
}

bool ghosts_refresh(grains *all, bool lists_hold)
{
    const spread *self = all->spread;
    const size_t size = self->ghost_size;
    for (size_t k = 0; k < self->sent.count && lists_hold; k++)
        memcpy(self->out.bytes.at + k * size, &all->bodies[all->places[self->sent.at[k]]], size);
    /* With the travel of all, the lists are made when one rank's would be, and so grains wrap and are lost then too. */
    double most[] = {!lists_hold, all->travel};
    abut_reduce(all->scene, ABUT_MAX, most, ABUT_COUNT(most));
    all->travel = most[1];
    if (most[0] > 0)
        return false;
    abut_exchange_known(all->scene, &self->out, &self->in);
    for (size_t k = 0; k < self->ghosts.count; k++)
        memcpy(&all->bodies[all->places[self->ghosts.at[k]]], self->in.bytes.at + k * size, size);
    if (size == sizeof(body))
        show_poses(all);
    return true;
}

void ghosts_show(const grains *all, bool shown)
{
    for (uint32_t place = all->present; place < all->seen; place++)
        state_at(all, all->origins[place])->absent[all->origins[place].index] = !shown;
}

static bool is_own_grain(const abut_model *model, uint32_t element)
{
    return model->state->root->ranks.owners && abut_state_owns(model->state, abut_model_vertex(model, element, 0));
}

size_t ghosts_sift(const grains *all, const abut_pair *pairs, size_t count, abut_pair *kept)
{
    const abut_model *a = pairs->a, *b = pairs->b;
    const bool common = !a->state->root->ranks.owners && !b->state->root->ranks.owners && abut_rank(all->scene) == 0,
               renumbered = a == b && a->state->root->ranks.global_index && !is_balls(all, a);
    size_t taken = 0;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++) {
        kept[taken] = renumbered && abut_model_global_index(a, pair->j) < abut_model_global_index(a, pair->i)
                          ? (abut_pair){a, a, pair->j, pair->i, image_opposite(pair->entry)}
                          : *pair;
        taken += common || is_own_grain(a, pair->i) || is_own_grain(b, pair->j);
    }
    return taken;
}
