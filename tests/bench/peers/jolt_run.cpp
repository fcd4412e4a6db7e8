// Steps the bodies that workloads.py lists in Jolt Physics, with its default solver settings and no sleeping.
// usage: jolt_run BODIES STEPS EVERY THREADS STATES.csv STATS.json
#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/BroadPhase/ObjectVsBroadPhaseLayerFilterTable.h>
#include <Jolt/Physics/Collision/ObjectLayerPairFilterTable.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

using namespace JPH;

enum Layer { FIXED, MOVING, LAYERS };

static Ref<Shape> make_shape(const std::string &kind, Vec3 size)
{
    if (kind == "sphere")
        return new SphereShape(size.GetX());
    if (kind == "capsule")
        return new CapsuleShape(size.GetY(), size.GetX());
    return new BoxShape(size);
}

int main(int argc, char **argv)
{
    if (argc != 7) {
        std::fputs("usage: jolt_run BODIES STEPS EVERY THREADS STATES.csv STATS.json\n", stderr);
        return 2;
    }
    const int steps = std::atoi(argv[2]), every = std::atoi(argv[3]), threads = std::atoi(argv[4]);
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();

    BroadPhaseLayerInterfaceTable trees(LAYERS, LAYERS);
    trees.MapObjectToBroadPhaseLayer(FIXED, BroadPhaseLayer(FIXED));
    trees.MapObjectToBroadPhaseLayer(MOVING, BroadPhaseLayer(MOVING));
    ObjectLayerPairFilterTable pairs(LAYERS);
    pairs.EnableCollision(MOVING, FIXED);
    pairs.EnableCollision(MOVING, MOVING);
    ObjectVsBroadPhaseLayerFilterTable filter(trees, LAYERS, pairs, LAYERS);

    std::ifstream in(argv[1]);
    uint count;
    float dt, friction;
    in >> count >> dt >> friction;
    PhysicsSystem world;
    world.Init(count, 0, 16 * count, 8 * count, trees, filter, pairs);
    world.SetGravity(Vec3(0, -9.81f, 0));
    BodyInterface &bodies = world.GetBodyInterface();

    std::vector<BodyID> moving;
    std::string kind;
    for (float mass, v[10]; in >> kind >> mass;) {
        for (float &x : v)
            in >> x;
        BodyCreationSettings body(make_shape(kind, Vec3(v[7], v[8], v[9])), RVec3(v[0], v[1], v[2]),
                                  Quat(v[3], v[4], v[5], v[6]).Normalized(),
                                  mass > 0 ? EMotionType::Dynamic : EMotionType::Static, mass > 0 ? MOVING : FIXED);
        body.mFriction = friction;
        body.mAllowSleeping = false;
        body.mLinearDamping = body.mAngularDamping = 0;
        body.mOverrideMassProperties = EOverrideMassProperties::CalculateInertia;
        body.mMassPropertiesOverride.mMass = mass;
        const BodyID id = bodies.CreateAndAddBody(body, mass > 0 ? EActivation::Activate : EActivation::DontActivate);
        if (mass > 0)
            moving.push_back(id);
    }
    world.OptimizeBroadPhase();

    TempAllocatorImpl scratch(std::max(64u << 20, count * 16384));
    JobSystemThreadPool jobs(cMaxPhysicsJobs, cMaxPhysicsBarriers, threads - 1);
    FILE *states = std::fopen(argv[5], "w");
    std::fputs("step,node,index,x,y,z\n", states);
    double seconds = 0;
    int errors = 0;
    for (int step = 0; step <= steps; ++step) {
        if (step % every == 0 || step == steps)
            for (size_t i = 0; i < moving.size(); ++i) {
                const RVec3 p = bodies.GetPosition(moving[i]);
                std::fprintf(states, "%d,/Bodies,%zu,%.7g,%.7g,%.7g\n", step, i, p.GetX(), p.GetY(), p.GetZ());
            }
        if (step == steps)
            break;
        const auto start = std::chrono::steady_clock::now();
        errors += world.Update(dt, 1, &scratch, &jobs) != EPhysicsUpdateError::None;
        seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    std::fclose(states);
    std::ofstream(argv[6]) << "{\"steps\": " << steps << ", \"step_seconds\": " << seconds << ", \"errors\": " << errors
                           << "}\n";
    return errors != 0;
}
