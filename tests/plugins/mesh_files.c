#include "mesh_files.h"

#include <ctype.h>
#include <stdio.h>

static void write_number(FILE *file, char type, double value)
{
    const union {
        float value;
        uint32_t bits;
    } narrow = {(float)value};
    const union {
        double value;
        uint64_t bits;
    } wide = {value};
    const int kind = tolower(type);
    const uint64_t bits = kind == 'f' ? narrow.bits : kind == 'd' ? wide.bits : (uint64_t)(int64_t)value;
    const uint32_t size = kind == 'b' ? 1 : kind == 'h' ? 2 : kind == 'i' || kind == 'f' ? 4 : 8;
    for (uint32_t k = 0; k < size; k++)
        fputc((uint8_t)(bits >> 8 * (kind == type ? k : size - 1 - k)), file);
}

size_t write_mesh(const char *name, const char *content)
{
    FILE *file = fopen(name, "wbe");
    expect(file);
    for (const char *at = content; *at; at++) {
        if (*at != '{') {
            fputc(*at, file);
            continue;
        }
        const char type = at[1];
        for (at += 2; *at != '}';) {
            char *end = NULL;
            write_number(file, type, strtod(at, &end));
            expect(end != at);
            at = end;
        }
    }
    const long size = ftell(file);
    expect(fclose(file) == 0);
    return (size_t)size;
}

const abut_topology *loaded(const char *loader, const char *name, const char *content, const char *attributes)
{
    write_mesh(name, content);
    const abut_scene *scene = load(text("<%s filename='%s' %s/>", loader, name, attributes));
    return abut_scene_root(scene)->components.at[0]->self;
}

const char *corners(const abut_topology *mesh, abut_element kind)
{
    const char *list = "";
    for (size_t k = 0; k < mesh->elements[kind].count; k++)
        list = text("%s%s%u", list, k ? " " : "", mesh->elements[kind].at[k]);
    return list;
}

const char *elements(const abut_topology *mesh)
{
    const char *lists = corners(mesh, ABUT_EDGE);
    for (abut_element kind = ABUT_TRIANGLE; kind < ABUT_ELEMENT_KINDS; kind++)
        lists = text("%s|%s", lists, corners(mesh, kind));
    return lists;
}
