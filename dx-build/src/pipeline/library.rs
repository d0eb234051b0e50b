//! Has cargo compile the user's library and its dependencies to LLVM bitcode for the GPU.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail};
use dx_llvm::{Input, Rlib};
use serde_json::Value;

use super::cargo::{self, Field, PackageId, Report};
use super::diagnose::DoesNotCompile;
use super::features::Extra;
use super::files::{self, Lock};
use super::manifest::{self, PROFILE};
use super::ported::Ported;
use super::sysroot::Sysroot;
use super::toolchain::TARGET;
use super::watch::Inputs;
use super::{Job, diagnose};

/// What cargo is to build.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// The package's library, which needs every one of its dependencies.
    Library,
    /// Whatever another target of the package may use. Some of it may fail to compile, which matters
    /// only if that target names it.
    ForTarget {
        /// The package, as `cargo metadata` describes it.
        package: &'a Value,
        dev_dependencies: bool,
    },
}

/// One crate, compiled for the GPU, or a procedural macro.
#[derive(Clone)]
pub struct Library {
    pub crate_name: String,
    pub package_id: PackageId,
    pub manifest: PathBuf,
    pub root: PathBuf,
    /// Cargo's `compiler-artifact` message.
    pub artifact: Value,
    /// The `.rlib`, or a macro's shared library.
    pub file: PathBuf,
    /// Whether its build script calls dx-build, as that of any crate with kernels does.
    pub uses_dx_build: bool,
}

pub struct Libraries {
    /// Those for the GPU, the package's own among them.
    pub all: Vec<Library>,
    pub macros: Vec<Library>,
    pub inputs: Inputs,
    /// The features that they have only because the host build does.
    pub extra_features: Extra,
    /// What cargo said, which for [`Goal::ForTarget`] may hold errors.
    pub report: Report,
}

/// What earlier attempts at a build have shown that it needs.
#[derive(Default)]
struct Adjustments {
    /// The packages that turn inline PTX on themselves.
    own_asm: BTreeSet<String>,
    ported: Ported,
    /// Those of the host build.
    features: Extra,
    /// Those without which a crate refuses an unknown platform.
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

/// Builds the macros and build scripts alone. They need no sysroot, and the rest fails for want of one.
pub fn build_host_parts(job: &Job, goal: Goal<'_>, lock: &Lock) -> Result<()> {
    let no_sysroot = vec![format!("--sysroot={}", job.folder.display())];
    let mut cargo = command(job, goal, lock, no_sysroot, &Adjustments::default())?;
    Report::of(cargo.arg("--offline")).map(drop)
}

pub fn build(job: &Job, goal: Goal<'_>, lock: &Lock, sysroot: &Sysroot) -> Result<Libraries> {
    let own_asm = BTreeSet::from(["dx-std".to_owned()]);
    let mut adjustments = Adjustments { own_asm, ..Adjustments::default() };
    let report = attempt(job, goal, lock, sysroot, &mut adjustments)?;
    let is_dx_std = |artifact: &Value| artifact["target"]["name"] == "dx_std";
    let has_dx_std = report.with_reason("compiler-artifact").any(is_dx_std);
    let may_do = has_dx_std && matches!(goal, Goal::ForTarget { .. });
    if !report.success && !may_do {
        let why = diagnose::explain_library(job, &report);
        if diagnose::may_be_rustcs(&report) {
            return Err(sysroot.rustc.suspect(anyhow!(why)));
        }
        return Err(DoesNotCompile::new(why, Inputs::of(job, &report)?).into());
    }
    let mut libraries = collect(job, report)?;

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
        libraries = collect(job, report)?;
    }
    Ok(Libraries { extra_features: adjustments.features, ..libraries })
}

/// Runs cargo until it succeeds, or fails in a way that no adjustment mends.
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

    // In the user's workspace, so that its `.cargo/config.toml` names the sources.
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
    // Cargo builds every type of crate that a dependency declares, and dx has no use for a `cdylib`.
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

fn collect(job: &Job, report: Report) -> Result<Libraries> {
    let (mut all, mut macros) = (Vec::new(), Vec::new());
    for artifact in report.with_reason("compiler-artifact") {
        let outputs = Vec::from_iter(artifact["filenames"].items().iter().map(Field::path));
        // The `.rlib` that cargo reports may be a copy without the hash of the settings in its name.
        let with =
            |extension: &str| outputs.iter().find(|it| it.extension() == Some(extension.as_ref()));
        let metadata = with("rmeta").or(with("rlib"));
        if artifact["target"]["kind"][0] == "proc-macro" {
            macros.push(Library::of(artifact, artifact["filenames"][0].path(), &report));
        } else if let Some(metadata) = metadata
            && metadata.starts_with(job.folder.join(TARGET))
            && !artifact["manifest_path"].path().starts_with(&job.folder)
        {
            all.push(Library::of(artifact, metadata.with_extension("rlib"), &report));
        }
    }
    // Cargo reports them as they finish, and the PTX must not depend on that.
    all.sort_by(|a, b| (&a.crate_name, &a.manifest).cmp(&(&b.crate_name, &b.manifest)));
    Ok(Libraries {
        inputs: Inputs::of(job, &report)?,
        all,
        macros,
        report,
        extra_features: Extra::default(),
    })
}

impl Library {
    fn of(artifact: &Value, file: PathBuf, report: &Report) -> Self {
        let mut scripts = report.with_reason("build-script-executed");
        let script = scripts.find(|script| script["package_id"] == artifact["package_id"]);
        let variables = script.map_or(&[][..], |script| script["env"].items());
        Self {
            crate_name: artifact["target"]["name"].text().into(),
            package_id: PackageId::of(artifact),
            manifest: artifact["manifest_path"].path(),
            root: artifact["target"]["src_path"].path(),
            artifact: artifact.clone(),
            uses_dx_build: variables.iter().any(|variable| variable[0] == "DX_PTX_DIR"),
            file,
        }
    }

    /// The flags that let a crate use this one under `name`.
    pub fn extern_flags(&self, name: &str) -> Vec<String> {
        // With `-Zembed-metadata=no`, which newer cargos pass, the metadata is only in the `.rmeta`.
        let metadata = Some(self.file.with_extension("rmeta")).filter(|file| file.exists());
        let files = [self.file.clone()].into_iter().chain(metadata);
        files.map(|file| format!("--extern={name}={}", file.display())).collect()
    }
}

impl Libraries {
    /// The package's own library.
    pub fn own(&self, job: &Job) -> Option<&Library> {
        // One of the two paths may go through a symbolic link.
        let manifest = job.package.folder.join("Cargo.toml").canonicalize().ok()?;
        self.all.iter().find(|it| it.manifest.canonicalize().is_ok_and(|own| own == manifest))
    }

    pub fn artifacts(&self) -> Vec<Value> {
        self.all.iter().map(|library| library.artifact.clone()).collect()
    }

    pub fn dx_std(&self) -> Result<&Library> {
        let dx_std = self.all.iter().find(|library| library.crate_name == "dx_std");
        dx_std.context("dx-std must be under `[dependencies]`, for every target")
    }

    /// The flags with which rustc finds the dependencies of the crates that it is given.
    pub fn search_flags(&self) -> BTreeSet<String> {
        let folders = self.all.iter().chain(&self.macros).filter_map(|it| it.file.parent());
        folders.map(|folder| format!("-Ldependency={}", folder.display())).collect()
    }

    /// What dx-llvm needs to compile `kernels`, which may use any of the libraries but `except`.
    pub fn bitcode(
        &self,
        kernels: Rlib,
        except: Option<&Library>,
        sysroot: &Sysroot,
    ) -> Result<Input> {
        self.dx_std()?;
        let mut dependencies = Vec::new();
        for library in self.all.iter().filter(|it| except.is_none_or(|own| own.file != it.file)) {
            dependencies.push(Rlib::read(&library.file)?);
        }
        let has_simd = |library: &Library| {
            library.crate_name == "glam"
                && !library.artifact["features"].texts().contains(&"scalar-math".into())
        };
        let local = self.all.iter().filter(|library| library.package_id.is_local());
        Ok(Input {
            kernels,
            dependencies,
            standard: sysroot.bitcode()?,
            local_crates: local.map(|library| library.crate_name.clone()).collect(),
            glam_has_simd: self.all.iter().any(has_simd),
            dump_folder: None,
        })
    }
}
