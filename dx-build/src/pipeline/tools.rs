//! The pipeline for callers other than a build script.

mod environment;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{self, Path, PathBuf};

use anyhow::{bail, ensure};
use dx_ptx::Compiled;
use serde_json::Value;

use super::cargo::Field;
use super::checks::Checks;
use super::diagnose::DoesNotCompile;
use super::inner_cargo::Goal;
use super::release::Release;
use super::remap::Remap;
use super::sources::Sources;
use super::target::{self, Kind, Target};
use super::watch::Inputs;
use super::workspace::{Package, Workspace};
use super::{Job, dependencies, files, llvm, toolchain};
use environment::Environment;

/// A message with the cause and the fix.
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

fn flatten(error: anyhow::Error) -> Error {
    Error(format!("{error:#}"))
}

/// The result of the functions of this module.
pub type Result<T> = std::result::Result<T, Error>;

/// `$DX_CACHE_DIR`, or `dx` in the user's cache folder.
pub fn cache_dir() -> Result<PathBuf> {
    toolchain::cache_dir().map_err(flatten)
}

/// The `library` folder of rust-src, or an error that says how to get it.
pub fn rust_src() -> Result<PathBuf> {
    toolchain::rust_src().map_err(flatten)
}

/// Where in the cache folder rust-src may be installed.
pub fn rust_src_prefix() -> Result<PathBuf> {
    toolchain::rust_src_prefix().map_err(flatten)
}

/// rustc's version, such as `1.95.0`.
pub fn rustc_version() -> Result<String> {
    Ok(toolchain::version().map_err(flatten)?.semver.to_string())
}

/// For an untried rustc, a sentence that lists the releases that dx was tried with.
pub fn untried_rustc_note() -> Result<Option<String>> {
    Ok(Release { version: toolchain::version().map_err(flatten)? }.untried_note())
}

/// The version and the file of the LLVM that the GPU build uses, or an error that says how to get
/// one.
pub fn llvm() -> Result<(String, PathBuf)> {
    let llvm = toolchain::version().and_then(|rustc| llvm::load(&rustc)).map_err(flatten)?;
    Ok((llvm.version().to_string(), llvm.path().to_owned()))
}

/// Which kernels of a package to compile. The default is what a plain `cargo build` would have.
#[derive(Default)]
pub struct Request {
    /// The crate whose kernels are wanted.
    pub target: TargetChoice,
    /// As `--features`, for the package's own.
    pub features: Vec<String>,
    /// As `--no-default-features`.
    pub no_default_features: bool,
}

/// One target of a package.
#[derive(Default)]
pub enum TargetChoice {
    /// The library if it has kernels, or else the binary that has some.
    #[default]
    Automatic,
    /// As `--lib`.
    Library,
    /// As `--bin`.
    Binary(String),
    /// As `--example`.
    Example(String),
}

/// Compiles the kernels of one target of a package, as a release build would. `target_dir` is
/// cargo's target folder.
pub fn build_ptx(manifest_dir: &Path, request: &Request, target_dir: &Path) -> Result<Compiled> {
    build(manifest_dir, request, target_dir).map_err(flatten)
}

fn build(manifest_dir: &Path, request: &Request, target_dir: &Path) -> anyhow::Result<Compiled> {
    // Without a manifest here, cargo would go on to the folders above.
    files::read(&manifest_dir.join("Cargo.toml"))?;
    let workspace = Workspace::around(manifest_dir)?;
    let member = &workspace.member_in(manifest_dir)?.clone();
    let job = Job {
        package: Package::of_member(member),
        features: enabled_features(member, request),
        checks: Checks::of_release(&workspace),
        cfgs: Vec::new(),
        remap: Remap::Trimmed,
        host_crates: None,
        folder: path::absolute(target_dir)?.join("dx"),
        workspace,
    };
    let (kind, name) = match &request.target {
        TargetChoice::Automatic => return build_automatic(&job, member),
        TargetChoice::Library => return build_library(&job, member),
        TargetChoice::Binary(name) => (Kind::Binary, name),
        TargetChoice::Example(name) => (Kind::Example, name),
    };
    let mut targets = Target::all_of(&job, member).into_iter();
    match targets.find(|target| target.kind == kind && target.name == *name) {
        Some(target) => build_target(&job, member, target),
        None => {
            bail!("the {} `{name}` needs its `required-features`; pass --features", kind.word())
        }
    }
}

/// The features that were asked for, and all those of the package that they imply.
fn enabled_features(member: &Value, request: &Request) -> Vec<String> {
    let mut pending = request.features.clone();
    if !request.no_default_features {
        pending.push("default".to_owned());
    }
    let mut enabled = BTreeSet::new();
    while let Some(value) = pending.pop() {
        // `name/feature` also turns on the feature of an optional dependency `name`.
        let name = value.split_once('/').map_or(&*value, |(dependency, _)| dependency);
        let is_optional = |it: &Value| dependencies::key(it) == name && it["optional"] == true;
        if value.contains('/') && !member["dependencies"].items().iter().any(is_optional) {
            continue;
        }
        if let Some(implied) = member["features"].get(name)
            && enabled.insert(name.to_owned())
        {
            pending.extend(implied.texts());
        }
    }
    enabled.into_iter().collect()
}

fn build_automatic(job: &Job, member: &Value) -> anyhow::Result<Compiled> {
    let mut binaries = Target::all_of(job, member);
    binaries.retain(|it| it.kind == Kind::Binary && Sources::of(&it.root()).has_macro());
    if let Some(root) = target::library_root(member) {
        // Its kernels may come from another macro or an included file, which only a build shows.
        // But a library that is only host code need not compile for the GPU.
        let may_fail = !binaries.is_empty() && !Sources::of(&root).has_macro();
        match build_library(job, member) {
            Ok(compiled) if compiled.kernels().next().is_some() => return Ok(compiled),
            Err(error) if !(may_fail && error.is::<DoesNotCompile>()) => return Err(error),
            _ => {}
        }
    }
    let default = binaries.iter().position(|binary| member["default_run"] == *binary.name);
    match (binaries.len(), default) {
        (0, _) => Ok(Compiled::default()),
        (1, _) => build_target(job, member, binaries.remove(0)),
        (_, Some(index)) => build_target(job, member, binaries.remove(index)),
        (_, None) => {
            let names =
                Vec::from_iter(binaries.iter().map(|it| format!("`{}`", it.name))).join(", ");
            bail!(
                "several binaries of `{}` have kernels; with --bin, choose from {names}",
                job.package.name
            )
        }
    }
}

fn build_library(job: &Job, member: &Value) -> anyhow::Result<Compiled> {
    ensure!(target::library_root(member).is_some(), "`{}` has no library", job.package.name);
    let (built, _) = job.start(Goal::Library)?.compile_library()?;
    Ok(built.compiled)
}

fn build_target(job: &Job, member: &Value, mut target: Target) -> anyhow::Result<Compiled> {
    let Environment { variables, cfgs } = Environment::of(job, member, &target)?;
    target.set_environment(variables, &cfgs);
    let (built, _) = target.build(job, &mut Inputs::default())?;
    Ok(built.compiled)
}
