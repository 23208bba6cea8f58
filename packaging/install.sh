#!/usr/bin/env bash
# Installs Quoth for this user, fetches its model and sets up the desktop. Run it again to upgrade.
# With arguments it leaves the desktop alone, and gives them to quoth: `install.sh serve` runs just the daemon.
set -euo pipefail
root=$(dirname "$(dirname "$(realpath "$0")")")
source "$root/packaging/system-packages.sh"

# PortAudio speaks ALSA, and needs a bridge to reach PipeWire.
bridge=$(command -v pipewire >/dev/null && echo " pipewire-alsa" || true)
install_packages "python3-venv libportaudio2$bridge" "python3 portaudio$bridge" "python portaudio$bridge"

venv=${XDG_DATA_HOME:-$HOME/.local/share}/quoth/venv
echo "Installing Quoth into $venv, which takes about a minute"
make_venv "$venv"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check -c "$root/requirements.lock" "$root"
quoth=$HOME/.local/bin/quoth
mkdir -p "$(dirname "$quoth")"
ln -sf "$venv/bin/quoth" "$quoth"
case :$PATH: in
*:"$(dirname "$quoth")":*) ;;
*) echo "The command is $quoth; add that folder to your PATH." ;;
esac

[ $# = 0 ] || exec "$quoth" "$@"
"$quoth" models pull
exec "$quoth" setup
