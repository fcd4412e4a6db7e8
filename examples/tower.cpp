// Builds a tower in code, changes it as it runs, and measures it. Two such towers run at once, in two threads.
#include <abut/abut.h>

#include <future>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

namespace
{

using Context = std::unique_ptr<abut_context, decltype(&abut_context_free)>;
using Scene = std::unique_ptr<abut_scene, decltype(&abut_scene_free)>;
using Draft = std::unique_ptr<abut_draft, decltype(&abut_draft_free)>;

void check(abut_status status)
{
    if (status != ABUT_OK)
        throw std::runtime_error("Abut has said why");
}

Scene make_floor(const abut_context *context)
{
    const Draft draft(abut_draft_create(), abut_draft_free);
    abut_draft_node(draft.get(), "root");
    abut_draft_add(draft.get(), "include");
    abut_draft_text(draft.get(), "href", "pipelines/rigid.xml");
    abut_draft_node(draft.get(), "Floor");
    abut_draft_add(draft.get(), "PlaneCollisionModel");
    abut_draft_text(draft.get(), "normals", "0 1 0");
    abut_scene *scene = nullptr;
    check(abut_scene_parse(context, "tower", abut_draft_xml(draft.get()), nullptr, &scene));
    return {scene, abut_scene_free};
}

void edit_and_settle(abut_scene *scene, abut_edit edit)
{
    check(abut_scene_edit(scene, &edit, 1));
    for (int step = 0; step < 200; step++)
        check(abut_scene_step(scene));
}

void drop_box(abut_scene *scene, const std::string &name, double height)
{
    const double pose[] = {0, height, 0, 0, 0, 0, 1};
    const Draft draft(abut_draft_create(), abut_draft_free);
    abut_draft_node(draft.get(), name.c_str());
    abut_draft_add(draft.get(), "MechanicalObject");
    abut_draft_text(draft.get(), "template", "Rigid3d");
    abut_draft_numbers(draft.get(), "position", pose, ABUT_COUNT(pose));
    abut_draft_add(draft.get(), "OBBCollisionModel");
    abut_draft_text(draft.get(), "name", "box");
    abut_draft_text(draft.get(), "defaultExtent", "0.5");
    abut_draft_add(draft.get(), "ShapeMass");
    edit_and_settle(scene, {ABUT_ADD, "/", abut_draft_xml(draft.get())});
}

// Of a tower of unit cubes, once the lowest is gone and the highest has half its size.
double height_of_tower(const abut_context *context, int boxes)
{
    const Scene scene = make_floor(context);
    for (int k = 0; k < boxes; k++)
        drop_box(scene.get(), "Box" + std::to_string(k), k + 0.6);
    const std::string size_of_top = "/Box" + std::to_string(boxes - 1) + "/box.defaultExtent";
    edit_and_settle(scene.get(), {ABUT_SET, size_of_top.c_str(), "0.25"});
    edit_and_settle(scene.get(), {ABUT_REMOVE, "/Box0", nullptr});

    abut_ray downwards = {};
    downwards.from = abut_vec(0, 100, 0);
    downwards.direction = abut_vec(0, -1, 0);
    abut_strike top;
    check(abut_scene_cast(scene.get(), downwards, &top));
    return top.point.y;
}

} // namespace

int main()
try {
    abut_settings settings = {};
    settings.log = abut_print_message;
    settings.threads = 1;
    abut_context *made = nullptr;
    check(abut_context_create(&settings, &made));
    const Context context(made, abut_context_free);

    auto low = std::async(std::launch::async, height_of_tower, context.get(), 3);
    auto high = std::async(std::launch::async, height_of_tower, context.get(), 5);
    std::cout.precision(2);
    std::cout << "The towers are " << low.get() << " and " << high.get() << " m high.\n";
} catch (const std::exception &) {
    return 1;
}
