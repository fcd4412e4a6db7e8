#!/bin/sh
# Tries the plugin beside slow references, and then sees that its scene ends as it should.
set -eu
"${ABUT:-abut}" verify-plugin starter.so
"${ABUT:-abut}" run starter.scn --plugins . --time 3 --states states.csv

# The body Top comes to rest, with its last point at a height of 1.5 m.
awk -F, '$3 == "/Top" { y = $6 } END { print "Top ends at y = " y; exit !(y > 1.47 && y < 1.53) }' states.csv
