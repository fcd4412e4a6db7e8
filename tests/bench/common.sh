# shellcheck shell=sh disable=SC2034 # the variables are for the scripts that read this
# What the benchmarks' scripts share: where things are, a scratch folder, the quick mode, and the reading of stats.
set -eu
abut=${ABUT:-$PWD/build/abut}
peers=${ABUT_PEERS:-$HOME/.cache/abut-peers}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# awk must write numbers as a scene reads them.
export LC_ALL=C

# Prints the value of an expression of awk's.
calculate() {
    awk "BEGIN { OFMT = \"%.9g\"; print ($1) }"
}

# Prints a count, as BENCH_SCALE shrinks it.
scaled() {
    calculate "int($1 * ${BENCH_SCALE:-1} + 0.999)"
}

# Prints the head of a table in Markdown. usage: heading COLUMN...
heading() {
    printf '\n|'
    printf ' %s |' "$@"
    printf '\n|'
    printf -- '---|%.0s' "$@"
    printf '\n'
}

# Prints a row from $work/stats.json. usage: row FORMAT VALUES, which are expressions of awk's in stats["KEY"]
row() {
    tr -d '",:' <"$work/stats.json" | awk -v format="| $1 |\n" "{ stats[\$1] = \$2 } END { printf format, $2 }"
}
