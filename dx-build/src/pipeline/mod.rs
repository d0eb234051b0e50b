//! From a package's source to checked PTX.

mod canary;
mod cargo;
pub mod checks;
mod diagnose;
mod embed;
mod features;
mod files;
mod layout;
mod library;
mod llvm;
mod manifest;
mod ported;
mod release;
mod remap;
pub mod script;
mod stamp;
mod std_source;
mod sysroot;
mod toolchain;
pub mod tools;
mod watch;
mod workspace;

use std::path::PathBuf;

use anyhow::Result;
use dx_llvm::{Llvm, Rlib};
use dx_ptx::Compiled;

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

/// A package's kernels, and what they were made from.
struct Built {
    compiled: Compiled,
    libraries: Libraries,
    warnings: Vec<String>,
}

impl Job {
    fn run(&self) -> Result<Built> {
        // Cargo's own lock on the inner target folder ends with cargo, but dx reads the libraries
        // after that.
        let lock = Lock::new(&self.folder)?;
        // Whatever goes wrong in the head start goes wrong again in the build, which reports it.
        let sysroot = Sysroot::get(|| drop(library::build_host_parts(self, &lock)))?;
        let llvm = llvm::load(&sysroot.rustc.0)?;
        let libraries = library::build(self, &lock, &sysroot)?;
        let built = self.compile(lock, &sysroot, &llvm, libraries);
        built.map_err(|error| sysroot.rustc.suspect_with(&llvm, error))
    }

    fn compile(
        &self,
        lock: Lock,
        sysroot: &Sysroot,
        llvm: &Llvm,
        libraries: Libraries,
    ) -> Result<Built> {
        if !sysroot.rustc.was_tried_with(llvm) {
            canary::check(self, &lock, sysroot, llvm, &libraries)?;
        }
        let mut input = libraries.bitcode(Rlib::read(&libraries.kernels.rlib)?, sysroot)?;
        drop(lock);

        let dumps = toolchain::path_variable("DX_DUMP_PASSES")?;
        input.dump_folder = dumps.map(|folder| folder.join(&libraries.kernels.crate_name));
        let output = llvm.compile(input)?;
        let compiled = match &output.ptx {
            Some(ptx) => dx_ptx::compile(ptx, &output.facts)?,
            None => Compiled::default(),
        };
        Ok(Built { compiled, libraries, warnings: output.warnings })
    }
}
