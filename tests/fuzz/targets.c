#include "targets.h"

#include <stdlib.h>

/* A small input may ask for a large scene. That is no fault, but is slow. */
enum { MAX_AT_ONCE = 4 << 20, MAX_IN_ALL = 48 << 20 };

#define MESH(loader, file) \
    file, "<Node><" loader " name='m' filename='" file \
          "'/><MeshTopology src='@m'/><MechanicalObject src='@m'/><TriangleCollisionModel/></Node>"
#define FRAME "<MechanicalObject template='Rigid3d'/>"

/* With no scene, the input is the scene. With no file, it is the function of a field. With neither, it tells how to
 * forge a checkpoint. */
static const struct target {
    const char *name, *file, *scene;
} targets[] = {
    {"scene", "input.scn", NULL},
    {"obj", MESH("MeshOBJLoader", "input.obj")},
    {"stl", MESH("MeshSTLLoader", "input.stl")},
    {"ply", MESH("MeshPLYLoader", "input.ply")},
    {"off", MESH("MeshOffLoader", "input.off")},
    {"gmsh", MESH("MeshGmshLoader", "input.msh")},
    {"vtk", MESH("MeshVTKLoader", "input.vtk")},
    {"vtu", MESH("MeshVTKLoader", "input.vtu")},
    {"xs3", MESH("MeshXspLoader", "input.xs3")},
    {"sph", "input.sph", "<Node><SphereLoader name='m' filename='input.sph'/><MechanicalObject src='@m'/></Node>"},
    {"states", "input.txt", "<Node><MechanicalObject size='2'/><ReadState filename='input.txt'/></Node>"},
    {"harmonics", "input.txt", "<Node>" FRAME "<SphericalHarmonicCollisionModel filename='input.txt'/></Node>"},
    {"pairs", "input.csv",
     "<Node><PairTable name='t' filename='input.csv'/><MechanicalObject template='Rigid3d' "
     "src='@t'/><SuperquadricCollisionModel src='@t'/></Node>"},
    {"grains", "input.csv",
     "<Node><GrainFill name='f' filename='input.csv' unit='m' box='0 0 0 90 90 90' count='4'/><MechanicalObject "
     "template='Rigid3d' src='@f'/><OBBCollisionModel src='@f'/></Node>"},
    {"formula", NULL,
     "<Node>" FRAME "<DistanceFieldCollisionModel name='m' box='-1 -1 -1 1 1 1' spacing='0.5'/></Node>"},
#ifdef WITH_HDF5
    {"checkpoint"},
#endif
};

static const struct target *chosen;
static abut_context *context;
static size_t allocated, errors;
static bool limited;

static bool may_allocate(void *user, size_t bytes)
{
    (void)user;
    allocated += bytes;
    return !limited || (bytes <= MAX_AT_ONCE && allocated <= MAX_IN_ALL);
}

static void count_errors(void *user, const abut_message *message)
{
    (void)user;
    errors += message->severity == ABUT_ERROR && message->text[0] != '\0';
}

bool fuzz_start(const char *name)
{
    chosen = NULL;
    for (size_t k = 0; k < ABUT_COUNT(targets); k++)
        chosen = strcmp(targets[k].name, name) == 0 ? &targets[k] : chosen;
    const abut_settings settings = {.threads = 1,
                                    .log = count_errors,
                                    .may_allocate = may_allocate,
                                    .checkpoints = chosen && !chosen->file && !chosen->scene};
    return chosen && abut_context_create(&settings, &context) == ABUT_OK;
}

static bool is_finite(const abut_scene *scene)
{
    size_t count = 0;
    abut_state *const *states = abut_scene_states(scene, &count);
    bool finite = true;
    for (size_t s = 0; s < count; s++)
        for (size_t i = 0; i < states[s]->count; i++)
            finite &= isfinite(abut_square(states[s]->x[i])) && (!states[s]->mass || isfinite(states[s]->mass[i]));
    return finite;
}

static void begin_trial(void)
{
    allocated = errors = 0;
    limited = true;
}

static bool end_trial(abut_scene *scene, bool accepted)
{
    if (accepted ? errors > 0 || !is_finite(scene) : errors == 0)
        abort();
    abut_scene_free(scene);
    limited = false;
    return accepted;
}

bool fuzz_one(const uint8_t *bytes, size_t size)
{
#ifdef WITH_HDF5
    if (!chosen->file && !chosen->scene) {
        abut_scene *saved = forgery_make(context, bytes, size);
        begin_trial();
        return end_trial(saved, forgery_resume(saved));
    }
#endif
    char setting[512];
    snprintf(setting, sizeof setting, "/m.function=%.*s", size < 400 ? (int)size : 400, (const char *)bytes);
    FILE *file = chosen->file ? fopen(chosen->file, "wb") : NULL;
    if (chosen->file && (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0))
        abort();
    const abut_load_options options = {.overrides = (const char *const[]){chosen->file ? NULL : setting, NULL}};
    abut_scene *scene = NULL;
    begin_trial();
    const bool accepted = (chosen->scene ? abut_scene_parse(context, "input.scn", chosen->scene, &options, &scene)
                                         : abut_scene_load(context, "input.scn", &options, &scene)) == ABUT_OK;
    return end_trial(scene, accepted);
}

void fuzz_end(void)
{
#ifdef WITH_HDF5
    forgery_end();
#endif
    abut_context_free(context);
    context = NULL;
}
