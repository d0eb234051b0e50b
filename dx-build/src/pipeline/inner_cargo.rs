//! Has cargo compile the user's library and its dependencies to LLVM bitcode for the GPU.

use std::collections::BTreeSet;
use std::env;
use std::process::Command;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;

use super::Job;
use super::cargo::{self, PackageId, Report};
use super::diagnose::{self, DoesNotCompile};
use super::features::Extra;
use super::files::{self, Lock};
use super::library::{self, Libraries, Library};
use super::manifest::{self, PROFILE};
use super::ported::Ported;
use super::sysroot::Sysroot;
use super::toolchain::TARGET;
use super::watch::Inputs;

/// What cargo is to build.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// The package's library, which needs every one of its dependencies.
    Library,
    /// Whatever another target of the package may use. Some of it may fail to compile, which
    /// matters only if that target names it.
    ForTarget {
        /// The package, as `cargo metadata` describes it.
        package: &'a Value,
        dev_dependencies: bool,
    },
}

/// What earlier attempts at a build have shown that it needs.
#[derive(Default)]
struct Adjustments {
    /// The packages that turn inline PTX on themselves.
    own_asm: BTreeSet<String>,
    ported: Ported,
    /// The features that the host build has, and that the GPU build would lack.
    features: Extra,
    /// The features without which a crate refuses an unknown platform.
    platform_features: Extra,
}

impl Adjustments {
    /// Adapts to the errors in `report`, and returns whether the build is worth another try.
    fn learn(&mut self, job: &Job, report: &Report) -> Result<bool> {
        let known = self.own_asm.len();
        self.own_asm.extend(diagnose::packages_with_own_asm(report)?);

        // getrandom 0.2, which rand 0.8 uses, has a feature where later versions have a `cfg`.
        let mut wanted = Extra::default();
        for error in diagnose::errors(report) {
            let id = PackageId::of(error);
            if id.name == "getrandom" && id.version.starts_with("0.2.") {
                wanted.add(error, "custom".into());
            }
        }
        let has_new_features = self.platform_features.merge(wanted);
        Ok(self.ported.learn(job, report)? || has_new_features || self.own_asm.len() != known)
    }
}

/// Builds only the procedural macros and build scripts, which can start before the GPU's sysroot
/// exists. Cargo is given an empty sysroot, so every other crate fails at once.
pub fn build_host_parts(job: &Job, goal: Goal<'_>, lock: &Lock) -> Result<()> {
    let no_sysroot = vec![format!("--sysroot={}", job.folder.display())];
    let mut cargo = command(job, goal, lock, no_sysroot, &Adjustments::default())?;
    Report::of(cargo.arg("--offline")).map(drop)
}

/// Builds `goal`, with the host build's features if the job knows them.
pub fn build(job: &Job, goal: Goal<'_>, lock: &Lock, sysroot: &Sysroot) -> Result<Libraries> {
    let own_asm = BTreeSet::from(["dx-std".to_owned()]);
    let mut adjustments = Adjustments { own_asm, ..Adjustments::default() };
    let report = attempt(job, goal, lock, sysroot, &mut adjustments)?;
    let is_dx_std = |artifact: &Value| artifact["target"]["name"] == "dx_std";
    let has_dx_std = report.with_reason("compiler-artifact").any(is_dx_std);
    // A target may never name the crates that failed.
    let may_suffice = has_dx_std && matches!(goal, Goal::ForTarget { .. });
    if !report.success && !may_suffice {
        let why = diagnose::explain_library(job, &report);
        if diagnose::may_be_caused_by_rustc(&report) {
            return Err(sysroot.rustc.suspect(anyhow!(why)));
        }
        return Err(DoesNotCompile::new(why, Inputs::of(job, &report)?).into());
    }
    let mut libraries = library::collect(job, report)?;

    // A feature may bring in another crate, whose features then differ in turn.
    while let Some(host) = &job.host_crates
        && adjustments.features.merge(host.missing_in(job, &libraries.artifacts())?)
    {
        let report = attempt(job, goal, lock, sysroot, &mut adjustments)?;
        let is_kept = |old: &Library| {
            let is_old = |it: &Value| {
                PackageId::of(it) == old.package_id && it["target"] == old.artifact["target"]
            };
            report.with_reason("compiler-artifact").any(is_old)
        };
        if !libraries.all.iter().all(is_kept) {
            let errors = diagnose::rendered(&report).unwrap_or_else(|| report.failure());
            bail!("{}\n{errors}", adjustments.features.advice());
        }
        libraries = library::collect(job, report)?;
    }
    Ok(Libraries { extra_features: adjustments.features, ..libraries })
}

/// Runs cargo until it succeeds, or fails in a way that no adjustment fixes.
fn attempt(
    job: &Job,
    goal: Goal<'_>,
    lock: &Lock,
    sysroot: &Sysroot,
    adjustments: &mut Adjustments,
) -> Result<Report> {
    // A build script is not told of `--offline`, and the host build has fetched nearly everything.
    let mut offline = true;
    loop {
        let mut cargo = command(job, goal, lock, sysroot.flags(), adjustments)?;
        let report = Report::of(cargo.args(offline.then_some("--offline")))?;
        if report.success {
            return Ok(report);
        }
        if offline && report.failure().contains("--offline") {
            offline = false;
        } else if !adjustments.learn(job, &report)? {
            return Ok(report);
        }
    }
}

/// Writes the inner workspace, and gives the command that builds it.
fn command(
    job: &Job,
    goal: Goal<'_>,
    lock: &Lock,
    flags: Vec<String>,
    adjustments: &Adjustments,
) -> Result<Command> {
    let Adjustments { own_asm, ported, features, platform_features } = adjustments;
    let mut features = features.clone();
    features.merge(platform_features.clone());
    let folder = job.folder.join("workspace");
    files::create_folder(&folder.join("host-features"))?;
    files::write(&folder.join("host-features/Cargo.toml"), &features.manifest().to_string())?;
    files::write(&folder.join("Cargo.toml"), &manifest::text(job, goal, own_asm, ported))?;
    files::write(&folder.join("unused.rs"), "")?;
    let locked = files::read_if_present(&job.workspace.root.join("Cargo.lock"))?;
    files::write(&folder.join("Cargo.lock"), locked.as_deref().unwrap_or("version = 4\n"))?;

    // Cargo runs in the user's workspace, whose `.cargo/config.toml` may name the sources.
    let mut cargo = cargo::command(&job.workspace.root);
    ported.wrap(job, &mut cargo)?;
    match goal {
        Goal::Library => {
            cargo.args(["rustc", "--lib", "--crate-type=lib"]);
            cargo.arg(format!("--package={}@{}", job.package.name, job.package.version));
        }
        Goal::ForTarget { dev_dependencies, .. } => {
            cargo.args(["build", if dev_dependencies { "--examples" } else { "--lib" }]);
            cargo
                .arg("--no-default-features")
                .arg(format!("--features={}", job.features.join(",")));
        }
    }
    cargo.args(["--keep-going", "--message-format=json", "--target", TARGET, "--profile", PROFILE]);
    cargo.arg("--manifest-path").arg(folder.join("Cargo.toml"));
    cargo::confine(&mut cargo, &job.folder)?;
    cargo.stdin(lock.share()?);
    // Cargo builds every crate type that a dependency declares. dx has no use for a `cdylib`, so
    // the linker is the program `true`, which does nothing.
    let no_linker = vec!["-Clinker=true".to_owned()];
    cargo.env("CARGO_ENCODED_RUSTFLAGS", [flags, job.cfg_flags(), no_linker].concat().join("\x1f"));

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
