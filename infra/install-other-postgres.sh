#!/bin/sh
# Puts Postgres 16 in $1, for the test that moves a data folder between two major versions.
set -eu
[ -x "$1/bin/postgres" ] && exit 0
if command -v micromamba >/dev/null; then
    micromamba create -q -y -p "$1" -c conda-forge postgresql=16 >/dev/null
elif command -v brew >/dev/null; then
    brew install postgresql@16 && ln -s "$(brew --prefix postgresql@16)" "$1"
else
    echo "The tests need a second major version of Postgres: install micromamba, or link $1 to one." >&2
    exit 1
fi
