#!/usr/bin/env bash
# Builds a small Debian 13 root with the real pyxrt, which is not on PyPI, in the cache folder.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/../../packaging/system-packages.sh"

root=${XDG_CACHE_HOME:-$HOME/.cache}/quoth-rigs/xrt
[ -e "$root/.finished" ] && exit

install_packages "mmdebstrap debian-archive-keyring" mmdebstrap mmdebstrap
mirror=$(debian_mirror)
as_root rm -rf --one-file-system "$root"
mkdir -p "$root"
as_root unshare --mount mmdebstrap --quiet --mode=root --variant=apt --dpkgopt=force-unsafe-io \
    --include=python3-xrt/trixie-backports,libxrt-npu2/trixie-backports \
    trixie "$root" "deb $mirror trixie main" "deb $mirror trixie-backports main"
as_root touch "$root/.finished"
