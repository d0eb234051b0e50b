//! `cargo xtask demo` and `cargo xtask bench`.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::workspace::Workspace;
use crate::{cuda, setup};

/// Runs a package's program, with every backend that this machine has.
pub fn run(workspace: &Workspace, package: &str, name: &str, arguments: &[OsString]) -> Result<()> {
    setup::run(workspace)?;
    let features = cuda::backend_features(&workspace.shell);
    let program = ["--package", package, "--bin", name, "--features", features];
    let run = workspace.cargo("run").arg("--release").args(program).arg("--").args(arguments);
    // Unlike xshell, `Command` passes standard input on to the program.
    ensure!(Command::from(run).status()?.success(), "{name} failed");
    Ok(())
}
