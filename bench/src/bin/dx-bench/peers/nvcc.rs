//! The shared library that holds the CUDA peers.

use std::cell::{OnceCell, RefCell};
use std::fs::{self, File};
use std::mem::ManuallyDrop;
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Context, Result, anyhow, ensure};
use libloading::Library;
use tempfile::TempDir;

const UNITS: [(&str, &str); 3] = [
    ("solver.cu", include_str!("../../../../peers/solver.cu")),
    ("kernels.cu", include_str!("../../../../peers/kernels.cu")),
    ("primitives.cu", include_str!("../../../../peers/primitives.cu")),
];
pub const SHA256_HEADER: &str = include_str!("../../../../peers/sha256.h");

/// The library, which may still be compiling.
pub struct CudaLibrary {
    file: PathBuf,
    folder: TempDir,
    nvcc: RefCell<Option<Result<Child>>>,
    /// Never unloaded, because CUDA's runtime has work to do at exit.
    loaded: OnceCell<Result<ManuallyDrop<Library>>>,
}

impl CudaLibrary {
    /// Starts nvcc in the background, if the library is `needed` and there is no `file`.
    pub fn new(file: Option<PathBuf>, needed: bool) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let nvcc = if needed && file.is_none() { Some(compile(folder.path())) } else { None };
        let file = path::absolute(file.unwrap_or_else(|| folder.path().join("libpeers.so")))?;
        Ok(Self { file, folder, nvcc: RefCell::new(nvcc), loaded: OnceCell::new() })
    }

    /// Looks up a function. The first call waits for nvcc and loads the library.
    ///
    /// # Safety
    ///
    /// `F` must be the function's type.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        let library = self.loaded.get_or_init(|| self.load().map(ManuallyDrop::new));
        let library = library.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        // SAFETY: passed on from the caller.
        Ok(*unsafe { library.get(name.as_bytes()) }?)
    }

    fn load(&self) -> Result<Library> {
        if let Some(nvcc) = self.nvcc.take() {
            let status = nvcc?.wait()?;
            let log = fs::read_to_string(self.folder.path().join("log"))?;
            ensure!(status.success(), "nvcc failed: {log}");
        }
        // SAFETY: the library is made of `peers/`, where loading only registers the kernels.
        unsafe { Library::new(&self.file) }.context("cannot load the CUDA peers")
    }
}

impl Drop for CudaLibrary {
    fn drop(&mut self) {
        if let Some(Ok(mut nvcc)) = self.nvcc.take() {
            // No row needed it.
            let _ = nvcc.kill().and_then(|()| nvcc.wait());
        }
    }
}

fn compile(folder: &Path) -> Result<Child> {
    for (name, text) in UNITS.into_iter().chain([("sha256.h", SHA256_HEADER)]) {
        fs::write(folder.join(name), text)?;
    }
    Command::new("nvcc")
        .args(["-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", "-o", "libpeers.so"])
        .args(UNITS.map(|(name, _)| name))
        .args(["--extended-lambda", "-lcublas"])
        .current_dir(folder)
        .stderr(File::create(folder.join("log"))?)
        .spawn()
        .context("cannot start nvcc; put it on PATH, or give --cuda-peers")
}
