#!/bin/sh
# cargo on a machine that cannot reach the registry, and has only the crates of the host build.

for argument; do
    [ "$argument" != fetch ] || { echo "error: the registry is out of reach" >&2; exit 101; }
done
exec "$REAL_CARGO" "$@"
