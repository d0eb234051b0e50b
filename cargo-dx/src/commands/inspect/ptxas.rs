//! Asking NVIDIA's assembler for a kernel's registers and spills.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use dx_ptx::{Arch, Module};

use crate::files;

pub fn is_present() -> bool {
    Command::new("ptxas").arg("--version").output().is_ok()
}

/// What one thread uses.
pub struct Usage {
    pub registers: u64,
    /// The bytes that spills write and read.
    pub stored: u64,
    pub loaded: u64,
}

/// Assembles `module` in a temporary folder inside `folder`, and reads ptxas's report on `entry`.
pub fn usage(mut module: Module, entry: &str, arch: Arch, folder: &Path) -> Result<Usage> {
    module.retarget(arch);
    let scratch = tempfile::tempdir_in(folder)?;
    files::write(&scratch.path().join("kernel.ptx"), &module.to_string())?;
    let mut ptxas = Command::new("ptxas");
    ptxas.args(["--verbose", "--gpu-name", arch.name]).arg(scratch.path().join("kernel.ptx"));
    let ran = ptxas.arg("-o").arg(scratch.path().join("kernel.cubin")).output()?;
    let log = String::from_utf8_lossy(&ran.stderr);
    ensure!(ran.status.success(), "ptxas failed: {}", log.lines().next().unwrap_or_default());

    // The functions that the kernel calls have paragraphs of their own in the log.
    let own = log.split_once(&format!("properties for {entry}\n")).map_or("", |(_, own)| own);
    let number = |unit: &str| {
        let number = || own.split_once(unit)?.0.split_whitespace().last()?.parse().ok();
        number().with_context(|| format!("this ptxas does not report{unit}"))
    };
    Ok(Usage {
        registers: number(" registers")?,
        stored: number(" bytes spill stores")?,
        loaded: number(" bytes spill loads")?,
    })
}
