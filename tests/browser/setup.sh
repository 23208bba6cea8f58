#!/usr/bin/env bash
# Installs the browsers that these tests drive.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."
source packaging/system-packages.sh

install_packages \
    "chromium firefox-esr curl fonts-dejavu-core" \
    "chromium firefox curl dejavu-sans-fonts" \
    "chromium firefox curl ttf-dejavu"
