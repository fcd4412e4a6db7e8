#!/usr/bin/env bash
# Installs the peers and builds their drivers in $ABUT_PEERS, by default ~/.cache/abut-peers. Takes a few minutes.
here=$(dirname "$0")
# shellcheck source=tests/bench/common.sh
. "$here/../common.sh"
# shellcheck source=build-aux/packages.sh
. "$here/../../../build-aux/packages.sh"
env=$peers/env

# usage: create FOLDER PACKAGE...
create() {
    [[ ! -d $1/conda-meta ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "The peers come from conda-forge; install micromamba and run this again." >&2
        exit 1
    fi
    micromamba create -y -q --override-channels -c conda-forge -p "$@"
}

# usage: build_driver NAME FLAG...
build_driver() {
    local -r driver=$peers/$1 source=$here/$1.cpp
    shift
    [[ ! $driver -nt $source ]] || return 0
    g++ -O2 -w -DNDEBUG "$source" -o "$driver.partial" -I"$env/include" -L"$env/lib" "-Wl,-rpath,$env/lib" "$@"
    mv "$driver.partial" "$driver"
}

mkdir -p "$peers"
install_packages g++ python3 lammps openmpi-bin libbullet-dev linux-perf
create "$env" sofa-devel=25.12.00 sofa-gl=25.12.00 jolt-physics=5.5.0
# Apart from SOFA, so that they need not agree with it on the releases of Eigen and Boost.
create "$peers/queries" libcoal=3.0.2 eigen tight-inclusion=1.0.6

sofa=(-I"$env/include/eigen3")
for part in Core Helper Type DefaultType Geometry Topology LinearAlgebra SimpleApi Simulation.{Core,Common,Graph} Config; do
    sofa+=(-I"$env/include/Sofa.$part" "-lSofa.$part")
done
build_driver sofa_run -std=c++20 -DSOFA_PREFIX="\"$env\"" "${sofa[@]}"

# These must equal the options that the packaged library was built with.
build_driver jolt_run -std=c++17 -DJPH_{SHARED_LIBRARY,CROSS_PLATFORM_DETERMINISTIC,OBJECT_STREAM} \
    -DJPH_USE_{AVX2,AVX,SSE4_1,SSE4_2,LZCNT,TZCNT,F16C} -mavx2 -mbmi -mpopcnt -mlzcnt -mf16c -pthread -lJolt
echo "The peers are ready in $peers"
