#!/usr/bin/env bash
# Builds a Debian 13 root with GNOME Shell 48 in the cache folder, for bench/gnome_shell.py. Debian 12 has only Shell 43.
# The packages are unpacked side by side and never installed, which is several times faster than a bootstrap.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/../../packaging/system-packages.sh"

root=${XDG_CACHE_HOME:-$HOME/.cache}/quoth-rigs/gnome-48
packages="base-files base-passwd coreutils dash libc-bin gnome-shell dbus-daemon libglib2.0-bin xwayland ibus
    ibus-gtk3 ibus-gtk4 gnome-terminal xterm xclip gir1.2-gtk-3.0 librsvg2-common fonts-cantarell fonts-dejavu-core"
# Dependencies that no test uses. apt is told that they are there already.
unused="gnome-control-center desktop-base tecla gstreamer1.0-pipewire ibus-data python3 python3-gi python3-ibus-1.0 perl
    systemd systemd-sysv udev libpam-systemd pipewire-audio"
version=$(cksum <"$0")
[ "$(cat "$root/.version" 2>/dev/null)" = "$version" ] && exit

install_packages debian-archive-keyring "" ""

echo "Building $root"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists,archives}/partial
touch "$work/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) trixie main" >"$work/sources.list"
private=(-o Dir::State="$work" -o Dir::State::status="$work/status" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)"
    -o Dir::Etc::sourcelist="$work/sources.list" -o Dir::Etc::sourceparts=-)
apt-get "${private[@]}" -qq update
# shellcheck disable=SC2086
apt-cache "${private[@]}" show $unused |
    sed -nE '/^(Package|Version|Architecture|Multi-Arch|Provides):/p; s/^$/Status: install ok installed\n/p' >"$work/unused"
mv "$work/unused" "$work/status"
# shellcheck disable=SC2086
apt-get "${private[@]}" -qq install --download-only --no-install-recommends $packages

rm -rf --one-file-system "$root"
mkdir -p "$root"
# shellcheck disable=SC2016
printf '%s\0' "$work"/archives/*.deb | xargs -0 -n 1 -P "$(nproc)" bash -o pipefail -c \
    'dpkg-deb --fsys-tarfile "$1" | tar -x -C "$0" --keep-directory-symlink --exclude=./usr/share/{doc,man,help,locale}' "$root"
as_root chroot "$root" /bin/sh -ec '
    cp /usr/share/base-passwd/passwd.master /etc/passwd
    dbus-uuidgen --ensure=/etc/machine-id
    glib-compile-schemas /usr/share/glib-2.0/schemas
    PKGSYSTEM_ENABLE_FSYNC=0 update-mime-database /usr/share/mime
    /usr/lib/*/gdk-pixbuf-2.0/gdk-pixbuf-query-loaders --update-cache
    /usr/lib/*/libgtk-3-0t64/gtk-query-immodules-3.0 --update-cache
    fc-cache'
echo "$version" >"$root/.version"
