"""Runs a written workload in Abut or in a peer, and reads how it ended."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import read_rows, read_stats, run, simulate

PEERS = Path(os.environ.get("ABUT_PEERS", Path.home() / ".cache/abut-peers")).resolve()
PROGRAMS = {"SOFA": PEERS / "sofa_run", "Jolt": PEERS / "jolt_run", "LAMMPS": Path("lmp")}


@dataclass(frozen=True)
class Outcome:
    seconds: float  # spent stepping
    heights: list[float]  # of the bodies that move, at the end


def installed(peer: str, purpose: str) -> bool:
    """Says SKIP, with the remedy, if it is not."""
    found = shutil.which(PROGRAMS[peer]) is not None
    if not found:
        print(f"SKIP: {purpose}, since {peer} is not installed; run `make bench-install`", flush=True)
    return found


def outcome(folder: Path, steps: int) -> Outcome:
    states = read_rows(folder / "states.csv", steps)
    return Outcome(read_stats(folder)["step_seconds"],
                   [float(state["y"]) for state in states if state["node"] not in ("/Walls", "/Floor", "/Support")])


def mpirun(ranks: int) -> list[object]:
    if ranks == 1:
        return []
    return ["mpirun", *(["--allow-run-as-root"] if os.geteuid() == 0 else []), "--mca", "btl", "self,vader", "-np", ranks]


def run_abut(folder: Path, steps: int, threads: int = 1, ranks: int = 1) -> Outcome:
    simulate(folder, steps, "--states", "states.csv", threads=threads, launcher=mpirun(ranks), ranks=ranks)
    return outcome(folder, steps)


def run_sofa(folder: Path, steps: int, cores: int) -> Outcome:
    run([PROGRAMS["SOFA"], "scene.scn", "--steps", steps, "--states", "states.csv", "--stats", "stats.json"], folder, cores)
    return outcome(folder, steps)


def run_jolt(folder: Path, steps: int, cores: int) -> Outcome:
    run([PROGRAMS["Jolt"], "bodies.txt", steps, steps, cores, "states.csv", "stats.json"], folder, cores)
    return outcome(folder, steps)


def run_lammps(folder: Path, steps: int, cores: int) -> Outcome:
    log = run([*mpirun(cores), PROGRAMS["LAMMPS"], "-in", "grains.in", "-var", "steps", steps, "-log", "none"], folder, cores)
    atoms = (folder / "final.dump").read_text().splitlines()[9:]
    return Outcome(float(log.split("Loop time of ")[1].split()[0]), [float(atom.split()[2]) for atom in atoms])


RUN_PEER: dict[str, Callable[[Path, int, int], Outcome]] = {"SOFA": run_sofa, "Jolt": run_jolt, "LAMMPS": run_lammps}
