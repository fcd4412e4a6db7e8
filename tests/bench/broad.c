/* Times each broad phase beside Bullet's dynamic tree on the same moving boxes, and fails if their pair counts differ.
 */
#include "bench.h"
#include "bullet.h"
#include "tests/proxies.h"

enum { BOXES = 100000, FRAMES = 40, PHASES = ABUT_COUNT(broad_phases) };

/* A method stops early once it has had this many seconds, but after an even number of frames, since Bullet's
 * alternate between cheap and dear. */
#define MAX_SECONDS 1.5
/* The boxes' volume over that of their room, and the most that one moves along an axis in a frame. */
#define FILL 0.25
#define SPEED 0.05

typedef enum workload { ALIKE, MIXED, WORKLOADS } workload;

typedef struct swarm {
    size_t count;
    double room;
    abut_vec3 at[BOXES], velocity[BOXES], half[BOXES];
    size_t pairs[FRAMES + 1]; /* as first counted; 0 until then */
} swarm;

static abut_vec3 draw(unsigned short state[3], double low, double high)
{
    const double x = erand48(state), y = erand48(state), z = erand48(state);
    return abut_madd(abut_vec(low, low, low), high - low, abut_vec(x, y, z));
}

/* Mixed sizes run from 0.5 to 50, and the number above a size falls as its square. */
static void scatter(swarm *boxes, workload kind)
{
    unsigned short state[3] = {1, 2, 3};
    boxes->count = scaled(BOXES);
    double volume = 0;
    for (size_t i = 0; i < boxes->count; i++) {
        const double size = kind == MIXED ? 0.5 / sqrt(1 - 0.9999 * erand48(state)) : 1;
        boxes->half[i] = abut_scale(size, draw(state, 0.4, 0.6));
        volume += size * size * size;
    }
    boxes->room = cbrt(volume / FILL);
    for (size_t i = 0; i < boxes->count; i++) {
        boxes->at[i] = draw(state, 0, boxes->room);
        boxes->velocity[i] = draw(state, -SPEED, SPEED);
    }
    for (size_t frame = 0; frame <= FRAMES; frame++)
        boxes->pairs[frame] = 0;
}

static double rebound(double at, double room)
{
    return room - fabs(room - fabs(at));
}

static void place(const swarm *boxes, size_t frame, abut_box *placed)
{
    for (size_t i = 0; i < boxes->count; i++) {
        const abut_vec3 free = abut_madd(boxes->at[i], (double)frame, boxes->velocity[i]);
        const abut_vec3 centre =
            abut_vec(rebound(free.x, boxes->room), rebound(free.y, boxes->room), rebound(free.z, boxes->room));
        placed[i] = abut_box_make(abut_sub(centre, boxes->half[i]), abut_add(centre, boxes->half[i]), 0);
    }
}

/* One of ours, or else Bullet. */
typedef struct runner {
    const char *name;
    abut_box *boxes;
    proxy_rig rig;
    bullet_tree *bullet;
    ABUT_ARRAY(abut_overlap) pairs;
} runner;

static void keep_pairs(void *data, const abut_overlap *overlaps, size_t count)
{
    runner *own = data;
    ABUT_RESERVE(own->pairs, own->pairs.count + count);
    for (size_t k = 0; k < count; k++)
        own->pairs.at[own->pairs.count++] = overlaps[k];
}

static void give_up(const char *name, const char *why)
{
    fprintf(stderr, "%s %s\n", name, why);
    exit(EXIT_FAILURE);
}

/* Milliseconds a frame. Frame 0 builds whatever the method keeps, and is not counted. */
static double time_frames(runner *own, swarm *boxes)
{
    double spent = 0;
    size_t frame = 0;
    for (; frame <= FRAMES && (spent < MAX_SECONDS || frame % 2 == 0); frame++) {
        place(boxes, frame, own->boxes);
        own->pairs.count = 0;
        const double start = thread_seconds();
        if (own->bullet)
            bullet_update(own->bullet, (const float *)own->boxes);
        else if (!rig_find(&own->rig))
            give_up(own->name, "failed");
        spent += frame > 0 ? thread_seconds() - start : 0;
        const size_t pairs = own->bullet ? bullet_pairs(own->bullet) : own->pairs.count;
        if (boxes->pairs[frame] != 0 && boxes->pairs[frame] != pairs)
            give_up(own->name, "finds another number of pairs than those before it");
        boxes->pairs[frame] = pairs;
    }
    return 1e3 * spent / (double)(frame - 1);
}

static double time_bullet(swarm *boxes, bool deferred)
{
    static abut_box placed[BOXES];
    place(boxes, 0, placed);
    runner own = {"Bullet", placed, .bullet = bullet_make((const float *)placed, boxes->count, deferred)};
    const double taken = time_frames(&own, boxes);
    bullet_free(own.bullet);
    return taken;
}

static double time_ours(swarm *boxes, const abut_context *context, const char *name)
{
    static const abut_model *owners[BOXES];
    char xml[256];
    snprintf(xml, sizeof xml, "<Node>" PROXY_SCENE "</Node>", name, boxes->count);
    abut_scene *scene = NULL;
    if (abut_scene_parse(context, "bench.scn", xml, NULL, &scene) != ABUT_OK)
        give_up(name, "does not load");
    runner own = {name};
    own.rig = rig_make(scene, owners, keep_pairs, &own);
    own.boxes = own.rig.model->boxes;
    const double taken = time_frames(&own, boxes);
    abut_scene_free(scene);
    return taken;
}

static void print_row(const char *name, const double values[WORKLOADS])
{
    printf("| %-28s | %9.1f | %9.1f |\n", name, values[ALIKE], values[MIXED]);
    fflush(stdout);
}

int main(void)
{
    static swarm swarms[WORKLOADS];
    abut_context *context = one_thread();
    for (workload kind = 0; kind < WORKLOADS; kind++)
        scatter(&swarms[kind], kind);

    printf("\n%zu moving boxes on one thread\n\n| %-28s | %9s | %9s |\n|---|---|---|\n", swarms[ALIKE].count,
           "ms a frame", "Alike", "Mixed");
    double row[WORKLOADS], best[2][WORKLOADS] = {{0}};
    for (size_t method = 0; method < 2 + PHASES; method++) {
        const bool ours = method >= 2;
        const char *name = ours ? broad_phases[method - 2] : method ? "Bullet, deferred" : "Bullet";
        for (workload kind = 0; kind < WORKLOADS; kind++) {
            row[kind] = ours ? time_ours(&swarms[kind], context, name) : time_bullet(&swarms[kind], method == 1);
            best[ours][kind] = best[ours][kind] > 0 ? abut_min(best[ours][kind], row[kind]) : row[kind];
        }
        print_row(name, row);
    }
    for (workload kind = 0; kind < WORKLOADS; kind++)
        row[kind] = best[0][kind] / best[1][kind];
    print_row("Bullet's best over ours", row);
    printf("\nAll agree on the pairs: %zu and %zu in the first frame.\n", swarms[ALIKE].pairs[1],
           swarms[MIXED].pairs[1]);
    abut_context_free(context);
    return EXIT_SUCCESS;
}
