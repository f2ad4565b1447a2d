#!/bin/sh
# Install Octave, unless mlclass can find one already. Run from the checkout, by `make test`.
set -eu

found() {
  .venv/bin/python -c '
import sys
from mlclass._core.octave import OctaveError, find_octave
try:
    find_octave()
except OctaveError as error:
    sys.exit(str(error))'
}
has() { command -v "$1" >/dev/null; }

if found 2>/dev/null; then
  exit 0
elif [ -n "${OCTAVE_EXECUTABLE:-}" ]; then
  found # says what is wrong with it; installing another would not help
fi

sudo=$([ "$(id -u)" = 0 ] || echo sudo)
conda=$(command -v micromamba || command -v mamba || command -v conda || true)
if has apt-get && { [ -z "$sudo" ] || has sudo; }; then
  # Without OpenBLAS, Debian's Octave multiplies matrices ten times more slowly.
  echo "Octave is missing. Installing it with: ${sudo:+sudo }apt-get install octave libopenblas0-pthread"
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends octave libopenblas0-pthread
elif has brew; then
  echo "Octave is missing. Installing it with: brew install octave"
  brew install octave
elif [ -n "$conda" ]; then
  echo "Octave is missing. Installing it from conda-forge into .octave"
  "$conda" create --yes --quiet --prefix "$PWD/.octave" --override-channels -c conda-forge octave
fi
found
