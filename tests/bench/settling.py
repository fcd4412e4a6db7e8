"""How well the rigid bodies of the races come to rest: the overlap in the pile, and the drift of the pyramid."""

import math

from harness import SCALE, heading, read_rows, row, scratch, simulate
from peers.workloads import write


def deepest_overlap() -> float:
    with scratch() as folder:
        steps = write("pile", folder, SCALE).steps
        simulate(folder, steps, "--contacts", "contacts.csv")
        # The last contacts were found on the state before the last.
        return -min(float(contact["distance"]) for contact in read_rows(folder / "contacts.csv", steps - 1))


def furthest_drift() -> float:
    with scratch() as folder:
        steps = write("pyramid", folder, SCALE).steps
        simulate(folder, steps, "--states", "states.csv")
        start, end = ([[float(state[axis]) for axis in "xyz"] for state in read_rows(folder / "states.csv", step)]
                      for step in (0, steps))
    return max(map(math.dist, start, end))


def main() -> None:
    heading("At the end", "cm")
    row("The deepest overlap in `pile`", 100 * deepest_overlap())
    row("The furthest drift in `pyramid`", 100 * furthest_drift())


if __name__ == "__main__":
    main()
