//! `core`, `alloc`, `std` and `test` for the GPU, built once and kept in the cache folder.
//!
//! `std` is there so that host code type-checks. Its platform layer is the stubs of another target,
//! and dx-llvm links none of its code.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{fs, process, thread};

use anyhow::{Context, Result, anyhow, ensure};
use dx_llvm::Rlib;
use toml::toml;

use super::cargo::{self, Field, Report};
use super::files::{self, Lock};
use super::release::Release;
use super::toolchain::{self, FLAGS, TARGET};
use super::{diagnose, manifest, remap, stamp, std_source};

/// `std` has no platform layer for a GPU. The first `cfg` selects one of stubs, and the second only
/// gives the allocator an alignment.
const STD_FLAGS: [&str; 3] = [
    "-Aexplicit_builtin_cfgs_in_flags",
    "--cfg=target_os=\"zkvm\"",
    "--cfg=target_arch=\"sparc64\"",
];

/// The last crate of the sysroot. rustc needs it to compile `#[test]` functions.
const TOP: &str = "test";

/// The folder, in the package that builds the sysroot, for any patched copy of rust-src.
const COPY: &str = "library";

pub struct Sysroot {
    pub rustc: Release,
    folder: PathBuf,
    /// When it was finished. This goes into the flags, so that cargo rebuilds the libraries of a
    /// sysroot that was since deleted, which rustc would not load.
    built: SystemTime,
}

impl Sysroot {
    /// Finds the sysroot in the cache, or builds it. That keeps one core busy for a while, so
    /// `meanwhile` then runs on another thread.
    pub fn get(meanwhile: impl FnOnce() + Send) -> Result<Self> {
        let rustc = Release { version: toolchain::version()? };
        let folder = cache_folder(&rustc)?;
        if stamp::made(&libraries(&folder), "").is_none() {
            let source = toolchain::rust_src()?;
            thread::scope(|scope| {
                scope.spawn(meanwhile);
                install(&rustc, &source, &folder)
            })?;
        }
        let built = stamp::made(&libraries(&folder), "");
        let built = built.context("the cache changed meanwhile; try again")?;
        Ok(Self { rustc, folder, built })
    }

    /// The flags of every compilation against it.
    pub fn flags(&self) -> Vec<String> {
        let own = [
            format!("--sysroot={}", self.folder.display()),
            format!("--cfg=dx_sysroot_{}", hash(self.built)),
        ];
        FLAGS.iter().map(ToString::to_string).chain(own).collect()
    }

    /// The bitcode of `core` and `alloc`.
    pub fn bitcode(&self) -> Result<Vec<Rlib>> {
        let mut crates = Vec::new();
        for file in files::list(&libraries(&self.folder))? {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if name.ends_with(".rlib")
                && (name.starts_with("libcore-") || name.starts_with("liballoc-"))
            {
                crates.push(Rlib::read(&file)?);
            }
        }
        Ok(crates)
    }
}

fn cache_folder(Release { version: rustc }: &Release) -> Result<PathBuf> {
    let llvm = rustc.llvm_version.as_ref().map(ToString::to_string);
    let key = hash((&rustc.short_version_string, &rustc.host, llvm, FLAGS, TOP));
    let name = format!("sysroot-{}-{}-{key}", env!("CARGO_PKG_VERSION"), rustc.semver);
    Ok(toolchain::cache_dir()?.join(name))
}

fn libraries(sysroot: &Path) -> PathBuf {
    sysroot.join(format!("lib/rustlib/{TARGET}/lib"))
}

/// Builds a sysroot, unless it is there.
fn install(rustc: &Release, source: &Path, folder: &Path) -> Result<()> {
    let (work, libraries) = (folder.join("work"), libraries(folder));
    let _lock = Lock::new(folder)
        .map_err(|error| anyhow!("{error:#}\nset DX_CACHE_DIR to a folder that dx may write to"))?;
    if stamp::made(&libraries, "").is_some() {
        return Ok(());
    }

    let attempt = |package: &Path| {
        let source = &std_source::buildable(source, package.join(COPY))?;
        write_package(package, source)?;
        fetch(package, source)?;
        let built = build(package, source, rustc)?;
        files::empty_folder(&libraries)?;
        for file in built {
            let to = libraries.join(file.file_name().unwrap_or_default());
            fs::rename(&file, &to).with_context(|| format!("cannot write {}", to.display()))?;
        }
        stamp::write(&libraries, "")
    };
    // A killed build's rustc may still be writing there, so each attempt has a folder of its own,
    // and a failure to clean up is no error.
    drop(fs::remove_dir_all(&work));
    let outcome = attempt(&work.join(hash((process::id(), SystemTime::now()))));
    drop(fs::remove_dir_all(&work));
    outcome
}

/// Writes an empty package that depends on the sysroot's crates. Cargo's own `-Zbuild-std` would
/// build the standard library again for each target folder.
fn write_package(folder: &Path, source: &Path) -> Result<()> {
    let [std, top] = ["std", TOP].map(|name| source.join(name).display().to_string());
    let std_flags = STD_FLAGS.to_vec();
    let mut manifest = toml! {
        cargo-features = ["profile-rustflags"]

        [workspace]
        exclude = [COPY]

        [package]
        name = "dx-sysroot"
        edition = "2024"

        [lib]
        path = "unused.rs"

        [dependencies]
        std = { path = std, features = ["compiler-builtins-mem"] }
        top = { package = TOP, path = top }

        // The user's configuration may have changed `release`.
        [profile.dx]
        inherits = "release"
        codegen-units = 1
        lto = false
        strip = false
        overflow-checks = false
        debug-assertions = false
        package.std.rustflags = std_flags
    };
    files::create_folder(folder)?;
    // With the library's own lock file and patches, `std` gets the crates it was tested with.
    manifest.extend(manifest::patches(&files::read_toml(&source.join("Cargo.toml"))?, source));
    files::write(&folder.join("Cargo.lock"), &files::read(&source.join("Cargo.lock"))?)?;
    files::write(&folder.join("Cargo.toml"), &manifest.to_string())?;
    files::write(&folder.join("unused.rs"), "#![feature(no_core)] #![no_core]")
}

fn cargo_in(package: &Path, source: &Path) -> Result<Command> {
    let mut cargo = cargo::command(package);
    // From Rust 1.97 on, rust-src holds the crates that `std` needs.
    let vendored = source.join("vendor");
    if files::exists(&vendored)? {
        let folder = toml::Value::from(vendored.display().to_string());
        cargo.arg("--config=source.crates-io.replace-with='rust-src'");
        cargo.arg(format!("--config=source.rust-src.directory={folder}"));
    }
    Ok(cargo)
}

/// Gets the crates that `std` depends on.
fn fetch(package: &Path, source: &Path) -> Result<()> {
    let fetch = |offline: bool| {
        let mut cargo = cargo_in(package, source)?;
        Report::of(cargo.args(["fetch", "--target", TARGET]).args(offline.then_some("--offline")))
    };
    if fetch(true)?.success {
        return Ok(());
    }
    let report = fetch(false)?;
    ensure!(
        report.success,
        "building `std` for the GPU needs a few crates from the registry\n\
         build once with access to it, or use Rust 1.97 or later, whose rust-src holds them\n{}",
        report.failure()
    );
    Ok(())
}

/// Builds the package, and returns the files of the sysroot's crates.
fn build(package: &Path, source: &Path, rustc: &Release) -> Result<Vec<PathBuf>> {
    // This is how the standard library's paths read in a panic on the host.
    let commit = rustc.version.commit_hash.clone();
    let commit = commit.unwrap_or_else(|| rustc.version.semver.to_string());
    let to = format!("/rustc/{commit}/library");
    // Cargo names the files of a patched copy by their paths from the package's folder.
    let [absolute, relative] = [source, Path::new(COPY)].map(|from| remap::flag(from, &to));
    let own = ["-Cembed-bitcode=yes", "-Zforce-unstable-if-unmarked", &absolute, &relative];
    let mut cargo = cargo_in(package, source)?;
    cargo.args(["build", "--offline", "--message-format=json", "--profile=dx", "--target", TARGET]);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", [FLAGS, &own].concat().join("\x1f"));
    // Without it, `std` marks all of itself as unstable on a target that it does not know.
    cargo.env("RUSTC_BOOTSTRAP_SYNTHETIC_TARGET", "1");
    cargo::confine(&mut cargo, package)?;

    let report = Report::of(&mut cargo)?;
    if !report.success {
        let (source, version) = (source.display(), &rustc.version.semver);
        return Err(rustc.suspect(anyhow!(
            "cannot build `core` and `std` for the GPU from {source}, which must be rust-src \
             {version}\n{}",
            diagnose::rendered(&report).unwrap_or_else(|| report.failure()).trim_end()
        )));
    }
    let artifacts = report.with_reason("compiler-artifact");
    let dependencies = artifacts.filter(|artifact| artifact["target"]["name"] != "dx_sysroot");
    let built = dependencies.flat_map(|artifact| artifact["filenames"].items()).map(Field::path);
    Ok(built.filter(|file| file.starts_with(package.join(TARGET))).collect())
}

fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
