//! Python's tools, and `cargo xtask python`, which checks the repository's Python with them.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::install;
use crate::workspace::Workspace;

/// mypy needs the last two for their types.
const TOOLS: [&str; 5] =
    ["maturin~=1.17", "ruff~=0.17.0", "mypy~=2.5.0", "numpy~=2.2", "pytest~=9.0"];

/// Every folder that holds Python, from the root of the repository.
const SOURCES: [&str; 3] = ["bench/peers", "cargo-dx/template/python", "dx-python/tests/package"];

/// Gets Python, and puts maturin, ruff and mypy at the end of the shell's `PATH`. It returns the
/// folder that holds them.
pub fn tools(shell: &Shell) -> Result<PathBuf> {
    if cmd!(shell, "python3 -c 'import ensurepip'").quiet().ignore_stderr().run().is_err() {
        install::apt(shell, &["python3-venv"]).context("there is no Python with venv")?;
    }
    let prefix = dx_build::__private::cache_dir()?.join("python-tools");
    // This is written last, so that an interrupted installation never passes for a whole one.
    let (record, names) = (prefix.join("installed"), TOOLS.join(" "));
    if shell.read_file(&record).ok().as_ref() != Some(&names) {
        eprintln!("xtask: installing {names} into {}", prefix.display());
        cmd!(shell, "python3 -m venv --clear {prefix}").quiet().run()?;
        let options = ["--quiet", "--no-compile", "--disable-pip-version-check"];
        cmd!(shell, "{prefix}/bin/pip install {options...} {TOOLS...}").quiet().run()?;
        shell.write_file(record, names)?;
    }
    let old = shell.var_os("PATH");
    let folders = old.iter().flat_map(env::split_paths).chain([prefix.join("bin")]);
    shell.set_var("PATH", env::join_paths(folders)?);
    Ok(prefix.join("bin"))
}

pub fn check(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    let bin = tools(shell)?;
    let _root = shell.push_dir(workspace.root());
    cmd!(shell, "{bin}/ruff format --no-cache --check {SOURCES...}").quiet().run()?;
    cmd!(shell, "{bin}/ruff check --no-cache {SOURCES...}").quiet().run()?;
    let cache = workspace.target("mypy");
    Ok(cmd!(shell, "{bin}/mypy --strict --cache-dir {cache} {SOURCES...}").quiet().run()?)
}
