# shellcheck shell=sh
# What is installed, and what is said when it is not. This takes the install apart, so it comes last.
expect 0 "Wrote mine.scn" new scene mine
find "${stage:?}" -path '*/man1/abut.1' | grep -q .
find "$stage" -path '*/bash-completion/completions/abut' | grep -q .

# Without its plugins the core says what is missing, and where it looked.
ball=$(find "$stage" -name ball.scn)
expect 0 "100 steps" run "$ball"
plugins=$(echo "$stage${libdir:?}"/abut-*)
rm -f "$plugins/hull.so" "$plugins/direct.so" "$plugins/picture.so" "$plugins/avx2/hull.so" "$plugins/avx2/direct.so"
expect 2 "built without libpng, so it has no PngPicture; install libpng-dev" run "$ball" --png ball.png
for lost in ConvexCollisionModel ConvexDecompositionCollisionModel SparseLDLSolver CholeskySolver AMDOrderingMethod; do
    echo "<Node><$lost/></Node>" >lost.scn
    expect 2 "so it has no $lost; install lib" check lost.scn
done
if [ -d "$plugins/avx2" ]; then
    mv "$plugins/spatial.so" .
    ends 2 "built only for AVX2" env ABUT_CPU=baseline abut run "$ball"
fi
rm -f "$plugins/brute_force.so" "$plugins/incremental_sap.so" "$plugins/spatial.so" "$plugins/avx2/brute_force.so" "$plugins/avx2/spatial.so"
expect 2 "no plugin provides these stages: broad phase. Plugins were sought in $(realpath "$plugins")" run "$ball"
rm -r "$plugins"
echo "<Node/>" >empty.scn
expect 2 "no plugin provides these stages: animation loop," run empty.scn
