#!/bin/sh
# Installs Abut in a scratch folder, and uses it there as its users do. Each file of installed/ runs in an empty folder.
# The environment gives MAKE, CC, CFLAGS, and the folders srcdir, bindir and libdir.
set -eu

top=$(cd "${srcdir:?}" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
${MAKE:?} -s install DESTDIR="$stage" >"$stage/install.log" 2>&1 || { cat "$stage/install.log" && exit 1; }
export PKG_CONFIG_PATH="$stage${libdir:?}/pkgconfig" PKG_CONFIG_SYSROOT_DIR="$stage" LD_LIBRARY_PATH="$stage$libdir"
export PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 PATH="$stage${bindir:?}:$PATH" ABUT=abut
export CFLAGS="${CFLAGS:-} -Wall -Wextra -Wno-missing-field-initializers -Werror"
unset ABUT_PLUGIN_PATH MAKEFLAGS MAKELEVEL

# ends STATUS TEXT COMMAND...: the command ends with that status, and prints that text.
ends() {
    wanted=$1 text=$2 status=0
    shift 2
    "$@" >output 2>&1 || status=$?
    [ "$status" -eq "$wanted" ] && grep -qF -- "$text" output && return
    echo "$* gave status $status, not $wanted with '$text':" && cat output && exit 1
}

# expect STATUS TEXT ARGUMENT...: the same for the installed command.
expect() {
    wanted=$1 text=$2
    shift 2
    ends "$wanted" "$text" abut "$@"
}

# compile SOURCE RESULT [FLAG]...
compile() {
    from=$1 to=$2
    shift 2
    # shellcheck disable=SC2046,SC2086 # the flags are split into words on purpose
    ${CC:?} $CFLAGS "$@" "$from" -o "$to" $(pkg-config --cflags --libs abut)
}

run_part() {
    mkdir "$stage/$1"
    cd "$stage/$1"
    # shellcheck source=/dev/null
    . "$top/tests/installed/$1.sh"
}

# The parts run at once, but for the last, which takes the install apart.
running=
for part in stranger kit planted examples tutorials; do
    run_part "$part" >"$stage/$part.log" 2>&1 &
    running="$running $part:$!"
done
failed=
for job in $running; do
    wait "${job#*:}" || failed="$failed ${job%:*}"
    echo "== ${job%:*}" && cat "$stage/${job%:*}.log"
done
[ -z "$failed" ] || { echo "These parts failed:$failed" && exit 1; }
echo "== files"
run_part files
