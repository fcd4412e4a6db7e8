/* VTK's XML formats for unstructured grids and polygonal data. */
#include "vtk.h"
#include "vtk_bytes.h"

#include <libxml/parser.h>
#include <limits.h>

typedef struct xml_file {
    abut_text *text;
    abut_topology *mesh;
    xmlParserCtxtPtr parser;
    xmlDocPtr document;
    vtk_encoding encoding;
    const char *appended; /* the data after the XML, if there is any */
    vtk_cells cells;
} xml_file;

/* One DataArray, ready to be read. */
typedef struct array {
    abut_text text;
    source in;
    number_type type;
} array;

static void release(void *data)
{
    xml_file *file = data;
    xmlFreeDoc(file->document);
    xmlFreeParserCtxt(file->parser);
    file->document = NULL;
    file->parser = NULL;
}

static const char *value_of(const xmlNode *node, const char *name)
{
    const xmlAttr *found = xmlHasProp(node, (const xmlChar *)name);
    return found && found->children && found->children->content ? (const char *)found->children->content : "";
}

static bool is_element(const xmlNode *node, const char *tag)
{
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, tag) == 0;
}

/* The first child with this tag and, unless that is NULL, this Name. */
static const xmlNode *child_of(const xmlNode *parent, const char *tag, const char *name)
{
    const xmlNode *child = parent ? parent->children : NULL;
    while (child && !(is_element(child, tag) && (!name || strcmp(value_of(child, "Name"), name) == 0)))
        child = child->next;
    return child;
}

static abut_text cursor_at(const xml_file *file, const xmlNode *node, const char *content)
{
    return (abut_text){file->text->reader,        file->text->path,          content, content,
                       content + strlen(content), (size_t)xmlGetLineNo(node)};
}

static bool read_number(const xml_file *file, const xmlNode *node, const char *name, size_t *value)
{
    abut_text text = cursor_at(file, node, value_of(node, name));
    *value = 0;
    return !*text.at || read_count(&(source){&text}, U64, name, value);
}

static bool open_array(const xml_file *file, const xmlNode *piece, const char *section, const char *name, array *opened)
{
    const xmlNode *node = child_of(child_of(piece, section, NULL), "DataArray", name);
    const xmlNode *content = node ? node->children : NULL;
    while (content && (content->type != XML_TEXT_NODE || xmlIsBlankNode(content)))
        content = content->next;
    abut_text *text = &opened->text;
    *text = cursor_at(file, node ? node : piece, content ? (const char *)content->content : "");
    if (!node)
        return abut_text_error(text, "this piece lacks <%s> with a DataArray of %s; add it", section,
                               name ? name : "points");
    const abut_word format = abut_word_of(value_of(node, "format"));
    opened->in = (source){text, abut_word_among(format, "binary appended"), file->encoding.big_endian, true};
    if (!number_type_named(&opened->in, abut_word_of(value_of(node, "type")), &opened->type))
        return false;
    vtk_encoding encoding = file->encoding;
    encoding.base64 |= abut_word_is(format, "binary");
    if (abut_word_is(format, "appended")) {
        size_t offset = 0;
        if (!read_number(file, node, "offset", &offset))
            return false;
        if (!file->appended || offset > (size_t)(file->text->end - file->appended))
            return abut_text_error(text, "this array's offset lies outside the appended data; export the file again");
        text->at = file->appended + offset;
        text->end = file->text->end;
    }
    return !opened->in.binary || vtk_unpack(text, encoding);
}

static bool read_cells(xml_file *file, const xmlNode *piece, const char *section, size_t count, size_t first_point)
{
    vtk_cells *cells = &file->cells;
    array data;
    if (!open_array(file, piece, section, "offsets", &data))
        return false;
    while (cells->ends.count < count)
        if (!vtk_read_end(&data.in, data.type, cells))
            return false;
    if (!open_array(file, piece, section, "connectivity", &data))
        return false;
    while (cells->corners.count < cells->ends.at[count - 1]) {
        if (!read_index(&data.in, data.type, file->mesh->points.count - first_point, &cells->corners))
            return false;
        cells->corners.at[cells->corners.count - 1] += (uint32_t)first_point;
    }
    return true;
}

static bool read_piece(xml_file *file, const xmlNode *piece)
{
    static const struct {
        const char *section, *count;
        size_t cell_type; /* 0 if an array gives each its own */
    } lists[] = {{"Cells", "NumberOfCells", 0},
                 {"Lines", "NumberOfLines", VTK_LINES},
                 {"Polys", "NumberOfPolys", VTK_POLYGONS},
                 {"Strips", "NumberOfStrips", VTK_STRIP}};
    const size_t first_point = file->mesh->points.count;
    size_t count = 0;
    array data;
    if (!read_number(file, piece, "NumberOfPoints", &count) ||
        (count > 0 && !open_array(file, piece, "Points", NULL, &data)))
        return false;
    for (size_t k = 0; k < count; k++)
        if (!read_point(&data.in, data.type, &file->mesh->points))
            return false;
    for (size_t k = 0; k < ABUT_COUNT(lists); k++) {
        if (!read_number(file, piece, lists[k].count, &count))
            return false;
        if (count == 0)
            continue;
        if (!read_cells(file, piece, lists[k].section, count, first_point))
            return false;
        if (lists[k].cell_type
                ? !vtk_add_cells(&(source){file->text}, I32, lists[k].cell_type, &file->cells, file->mesh)
                : !open_array(file, piece, "Cells", "types", &data) ||
                      !vtk_add_cells(&data.in, data.type, 0, &file->cells, file->mesh))
            return false;
    }
    return true;
}

/* Raw appended data is no XML, so the document is closed before it. */
static bool parse(xml_file *file)
{
    abut_text *text = file->text;
    const char *xml = text->at;
    size_t size = (size_t)(text->end - xml);
    const char *tag = memmem(xml, size, "<AppendedData", strlen("<AppendedData"));
    const char *mark = tag ? memchr(tag, '_', (size_t)(text->end - tag)) : NULL;
    if (mark && mark - xml < INT_MAX) {
        file->appended = mark + 1;
        xml = abut_format("%.*s</AppendedData></VTKFile>", (int)(mark - xml), xml);
        size = strlen(xml);
    }
    if (size > INT_MAX)
        return abut_text_error(text, "the XML is over 2 GB; save the arrays as appended data");
    if (memmem(xml, size, "<!DOCTYPE", strlen("<!DOCTYPE")))
        return abut_text_error(text, "a VTK file has no DOCTYPE; remove it");
    file->parser = xmlNewParserCtxt();
    if (!file->parser)
        abut_out_of_memory();
    /* All that is read here is ASCII. In Latin-1 any other byte, as in the name of an array, is valid. */
    file->document = xmlCtxtReadMemory(file->parser, xml, (int)size, NULL, "ISO-8859-1",
                                       XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_BIG_LINES | XML_PARSE_NOERROR |
                                           XML_PARSE_NOWARNING | XML_PARSE_IGNORE_ENC);
    const xmlError *fault = xmlCtxtGetLastError(file->parser);
    if (file->document)
        return true;
    text->line = fault && fault->line > 0 ? (size_t)fault->line : 1;
    const char *message = fault && fault->message ? fault->message : "it cannot be read";
    return abut_text_error(text, "the XML is malformed: %.*s; correct it, or export the file again",
                           (int)strcspn(message, "\n"), message);
}

static bool read_document(xml_file *file)
{
    const xmlNode *root = xmlDocGetRootElement(file->document), *appended = child_of(root, "AppendedData", NULL);
    const xmlNode *grid = child_of(root, "UnstructuredGrid", NULL),
                  *set = grid ? grid : child_of(root, "PolyData", NULL);
    const char *compressor = value_of(root, "compressor");
    file->text->line = (size_t)xmlGetLineNo(root);
    if (!set)
        return abut_text_error(file->text, "Abut reads <UnstructuredGrid> and <PolyData>; save it as .vtu or .vtp");
    if (*compressor && strcmp(compressor, "vtkZLibDataCompressor") != 0)
        return abut_text_error(file->text, "Abut cannot undo %s; save the file with zlib, or uncompressed", compressor);
    file->encoding = (vtk_encoding){strcmp(value_of(root, "header_type"), "UInt64") == 0 ? U64 : U32,
                                    strcmp(value_of(root, "byte_order"), "BigEndian") == 0, *compressor != '\0',
                                    appended && strcmp(value_of(appended, "encoding"), "raw") != 0};
    for (const xmlNode *piece = set->children; piece; piece = piece->next)
        if (is_element(piece, "Piece") && !read_piece(file, piece))
            return false;
    return vtk_finish(file->text, &file->cells, file->mesh);
}

bool vtk_read_xml(abut_text *text, abut_topology *mesh)
{
    xml_file *file = ABUT_NEW(xml_file, 1);
    *file = (xml_file){text, mesh};
    abut_defer(release, file);
    const bool ok = parse(file) && read_document(file);
    release(file);
    return ok;
}
