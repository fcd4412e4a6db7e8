"""Times Abut beside SOFA on SOFA's own example scenes, in the folder that SOFA_SOURCE names."""

import os
import sys
from pathlib import Path
from statistics import geometric_mean

from harness import SCALE, heading, read_stats, row, run, scratch, simulate
from peers.entrants import PROGRAMS, installed

STEPS = max(1, round(200 * SCALE))


def race(source: Path, name: str) -> float:
    """Prints the scene's row, and returns how many times as fast Abut is."""
    scene = source / "examples" / name
    data = ["--data", source / "share", "--data", source / "examples"]
    with scratch() as folder:
        ours = simulate(folder, STEPS, *data, scene=scene)
        run([PROGRAMS["SOFA"], scene, "--steps", STEPS, "--stats", "stats.json", *data], folder)
        theirs = read_stats(folder)
    ratio = theirs["step_seconds"] / ours["step_seconds"]
    row(scene.name, 1e3 * theirs["step_seconds"] / STEPS, 1e3 * ours["step_seconds"] / STEPS, ratio,
        theirs["max_contacts"], ours["max_contacts"])
    return ratio


def main() -> None:
    if not os.environ.get("SOFA_SOURCE"):
        print("SKIP: SOFA's example scenes, which are not part of Abut; give SOFA_SOURCE=DIR, a source tree of SOFA 25.12")
        return
    source = Path(os.environ["SOFA_SOURCE"]).resolve()
    if not (source / "examples").is_dir():
        sys.exit(f"{source} has no examples/; SOFA_SOURCE must name a source tree of SOFA 25.12")
    if not installed("SOFA", "its example scenes"):
        return
    names = [line for line in Path(__file__).with_suffix(".txt").read_text().splitlines() if not line.startswith("#")]
    heading("Scene", "SOFA's ms a step", "Abut's", "Ratio", "SOFA's most contacts", "Abut's")
    ratios = [race(source, name) for name in names]
    print(f"\nOn {len(ratios)} scenes Abut is {geometric_mean(ratios):.3g} times as fast by the geometric mean, "
          f"and {min(ratios):.3g} times at the least.")


if __name__ == "__main__":
    main()
