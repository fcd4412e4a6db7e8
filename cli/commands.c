/* The table of commands, from which the help, the manual page and the shell completion are generated. */
#include "cli.h"

const command commands[] = {
    {"run", "SCENE", SCENE_OPTIONS | RECORD_OPTIONS, "Simulate a scene", command_run,
     "Shows its progress on a terminal, and warns of bodies that move too far in a step, of contacts\n"
     "that are too stiff for it, and of solvers that do not converge.",
     "run ball.scn --time 2 --html ball.html\n"
     "run ball.scn --steps 500 --every 10 --states s.csv --set /Ball/mass.totalMass=2\n"},
    {"check", "SCENE", SCENE_OPTIONS, "Load and validate a scene, and print the pipeline that would run", command_check,
     "Reports every fault with its file and line, and takes no step.", "check ball.scn\n"},
    {"contacts", "SCENE", SCENE_OPTIONS, "Print the contacts of a scene's first state, as CSV", command_contacts,
     "Nothing moves, so the columns of the forces are empty.", "contacts stack.scn >contacts.csv\n"},
    {"distance", "FILE", LOADING_OPTIONS | PICTURE_OPTIONS | DISTANCE_OPTIONS,
     "Print signed distances, closest points and normals, as CSV", command_distance,
     "For a scene it measures each two solids or meshes, whether or not they would collide.\n"
     "A .csv, .tsv or .txt file holds a pair of ellipsoids or superquadrics in each row. Its headings are\n"
     "a1 b1 c1 for the radii, and perhaps x1 y1 z1, qx1 qy1 qz1 qw1 or rx1 ry1 rz1 in degrees, and the\n"
     "exponents n1_1 n2_1; the same with 2 for the second shape; and perhaps a name.",
     "distance stack.scn --within 0.1\ndistance pairs.csv --png pairs.png\n"},
    {"decompose", "MESH", DECOMPOSE_OPTIONS, "Write convex parts that stand for a closed mesh, as OBJ",
     command_decompose,
     "It reports their number and their distance from the mesh. A ConvexDecompositionCollisionModel\n"
     "takes the file as it is.",
     "decompose bracket.stl --tolerance 0.002 --output bracket-parts.obj\n"},
    {"compare", "SCENE", SCENE_OPTIONS | COMPARE_OPTIONS, "Time a scene with each broad phase or intersection method",
     command_compare, "Each takes the place of the scene's own, and keeps the attributes that both have.",
     "compare stack.scn --steps 500\ncompare stack.scn --stage intersection\n"},
    {"new", "scene|plugin NAME", NEW_OPTIONS, "Write a working scene or plugin to start from", command_new,
     "A scene is NAME.scn. A plugin is the folder NAME, with a C file, a Makefile, a scene and a test.\n"
     "It never overwrites a file.",
     "new scene drop\nnew plugin mine\nnew plugin cone --kind shape\n"},
    {"verify-plugin", "FILE", 0, "Try a plugin's shapes, intersectors, broad phases, responses and forces",
     command_verify,
     "It compares them with slow references, on seeded and on degenerate poses. For each failure it writes\n"
     "a small scene that shows it, as failure-N.scn, and the exit status is then 1.",
     "verify-plugin mine/mine.so\n"},
    {"components", "", LIST_OPTIONS, "List the components that the plugins offer", command_components,
     "They are listed by plugin, in the order in which the plugins were found.", "components --plugins mine\n"},
    {"describe", "NAME", 0, "Show a component's attributes, with their units and defaults", command_describe,
     "Any of the component's names will do.", "describe SphereCollisionModel\n"},
    {"pairs", "[METHOD]", 0, "Show which intersector serves each pair of shapes", command_pairs,
     "With no METHOD it shows every intersection method.", "pairs LocalMinDistance\n"},
    {"schema", "", 0, "Print an XML Schema, with which editors complete and validate scenes", command_schema,
     "A scene names it in its root's xsi:noNamespaceSchemaLocation.", "schema >abut.xsd\n"},
    {0},
};

const command *command_named(const char *name)
{
    for (const command *entry = commands; entry->name; entry++)
        if (strcmp(entry->name, name) == 0)
            return entry;
    complain("there is no command '%s'; `abut --help` lists them", name);
    return NULL;
}
