"""The soft solver: a large drape, the example scenes, and how its cost grows with the elements and falls with threads.

ABUT_BASELINE names the abut command of release 1.0.0, and ABUT_BASELINE_SCENES the folder of its scenes. That release
then runs its own examples, and the drape with the distances and stiffnesses that it needs.
"""

import os
import statistics
from dataclasses import dataclass
from pathlib import Path

from harness import ABUT, RUNS, SCALE, heading, read_stats, row, run, scratch

BASELINE = os.environ.get("ABUT_BASELINE")
BASELINE_SCENES = Path(os.environ.get("ABUT_BASELINE_SCENES", ".")).resolve()
SCENES = Path(__file__).resolve().parents[2] / "scenes"
EXAMPLE_STEPS = {"chain": 400, "cloth": 400, "organ": 300, "ribbon": 800, "spinning": 400, "tool": 30}


@dataclass(frozen=True)
class Cost:
    step: float  # ms
    megabytes: float


def measure(scene: str | Path, steps: int, command: Path | str = ABUT, threads: int = 1) -> Cost:
    """The median of the runs of a scene, given as text or as a file."""
    steps = max(1, round(SCALE * steps))
    with scratch() as folder:
        if isinstance(scene, str):
            (folder / "scene.scn").write_text(scene)
            scene = folder / "scene.scn"
        results = []
        for _ in range(RUNS):
            run([command, "run", scene, "--steps", steps, "--threads", threads, "--stats", "stats.json"], folder, threads)
            results.append(read_stats(folder))
    return Cost(1e3 * statistics.median(stats["step_seconds"] for stats in results) / steps,
                results[0]["peak_memory_bytes"] / 1e6)


def drape(points: int, tuned: bool = False) -> str:
    """The scene of drape.c, with this many points along each side of the cloth."""
    def stiffness(value: float) -> str:
        return f'contactStiffness="{value}"' if tuned else ""

    distances = 'continuous="1" alarmDistance="0.008" contactDistance="0.004"' if tuned else ""
    models = "".join(f'<{kind}CollisionModel selfCollision="1" {stiffness(0.1)}/>' for kind in ("Triangle", "Line", "Point"))
    return f"""<Node dt="0.004" gravity="0 -9.81 0"><include href="pipelines/soft.xml" vdamping="1" {distances}/>
<Node><RegularGridTopology n="{points} 1 {points}" min="-1 0.95 -1" max="1 0.95 1"/><MechanicalObject/>
<UniformMass totalMass="0.5"/><TriangularFEMForceField youngModulus="60" poissonRatio="0.2" method="large"/>
<TriangularBendingSprings stiffness="0.05" damping="0"/>{models}</Node>
<Node><MechanicalObject template="Rigid3d" position="0.03 0.6 0.02 0 0 0 1"/>
<EllipsoidCollisionModel radii="0.25 0.25 0.25" moving="0" simulated="0" {stiffness(2000)}/></Node>
<Node><PlaneCollisionModel normals="0 1 0" {stiffness(100)}/></Node></Node>"""


def block(points: int) -> str:
    """A soft cube of 20 cm, with this many points along each edge, falls 2 cm on a floor."""
    return f"""<Node dt="0.01" gravity="0 0 -9.81"><include href="pipelines/soft.xml"/>
<Node><RegularGridTopology n="{points} {points} {points}" min="0 0 0.02" max="0.2 0.2 0.22"/><MechanicalObject/>
<UniformMass totalMass="8"/><TetrahedronFEMForceField youngModulus="5e4" poissonRatio="0.3"/><TriangleCollisionModel/></Node>
<Node><PlaneCollisionModel normals="0 0 1"/></Node></Node>"""


def beside_the_baseline() -> None:
    heading("Scene, on one thread", "ms a step", *(["The baseline's", "Ratio"] if BASELINE else []))
    ratios = []
    for name, steps in EXAMPLE_STEPS.items():
        ours = measure(SCENES / f"{name}.scn", steps).step
        if BASELINE:
            theirs = measure(BASELINE_SCENES / f"{name}.scn", steps, BASELINE).step
            ratios.append(ours / theirs)
            row(f"`{name}.scn`", ours, theirs, ratios[-1])
        else:
            row(f"`{name}.scn`", ours)
    if BASELINE:
        row("Their geometric mean", "", "", statistics.geometric_mean(ratios))
        ours, theirs = measure(drape(101), 500).step, measure(drape(101, tuned=True), 500, BASELINE).step
        row("The drape of 20,000 triangles", ours, theirs, ours / theirs)


def growth() -> None:
    heading("Workload", "ms a step", "Peak MB", "With a tenth of the elements", "MB", "Ratio of times", "Gain from two threads")
    for name, large, small, steps in (("Drape of 20,000 triangles", drape(101), drape(33), 500),
                                      ("Cube of 105,456 tetrahedra", block(27), block(13), 40)):
        one, tenth, two = measure(large, steps), measure(small, steps), measure(large, steps, threads=2)
        row(name, one.step, one.megabytes, tenth.step, tenth.megabytes, one.step / tenth.step, one.step / two.step)


if __name__ == "__main__":
    beside_the_baseline()
    growth()
