#!/bin/sh
# Drives the replay in headless Chromium. It runs in the build folder, and the environment gives srcdir.
set -eu

skip() {
    echo "The replay's page is not tested: $1"
    [ -z "${ABUT_NEED_BROWSER:-}" ] || exit 1
    exit 77
}

node=$(command -v node || command -v nodejs) || skip "there is no Node.js; install nodejs"
browser=$(command -v chromium || command -v chromium-browser || command -v google-chrome) ||
    skip "there is no browser; install chromium"
top=$(cd "${srcdir:?}" && pwd)
abut=$PWD/abut
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
timeout 600 "$node" "$top/tests/page/replay.js" "$browser" "$abut" "$top/scenes"
