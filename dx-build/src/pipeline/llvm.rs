//! Finds the shared LLVM library that dx-llvm is to use.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow};
use dx_llvm::Llvm;
use rustc_version::VersionMeta;

use super::{files, toolchain};

/// Loads the library that `DX_LLVM` names, or else the one that rustc itself uses.
pub fn load(rustc: &VersionMeta) -> Result<Llvm> {
    let major = rustc.llvm_version.as_ref().context("this rustc is not built on LLVM")?.major;
    let fix = format!(
        "set DX_LLVM to the file of a shared LLVM, version {major} or later, that has the NVPTX \
         back end, such as the `libLLVM.so.{major}.1` of conda-forge's `libllvm{major}`"
    );
    let path = match toolchain::path_variable("DX_LLVM")? {
        Some(path) => path,
        None => used_by_rustc()?.ok_or_else(|| anyhow!("this rustc has no shared LLVM\n{fix}"))?,
    };
    Llvm::load(&path, major as u32).map_err(|error| anyhow!("{error}\n{fix}"))
}

fn used_by_rustc() -> Result<Option<PathBuf>> {
    let sysroot = toolchain::sysroot()?;
    if let Some(own) = shipped_in(&sysroot.join("lib"))? {
        return Ok(Some(own));
    }
    // A distribution's rustc uses the system's LLVM, which the dynamic linker knows. Where there is
    // no `ldd`, there is no such rustc either.
    let Ok(listing) = Command::new("ldd").arg(sysroot.join("bin/rustc")).output() else {
        return Ok(None);
    };
    Ok(linked_llvm(&String::from_utf8_lossy(&listing.stdout)))
}

/// The LLVM that Rust's own builds ship in `folder`. The file there whose name ends in `.so` is
/// only a linker script.
fn shipped_in(folder: &Path) -> Result<Option<PathBuf>> {
    if !files::exists(folder)? {
        return Ok(None);
    }
    Ok(files::list(folder)?.into_iter().find(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name == "libLLVM.dylib" || (name.starts_with("libLLVM.so.") && name.contains("-rust-"))
    }))
}

/// Reads a line of `ldd` such as `libLLVM.so.22.1 => /lib/libLLVM.so.22.1 (0x7f00)`.
fn linked_llvm(listing: &str) -> Option<PathBuf> {
    let line = listing.lines().find(|line| line.trim_start().starts_with("libLLVM"))?;
    let (_, target) = line.split_once(" => ")?;
    Some(target.rsplit_once(" (")?.0.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_llvm_of_a_distribution_is_read_from_ldd() {
        let driver = "\tlibrustc_driver-1f.so => /usr/lib/librustc_driver-1f.so (0x00007f01)\n";
        let llvm = "\tlibLLVM.so.22.1 => /opt/my (own) tools/libLLVM.so.22.1 (0x00007f02)\n";
        let expected = PathBuf::from("/opt/my (own) tools/libLLVM.so.22.1");
        assert_eq!(linked_llvm(&format!("{driver}{llvm}")), Some(expected));
        assert_eq!(linked_llvm(driver), None);
        assert_eq!(linked_llvm("\tlibLLVM.so.22.1 => not found\n"), None);
    }
}
