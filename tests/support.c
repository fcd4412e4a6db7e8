#include "support.h"

#include "fixture.h"

#include <ftw.h>
#include <unistd.h>

typedef struct belonging {
    struct belonging *next;
    void (*release)(void *data);
    void *data;
} belonging;

static belonging *belongings;
static char folder[] = "/tmp/abut-test-XXXXXX";
static const char *said = "", *last_scene = "";
static abut_context *usual;
static uint64_t random_state = 1;

static void *keep(void *data, void (*release)(void *data))
{
    belonging *entry = malloc(sizeof *entry);
    expect(entry && data);
    *entry = (belonging){belongings, release, data};
    belongings = entry;
    return data;
}

void fixture_begin(void)
{
    strcpy(folder + strlen(folder) - 6, "XXXXXX"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    expect(mkdtemp(folder) && chdir(folder) == 0);
    unsetenv("ABUT_PLUGIN_PATH");
    unsetenv("ABUT_DATA_PATH");
}

static int remove_entry(const char *path, const struct stat *kind, int flag, struct FTW *walk)
{
    (void)kind, (void)flag, (void)walk;
    return remove(path);
}

void fixture_end(void)
{
    while (belongings) {
        belonging *entry = belongings;
        belongings = entry->next;
        entry->release(entry->data);
        free(entry);
    }
    usual = NULL;
    said = last_scene = "";
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *text(const char *format, ...)
{
    char *made = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&made, format, arguments);
    va_end(arguments);
    expect(length >= 0);
    return keep(made, free);
}

void *kept(size_t count, size_t size)
{
    return keep(calloc(count + 1, size), free);
}

static void note(void *user, const abut_message *message)
{
    (void)user;
    said = text("%s%s:%zu: %s: %s\n", said, message->file ? message->file : "abut", message->line,
                (const char *[]){"note", "warning", "error"}[message->severity], message->text);
}

const char *messages(void)
{
    return said;
}

void forget_messages(void)
{
    said = "";
}

static void free_context(void *context)
{
    abut_context_free(context);
}

static void free_scene(void *scene)
{
    abut_scene_free(scene);
}

static abut_context *context_from(abut_settings settings)
{
    abut_context *context = NULL;
    settings.log = note;
    expect(abut_context_create(&settings, &context) == ABUT_OK);
    return keep(context, free_context);
}

abut_context *context_with(uint32_t threads)
{
    return context_from((abut_settings){.threads = threads});
}

void use_plugin(const abut_plugin *plugin)
{
    usual = context_from((abut_settings){.threads = 1, .plugins = (const abut_plugin *const[]){plugin, NULL}});
}

void use_threads(uint32_t threads)
{
    usual = context_with(threads);
}

abut_scene *try_load(const char *root, const char *inside)
{
    abut_scene *scene = NULL;
    last_scene = inside;
    if (!usual)
        use_threads(1);
    const char *xml =
        text("<Node name='root' %s %s>\n%s\n</Node>", root, strstr(root, "gravity") ? "" : "gravity='0 0 0'", inside);
    const abut_status status = abut_scene_parse(usual, "scene.scn", xml, NULL, &scene);
    expect(status == (scene ? ABUT_OK : ABUT_ERR_INPUT));
    return scene ? keep(scene, free_scene) : NULL;
}

abut_scene *load_with(const char *root, const char *inside)
{
    forget_messages();
    abut_scene *scene = try_load(root, inside);
    expect(scene);
    return scene;
}

abut_scene *load(const char *inside)
{
    return load_with("", inside);
}

void run(abut_scene *scene, int steps)
{
    for (int step = 0; step < steps; step++)
        expect(abut_scene_step(scene) == ABUT_OK);
}

void run_to_failure(abut_scene *scene, int steps)
{
    while (steps-- > 0 && abut_scene_step(scene) == ABUT_OK)
        continue;
    expect(abut_scene_status(scene) == ABUT_ERR_RUN);
}

const abut_contact *detect(abut_scene *scene, size_t *count)
{
    expect(abut_scene_detect(scene) == ABUT_OK);
    return abut_scene_contacts(scene, count);
}

abut_state *state_of(const abut_scene *scene, const char *node)
{
    size_t count = 0;
    abut_state *const *states = abut_scene_states(scene, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(states[i]->component->node->name, node) == 0)
            return states[i];
    fail_at(__FILE__, __LINE__, text("a state in %s", node));
}

abut_vec3 force_on(const abut_scene *scene, const char *node)
{
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(scene, &count);
    const abut_state *state = state_of(scene, node);
    abut_vec3 sum = abut_zero();
    for (size_t k = 0; k < count; k++)
        sum = abut_madd(sum, (contacts[k].b->state->root == state) - (contacts[k].a->state->root == state),
                        contacts[k].force);
    return sum;
}

void write_file(const char *name, const char *content)
{
    FILE *file = fopen(name, "wb");
    expect(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

char *read_file(const char *name)
{
    FILE *file = fopen(name, "rb");
    expect(file && fseek(file, 0, SEEK_END) == 0);
    const size_t size = (size_t)ftell(file);
    char *content = kept(size, 1);
    rewind(file);
    expect(fread(content, 1, size, file) == size);
    fclose(file);
    return content;
}

void seed(uint64_t value)
{
    random_state = value * 0x9e3779b97f4a7c15U + 1;
}

double uniform(double low, double high)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)((random_state ^ random_state >> 29U) >> 11U) * 0x1p-53;
}

abut_vec3 random_vector(double size)
{
    const double x = uniform(-size, size), y = uniform(-size, size);
    return abut_vec(x, y, uniform(-size, size));
}

abut_vec3 random_direction(void)
{
    const double z = uniform(-1, 1), angle = uniform(0, 2 * ABUT_PI), r = sqrt(1 - z * z);
    return abut_vec(r * cos(angle), r * sin(angle), z);
}

abut_quat random_turn(void)
{
    const abut_vec3 axis = random_direction();
    return abut_quat_from_rotvec(abut_scale(uniform(0, ABUT_PI), axis));
}

const char *vector_text(abut_vec3 v)
{
    return text(" %.17g %.17g %.17g ", v.x, v.y, v.z);
}

const char *pipeline(const char *method, double alarm, double contact, const char *response)
{
    const char *distances =
        strstr(method, "Discrete") ? "" : text("alarmDistance='%.17g' contactDistance='%.17g'", alarm, contact);
    return text("<CollisionPipeline/><BruteForceBroadPhase/><%s %s/><CollisionResponse response='%s'/>", method,
                distances, response);
}

const char *particles(const char *name, const char *positions, const char *inside)
{
    return text("<Node name='%s'><MechanicalObject position='%s'/>%s</Node>", name, positions, inside);
}

const char *frame(const char *name, abut_vec3 at, abut_quat turn, const char *inside)
{
    return text("<Node name='%s'><MechanicalObject template='Rigid3d' position='%s %s %.17g'/>%s</Node>", name,
                vector_text(at), vector_text(abut_vec(turn.x, turn.y, turn.z)), turn.w, inside);
}

void fail_at(const char *file, int line, const char *what)
{
    ck_abort_msg("%s:%d: expected %.1000s\n%.1000s%.1500s", file, line, what, said, last_scene);
    abort();
}

void near_at(const char *file, int line, const char *what, double value, double wanted, double tolerance)
{
    if (!(fabs(value - wanted) <= tolerance))
        fail_at(file, line, text("%s to be %.12g +- %.2g, not %.12g", what, wanted, tolerance, value));
}

void vector_at(const char *file, int line, const char *what, abut_vec3 value, abut_vec3 wanted, double tolerance)
{
    if (!(abut_distance(value, wanted) <= tolerance))
        fail_at(file, line, text("%s to be%s+- %.2g, not%s", what, vector_text(wanted), tolerance, vector_text(value)));
}

void has_at(const char *file, int line, const char *whole, const char *part)
{
    if (!strstr(whole, part))
        fail_at(file, line, text("'%s' in: %s", part, whole));
}
