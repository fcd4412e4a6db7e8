/* Everything that a host program or a plugin may use. A host starts from context.h, scene.h, body.h, query.h, edit.h
 * and draft.h; a plugin from plugin.h, component.h, model.h and intersector.h.
 *
 * Each declaration follows these rules, unless it says otherwise.
 *
 * Units. They are SI, and angles are in radians. A scene may use any other consistent set throughout.
 *
 * Ownership. A pointer that is passed in is borrowed until the call returns. One that is returned or held in a struct
 * belongs to the scene, or without one to the context, and lasts until that is freed, edited or reset.
 *
 * Threads. A mark in brackets says who may call. One in a header's first comment is that header's default.
 *     [any thread]          At any time, and many at once.
 *     [the scene's thread]  The host, between its other calls on that scene. Each scene may have a thread of its own.
 *     [in a call]           Code that Abut has called, or the body of abut_call, outside parallel loops.
 *     [while loading]       The same, but only from a component's `init`, `finish` or `start`.
 *     [any worker]          As in a call, and in the tasks of a parallel loop too, if no two change one object.
 *     [once loaded]         Not before the scene has finished loading.
 *     [together]            As in a call, and collectively by all MPI ranks; see team.h.
 * A function that only reads, and allocates nothing, may always be called on the scene's thread too.
 *
 * Releases. Source that follows the manual works with later releases once it is built again. Binaries do not carry
 * over: a plugin that was built for another ABUT_ABI_VERSION is refused. Structs may gain members, so start each as
 * zeros and set members by name. A table of functions starts with `size`, which is its sizeof. */
#pragma once

#include <abut/advice.h>
#include <abut/base.h>
#include <abut/body.h>
#include <abut/bvh.h>
#include <abut/changes.h>
#include <abut/checkpoint.h>
#include <abut/closest.h>
#include <abut/component.h>
#include <abut/containers.h>
#include <abut/context.h>
#include <abut/convex.h>
#include <abut/detection.h>
#include <abut/draft.h>
#include <abut/drawable.h>
#include <abut/dynamics.h>
#include <abut/edit.h>
#include <abut/exact.h>
#include <abut/implicit.h>
#include <abut/intersector.h>
#include <abut/joint.h>
#include <abut/layout.h>
#include <abut/linkage.h>
#include <abut/manifold.h>
#include <abut/mapping.h>
#include <abut/medium.h>
#include <abut/model.h>
#include <abut/neighbours.h>
#include <abut/observer.h>
#include <abut/output.h>
#include <abut/plugin.h>
#include <abut/probe.h>
#include <abut/query.h>
#include <abut/recorder.h>
#include <abut/response.h>
#include <abut/runtime.h>
#include <abut/scene.h>
#include <abut/signal.h>
#include <abut/solid.h>
#include <abut/state.h>
#include <abut/stress.h>
#include <abut/system.h>
#include <abut/table.h>
#include <abut/team.h>
#include <abut/text.h>
#include <abut/topology.h>
#include <abut/travel.h>
#include <abut/tree.h>
#include <abut/vec.h>
