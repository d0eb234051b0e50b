//! The CUDA C++ twins of the group `plain`.
//!
//! They are a module of their own, and not part of the library of the other CUDA peers, so that
//! a run of that group does not wait for CUB to compile.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use dx_runtime::Device;

use super::Handle;
use super::cuda::Cuda;

macro_rules! sources {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../../plain/twins/", $name)))),*]
    };
}

const SOURCES: &[(&str, &str)] = &sources![
    "common.cuh",
    "arrays.cu",
    "assorted.cu",
    "dense.cu",
    "diverse.cu",
    "finance.cu",
    "fresh.cu",
    "further.cu",
    "graphs.cu",
    "images.cu",
    "integers.cu",
    "latest.cu",
    "learning.cu",
    "medley.cu",
    "miscellany.cu",
    "mixed.cu",
    "motley.cu",
    "physics.cu",
    "stencils.cu",
    "sundry.cu",
    "unseen.cu",
    "varied.cu"
];

/// Whether a kernel and its twin may approximate.
#[derive(Clone, Copy, PartialEq)]
pub enum Math {
    Exact,
    Fast,
}

/// Compiles all twins for `device` with one call of nvcc, and gives the loaded module.
pub fn build(cuda: &Cuda, device: &Device, math: Math) -> Result<Handle> {
    let folder = tempfile::tempdir()?;
    let mut includes = String::new();
    for (name, text) in SOURCES {
        fs::write(folder.path().join(name), text)?;
        includes += &format!("#include \"{name}\"\n");
    }
    fs::write(folder.path().join("twins.cu"), includes)?;

    let version = device.info().compute_capability.context("the GPU has no compute capability")?;
    let arch = format!("-arch=sm_{}{}", version.major, version.minor);
    let nvcc = Command::new("nvcc")
        .args(["-O3", &arch, "-cubin", "-o", "twins.cubin", "twins.cu"])
        .args((math == Math::Fast).then_some("--use_fast_math"))
        .current_dir(&folder)
        .output()
        .context("cannot start nvcc; put it on PATH")?;
    ensure!(nvcc.status.success(), "nvcc failed: {}", String::from_utf8_lossy(&nvcc.stderr));
    cuda.load_module(&folder.path().join("twins.cubin"))
}
