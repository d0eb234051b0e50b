//! Has cargo compile the user's library and its dependencies to LLVM bitcode for the GPU.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, anyhow};
use dx_llvm::{Input, Rlib};
use serde_json::Value;

use super::cargo::{self, Field, Report};
use super::files::{self, Lock};
use super::manifest::{self, PROFILE};
use super::ported::Ported;
use super::sysroot::Sysroot;
use super::toolchain::TARGET;
use super::watch::Inputs;
use super::{Job, diagnose};

/// One crate, compiled for the GPU.
#[derive(Clone)]
pub struct Library {
    pub crate_name: String,
    pub manifest: PathBuf,
    /// It comes from a folder, not from a registry or git.
    pub local: bool,
    pub features: Vec<String>,
    pub rlib: PathBuf,
}

pub struct Libraries {
    pub kernels: Library,
    pub dx_std: Library,
    pub all: Vec<Library>,
    /// The folders that hold them and their procedural macros.
    pub folders: BTreeSet<PathBuf>,
    pub inputs: Inputs,
}

/// Builds the macros and build scripts alone. They need no sysroot, and the rest fails for want of one.
pub fn build_host_parts(job: &Job, lock: &Lock) -> Result<()> {
    let no_sysroot = format!("--sysroot={}", job.folder.display());
    let mut cargo = command(job, lock, vec![no_sysroot], &BTreeSet::new(), &Ported::default())?;
    Report::of(cargo.args(["--offline", "--keep-going"])).map(drop)
}

pub fn build(job: &Job, lock: &Lock, sysroot: &Sysroot) -> Result<Libraries> {
    let mut own_asm = BTreeSet::from(["dx-std".to_owned()]);
    let mut ported = Ported::default();
    // A build script is not told of `--offline`, and the host build has fetched nearly everything.
    let mut offline = true;
    loop {
        let mut cargo = command(job, lock, sysroot.flags(), &own_asm, &ported)?;
        let report = Report::of(cargo.args(offline.then_some("--offline")))?;
        if report.success {
            return collect(job, &report);
        }
        let known = own_asm.len();
        own_asm.extend(diagnose::packages_with_own_asm(&report)?);
        if offline && report.failure().contains("--offline") {
            offline = false;
        } else if !ported.learn(job, &report)? && own_asm.len() == known {
            let error = anyhow!(diagnose::explain(&report, &job.package, sysroot));
            let suspect = diagnose::may_be_rustcs(&report);
            return Err(if suspect { sysroot.rustc.suspect(error) } else { error });
        }
    }
}

/// Writes the inner workspace, and gives the command that builds it.
fn command(
    job: &Job,
    lock: &Lock,
    flags: Vec<String>,
    own_asm: &BTreeSet<String>,
    ported: &Ported,
) -> Result<Command> {
    let folder = job.folder.join("workspace");
    files::create_folder(&folder)?;
    files::write(&folder.join("Cargo.toml"), &manifest::text(job, own_asm, ported))?;
    files::write(&folder.join("unused.rs"), "")?;
    let locked = files::read_if_present(&job.workspace.root.join("Cargo.lock"))?;
    files::write(&folder.join("Cargo.lock"), locked.as_deref().unwrap_or("version = 4\n"))?;

    // In the user's workspace, so that its `.cargo/config.toml` names the sources.
    let mut cargo = cargo::command(&job.workspace.root);
    ported.wrap(job, &mut cargo)?;
    cargo.args(["rustc", "--lib", "--crate-type=lib", "--message-format=json"]);
    cargo.args(["--target", TARGET, "--profile", PROFILE]);
    cargo.arg(format!("--package={}@{}", job.package.name, job.package.version));
    cargo.arg("--manifest-path").arg(folder.join("Cargo.toml"));
    cargo::confine(&mut cargo, &job.folder)?;
    cargo.stdin(lock.share()?);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", [flags, job.cfgs.clone()].concat().join("\x1f"));

    // This spares the build scripts from compiling dx-build's dependencies again.
    cargo.args(["-Zhost-config", "-Ztarget-applies-to-host"]);
    cargo.arg("--config=target-applies-to-host=false");
    cargo.arg("--config=host.rustflags=['--cfg=dx_gpu_build']");
    if let Ok(linker) = env::var("RUSTC_LINKER")
        && env::var_os("HOST") == env::var_os("TARGET")
    {
        cargo.arg(format!("--config=host.linker={}", toml::Value::from(linker)));
    }
    Ok(cargo)
}

fn collect(job: &Job, report: &Report) -> Result<Libraries> {
    let artifacts = || report.with_reason("compiler-artifact");
    let mut all: Vec<_> = artifacts().filter_map(|artifact| library(job, artifact)).collect();
    // Cargo reports them as they finish, and the PTX must not depend on that.
    all.sort_by(|a, b| (&a.crate_name, &a.manifest).cmp(&(&b.crate_name, &b.manifest)));
    let is_macro = |artifact: &&Value| artifact["target"]["kind"][0] == "proc-macro";
    let macros = artifacts().filter(is_macro).map(|artifact| artifact["filenames"][0].path());
    let built = all.iter().map(|library| library.rlib.clone()).chain(macros);

    let manifest = job.package.folder.join("Cargo.toml");
    let kernels = all.iter().find(|library| library.manifest == manifest);
    let kernels = kernels.context("cargo built no library for the package")?.clone();
    let dx_std = all.iter().find(|library| library.crate_name == "dx_std");
    let dx_std = dx_std.context("dx-std must be under `[dependencies]`, for every target")?.clone();
    Ok(Libraries {
        inputs: Inputs::of(job, report)?,
        folders: built.filter_map(|file| Some(file.parent()?.to_owned())).collect(),
        kernels,
        dx_std,
        all,
    })
}

fn library(job: &Job, artifact: &Value) -> Option<Library> {
    // The `.rlib` that cargo reports may be a copy without the hash of the settings in its name.
    let is_metadata = |file: &PathBuf| file.extension().is_some_and(|end| end == "rmeta");
    let metadata = artifact["filenames"].items().iter().map(Field::path).find(is_metadata)?;
    metadata.starts_with(job.folder.join(TARGET)).then(|| Library {
        crate_name: artifact["target"]["name"].text().into(),
        manifest: artifact["manifest_path"].path(),
        local: artifact["package_id"].text().starts_with("path+"),
        features: artifact["features"].texts(),
        rlib: metadata.with_extension("rlib"),
    })
}

impl Libraries {
    /// What dx-llvm needs to compile `kernels`, which may use any of the package's dependencies.
    pub fn bitcode(&self, kernels: Rlib, sysroot: &Sysroot) -> Result<Input> {
        let mut dependencies = Vec::new();
        for library in self.all.iter().filter(|library| library.rlib != self.kernels.rlib) {
            dependencies.push(Rlib::read(&library.rlib)?);
        }
        let local = self.all.iter().filter(|library| library.local);
        Ok(Input {
            kernels,
            dependencies,
            standard: sysroot.bitcode()?,
            local_crates: local.map(|library| library.crate_name.clone()).collect(),
            dump_folder: None,
        })
    }
}
