//! What is said of linking with CUDA when rustc's host is Windows, where the stand-in is no use.

use std::process::Command;

use crate::machine::Machine;
use crate::user::*;

const NEEDS_TOOLKIT: &str = "on Windows the feature `cuda` needs the CUDA toolkit";
const LINK: [&str; 2] = ["setup", "--link-cuda"];

fn dx(machine: &Machine, folder: &str, words: &[&str]) -> Command {
    let mut dx = machine.dx(folder, words);
    dx.env("HOST_LINE", "host: x86_64-pc-windows-msvc");
    dx
}

#[test]
fn doctor_looks_where_cust_does() {
    let machine = Machine::with_driver(&["rustc", "rustup"]);
    let (user, doctor) = (&machine.user, || dx(&machine, "own", &["doctor"]));
    user.cargo(".", &["new", "own"]).passes();
    machine.dx("own", &["setup", "--link-cuda"]).passes();
    let missing = ["FAILED cuda link", NEEDS_TOOLKIT, "fix: install it, and set CUDA_PATH"];
    let report = doctor().fails_with(&missing);
    assert!(!report.contains("libcuda.so") && !report.contains("/etc/OpenCL"), "{report}");
    assert_has(&dx(&machine, ".", &["doctor"]).passes(), &["absent cuda link", NEEDS_TOOLKIT]);

    for file in ["whole/include/cuda.h", "whole/lib/x64/cuda.lib", "headers/include/cuda.h"] {
        user.write(file, "");
    }
    let (whole, headers) = (user.home.join("whole"), user.home.join("headers"));
    let found = format!("ok cuda link {}/lib/x64/cuda.lib", whole.display());
    for variable in ["CUDA_PATH", "CUDA_ROOT", "CUDA_TOOLKIT_ROOT_DIR"] {
        assert_has(&doctor().env("CUDA_PATH", "/absent").env(variable, &whole).passes(), &[&found]);
    }
    doctor().env("CUDA_LIBRARY_PATH", &whole).fails_with(&missing);
    doctor().env("CUDA_PATH", &headers).env("CUDA_ROOT", &whole).fails_with(&missing);
    user.write("own/.cargo/config.toml", &format!("[env]\nCUDA_PATH = {whole:?}"));
    assert_has(&doctor().passes(), &[&found]);
}

#[test]
fn no_command_claims_that_the_stand_in_serves() {
    let machine = Machine::with(&["rustc", "rustup"]);
    let user = &machine.user;
    user.cargo(".", &["new", "older"]).passes();
    let commands = [(".", &["new", "fresh"][..]), ("older", &["init"]), ("older", &LINK)];
    for (folder, words) in commands {
        let (code, printed, log) = dx(&machine, folder, words).outcome();
        assert!(code == Some(0) && !printed.contains("`cuda` builds"), "{printed}{log}");
        assert_has(&log, &[NEEDS_TOOLKIT]);
    }
    // The package must still build for those who have it on Linux.
    assert!(user.has("fresh/.cargo/cuda/lib64/libcuda.so"));

    user.write("toolkit/include/cuda.h", "");
    user.write("toolkit/lib/x64/cuda.lib", "");
    let mut setup = dx(&machine, "older", &LINK);
    let (_, printed, log) = setup.env("CUDA_PATH", user.home.join("toolkit")).outcome();
    assert_has(&printed, &["on Linux", "toolkit/lib/x64/cuda.lib"]);
    assert!(!log.contains(NEEDS_TOOLKIT), "{log}");
}
