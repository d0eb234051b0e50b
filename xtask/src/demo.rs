//! `cargo xtask demo`.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::workspace::Workspace;
use crate::{cuda, setup};

/// The arguments are the `hologram` program's.
pub fn run(workspace: &Workspace, arguments: &[OsString]) -> Result<()> {
    setup::run(workspace)?;
    let features = match cuda::driver(&workspace.shell) {
        Some(driver) => cuda::link_with(workspace, &driver).map(|()| "opencl,cuda")?,
        None => "opencl",
    };
    let hologram = ["--package", "dx-examples", "--bin", "hologram", "--features", features];
    let run = workspace.cargo("run").arg("--release").args(hologram).arg("--").args(arguments);
    // Unlike xshell, this leaves the program its standard input.
    ensure!(Command::from(run).status()?.success(), "the demo failed");
    Ok(())
}
