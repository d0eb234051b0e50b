//! From a package's source to checked PTX.

mod canary;
mod cargo;
pub mod checks;
mod diagnose;
mod embed;
mod features;
mod files;
mod ir;
mod layout;
mod library;
mod lines;
mod link;
mod manifest;
mod ported;
mod release;
mod remap;
pub mod script;
mod stamp;
mod sysroot;
mod toolchain;
pub mod tools;
mod watch;
mod workspace;

use std::path::{Path, PathBuf};

use anyhow::Result;
use dx_ptx::{Compiled, Facts};

use checks::Checks;
use files::Lock;
use library::Libraries;
use remap::Remap;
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
    remap: Remap,
    /// The inner target folder, which all kernel packages share.
    folder: PathBuf,
}

/// Sole use of the inner target folder. Cargo's own lock ends with cargo, but the link reads the
/// libraries after that.
struct Turn<'a> {
    folder: &'a Path,
    lock: Lock,
}

impl Job {
    /// The strings are warnings.
    fn run(&self) -> Result<(Compiled, Libraries, Vec<String>)> {
        let turn = Turn { folder: &self.folder, lock: Lock::new(&self.folder)? };
        // Whatever goes wrong in the head start goes wrong again in the build, which reports it.
        let sysroot = Sysroot::get(|| drop(library::build_host_parts(self, &turn)))?;
        let libraries = library::build(self, &turn, &sysroot)?;
        let built = kernels(turn, &sysroot, &libraries);
        let (compiled, warnings) = built.map_err(|error| sysroot.rustc.suspect(error))?;
        Ok((compiled, libraries, warnings))
    }
}

fn kernels(
    turn: Turn,
    sysroot: &Sysroot,
    libraries: &Libraries,
) -> Result<(Compiled, Vec<String>)> {
    if !sysroot.rustc.was_tried() {
        canary::check(&turn, sysroot, libraries)?;
    }
    let own = &libraries.kernels;
    let folder = turn.folder.join("raw").join(own.unit());
    let (ptx, ir) = link::link(&folder, &own.rlib, &turn, sysroot, libraries)?;
    drop(turn);
    Ok((lower(&ptx, &ir::facts(&ir, &own.crate_name))?, ir::std_methods(&ir)))
}

fn lower(ptx: &str, facts: &Facts) -> Result<Compiled> {
    // A pass finds these shifts by their own places.
    let shifts = Vec::from_iter(facts.guarded_shifts.iter().flat_map(|it| it.positions.clone()));
    Ok(dx_ptx::compile(&lines::at_callers(ptx, &shifts), facts)?)
}
