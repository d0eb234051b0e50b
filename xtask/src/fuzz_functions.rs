//! `cargo xtask fuzz-functions`. The options that are not read here go to dx-fuzz-functions.

#[path = "../../tests/fuzz/functions/fixes.rs"]
mod fixes;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use xshell::cmd;

use crate::workspace::Workspace;
use crate::{bundle, cuda, setup};
use fixes::{FIXES, Fix};

const PROGRAM: &str = "dx-fuzz-functions";

/// The packages that are optimised, because a batch spends its time in them.
const OPTIMISED: [&str; 4] = ["dx-build", "dx-llvm", "dx-ptx", PROGRAM];

pub fn run(workspace: &Workspace, arguments: &[OsString]) -> Result<()> {
    setup::rust_src(workspace)?;
    let mut arguments = arguments.to_vec();
    if let Some(at) = arguments.iter().position(|argument| argument == "--bundle") {
        arguments.remove(at);
        return write_bundle(workspace, &arguments);
    }
    let features = cuda::backend_features(&workspace.shell);
    if let Some(at) = arguments.iter().position(|argument| argument == "--without") {
        let fix =
            FIXES.iter().find(|fix| arguments.get(at + 1).is_some_and(|name| name == fix.name));
        let names: Vec<_> = FIXES.iter().map(|fix| fix.name).collect();
        let fix = fix.with_context(|| format!("--without takes one of {names:?}"))?;
        arguments.drain(at..at + 2);
        return without(workspace, fix, features, &arguments);
    }
    let program = build(workspace, workspace.root(), &workspace.target(""), features)?;
    Ok(cmd!(workspace.shell, "{program} test {arguments...}").quiet().run()?)
}

/// Adds to `dist/fuzz-functions`, and keeps the batches that are there.
fn write_bundle(workspace: &Workspace, arguments: &[OsString]) -> Result<()> {
    let (shell, root) = (&workspace.shell, workspace.root());
    let program = build(workspace, root, &workspace.target(""), "opencl,cuda")?;
    let dist = shell.create_dir(root.join("dist/fuzz-functions"))?;
    for script in ["tests/fuzz/functions/run.sh", "xtask/machine.sh"] {
        shell.copy_file(root.join(script), &dist)?;
    }
    cmd!(shell, "strip {program} -o {dist}/runner").quiet().run()?;
    cmd!(shell, "gzip --force {dist}/runner").quiet().run()?;
    cmd!(shell, "{program} bundle {dist} {arguments...}").quiet().run()?;
    bundle::print_size(&dist, shell.read_dir(&dist)?)
}

/// Mutation testing: fuzzes a copy of dx with `fix` switched off, and succeeds if a function fails.
fn without(workspace: &Workspace, fix: &Fix, features: &str, arguments: &[OsString]) -> Result<()> {
    let (shell, root, copy) = (&workspace.shell, workspace.root(), workspace.target("without"));
    let listing = cmd!(shell, "git -C {root} ls-files --cached --others --exclude-standard");
    for name in listing.quiet().read()?.lines().filter(|name| root.join(name).is_file()) {
        let mut bytes = shell.read_binary_file(root.join(name))?;
        if name == fix.file {
            bytes = fix.switch_off(str::from_utf8(&bytes)?).map_err(|why| anyhow!(why))?.into();
        }
        // A file that is left alone is not compiled again.
        if fs::read(copy.join(name)).ok().as_ref() != Some(&bytes) {
            shell.write_file(copy.join(name), bytes)?;
        }
    }
    let program = build(workspace, &copy, &copy.join("target"), features)?;
    let has_count =
        arguments.iter().any(|argument| argument.to_string_lossy().starts_with("--count"));
    let count = (!has_count).then_some("--count=100000");
    let test = cmd!(shell, "{program} test --fail-fast {count...} {arguments...}");
    let status = std::process::Command::from(test).status()?;
    ensure!(!status.success(), "no function fails without the fix `{}`", fix.name);
    ensure!(status.code() == Some(1), "the fuzzer ended with {status} before a function failed");
    println!("the fuzzer finds a fault without the fix `{}`", fix.name);
    Ok(())
}

/// Builds the program from the sources in `root`.
fn build(workspace: &Workspace, root: &Path, target: &Path, features: &str) -> Result<PathBuf> {
    let cargo = env!("CARGO");
    let settings = OPTIMISED.map(|name| format!("--config=profile.dev.package.{name}.opt-level=2"));
    cmd!(workspace.shell, "{cargo} build --manifest-path {root}/Cargo.toml --target-dir {target}")
        .args(["--package", PROGRAM, "--features", features])
        .args(settings)
        .quiet()
        .run()?;
    Ok(target.join("debug").join(PROGRAM))
}
