# shellcheck shell=sh
# `abut verify-plugin` finds each bug that is planted in a starting point, and writes a scene that loads.

# plant KIND SUBSTITUTION COMPLAINT
plant() {
    rm -f failure-*.scn
    sed "$2" "${top:?}/kit/$1.c" >starter.c
    cmp -s starter.c "$top/kit/$1.c" && echo "$2 changes nothing" && exit 1
    compile starter.c starter.so -shared -fPIC -w
    expect 1 "$3" verify-plugin starter.so
    expect 0 "is valid" check failure-1.scn --plugins .
}

plant intersector 's/abut_unit_or(abut_sub(b, a), .*;/abut_sub(b, a);/' "a normal has the length"
plant intersector 's/\.normal = normal/.normal = abut_neg(normal)/' "the least gap is"
plant intersector 's/abut_madd(b, -radius_b, normal)/abut_madd(abut_add(b, abut_perpendicular(normal)), -radius_b, normal)/' "from its surface"
plant intersector 's/>= abut_reach(hits, pair)/>= 0/' "there is no contact"
plant intersector 's/>= abut_reach(hits, pair)/>= 1e30/' "beyond abut_reach"
plant intersector 's/abut_unit_or(abut_sub(b, a), .*;/abut_scale(1 \/ abut_distance(a, b), abut_sub(b, a));/' "not finite"
plant intersector 's/if (abut_distance(a, b) -/if (abut_distance(a, b) < 1e-4 * (abut_distance(a, b) > 0) || abut_distance(a, b) -/' "at a millionth of the size"
plant intersector 's/if (abut_distance(a, b) -/if (abut_length(a) > 9 * radius_a || abut_distance(a, b) -/' "after both are moved alike"
plant intersector "s/if (abut_distance(a, b) -/if (abut_path(pair->a->component)[1] == 'A' || abut_distance(a, b) -/" "with the bodies in this order"
plant intersector 's/abut_vec(1, 0, 0)/abut_rotate(pair->a->state->q[pair->i], abut_vec(1, 0, 0))/' "it crashes"
plant intersector 's/abut_model_radius(pair->b, pair->j)/radius_a/' "gap"
plant shape 's/abut_unit(abut_vec(direction.x, 0, direction.z))/abut_vec(direction.x, 0, direction.z)/' "for a direction of any length"
plant response 's/1.5 \* secant/secant/' "gives the stiffness as"
plant response 's/return secant \* depth/return -secant * depth/' "does not push apart"
plant response 's/bond->share \*/abut_model_radius(bond->contact->a, 0) */' "action and reaction differ"
plant response 's/depth > 0 ?/true ?/' "not finite"
plant law 's/.normal_damping = damping/.normal_damping = 0/' "gives the damping as"
plant law 's/-stiffness \* motion.step/stiffness * motion.step/' "drives the slip"
plant force 's/\]\], self->stiffness,/]], -self->stiffness,/' "not the derivative"
plant force 's/force\[b\], -self/force[b], -0.99 * self/' "action and reaction differ"
# The cone's base, as a square within it.
base='static uint32_t face(const abut_model *m, uint32_t e, abut_vec3 d, abut_vec3 *c) { c[0] = support(m, e, d); if (d.y > -0.9 * abut_length(d)) return 1; for (int k = 0; k < 4; k++) c[k] = CORNER; return 4; }'
with_face="s/^static bool finish/$base &/; s/.alike = true/.face = face/"
plant shape "$with_face; s/CORNER/abut_vec(cos(k * M_PI_2), -0.5, sin(k * M_PI_2))/" "not on the surface"
plant shape "$with_face; s/CORNER/abut_vec(k % 2 ? 0.35 : -0.35, -0.5, k < 2 ? 0.35 : -0.35)/" "out of order"
plant shape "$with_face; s/CORNER/abut_vec(cos(k * M_PI_2) \/ 9, -0.5, sin(k * M_PI_2) \/ 9)/" "leaves out a corner"
plant broad 's/later = k + 1/later = k/' "as a pair"
plant broad 's/sink(data, &pair, 1);/sink(data, (abut_overlap[]){pair, {pair.b, pair.a}}, 2);/' "more than once"
plant broad 's/> boxes\[pair.a\].high\[0\]/> boxes[pair.a].low[0] + 2/' "in no pair"
[ "$(wc -c <failure-1.scn)" -lt 1500 ] # of hundreds of balls, it has kept those that matter
sed 's/"Sphere"/"Spere"/' "$top/kit/intersector.c" >starter.c && compile starter.c starter.so -shared -fPIC
expect 1 "no cell uses" verify-plugin starter.so
