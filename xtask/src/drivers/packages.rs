//! The drivers and compilers, which stay in dx's cache so that no other program finds them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::install;

/// Debian's rusticl, Intel's compiler for GPUs, and AMD's device libraries.
const UNPACKED: [&str; 3] = ["mesa-opencl-icd", "intel-opencl-icd", "rocm-device-libs"];
/// The packages that must be installed in the system, because rusticl reads them from fixed paths,
/// each with a file that shows that it is. None of them is a driver.
const IN_SYSTEM: [(&str, &str); 3] = [
    ("clang-15", "/usr/bin/clang-15"),
    ("libclc-15", "/usr/lib/clc/spirv64-mesa3d-.spv"),
    ("opencl-c-headers", "/usr/include/CL/cl.h"),
];

pub struct Packages {
    pub intel: PathBuf,
    pub pocl: PathBuf,
    /// The root under which Debian's packages are unpacked.
    pub debian: PathBuf,
}

impl Packages {
    pub fn install(shell: &Shell) -> Result<Self> {
        let folder = dx_build::__private::cache_dir()?.join("opencl-drivers");
        let [intel, pocl, debian] = ["intel", "pocl-7", "debian"].map(|name| folder.join(name));
        install::conda_in_place(shell, &intel, "intel-opencl-rt")?;
        install::conda_in_place(shell, &pocl, "pocl-cpu=7")?;
        let missing = IN_SYSTEM.iter().filter(|(_, file)| !Path::new(file).exists());
        let missing = Vec::from_iter(missing.map(|&(package, _)| package));
        if !missing.is_empty() {
            install::apt(shell, &missing)?;
        }
        if !debian.exists() {
            unpack(shell, &debian)?;
        }
        Ok(Self { intel, pocl, debian })
    }

    pub fn libraries(&self) -> PathBuf {
        self.debian.join("usr/lib/x86_64-linux-gnu")
    }
}

/// Unpacks the packages, and those that they need and the system lacks.
fn unpack(shell: &Shell, root: &Path) -> Result<()> {
    ensure!(
        install::has(shell, "apt-get"),
        "rusticl and the GPU compilers come from Debian's packages"
    );
    eprintln!("xtask: unpacking {} into {}", UNPACKED.join(" "), root.display());
    if install::is_root(shell)? {
        cmd!(shell, "apt-get -qq update").quiet().run()?;
    }
    let archives = shell.create_temp_dir()?;
    let archives = archives.path();
    cmd!(shell, "apt-get -qq --yes --no-install-recommends --download-only --reinstall")
        .args(["-oDebug::NoLocking=1", &format!("-oDir::Cache::archives={}", archives.display())])
        .arg("install")
        .args(UNPACKED)
        .quiet()
        .ignore_stdout()
        .run()?;
    // The folder is renamed last, so that an interrupted run is never taken for a whole one.
    let draft = root.with_added_extension("part");
    shell.remove_path(&draft)?;
    for file in
        shell.read_dir(archives)?.iter().filter(|file| file.extension() == Some("deb".as_ref()))
    {
        cmd!(shell, "dpkg --extract {file} {draft}").quiet().run()?;
    }
    Ok(std::fs::rename(draft, root)?)
}
