#!/usr/bin/env bash
# Installs the browsers that these tests drive.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."
source packaging/system-packages.sh

install_packages \
    "chromium firefox-esr xdg-utils fonts-dejavu-core" \
    "chromium firefox xdg-utils dejavu-sans-fonts" \
    "chromium firefox xdg-utils ttf-dejavu"
