//! Finding rustc and the source of `core`, and the flags of every compilation for the GPU.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use etcetera::BaseStrategy;
use rustc_version::VersionMeta;

pub const TARGET: &str = "nvptx64-nvidia-cuda";

/// The flags of every compilation for the GPU, the sysroot's included.
pub const FLAGS: &[&str] = &[
    "-Ctarget-cpu=sm_70",
    // rustc writes the IR of an optimised build, but leaves optimising it to dx-llvm.
    "-Copt-level=3",
    "-Cno-prepopulate-passes",
    "-Cpanic=abort",
    "-Cdebuginfo=line-tables-only",
    "-Csymbol-mangling-version=v0",
    "-Zub-checks=no",
    // Jump threading copies a barrier or a shuffle into both arms of a branch. The GPU's `std` has
    // uninhabited handles, so the other passes would delete the code after a `thread::spawn`.
    "-Zmir-opt-level=1",
    "-Zmir-enable-passes=-JumpThreading,-UnreachableEnumBranching",
    // The host build reports warnings. With `allow`, cargo could not probe the target.
    "--cap-lints=warn",
];

/// Where rust-src lies in a rustc sysroot.
const LIBRARY: &str = "lib/rustlib/src/rust/library";

pub fn rustc() -> Command {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.env("RUSTC_BOOTSTRAP", "1");
    rustc
}

pub fn version() -> Result<VersionMeta> {
    // The error's text already holds its cause, which `context` would print a second time.
    VersionMeta::for_command(rustc())
        .map_err(|why| anyhow!("cannot ask rustc for its version: {why}"))
}

/// A path from the environment. An empty value counts as none.
pub fn path_variable(name: &str) -> Result<Option<PathBuf>> {
    let Some(path) = env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from) else {
        return Ok(None);
    };
    // Each build script runs in its own package's folder, which may be a registry's.
    ensure!(path.is_absolute(), "{name} is {}; make it an absolute path", path.display());
    Ok(Some(path))
}

/// `$DX_CACHE_DIR`, or `dx` in the user's cache folder.
pub fn cache_dir() -> Result<PathBuf> {
    if let Some(folder) = path_variable("DX_CACHE_DIR")? {
        return Ok(folder);
    }
    let folders = etcetera::choose_base_strategy().context("set DX_CACHE_DIR")?;
    Ok(folders.cache_dir().join("dx"))
}

/// The folder that rustc is installed in.
pub fn sysroot() -> Result<PathBuf> {
    let output = rustc().arg("--print=sysroot").output().context("cannot run rustc")?;
    ensure!(
        output.status.success(),
        "cannot ask rustc for its sysroot: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}

/// Where in the cache folder `cargo dx setup` may install rust-src.
pub fn rust_src_prefix() -> Result<PathBuf> {
    Ok(cache_dir()?.join(format!("rust-src-{}", version()?.semver)))
}

/// The `library` folder of rust-src: rustc's own, or else `$DX_RUST_SRC`, or else the cache's.
pub fn rust_src() -> Result<PathBuf> {
    let is_library = |folder: &PathBuf| folder.join("core/Cargo.toml").is_file();
    let installed = sysroot()?.join(LIBRARY);
    if is_library(&installed) {
        return Ok(installed);
    }
    if let Some(given) = path_variable("DX_RUST_SRC")? {
        if !is_library(&given) {
            bail!("DX_RUST_SRC is {}, not the `library` folder of rust-src", given.display());
        }
        return Ok(given);
    }
    let cached = rust_src_prefix()?.join(LIBRARY);
    if !is_library(&cached) {
        bail!(
            "a GPU backend needs the source of Rust's `core`; run `rustup component add rust-src`\n\
             without rustup, set DX_RUST_SRC to the `library` folder of rust-src {}",
            version()?.semver
        );
    }
    Ok(cached)
}
