/* Everything that a host program or a plugin may use. Units are SI unless a scene chooses others throughout. */
#ifndef ABUT_ABUT_H
#define ABUT_ABUT_H

#include <abut/advice.h>
#include <abut/base.h>
#include <abut/body.h>
#include <abut/bulk.h>
#include <abut/checkpoint.h>
#include <abut/closest.h>
#include <abut/component.h>
#include <abut/containers.h>
#include <abut/context.h>
#include <abut/convex.h>
#include <abut/detection.h>
#include <abut/draft.h>
#include <abut/dynamics.h>
#include <abut/edit.h>
#include <abut/exact.h>
#include <abut/figure.h>
#include <abut/implicit.h>
#include <abut/intersector.h>
#include <abut/layout.h>
#include <abut/model.h>
#include <abut/nest.h>
#include <abut/observer.h>
#include <abut/output.h>
#include <abut/plugin.h>
#include <abut/probe.h>
#include <abut/query.h>
#include <abut/recorder.h>
#include <abut/response.h>
#include <abut/runtime.h>
#include <abut/scene.h>
#include <abut/sheet.h>
#include <abut/solid.h>
#include <abut/state.h>
#include <abut/system.h>
#include <abut/team.h>
#include <abut/text.h>
#include <abut/topology.h>
#include <abut/tree.h>
#include <abut/vec.h>

#endif
