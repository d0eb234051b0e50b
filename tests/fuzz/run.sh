#!/bin/sh
# Runs the fuzzer's bundle on all cores of a Linux machine that has NVIDIA's driver, and no Rust.
# The arguments go to each runner: --seed N, --count N, --backend NAME, --device N, --timeout S.
set -u

here=$(cd "$(dirname "$0")" && pwd)
. "$here/machine.sh"

cp "$here"/seeds-*.gz "$scratch" && cd "$scratch" && gunzip seeds-*.gz && chmod +x seeds-* || exit

# Twice as many pieces as cores keeps them busy when --seed and --count leave some runners out.
cores=$(nproc)
shards=$((2 * cores / $(ls seeds-* | wc -l) + 1))
for runner in seeds-*; do
    seq -f "./$runner --shard=%g/$shards" 0 $((shards - 1))
done | xargs -P "$cores" -I PIECE sh -c '
    PIECE "$@"
    status=$?
    case $status in 0 | 1 | 3) ;; *) echo "FAILED: PIECE ended with status $status" ;; esac
' sh "$@" 2>&1 | grep --line-buffered -v 'none of the chosen seeds' | tee log

echo
awk '
    /^FAILED/ { bad = 1 }
    /^[0-9]+ passed, / {
        device = substr($0, index($0, " on ") + 4)
        passed[device] += $1; failed[device] += $3; panicked[device] += $5; ran = 1
    }
    END {
        for (d in passed)
            printf "total: %d passed, %d failed, %d rightly panicked on %s\n", passed[d], failed[d], panicked[d], d
        if (!ran) print "no kernel ran"
        exit bad || !ran
    }
' log
