#!/bin/sh
# Runs the bundle on a Linux machine that has NVIDIA's driver and nvcc, and needs no Rust.
set -u

usage="Usage: $0 [STEP [ARGUMENTS...]]

With no step, it runs the first three. The arguments go to the step's program.

  conformance  The suite on every device, then on OpenCL with DX_OPENCL_PORTABLE=1
  demo         The hologram on every device, and other examples on the best
  bench        dx's time beside its peers', on every device
  tool         cargo dx's devices and doctor, and the program that its \`new\` makes
  sanitize     The suite on CUDA, under compute-sanitizer's memcheck
  racecheck    Check mode's verdict on each test's fault in shared memory, beside racecheck's"

here=$(cd "$(dirname "$0")" && pwd)
. "$here/machine.sh"
failed=

# step NAME SECONDS COMMAND...
step() {
    name=$1 seconds=$2
    shift 2
    printf '\n== %s\n' "$name"
    timeout --foreground --kill-after=5 "$seconds" "$@" && return
    case $? in
        124) failed="$failed $name(over ${seconds}s)" ;;
        *) failed="$failed $name" ;;
    esac
    return 1
}

conformance() {
    step conformance 900 "$here/dx-conformance" "$@"
    case $* in
        *--backend?opencl*) ;;
        *--backend*) return ;;
        *) set -- --backend opencl "$@" ;;
    esac
    step conformance-portable 600 env DX_OPENCL_PORTABLE=1 "$here/dx-conformance" "$@"
}

demo() {
    step demo 300 "$here/hologram" "$@"
    for example in sha256 solver cublas lattice_boltzmann path_tracer tensor_cores; do
        step $example 120 "$here/$example"
    done
}

bench() {
    step bench 900 "$here/dx-bench" "$@"
}

tool() {
    step devices 60 "$here/cargo-dx" devices
    step devices-json 60 "$here/cargo-dx" devices --json
    # With no Rust the doctor itself fails, so its verdicts on the devices decide.
    printf '\n== doctor\n'
    timeout 120 "$here/cargo-dx" doctor | tee "$scratch/doctor"
    grep -q '^ok  *cuda 0 ' "$scratch/doctor" && ! grep -qE '^FAILED +(cuda|opencl|cpu) ' "$scratch/doctor" ||
        failed="$failed doctor"
    for backend in cuda opencl cpu; do
        step first-kernel-$backend 60 env DX_BACKEND=$backend "$here/first-kernel"
    done
}

sanitize() {
    # The suite makes driver calls fail on purpose, which is no fault of memory. It also hides the
    # GPU from some of its children, which the sanitizer would undo.
    step sanitize 540 compute-sanitizer --tool memcheck --error-exitcode 1 \
        --report-api-errors no --target-processes application-only \
        "$here/dx-conformance" --backend cuda "$@"
}

racecheck() {
    check_mode=$here/dx-check-mode
    row='%-32s %-10s %s\n'
    printf "\n== racecheck\n$row" kernel check racecheck
    for kernel in ${*:-$("$check_mode" --list | sed -n 's/ shared$//p')}; do
        for option in '' --fixed; do
            ours=$(DX_BACKEND=cpu "$check_mode" "$kernel" $option | sed -n 1p)
            log=$(DX_BACKEND=cuda timeout 60 compute-sanitizer --tool racecheck \
                "$check_mode" "$kernel" $option 2>&1)
            case $log in
                *Unchecked*'SUMMARY: 0 hazards'*) theirs=Clean ;;
                *Unchecked*SUMMARY:*) theirs="Race: ${log##*SUMMARY: }" ;;
                *) theirs="Failed: $log" failed="$failed $kernel$option" ;;
            esac
            printf "$row" "$kernel $option" "$ours" "$theirs"
        done
    done
}

case ${1-} in
    '') conformance; demo; bench ;;
    conformance | demo | bench | tool | sanitize | racecheck) "$@" ;;
    help | --help | -h) echo "$usage"; exit ;;
    *) echo "$usage" >&2; exit 2 ;;
esac

[ -z "$failed" ] || { echo "failed:$failed" >&2; exit 1; }
