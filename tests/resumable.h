/* Scenes that between them have every loop, and every component that keeps something in a checkpoint. */
#pragma once

#include "penalties.h"

/* It takes `dt` and `inside`. */
#define RESUMABLE_SCENE "<Node dt='%s' gravity='3 -20 0'>%s</Node>"

#define LEVEL "<Node name='Floor'><PlaneCollisionModel normals='0 1 0'/></Node>"
#define STAGES(method, response) \
    "<CollisionPipeline/><BruteForceBroadPhase/><" method \
    " alarmDistance='0.1' contactDistance='0.02'/><CollisionResponse response='" response \
    "' responseParams='mu=0.4'/>"
#define BODIES(model, more) \
    "<Node name='Grains'><GrainFill name='fill' box='0 0 0 2 2.6 2' diameter='0.4 0.5' count='20' " more \
    "/><MechanicalObject template='Rigid3d' src='@fill'/><" model " selfCollision='1'/><ShapeMass density='1'/>"
#define GRANULAR(more) \
    "<include href='pipelines/granular.xml' " \
    "responseParams='kn=100&amp;mu=0.4&amp;restitution=0.3&amp;rolling=0.05' " more "/>" LEVEL
#define BLOCK(more) \
    "<Node name='Block'><RegularGridTopology n='3 3 3' min='0 0.05 0' max='1 1 1'/><MechanicalObject/><UniformMass " \
    "totalMass='5'/><TetrahedronFEMForceField youngModulus='300' " more \
    "/><TriangleCollisionModel contactStiffness='50'/><LineCollisionModel/><PointCollisionModel/>"
#define SHEET_ON_ROD \
    "<Node name='Cloth'><RegularGridTopology n='9 1 9' min='-1 0.4 -1' max='1 0.4 " \
    "1'/><MechanicalObject/><UniformMass totalMass='1'/><MeshSpringForceField " \
    "stiffness='50'/><TriangleCollisionModel selfCollision='1'/><LineCollisionModel " \
    "selfCollision='1'/><PointCollisionModel selfCollision='1'/></Node><Node name='Rod'><MechanicalObject " \
    "template='Rigid3d'/><CapsuleCollisionModel radii='0.2' heights='0.2' moving='0' simulated='0'/></Node>"
#define MECHANISM \
    "<Node name='Arm'><MechanicalObject template='Rigid3d' position='1 0.9 1 0 0 0 1  1 1.2 1 0 0 0 1'/>" \
    "<CapsuleCollisionModel radii='0.1 0.1' heights='0.05 0.05' selfCollision='1'/><UniformMass " \
    "totalMass='0.2'/></Node>" \
    "<RevoluteJoint object2='@Arm' anchor='0 0.9 1' axis='0 0 1' limits='-0.7 1' speed='-3' maxForce='2' " \
    "friction='0.1'/>" \
    "<FixedJoint object1='@Arm' object2='@Arm' index2='1' breakForce='2.5'/><JointProbe period='0.03' " \
    "filename='joints.csv'/>" \
    "<Node name='Balls'><MechanicalObject position='0.8 0.2 1 1.3 0.2 1.1'/>" \
    "<SphereCollisionModel radius='0.2'/><UniformMass totalMass='0.1'/></Node>"
#define PROBES \
    "<WallProbe filename='walls.csv'/><FlowProbe point='0 0.5 0' normal='0 -1 0' period='0.03' " \
    "filename='flow.csv'/><TrackProbe indices='3 21' period='0.03' filename='track.csv'/>"

static const struct {
    const char *dt;
    int steps;
    const char *inside;
} resumables[] = {
    {"0.01", 120,
     "<include href='pipelines/rigid.xml' sleepSpeed='0.5' sleepTime='0.7'/>" LEVEL BODIES(
         "OBBCollisionModel src='@fill'", "") "</Node>"},
    {"0.01", 50,
     "<include href='pipelines/rigid.xml' cfl='3'/>" LEVEL BODIES("EllipsoidCollisionModel src='@fill'",
                                                                  "elongation='1.2'") "</Node>"},
    {"0.01", 30,
     "<include href='pipelines/rigid.xml'/>" LEVEL BODIES(
         "SphericalHarmonicCollisionModel src='@fill' spectrum='0.1' kinds='2'", "shape='sphere'") "</Node>"},
    {"0.01", 50, "<include href='pipelines/soft.xml'/>" SHEET_ON_ROD},
    {"0.01", 50, GUARDED_PENALTIES(200) SHEET_ON_ROD},
    {"0.01", 50,
     STAGES("MinProximityIntersection",
            "PenaltyWithFriction") "<EulerImplicitSolver/><CGLinearSolver warmStart='1'/>" LEVEL
         BLOCK("plasticMaxThreshold='0.1' plasticYieldThreshold='0.001'") "<WriteState filename='block.txt' "
                                                                          "period='0.03' writeF='1'/></Node>"},
    {"0.01", 50,
     "<FreeMotionAnimationLoop/><LCPConstraintSolver maxIt='5' mu='0.4'/>" STAGES(
         "LocalMinDistance", "FrictionContactConstraint") "<EulerImplicitSolver/><CGLinearSolver iterations='200' "
                                                          "tolerance='1e-13' threshold='0'/>" LEVEL BLOCK(
                                                              "") "<UncoupledConstraintCorrection/></Node><Node "
                                                                  "name='Hook'><MechanicalObject position='0 1 "
                                                                  "1'/><UniformMass "
                                                                  "totalMass='1'/><UncoupledConstraintCorrection/"
                                                                  "></Node><BilateralLagrangianConstraint "
                                                                  "object1='@Block' object2='@Hook' "
                                                                  "first_point='24' second_point='0'/>"},
    {"1e-3", 500,
     GRANULAR("")
         BODIES("SphereCollisionModel src='@fill'",
                "spare='6'") "<GrainSource box='0 2.6 0 2 3.6 2' rate='30'/><GrainSink box='1.8 -1 -9 9 9 9'/>" PROBES
                             "</Node>"},
    {"1e-3", 400,
     GRANULAR("") "<GrainDomain box='0 -1 0 2 9 2' periodic='x z' pressure='0.3' strainRate='0.1'/>" BODIES(
         "EllipsoidCollisionModel src='@fill'", "elongation='1.2'") "</Node>"},
    {"4e-3", 100, GRANULAR("implicit='1'") BODIES("OBBCollisionModel src='@fill'", "") "</Node>"},
    {"5e-3", 100,
     "<include href='pipelines/granular.xml' responseParams='restitution=0.3'/>" LEVEL
     "<Node name='Load'><MechanicalObject template='Rigid3d' position='1 3.2 1 0 0 0 1'/><OBBCollisionModel "
     "defaultExtent='0.5'/><UniformMass totalMass='300'/><LinearMovementConstraint keyTimes='0.02 0.3' movements='0 0 "
     "0 "
     "0 0 0 0 -1.5 0 0 1 0'/></Node>" BODIES("SphereCollisionModel src='@fill'", "") "</Node>"},
    {"1e-3", 500,
     GRANULAR("")
         BODIES("SphereCollisionModel src='@fill'",
                "") "<GrainBonds within='0.3' young='100' tensileStrength='3' shearStrength='3' "
                    "radiusRatio='0.3'/><BondProbe period='0.03' filename='bonds.csv'/></Node><Node "
                    "name='Lid'><MechanicalObject template='Rigid3d' position='0 2.6 0 0 0 0 1'/><PlaneCollisionModel "
                    "normals='0 -1 0' moving='1'/><WallServo force='3' maxSpeed='9'/></Node>"},
    {"1e-3", 500,
     "<include href='pipelines/granular.xml' response='HertzMindlin' "
     "responseParams='young=3e3&amp;restitution=0.3&amp;adhesion=1&amp;bridgeVolume=1e-4'/>" LEVEL BODIES(
         "SphereCollisionModel src='@fill'", "") "</Node>"},
    {"5e-3", 100, GRANULAR("") MECHANISM},
    {"0.01", 50, "<include href='pipelines/soft.xml'/>" LEVEL MECHANISM},
};
