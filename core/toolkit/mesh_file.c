/* Reads the mesh that an attribute names, by whichever loader takes its extension. */
#include <abut/nest.h>
#include <abut/plugin.h>
#include <abut/scene.h>

#include <ctype.h>
#include <string.h>

bool abut_mesh_read(const abut_component *reader, const char *attribute, abut_topology *mesh)
{
    abut_text text;
    if (!abut_text_open(&text, reader, attribute))
        return false;
    const char *dot = strrchr(text.path, '.');
    char *extension = abut_format("%s", dot ? dot + 1 : "");
    for (char *at = extension; *at; at++)
        *at = (char)tolower((unsigned char)*at);

    const char *known = "";
    size_t count = 0;
    const abut_offer *offers = abut_offers(abut_scene_context(reader->scene), &count);
    for (size_t i = 0; i < count; i++) {
        const abut_component_type *type = offers[i].type;
        if (!type->interface_id || strcmp(type->interface_id, ABUT_MESH_FORMAT_ID) != 0)
            continue;
        const abut_mesh_format *format = type->functions;
        if (abut_word_among(abut_word_of(extension), format->extensions))
            return format->read(NULL, &text, mesh);
        known = abut_format("%s %s", known, format->extensions);
    }
    return abut_error(reader, attribute, "no loader reads %s; convert it to one of:%s", text.path, known);
}

bool abut_surface_read(const abut_component *reader, const char *attribute, double scale, abut_surface *made)
{
    abut_topology mesh = {0};
    if (!abut_mesh_read(reader, attribute, &mesh))
        return false;
    if (mesh.elements[ABUT_TRIANGLE].count + mesh.elements[ABUT_QUAD].count == 0)
        return abut_error(reader, attribute, "the mesh has no triangles or quads; save its surface too");
    abut_topology_derive(&mesh, ABUT_QUAD, ABUT_TRIANGLE, "012 023", false);
    *made = (abut_surface){mesh.points, mesh.elements[ABUT_TRIANGLE]};
    for (abut_element kind = 0; kind < ABUT_ELEMENT_KINDS; kind++)
        abut_free(kind == ABUT_TRIANGLE ? NULL : mesh.elements[kind].at);
    for (abut_vec3 *p = made->points.at; p < made->points.at + made->points.count; p++) {
        *p = abut_scale(scale, *p);
        if (!(abut_length(*p) < ABUT_FARTHEST))
            return abut_error(reader, attribute, "the mesh reaches beyond %g m; check its scale", ABUT_FARTHEST);
    }
    return true;
}
