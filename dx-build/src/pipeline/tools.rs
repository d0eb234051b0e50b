//! The pipeline for callers other than a build script.

use std::fmt;
use std::path::{self, Path, PathBuf};

use dx_ptx::Compiled;

use super::checks::Checks;
use super::library::Goal;
use super::release::Release;
use super::remap::Remap;
use super::sources::Sources;
use super::target::{self, Kind, Target};
use super::watch::Inputs;
use super::workspace::{Package, Workspace};
use super::{Job, files, llvm, toolchain};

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

/// For a rustc that dx was not tried with, the releases that it was.
pub fn rustc_doubt() -> Result<Option<String>> {
    Ok(Release(toolchain::version().map_err(flatten)?).doubt())
}

/// The version and the file of the LLVM that the GPU build uses, or an error that says how to get
/// one.
pub fn llvm() -> Result<(String, PathBuf)> {
    let llvm = toolchain::version().and_then(|rustc| llvm::load(&rustc)).map_err(flatten)?;
    Ok((llvm.version().to_string(), llvm.path().to_owned()))
}

/// Compiles the kernels of a package's library, or else those of its binary, as a release build
/// would. It has the default features and `features`. `target_dir` is cargo's target folder.
pub fn build_ptx(manifest_dir: &Path, features: &[String], target_dir: &Path) -> Result<Compiled> {
    run(manifest_dir, features, DefaultFeatures::On, target_dir).map_err(flatten)
}

/// As [`build_ptx`], but without the default features.
pub fn compile(manifest_dir: &Path, features: &[String], target_dir: &Path) -> Result<Compiled> {
    run(manifest_dir, features, DefaultFeatures::Off, target_dir).map_err(flatten)
}

#[derive(PartialEq)]
enum DefaultFeatures {
    On,
    Off,
}

fn run(
    manifest_dir: &Path,
    features: &[String],
    default_features: DefaultFeatures,
    target_dir: &Path,
) -> anyhow::Result<Compiled> {
    // Without a manifest here, cargo would go on to the folders above.
    files::read(&manifest_dir.join("Cargo.toml"))?;
    let workspace = Workspace::around(manifest_dir)?;
    let member = workspace.member_in(manifest_dir)?;
    let mut features = features.to_vec();
    if default_features == DefaultFeatures::On && member["features"].get("default").is_some() {
        features.push("default".to_owned());
    }
    let job = Job {
        package: Package::of_member(member),
        features,
        checks: Checks::of_release(&workspace),
        cfgs: Vec::new(),
        remap: Remap::Trimmed,
        host_crates: None,
        folder: path::absolute(target_dir)?.join("dx"),
        workspace,
    };
    let member = job.workspace.member_in(manifest_dir)?;
    let mut compiled = Compiled::default();
    if target::library_root(member).is_some() {
        compiled = job.start(Goal::Library)?.compile_library()?.0.compiled;
    }
    if compiled.kernels().next().is_some() {
        return Ok(compiled);
    }
    let mut binaries = Target::all_of(&job, member);
    binaries
        .retain(|target| target.kind == Kind::Binary && Sources::of(&target.root()).has_macro());
    match &binaries[..] {
        [] => Ok(compiled),
        [binary] => Ok(binary.build(&job, &mut Inputs::default())?.0.compiled),
        _ => anyhow::bail!(
            "several binaries of `{}` have kernels; move those that you want into its library",
            job.package.name
        ),
    }
}
