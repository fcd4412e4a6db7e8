/* A pipeline that the guard of continuous detection serves. */
#pragma once

/* Penalty contacts inside one implicit system. `pipeline` and `method` are attributes of those two components. */
#define PENALTIES(pipeline, method, iterations) \
    "<CollisionPipeline " pipeline "/><BruteForceBroadPhase/><MinProximityIntersection " method \
    "/><CollisionResponse response='PenaltyWithFriction' responseParams='mu=0.3'/>" \
    "<EulerImplicitSolver rayleighMass='0' rayleighStiffness='0.01' rotateInertia='1'/><CGLinearSolver " \
    "iterations='" #iterations "' tolerance='1e-5' threshold='0'/>"
#define GUARDED_PENALTIES(iterations) \
    PENALTIES("continuous='1'", "alarmDistance='0.08' contactDistance='0.03'", iterations)
