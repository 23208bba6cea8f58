#!/usr/bin/env bash
# Installs Quoth for this user, and can be run again to upgrade it.
# Any arguments are then given to quoth: `install.sh serve` also fetches the model and starts it.
set -euo pipefail
root=$(dirname "$(dirname "$(realpath "$0")")")
source "$root/packaging/system-packages.sh"

install_packages "python3-venv libportaudio2" "python3 portaudio" "python portaudio"
# PortAudio speaks ALSA, and needs this bridge to reach PipeWire.
if command -v pipewire >/dev/null; then
    install_packages pipewire-alsa pipewire-alsa pipewire-alsa
fi

venv=${XDG_DATA_HOME:-$HOME/.local/share}/quoth/venv
echo "Installing Quoth into $venv, which takes about a minute"
make_venv "$venv"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check -c "$root/requirements.lock" "$root"
mkdir -p "$HOME/.local/bin"
ln -sf "$venv/bin/quoth" "$HOME/.local/bin/quoth"
case :$PATH: in
*:"$HOME/.local/bin":*) ;;
*) echo "The command is $HOME/.local/bin/quoth; add that folder to your PATH." ;;
esac

[ $# = 0 ] || exec "$venv/bin/quoth" "$@"
