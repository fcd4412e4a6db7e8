# shellcheck shell=sh
# Each kind of new plugin builds, and passes its own test. The tutorials try the shape.
for kind in intersector method broad response law vectorlaw force probe groups; do
    expect 0 "Wrote my_$kind/my_$kind.c" new plugin "my_$kind" --kind "$kind"
    ends 0 "Top ends at y = 1." make -C "my_$kind" check
done
expect 0 "Sphere       Sphere       my own test          my_intersector" pairs LocalMinDistance --plugins my_intersector
expect 0 "within sphereReach" pairs MyMethodIntersection --plugins my_method
expect 0 "separating axes" pairs MyMethodIntersection --plugins my_method
expect 0 "nothing in it was tried" verify-plugin my_probe/my_probe.so
awk -F, 'END { exit !($2 > 2.09 && $2 < 2.1 && $4 > 0.99 && $4 < 1.01) }' my_probe/centre.csv
expect 0 MyBroadBroadPhase components --plugins my_broad
expect 0 '"groups": 1' run my_groups/my_groups.scn --plugins my_groups --time 2 --stats /dev/stdout
[ "$(wc -l <"${top:?}/kit/shape.c")" -lt 50 ]

expect 2 "File exists" new plugin my_broad
expect 2 "cannot name a plugin" new plugin "a b"
expect 2 "which this would hide" new plugin shapes
expect 2 "which this would hide" new plugin sphere --kind shape
expect 2 "give intersector, shape" new plugin mine --kind solver
expect 2 "is no plugin" verify-plugin absent.so
