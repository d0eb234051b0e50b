//! From a package's source to checked PTX.

mod blame;
mod canary;
mod cargo;
pub mod checks;
mod dependencies;
mod diagnose;
mod embed;
mod features;
mod files;
mod generics;
mod helper;
mod inner_cargo;
mod layout;
mod library;
mod llvm;
mod manifest;
mod ported;
mod release;
mod remap;
pub mod script;
mod settings;
mod sources;
mod stamp;
mod std_source;
mod sysroot;
mod table;
mod target;
mod toolchain;
pub mod tools;
mod watch;
mod workspace;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use dx_llvm::{Input, Llvm, Rlib};
use dx_ptx::Compiled;

use checks::Checks;
use features::HostCrates;
use files::Lock;
use inner_cargo::Goal;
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
    /// The crates that the host's rustc was given. Only [the helper](helper) knows them.
    host_crates: Option<HostCrates>,
    /// The inner target folder, which all kernel packages share.
    folder: PathBuf,
}

/// A crate's kernels.
struct Built {
    compiled: Compiled,
    warnings: Vec<String>,
}

/// What cargo has built for a job, and the tools that compile it further.
struct Session<'a> {
    job: &'a Job,
    /// Cargo's own lock on the inner target folder ends with cargo, but dx reads the libraries
    /// after that.
    lock: Lock,
    sysroot: Sysroot,
    llvm: Llvm,
    libraries: Libraries,
}

impl Job {
    /// Gets the sysroot and LLVM, and has cargo build `goal`.
    fn start(&self, goal: Goal<'_>) -> Result<Session<'_>> {
        let lock = Lock::new(&self.folder)?;
        // An error in `build_host_parts` happens again in `build`, which reports it.
        let sysroot = Sysroot::get(|| drop(inner_cargo::build_host_parts(self, goal, &lock)))?;
        let llvm = llvm::load(&sysroot.rustc.version)?;
        let libraries = inner_cargo::build(self, goal, &lock, &sysroot)?;
        if !sysroot.rustc.was_tried_with(&llvm) {
            let checked = canary::check(self, &lock, &sysroot, &llvm, &libraries);
            checked.map_err(|error| sysroot.rustc.suspect_with(&llvm, error))?;
        }
        Ok(Session { job: self, lock, sysroot, llvm, libraries })
    }

    /// The `--cfg` flags of every crate.
    fn cfg_flags(&self) -> Vec<String> {
        // getrandom, and so rand, compiles for an unknown platform only if told that it has no
        // source of entropy. A kernel could not call one anyway.
        let others = self.cfgs.iter().filter(|flag| !flag.contains("getrandom_backend"));
        others.cloned().chain(["--cfg=getrandom_backend=\"unsupported\"".to_owned()]).collect()
    }
}

impl Session<'_> {
    /// Compiles the package's library, after [`Goal::Library`].
    fn compile_library(self) -> Result<(Built, Libraries)> {
        let own = self.libraries.own(self.job).context("cargo built no library for the package")?;
        let input = self.libraries.bitcode(Rlib::read(&own.file)?, Some(own), &self.sysroot)?;
        let name = own.crate_name.clone();
        self.compile(input, &name)
    }

    /// Runs dx-llvm and dx-ptx. `input` is all in memory, so other builds may take the lock.
    fn compile(self, mut input: Input, crate_name: &str) -> Result<(Built, Libraries)> {
        let Self { lock, sysroot, llvm, libraries, .. } = self;
        drop(lock);
        let dumps = toolchain::path_variable("DX_DUMP_PASSES")?;
        input.dump_folder = dumps.map(|folder| folder.join(crate_name));
        let compile = || {
            let output = llvm.compile(input)?;
            let compiled = match &output.ptx {
                Some(ptx) => dx_ptx::compile(ptx, &output.facts)?,
                None => Compiled::default(),
            };
            Ok(Built { compiled, warnings: output.warnings })
        };
        let built = compile().map_err(|error| sysroot.rustc.suspect_with(&llvm, error));
        let extra = &libraries.extra_features;
        let built = match built {
            Err(error) if !extra.is_empty() => {
                bail!("{error:#}\nnote: the host build turns on {extra}")
            }
            built => built?,
        };
        Ok((built, libraries))
    }
}
