# shellcheck shell=bash
# Sourced by the install and test scripts.

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Usage: install_packages "DEBIAN NAMES" "FEDORA NAMES" "ARCH NAMES"
# shellcheck disable=SC2086
install_packages() {
    if command -v apt-get >/dev/null; then
        [ "$(dpkg-query -Wf '${db:Status-Status}\n' $1 2>&1 | sort -u)" = installed ] && return
        echo "Installing system packages: $1"
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -y -qq --no-install-recommends $1
    elif command -v dnf >/dev/null; then
        rpm -q --quiet $2 && return
        echo "Installing system packages: $2"
        as_root dnf install -y $2
    elif command -v pacman >/dev/null; then
        pacman -Q $3 >/dev/null 2>&1 && return
        echo "Installing system packages: $3"
        as_root pacman -S --needed --noconfirm $3
    else
        echo "Unknown distribution: make sure that you have what Debian calls $1." >&2
    fi
}

# Usage: make_venv FOLDER
make_venv() {
    if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        echo "Quoth needs Python 3.11 or later, and python3 is $(python3 -V)." >&2
        exit 1
    fi
    "$1/bin/python" -m pip --version >/dev/null 2>&1 || python3 -m venv --clear "$1"
}

# The Debian mirror that apt is set up to use.
debian_mirror() {
    # shellcheck disable=SC2016
    local list=(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian')
    [ -n "$("${list[@]}")" ] || as_root apt-get update -qq >&2
    "${list[@]}" | sed -n 1p
}
