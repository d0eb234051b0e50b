//! `cargo dx doctor` and `cargo dx devices`, on this machine and on made-up ones.

use std::path::Path;
use std::process::Command;
use std::{fs, os};

use dx_runtime::Device;
use serde_json::{Value, json};

use crate::user::*;

/// A machine with no drivers, and no programs but those of `stand-ins` that it is given.
pub struct Machine {
    pub user: User,
}

impl Machine {
    pub fn with(programs: &[&str]) -> Self {
        let user = User::new();
        for library in ["libOpenCL.so", "libOpenCL.so.1", "libcuda.so.1"] {
            user.write(&format!("lib/{library}"), "");
        }
        fs::create_dir(user.home.join("bin")).unwrap();
        for name in programs {
            os::unix::fs::symlink(stand_in(name), user.home.join("bin").join(name)).unwrap();
        }
        Self { user }
    }

    pub fn with_driver(programs: &[&str]) -> Self {
        let machine = Self::with(programs);
        let mut cc = machine.user.command("cc", "lib", &["-shared", "-fPIC", "-o", "libcuda.so.1"]);
        cc.arg(stand_in("driver.c")).passes();
        machine
    }

    pub fn dx(&self, folder: &str, words: &[&str]) -> Command {
        let (mut dx, home) = (self.user.command(PROGRAM, folder, words), &self.user.home);
        let cargo = Path::new(env!("CARGO"));
        dx.env_clear().env("MACHINE", home).env("HOME", home).env("PATH", home.join("bin"));
        dx.env("CARGO", cargo).env("REAL_RUSTC", cargo.with_file_name("rustc"));
        dx.env("LD_LIBRARY_PATH", home.join("lib"));
        // The stand-in for rustc has a sysroot of its own, with no LLVM.
        dx.env("DX_LLVM", dx_build::__private::llvm().unwrap().1);
        dx
    }
}

pub fn stand_in(name: &str) -> std::path::PathBuf {
    repository().join("cargo-dx/tests/cli/stand-ins").join(name)
}

fn devices(dx: &mut Command) -> Value {
    serde_json::from_str(&dx.passes()).unwrap()
}

#[test]
fn every_real_device_is_listed_and_runs_a_kernel() {
    if lacks_rust_src() || lacks_opencl() {
        return;
    }
    let user = User::new();
    let (report, table) = (user.dx(".", &["doctor"]).passes(), user.dx(".", &["devices"]).passes());
    assert_has(&report, &["ok rustc", "ok rust-src", "ok cache", "ok opencl driver OpenCL"]);
    for device in Device::all().unwrap() {
        let row = format!("{} {} {}", device.backend(), device.index(), device.name());
        assert_has(&report, &[&format!("ok {row} ran a kernel")]);
        assert_has(&table, &[&row]);
    }
}

#[test]
fn a_machine_with_nothing_gets_every_fix() {
    let machine = Machine::with(&[]);
    machine.dx(".", &["doctor"]).fails_with(&[
        "FAILED rustc",
        "fix: install Rust 1.",
        "`cargo dx setup`",
        "cuda driver the NVIDIA driver does not load",
        "fix: install it, and check `nvidia-smi`",
        "absent opencl driver the OpenCL loader",
        "`apt install ocl-icd-libopencl1`",
        "ok cpu 0",
    ]);
    let listing = devices(&mut machine.dx(".", &["devices", "--json"]));
    let backends = |list: &str| {
        Vec::from_iter(listing[list].as_array().unwrap().iter().map(|it| &it["backend"]))
    };
    assert_eq!(backends("devices"), ["cpu"]);
    assert_eq!(backends("missing"), ["cuda", "opencl"]);
    assert_has(
        &machine.dx(".", &["devices"]).passes(),
        &["No cuda device: ", "No opencl device: "],
    );
}

#[test]
fn faults_of_the_toolchain_are_named() {
    let machine = Machine::with(&["rustc"]);
    let doctor = || machine.dx(".", &["doctor"]);
    doctor().fails_with(&["ok rustc", "FAILED rust-src", "fix: run `cargo dx setup`"]);
    doctor().env("RELEASE", "release: 1.80.1").fails_with(&["1.80.1", "`rustup update"]);
    doctor().env("RELEASE", "release: 1.999.0").fails_with(&["ok rustc 1.999.0, untried"]);
    doctor().env("DX_RUST_SRC", "/").fails_with(&["DX_RUST_SRC is /", "unset DX_RUST_SRC"]);
    let under_a_file = machine.user.home.join("lib/libOpenCL.so/cache");
    doctor().env("DX_CACHE_DIR", under_a_file).fails_with(&["FAILED cache", "set DX_CACHE_DIR"]);
}

#[test]
fn cuda_devices_are_listed_without_rust() {
    let machine = Machine::with_driver(&[]);
    let listing = devices(machine.dx(".", &["devices", "--json"]).env("TWO", "1"));
    let first = json!({
        "backend": "cuda", "index": 0, "name": "Card 100", "gpu": true,
        "vendor": "NVIDIA Corporation", "driver_version": "12.4", "opencl_version": null,
        "compute_capability": "8.9", "compute_units": 128, "memory_bytes": 24u64 << 30,
        "f64": true, "atomics64": true, "rounds_exactly": true, "problem": null,
    });
    assert_eq!(listing["devices"][0], first);
    assert_has(listing["devices"][1]["problem"].as_str().unwrap(), &["compute capability 7.0"]);
    let rows = ["cuda 0 Card 100 128 compute units, 24.0 GiB", "Cannot use cuda 1 (Card 101): "];
    assert_has(&machine.dx(".", &["devices"]).env("TWO", "1").passes(), &rows);
}

#[test]
fn each_fault_of_the_nvidia_driver_has_its_fix() {
    let machine = Machine::with_driver(&[]);
    for (variable, value, finding, fix) in [
        ("WRONG", "0", "ok cuda 0 Card 100 ran a kernel", "/etc/OpenCL/vendors/nvidia.icd"),
        (
            "WRONG",
            "1",
            "FAILED cuda 0 Card 100: a kernel gave 1 for 0 squared",
            "update the driver",
        ),
        ("TWO", "1", "FAILED cuda 1 Card 101", "fix: use the opencl backend"),
        ("LOAD", "221", "FAILED cuda 0", "fix: install libnvidia-ptxjitcompiler"),
        ("INIT", "803", "FAILED cuda driver libcuda does not match", "fix: reboot"),
        ("VERSION", "10020", "FAILED cuda driver the NVIDIA driver is too old", "release 520"),
    ] {
        machine.dx(".", &["doctor"]).env(variable, value).fails_with(&[finding, fix]);
    }
}

#[test]
fn doctor_names_an_llvm_that_does_not_load() {
    let machine = Machine::with_driver(&["rustc", "rustup"]);
    let mut doctor = machine.dx(".", &["doctor"]);
    doctor.env("DX_LLVM", "/absent.so").fails_with(&["FAILED llvm", "/absent.so", "set DX_LLVM"]);
}

#[test]
fn doctor_says_how_to_link_cuda_and_that_fixes_it() {
    let machine = Machine::with_driver(&["rustc", "rustup"]);
    machine.user.cargo(".", &["new", "older"]).passes();
    if !has_toolkit() {
        let fix = ["FAILED cuda link", "fix: run `cargo dx setup --link-cuda`"];
        machine.dx("older/src", &["doctor"]).fails_with(&fix);
        let mut overridden = machine.dx("older", &["doctor"]);
        overridden.env("CUDA_LIBRARY_PATH", "/absent").fails_with(&["unset CUDA_LIBRARY_PATH"]);
    }
    machine.dx("older/src", &["setup", "--link-cuda"]).passes();
    let library = machine.user.home.join("older/.cargo/cuda/lib64/libcuda.so");
    let found = format!("ok cuda link {}", library.display());
    assert_has(&machine.dx("older/src", &["doctor"]).passes(), &[&found, "Nothing is broken"]);
}
