"""The direct solver: a step of a clamped cube, of a slab that lies on a floor, and of small bodies under a rain of balls.

ABUT_BASELINE names another abut command. It then runs the same scenes, and must give the same motion.
"""

import math
import os
import random
import resource
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import ABUT, RUNS, SCALE, heading, read_rows, read_stats, row, run, scratch

BASELINE = os.environ.get("ABUT_BASELINE")
SPACING = 0.025  # m between the nodes of a grid
AGREEMENT = 1e-6  # the greatest difference between the two commands' positions, as a part of the greatest motion

SOLVERS = '<EulerImplicitSolver rayleighMass="0.1" rayleighStiffness="0.1"/><SparseLDLSolver/>'
PIPELINE = """<CollisionPipeline/><BruteForceBroadPhase/><BVHNarrowPhase/>
<MinProximityIntersection alarmDistance="0.01" contactDistance="0.002"/>"""


@dataclass(frozen=True)
class Workload:
    name: str
    scene: str
    steps: int


def body(nx: int, ny: int, nz: int, height: float = 0) -> str:
    """An elastic box with this many nodes along each axis, and six tetrahedra in each cell."""
    x, y, z = (SPACING * (n - 1) for n in (nx, ny, nz))
    return f"""<RegularGridTopology n="{nx} {ny} {nz}" min="0 0 {height}" max="{x} {y} {height + z}"/><MechanicalObject/>
<UniformMass totalMass="{1000 * x * y * z}"/><TetrahedronFEMForceField youngModulus="1e5" poissonRatio="0.3"/>"""


def clamped_body(n: int) -> str:
    return f'{body(n, n, n)}<FixedProjectiveConstraint indices="{" ".join(map(str, range(n * n)))}"/>'


def root(inside: str) -> str:
    return f'<Node name="root" dt="0.01" gravity="1 0 -9.81">{inside}</Node>'


def cube(n: int, steps: int) -> Workload:
    return Workload(f"Cube of {6 * (n - 1) ** 3:,} tetrahedra", root(f"<Node>{SOLVERS}{clamped_body(n)}</Node>"), steps)


def slab(n: int, steps: int) -> Workload:
    """Each node of the lowest of its three layers touches the floor."""
    return Workload(f"Slab on {n * n:,} contacts", root(f"""<FreeMotionAnimationLoop/>
<BlockGaussSeidelConstraintSolver tolerance="1e-6" maxIterations="1000"/>{PIPELINE}
<CollisionResponse response="FrictionContactConstraint" responseParams="mu=0.5"/>
<Node><MechanicalObject position="-50 -40 0 50 -40 0 0 60 0"/><MeshTopology triangles="0 1 2"/>
<TriangleCollisionModel moving="0" simulated="0"/></Node>
<Node>{SOLVERS}{body(n, n, 3, 0.002)}<PointCollisionModel/><LinearSolverConstraintCorrection/></Node>"""), steps)


def rain(n: int, steps: int) -> Workload:
    """Balls strike a cube in the same system, so the pattern of the matrix changes in most steps."""
    generator, side = random.Random(n), SPACING * (n - 1)
    balls = " ".join(f"{generator.uniform(0, side)} {generator.uniform(0, side)} {side + 0.02 + 0.01 * steps * k / 60}"
                     for k in range(60))
    spheres = '<SphereCollisionModel radius="0.01" contactStiffness="50"/>'
    return Workload(f"Cube of {n ** 3:,} nodes, struck by balls", f"""<Node name="root" dt="0.01" gravity="0 0 0">{PIPELINE}
<CollisionResponse response="PenalityContactForceField"/>{SOLVERS}<Node>{clamped_body(n)}{spheres}</Node>
<Node><MechanicalObject position="{balls}" velocity="{"0 0 -1 " * 60}"/><UniformMass totalMass="0.1"/>{spheres}</Node></Node>""",
                    steps)


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_to_run(command: Path | str, folder: Path, steps: int) -> float:
    start = processor_seconds()
    run([command, "run", "scene.scn", "--steps", steps, "--threads", 1, "--states", "states.csv", "--stats", "stats.json"],
        folder)
    return processor_seconds() - start


@dataclass(frozen=True)
class Result:
    first_step: float  # ms of processor time; it includes the ordering and the first touch of the factor's memory
    later_step: float
    megabytes: float
    start: list[list[float]]
    end: list[list[float]]


def measure(command: Path | str, work: Workload) -> Result:
    with scratch() as folder:
        (folder / "scene.scn").write_text(work.scene)
        loading, one_step, all_steps = (seconds_to_run(command, folder, steps) for steps in (0, 1, work.steps))
        start, end = ([[float(state[axis]) for axis in "xyz"] for state in read_rows(folder / "states.csv", step)]
                      for step in (0, work.steps))
        return Result(1e3 * (one_step - loading), 1e3 * (all_steps - one_step) / (work.steps - 1),
                      read_stats(folder)["peak_memory_bytes"] / 1e6, start, end)


def report(work: Workload) -> None:
    commands: list[Path | str] = [ABUT, BASELINE] if BASELINE else [ABUT]
    rounds = [[measure(command, work) for command in commands] for _ in range(RUNS)]
    first = [statistics.median(result.first_step for result in results) for results in zip(*rounds)]
    later = [statistics.median(result.later_step for result in results) for results in zip(*rounds)]
    ours, theirs = rounds[0][0], rounds[0][-1]
    if not BASELINE:
        row(work.name, first[0], later[0], ours.megabytes)
        return
    difference = max(map(math.dist, ours.end, theirs.end)) / max(map(math.dist, theirs.start, theirs.end))
    row(work.name, first[0], later[0], ours.megabytes, first[1], later[1], theirs.megabytes, later[1] / later[0], difference)
    if not difference <= AGREEMENT:
        sys.exit("The two commands disagree about the motion.")


def nodes(along: int, dimensions: int) -> int:
    """The nodes along an edge, after BENCH_SCALE has shrunk the grid."""
    return max(3, round(along * math.pow(SCALE, 1 / dimensions)))


def main() -> None:
    heading("Workload, on one thread", "First step, ms", "Later steps", "Peak MB",
            *(["The baseline's first", "Later", "MB", "Ratio of later steps", "Difference in motion"] if BASELINE else []))
    for work in (cube(nodes(27, 3), 4), cube(nodes(13, 3), 20), slab(nodes(41, 2), 3), slab(nodes(13, 2), 50),
                 rain(nodes(10, 3), 100), rain(nodes(7, 3), 200), rain(nodes(4, 3), 2000)):
        report(work)


if __name__ == "__main__":
    main()
