//! NVIDIA's driver and tools, on machines with no CUDA toolkit.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::install;
use crate::workspace::Workspace;

const DRIVER: &str = "libcuda.so.1";
const TOOLS: [&str; 3] = ["ptxas", "cuobjdump", "nvdisasm"];
const VERSION: &str = "13.0";

/// The driver's library, if the dynamic linker would find one.
pub fn driver(shell: &Shell) -> Option<PathBuf> {
    let folders = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let listed = cmd!(shell, "/sbin/ldconfig -p").ignore_stderr().read().unwrap_or_default();
    let listed = listed.lines().filter(|line| line.contains(DRIVER) && line.contains("64"));
    let listed = listed.filter_map(|line| Some(PathBuf::from(line.split_once(" => ")?.1)));
    let mut paths = env::split_paths(&folders).map(|folder| folder.join(DRIVER)).chain(listed);
    paths.find_map(|path| path.canonicalize().ok())
}

/// NVIDIA's stand-in for the driver, which links and has no devices.
pub fn stub(shell: &Shell) -> Result<PathBuf> {
    let (platform, target) = match env::consts::ARCH {
        "aarch64" => ("linux-aarch64", "sbsa-linux"),
        _ => ("linux-64", "x86_64-linux"),
    };
    let stub = format!("targets/{target}/lib/stubs/libcuda.so");
    let in_toolkit = Path::new("/usr/local/cuda").join(&stub);
    if in_toolkit.exists() {
        return Ok(in_toolkit);
    }
    Ok(fetched(shell, "cuda-stub", &[&format!("cuda-driver-dev_{platform}")])?.join(stub))
}

/// Puts ptxas, cuobjdump and nvdisasm on the shell's `PATH`.
pub fn tools(shell: &Shell) -> Result<()> {
    if !TOOLS.iter().all(|tool| install::has(shell, tool)) {
        let packages = ["cuda-nvcc-tools", "cuda-cuobjdump", "cuda-nvdisasm"];
        prepend(shell, "PATH", fetched(shell, "cuda-tools", &packages)?.join("bin"))?;
    }
    Ok(())
}

/// Has the feature `cuda` link against the driver or the stub.
pub fn link_with(workspace: &Workspace, library: &Path) -> Result<()> {
    // cust wants a folder that is laid out like a toolkit.
    link(&workspace.shell, library, &workspace.target("cuda/lib64"), "libcuda.so")?;
    workspace.shell.set_var("CUDA_LIBRARY_PATH", workspace.target("cuda"));
    Ok(())
}

/// Lets programs with the feature `cuda` start where there is no driver.
pub fn run_with(workspace: &Workspace, stub: &Path) -> Result<()> {
    let folder = workspace.target("cuda/stub");
    link(&workspace.shell, stub, &folder, DRIVER)?;
    prepend(&workspace.shell, "LD_LIBRARY_PATH", folder)
}

fn fetched(shell: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let prefix = dx_build::__private::cache_dir()?.join(format!("{name}-{VERSION}"));
    if !prefix.exists() {
        let packages: Vec<_> = packages.iter().map(|name| format!("{name}={VERSION}")).collect();
        install::conda(shell, &prefix, &packages)?;
    }
    Ok(prefix)
}

fn link(shell: &Shell, library: &Path, folder: &Path, name: &str) -> Result<()> {
    shell.create_dir(folder)?;
    Ok(cmd!(shell, "ln -sf {library} {folder}/{name}").quiet().run()?)
}

fn prepend(shell: &Shell, variable: &str, folder: PathBuf) -> Result<()> {
    let old = shell.var_os(variable);
    let folders = [folder].into_iter().chain(old.iter().flat_map(env::split_paths));
    shell.set_var(variable, env::join_paths(folders)?);
    Ok(())
}
