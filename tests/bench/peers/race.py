"""Times Abut and a peer in turn on the same problem, on one core and on two, and checks that both end alike."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

from harness import RUNS, SCALE, heading, row, scratch
from peers.entrants import RUN_PEER, Outcome, installed, run_abut
from peers.workloads import WORKLOADS, Workload, write

# Each pair is one of Abut's entries and the peer's that it is held against.
RIVALS = {"one thread": "peer on one", "two threads": "peer on two", "two ranks": "peer on two"}


def race(work: Workload, folder: Path, with_ranks: bool) -> dict[str, list[Outcome]]:
    runs: dict[str, list[Outcome]] = defaultdict(list)
    run_peer = RUN_PEER[work.peer]
    for _ in range(RUNS):
        runs["one thread"].append(run_abut(folder, work.steps))
        runs["peer on one"].append(run_peer(folder, work.steps, 1))
        runs["two threads"].append(run_abut(folder, work.steps, threads=2))
        # SOFA steps these scenes on one thread however many cores it has, so its one run serves for both.
        runs["peer on two"].append(runs["peer on one"][-1] if work.peer == "SOFA" else run_peer(folder, work.steps, 2))
        if with_ranks and work.peer == "LAMMPS":
            runs["two ranks"].append(run_abut(folder, work.steps, ranks=2))
    return dict(runs)


def alike(ours: Outcome, theirs: Outcome, band: tuple[float, float]) -> bool:
    """No body is lost or has fallen through the floor, and the mean height is near the peer's."""
    return (len(ours.heights) == len(theirs.heights) and min(ours.heights) >= min(0, 1.2 * min(theirs.heights))
            and band[0] <= fmean(ours.heights) / fmean(theirs.heights) <= band[1])


def speed_up(fast: list[Outcome], slow: list[Outcome]) -> str:
    ratios = [b.seconds / a.seconds for a, b in zip(fast, slow)]
    return f"{median(ratios):.3g}" + (f" ({min(ratios):.3g} to {max(ratios):.3g})" if len(ratios) > 1 else "")


def report(name: str, work: Workload, runs: dict[str, list[Outcome]]) -> bool:
    """Prints the workload's row, and tells whether every entry of Abut's ended as the peer did."""
    differing = [ours for ours, theirs in RIVALS.items()
                 if ours in runs and not alike(runs[ours][-1], runs[theirs][-1], work.band)]
    compared = runs["peer on one"], runs["one thread"]
    row(f"`{name}`", work.peer, *(1e3 * median(run.seconds for run in entry) / work.steps for entry in compared),
        speed_up(runs["one thread"], runs["peer on one"]), speed_up(runs["two threads"], runs["peer on two"]),
        *(f"{fmean(entry[-1].heights):.4g}" for entry in compared),
        f"DIFFERS on {', '.join(differing)}" if differing else "alike")
    return not differing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
                                     epilog="\n".join(f"{name:8} {make.__doc__}" for name, make in WORKLOADS.items()))
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="by default, all")
    parser.add_argument("--ranks", action="store_true", help="also race two ranks of Abut with LAMMPS")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the inputs and outputs here")
    args = parser.parse_args()
    for name in args.names:
        if name not in WORKLOADS:
            parser.error(f"there is no workload {name}; choose from {', '.join(WORKLOADS)}")

    heading("Workload", "Peer", "Its ms a step", "Abut's", "Ratio", "Ratio with two threads", "Its mean height", "Abut's",
            "Outcome")
    agreed = True
    for name in args.names or WORKLOADS:
        with scratch() as temporary:
            folder = (args.keep or temporary) / name
            work = write(name, folder, SCALE, args.seed)
            if not installed(work.peer, name):
                continue
            runs = race(work, folder, args.ranks)
        agreed &= report(name, work, runs)
        if "two ranks" in runs:
            print(f"\nOn `{name}`, two ranks are {speed_up(runs['two ranks'], runs['one thread'])} times as fast as one, and "
                  f"{speed_up(runs['two ranks'], runs['peer on two'])} times as fast as {work.peer} on two.")
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
