/* Every broad phase on bare boxes in awkward layouts, against testing every pair. */
#include "tests/proxies.h"
#include "tests/support.h"

#include <stdatomic.h>

enum { PHASES = ABUT_COUNT(broad_phases), BOXES = 2500, FRAMES = 4 };

/* The sum stands for the set of pairs, whatever their order. */
typedef struct tally {
    _Atomic uint64_t count, sum;
} tally;

static void add_pairs(void *data, const abut_overlap *overlaps, size_t count)
{
    tally *total = data;
    uint64_t sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += abut_hash(abut_unordered(overlaps[k].a, overlaps[k].b), NULL, 0);
    total->count += count;
    total->sum += sum;
}

static proxy_rig rig_for(size_t phase, size_t count, tally *found)
{
    return rig_make(load(text(PROXY_SCENE, broad_phases[phase], count)), kept(count, sizeof(abut_model *)), add_pairs,
                    found);
}

static abut_box box_at(abut_vec3 centre, abut_vec3 half)
{
    const abut_vec3 low = abut_sub(centre, half), high = abut_add(centre, half);
    return (abut_box){{(float)low.x, (float)low.y, (float)low.z}, {(float)high.x, (float)high.y, (float)high.z}};
}

static abut_box cube_at(abut_vec3 centre, double half)
{
    return box_at(centre, abut_vec(half, half, half));
}

typedef enum layout {
    ALIKE,
    MIXED,
    TEAPOT,
    OUTLIERS,
    TIED,
    POINTS,
    PLANAR,
    WALLS,
    NEEDLES,
    DIAGONAL,
    HEAPED,
    LAYOUTS
} layout;

static abut_box box_in(layout kind, size_t i)
{
    const abut_vec3 at = random_vector(10), whole = abut_vec(round(at.x), round(at.y), round(at.z));
    switch (kind) {
    case MIXED:
        return cube_at(at, 0.003 * pow(1000, uniform(0, 1)));
    case TEAPOT:
        return i % 2 ? cube_at(at, 0.5) : cube_at(abut_scale(0.001, at), 0.0005);
    case OUTLIERS:
        return cube_at(abut_scale(i % 20 == 0 ? pow(10, uniform(0, 17)) : 1, at), 0.5);
    case TIED:
        return cube_at(whole, 0.5);
    case POINTS:
        return cube_at(whole, 0);
    case PLANAR:
        return box_at(abut_vec(3 * at.x, 3 * at.y, 0), abut_vec(0.5, uniform(0, 1), i % 2 ? 0 : 0.5));
    case WALLS:
        return i % 29 ? cube_at(at, 0.5) : i % 2 ? cube_at(at, 1e18) : box_at(at, abut_vec(1e18, 0.1, 1e18));
    case NEEDLES:
        return box_at(at, i % 2 ? abut_vec(10, 0.03, 0.03) : abut_vec(0.03, 0.03, 10));
    case DIAGONAL:
        return cube_at(abut_scale(100 * at.x, abut_vec(1, 1, -1)), 0.5);
    case HEAPED:
        return i % 8 ? cube_at(at, 0.2) : cube_at(abut_zero(), 1);
    default:
        return cube_at(at, uniform(0.4, 0.6));
    }
}

/* Each layout appears at a jump, and then drifts by whole eighths, which keeps ties. */
static void move_boxes(abut_box *boxes, size_t count, size_t frame)
{
    for (size_t i = 0; i < count; i++) {
        if (frame % FRAMES == 0)
            boxes[i] = box_in((layout)(frame / FRAMES), i);
        for (uint32_t axis = 0; axis < 2 && frame % FRAMES > 0; axis++) {
            const float step = (float)round(uniform(-1, 1)) / 8;
            boxes[i].low[axis] += step;
            boxes[i].high[axis] += step;
        }
    }
}

LOOP_TEST(every_broad_phase_finds_exactly_the_overlaps, 6)
{
    const size_t count = (size_t[]){BOXES, BOXES, 1, 2, 65, 300}[_i];
    use_threads(_i == 1 ? 3 : 1);
    seed((uint64_t)_i + 1);
    tally found;
    proxy_rig rigs[PHASES];
    for (size_t phase = 0; phase < PHASES; phase++)
        rigs[phase] = rig_for(phase, count, &found);
    abut_box *boxes = kept(count, sizeof *boxes);
    for (size_t frame = 0; frame < (size_t)LAYOUTS * FRAMES; frame++) {
        move_boxes(boxes, count, frame);
        tally wanted = {0};
        for (uint32_t i = 0; i < count; i++)
            for (uint32_t j = 0; j < i; j++)
                if (abut_box_overlaps(&boxes[i], &boxes[j]))
                    add_pairs(&wanted, &(abut_overlap){i, j}, 1);
        for (size_t phase = 0; phase < PHASES; phase++) {
            memcpy(rigs[phase].model->boxes, boxes, count * sizeof *boxes);
            found.count = found.sum = 0;
            expect(rig_find(&rigs[phase]));
            if (found.count != wanted.count || found.sum != wanted.sum)
                ck_abort_msg("%s, frame %zu: %zu pairs for %zu", broad_phases[phase], frame, (size_t)found.count,
                             (size_t)wanted.count);
        }
    }
}
END_TEST

/* The boxes of Terdiman's box pruning benchmark, from Microsoft's rand(). 275 of the pairs only touch. */
LOOP_TEST(every_broad_phase_finds_the_known_pairs_of_ten_thousand_boxes, PHASES)
{
    tally found = {0};
    proxy_rig rig = rig_for((size_t)_i, 10000, &found);
    uint32_t state = 42;
    for (size_t i = 0; i < rig.proxies.count; i++) {
        double drawn[6];
        for (size_t k = 0; k < 6; k++) {
            state = 214013U * state + 2531011U;
            drawn[k] = k < 3 ? (double)(state >> 16U & 4095U) - 2048 : (double)(state >> 16U & 127U);
        }
        rig.model->boxes[i] = box_at(abut_vec(drawn[0], drawn[1], drawn[2]), abut_vec(drawn[3], drawn[4], drawn[5]));
    }
    expect(rig_find(&rig) && found.count == 11811);
}
END_TEST

LOOP_TEST(every_broad_phase_takes_a_scene_with_no_models, PHASES)
{
    abut_scene *scene = load(text("<CollisionPipeline/><%s/>", broad_phases[_i]));
    run(scene, 2);
    expect(abut_scene_stats(scene)->pairs == 0);
}
END_TEST
