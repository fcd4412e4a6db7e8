/* Reads a URDF file with libxml2. Elements that do not bear on mechanics, such as <visual>, are passed over. */
#include "urdf.h"

#include <ctype.h>
#include <libxml/parser.h>
#include <limits.h>
#include <stdio.h>

/* A planar joint is read as two prismatic joints and a continuous one, with massless links between them. */
enum { PLANAR_EXTRAS = 2 };

typedef struct reader {
    robot *robot;
    xmlParserCtxt *parser;
    xmlDoc *document;
    abut_hash_map link_of, joint_of; /* by the hash of a name */
    bool failed;
} reader;

static size_t line_of(const xmlNode *node)
{
    const long line = xmlGetLineNo(node);
    return line > 0 ? (size_t)line : 1;
}

#define FAULT(in, node, ...) URDF_ERROR((in)->robot, line_of(node), __VA_ARGS__)

/* The first element with this tag among a node and its later siblings. */
static const xmlNode *next_named(const xmlNode *node, const char *tag)
{
    while (node && (node->type != XML_ELEMENT_NODE || strcmp((const char *)node->name, tag) != 0))
        node = node->next;
    return node;
}

static const xmlNode *child_named(const xmlNode *parent, const char *tag)
{
    return parent ? next_named(parent->children, tag) : NULL;
}

static size_t count_named(const xmlNode *parent, const char *tag)
{
    size_t count = 0;
    for (const xmlNode *node = child_named(parent, tag); node; node = next_named(node->next, tag))
        count++;
    return count;
}

/* NULL if the element or the attribute is absent. */
static const char *value_of(const xmlNode *node, const char *name)
{
    for (const xmlAttr *at = node ? node->properties : NULL; at; at = at->next)
        if (strcmp((const char *)at->name, name) == 0)
            return at->children && at->children->content ? (const char *)at->children->content : "";
    return NULL;
}

static bool require(const reader *in, const xmlNode *node, const char *name)
{
    const char *value = value_of(node, name);
    return (value && *value) || FAULT(in, node, "<%s> has no %s; add %s=\"...\"", node->name, name, name);
}

static bool require_child(const reader *in, const xmlNode *node, const char *tag)
{
    return child_named(node, tag) || FAULT(in, node, "<%s> has no <%s>; add one", node->name, tag);
}

/* Leaves the values as they are if the attribute is absent. */
static bool read_reals(const reader *in, const xmlNode *node, const char *name, double *values, size_t count)
{
    const char *written = value_of(node, name), *cursor = written;
    abut_word word;
    size_t found = 0;
    while (written && found < count && abut_word_next(&cursor, &word) && abut_word_real(word, &values[found]))
        found++;
    if (!written || (found == count && !abut_word_next(&cursor, &word)))
        return true;
    return FAULT(in, node, "%s=\"%.60s\" of <%s> is not %s; %s", name, written, node->name,
                 count == 1 ? "a number" : "three numbers",
                 strchr(written, '$') ? "run xacro on the file first" : "correct it");
}

static bool read_vector(const reader *in, const xmlNode *node, const char *name, abut_vec3 *vector)
{
    double values[] = {vector->x, vector->y, vector->z};
    const bool done = read_reals(in, node, name, values, 3);
    *vector = abut_vec(values[0], values[1], values[2]);
    return done;
}

static bool read_size(const reader *in, const xmlNode *node, const char *name, double *size)
{
    return read_reals(in, node, name, size, 1) &&
           (*size >= 0 || FAULT(in, node, "the %s of <%s> is %g; it cannot be negative", name, node->name, *size));
}

static bool read_origin(const reader *in, const xmlNode *parent, pose *origin)
{
    const xmlNode *node = child_named(parent, "origin");
    abut_vec3 angles = origin->x = abut_zero();
    const bool done = read_vector(in, node, "xyz", &origin->x) && read_vector(in, node, "rpy", &angles);
    origin->q = abut_quat_euler(angles);
    return done;
}

static bool read_inertial(const reader *in, const xmlNode *node, inertial *out)
{
    static const char *const names[] = {"ixx", "ixy", "ixz", "iyy", "iyz", "izz"};
    double i[ABUT_COUNT(names)] = {0};
    pose origin;
    const xmlNode *mass = child_named(node, "mass");
    if (!read_origin(in, node, &origin) || !require_child(in, node, "mass") || !require(in, mass, "value") ||
        !read_size(in, mass, "value", &out->mass))
        return false;
    for (size_t k = 0; k < ABUT_COUNT(names); k++)
        if (!read_reals(in, child_named(node, "inertia"), names[k], &i[k], 1))
            return false;
    out->centre = origin.x;
    out->inertia = abut_mat_rotated(
        abut_mat_rotation(origin.q),
        abut_mat_columns(abut_vec(i[0], i[1], i[2]), abut_vec(i[1], i[3], i[4]), abut_vec(i[2], i[4], i[5])));
    return true;
}

static char *keep_text(const char *text, const char *suffix)
{
    const size_t size = strlen(text) + strlen(suffix) + 1;
    char *copy = ABUT_SCRATCH(char, size);
    snprintf(copy, size, "%s%s", text, suffix);
    return copy;
}

static bool read_collision(const reader *in, const xmlNode *collision, geometry *shape)
{
    static const char *const tags[] = {
        [BOX] = "box", [SPHERE] = "sphere", [CYLINDER] = "cylinder", [CAPSULE] = "capsule", [MESH] = "mesh"};
    if (!require_child(in, collision, "geometry") || !read_origin(in, collision, &shape->origin))
        return false;
    const xmlNode *holder = child_named(collision, "geometry"), *node = NULL;
    for (uint32_t kind = 0; kind < ABUT_COUNT(tags) && !node; kind++) {
        node = child_named(holder, tags[kind]);
        shape->kind = (geometry_kind)kind;
    }
    if (!node)
        return FAULT(in, holder, "<geometry> has no known shape; give a box, sphere, cylinder, capsule or mesh");
    shape->line = line_of(node);
    shape->size = abut_vec(1, 1, 1);
    if (shape->kind == MESH) {
        if (!require(in, node, "filename"))
            return false;
        shape->file = keep_text(value_of(node, "filename"), "");
        return read_vector(in, node, "scale", &shape->size);
    }
    if (shape->kind == BOX)
        return require(in, node, "size") && read_vector(in, node, "size", &shape->size) &&
               (abut_min_coordinate(shape->size) >= 0 || FAULT(in, node, "the size of <box> cannot be negative"));
    return require(in, node, "radius") && read_size(in, node, "radius", &shape->radius) &&
           (shape->kind == SPHERE || (require(in, node, "length") && read_size(in, node, "length", &shape->length)));
}

/* A name as a scene's paths can hold it. */
static const char *scene_name(const char *written, const char *suffix)
{
    char *name = keep_text(written, suffix);
    for (char *at = name; *at; at++)
        if (isspace((unsigned char)*at) || strchr("/.[]@", *at))
            *at = '_';
    return name;
}

static uint64_t key_of(const char *name)
{
    return abut_hash(0, name, strlen(name));
}

static robot_link *add_link(reader *in, const xmlNode *node, const char *suffix)
{
    robot *self = in->robot;
    robot_link *link = &self->links[self->link_count];
    *link = (robot_link){scene_name(value_of(node, "name"), suffix), line_of(node), .joint = ABUT_NONE};
    const uint32_t first = abut_hash_map_add(&in->link_of, key_of(link->name), self->link_count);
    if (first == self->link_count++)
        return link;
    FAULT(in, node, "the link of line %zu is named '%s' too; rename one", self->links[first].line, link->name);
    return NULL;
}

static bool read_link(reader *in, const xmlNode *node)
{
    robot_link *link = require(in, node, "name") ? add_link(in, node, "") : NULL;
    if (!link || (child_named(node, "inertial") && !read_inertial(in, child_named(node, "inertial"), &link->own)))
        return false;
    link->shapes = ABUT_SCRATCH_ZEROED(geometry, count_named(node, "collision"));
    for (const xmlNode *part = child_named(node, "collision"); part; part = next_named(part->next, "collision"))
        if (!read_collision(in, part, &link->shapes[link->shape_count++]))
            return false;
    return true;
}

/* Finds the link or the joint that an attribute of this name refers to. */
static bool read_reference(const reader *in, const xmlNode *node, const char *name, const abut_hash_map *known,
                           uint32_t *index)
{
    if (!require(in, node, name))
        return false;
    *index = abut_hash_map_get(known, key_of(scene_name(value_of(node, name), "")));
    return *index != ABUT_NONE ||
           FAULT(in, node, "there is no %s named '%s'; correct the name, or add it", name, value_of(node, name));
}

static bool read_kind(const reader *in, const xmlNode *node, joint_kind *kind)
{
    static const char *const names[] = {
        [REVOLUTE] = "revolute", [CONTINUOUS] = "continuous", [PRISMATIC] = "prismatic", [FIXED] = "fixed",
        [FLOATING] = "floating", [SPHERICAL] = "spherical",   [PLANAR] = "planar"};
    if (!require(in, node, "type"))
        return false;
    for (uint32_t k = 0; k < ABUT_COUNT(names); k++)
        if (strcmp(value_of(node, "type"), names[k]) == 0) {
            *kind = (joint_kind)k;
            return true;
        }
    return FAULT(in, node,
                 "'%s' is no type of joint; write revolute, continuous, prismatic, fixed, floating, planar or "
                 "spherical",
                 value_of(node, "type"));
}

static bool read_motion(const reader *in, const xmlNode *node, robot_joint *joint)
{
    const xmlNode *axis = child_named(node, "axis"), *limit = child_named(node, "limit"),
                  *dynamics = child_named(node, "dynamics");
    joint->limited =
        (joint->kind == REVOLUTE || joint->kind == PRISMATIC) && (value_of(limit, "lower") || value_of(limit, "upper"));
    if (!read_vector(in, axis, "xyz", &joint->axis) || !read_reals(in, limit, "lower", &joint->limits[0], 1) ||
        !read_reals(in, limit, "upper", &joint->limits[1], 1) || !read_reals(in, limit, "effort", &joint->effort, 1) ||
        !read_size(in, dynamics, "damping", &joint->damping) || !read_size(in, dynamics, "friction", &joint->friction))
        return false;
    if (!(abut_length(joint->axis) > 0))
        return FAULT(in, axis, "the axis of '%s' is zero; give it a direction", joint->name);
    if (joint->limited && joint->limits[0] > joint->limits[1])
        return FAULT(in, limit, "the lower limit of '%s' is above its upper one; swap them", joint->name);
    joint->axis = abut_unit(joint->axis);
    return true;
}

/* Turns the last joint into the three that a planar one stands for. The continuous one keeps its name. */
static bool split_planar(reader *in, const xmlNode *node)
{
    robot *self = in->robot;
    robot_joint rest = self->joints[--self->joint_count];
    const abut_vec3 first = fabs(rest.axis.x) < 0.5 ? abut_vec(1, 0, 0) : abut_vec(0, 1, 0),
                    along = abut_unit(abut_across(first, rest.axis));
    for (uint32_t k = 0; k < PLANAR_EXTRAS; k++) {
        robot_joint *slide = &self->joints[self->joint_count++];
        *slide = rest;
        slide->name = scene_name(rest.name, k == 0 ? "_x" : "_y");
        slide->kind = PRISMATIC;
        slide->axis = k == 0 ? along : abut_cross(rest.axis, along);
        slide->child = rest.parent = self->link_count;
        rest.origin = (pose){abut_zero(), abut_quat_identity()};
        if (!add_link(in, node, k == 0 ? "_x_link" : "_y_link"))
            return false;
    }
    rest.kind = CONTINUOUS;
    self->joints[self->joint_count++] = rest;
    return true;
}

static bool read_joint(reader *in, const xmlNode *node)
{
    robot *self = in->robot;
    if (!require(in, node, "name") || !require_child(in, node, "parent") || !require_child(in, node, "child"))
        return false;
    robot_joint *joint = &self->joints[self->joint_count++];
    *joint = (robot_joint){scene_name(value_of(node, "name"), ""),
                           line_of(node),
                           .axis = {1, 0, 0},
                           .leader = ABUT_NONE,
                           .multiplier = 1,
                           .coordinate = ABUT_NONE};
    if (!read_kind(in, node, &joint->kind) || !read_origin(in, node, &joint->origin) ||
        !read_reference(in, child_named(node, "parent"), "link", &in->link_of, &joint->parent) ||
        !read_reference(in, child_named(node, "child"), "link", &in->link_of, &joint->child) ||
        ((joint->kind < FIXED || joint->kind == PLANAR) && !read_motion(in, node, joint)) ||
        (joint->kind == PLANAR && !split_planar(in, node)))
        return false;
    const uint32_t last = self->joint_count - 1,
                   first = abut_hash_map_add(&in->joint_of, key_of(self->joints[last].name), last);
    return first == last || FAULT(in, node, "the joint of line %zu is named '%s' too; rename one",
                                  self->joints[first].line, self->joints[first].name);
}

static bool read_mimic(const reader *in, const xmlNode *node)
{
    robot_joint *joints = in->robot->joints,
                *joint = &joints[abut_hash_map_get(&in->joint_of, key_of(scene_name(value_of(node, "name"), "")))];
    const xmlNode *mimic = child_named(node, "mimic");
    if (!mimic || joint->kind >= FIXED)
        return true;
    if (!read_reference(in, mimic, "joint", &in->joint_of, &joint->leader) ||
        !read_reals(in, mimic, "multiplier", &joint->multiplier, 1) ||
        !read_reals(in, mimic, "offset", &joint->offset, 1))
        return false;
    return joints[joint->leader].kind < FIXED ||
           FAULT(in, mimic, "'%s' has no coordinate to mimic; name a revolute, continuous or prismatic joint",
                 joints[joint->leader].name);
}

static bool check_root(const reader *in, const xmlNode *root)
{
    if (in->document->intSubset && in->document->intSubset->entities)
        return FAULT(in, root, "a URDF file may not declare entities; write the values out");
    if (strcmp((const char *)root->name, "robot") != 0)
        return FAULT(in, root, "the file starts with <%s>, and not <robot>; check that it is URDF", root->name);
    for (const xmlNode *node = root->children; node; node = node->next)
        if (node->type == XML_ELEMENT_NODE && node->ns && xmlStrEqual(node->ns->prefix, (const xmlChar *)"xacro"))
            return FAULT(in, node, "<xacro:%s> is a macro; run xacro on the file first", node->name);
    if (count_named(root, "link") > MAX_LINKS || count_named(root, "joint") > MAX_LINKS)
        return FAULT(in, root, "the robot has more than %d links or joints; split it", MAX_LINKS);
    return require_child(in, root, "link");
}

static bool read_robot(reader *in, const xmlNode *root)
{
    robot *self = in->robot;
    const size_t joints = count_named(root, "joint");
    self->links = ABUT_SCRATCH(robot_link, count_named(root, "link") + PLANAR_EXTRAS * joints);
    self->joints = ABUT_SCRATCH(robot_joint, (1 + PLANAR_EXTRAS) * joints);
    bool done = true;
    for (const xmlNode *node = child_named(root, "link"); node && done; node = next_named(node->next, "link"))
        done = read_link(in, node);
    for (const xmlNode *node = child_named(root, "joint"); node && done; node = next_named(node->next, "joint"))
        done = read_joint(in, node);
    for (const xmlNode *node = child_named(root, "joint"); node && done; node = next_named(node->next, "joint"))
        done = read_mimic(in, node);

    /* A path finds a node before a component of the same name. */
    for (robot_joint *joint = self->joints; done && joint < self->joints + self->joint_count; joint++)
        if (abut_hash_map_get(&in->link_of, key_of(joint->name)) != ABUT_NONE)
            do
                joint->name = keep_text(joint->name, "_joint");
            while (abut_hash_map_get(&in->link_of, key_of(joint->name)) != ABUT_NONE ||
                   abut_hash_map_get(&in->joint_of, key_of(joint->name)) != ABUT_NONE);
    return done;
}

#if LIBXML_VERSION >= 21200
static void note_error(void *parser, const xmlError *error)
#else
static void note_error(void *parser, xmlError *error) /* NOLINT(readability-non-const-parameter) */
#endif
{
    reader *in = ((xmlParserCtxt *)parser)->_private;
    /* ROS takes undeclared prefixes, two hyphens in a comment, and a comment before the declaration. */
    if (error->level != XML_ERR_FATAL || error->code == XML_ERR_HYPHEN_IN_COMMENT ||
        error->code == XML_ERR_RESERVED_XML_NAME || in->failed)
        return;
    const char *text = error->message ? error->message : "out of memory";
    in->failed = true;
    URDF_ERROR(in->robot, error->line > 0 ? (size_t)error->line : 1,
               "this is not well-formed XML (%.*s); check the tags and quotes on and before this line",
               (int)strcspn(text, "\n"), text);
}

static void release(void *data)
{
    reader *in = data;
    xmlFreeDoc(in->document);
    xmlFreeParserCtxt(in->parser);
    in->document = NULL;
    in->parser = NULL;
}

bool robot_read(robot *self)
{
    abut_text *text = &self->text;
    if (!abut_text_open(text, self->component, "filename") || !abut_text_decode(text))
        return false;
    if (text->end - text->at > INT_MAX)
        return abut_text_error(text, "the file is over 2 GB; check that it is URDF");
    reader *in = ABUT_NEW(reader, 1);
    abut_defer(release, in);
    *in = (reader){self, xmlNewParserCtxt()};
    if (!in->parser)
        abut_out_of_memory();
    in->parser->_private = in;
    in->parser->sax->serror = note_error;
    in->document = xmlCtxtReadMemory(in->parser, text->at, (int)(text->end - text->at), NULL, "UTF-8",
                                     XML_PARSE_NONET | XML_PARSE_RECOVER | XML_PARSE_IGNORE_ENC | XML_PARSE_BIG_LINES);
    const xmlNode *root = in->failed ? NULL : xmlDocGetRootElement(in->document);
    if (!root && !in->failed)
        abut_text_error(text, "the file is empty; URDF is XML that starts with <robot>");
    const bool done = root && check_root(in, root) && read_robot(in, root);
    release(in);
    abut_hash_map_free(&in->link_of);
    abut_hash_map_free(&in->joint_of);
    return done;
}
