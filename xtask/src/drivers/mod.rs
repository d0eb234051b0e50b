//! `cargo xtask drivers`: dx on other vendors' OpenCL drivers and compilers.

mod compilers;
mod kernels;
mod packages;
mod suite;

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use cargo_metadata::Message;
use xshell::Cmd;

use crate::setup;
use crate::workspace::Workspace;
pub use packages::Packages;
use suite::Driver;

/// How much of the suite, and of the kernels, a run takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Sample,
    Whole,
}

const AMD_COMPILERS: &str = "amd-compilers";
const INTEL_COMPILER: &str = "intel-compiler";

/// The name of each part that can be run: the drivers, and then the compilers.
fn all_parts() -> Vec<&'static str> {
    Driver::ALL.map(Driver::name).into_iter().chain([AMD_COMPILERS, INTEL_COMPILER]).collect()
}

pub fn run(workspace: &Workspace, arguments: &[OsString]) -> Result<()> {
    let (mut extent, mut parts) = (Extent::Whole, Vec::new());
    let known = all_parts();
    for argument in arguments {
        match known.iter().find(|&name| argument == *name) {
            Some(name) => parts.push(*name),
            None if argument == "--quick" => extent = Extent::Sample,
            None => bail!("`drivers` takes --quick, and any of {known:?}"),
        }
    }
    setup::rust_src(workspace)?;
    setup::opencl(&workspace.shell)?;
    let packages = ["dx-conformance", "dx-examples", "dx-bench"];
    let features = packages.map(|package| format!("{package}/opencl")).join(",");
    let selection = packages.map(|package| format!("--package={package}"));
    let build = workspace.cargo("build").args(selection).args(["--features", &features]);
    check(
        workspace,
        &Packages::install(&workspace.shell)?,
        build,
        extent,
        if parts.is_empty() { &known } else { &parts },
    )
}

/// Runs a sample of each part, with what `build` makes. Intel's compiler takes a minute even for a
/// sample, so it runs only if `is_long`.
pub fn sample(
    workspace: &Workspace,
    packages: &Packages,
    build: Cmd<'_>,
    is_long: bool,
) -> Result<()> {
    let mut parts = all_parts();
    parts.retain(|&part| is_long || part != INTEL_COMPILER);
    check(workspace, packages, build, Extent::Sample, &parts)
}

fn check(
    workspace: &Workspace,
    packages: &Packages,
    build: Cmd<'_>,
    extent: Extent,
    parts: &[&str],
) -> Result<()> {
    let output = Command::from(build.arg("--message-format=json-render-diagnostics"))
        .stderr(std::process::Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "the build has failed");
    let messages = Message::parse_stream(&output.stdout[..]).collect::<Result<Vec<_>, _>>()?;

    // One failure must not hide what the other drivers do.
    let mut failures = Vec::new();
    for driver in Driver::ALL.into_iter().filter(|driver| parts.contains(&driver.name())) {
        if let Err(error) = suite::run(workspace, packages, driver, extent) {
            failures.push(format!("{}: {error:#}", driver.name()));
        }
    }
    for (part, gpus) in [(AMD_COMPILERS, compilers::AMD), (INTEL_COMPILER, compilers::INTEL)] {
        if parts.contains(&part) {
            let kernels = kernels::built(&messages)?;
            if let Err(error) = compilers::run(workspace, packages, &kernels, gpus, extent) {
                failures.push(format!("{part}: {error:#}"));
            }
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}
