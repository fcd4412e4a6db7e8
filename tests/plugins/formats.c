/* The mesh formats that have several versions and encodings: Gmsh, VTK, PLY and STL. */
#include "mesh_files.h"

#include <stdio.h>
#include <unistd.h>

#define GMSH "MeshGmshLoader"
#define VTK "MeshVTKLoader"
#define PLY "MeshPLYLoader"
#define STL "MeshSTLLoader"

#define POINTS "0 0 0 1 0 0 0 2 0 0 0 -0.5"
#define NODES "4\n7 0 0 0\n3 1 0 0\n9 0 2 0\n1 0 0 -0.5\n"
#define MSH(version) "$MeshFormat\n" version " 0 8\n$EndMeshFormat\n"
#define MSH2(rows) MSH("2.2") "$Nodes\n" NODES "$EndNodes\n$Elements\n" rows "$EndElements\n"
#define LEGACY(form, set) "# vtk DataFile Version 3.0\n\n" form "\nDATASET " set "\nPOINTS 4 float\n"
#define GRID LEGACY("ASCII", "UNSTRUCTURED_GRID") POINTS "\n"
#define SURFACE LEGACY("ASCII", "POLYDATA") POINTS "\n"
#define ARRAY(name, type, values) "<DataArray Name='" name "' type='" type "' format='ascii'>" values "</DataArray>\n"
#define XML_POINTS "<Points>" ARRAY("p", "Float64", POINTS) "</Points>"
#define XML(options, connectivity, appended) \
    "<VTKFile " options "><UnstructuredGrid><Piece NumberOfPoints='4' NumberOfCells='2'>\n" XML_POINTS \
    "<Cells><DataArray Name='connectivity' type='Int32' " connectivity \
    "</DataArray>\n" ARRAY("offsets", "Int64", "3 7") \
        ARRAY("types", "UInt8", "5 10") "</Cells></Piece></UnstructuredGrid>" appended "</VTKFile>"
#define APPENDED(options, encoding, data) \
    XML(options, "format='appended' offset='0'>", "<AppendedData encoding='" encoding "'>\n_" data "\n</AppendedData>")
/* The 32-bit corners 2 1 0 0 1 2 3 after their header: plain, and deflated in two blocks. */
#define BASE64 "HAAAAAIAAAABAAAAAAAAAAAAAAABAAAAAgAAAAMAAAA="
#define DEFLATED "AgAAABAAAAAMAAAADwAAABEAAAA=eJxjYmBgYGRAAAAAPAAEeJxjZGBgYAJiZiAGAAA0AAc="
#define ZLIB "compressor='vtkZLibDataCompressor'"
#define PLY_HEAD(format) \
    "ply\nformat " format " 1.0\ncomment c\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n" \
    "element face 2\nproperty list uchar int vertex_indices\nproperty short flags\nend_header\n"
#define FACET(a, b, c) "facet normal 0 0 1\nouter loop\nvertex " a "\nvertex " b "\nvertex " c "\nendloop\nendfacet\n"
#define TEN "solid ...."
#define STL_HEAD TEN TEN TEN TEN TEN TEN TEN TEN

#define SOLID "|2 1 0||0 1 2 3|"
#define FACES "|2 1 0|0 1 2 3||"

/* Each has the four points above. */
static const struct {
    const char *loader, *elements, *content;
} samples[] = {
    {GMSH, SOLID, "$NOD\n" NODES "$ENDNOD\n$ELM\n2\n1 2 1 1 3 9 3 7\n2 4 1 1 4 7 3 9 1\n$ENDELM\nthe end\n"},
    {GMSH, SOLID, MSH2("3\n1 15 0 7\n2 2 2 1 1 9 3 7\n3 11 1 5 7 3 9 1 7 7 7 7 7 7\n")},
    {GMSH, SOLID,
     "$MeshFormat\n2.2 1 8\n{i 1}\n$EndMeshFormat\n$Nodes\n4\n{i 7}{d 0 0 0}{i 3}{d 1 0 0}{i 9}{d 0 2 0}{i 1}{d 0 0 "
     "-0.5}\n"
     "$EndNodes\n$Elements\n2\n{i 2 1 1 1 5 9 3 7 4 1 0 2 7 3 9 1}\n$EndElements\n"},
    {GMSH, SOLID,
     MSH("4") "$Nodes\n1 4\n1 3 0 " NODES
              "$EndNodes\n$Elements\n2 2\n1 2 2 1\n1 9 3 7\n1 3 4 1\n2 7 3 9 1\n$EndElements\n"},
    {GMSH, SOLID,
     MSH("4.1") "$Entities\n0 0 0 0\n$EndEntities\n$Nodes\n2 4 1 9\n1 1 1 1\n7\n0 0 0 0.3\n3 1 0 3\n3\n9\n1\n"
                "1 0 0\n0 2 0\n0 0 -0.5\n$EndNodes\n$Elements\n2 2 1 2\n2 1 2 1\n1 9 3 7\n3 1 4 1\n2 7 3 9 "
                "1\n$EndElements\n"},
    {GMSH, SOLID,
     "$MeshFormat\n4.1 1 8\n{I 1}\n$EndMeshFormat\n$Nodes\n{L 1 4 1 9}{I 3 1 0}{L 4 7 3 9 1}{D " POINTS "}\n$EndNodes\n"
     "$Elements\n{L 2 2 1 2}{I 2 1 2}{L 1 1 9 3 7}{I 3 1 4}{L 1 2 7 3 9 1}\n$EndElements\n"},
    {GMSH, SOLID, MSH2("4\n1 2 2 1 1 9 3 7\n2 2 2 2 1 9 3 7\n3 4 2 3 1 7 3 9 1\n4 4 2 4 1 7 3 9 1\n")},
    {GMSH, "||0 1 2 3||", MSH2("1\n1 36 0 7 3 9 1 7 7 7 7 7 7 7 7 7 7 7 7\n")},
    {VTK, SOLID, GRID "CELLS 2 18\n6 2 1 0 3 3 3\n10 0 1 2 3 0 0 0 0 0 0\nCELL_TYPES 2\n69 71\n"},
    {VTK, FACES,
     SURFACE "FIELD f 4\ns 1 3 string\na%20b\n\nc\nNULL_ARRAY\nt 3 1 int\n1 2 3\nMETADATA\nCOMPONENT_NAMES\nu\n\nw\n\n"
             "b 1 2 bit\n1 0\nPOLYGONS 2 9\n3 2 1 0\n4 0 1 2 3\n"},
    {VTK, FACES,
     LEGACY("BINARY", "POLYDATA") "{F " POINTS "}\nFIELD f 2\ns 1 3 string\n{b 195}a b{b 192 128 2}cd\n"
                                  "b 1 9 bit\n{b 255 128}\nPOLYGONS 2 9\n{I 3 2 1 0 4 0 1 2 3}\n"},
    {VTK, SOLID, XML("note='\xe9'", "format='ascii'>2 1 0 0 1 2 3", "")},
    {STL, "|0 1 2 1 0 3|||",
     "solid\n" FACET("0 0 0", "1 0 0", "0 2 0") FACET("1 0 0", "0 0 0", "0 0 -0.5") "endsolid\n{i 0}"},
    {VTK, SOLID, GRID "CELLS 2 9\n3 2 1 0\n4 0 1 2 3\nCELL_TYPES 2\n5 10\nPOINT_DATA 4\nSCALARS s int\n"},
    {VTK, SOLID,
     LEGACY("BINARY", "UNSTRUCTURED_GRID") "{F " POINTS
                                           "}\nCELLS 2 9\n{I 3 2 1 0 4 0 1 2 3}\nCELL_TYPES 2\n{I 5 10}\n"},
    {VTK, SOLID,
     GRID "METADATA\nINFORMATION 0\n\nCELLS 3 7\nOFFSETS vtktypeint64\n0 3 7\nCONNECTIVITY vtktypeint64\n2 1 0 0 1 2 "
          "3\nCELL_TYPES 2\n5 10\n"},
    {VTK, "||0 1 3 2||0 1 3 2 3 2 0 1", GRID "CELLS 2 14\n4 0 1 2 3\n8 0 1 2 3 3 2 1 0\nCELL_TYPES 2\n8 11\n"},
    {VTK, FACES, SURFACE "FIELD f 1\nt 1 2 double\n1 2\nPOLYGONS 2 9\n3 2 1 0\n4 0 1 2 3\n"},
    {VTK, "|0 1 2 2 1 3|||", SURFACE "TRIANGLE_STRIPS 1 5\n4 0 1 2 3\n"},
    {VTK, "3 1 1 0||||", SURFACE "LINES 1 4\n3 3 1 0\n"},
    {VTK, SOLID, XML("", "format='ascii'>2 1 0 0 1 2 3", "")},
    {VTK, SOLID, XML("", "format='binary'>\n" BASE64 "\n", "")},
    {VTK, SOLID, XML(ZLIB, "format='binary'>" DEFLATED, "")},
    {VTK, SOLID, APPENDED(ZLIB, "base64", DEFLATED)},
    {VTK, SOLID, APPENDED("header_type='UInt64' byte_order='BigEndian'", "raw", "{L 28}{I 2 1 0 0 1 2 3}")},
    {VTK, FACES,
     "<VTKFile><PolyData><Piece NumberOfPoints='4' NumberOfPolys='2'>" XML_POINTS
     "<Polys>" ARRAY("connectivity", "Int32", "2 1 0 0 1 2 3")
         ARRAY("offsets", "Int32", "3 7") "</Polys></Piece></PolyData></VTKFile>"},
    {GMSH, "|||0 1 2 3|", MSH2("1\n1 137 0 7 3 9 1 7 7 7 7 7 7 7 7 7 7 7 7\n")},
    {GMSH, "|||0 1 2 3|", MSH2("1\n1 32 0 7 3 9 1 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7\n")},
    {VTK, SOLID, GRID "cell_types 2\n5 10\nPOINT_DATA 4\nSCALARS s int\n1 2 3 4\nCELLS 2 9\n3 2 1 0\n4 0 1 2 3\n"},
    {VTK, SOLID,
     "# vtk\n\nBINARY\nDATASET UNSTRUCTURED_GRID\nCELL_TYPES 2\n{I 5 10}\nCELLS 2 9\n{I 3 2 1 0 4 0 1 2 3}\nPOINTS 4 "
     "Float\n{F " POINTS "}\n"},
    {PLY, "|0 1 2 2 1 3 3 0 1|||",
     "ply\nformat ascii 1.0\nCreated by Blender3D 249\nelement vertex 4\nproperty float x\nproperty float y\nproperty "
     "float z\n"
     "element tristrips 1\nproperty list int int vertex_indices\nend_header\n" POINTS "\n8 0 1 2 3 -1 3 0 1\n"},
    {PLY, FACES, PLY_HEAD("ascii") POINTS "\n3 2 1 0 -1\n4 0 1 2 3 -1\n"},
    {PLY, FACES, PLY_HEAD("binary_little_endian") "{f " POINTS "}{b 3}{i 2 1 0}{h -1}{b 4}{i 0 1 2 3}{h -1}"},
    {PLY, FACES, PLY_HEAD("binary_big_endian") "{F " POINTS "}{b 3}{I 2 1 0}{H -1}{b 4}{I 0 1 2 3}{H -1}"},
    {STL, "|0 1 2 1 0 3|||",
     "solid vertex\n" FACET("0 0 0", "1 0 0", "0 2 0") FACET("1 0 0", "-0 0 0", "0 0 -0.5") "endsolid vertex\n"},
    {STL, "|0 1 2 1 0 3|||",
     STL_HEAD
     "{i 3}{f 0 0 1 0 0 0 1 0 0 0 2 0}{h 0}{f 0 0 0 0 0 0 0 0 0 1 0 0}{h 0}{f 0 1 0 1 0 0 0 0 0 0 0 -0.5}{h 0}"},
};

LOOP_TEST(every_version_and_encoding_gives_its_mesh, ABUT_COUNT(samples))
{
    const abut_vec3 points[] = {{0, 0, 0}, {1, 0, 0}, {0, 2, 0}, {0, 0, -0.5}};
    const abut_topology *mesh = loaded(samples[_i].loader, "mesh", samples[_i].content, "createSubelements='0'");
    expect(mesh->points.count == ABUT_COUNT(points));
    for (size_t i = 0; i < ABUT_COUNT(points); i++)
        expect_vector(mesh->points.at[i], points[i], 0);
    ck_assert_str_eq(elements(mesh), samples[_i].elements);
    ck_assert_str_eq(messages(), "");
}
END_TEST

static void expect_sound_or_refused(const char *loader)
{
    forget_messages();
    const abut_scene *scene = try_load("", text("<%s filename='mesh'/>", loader));
    if (!scene) {
        expect(strncmp(messages(), "mesh:", 5) == 0 || strstr(messages(), "\nmesh:"));
        return;
    }
    const abut_topology *mesh = abut_scene_root(scene)->components.at[0]->self;
    for (size_t i = 0; i < mesh->points.count; i++)
        expect(isfinite(abut_length(mesh->points.at[i])));
    for (abut_element kind = ABUT_EDGE; kind < ABUT_ELEMENT_KINDS; kind++)
        for (size_t k = 0; k < mesh->elements[kind].count; k++)
            expect(mesh->elements[kind].at[k] < mesh->points.count);
}

LOOP_TEST(a_cut_or_damaged_file_is_refused_or_gives_a_sound_mesh, ABUT_COUNT(samples))
{
    seed((uint64_t)_i + 1);
    for (uint32_t trial = 0; trial < 60; trial++) {
        const long place = (long)uniform(0, (double)write_mesh("mesh", samples[_i].content));
        FILE *file = fopen("mesh", "r+be");
        expect(file && fseek(file, place, SEEK_SET) == 0);
        fputc(trial % 2 ? (int)uniform('0', '9' + 1) : (int)uniform(0, 256), file);
        expect(fclose(file) == 0 && (trial % 3 > 0 || truncate("mesh", place) == 0));
        expect_sound_or_refused(samples[_i].loader);
    }
}
END_TEST

TEST(gmsh_adds_the_faces_and_edges_of_cells)
{
    ck_assert_str_eq(elements(loaded(GMSH, "mesh", MSH2("1\n1 4 0 7 3 9 1\n"), "")),
                     "2 1 1 0 0 2 1 3 3 0 3 2|0 2 1 0 1 3 0 3 2 1 2 3||0 1 2 3|");
}
END_TEST

TEST(text_stl_keeps_double_precision)
{
    expect(loaded(STL, "mesh", "solid\n" FACET("0.1 0 0", "1 0 0", "0 2 0") "endsolid", "")->points.at[0].x == 0.1);
}
END_TEST

TEST(text_stl_that_is_cut_between_facets_gets_a_warning)
{
    loaded(STL, "mesh", "solid\n" FACET("0 0 0", "1 0 0", "0 2 0"), "");
    expect_has(messages(), "may be cut short");
}
END_TEST

TEST(no_cell_is_left_out)
{
    ck_assert_str_eq(elements(loaded(VTK, "mesh", SURFACE "LINES 1 3\n2 0 3\nPOLYGONS 1 4\n3 0 1 2\n", "")),
                     "0 3 1 2 2 0 0 1|0 1 2|||");
    write_mesh("mesh", MSH2("2\n2 7 0 7 3 9 1 1\n3 1 0 3 7\n"));
    expect(!try_load("", "<" GMSH " filename='mesh'/>"));
    expect_has(messages(), "1 cells of shapes that Abut lacks");
}
END_TEST

/* A comb of `teeth` teeth in a random plane, which starts at any corner and runs either way round. */
LOOP_TEST(a_concave_face_is_covered_exactly, 24)
{
    seed((uint64_t)_i);
    const abut_quat turn = random_turn();
    const size_t teeth = 1 + (size_t)_i / 3, count = _i < 3 ? 4 : 4 * teeth, first = (size_t)uniform(0, (double)count);
    const char *vertices = "", *face = "";
    for (size_t k = 0; k < count; k++) {
        const size_t column = (k + 1) / 2 - 1;
        abut_vec3 at = k == 0           ? abut_zero()
                       : k + 1 == count ? abut_vec(2 * (double)teeth - 1, 0, 0)
                                        : abut_vec(floor((double)k / 2), column % 2 ? 1 : 3, 0);
        if (_i < 3) /* a dart */
            at = (const abut_vec3[]){{0, 0, 0}, {2, 1, 0}, {4, 0, 0}, {2, 3, 0}}[k];
        vertices = text("%s%s%s\n", vertices, _i % 3 == 0 ? "v " : "", vector_text(abut_rotate(turn, at)));
        face = text("%s %zu", face, (first + (_i % 2 ? k : count - k)) % count + (_i % 3 == 0));
    }
    const char *const files[][2] = {
        {"MeshOBJLoader", text("%sf%s\n", vertices, face)},
        {"MeshOffLoader", text("%zu 1 0\n%s%zu%s\n", count, vertices, count, face)},
        {VTK, text("# vtk\n\nASCII\nDATASET POLYDATA\nPOLYGONS 1 9\n%zu%s\nPOINTS %zu DOUBLE\n%s", count, face, count,
                   vertices)}};
    const abut_topology *mesh = loaded(files[_i % 3][0], "mesh", files[_i % 3][1], "triangulate='1'");
    double area = 0;
    for (size_t t = 0; t < abut_topology_count(mesh, ABUT_TRIANGLE); t++) {
        const uint32_t *at = abut_topology_element(mesh, ABUT_TRIANGLE, t);
        const abut_vec3 *p = mesh->points.at;
        area += abut_length(abut_cross(abut_sub(p[at[1]], p[at[0]]), abut_sub(p[at[2]], p[at[0]]))) / 2;
    }
    expect_near(area, _i < 3 ? 4 : 4 * (double)teeth - 1, 1e-12);
}
END_TEST

static const struct {
    const char *loader, *message, *content;
} broken[] = {
    {GMSH, "mesh:13: error: this names node 2", MSH2("1\n1 1 0 7 2\n")},
    {GMSH, "mesh:14: error: the section goes on", MSH2("1\n1 1 0 7 3\n2 1 0 7 9\n")},
    {GMSH, "mesh:14: error: '$EndElements' stands where", MSH2("4000000000\n1 1 0 7 3\n")},
    {GMSH, "mesh:8: error: the file has no $Elements", "$NOD\n" NODES "$ENDNOD\n"},
    {GMSH, "mesh:10: error: the file ends before", "$NOD\n" NODES "$ENDNOD\n$ELM\n1\n1 1 1 1 2 7 1"},
    {GMSH, "mesh:4: error: there are two nodes numbered 1", "$NOD\n2\n1 0 0 0\n1 1 1 1\n$ENDNOD\n"},
    {GMSH, "mesh:4: error: these nodes have parametric", MSH("2.2") "$ParametricNodes\n"},
    {GMSH, "mesh:2: error: this is MSH 3", MSH("3")},
    {VTK, "mesh:8: error: this names point 4", GRID "CELLS 1 3\n2 0 4\n"},
    {VTK, "mesh:10: error: cell 0 has 2 corners", GRID "CELLS 1 3\n2 0 1\nCELL_TYPES 1\n10\n"},
    {VTK, "the cells have no types", GRID "CELLS 1 3\n2 0 1\n"},
    {VTK, "at byte 83: the data ends", LEGACY("BINARY", "POLYDATA") "{F 0 0 0 1}"},
    {VTK, "mesh:4: error: Abut reads DATASET POLYDATA", LEGACY("ASCII", "STRUCTURED_GRID")},
    {VTK, "mesh:2: error: the XML is malformed", "<VTKFile>\n<PolyData></VTKFile>"},
    {VTK, "mesh:3: error: this array's data is cut short", APPENDED("", "raw", "{i 2000000000 1}")},
    {VTK, "mesh:3: error: this array's compressed data is damaged", APPENDED(ZLIB, "raw", "{i 1 2000000000 0 4 7}")},
    {VTK, "cannot undo vtkLZ4DataCompressor", XML("compressor='vtkLZ4DataCompressor'", ">", "")},
    {PLY, "mesh:13: error: this names point 5", PLY_HEAD("ascii") POINTS "\n3 2 1 5 0\n"},
    {PLY, "the file goes on", PLY_HEAD("binary_little_endian") "{f " POINTS "}{b 0}{h 0}{b 0}{h 0}{b 3}{i 2 1 0}{h 0}"},
    {PLY, "a vertex holds inf", PLY_HEAD("binary_big_endian") "{F 0 inf 0}"},
    {PLY, "mesh:2: error: 'text' is no format", PLY_HEAD("text")},
    {STL, "at byte 84: the data ends", STL_HEAD "{i 2000000000}"},
    {STL, "mesh:4: error: this facet has 1 vertices", "solid\nfacet\nvertex 0 0 0\nendfacet\n"},
    {STL, "mesh:3: error: the file ends inside a facet", "solid\nfacet\nvertex 0 0 0"},
};

LOOP_TEST(a_malformed_file_is_refused_with_its_line_or_offset, ABUT_COUNT(broken))
{
    write_mesh("mesh", broken[_i].content);
    expect(!try_load("", text("<%s filename='mesh'/>", broken[_i].loader)));
    expect_has(messages(), broken[_i].message);
}
END_TEST

#define VAST "190000000"

static const char *const boasts[][2] = {
    {GMSH, MSH("2.2") "$Nodes\n" VAST "\n1 0 0 0\n"},
    {GMSH, MSH("4.1") "$Nodes\n" VAST " " VAST " 1 " VAST "\n3 1 0 " VAST "\n1\n"},
    {VTK, SURFACE "POINTS " VAST " float\n0 0 0\n"},
    {VTK, GRID "CELLS " VAST " " VAST "\n" VAST " 0\n"},
    {VTK, GRID "CELLS " VAST " " VAST "\nOFFSETS int\n0 3\n"},
    {VTK, SURFACE "FIELD f " VAST "\ns " VAST " " VAST " string\na\n"},
    {VTK, "<VTKFile><PolyData><Piece NumberOfPoints='" VAST "'>" XML_POINTS "</Piece></PolyData></VTKFile>"},
    {VTK, APPENDED("", "raw", "{i " VAST " 1}")},
    {VTK, APPENDED(ZLIB, "raw", "{i " VAST " " VAST " 0 4 7}")},
    {VTK, APPENDED(ZLIB, "raw", "{i 1 " VAST " 0 4 7}")},
    {PLY, "ply\nelement vertex " VAST "\nproperty float x\nproperty float y\nend_header\n0 0\n"},
    {STL, STL_HEAD "{i " VAST "}"},
    {"MeshOffLoader", "OFF\n" VAST " " VAST " 0\n0 0 0\n"},
};

static bool is_modest(void *user, size_t bytes)
{
    (void)user;
    return bytes <= 4U << 20U;
}

static void ignore(void *user, const abut_message *message)
{
    (void)user, (void)message;
}

LOOP_TEST(a_vast_count_is_refused_before_any_large_allocation, ABUT_COUNT(boasts))
{
    abut_context *context = NULL;
    abut_scene *scene = NULL;
    write_mesh("mesh", boasts[_i][1]);
    expect(abut_context_create(&(abut_settings){.threads = 1, .log = ignore, .may_allocate = is_modest}, &context) ==
           ABUT_OK);
    expect(abut_scene_parse(context, "s.scn", text("<Node><%s filename='mesh'/></Node>", boasts[_i][0]), NULL,
                            &scene) == ABUT_ERR_INPUT);
    abut_context_free(context);
}
END_TEST
