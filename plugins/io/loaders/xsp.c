/* SOFA's .xs3 files of masses and springs. */
#include "loader.h"

typedef struct xsp_loader {
    loader common;
    abut_reals masses, springs;
} xsp_loader;

/* mass NUMBER LETTER x y z vx vy vz MASS ... */
static bool read_mass(abut_text *text, abut_topology *mesh, xsp_loader *out)
{
    abut_word word;
    double values[7];
    abut_text_word(text, &word);
    abut_text_word(text, &word);
    if (!abut_text_reals(text, values, 7, "this mass, after its number and letter,"))
        return false;
    ABUT_PUSH(mesh->points, abut_vec(values[0], values[1], values[2]));
    ABUT_PUSH(out->masses, fabs(values[6]));
    return true;
}

/* lspg NUMBER A B STIFFNESS DAMPING LENGTH ... A length of -1 means the present one, which then divides the others. */
static bool read_spring(abut_text *text, abut_topology *mesh, xsp_loader *out)
{
    double values[6];
    uint32_t ends[2];
    if (!abut_text_reals(text, values, 6, "this spring"))
        return false;
    for (size_t k = 0; k < 2; k++) {
        if (values[1 + k] < 1 || values[1 + k] > (double)mesh->points.count || values[1 + k] != floor(values[1 + k]))
            return abut_text_error(text, "this names mass %g, but %zu come before it; count them from 1", values[1 + k],
                                   mesh->points.count);
        ends[k] = (uint32_t)values[1 + k] - 1;
        values[1 + k] = ends[k];
    }
    if (values[5] == -1) {
        values[5] = abut_distance(mesh->points.at[ends[0]], mesh->points.at[ends[1]]);
        if (values[5] == 0)
            return abut_text_error(text, "this spring joins masses at one place; give it a length other than -1");
        values[3] /= values[5];
        values[4] /= values[5];
    }
    if (values[3] < 0 || values[4] < 0 || values[5] < 0)
        return abut_text_error(text, "this spring has a negative stiffness, damping or length; write 0 or more");
    loader_add_element(mesh, ABUT_EDGE, ends);
    for (size_t k = 1; k < 6; k++)
        ABUT_PUSH(out->springs, values[k]);
    return true;
}

static bool read_xsp(const void *self, abut_text *text, abut_topology *mesh)
{
    xsp_loader unused = {0}, *out = self ? text->reader->self : &unused;
    abut_word key;
    bool warned = false;
    if (!abut_text_any_word(text, &key) || !abut_word_is(key, "Xsp"))
        return abut_text_error(text, "the file does not start with Xsp; check that it is an .xs3 file");
    for (abut_text_skip_line(text); abut_text_any_word(text, &key); abut_text_skip_line(text)) {
        if (abut_word_is(key, "mass") ? !read_mass(text, mesh, out)
                                      : abut_word_is(key, "lspg") && !read_spring(text, mesh, out))
            return false;
        if (!abut_word_among(key, "mass lspg numm nums grav visc step frce"))
            loader_warn_unknown(text, key, &warned);
    }
    return loader_finish(text, mesh, 0);
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(loader_attributes, xsp_loader, common),
    {"vertexMass", ABUT_FIELD(xsp_loader, masses), NULL, "kg", "Of each point", .flags = ABUT_RESULT},
    {"spring", ABUT_FIELD(xsp_loader, springs), NULL, NULL, "As SpringForceField lists them", .flags = ABUT_RESULT},
    {0},
};

const abut_component_type xsp_loader_type = {
    .name = "MeshXspLoader",
    .help = "Reads the masses and springs of an .xs3 file, as points and edges",
    LOADER("xs3", read_xsp, xsp_loader, attributes, loader_init),
};
