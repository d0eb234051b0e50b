//! Check mode finds each deliberate bug, and reports nothing else.

// The closures give this test a GPU build, which lacks the host code that `bugs` and `examples`
// import.
#[cfg(not(target_arch = "nvptx64"))]
mod bugs;
mod clean;
mod closures;
#[cfg(not(target_arch = "nvptx64"))]
mod examples;
mod programs;
mod random;
mod reports;

use dx_runtime::prelude::*;

fn queue() -> Queue {
    Device::open(Backend::Cpu, 0).and_then(|device| device.queue()).unwrap()
}

/// `file:line:column` of the first `code` in a function of this package.
fn location_of(module: &str, function: &str, code: &str) -> String {
    let path = format!("{}/src/{module}.rs", env!("CARGO_MANIFEST_DIR"));
    let source = std::fs::read_to_string(path).unwrap();
    let start = source.find(&format!("fn {function}(")).expect(function);
    let before = &source[..start + source[start..].find(code).expect(code)];
    let column = before.len() - before.rfind('\n').unwrap();
    format!("tests/check-mode/src/{module}.rs:{}:{column}", before.matches('\n').count() + 1)
}
