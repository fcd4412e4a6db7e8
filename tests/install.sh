#!/bin/sh
# Installs Abut in a scratch folder, builds a stranger's plugins against it through pkg-config, and uses them.
# The environment gives MAKE, CC, CFLAGS, and the folders srcdir, bindir and libdir.
set -eu

source=$(cd "${srcdir:?}/tests/stranger" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
${MAKE:?} -s install DESTDIR="$stage" >"$stage/install.log" 2>&1 || { cat "$stage/install.log" && exit 1; }
cd "$stage"
export PKG_CONFIG_PATH="$stage${libdir:?}/pkgconfig" PKG_CONFIG_SYSROOT_DIR="$stage" LD_LIBRARY_PATH="$stage$libdir"
export PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1
unset ABUT_PLUGIN_PATH

# expect STATUS TEXT ARGUMENT...: the installed command ends with that status, and prints that text.
expect() {
    wanted=$1 text=$2 status=0
    shift 2
    "$stage${bindir:?}/abut" "$@" >output 2>&1 || status=$?
    [ "$status" -eq "$wanted" ] && grep -qF -- "$text" output && return
    echo "abut $* gave status $status, not $wanted with '$text':" && cat output && exit 1
}

for name in torus stale; do
    mkdir "$name"
    # shellcheck disable=SC2046,SC2086 # the flags are split into words on purpose
    ${CC:?} ${CFLAGS:-} -Wall -Werror -shared -fPIC "$source/$name.c" -o "$name/$name.so" $(pkg-config --cflags --libs abut)
done

expect 0 "0,/Ring/torus,0,/Ball/ball,0,2,0,0.25,2,0,0,0,0,1,-0.25,,," contacts "$source/torus.scn" --plugins torus
expect 0 '"contacts": 1' run "$source/torus.scn" --plugins torus --steps 3 --stats /dev/stdout
expect 0 '"contacts": 0' run "$source/torus.scn" --plugins torus --steps 4 --stats /dev/stdout
expect 0 "Torus        Sphere       nearest point        torus" pairs --plugins torus
expect 2 "there is no plugin 'torus'" check "$source/torus.scn"
expect 2 "the plugin 'stale' was built for ABI version" check "$source/torus.scn" --plugins stale --plugins torus
echo "not a library" >stale/stale.so
expect 2 "stale.so: error: cannot load this plugin" components --plugins stale

expect 0 "Wrote mine.scn" new scene mine
find "$stage" -path '*/man1/abut.1' | grep -q .
find "$stage" -path '*/bash-completion/completions/abut' | grep -q .

# Without its plugins the core says what is missing, and where it looked.
ball=$(find "$stage" -name ball.scn)
expect 0 "100 steps" run "$ball"
plugins=$(echo "$stage$libdir"/abut-*)
rm "$plugins/brute_force.so" "$plugins/incremental_sap.so" "$plugins/spatial.so"
expect 2 "no plugin provides these stages: broad phase. Plugins were sought in $(realpath "$plugins")" run "$ball"
rm -r "$plugins"
echo "<Node/>" >empty.scn
expect 2 "no plugin provides these stages: animation loop," run empty.scn
