"""Runs granular experiments in Abut and in LAMMPS, on the same grains and the same law.

usage: lammps.py ABUT [EXPERIMENT...]

Where the two agree and a published value differs, the set-up is the cause. Each experiment then changes, in Abut, what
the source did otherwise. doc/validation.md has the results.
"""

import csv
import math
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ABUT = os.path.abspath(sys.argv[1]) if len(sys.argv) > 1 else sys.exit(__doc__)
SCENES = Path(__file__).resolve().parents[2] / "scenes"


@dataclass
class Law:
    """A linear spring whose dashpots are per reduced mass, and which never pulls."""

    kn: float
    kt: float
    gn: float
    mu: float

    def abut(self):
        values = f"kn={self.kn}&amp;kt={self.kt}&amp;gn={self.gn}&amp;mu={self.mu}"
        return f'<include href="pipelines/granular.xml" responseParams="{values}"/>'

    def lammps(self, mu=None):
        return f"hooke/history {self.kn} {self.kt} {self.gn} NULL {self.mu if mu is None else mu} 1 limit_damping"


def law_of(kn, restitution, mu, mass=math.pi / 6, kt=None):
    zeta = -math.log(restitution) / math.hypot(math.pi, math.log(restitution))
    return Law(kn, kt or 2 / 7 * kn, 2 * zeta * math.sqrt(2 * kn / mass), mu)


def table(path):
    with open(path) as file:
        return list(csv.DictReader(file))


def mean(values):
    values = list(values)
    return sum(values) / len(values)


def abut(inside, time, dt=None, gravity="0 0 0"):
    """Runs a scene, and returns the last states of its node Grains."""
    step = f' dt="{dt}"' if dt else ""
    Path("s.scn").write_text(f'<Node gravity="{gravity}"{step}>{inside}</Node>')
    subprocess.run([ABUT, "run", "s.scn", "--time", str(time), "--threads", "1", "--states", "s.csv", "--masses"], check=True)
    rows = table("s.csv")
    return [row for row in rows if row["step"] == rows[-1]["step"] and row["node"].endswith("/Grains")]


def medium(fill, more="", planar=False):
    state, model = ("Rigid2d", "Circle") if planar else ("Rigid3d", "Sphere")
    return (
        f'<Node name="Grains"><GrainFill name="fill" {fill}/><MechanicalObject template="{state}" src="@fill"/>'
        f'<{model}CollisionModel src="@fill"/><ShapeMass density="1"/>{more}</Node>'
    )


def lammps(grains, box, boundary, law, dt, commands, planar=False):
    """Runs commands on these grains, at rest, and returns the rows of numbers that they print to out.txt."""
    sides = "\n".join(f"{box[k]} {box[k + 3]} {axis}lo {axis}hi" for k, axis in enumerate("xyz"))
    atoms = "\n".join(
        f"{n + 1} 1 {2 * float(g['radius'])} {float(g['mass']) / (4 / 3 * math.pi * float(g['radius']) ** 3)} "
        f"{g['x']} {g['y']} {g['z']}"
        for n, g in enumerate(grains)
    )
    Path("grains.data").write_text(f"grains\n\n{len(grains)} atoms\n1 atom types\n{sides}\n\nAtoms\n\n{atoms}\n")
    Path("out.txt").write_text("")
    Path("in.txt").write_text(f"""
units si
dimension {2 if planar else 3}
atom_style sphere
boundary {boundary}
newton off
comm_modify vel yes
read_data grains.data
neighbor {0.3 * float(grains[0]["radius"])} bin
neigh_modify delay 0
pair_style gran/{law.lammps()}
pair_coeff * *
timestep {dt}
fix move all nve/sphere {"disc" if planar else ""}
{"fix flat all enforce2d" if planar else ""}
thermo_style custom step
thermo_modify lost ignore
{commands}
""")
    subprocess.run(["lmp", "-in", "in.txt", "-screen", "none"], check=True)
    return [[float(word) for word in line.split()] for line in Path("out.txt").read_text().splitlines()]


def report(what, ours, theirs=None):
    print(f"{what:<64} {ours:9.4g}" + ("" if theirs is None else f" {theirs:9.4g}"), flush=True)


def peak_angle(ratios, window):
    """The friction angle in degrees, from the greatest running mean of the ratio of the principal stresses."""
    peak = max(mean(ratios[k : k + window]) for k in range(len(ratios) - window + 1))
    return math.degrees(math.asin((peak - 1) / (peak + 1)))


def triaxial_in_lammps(grains, size, law, dt, speed, steps):
    """Its walls cannot follow a servo, so these are forces, placed anew every 20 steps. The sample starts as Abut has
    consolidated it, and settles for 2,000 steps."""
    walls = "\n".join(
        f"""variable L{axis} equal {size[k]}
variable high{axis} atom {law.kn}*(v_r+{axis}-v_L{axis})*(v_r+{axis}>v_L{axis})
variable f{axis} atom {law.kn}*(v_r-{axis})*(v_r>{axis})-v_high{axis}
variable on{axis} atom v_high{axis}>0"""
        for k, axis in enumerate("xyz")
    )
    gain = 0.1 / law.kn
    return lammps(grains, [-0.01] * 3 + [0.06] * 3, "f f f", law, dt, f"""
compute radius all property/atom radius
variable r atom c_radius
{walls}
fix walls all addforce v_fx v_fy v_fz
compute sum all reduce sum v_highx v_highy v_highz v_onx v_onz
thermo_style custom step c_sum[*]
thermo_modify norm no
run 0
label next
run 20 pre no post no
variable x equal $(v_Lx+{gain}*(c_sum[1]-1e5*v_Ly*v_Lz)/(c_sum[4]+1))
variable z equal $(v_Lz+{gain}*(c_sum[3]-1e5*v_Lx*v_Ly)/(c_sum[5]+1))
if "$(step%200) == 0" then "print '$(c_sum[2]/v_Lx/v_Lz) $(c_sum[1]/v_Ly/v_Lz) $(c_sum[3]/v_Lx/v_Ly)' append out.txt"
variable Lx equal $x
variable Lz equal $z
variable Ly equal $(v_Ly-{20 * dt * speed}*(step>2000))
if "$(step) < {steps + 2000}" then "jump SELF next"
""")  # fmt: skip


def triaxial():
    """The scene as it is, and then in two stages: a sample that is consolidated with little friction is dense."""
    scene = (SCENES / "triaxial.scn").read_text()
    whole = scene[scene.index("<include") : scene.rindex("</Node>")].replace('name="Sand"', 'name="Grains"')
    whole = whole.replace('<WallProbe name="walls"', '<WallProbe filename="walls.csv"')
    law, begin, end, speed = Law(5e4, 2.5e4, 5000, 0.5), 0.06, 0.3, 0.025
    saving = whole.replace('<Node name="Sample">', '<Node name="Sample"><GrainWriter filename="sample.xml"/>')
    second = (
        f'{law.abut()}<include href="sample.xml"/><WallProbe filename="walls.csv" period="0.002"/>'
        f'<TimedMovementConstraint mstate="@Sample/Walls/Top" movement="0 -{speed} 0" table="0 0 1 1"/>'
    )
    for name, mu in (("the scene", 0.5), ("dense, in two stages", 0.05)):
        grains = abut(saving.replace("mu=0.5", f"mu={mu}"), begin)
        walls = {row["node"].split("/")[-1]: row for row in table("s.csv")}
        size = [float(walls[wall][axis]) for wall, axis in (("Side", "x"), ("Top", "y"), ("Front", "z"))]
        abut(*((whole, end) if mu == law.mu else (second, end - begin)))
        stresses = [[float(row[f"/Sample/Walls/{wall}/plane[0].stress"]) for wall in ("Top", "Side", "Front")]
                    for row in table("walls.csv")[-120:]]  # fmt: skip
        theirs = triaxial_in_lammps(grains, size, law, 2e-6, speed, 120000)
        angles = [peak_angle([2 * top / (a + b) for top, a, b in rows], len(rows) // 24) for rows in (stresses, theirs)]
        report(f"Triaxial, {name}: peak friction angle", *angles)


def flow_in_lammps(grains, box, law, dt, times, walls, planar):
    """The mass that passes the floor in a unit of time."""
    up = "y" if planar else "z"
    masses = lammps(grains, box, "f f p" if planar else "f f f", law, dt, f"""
fix fall all gravity 1 vector 0 {"-1 0" if planar else "0 -1"}
{walls}
variable above atom mass*({up}>0)
compute above all reduce sum v_above
thermo_style custom step c_above
thermo_modify lost ignore norm no
run {round(times[0] / dt)}
print $(c_above) append out.txt
run {round((times[1] - times[0]) / dt)}
print $(c_above) append out.txt
""", planar)  # fmt: skip
    return (masses[0][0] - masses[1][0]) / (times[1] - times[0])


def flow_in_abut(inside, dt, times, planar):
    gravity, sink = ("0 -1 0", "-99 -99 99 -3") if planar else ("0 0 -1", "-99 -99 -99 99 99 -3")
    probe = f'<FlowProbe normal="{gravity}" period="{times[0]}" filename="flow.csv"/>'
    abut(f'{inside}<include href="bed.xml"/>{probe}<GrainSink box="{sink}" period="0.5"/>', times[1], dt, gravity)
    rows = table("flow.csv")
    return (float(rows[-1]["mass"]) - float(rows[0]["mass"])) / (times[1] - times[0])


def round_bin(width, outlet, sides=48):
    """An upright cylinder on a flat ring. The outlet has the area of a circle of that diameter."""
    angle = 2 * math.pi / sides
    rings = ((outlet / 2 * math.sqrt(angle / math.sin(angle)), 0), (width / 2, 0), (width / 2, 120))
    points = " ".join(f"{r * math.cos(k * angle)} {r * math.sin(k * angle)} {z}" for r, z in rings for k in range(sides))
    pairs = [(ring * sides + k, ring * sides + (k + 1) % sides) for ring in range(2) for k in range(sides)]
    triangles = " ".join(f"{a} {b} {b + sides} {a} {b + sides} {a + sides}" for a, b in pairs)
    return (
        f'<Node><MechanicalObject position="{points}"/><MeshTopology triangles="{triangles}"/>'
        '<TriangleCollisionModel moving="0" simulated="0"/></Node>'
    )


def outlet():
    """Beverloo's C at k = 1.5, in a smaller bin than that of the first table."""
    law, dt, times, width = law_of(5e3, 0.7, 0.5), 0.0035, (7, 21), 30
    fill = medium('cylinder="0 0 0 0 0 90 14.8" count="30000" diameter="0.95 1.05"', '<GrainWriter filename="bed.xml"/>')
    probe = '<PorosityProbe box="-8 -8 5 8 8 25" period="21" filename="solid.csv"/>'
    grains = abut(law.abut() + round_bin(width, 0.01) + fill + probe, 21, dt, "0 0 -1")
    solid = 1 - float(table("solid.csv")[-1]["box_porosity"])
    for size in (6, 10):
        walls = f"""fix side all wall/gran {law.lammps()} zcylinder {width / 2}
region ring cone z 0 0 {size / 2} {width} -0.001 0 side in open 1 open 2
fix floor all wall/gran/region {law.lammps()} region ring"""
        scale = solid * (size - 1.5) ** 2.5
        theirs = flow_in_lammps(grains, [-16, -16, -3, 16, 16, 60], law, dt, times, walls, False)
        ours = flow_in_abut(law.abut() + round_bin(width, size), dt, times, False)
        report(f"Round outlet of {size}: C", ours / scale, theirs / scale)
    smoother = flow_in_abut(law_of(5e3, 0.7, 0.2).abut() + round_bin(width, size), dt, times, False)
    report("  with the friction of glass beads, 0.2", smoother / scale)


def discs():
    """The flat silo's C on the grains' density, at k = 2.17."""
    law, dt, times = law_of(5e4, 0.7, 0.5, math.pi / 4), 0.0012, (12, 36)
    sides = '<PlaneCollisionModel points="-45 0 0 45 0 0" normals="1 0 0 -1 0 0"/>'
    fill = medium('box="-45 0 45 160" count="8400" diameter="0.85 1.15"', '<GrainWriter filename="bed.xml"/>', True)
    probe = '<PorosityProbe box="-40 5 40 70" period="36" filename="solid.csv"/>'
    grains = abut(f'{law.abut()}{sides}<PlaneCollisionModel normals="0 1 0"/>{fill}{probe}', 36, dt, "0 -1 0")
    contact = law.lammps()
    for size in (11.25, 22.5):
        floor = (
            f'<Node><MechanicalObject template="Rigid2d" position="{-25 - size / 2} 0 0 {25 + size / 2} 0 0"/>'
            '<PolygonCollisionModel points="-25 0 -25 -1 25 -1 25 0" moving="0" simulated="0"/></Node>'
        )
        walls = f"""fix sides all wall/gran {contact} xplane -45 45
region left block -60 {-size / 2} -1 0 -9 9 side out
region right block {size / 2} 60 -1 0 -9 9 side out
fix left all wall/gran/region {contact} region left
fix right all wall/gran/region {contact} region right"""
        scale = (size - 2.17) ** 1.5
        theirs = flow_in_lammps(grains, [-46, -3, -0.5, 46, 120, 0.5], law, dt, times, walls, True)
        ours = flow_in_abut(law.abut() + sides + floor, dt, times, True)
        report(f"Discs, outlet of {size}: C", ours / scale, theirs / scale)
    report("  on the area that the bed takes up", ours / scale / (1 - float(table("solid.csv")[-1]["box_porosity"])))
    for name, other in (("a friction of 0.1", (5e4, 0.7, 0.1)), ("discs a hundred times as soft", (500, 0.7, 0.5))):
        inside = law_of(*other, math.pi / 4).abut() + sides + floor
        report(f"  with {name}", flow_in_abut(inside, dt, times, True) / scale)


def column():
    """Janssen's column, half as deep as that of the first table. K mu follows from the stress in one layer."""
    law, dt, end = law_of(2e4, 0.6, 0.5), 0.002, 100

    def in_abut(wall_mu):
        walls = (
            f'<Node><GrainMaterial mu="{wall_mu**2 / law.mu}"/><PlaneCollisionModel points="0 0 0 0 0 0 10 0 0 0 0 10" '
            'normals="1 0 0 0 0 1 -1 0 0 0 0 -1"/></Node><Node><MechanicalObject template="Rigid3d"/>'
            '<PlaneCollisionModel normals="0 1 0" moving="1"/>'
            '<TimedMovementConstraint movement="0 -5 0" table="30 0 1030 1"/></Node>'
            '<FieldProbe box="0 10 0 10 20 10" cells="1 1 1" period="0.5" filename="field.csv"/>'
        )
        inside = law.abut() + walls + medium('box="0 0 0 10 90 10" count="5000" diameter="0.9 1.1"')
        start, last = abut(inside, dt, dt, "0 -1 0"), abut(inside, end, dt, "0 -1 0")
        stress = mean(float(row["syy"]) for row in table("field.csv")[-60:])
        return start, sum(float(g["mass"]) for g in last if float(g["y"]) > 15) / 100, stress

    def k_mu(above, stress):
        """Solves Janssen's law for the stress at which it saturates. The bulk density is that of the layer."""
        low, high = stress, 1e3
        for _ in range(60):
            most = (low + high) / 2
            low, high = (most, high) if most * (1 - math.exp(-above / most)) < stress else (low, most)
        return 0.59 * 10 / (4 * most)

    grains, above, stress = in_abut(0.2)
    contact = law.lammps(0.2)
    rows = lammps(grains, [-1, -2, -1, 11, 95, 11], "f f f", law, dt, f"""
fix fall all gravity 1 vector 0 -1 0
fix x all wall/gran {contact} xplane 0 10
fix z all wall/gran {contact} zplane 0 10
variable sunk equal -0.005*(time-30)*(time>30)
region floor plane 0 0 0 0 1 0 move NULL v_sunk NULL
fix floor all wall/gran/region {law.lammps()} region floor
compute stress all stress/atom NULL pair
variable layer atom -c_stress[2]*(y>10)*(y<20)/1000
compute layer all reduce sum v_layer
variable mean equal c_layer
fix out all print 250 "${{mean}}" file out.txt screen no title ""
run {round(end / dt)}
""")  # fmt: skip
    report("Janssen's column: K mu", k_mu(above, stress), k_mu(above, mean(row[0] for row in rows[-60:])))
    report("  with a friction of 0.32 at the walls, as for wheat", k_mu(*in_abut(0.32)[1:]))


def backbone(pairs, least):
    """The mean number of contacts of the grains that keep `least` once the rattlers are removed."""
    while True:
        counts = {}
        for end in (end for pair in pairs for end in pair):
            counts[end] = counts.get(end, 0) + 1
        kept = [pair for pair in pairs if min(counts[pair[0]], counts[pair[1]]) >= least]
        if len(kept) == len(pairs):
            return 2 * len(pairs) / len(counts)
        pairs = kept


def packing():
    """Isotropic compression of 2,000 equal spheres."""
    side, dt, pressure, rate, end = 16.2, 0.16, 1e-4, 1e-5, 48000

    def in_abut(law, grains, width, time, pressure=pressure):
        least = 2 if law.mu > 0 else 4
        domain = f'<GrainDomain box="0 0 0 {width} {width} {width}" periodic="x y z" pressure="{pressure}" strainRate="{rate}"/>'
        probes = (f'<PorosityProbe period="{time}" filename="solid.csv"/>'
                  f'<CoordinationProbe period="{time}" least="{least}" filename="z.csv"/>')  # fmt: skip
        abut(law.abut() + domain + grains + probes, time, dt)
        return 1 - float(table("solid.csv")[-1]["porosity"]), float(table("z.csv")[-1]["without_rattlers"])

    def in_lammps(law, grains, time):
        volume = lammps(grains, [0, 0, 0, side, side, side], "p p p", law, dt, f"""
compute still all temp
compute contacts all pressure still pair
fix box all press/berendsen iso {pressure} {pressure} 1 modulus {pressure / (3 * rate)}
fix_modify box temp still press contacts
run {round(time / dt)}
print $(vol) append out.txt
compute ends all property/local patom1 patom2 cutoff radius
dump ends all local 1 pairs.txt c_ends[1] c_ends[2]
run 0
""")[0][0]  # fmt: skip
        pairs = [tuple(line.split()) for line in Path("pairs.txt").read_text().splitlines()[9:]]
        return len(grains) * math.pi / 6 / volume, backbone(pairs, 2 if law.mu > 0 else 4)

    def both(name, ours, theirs=(None, None)):
        report(f"{name}: solid fraction", ours[0], theirs[0])
        report(f"{name}: contacts without rattlers", ours[1], theirs[1])

    cold = medium(f'box="0 0 0 {side} {side} {side}" count="2000" diameter="1"')
    smooth, rough = law_of(1, 0.7, 0, kt=0.8), law_of(1, 0.7, 0.3, kt=0.8)
    start = abut(smooth.abut() + cold, dt, dt)
    both("Spheres without friction", in_abut(smooth, cold, side, 2 * end), in_lammps(smooth, start, 2 * end))
    both("Spheres with mu = 0.3", in_abut(rough, cold, side, end), in_lammps(rough, start, end))

    width, draw = (2048 * math.pi / 6 / 0.45) ** (1 / 3), random.Random(1)
    sites = [(i, j, k) for i in range(16) for j in range(16) for k in range(16) if (i + j + k) % 2 == 0]
    places = " ".join(f"{(i + 0.5) * width / 16} {(j + 0.5) * width / 16} {(k + 0.5) * width / 16} 0 0 0 1" for i, j, k in sites)
    speeds = " ".join(f"{draw.gauss(0, 0.01)} {draw.gauss(0, 0.01)} {draw.gauss(0, 0.01)} 0 0 0" for _ in sites)

    def gas(position, velocity=""):
        return (f'<Node name="Grains"><MechanicalObject template="Rigid3d" position="{position}" {velocity}/>'
                '<SphereCollisionModel radius="0.5"/><ShapeMass density="1"/></Node>')  # fmt: skip

    box = f'<GrainDomain box="0 0 0 {width} {width} {width}" periodic="x y z"/>'
    mixed = abut(Law(1, 0, 0, 0).abut() + box + gas(places, f'velocity="{speeds}"'), 3000, dt)
    stirred = gas(" ".join(f"{g['x']} {g['y']} {g['z']} 0 0 0 1" for g in mixed))
    both("  from a stirred gas at 0.45, as in the source", in_abut(rough, stirred, width, end / 2))
    both("  and at a quarter of the overlap, as there", in_abut(rough, stirred, width, end, pressure / 4))


EXPERIMENTS = {run.__name__: run for run in (triaxial, outlet, discs, column, packing)}

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    print(f"{'':<64} {'Abut':>9} {'LAMMPS':>9}")
    for chosen in sys.argv[2:] or EXPERIMENTS:
        EXPERIMENTS[chosen]()
