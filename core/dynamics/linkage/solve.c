/* Solves for the forces of a linkage's rows. With W the bodies' compliance and C the rows', the matrix is J W J^T + C.
 * Bounds are met by block principal pivoting, and by Murty's rule where that is slow to settle. */
#include <abut/linkage.h>

/* After BLOCK_PIVOTS attempts, only one row of each island changes at a time, which cannot cycle. */
enum { BLOCK_PIVOTS = 6, MAX_PIVOTS = 200 };

/* A saturated row is freed only if it misses its target by more than this part of its terms. */
#define ROUNDING 1e-10

/* Row i of the factor, to be indexed by its column less `first_column`. */
static double *factor_row(const abut_linkage *self, size_t i)
{
    return self->factor.at + self->offset.at[i];
}

static bool is_movable(const abut_linkage_body *body)
{
    const abut_mat3 *w = body->compliance;
    return w[0].x.x + w[0].y.y + w[0].z.z + w[1].x.x + w[1].y.y + w[1].z.z > 0;
}

/* Lists the active rows. Each reaches back to the first that moves one of its bodies. */
static void find_envelope(abut_linkage *self)
{
    const size_t mark = abut_scratch_mark();
    uint32_t *first_of =
        memset(ABUT_SCRATCH(uint32_t, self->bodies.count), 0xff, self->bodies.count * sizeof(uint32_t));
    uint32_t entries = 0;
    self->active.count = self->first_column.count = self->offset.count = 0;
    for (uint32_t r = 0; r < self->rows.count; r++) {
        const abut_linkage_row *row = &self->rows.at[r];
        const uint32_t i = (uint32_t)self->active.count;
        if (row->saturated)
            continue;
        uint32_t first = i;
        for (const uint32_t *b = row->body; b < row->body + row->count; b++) {
            if (first_of[*b] == ABUT_NONE && is_movable(&self->bodies.at[*b]))
                first_of[*b] = i;
            first = first_of[*b] < first ? first_of[*b] : first;
        }
        ABUT_PUSH(self->active, r);
        ABUT_PUSH(self->first_column, first);
        ABUT_PUSH(self->offset, entries);
        entries += i + 1 - first;
    }
    ABUT_RESIZE(self->factor, entries);
    ABUT_RESIZE(self->solution, self->active.count);
    abut_scratch_release(mark);
}

static void assemble_row(const abut_linkage *self, uint32_t i)
{
    const abut_linkage_row *row = &self->rows.at[self->active.at[i]];
    abut_vec3 moves[ABUT_JOINT_BODIES][2];
    for (uint32_t b = 0; b < row->count; b++)
        for (uint32_t half = 0; half < 2; half++)
            moves[b][half] = abut_apply(self->bodies.at[row->body[b]].compliance[half], row->jacobian[b][half]);
    double *entry = factor_row(self, i);
    for (uint32_t j = self->first_column.at[i]; j <= i; j++, entry++) {
        const abut_linkage_row *other = &self->rows.at[self->active.at[j]];
        *entry = j == i ? row->compliance : 0;
        for (uint32_t b = 0; b < row->count; b++)
            for (uint32_t c = 0; c < other->count; c++)
                if (row->body[b] == other->body[c])
                    *entry +=
                        abut_dot(moves[b][0], other->jacobian[c][0]) + abut_dot(moves[b][1], other->jacobian[c][1]);
    }
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

/* The diagonal holds the inverses of the pivots. None is truly below the row's own compliance. */
void abut_linkage_factorise(abut_linkage *linkage)
{
    find_envelope(linkage);
    for (uint32_t i = 0; i < linkage->active.count; i++) {
        assemble_row(linkage, i);
        const uint32_t first = linkage->first_column.at[i];
        double *row = factor_row(linkage, i);
        for (uint32_t j = first; j < i; j++) {
            const uint32_t other_first = linkage->first_column.at[j], from = other_first > first ? other_first : first;
            const double *other = factor_row(linkage, j);
            row[j - first] = (row[j - first] - dot(row + (from - first), other + (from - other_first), j - from)) *
                             other[j - other_first];
        }
        row[i - first] = 1 / sqrt(abut_max(row[i - first] - dot(row, row, i - first),
                                           linkage->rows.at[linkage->active.at[i]].compliance));
    }
}

static void substitute(const abut_linkage *self)
{
    double *x = self->solution.at;
    for (size_t i = 0; i < self->active.count; i++) {
        const size_t first = self->first_column.at[i];
        const double *row = factor_row(self, i);
        x[i] = (x[i] - dot(row, x + first, i - first)) * row[i - first];
    }
    for (size_t i = self->active.count; i-- > 0;) {
        const size_t first = self->first_column.at[i];
        const double *row = factor_row(self, i);
        x[i] *= row[i - first];
        for (size_t j = first; j < i; j++)
            x[j] -= row[j - first] * x[i];
    }
}

static void clear_forces(const abut_linkage *self)
{
    for (abut_linkage_body *body = self->bodies.at; body < self->bodies.at + self->bodies.count; body++)
        body->force[0] = body->force[1] = abut_zero();
}

/* Adds a force along a row to its bodies' `force`, and with `moves` its effect to their `move`. */
static void exert(const abut_linkage *self, const abut_linkage_row *row, double force, bool moves)
{
    for (uint32_t b = 0; b < row->count && force != 0; b++)
        for (uint32_t half = 0; half < 2; half++) {
            abut_linkage_body *body = &self->bodies.at[row->body[b]];
            body->force[half] = abut_madd(body->force[half], force, row->jacobian[b][half]);
            if (moves)
                body->move[half] =
                    abut_madd(body->move[half], force, abut_apply(body->compliance[half], row->jacobian[b][half]));
        }
}

/* Turns `solution` from displacements of the active rows into the forces that cause them, and exerts those. */
static void exert_solution(const abut_linkage *self)
{
    substitute(self);
    for (size_t i = 0; i < self->active.count; i++)
        exert(self, &self->rows.at[self->active.at[i]], self->solution.at[i], true);
}

void abut_linkage_solve(abut_linkage *linkage)
{
    clear_forces(linkage);
    for (const abut_linkage_row *row = linkage->rows.at; row < linkage->rows.at + linkage->rows.count; row++)
        exert(linkage, row, row->saturated ? row->force : 0, true);
    for (size_t i = 0; i < linkage->active.count; i++) {
        const abut_linkage_row *row = &linkage->rows.at[linkage->active.at[i]];
        linkage->solution.at[i] = abut_linkage_target(row) - abut_linkage_moved(linkage, row);
    }
    exert_solution(linkage);
    for (size_t i = 0; i < linkage->active.count; i++)
        linkage->rows.at[linkage->active.at[i]].force = linkage->solution.at[i];
}

void abut_linkage_project(abut_linkage *linkage)
{
    clear_forces(linkage);
    for (size_t i = 0; i < linkage->active.count; i++)
        linkage->solution.at[i] = -abut_linkage_moved(linkage, &linkage->rows.at[linkage->active.at[i]]);
    exert_solution(linkage);
}

/* On an arc, J move is -bend at the start of a sub-step, and about 2 bend less at the start of the next. */
void abut_linkage_smooth(abut_linkage *linkage)
{
    clear_forces(linkage);
    for (size_t i = 0; i < linkage->active.count; i++) {
        const abut_linkage_row *row = &linkage->rows.at[linkage->active.at[i]];
        linkage->solution.at[i] = row->hard ? -2 * row->bending * row->bend - abut_linkage_moved(linkage, row) : 0;
    }
    exert_solution(linkage);
}

static bool is_misjudged(const abut_linkage *self, const abut_linkage_row *row)
{
    if (!row->saturated)
        return row->force < row->low || row->force > row->high;
    const double target = abut_linkage_target(row), moved = abut_linkage_moved(self, row),
                 missing = target - moved - row->compliance * row->force;
    return row->low < row->high &&
           (row->force == row->low ? missing : -missing) > ROUNDING * (fabs(target) + fabs(moved));
}

bool abut_linkage_pivot(abut_linkage *linkage, uint32_t attempt)
{
    uint32_t changed_island = ABUT_NONE;
    for (abut_linkage_row *row = linkage->rows.at; row < linkage->rows.at + linkage->rows.count; row++) {
        const uint32_t island = linkage->joints.at[row->joint].island;
        if ((attempt >= BLOCK_PIVOTS && island == changed_island) || !is_misjudged(linkage, row))
            continue;
        changed_island = island;
        row->saturated = !row->saturated;
        row->force = abut_clamp(row->force, row->low, row->high);
    }
    return changed_island != ABUT_NONE;
}

void abut_linkage_clamp(abut_linkage *linkage)
{
    clear_forces(linkage);
    for (abut_linkage_row *row = linkage->rows.at; row < linkage->rows.at + linkage->rows.count; row++) {
        row->force = abut_clamp(row->force, row->low, row->high);
        exert(linkage, row, row->force, false);
    }
}

void abut_linkage_enforce(abut_linkage *linkage)
{
    const size_t mark = abut_scratch_mark(), count = linkage->bodies.count;
    abut_vec3 *unjoined = ABUT_SCRATCH(abut_vec3, 2 * count);
    for (size_t k = 0; k < 2 * count; k++)
        unjoined[k] = linkage->bodies.at[k / 2].move[k % 2];
    for (uint32_t attempt = 0;; attempt++) {
        abut_linkage_factorise(linkage);
        abut_linkage_solve(linkage);
        if (attempt == MAX_PIVOTS || !abut_linkage_pivot(linkage, attempt))
            break;
        for (size_t k = 0; k < 2 * count; k++)
            linkage->bodies.at[k / 2].move[k % 2] = unjoined[k];
    }
    abut_scratch_release(mark);
}
