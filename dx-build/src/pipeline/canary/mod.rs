//! A canary test of an untried rustc or LLVM, for changes that would miscompile kernels silently.
//!
//! The kernels of `kernels.rs` are compiled as the user's are, and [`verdict`] checks their PTX.

mod verdict;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use dx_llvm::{Llvm, Rlib};

use super::files::{self, Lock};
use super::library::Libraries;
use super::sysroot::Sysroot;
use super::toolchain::{self, TARGET};
use super::{Job, stamp};

const KERNELS: &str = include_str!("kernels.rs");
const CRATE: &str = "canary";

/// Runs the test, unless this toolchain has passed it before. That is recorded in the target
/// folder, because the cache folder may be read-only.
pub fn check(
    job: &Job,
    lock: &Lock,
    sysroot: &Sysroot,
    llvm: &Llvm,
    libraries: &Libraries,
) -> Result<()> {
    let folder = job.folder.join(CRATE);
    let inputs = format!("{:?}\n{llvm:?}\n{KERNELS}", sysroot.flags());
    if stamp::made(&folder, &inputs).is_some() {
        return Ok(());
    }
    let kernels = compile(&folder, lock, sysroot, libraries)?;
    let output = llvm.compile(libraries.bitcode(kernels, None, sysroot)?);
    verdict::judge(output.context("dx cannot compile its own test kernels")?)?;
    files::empty_folder(&folder)?;
    stamp::write(&folder, &inputs)
}

fn compile(folder: &Path, lock: &Lock, sysroot: &Sysroot, libraries: &Libraries) -> Result<Rlib> {
    let (source, rlib) = (folder.join("canary.rs"), folder.join("libcanary.rlib"));
    files::empty_folder(folder)?;
    files::write(&source, KERNELS)?;

    let mut rustc = toolchain::rustc();
    rustc.stdin(lock.share()?).env("DX_PTX_DIR", "");
    rustc.arg(&source).arg("-o").arg(&rlib).arg(format!("--crate-name={CRATE}"));
    rustc.args(["--edition=2024", "--crate-type=lib", "--cfg=dx_entries", "-Awarnings"]);
    rustc.args(["--target", TARGET]).args(sysroot.flags());
    rustc.args(libraries.dx_std()?.extern_flags("dx_std")).args(libraries.search_flags());

    let output = rustc.output().context("cannot run rustc")?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "this rustc cannot compile dx's test kernels\n{log}");
    Ok(Rlib::read(&rlib)?)
}
