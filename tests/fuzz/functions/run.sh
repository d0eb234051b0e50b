#!/bin/sh
# Runs a bundle of random functions on all cores of a Linux machine that has no Rust, one device
# after another, and prints each device's totals.
# Options: --backend NAME, --device N, --seconds S for each device, --seed N, --count N, --jobs N.
set -u

here=$(cd "$(dirname "$0")" && pwd)
. "$here/machine.sh"

# A copy of the bundle may have lost its permissions.
gzip -dc "$here/runner.gz" >"$scratch/runner" && chmod +x "$scratch/runner" || exit
"$scratch/runner" run "$here" "$@"
