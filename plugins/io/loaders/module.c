/* The module of mesh loaders. */
#include "loader.h"

ABUT_PLUGIN("loaders", ABUT_COMPONENTS(&obj_loader_type, &gmsh_loader_type, &vtk_loader_type, &stl_loader_type,
                                       &ply_loader_type, &off_loader_type, &xsp_loader_type, &sphere_loader_type));
