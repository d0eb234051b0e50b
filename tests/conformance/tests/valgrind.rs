//! The CPU backend's unsafe code under Valgrind's memcheck.

use std::process::Command;

/// Cases that are quick under Valgrind. Between them they use every kind of memory and of
/// synchronisation.
const FILTERS: [&str; 12] = [
    "authoring::parameters::",
    "authoring::split::",
    "block::barriers::",
    "block::shared::",
    "panics::barriers::",
    "runtime::callbacks::",
    "runtime::calls::",
    "runtime::interop::",
    "runtime::pinned::",
    "runtime::pool::",
    "runtime::replay::",
    "runtime::transfers::",
];

#[test]
fn memcheck_finds_nothing() {
    if Command::new("valgrind").arg("--version").output().is_err() {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs valgrind");
        return eprintln!("skipped: valgrind is not installed");
    }
    let output = Command::new("valgrind")
        .args(["--quiet", "--error-exitcode=99", "--fair-sched=yes"])
        .args([
            "--leak-check=full",
            "--show-leak-kinds=definite",
            "--errors-for-leak-kinds=definite",
        ])
        .args([env!("CARGO_BIN_EXE_dx-conformance"), "--backend=cpu"])
        .args(FILTERS)
        .output()
        .unwrap();
    let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert!(output.status.success() && text.ends_with(" passed, 0 failed\n"), "{text}");
}
