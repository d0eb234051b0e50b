//! The lowered OpenCL C under Oclgrind, which reports races, stray accesses and divergent barriers.

#![cfg(feature = "opencl")]

use std::process::Command;

/// Cases that a simulator runs quickly. Between them they use every address space, and each way
/// in which barriers are lowered for a GPU. Oclgrind cannot run a fence.
const FILTERS: [&str; 15] = [
    "authoring::constants::tables",
    "authoring::demo::",
    "authoring::vectors::",
    "block::atomics::zeros_differ",
    "block::barriers::different_barriers_meet",
    "block::barriers::returned_threads",
    "block::collectives::block_keeps_the_order",
    "block::divergence::",
    "block::shared::nested_arrays",
    "specialisation::loads::",
    "specialisation::guards::stencil",
    "cuda_std::warps::active_masks",
    "panics::barriers::between_barriers",
    "rust::pointers::",
    "rust::statics::",
];

#[test]
fn oclgrind_finds_nothing() {
    if Command::new("oclgrind").arg("--version").output().is_err() {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs oclgrind");
        return eprintln!("skipped: oclgrind is not installed");
    }
    for filter in FILTERS {
        let output = Command::new("oclgrind")
            // It does not know the intrinsics that Clang makes of `restrict` and when optimising.
            .args(["--data-races", "--build-options", "-Drestrict= -cl-opt-disable"])
            .args([env!("CARGO_BIN_EXE_dx-conformance"), "--backend=opencl", "--jobs=1", filter])
            .env("OPENCL_DYLIB_PATH", "liboclgrind-rt.so")
            .output()
            .unwrap();
        let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert!(output.status.success() && text.contains("Oclgrind Simulator"), "{text}");
        // Each of Oclgrind's reports has a line that starts with `Kernel:`.
        assert!(!text.contains("Kernel:"), "{text}");
    }
}
