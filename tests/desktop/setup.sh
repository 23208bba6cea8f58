#!/usr/bin/env bash
# Installs the desktops and applications that bench/typing_rig.py runs. Only the Debian names have been tried.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/../../packaging/system-packages.sh"

install_packages \
    "xvfb xdotool x11-xkb-utils x11-xserver-utils xclip openbox xterm dunst sway swaylock xwayland foot wl-clipboard chromium python3-gi
     gir1.2-gtk-3.0 fonts-dejavu-core kwin-wayland konsole qtwayland5 libkf5globalaccel-bin xdg-desktop-portal
     xdg-desktop-portal-kde" \
    "xorg-x11-server-Xvfb xdotool setxkbmap xkbcomp xhost xclip openbox xterm dunst sway swaylock xorg-x11-server-Xwayland foot
     wl-clipboard chromium python3-gobject gtk3 dejavu-sans-fonts kwin konsole xdg-desktop-portal xdg-desktop-portal-kde" \
    "xorg-server-xvfb xdotool xorg-setxkbmap xorg-xkbcomp xorg-xhost xclip openbox xterm dunst sway swaylock xorg-xwayland foot
     wl-clipboard chromium python-gobject gtk3 ttf-dejavu kwin konsole xdg-desktop-portal xdg-desktop-portal-kde"
