"""The benchmark workloads. Each writes one problem twice: as a scene, and as its peer's input."""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

Vector = Sequence[float]
Pose = tuple[list[float], list[float]]  # a position and a quaternion
Wall = tuple[Vector, Vector]  # a centre and half extents


@dataclass(frozen=True)
class Workload:
    peer: str  # SOFA, Jolt or LAMMPS
    steps: int
    bodies: int  # that move
    band: tuple[float, float] = (0.95, 1.05)  # where the final mean height must lie, as multiples of the peer's


def flat(rows: Iterable[Vector]) -> str:
    return " ".join(f"{v:.9g}" for row in rows for v in row)


def random_quaternion(rng: random.Random) -> list[float]:
    q = [rng.gauss(0, 1) for _ in range(4)]
    return [v / math.hypot(*q) for v in q]


def write_scene(folder: Path, dt: float, body: str) -> None:
    (folder / "scene.scn").write_text(f'<Node name="root" dt="{dt}" gravity="0 -9.81 0">\n{body}\n</Node>\n')


# Rigid bodies, beside Jolt. Every moving body weighs 1 kg.

def capsule_inertia(r: float, h: float) -> Vector:
    caps = 4 / 3 * r / (h + 4 / 3 * r)
    across = (1 - caps) * (h * h / 12 + r * r / 4) + caps * (0.4 * r * r + h * h / 4 + 3 * h * r / 8)
    return across, (1 - caps) * r * r / 2 + caps * 0.4 * r * r, across


SHAPES: dict[str, tuple[Vector, Vector, str]] = {  # size as Jolt takes it, inertia per kg, collision model
    "sphere": ((0.5, 0, 0), (0.1,) * 3, 'SphereCollisionModel template="Rigid3d" radius="0.5"'),
    "box": ((0.5,) * 3, (1 / 6,) * 3, 'OBBCollisionModel defaultExtent="0.5"'),
    "capsule": ((0.3, 0.4, 0), capsule_inertia(0.3, 0.8),
                'CapsuleCollisionModel template="Rigid3d" defaultRadius="0.3" defaultHeight="0.8"'),
}


def write_rigid(folder: Path, bodies: dict[str, list[Pose]], walls: list[Wall]) -> None:
    dt, friction = 1 / 60, 0.5
    xml = [f'<include href="pipelines/rigid.xml" responseParams="mu={friction}"/>']
    lines = [f"box 0 {flat([centre])} 0 0 0 1 {flat([half])}" for centre, half in walls]
    for kind, poses in bodies.items():
        size, (a, b, c), model = SHAPES[kind]
        lines += [f"{kind} 1 {flat([p, q, size])}" for p, q in poses]
        xml.append(f'<Node name="{kind}"><MechanicalObject template="Rigid3d" position="{flat(p + q for p, q in poses)}"/>'
                   f'<UniformMass vertexMass="1 1 {a} 0 0 0 {b} 0 0 0 {c}"/><{model} selfCollision="1"/></Node>')
    xml.append(f'<Node name="Walls"><MechanicalObject template="Rigid3d" position="{flat([*c, 0, 0, 0, 1] for c, _ in walls)}"/>'
               f'<OBBCollisionModel extents="{flat(h for _, h in walls)}" moving="0" simulated="0"/></Node>')
    write_scene(folder, dt, "\n".join(xml))
    (folder / "bodies.txt").write_text(f"{len(lines)} {dt} {friction}\n" + "\n".join(lines) + "\n")


def pile(folder: Path, scale: float, rng: random.Random) -> Workload:
    """8,000 spheres, boxes and capsules fall into a bin."""
    side, gap = round(20 * math.sqrt(scale)), 1.8
    bodies: dict[str, list[Pose]] = {kind: [] for kind in SHAPES}
    for i, j, k in product(range(side), range(20), range(side)):
        position = [(i - (side - 1) / 2) * gap, 1 + j * gap, (k - (side - 1) / 2) * gap]
        bodies[rng.choice(list(SHAPES))].append((position, random_quaternion(rng)))
    w = side * gap / 2 + 1
    walls: list[Wall] = [((0, -1, 0), (w + 1, 1, w + 1))]
    walls += [((s * w, 20, 0), (1, 20, w + 1)) for s in (-1, 1)] + [((0, 20, s * w), (w + 1, 20, 1)) for s in (-1, 1)]
    write_rigid(folder, bodies, walls)
    return Workload("Jolt", 400, sum(map(len, bodies.values())), (0.98, 1.2))  # Jolt lets bodies overlap by 2 cm, so its pile is low


def pyramid(folder: Path, scale: float, rng: random.Random) -> Workload:
    """A pyramid of 2,870 boxes, 20 layers high, must stand."""
    layers = round(20 * scale ** (1 / 3))
    boxes: list[Pose] = [([(i - (n - 1) / 2) * 1.02, 0.5 + layers - n, (k - (n - 1) / 2) * 1.02], [0, 0, 0, 1])
                         for n in range(layers, 0, -1) for i, k in product(range(n), repeat=2)]
    write_rigid(folder, {"box": boxes}, [((0, -1, 0), (2 * layers, 1, 2 * layers))])
    return Workload("Jolt", 300, len(boxes), (0.995, 1.005))


# Granular media, beside LAMMPS.

def grains(folder: Path, scale: float, rng: random.Random) -> Workload:
    """32,000 frictional spheres of radius 4 to 5 mm settle in a box (linear spring and dashpot, with history)."""
    side, gap, density = round(40 * math.sqrt(scale)), 0.0102, 2500
    kn, kt, gn, gt, mu, dt = 2e4, 2e4 * 2 / 7, 2000, 1000, 0.5, 2e-5
    spheres = [([(c + 0.5) * gap + rng.uniform(-1, 1) * (gap / 2 - r) for c in cell], r)
               for cell in product(range(side), range(20), range(side)) for r in [rng.uniform(0.004, 0.005)]]
    w = side * gap
    planes = [(0, 0, 0, 0, 1, 0), (0, 0, 0, 1, 0, 0), (w, 0, 0, -1, 0, 0), (0, 0, 0, 0, 0, 1), (0, 0, w, 0, 0, -1)]
    write_scene(folder, dt, f'''<include href="pipelines/granular.xml" response="LinearViscoelastic"
    responseParams="kn={kn}&amp;kt={kt}&amp;gn={gn}&amp;gt={gt}&amp;mu={mu}"/>
<Node name="Grains"><MechanicalObject template="Rigid3d" position="{flat(p + [0, 0, 0, 1] for p, _ in spheres)}"/>
<SphereCollisionModel template="Rigid3d" listRadius="{flat([r] for _, r in spheres)}" selfCollision="1"/>
<ShapeMass density="{density}"/></Node>
<Node name="Walls"><PlaneCollisionModel points="{flat(p[:3] for p in planes)}" normals="{flat(p[3:] for p in planes)}"/></Node>''')
    atoms = "\n".join(f"{i + 1} 1 {2 * r:.9g} {density} {flat([p])}" for i, (p, r) in enumerate(spheres))
    (folder / "grains.data").write_text(
        f"grains\n\n{len(spheres)} atoms\n1 atom types\n0 {w} xlo xhi\n0 {22 * gap} ylo yhi\n0 {w} zlo zhi\n\nAtoms\n\n{atoms}\n")
    law = f"{kn} {kt} {gn} {gt} {mu} 1"
    (folder / "grains.in").write_text(f"""units si
atom_style sphere
boundary f f f
newton off
comm_modify vel yes
processors * 1 *
read_data grains.data
pair_style gran/hooke/history {law}
pair_coeff * *
neighbor 0.001 bin
neigh_modify delay 0 every 1 check yes
timestep {dt}
fix g all gravity 9.81 vector 0 -1 0
fix wx all wall/gran hooke/history {law} xplane 0 {w}
fix wy all wall/gran hooke/history {law} yplane 0 NULL
fix wz all wall/gran hooke/history {law} zplane 0 {w}
fix move all nve/sphere
run ${{steps}}
write_dump all custom final.dump id x y z modify sort id
""")
    return Workload("LAMMPS", 10000, len(spheres), (0.98, 1.02))


# Scenes in SOFA's own dialect: both programs read the same file.

def sofa_pipeline(intersection: str, friction: bool) -> str:
    response = ('<FreeMotionAnimationLoop/><LCPConstraintSolver maxIt="50" tolerance="1e-4" mu="0.3" build_lcp="false"/>'
                '<CollisionResponse response="FrictionContactConstraint" responseParams="mu=0.3"/>' if friction else
                '<DefaultAnimationLoop/><CollisionResponse response="PenalityContactForceField"/>')
    return f"<CollisionPipeline depth='16'/><BruteForceBroadPhase/><BVHNarrowPhase/><{intersection}/>{response}"


IMPLICIT = ('<EulerImplicitSolver rayleighStiffness="0.01" rayleighMass="0.1"/>'
            '<CGLinearSolver iterations="25" tolerance="1e-9" threshold="1e-12"/>')


def surface(attributes: str = "") -> str:
    return "".join(f"<{kind}CollisionModel {attributes}/>" for kind in ("Triangle", "Line", "Point"))


def mesh(name: str) -> str:
    return f'<MeshOBJLoader name="loader" filename="{name}"/><MeshTopology src="@loader"/><MechanicalObject src="@loader"/>'


def write_grid_mesh(path: Path, nu: int, nv: int, point: Callable[[float, float], Vector], closed: bool) -> None:
    count_u, count_v = (nu, nv) if closed else (nu + 1, nv + 1)

    def index(i: int, j: int) -> int:
        return i % count_u * count_v + j % count_v + 1

    lines = ["v " + flat([point(i / nu, j / nv)]) for i, j in product(range(count_u), range(count_v))]
    for i, j in product(range(nu), range(nv)):
        a, b, c, d = index(i, j), index(i, j + 1), index(i + 1, j + 1), index(i + 1, j)
        lines += [f"f {a} {b} {c}", f"f {a} {c} {d}"]
    path.write_text("\n".join(lines) + "\n")


def write_torus(path: Path, nu: int, nv: int) -> None:
    def point(u: float, v: float) -> Vector:
        ring = 1 + 0.35 * math.cos(math.tau * v)
        return ring * math.cos(math.tau * u), 0.35 * math.sin(math.tau * v), ring * math.sin(math.tau * u)
    write_grid_mesh(path, nu, nv, point, closed=True)


def floor(folder: Path, half: float, attributes: str = "") -> str:
    write_grid_mesh(folder / "floor.obj", 1, 1, lambda u, v: (half * (2 * u - 1), 0, half * (2 * v - 1)), closed=False)
    models = surface(f'moving="0" simulated="0" {attributes}')
    return f'<Node name="Floor">{mesh("floor.obj")}{models}</Node>'


def stacks(side: int, layers: int, rng: random.Random) -> list[Vector]:
    return [(3.2 * (i - side / 2) + rng.uniform(-0.15, 0.15), 0.55 + 0.95 * j, 3.2 * (k - side / 2) + rng.uniform(-0.15, 0.15))
            for i, j, k in product(range(side), range(layers), range(side))]


def rings(folder: Path, scale: float, rng: random.Random) -> Workload:
    """27 rigid rings of 576 triangles each land in stacks, with friction."""
    side = round(3 * math.sqrt(scale))
    write_torus(folder / "ring.obj", 24, 12)
    bodies = "\n".join(
        f'<Node name="Ring{n}">{IMPLICIT}<MechanicalObject template="Rigid3d" position="{flat([p])} 0 0 0 1"/>'
        f'<UniformMass totalMass="1"/><UncoupledConstraintCorrection useOdeSolverIntegrationFactors="0"/>'
        f'<Node name="Surface">{mesh("ring.obj")}{surface()}<RigidMapping/></Node></Node>'
        for n, p in enumerate(stacks(side, 3, rng)))
    pipeline = sofa_pipeline('LocalMinDistance alarmDistance="0.15" contactDistance="0.02" angleCone="0.1"', friction=True)
    write_scene(folder, 0.01, f"{pipeline}\n{bodies}\n{floor(folder, 3 * side)}")
    return Workload("SOFA", 100, 3 * side * side)


def soft(folder: Path, scale: float, rng: random.Random) -> Workload:
    """18 elastic rings of 1,536 tetrahedra each land in stacks, with penalty contact."""
    side = round(3 * math.sqrt(scale))
    write_torus(folder / "ring.obj", 32, 16)
    models = surface('contactStiffness="3"')
    bodies = "\n".join(
        f'<Node name="Ring{n}"><RegularGridTopology n="9 5 9" min="{x - 1.4} {y - 0.4} {z - 1.4}" max="{x + 1.4} {y + 0.4} {z + 1.4}"/>'
        f'<MechanicalObject/><UniformMass totalMass="1"/><TetrahedronFEMForceField youngModulus="100" poissonRatio="0.3" method="large"/>'
        f'<Node name="Surface"><MeshOBJLoader name="loader" filename="ring.obj" translation="{x} {y} {z}"/><MeshTopology src="@loader"/>'
        f'<MechanicalObject position="@loader.position"/>{models}<BarycentricMapping/></Node></Node>'
        for n, (x, y, z) in enumerate(stacks(side, 2, rng)))
    pipeline = sofa_pipeline('MinProximityIntersection alarmDistance="0.15" contactDistance="0.1"', friction=False)
    ground = floor(folder, 3 * side, 'contactStiffness="3"')
    write_scene(folder, 0.01, f'{pipeline}\n<Node name="Rings">{IMPLICIT}\n{bodies}</Node>\n{ground}')
    return Workload("SOFA", 100, 2 * side * side)


def cloth(folder: Path, scale: float, rng: random.Random) -> Workload:
    """A self-colliding sheet of 7,200 triangles drapes over a fixed ring."""
    n = round(60 * math.sqrt(scale))
    edge = 4 / n
    write_grid_mesh(folder / "sheet.obj", n, n, lambda u, v: (4 * u - 2, 0.4, 4 * v - 2), closed=False)
    write_torus(folder / "ring.obj", 32, 16)
    pipeline = sofa_pipeline(f'MinProximityIntersection alarmDistance="{0.5 * edge}" contactDistance="{0.4 * edge}"', friction=False)
    sheet, ring = surface('selfCollision="1" contactStiffness="0.5"'), surface('moving="0" simulated="0" contactStiffness="0.5"')
    write_scene(folder, 0.005, f"""{pipeline}
<Node name="Sheet">{IMPLICIT}{mesh("sheet.obj")}<UniformMass totalMass="1"/><MeshSpringForceField stiffness="1" damping="0"/>{sheet}</Node>
<Node name="Support">{mesh("ring.obj")}{ring}</Node>""")
    return Workload("SOFA", 120, 1, (0.9, 1.1))


def balls(folder: Path, scale: float, rng: random.Random) -> Workload:
    """5,000 spheres of one model fall onto a floor, with penalty contact."""
    side = round(25 * math.sqrt(scale))
    points = [(1.1 * (i - side / 2) + rng.uniform(-0.04, 0.04), 0.7 + 1.1 * j, 1.1 * (k - side / 2) + rng.uniform(-0.04, 0.04))
              for i, j, k in product(range(side), range(8), range(side))]
    pipeline = sofa_pipeline('NewProximityIntersection alarmDistance="0.2" contactDistance="0.05"', friction=False)
    ground = floor(folder, 2 * side, 'contactStiffness="80"')
    write_scene(folder, 0.01, f'''{pipeline}
<Node name="Balls">{IMPLICIT}<MechanicalObject position="{flat(points)}"/><UniformMass vertexMass="1"/>
<SphereCollisionModel radius="0.5" selfCollision="1" contactStiffness="80"/></Node>
{ground}''')
    return Workload("SOFA", 100, len(points))


WORKLOADS = {f.__name__: f for f in (balls, rings, soft, cloth, pile, pyramid, grains)}


def write(name: str, folder: Path, scale: float, seed: int = 1) -> Workload:
    """The scale multiplies the number of bodies, or of the cloth's triangles."""
    folder.mkdir(parents=True, exist_ok=True)
    return WORKLOADS[name](folder, scale, random.Random(seed))
