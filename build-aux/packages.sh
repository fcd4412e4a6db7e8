# shellcheck shell=sh
# Defines install_packages, which installs those of the named Debian packages that are missing.

install_packages() {
    # Elsewhere nothing is installed, and a failed build lists what it needs.
    command -v dpkg-query >/dev/null && command -v apt-get >/dev/null || return 0
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null | sed -n 's/^installed //p')
    missing=
    for package; do
        printf '%s\n' "$installed" | grep -qxF "$package" || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0

    as_root=
    [ "$(id -u)" -eq 0 ] || as_root=sudo
    if [ -n "$as_root" ] && ! command -v sudo >/dev/null; then
        echo "These packages are missing. As root, run: apt-get install$missing" >&2
        return 1
    fi
    echo "Installing:$missing" >&2
    $as_root apt-get update -qq >&2 || echo "The lists of packages could not be updated; trying with the old ones." >&2
    # shellcheck disable=SC2086 # the list is split into words on purpose
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >&2
}
