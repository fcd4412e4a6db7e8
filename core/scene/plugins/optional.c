/* The stock components that a build leaves out when it lacks a library, so that a message can name that library. */
#include "scene/plugins/registry.h"

static const struct {
    const char *components, *library, *package;
} optionals[] = {
    {"ConvexCollisionModel ConvexDecompositionCollisionModel", "Qhull", "libqhull-dev"},
    {"SparseLDLSolver EigenSimplicialLDLT EigenSimplicialLLT EigenSparseLU EigenSparseQR CholeskySolver "
     "AMDOrderingMethod COLAMDOrderingMethod NaturalOrderingMethod MetisOrderingMethod MatrixLinearSystem "
     "ConstantSparsityPatternSystem MatrixFreeSystem",
     "SuiteSparse", "libsuitesparse-dev"},
    {"MeshAssimpLoader", "Assimp", "libassimp-dev"},
    {"PngPicture", "libpng", "libpng-dev"},
};

const char *optional_missing(const char *component)
{
    for (size_t k = 0; k < ABUT_COUNT(optionals); k++)
        if (abut_word_among(abut_word_of(component), optionals[k].components))
            return abut_format("this Abut was built without %s, so it has no %s; install %s and build it again",
                               optionals[k].library, component, optionals[k].package);
    return NULL;
}
