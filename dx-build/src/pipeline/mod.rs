//! From a package's source to checked PTX.

mod cargo;
pub mod checks;
mod diagnose;
mod embed;
mod features;
mod files;
mod ir;
mod library;
mod link;
mod manifest;
mod pending;
pub mod script;
mod sysroot;
mod toolchain;
pub mod tools;
mod watch;
mod workspace;

use std::path::PathBuf;

use crate::pipeline::pending::Compiled;
use anyhow::Result;

use checks::Checks;
use library::Libraries;
use sysroot::Sysroot;
use workspace::{Package, Workspace};

/// One package to compile, and what the GPU build takes over from the host's.
struct Job {
    package: Package,
    features: Vec<String>,
    workspace: Workspace,
    checks: Checks,
    /// The `--cfg` flags of the host build.
    cfgs: Vec<String>,
    /// The inner target folder, which all kernel packages share.
    folder: PathBuf,
}

impl Job {
    fn run(&self) -> Result<(Compiled, Libraries)> {
        let sysroot = Sysroot::get()?;
        // Cargo's own lock ends with cargo, but the link reads the libraries after that.
        let turn = files::lock(&self.folder)?;
        let libraries = library::build(self, &sysroot)?;
        let (ptx, ir) = link::link(self, &sysroot, &libraries)?;
        drop(turn);

        let facts = ir::facts(&ir, &libraries.kernels.crate_name);
        Ok((crate::pipeline::pending::compile(&ptx, &facts)?, libraries))
    }
}
