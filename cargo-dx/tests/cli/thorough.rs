//! `cargo dx doctor --thorough`, and what `doctor` says of a device that is not exact.

use dx_runtime::Device;

use crate::machine::{Machine, stand_in};
use crate::user::*;

const PTX: &str = include_str!("../../src/machine/thorough/probes.ptx");
const THOROUGH: [&str; 2] = ["doctor", "--thorough"];

fn stored_kernels() -> Vec<String> {
    let file = dx_ptx::File::read(PTX.as_bytes()).unwrap();
    file.kernels().iter().map(|it| it.path.rsplit("::").next().unwrap().into()).collect()
}

/// The CPU backend runs the source and OpenCL the stored PTX, against the same expected values. So
/// if only OpenCL fails after an edit of `src/probes`, run `store-probes.sh`.
#[test]
fn the_source_and_the_stored_ptx_are_right_on_every_real_device() {
    if lacks_rust_src() || lacks_opencl() {
        return;
    }
    let (report, kernels) = (User::new().dx(".", &THOROUGH).passes(), stored_kernels());
    let count = kernels.len();
    assert!(count >= 36);
    for kernel in kernels {
        assert_has(&report, &[&format!(" {kernel} right")]);
    }
    for device in Device::all().unwrap() {
        let (info, subject) = (device.info(), format!("{} {}", device.backend(), device.index()));
        assert_has(&report, &[&format!("ok {subject} of {count} kernels, ")]);
        if info.rounds_exactly && info.f64 && info.atomics64 {
            assert_has(&report, &[&format!("ok {subject} of {count} kernels, {count} right")]);
        }
    }
}

#[test]
fn the_stored_ptx_names_no_folder_of_its_builder() {
    for line in PTX.lines().filter(|line| line.starts_with(".file")) {
        assert!(!line.contains("\"/") && !line.contains(":\\"), "{line}");
    }
}

#[test]
fn every_kernel_fails_on_a_device_that_computes_nothing() {
    let count = stored_kernels().len();
    let report = Machine::with_driver(&[]).dx(".", &THOROUGH).fails_with(&[
        "FAILED cuda 0 `f32_division` gave 0.0 (0x0) instead of NaN",
        "FAILED cuda 0 `integers_8` gave 0x0 instead of 0x10 as its result 0\n",
        "for input 1, which is [0x0, 0x1, 0x10]",
        "`panic_before_barrier` gave no panic instead of a panic in block (2, 0, 0), thread (77, 0, 0)",
        &format!("FAILED cuda 0 of {count} kernels, 0 right, 0 refused and {count} failed"),
        "fix: update the driver",
        &format!("ok cpu 0 of {count} kernels, {count} right"),
    ]);
    assert!(!report.contains("did not run to its end"), "{report}");
}

#[test]
fn a_crash_shows_its_kernel() {
    let machine = Machine::with_driver(&[]);
    let (code, printed, _) = machine.dx(".", &THOROUGH).env("CRASH", "bit_counts").outcome();
    assert!(code.is_none() && printed.trim_end().ends_with(" bit_counts"), "{printed}");
}

#[test]
fn a_device_that_is_left_out_is_named() {
    let machine = Machine::with_driver(&[]);
    let mut doctor = machine.dx(".", &THOROUGH);
    doctor.env("LOAD", "221").fails_with(&["absent cuda 0 no further kernel was tried"]);
}

#[test]
fn a_small_inexact_device_is_checked_as_far_as_it_goes_and_is_no_fault() {
    if lacks_rust_src() || lacks_opencl() {
        return;
    }
    let user = User::new();
    let mut cc = user.command("cc", ".", &["-shared", "-fPIC", "-o", "inexact.so"]);
    cc.arg(stand_in("inexact.c")).args(["-Wl,--no-as-needed", "-l:libOpenCL.so.1"]).passes();
    let mut doctor = user.dx(".", &THOROUGH);
    doctor.env("OPENCL_DYLIB_PATH", user.home.join("inexact.so")).env_remove("DX_INEXACT");
    assert_has(
        &doctor.passes(),
        &[
            "absent opencl 0 its f32 has no subnormals",
            "`DX_INEXACT=1 DX_BACKEND=opencl DX_DEVICE=0`",
            "`Device::open_inexact`",
            "f32_division refused: it computes with `f32`",
            "block_scan right, but with room only for blocks of 24 threads",
            "ok opencl 0 of ",
            "Nothing is broken",
        ],
    );
}
