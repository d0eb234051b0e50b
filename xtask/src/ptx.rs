//! `cargo xtask build-ptx`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::setup;
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace) -> Result<()> {
    setup::rust_src(&workspace.shell)?;
    for Module { file, kernels } in build(workspace)? {
        println!("{}", file.display());
        for kernel in kernels {
            println!("  {kernel}");
        }
    }
    Ok(())
}

/// The PTX of one crate.
pub struct Module {
    pub file: PathBuf,
    pub kernels: Vec<String>,
}

pub fn build(workspace: &Workspace) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    for package in workspace.kernel_crates() {
        eprintln!("xtask: compiling {} for the GPU", package.name);
        let folder = package.manifest_path.parent().context("a manifest is in no folder")?;
        let compiled = dx_build::__private::build_ptx(folder.as_ref(), &[], &workspace.target(""))?;
        let file = workspace.target(&format!("ptx/{}.ptx", package.name));
        workspace.shell.write_file(&file, compiled.to_ptx())?;
        let mut kernels: Vec<_> = compiled.kernels().map(|kernel| kernel.path.clone()).collect();
        kernels.sort();
        modules.push(Module { file, kernels });
    }
    Ok(modules)
}
