// Runs a scene in SOFA without a display, and writes states, contacts and stats with the names that `abut run` uses.
// usage: sofa_run SCENE [--steps N] [--every K] [--states F] [--contacts F] [--stats F] [--data DIR]...
//        [--stretch-dt FACTOR]
#include <sofa/core/CollisionModel.h>
#include <sofa/core/BaseMapping.h>
#include <sofa/core/behavior/BaseMechanicalState.h>
#include <sofa/core/collision/NarrowPhaseDetection.h>
#include <sofa/core/visual/VisualModel.h>
#include <sofa/helper/logging/MessageDispatcher.h>
#include <sofa/helper/logging/MessageHandler.h>
#include <sofa/helper/system/FileRepository.h>
#include <sofa/helper/system/PluginManager.h>
#include <sofa/simpleapi/SimpleApi.h>
#include <sofa/simulation/CollisionBeginEvent.h>
#include <sofa/simulation/CollisionEndEvent.h>
#include <sofa/simulation/Node.h>
#include <sofa/simulation/Simulation.h>
#include <sofa/simulation/common/init.h>
#include <sofa/simulation/graph/init.h>

#include <chrono>
#include <cstdio>
#include <iostream>
#include <unistd.h>

using namespace sofa;
using simulation::Node;
using Clock = std::chrono::steady_clock;

static double since(Clock::time_point t)
{
    return std::chrono::duration<double>(Clock::now() - t).count();
}

template <class T> static std::vector<T *> all(Node *root)
{
    std::vector<T *> found;
    root->getTreeObjects<T>(&found);
    return found;
}

static std::string node_path(const core::objectmodel::BaseObject *object)
{
    return dynamic_cast<const Node *>(object->getContext())->getPathName();
}

struct ErrorLog : helper::logging::MessageHandler {
    int errors = 0;
    void process(helper::logging::Message &m) override
    {
        if (m.type() >= helper::logging::Message::Error && ++errors <= 10)
            std::cerr << "error: " << m.sender() << ": " << m.messageAsString().substr(0, 300) << "\n";
    }
};

// Times the collision pipeline and reads its detection outputs.
struct Probe : core::objectmodel::BaseObject {
    SOFA_CLASS(Probe, core::objectmodel::BaseObject);
    core::collision::NarrowPhaseDetection *narrow = nullptr;
    FILE *out = nullptr;
    bool record = false;
    long step = 0, contacts = 0, max_contacts = 0;
    double seconds = 0;
    Clock::time_point begin;

    void handleEvent(core::objectmodel::Event *event) override
    {
        if (simulation::CollisionBeginEvent::checkEventType(event))
            begin = Clock::now();
        if (!simulation::CollisionEndEvent::checkEventType(event) || !narrow)
            return;
        seconds += since(begin);
        contacts = 0;
        for (const auto &[models, outputs] : narrow->getDetectionOutputs()) {
            if (!outputs)
                continue;
            contacts += outputs->size();
            if (out && record)
                write(outputs);
        }
        max_contacts = std::max(max_contacts, contacts);
    }

    // Every TDetectionOutputVector<A, B> is also a vector of DetectionOutput.
    void write(core::collision::DetectionOutputVector *outputs)
    {
        auto *list = dynamic_cast<type::vector<core::collision::DetectionOutput> *>(outputs);
        if (!list)
            return;
        for (const auto &c : *list) {
            std::fprintf(out, "%ld,%s,%u,%s,%u", step, c.elem.first.getCollisionModel()->getPathName().c_str(),
                         c.elem.first.getIndex(), c.elem.second.getCollisionModel()->getPathName().c_str(),
                         c.elem.second.getIndex());
            for (const auto &v : {c.point[0], c.point[1], c.normal})
                std::fprintf(out, ",%.12g,%.12g,%.12g", v[0], v[1], v[2]);
            std::fprintf(out, ",%.12g\n", (c.point[1] - c.point[0]) * c.normal);
        }
    }
};

// Display models cost time in every step and change no physics, so SOFA is not charged for them.
static void drop_display(Node *root)
{
    static std::vector<core::objectmodel::BaseObject::SPtr> keep_alive;
    for (auto *mapping : all<core::BaseMapping>(root))
        for (auto *to : mapping->getTo())
            if (dynamic_cast<core::visual::VisualModel *>(to)) {
                keep_alive.push_back(mapping);
                mapping->getContext()->removeObject(mapping);
                break;
            }
}

static void write_states(FILE *out, Node *root, long step)
{
    for (auto *state : all<core::behavior::BaseMechanicalState>(root)) {
        auto *node = dynamic_cast<Node *>(state->getContext());
        if (node->mechanicalMapping.get() || node->mechanicalState.get() != state)
            continue;
        const Size width = state->getCoordDimension();
        std::vector<SReal> x(width * state->getSize());
        state->copyToBuffer(x.data(), core::vec_id::read_access::position, x.size());
        for (Size i = 0; i < state->getSize(); ++i) {
            std::fprintf(out, "%ld,%s,%u,%.9g,%.9g,%.9g", step, node_path(state).c_str(), i, state->getPX(i),
                         state->getPY(i), state->getPZ(i));
            for (Size k = 3; k < 7; ++k)
                width == 7 ? std::fprintf(out, ",%.9g", x[7 * i + k]) : std::fputc(',', out);
            std::fputc('\n', out);
        }
    }
}

static FILE *open_with_header(const char *path, const char *header)
{
    FILE *f = std::fopen(path, "w");
    if (!f) {
        std::perror(path);
        std::exit(2);
    }
    std::fputs(header, f);
    return f;
}

int main(int argc, char **argv)
{
    long steps = 100, every = 0;
    double stretch = 1;
    FILE *states = nullptr, *contacts = nullptr, *stats = stdout;
    if (argc < 2 || argc % 2) {
        std::cerr
            << "usage: sofa_run SCENE [--steps N] [--every K] [--states F] [--contacts F] [--stats F] [--data DIR]\n";
        return 2;
    }
    for (int i = 2; i < argc; i += 2) {
        const std::string flag = argv[i];
        const char *value = argv[i + 1];
        if (flag == "--steps")
            steps = std::atol(value);
        else if (flag == "--every")
            every = std::atol(value);
        else if (flag == "--stretch-dt")
            stretch = std::atof(value);
        else if (flag == "--data")
            helper::system::DataRepository.addLastPath(value);
        else if (flag == "--stats")
            stats = open_with_header(value, "");
        else if (flag == "--states")
            states = open_with_header(value, "step,node,index,x,y,z,qx,qy,qz,qw\n");
        else if (flag == "--contacts")
            contacts = open_with_header(
                value, "step,model_a,element_a,model_b,element_b,ax,ay,az,bx,by,bz,nx,ny,nz,distance\n");
        else {
            std::cerr << "unknown option " << flag << "\n";
            return 2;
        }
    }

    ErrorLog log;
    simulation::common::init();
    simulation::graph::init();
    helper::logging::MessageDispatcher::clearHandlers();
    helper::logging::MessageDispatcher::addHandler(&log);
    helper::system::PluginRepository.addFirstPath(SOFA_PREFIX "/lib");
    helper::system::PluginRepository.addFirstPath(SOFA_PREFIX "/plugins/MultiThreading/lib");
    simpleapi::importPlugin("Sofa.Component");
    simpleapi::importPlugin("Sofa.GL.Component");

    Node::SPtr root = simulation::node::load(argv[1]);
    if (!root)
        return 1;
    drop_display(root.get());
    auto probe = core::objectmodel::New<Probe>();
    probe->f_listening.setValue(true);
    probe->out = contacts;
    root->addObject(probe);
    simulation::node::initRoot(root.get());
    if (auto narrow = all<core::collision::NarrowPhaseDetection>(root.get()); !narrow.empty())
        probe->narrow = narrow.front();

    double seconds = 0;
    for (long step = 0; step <= steps; ++step) {
        const bool record = step == 0 || step == steps || (every && step % every == 0);
        if (states && record)
            write_states(states, root.get(), step);
        if (step == steps)
            break;
        probe->step = step;
        probe->record = record || step == steps - 1;
        const auto start = Clock::now();
        simulation::node::animate(root.get(), stretch * root->getDt());
        seconds += since(start);
    }
    std::fprintf(stats,
                 "{\"steps\": %ld, \"step_seconds\": %.6g, \"collision_seconds\": %.6g, \"contacts\": %ld, "
                 "\"max_contacts\": %ld, \"errors\": %d}\n",
                 steps, seconds, probe->seconds, probe->contacts, probe->max_contacts, log.errors);
    std::fflush(nullptr);
    _exit(0);
}
