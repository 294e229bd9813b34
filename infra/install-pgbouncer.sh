#!/bin/sh
# Puts a PgBouncer of version 1.21 or later at $1/pgbouncer. Earlier ones cannot pool prepared statements.
set -eu
[ -x "$1/pgbouncer" ] && exit 0
mkdir -p "$1" && cd "$1"
link_if_recent() {
    found=$(PATH="$PATH:/usr/sbin" command -v pgbouncer) || return 1
    "$found" --version | awk 'NR == 1 { split($2, v, "."); exit !(v[1] > 1 || v[2] >= 21) }' && ln -sf "$found" pgbouncer
}
link_if_recent && exit 0
if command -v brew >/dev/null; then
    brew install pgbouncer && link_if_recent
    exit
fi

echo "Building PgBouncer from Debian's source package."
if ! pkg-config --exists libevent 2>/dev/null; then
    [ "$(id -u)" = 0 ] && as_root=env || as_root=sudo
    $as_root sh -c 'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y libevent-dev pkg-config' >/dev/null
fi
curl -fsS -o source.tar.gz http://deb.debian.org/debian/pool/main/p/pgbouncer/pgbouncer_1.24.1.orig.tar.gz
echo "da72a3aba13072876d055a3e58dd4aba4a5de4ed6148e73033185245598fd3e0  source.tar.gz" | sha256sum --check --quiet
tar -xzf source.tar.gz --strip-components=1
(./configure --without-openssl --without-cares && make pgbouncer) >build.log 2>&1 || { tail -20 build.log >&2 && exit 1; }
