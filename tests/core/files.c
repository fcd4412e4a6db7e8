/* Files as people save them, and results that survive odd names, links and failures. */
#include "shell.h"

#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

#define BALL ABUT " run '" SOURCE_FOLDER "/scenes/ball.scn'"
#define PAIRS "name,a1,b1,c1,a2,b2,c2,x2,rz2"
#define FIRST "first,1,1,1,3,1,1,5,0\n"

/* Each is the scene in its own encoding. */
static const char *const scenes[][2] = {
    {"UTF-8", "\xef\xbb\xbf"},
    {"UTF-8", "\r\n<!-- a notice -->\r\n<?xml version='1.0'?>"},
    {"UTF-16", "<?xml version='1.0' encoding='UTF-8'?>"},
    {"LATIN1", ""},
    {"LATIN1", "<?xml version='1.0' encoding='UTF-8'?>"},
    {"LATIN1", "<?xml version='1.0' encoding='ISO-8859-1'?>"},
};

LOOP_TEST(a_scene_reads_alike_in_any_usual_encoding, ABUT_COUNT(scenes))
{
    expect(mkdir("mes pièces", 0700) == 0);
    write_file("mes pièces/É.OBJ", "v 1 2 3\n");
    write_file("clean", text("%s<Node>%9000s\r\n<Node name='café'><MeshTopology name='m' filename='mes pièces\\É.OBJ'/>"
                             "<MechanicalObject position='@m.position'/></Node></Node>",
                             scenes[_i][1], ""));
    expect(shell(text("iconv -f UTF-8 -t %s clean >s.scn && " ABUT " run s.scn --states /dev/stdout", scenes[_i][0])) ==
           0);
    expect_has(out, "\n0,0,/café,0,1,2,3,");
}
END_TEST

static const char *const tables[][2] = {
    {PAIRS "\ncaf\xe9,1,1,1,3,1,1,5,0\n", "\ncafé,1,apart"},
    {PAIRS "\nleft,1,1,1,3,1,1,\xe2\x88\x92"
           "5,0\n",
     "\nleft,1,apart,-1,"},
    {PAIRS " (Grad)\nturned,1,1,1,3,1,1,5,180\n", "\nturned,1,apart"},
    {"# " PAIRS "\n" FIRST, "\nfirst,1,apart"},
    {"a1,b1,c1,a2,b2,c2,x2_mm,rz2_rad\n1,1,1,3,1,1,3,1.5707963\n", "\n1,0.99999999"},
    {PAIRS "\nmin gap,1,1,1,3,1,1,5,0\n", "\nmin gap,1,apart"},
    {PAIRS "\n# 1,2\n#Total,1,1,1,3,1,1,9,0\n#1,1,1,1,3,1,1,5,0\n", "nz\n#1,1,apart"},
    {"# a1 b1 c1 a2 b2 c2 x2\n1.0e+00 1.0e+00 1.0e+00 3.0e+00 1.0e+00 1.0e+00 5.0e+00\n", "\n1,1,apart"},
    {"# a1,b1,c1,a2,b2,c2,x2\n1 1 1 3 1 1 5\n", "\n1,1,apart"},
    {"a1 (mm)  b1  c1  a2  b2  c2  x2 (mm)\r\n 1  1  1  3  1  1  5\r\n", "\n1,1,apart"},
    {PAIRS "\nsummit,1,1,1,3,1,1,5,0\n", "\nsummit,1,apart"},
};

LOOP_TEST(a_table_reads_as_it_was_meant, ABUT_COUNT(tables))
{
    write_file("É t.CSV", tables[_i][0]);
    expect(shell(ABUT " distance 'É t.CSV'") == 0);
    expect_has(out, tables[_i][1]);
}
END_TEST

static const char *const doubtful[][2] = {
    {PAIRS "\n" FIRST "Total,1,1,1,3,1,1,5,0\n", "t.csv:3: error: the row 'Total' is a summary"},
    {PAIRS "\n" FIRST "Total sample,1,1,1,3,1,1,5,0\n", "is a summary"},
    {PAIRS " (turns)\n" FIRST, "is neither deg nor rad"},
    {"n," PAIRS "\n1," FIRST "2,Mean,1,1,1,3,1,1,5,0\n", "t.csv:3: error: the row 'Mean' is a summary"},
    {"a1,b1,c1,a2,b2,c2\n1,1,1,1,1,1\n#DIV/0!,1,1,1,1,1\n", "t.csv:3: error: 'a1' holds '#DIV/0!'"},
    {PAIRS "\n" FIRST "Grand total,1,1,1,3,1,1,5,0\n", "t.csv:3: error: the row 'Grand total' is a summary"},
    {PAIRS "\n" FIRST FIRST ",2,2,2,6,2,2,10,0\n", "t.csv:4: error: this row holds the sum"},
    {PAIRS "\n" FIRST "#first,1,1,1,3,1,1,5,0\n", "t.csv:3: error: '#first' could be a label or begin a comment"},
    {PAIRS "\n" FIRST "far,1,1,1,3,1,1,1.250,0\n", "t.csv:3: error: the point in '1.250' could mark thousands"},
    {"\xff\xfe" PAIRS "\xd8\xd8\xd8"
     "ab",
     "its encoding is none of"},
    {"a1 (mm),b1,c1,a2,b2,c2,x2 [m]\n1,1,1,1,1,1,1\n", "t.csv:1: error: 'a1 (mm)' and 'x2 [m]' differ in their units"},
};

LOOP_TEST(a_table_that_would_be_misread_is_refused, ABUT_COUNT(doubtful))
{
    write_file("t.csv", doubtful[_i][0]);
    expect(shell(ABUT " distance t.csv") == 2);
    expect_has(err, doubtful[_i][1]);
}
END_TEST

TEST(a_link_keeps_its_good_file_until_a_run_succeeds)
{
    expect(mkdir("kept", 0700) == 0 && symlink("kept/last", "s.csv") == 0 && symlink("first.csv", "kept/last") == 0);
    write_file("kept/first.csv", "good");
    expect(shell(BALL " --states s.csv --set /.gravity='0 1e30 0'") == 1);
    ck_assert_str_eq(read_file("s.csv"), "good");
    expect(shell(BALL " --states s.csv && test -L s.csv && test -L kept/last") == 0);
    expect_has(read_file("kept/first.csv"), "\n100,");
}
END_TEST

TEST(standard_output_keeps_what_its_file_holds)
{
    write_file("log", "earlier\n");
    expect(shell(BALL " --states /dev/stdout >>log") == 0);
    expect_has(read_file("log"), "earlier\nstep,");
}
END_TEST

static const char *const results[] = {"states", "contacts", "stats"};

LOOP_TEST(a_full_disk_or_a_closed_pipe_is_an_error_with_the_path, ABUT_COUNT(results))
{
    expect(shell(text(BALL " --%s /dev/full", results[_i])) == 1);
    expect_has(err, "/dev/full: error: cannot write this file: No space left");
    int ends[2];
    expect(pipe(ends) == 0 && close(ends[0]) == 0);
    expect(shell(text(BALL " --%s /dev/fd/%d", results[_i], ends[1])) == 1);
    expect_has(err, text("/dev/fd/%d: error: cannot write this file: Broken pipe", ends[1]));
}
END_TEST

#define ODD_XML "&lt;/script>&quot;&amp;&lt;!--&#10;&#13;&#9;é"
#define ODD_CSV "\"/</script>\"\"&<!--\n\r\té"

TEST(an_odd_name_comes_back_from_tables_and_from_a_saved_medium)
{
    write_file("s.scn",
               "<Node><Node name='" ODD_XML "'><MechanicalObject position='0 0 0 0 0 3'/><UniformMass totalMass='1'/>"
               "<SphereCollisionModel name='m'/><GrainWriter filename='m.xml'/></Node></Node>");
    expect(shell(ABUT " distance s.scn") == 0);
    expect_has(out, "\n" ODD_CSV "/m\",0," ODD_CSV "/m\",1,1,apart");
    write_file("again.scn", "<Node><include href='m.xml'/></Node>");
    expect(shell(ABUT " run s.scn && " ABUT " run again.scn --states /dev/stdout") == 0);
    expect_has(out, "\n0,0," ODD_CSV "\",1,0,0,3,");
}
END_TEST

static void read_halves(void *data, size_t begin, size_t end)
{
    for (size_t k = begin; k < end; k++) {
        usleep(200); /* so that the other thread takes some */
        abut_word_real(abut_word_of("0.5"), (double *)data + k);
    }
}

static void read_in_parallel(void *data)
{
    abut_parallel_for(64, 1, read_halves, data);
}

TEST(a_host_with_decimal_commas_changes_nothing)
{
    if (shell("localedef -i de_DE -f ISO-8859-1 ./commas") != 0)
        skip("the system has no sources of locales");
    expect(setenv("LOCPATH", ".", 1) == 0 && setlocale(LC_ALL, "commas"));
    ck_assert_str_eq(text("%g", 0.5), "0,5");
    write_file("m.obj", "v 0.5 1.25 0\n");
    abut_scene *scene = load("<Node name='A'><MeshOBJLoader name='m' filename='m.obj' scale='0.5'/>"
                             "<MechanicalObject src='@m'/><WriteState filename='w.txt'/></Node>");
    run(scene, 2);
    expect_has(read_file("w.txt.partial"), "T= 0.01\n  X= 0.25 0.625 0");
    double halves[64] = {0};
    expect(abut_call(context_with(2), read_in_parallel, halves) == ABUT_OK);
    for (size_t k = 0; k < ABUT_COUNT(halves); k++)
        expect(halves[k] == 0.5);
    ck_assert_str_eq(text("%g", 0.5), "0,5");
    setlocale(LC_ALL, "C");
}
END_TEST

TEST(a_run_that_another_output_fails_keeps_the_earlier_file_of_a_component)
{
    write_file("s.scn", "<Node><MechanicalObject/><WriteState filename='w.txt'/></Node>");
    write_file("w.txt", "good");
    expect(shell(ABUT " run s.scn --steps 500 --every 1 --states /dev/full") == 1);
    ck_assert_str_eq(read_file("w.txt"), "good");
}
END_TEST

LOOP_TEST(a_scene_is_read_in_the_encoding_that_it_declares, 3)
{
    static const char *const cases[][3] = {
        {"windows-1252", "\x80\x9c", "/€œ"}, {"Shift_JIS", "\x90\xce", "/石"}, {"windows-1252", "œ", "/œ"}};
    write_file("s.scn",
               text("<?xml version='1.0' encoding='%s'?>\n<Node><Node name='%s'><MechanicalObject/></Node></Node>",
                    cases[_i][0], cases[_i][1]));
    expect(shell(ABUT " run s.scn --steps 0 --states -") == 0);
    expect_has(out, text(",%s,", cases[_i][2]));
}
END_TEST
