# Runs inside WSL, with the tarball on standard input. windows/src/launch.rs acts on each exit
# status, and the .cmd file shows the messages. With `as-root`, root's home will do.
set -eu

stop() {
    echo "$2" >&2
    exit "$1"
}

[ "$(uname -m)" = x86_64 ] || stop 20 'This download is for an Intel or AMD processor.'

# Until its first start has made the account that this file names, a distribution runs as root.
first_user=$(sed -n 's/^ *defaultUid *= *\([0-9]*\).*/\1/p' /etc/wsl-distribution.conf 2>/dev/null) || true
if [ "$(id -u)" = 0 ] && [ "${first_user:-0}" != 0 ] && [ "${1-}" != as-root ]; then
    stop 24 'This Linux has no account for you yet. Open it from the Start menu once.'
fi

[ -n "${DISPLAY-}${WAYLAND_DISPLAY-}" ] || stop 21 'This WSL cannot show Linux windows.'

folder=$HOME/.local/opt/gpu-ready
if [ -e "$folder" ] && [ ! -e "$folder/bin/gpu-ready" ]; then
    stop 25 "$folder holds something else, so it was left alone."
fi
mkdir -p "$HOME/.local/opt" "$HOME/.local/bin"
stage=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$stage"' EXIT
tar -xzf - -C "$stage"
"$stage/gpu-ready/bin/gpu-ready" --version || stop 22 'GPU Ready cannot run in this Linux.'

# The earlier copy stays until the new one is known to run, and the user's own files in it stay too.
mkdir -p "$folder"
for part in bin lib share gpu-ready; do
    if [ -e "$folder/$part" ] || [ -L "$folder/$part" ]; then mv "$folder/$part" "$stage/old-$part"; fi
    mv "$stage/gpu-ready/$part" "$folder/$part"
done

link=$HOME/.local/bin/gpu-ready
[ -e "$link" ] || [ -L "$link" ] || ln -s "$folder/bin/gpu-ready" "$link"
"$folder/bin/gpu-ready" install-shortcut || exit 23
