# shellcheck shell=sh
# What is installed, and what is said when it is not. This takes the install apart, so it comes last.
expect 0 "Wrote mine.scn" new scene mine
find "${stage:?}" -path '*/man1/abut.1' | grep -q .
find "$stage" -path '*/bash-completion/completions/abut' | grep -q .

# Without its plugins the core says what is missing, and where it looked.
ball=$(find "$stage" -name ball.scn)
expect 0 "100 steps" run "$ball"
plugins=$(echo "$stage${libdir:?}"/abut-*)
rm "$plugins/brute_force.so" "$plugins/incremental_sap.so" "$plugins/spatial.so"
expect 2 "no plugin provides these stages: broad phase. Plugins were sought in $(realpath "$plugins")" run "$ball"
rm -r "$plugins"
echo "<Node/>" >empty.scn
expect 2 "no plugin provides these stages: animation loop," run empty.scn
