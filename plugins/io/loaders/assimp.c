/* COLLADA and glTF meshes, in a module of their own. Assimp is slow to load, so it is opened only when a scene names
 * such a file. */
#include "loader.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#define FUNCTIONS(X) \
    X(aiCreatePropertyStore) \
    X(aiSetImportPropertyInteger) \
    X(aiImportFileExWithProperties) X(aiReleasePropertyStore) X(aiGetErrorString) X(aiReleaseImport)
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses): it is a declaration */
#define FIND(name) found = found && find(library, #name, (void *)&assimp.name);

static struct {
    FUNCTIONS(DECLARE)
    bool loaded;
} assimp;

/* Assimp keeps its last error in a global. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Sets a pointer to a function, which ISO C cannot convert from dlsym's result. */
static bool find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

static bool load_library(void)
{
    void *library = dlopen(ASSIMP_SONAME, RTLD_LAZY);
    bool found = library != NULL;
    FUNCTIONS(FIND)
    return found;
}

/* Applies the file's units and the transforms of its nodes, but keeps its axes whichever it calls up, as ROS does. */
static const struct aiScene *import(const char *path, char *fault, size_t size)
{
    const struct aiScene *scene = NULL;
    pthread_mutex_lock(&lock);
    assimp.loaded = assimp.loaded || load_library();
    if (assimp.loaded) {
        struct aiPropertyStore *options = assimp.aiCreatePropertyStore();
        assimp.aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
        assimp.aiSetImportPropertyInteger(options, AI_CONFIG_PP_RVC_FLAGS,
                                          aiComponent_NORMALS | aiComponent_TANGENTS_AND_BITANGENTS |
                                              aiComponent_COLORS | aiComponent_TEXCOORDS);
        scene = assimp.aiImportFileExWithProperties(path,
                                                    aiProcess_ValidateDataStructure | aiProcess_RemoveComponent |
                                                        aiProcess_PreTransformVertices | aiProcess_Triangulate |
                                                        aiProcess_JoinIdenticalVertices,
                                                    NULL, options);
        assimp.aiReleasePropertyStore(options);
        snprintf(fault, size, "Assimp cannot read it (%.200s); export it again",
                 scene ? "" : assimp.aiGetErrorString());
    } else {
        snprintf(fault, size, "it needs %s, which cannot be loaded; install Assimp", ASSIMP_SONAME);
    }
    pthread_mutex_unlock(&lock);
    return scene;
}

static void release(void *data)
{
    const struct aiScene **scene = data;
    if (*scene)
        assimp.aiReleaseImport(*scene);
    *scene = NULL;
}

static bool add_part(const abut_text *text, const struct aiMesh *part, abut_topology *mesh)
{
    const uint32_t first = (uint32_t)mesh->points.count;
    for (const struct aiVector3D *p = part->mVertices; p < part->mVertices + part->mNumVertices; p++) {
        const abut_vec3 point = abut_vec((double)p->x, (double)p->y, (double)p->z);
        if (!isfinite(abut_length(point)))
            return abut_text_error(text, "a vertex is not finite; export the mesh again");
        ABUT_PUSH(mesh->points, point);
    }
    for (const struct aiFace *face = part->mFaces; face < part->mFaces + part->mNumFaces; face++) {
        const unsigned *at = face->mIndices;
        if (face->mNumIndices == 3)
            loader_add_element(mesh, ABUT_TRIANGLE, (const uint32_t[]){first + at[0], first + at[1], first + at[2]});
    }
    return true;
}

static bool read_assimp(const void *self, abut_text *text, abut_topology *mesh)
{
    char fault[300];
    const struct aiScene **scene = ABUT_NEW(const struct aiScene *, 1);
    (void)self;
    abut_defer(release, (void *)scene);
    *scene = import(text->path, fault, sizeof fault);
    if (!*scene)
        return abut_text_error(text, "%s", fault);
    bool done = true;
    for (unsigned k = 0; k < (*scene)->mNumMeshes && done; k++)
        done = add_part(text, (*scene)->mMeshes[k], mesh);
    release((void *)scene);
    return done && loader_finish(text, mesh, 0);
}

static const abut_component_type assimp_loader_type = {
    .name = "MeshAssimpLoader",
    .help = "Reads all the triangles of a COLLADA or glTF file, in metres",
    LOADER("dae gltf glb", read_assimp, loader, loader_attributes, loader_init),
};

ABUT_PLUGIN("assimp", ABUT_COMPONENTS(&assimp_loader_type));
