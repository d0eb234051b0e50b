//! Joins the libraries into one module with fat LTO, which gives rustc's PTX and its LLVM IR.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow};

use super::library::Libraries;
use super::sysroot::Sysroot;
use super::toolchain::{self, TARGET};
use super::{Job, files, ir};

const WRAPPER: &str = include_str!("wrapper.rs");

/// The PTX and the LLVM IR, which stay in `raw/<crate>-<hash>/` as `kernels.s` and `kernels.ll`.
pub fn link(job: &Job, sysroot: &Sysroot, libraries: &Libraries) -> Result<(String, String)> {
    let folder = job.folder.join("raw").join(libraries.kernels.unit());
    let mut rustc = command(&folder, sysroot, libraries);

    // Cargo rebuilds the user's library whenever anything below it changes.
    let built = fs::metadata(&libraries.kernels.rlib)?.modified()?;
    let inputs = format!("{built:?}\n{rustc:?}\n{WRAPPER}");
    let stamp = folder.join("inputs");
    if !files::read(&stamp).is_ok_and(|old| old == inputs) {
        files::create_folder(&folder)?;
        files::remove(&folder, |_| true)?;
        files::write(&folder.join("wrapper.rs"), WRAPPER)?;
        let output = rustc.output().context("cannot run rustc")?;
        if !output.status.success() {
            return Err(failure(&folder, &String::from_utf8_lossy(&output.stderr))?);
        }
        files::remove(&folder, |name| name.ends_with(".a"))?;
        files::write(&stamp, &inputs)?;
    }
    Ok((files::read(&folder.join("kernels.s"))?, files::read(&folder.join("kernels.ll"))?))
}

fn command(folder: &Path, sysroot: &Sysroot, libraries: &Libraries) -> Command {
    let joined = |start: &str, path: &Path| format!("{start}{}", path.display());
    let mut rustc = toolchain::rustc();
    rustc.arg(folder.join("wrapper.rs")).arg("--out-dir").arg(folder);
    rustc.arg(format!("--remap-path-prefix={}=dx-build", folder.display()));
    rustc.args(["--crate-name=kernels", "--crate-type=staticlib", "--edition=2024"]);
    rustc.args(["--target", TARGET, "-Clto=fat", "-Ccodegen-units=1"]).args(sysroot.flags());
    // LTO happens only on the way to a linked file.
    rustc.arg("--emit=link,asm,llvm-ir");
    rustc.arg(joined("--extern=user=", &libraries.kernels.rlib));
    rustc.arg(joined("--extern=dx_std=", &libraries.dx_std.rlib));
    rustc.args(libraries.folders.iter().map(|folder| joined("-Ldependency=", folder)));
    rustc
}

/// LLVM's own message means nothing to a Rust programmer, but the IR that it left behind may.
fn failure(folder: &Path, log: &str) -> Result<anyhow::Error> {
    let mut files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    if let Some(left) = files.find(|file| file.extension().is_some_and(|end| end == "ll"))
        && let Some(cause) = ir::fatal(&files::read(&left)?)
    {
        return Ok(anyhow!(cause));
    }
    if log.contains("found duplicate lang item `panic_impl`") {
        return Ok(anyhow!(
            "dx brings the GPU's `#[panic_handler]`; put `#[dx_host]` on the other one"
        ));
    }
    if log.contains("__rust_alloc") || log.contains("global allocator") {
        return Ok(anyhow!("a GPU has no heap; put `#[dx_host]` on the `#[global_allocator]`"));
    }
    let saved = folder.join("rustc.log");
    files::write(&saved, log)?;
    Ok(anyhow!(
        "this rustc emitted something for the GPU that dx cannot handle; please report it, with {}",
        saved.display()
    ))
}
