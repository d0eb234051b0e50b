//! NVIDIA's driver and tools, on machines with no CUDA toolkit.

use std::env;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::install;

const DRIVER: &str = "libcuda.so.1";
const TOOLS: [&str; 3] = ["ptxas", "cuobjdump", "nvdisasm"];
const PACKAGES: [&str; 3] = ["cuda-nvcc-tools", "cuda-cuobjdump", "cuda-nvdisasm"];
const VERSION: &str = "13.0";

/// Whether the dynamic linker would find the driver's library.
pub fn has_driver(shell: &Shell) -> bool {
    let folders = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let listed = cmd!(shell, "/sbin/ldconfig -p").ignore_stderr().read().unwrap_or_default();
    listed.lines().any(|line| line.contains(DRIVER) && line.contains("64"))
        || env::split_paths(&folders).any(|folder| folder.join(DRIVER).exists())
}

/// The features of the GPU backends that are worth building on this machine.
pub fn backend_features(shell: &Shell) -> &'static str {
    if has_driver(shell) { "opencl,cuda" } else { "opencl" }
}

/// Puts ptxas, cuobjdump and nvdisasm on the shell's `PATH`.
pub fn tools(shell: &Shell) -> Result<()> {
    if TOOLS.iter().all(|tool| install::has(shell, tool)) {
        return Ok(());
    }
    let prefix = dx_build::__private::cache_dir()?.join(format!("cuda-tools-{VERSION}"));
    if !prefix.exists() {
        install::conda(shell, &prefix, &PACKAGES.map(|name| format!("{name}={VERSION}")))?;
    }
    let old = shell.var_os("PATH");
    let folders = [prefix.join("bin")].into_iter().chain(old.iter().flat_map(env::split_paths));
    shell.set_var("PATH", env::join_paths(folders)?);
    Ok(())
}
