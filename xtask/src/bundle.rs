//! `cargo xtask bundle`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::cmd;

use crate::setup;
use crate::test::CHECK_MODE;
use crate::workspace::Workspace;

const PACKAGES: [&str; 3] = ["dx-examples", "dx-conformance", "dx-bench"];
const PROGRAMS: [&str; 9] = [
    "sha256",
    "solver",
    "hologram",
    "cublas",
    "lattice_boltzmann",
    "path_tracer",
    "tensor_cores",
    "dx-conformance",
    "dx-bench",
];
/// The programs that each need a cargo command of their own.
const OTHERS: [&str; 3] = [CHECK_MODE, "cargo-dx", FIRST];
/// The program that `cargo dx new` makes.
const FIRST: &str = "first-kernel";
const SCRIPTS: [&str; 2] = ["run.sh", "machine.sh"];

pub fn run(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    setup::rust_src(workspace)?;
    (workspace.cargo("build").arg("--release"))
        .args(PACKAGES.map(|package| format!("--package={package}")))
        .args(PACKAGES.map(|package| format!("--features={package}/cuda,{package}/opencl")))
        .args(PROGRAMS.map(|program| format!("--bin={program}")))
        .run()?;
    // In one command with the others, feature unification would give them check mode too.
    let checked = ["--release", "--package", CHECK_MODE, "--features", "check,cuda"];
    workspace.cargo("build").args(checked).run()?;
    first_package(workspace)?;

    let dist = shell.create_dir(workspace.root().join("dist"))?;
    for program in PROGRAMS.into_iter().chain(OTHERS) {
        let built = workspace.target("release").join(program);
        cmd!(shell, "strip {built} -o {dist}/{program}").quiet().run()?;
    }
    for script in SCRIPTS {
        shell.copy_file(workspace.root().join("xtask").join(script), &dist)?;
    }

    let names = PROGRAMS.into_iter().chain(OTHERS).chain(SCRIPTS);
    print_size(&dist, names.map(|name| dist.join(name)))
}

/// Says how large the `files` of the bundle in `dist` are, and how to run it.
pub fn print_size(dist: &Path, files: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let mut bytes = 0;
    for file in files {
        bytes += fs::metadata(file)?.len();
    }
    let mib = bytes as f64 / f64::from(1 << 20);
    println!("{} holds {mib:.1} MiB; run its run.sh on the GPU machine", dist.display());
    Ok(())
}

/// Builds cargo-dx as `cargo install` does, and then the package that it makes, as a user would.
fn first_package(workspace: &Workspace) -> Result<()> {
    workspace.cargo("build").args(["--release", "--package=cargo-dx"]).run()?;
    let (shell, cargo, target) = (&workspace.shell, env!("CARGO"), workspace.target(""));
    let scratch = shell.create_temp_dir()?;
    let package = scratch.path().join(FIRST);
    cmd!(shell, "{target}/release/cargo-dx new {package}").quiet().ignore_stdout().run()?;
    shell.copy_file(workspace.root().join("Cargo.lock"), &package)?;
    let _inside = shell.push_dir(package);
    let build = cmd!(shell, "{cargo} build --release --features cuda,opencl --target-dir {target}");
    Ok(build.env_remove("CUDA_LIBRARY_PATH").quiet().run()?)
}
