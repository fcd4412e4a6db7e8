# shellcheck shell=sh
# A stranger's plugins: a concave shape, one of another ABI version, one that lacks a symbol, and a file that is no library.
source=${top:?}/tests/stranger
for name in torus stale unbound; do
    mkdir "$name"
    compile "$source/$name.c" "$name/$name.so" -shared -fPIC
done

expect 0 "0,/Ring/torus,0,/Ball/ball,0,2,0,0.25,2,0,0,0,0,1,-0.25,,," contacts "$source/torus.scn" --plugins torus
expect 0 '"contacts": 1' run "$source/torus.scn" --plugins torus --steps 3 --stats /dev/stdout
expect 0 '"contacts": 0' run "$source/torus.scn" --plugins torus --steps 4 --stats /dev/stdout
expect 0 "Torus        Sphere       nearest point        torus" pairs --plugins torus
expect 1 "there is no contact" verify-plugin torus/torus.so # it gives up after three steps
expect 2 "there is no plugin 'torus'" check "$source/torus.scn"
expect 2 "the plugin 'stale' was built for ABI version" check "$source/torus.scn" --plugins stale --plugins torus
echo "not a library" >stale/stale.so
expect 2 "stale.so: error: cannot load this plugin" components --plugins stale
expect 2 "function_of_a_forgotten_library" components --plugins unbound
