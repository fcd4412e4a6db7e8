#!/usr/bin/env python3
"""Fails if an include or a call goes against the layers that doc/architecture.md describes.

usage: layers.py BUILD_FOLDER
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
MAX_EXPORTS = 200

# What each layer of the core may use, besides itself.
USES: dict[str, set[str]] = {"base": set(), "geometry": {"base"}, "world": {"base"}}
USES["collision"] = {"base", "geometry", "world"}
USES["dynamics"] = USES["collision"] | {"collision"}
USES["scene"] = USES["dynamics"] | {"dynamics"}
USES["host"] = USES["scene"] | {"scene"}

# The public headers that know nothing of states, models or scenes. The lowest two layers may include no others.
BASE_HEADERS = {"base", "communicator", "containers", "context", "output", "runtime", "vec", "words"}
GEOMETRY_HEADERS = BASE_HEADERS | {"bvh", "closest", "convex", "exact", "implicit", "shape", "solid", "tree"}


def layer_of(path: Path) -> str | None:
    """The layer of the core that a path from the top folder is in. None for the public headers, and outside the core."""
    return path.parts[1] if path.parts[0] == "core" and path.parts[1] in USES else None


def allowed_headers(source: Path) -> set[str] | None:
    """The public headers that a file may include; None for all."""
    public = source.stem if source.parent == Path("core/include/abut") else None
    if layer_of(source) == "base" or public in BASE_HEADERS:
        return BASE_HEADERS
    return GEOMETRY_HEADERS if layer_of(source) == "geometry" or public in GEOMETRY_HEADERS else None


def wrong_includes(source: Path) -> Iterator[str]:
    own = layer_of(source)
    for number, line in enumerate((TOP / source).read_text().splitlines(), 1):
        public, private = re.match(r"#include <abut/(\w+)\.h>", line), re.match(r'#include "(.+)"', line)
        allowed = allowed_headers(source)
        if public and allowed is not None and public[1] not in allowed:
            yield f"{source}:{number}: abut/{public[1]}.h belongs to a higher layer"
        if private:
            places = [(TOP / folder / private[1]).resolve() for folder in (source.parent, Path("core"), Path())]
            other = next((layer_of(place.relative_to(TOP)) for place in places if place.is_file()), None)
            if other and other != own and other not in USES.get(own or "", set()):
                yield f"{source}:{number}: {private[1]} belongs to core/{other}, which this file may not use"


def symbols(binary: Path, *options: str) -> list[str]:
    listing = subprocess.run(["nm", "--just-symbols", *options, binary], capture_output=True, text=True, check=True)
    return listing.stdout.split()


def has_source(binary: Path, build: Path) -> bool:
    """False for an object that is left from a file which has since been moved or removed."""
    folder = Path(*(part for part in binary.parent.relative_to(build).parts if part != ".libs"))
    return (TOP / folder / f"{binary.stem.rpartition('-')[2]}.c").is_file()


def wrong_calls(build: Path) -> Iterator[str]:
    objects = {path: layer for layer in USES for path in (build / "core" / layer).rglob("*.o")}
    objects = {path: layer for path, layer in objects.items() if has_source(path, build)}
    if set(objects.values()) != set(USES):
        yield f"{build} holds no whole build of the core"
    defined_in = {name: layer for path, layer in objects.items() for name in symbols(path, "-g", "--defined-only")}
    for path, own in objects.items():
        for name in symbols(path, "--undefined-only"):
            if defined_in.get(name, own) not in USES[own] | {own}:
                yield f"{path}: uses {name} of core/{defined_in[name]}"


def main(build: Path) -> int:
    sources = [path.relative_to(TOP) for top in ("core", "cli", "plugins") for path in (TOP / top).rglob("*.[ch]")]
    faults = [fault for source in sources for fault in wrong_includes(source)] + list(wrong_calls(build))
    exports = len(symbols(build / ".libs/libabut.so", "--dynamic", "--defined-only"))
    if exports > MAX_EXPORTS:
        faults.append(f"the library exports {exports} symbols; keep to {MAX_EXPORTS}")
    print("\n".join(faults) if faults else f"The layers hold, and the library exports {exports} symbols.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
