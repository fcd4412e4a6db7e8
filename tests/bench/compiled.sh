#!/bin/sh
# Builds the benchmark NAME.c, with the driver PEER.cpp unless PEER is "alone", and runs it.
# usage, in the build tree: compiled.sh NAME PEER C-COMPILER [FLAG]...
here=$(dirname "$0")
# shellcheck source=tests/bench/common.sh
. "$here/common.sh"
name=$1 peer=$2
shift 2
: "${CXX:=c++}" "${PKG_CONFIG:=pkg-config}"
libraries=$peers/queries
export PKG_CONFIG_PATH="${PKG_CONFIG_PATH:+$PKG_CONFIG_PATH:}$libraries/lib/pkgconfig:$libraries/share/pkgconfig"

# Prints the flags that build with the peer, or fails if it is not installed.
peer_flags() {
    case $peer in
    bullet) $PKG_CONFIG --cflags --libs bullet ;;
    coal) $PKG_CONFIG --cflags --libs coal && echo "-Wl,-rpath,$($PKG_CONFIG --variable=libdir coal)" ;;
    tight)
        [ -d "$libraries/include/tight_inclusion" ] &&
            echo "-I$libraries/include -I$libraries/include/eigen3 -L$libraries/lib -ltight_inclusion -Wl,-rpath,$libraries/lib"
        ;;
    esac
}

if [ "$peer" = alone ]; then
    "$@" "$here/$name.c" -o "$work/$name" -L.libs -labut-toolkit -labut -lm -Wl,-rpath,"$PWD/.libs"
elif flags=$(peer_flags 2>/dev/null) && command -v "${CXX%% *}" >/dev/null; then
    "$@" -c "$here/$name.c" -o "$work/$name.o"
    # shellcheck disable=SC2086 # the flags are split into words on purpose
    $CXX ${CFLAGS:--O3} -DNDEBUG "$here/$peer.cpp" "$work/$name.o" -o "$work/$name" -L.libs -labut-toolkit -labut -Wl,-rpath,"$PWD/.libs" $flags
else
    echo "SKIP: bench-$name, since its peer or a C++ compiler is not installed; run \`make bench-install\`"
    exit
fi
"$work/$name"
