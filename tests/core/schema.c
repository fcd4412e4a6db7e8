/* The schema, under libxml2's validator. */
#include "tests/support.h"

#include <glob.h>
#include <libxml/xmlschemas.h>

#define XSI "xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' xsi:noNamespaceSchemaLocation='abut.xsd'"

static void ignore(void *data, const char *format, ...)
{
    (void)data, (void)format;
}

static const struct {
    const char *inside;
    bool valid;
} samples[] = {
    {"<MechanicalObject position='@loader.position' showObject='1'/><Sphere radius='2e-1' moving='false'/>", true},
    {"<include href='pipelines/soft.xml' response='x'/><Node><OglModel any='thing'/></Node>", true},
    {"<GenericConstraintSolver resolutionMethod='UnbuiltGaussSeidel' maxIt='3'/>", true},
    {"<GenericConstraintSolver resolutionMethod='Guessing'/>", false},
    {"<Node><SphereColisionModel/></Node>", false},
    {"<SphereCollisionModel radios='1'/>", false},
    {"<SphereCollisionModel radius='big'/>", false},
    {"<SphereCollisionModel moving='maybe'/>", false},
};

TEST(the_schema_takes_our_scenes_and_refuses_mistakes)
{
    expect(system("'" BUILD_FOLDER "/abut' schema >abut.xsd") == 0); /* NOLINT(cert-env33-c) */
    xmlSchemaParserCtxt *parser = xmlSchemaNewParserCtxt("abut.xsd");
    xmlSchema *schema = xmlSchemaParse(parser);
    expect(schema != NULL);
    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
    glob_t found;
    expect(glob(SOURCE_FOLDER "/scenes/*.scn", 0, NULL, &found) == 0);
    for (size_t k = 0; k < found.gl_pathc; k++)
        ck_assert_msg(xmlSchemaValidateFile(validator, found.gl_pathv[k], 0) == 0, "%s", found.gl_pathv[k]);
    globfree(&found);
    xmlSchemaSetValidErrors(validator, ignore, ignore, NULL);
    for (size_t k = 0; k < ABUT_COUNT(samples); k++) {
        write_file("s.scn", text("<Node " XSI ">%s</Node>", samples[k].inside));
        ck_assert_msg((xmlSchemaValidateFile(validator, "s.scn", 0) == 0) == samples[k].valid, "%s", samples[k].inside);
    }
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
}
END_TEST

TEST(a_scene_that_names_its_schema_loads_quietly)
{
    load_with(XSI, "");
    ck_assert_str_eq(messages(), "");
}
END_TEST
