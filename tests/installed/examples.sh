# shellcheck shell=sh
# The hosts in examples/, and the headers in both languages.
compile "${top:?}/examples/drop.c" drop -std=c11 -Wpedantic
ends 0 "It lands after 0.55 s, at x = 0.54 m" ./drop "$top/scenes/ball.scn"
[ "$(wc -l <"$top/examples/drop.c")" -le 20 ]
ends 1 "absent.scn: error: cannot read" ./drop absent.scn

cxx=$(command -v "$(echo "$CC" | sed 's/gcc/g++/; s/clang/clang++/; s/^cc$/c++/; s/^ccache //')") || cxx=
if [ -n "$cxx" ]; then
    CC=$cxx compile "$top/examples/tower.cpp" tower -std=c++11 -Wpedantic -pthread
    ends 0 "The towers are 1.5 and 3.5 m high." ./tower
else
    echo "SKIP: examples/tower.cpp, which needs a C++ compiler"
fi

for header in "$top"/core/include/abut/*.h; do
    echo "#include <abut/${header##*/}>" >"alone_${header##*/}.c"
done
# shellcheck disable=SC2046 # the flags are split into words on purpose
$CC -std=c11 -fsyntax-only alone_*.c $(pkg-config --cflags abut)
