/* Reads the mesh that an attribute names, by whichever loader takes its extension. */
#include <abut/plugin.h>
#include <abut/scene.h>

#include <ctype.h>

/* The type's mesh format, or NULL if it is not a mesh loader. */
static const abut_mesh_format *format_of(const abut_type_info *info)
{
    const char *id = info->type->interface_id;
    return id && strcmp(id, ABUT_MESH_FORMAT_ID) == 0 ? info->type->functions : NULL;
}

const abut_mesh_format *abut_mesh_format_for(const abut_component *reader, const char *path)
{
    const char *dot = strrchr(path, '.');
    char *extension = abut_format("%s", dot ? dot + 1 : "");
    for (char *at = extension; *at; at++)
        *at = (char)tolower((unsigned char)*at);

    size_t count = 0;
    const abut_type_info *types = abut_types(abut_scene_context(reader->scene), &count);
    for (size_t i = 0; i < count; i++) {
        const abut_mesh_format *format = format_of(&types[i]);
        if (format && abut_word_among(abut_word_of(extension), format->extensions))
            return format;
    }
    return NULL;
}

bool abut_mesh_read(const abut_component *reader, const char *attribute, abut_topology *mesh)
{
    abut_text text;
    if (!abut_text_open(&text, reader, attribute))
        return false;
    const abut_mesh_format *format = abut_mesh_format_for(reader, text.path);
    if (format)
        return format->read(NULL, &text, mesh);

    const char *known = "";
    size_t count = 0;
    const abut_type_info *types = abut_types(abut_scene_context(reader->scene), &count);
    for (size_t i = 0; i < count; i++)
        if (format_of(&types[i]))
            known = abut_format("%s %s", known, format_of(&types[i])->extensions);
    return abut_error(reader, attribute, "no loader reads %s; convert it to one of:%s", text.path, known);
}

bool abut_surface_read(const abut_component *reader, const char *attribute, double scale, abut_surface *surface)
{
    abut_topology mesh = {0};
    if (!abut_mesh_read(reader, attribute, &mesh))
        return false;
    if (mesh.elements[ABUT_TRIANGLE].count + mesh.elements[ABUT_QUAD].count == 0)
        return abut_error(reader, attribute, "the mesh has no triangles or quads; save its surface too");
    abut_topology_derive(&mesh, ABUT_QUAD, ABUT_TRIANGLE, "012 023", false);
    *surface = (abut_surface){mesh.points, mesh.elements[ABUT_TRIANGLE]};
    for (abut_element kind = 0; kind < ABUT_ELEMENT_KINDS; kind++)
        abut_free(kind == ABUT_TRIANGLE ? NULL : mesh.elements[kind].at);
    for (abut_vec3 *p = surface->points.at; p < surface->points.at + surface->points.count; p++) {
        *p = abut_scale(scale, *p);
        if (!(abut_length(*p) < ABUT_MAX_LENGTH))
            return abut_error(reader, attribute, "the mesh reaches beyond %g m; check its scale", ABUT_MAX_LENGTH);
    }
    return true;
}
