/* A joint, a contact law, a mapping and an intersector that a host defines, beside closed forms. */
#include "hosts.h"

#define FALLING "0 0 -9.81"

/* Keeps the first point of its state within `length` of the origin. */
typedef struct rope {
    double length, stiffness, strength, impulse;
    abut_state *state;
} rope;

static bool rope_finish(abut_component *component)
{
    rope *self = component->self;
    return (self->state = abut_state_need(component, NULL)) != NULL;
}

static void rope_rows(void *data, abut_rows *rows)
{
    rope *self = data;
    const abut_vec3 x = self->state->x[0];
    abut_row row = abut_row_make(self->length - abut_length(x));
    row.stiffness = self->stiffness > 0 ? self->stiffness : HUGE_VAL;
    row.low = 0;
    row.high = self->strength;
    row.impulse = &self->impulse;
    abut_rows_add(rows, row, &(abut_row_side){abut_anchor_at(self->state, 0), abut_neg(abut_unit(x))}, 1);
}

static const abut_component_type rope_type = {
    .name = "Rope",
    .help = "A rope",
    .interface_id = ABUT_JOINT_ID,
    .functions = &(const abut_joint){sizeof(abut_joint), rope_rows},
    .self_size = sizeof(rope),
    .attributes = (const abut_attribute[]){{"length", ABUT_FIELD(rope, length), "1", "m", "Length", ABUT_LIVE},
                                           {"stiffness", ABUT_FIELD(rope, stiffness), "0", "N/m", "Stiffness"},
                                           {"strength", ABUT_FIELD(rope, strength), "1e30", "N", "Greatest force"},
                                           {0}},
    .flags = ABUT_LAST,
    .finish = rope_finish,
};

/* A spring of 1e4 N/m beside a dashpot of 100 N s/m, with a sliding friction of 0.3 that has no stiffness. */
static abut_contact_force damped_law(const void *self, const abut_bond *bond, abut_contact_motion motion)
{
    (void)self;
    const abut_vec3 normal = bond->contact->normal;
    const double stiffness = 1e4 * bond->share, damping = 100 * bond->share;
    const double push = stiffness * motion.depth - damping * abut_dot(motion.velocity, normal);
    if (motion.depth <= 0 || push <= 0)
        return (abut_contact_force){0};
    const abut_vec3 slip = abut_across(motion.velocity, normal);
    return (abut_contact_force){abut_scale(push, abut_madd(normal, -0.3 / (abut_length(slip) + 1e-3), slip)), stiffness,
                                damping};
}

static const abut_component_type law_type = {
    .name = "Damped",
    .help = "A damped spring",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(const abut_response){.size = sizeof(abut_response), .kind = ABUT_BY_FORCE, .law = damped_law},
};

/* One point that slides from the input's first point to its second in a second. */
static bool slider_update(abut_component *component, abut_map *map)
{
    map->weight[1] = abut_min(abut_scene_time(component->scene), 1);
    map->weight[0] = 1 - map->weight[1];
    return true;
}

static bool slider_build(abut_component *component, abut_map *map, size_t *count)
{
    *map = abut_map_make(*count = 1, 2);
    map->index[1] = 1;
    return slider_update(component, map);
}

static const abut_component_type slider_type = {
    .name = "Slider",
    .help = "A sliding point",
    .interface_id = ABUT_MAPPING_ID,
    .functions = &(const abut_mapping_functions){sizeof(abut_mapping_functions), slider_build, slider_update},
    .self_size = sizeof(abut_mapping),
    .attributes = abut_mapping_attributes,
    .init = abut_mapping_init,
};

static const abut_plugin types = {ABUT_ABI_VERSION, "host", ABUT_COMPONENTS(&rope_type, &law_type, &slider_type)};

static abut_scene *hang(const char *attributes)
{
    use_plugin(&types);
    return load_in(2, FALLING,
                   text("<Node name='A'><MechanicalObject position='0 0 -0.5'/><UniformMass totalMass='2'/>"
                        "<UncoupledConstraintCorrection/><Rope name='rope' %s/></Node>",
                        attributes));
}

TEST(a_row_with_a_lower_bound_is_slack_and_then_taut)
{
    abut_scene *scene = hang("");
    const abut_view view = abut_body_view(scene, abut_scene_body(scene, "/A", 0));
    run(scene, 20);
    expect_near(view.v[0].z, -0.2 * G, 1e-9);
    run(scene, 80);
    expect_near(view.x[0].z, -1, 1e-6);
    expect_near(((const rope *)abut_scene_component(scene, "/A/rope")->self)->impulse, 2 * G * 0.01, 1e-6);

    expect(edit(scene, ABUT_SET, "/A/rope.length", "2") == ABUT_OK && !abut_view_is_stale(scene, &view));
    run(scene, 100);
    expect_near(view.x[0].z, -2, 1e-6);
    expect(edit(scene, ABUT_REMOVE, "/A/rope", NULL) == ABUT_OK);
    run(scene, 10);
    expect_near(motion_at(scene, "/A").v.z, -0.1 * G, 1e-4);
}
END_TEST

TEST(a_row_yields_by_its_stiffness_and_gives_way_at_its_upper_bound)
{
    abut_scene *scene = hang("stiffness='1e3'");
    run(scene, 1000);
    expect_near(motion_at(scene, "/A").x.z, -1 - 2 * G / 1e3, 1e-5);
    scene = hang("length='0.5' strength='4'");
    run(scene, 100);
    expect_near(motion_at(scene, "/A").v.z, 4.0 / 2 - G, 1e-6);
}
END_TEST

TEST(a_loop_that_cannot_enforce_a_joint_refuses_it)
{
    use_plugin(&types);
    expect(!try_load(DOWN, "<EulerExplicitSolver/><MechanicalObject position='0 0 1'/><UniformMass/><Rope/>"));
    expect_has(messages(), "FreeMotionAnimationLoop");
}
END_TEST

#define PENALTY(response) \
    "<CollisionPipeline/><BruteForceBroadPhase/><ExactIntersection alarmDistance='0.05' contactDistance='0'/>" \
    "<CollisionResponse " response "/>"

static const struct {
    const char *dt, *stages;
    int steps;
} laws[] = {
    {"1e-3", PENALTY("response='Damped'") "<EulerExplicitSolver symplectic='1'/>", 1000},
    {"0.01", PENALTY("response='Damped'") IMPLICIT, 100},
    {"1e-4", "<include href='pipelines/granular.xml' response='Damped'/>", 10000},
    {"1e-3", PENALTY("response='LinearViscoelastic' responseParams='kn=1e4&amp;restitution=0.1'") IMPLICIT, 1000},
};

LOOP_TEST(one_contact_law_serves_every_loop_that_uses_forces, ABUT_COUNT(laws))
{
    use_plugin(&types);
    abut_scene *scene =
        load_with(text("dt='%s' " DOWN, laws[_i].dt),
                  text("%s" GROUND "%s%s", laws[_i].stages, ball_in(0, "A", "0 0 0.51"), ball_in(0, "B", "0 0 1.52")));
    run(scene, 2 * laws[_i].steps);
    expect_near(motion_at(scene, "/A").x.z, 0.5 - 2 * G / 1e4, 1e-6);
    expect_near(motion_at(scene, "/B").x.z, 1.5 - 3 * G / 1e4, 1e-6);
    expect_near(force_on(scene, "B").z, G, 1e-2);
}
END_TEST

LOOP_TEST(friction_acts_without_a_stiffness, 3)
{
    use_plugin(&types);
    abut_scene *scene = load_with(
        text("dt='%s' " DOWN, laws[_i].dt),
        text("%s" GROUND
             "<Node name='A'><MechanicalObject position='0 0 0.499019' velocity='4 0 0'/><UniformMass totalMass='1'/>"
             "<SphereCollisionModel radius='0.5'/></Node>",
             laws[_i].stages));
    run(scene, laws[_i].steps);
    expect_near(motion_at(scene, "/A").v.x, 4 - 0.3 * G, 0.01);
}
END_TEST

TEST(a_mapping_may_change_its_weights_and_forces_follow_them)
{
    use_plugin(&types);
    abut_scene *scene = load("<EulerExplicitSolver/><Node name='A'><MechanicalObject position='0 0 0 1 0 0'/>"
                             "<UniformMass vertexMass='1'/><Node name='M'><MechanicalObject/><Slider/>"
                             "<ConstantForceField totalForce='0 0 1'/></Node></Node>");
    run(scene, 50);
    expect_near(state_of(scene, "M")->x[0].x, 0.5, 0.011);
    expect_near(state_of(scene, "A")->v[1].z, 0.125, 0.003);
    expect_near(state_of(scene, "A")->v[0].z + state_of(scene, "A")->v[1].z, 0.5, 1e-12);
}
END_TEST

static void no_contact(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    (void)pairs, (void)count, (void)hits;
}

LOOP_TEST(no_loop_bypasses_a_plugin_that_takes_the_cell_of_two_balls, ABUT_COUNT(loops))
{
    static const abut_intersector cells[] = {{"Sphere", "Sphere", no_contact, "none"}, {0}};
    static const abut_plugin ghosts = {ABUT_ABI_VERSION, "ghosts", .intersectors = cells};
    use_plugin(&ghosts);
    abut_scene *scene =
        load_in(_i, FALLING, text(GROUND "%s%s", ball_in(_i, "A", "0 0 0.51"), ball_in(_i, "B", "0 0 1.52")));
    run(scene, 10 * loops[_i].steps);
    expect_near(motion_at(scene, "/B").x.z, 0.5, 0.03);
}
END_TEST
