//! `cargo xtask test`.

use std::path::Path;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace::Workspace;
use crate::{cuda, install, setup};

/// The package that tests check mode.
pub const CHECK_MODE: &str = "dx-check-mode";

/// What this machine cannot check.
#[derive(Default)]
struct Skipped(Vec<String>);

impl Skipped {
    /// Notes that a check is left out if what it needs is missing. CI may leave out none.
    fn unless<T>(&mut self, check: &str, need: Result<T>) -> Result<Option<T>> {
        if env::var("CI").as_deref() == Ok("true") {
            return need.map(Some).with_context(|| format!("CI cannot skip {check}"));
        }
        Ok(need.inspect_err(|error| self.0.push(format!("{check}: {error:#}"))).ok())
    }
}

pub fn run(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    let mut skipped = Skipped::default();
    setup::rust_src(workspace)?;
    skipped.unless("OpenCL", setup::opencl(shell))?;
    skipped.unless("Oclgrind's checks", debian_tool(shell, "oclgrind"))?;
    skipped.unless("Valgrind's checks", debian_tool(shell, "valgrind"))?;
    skipped.unless("the check with gdb", debian_tool(shell, "gdb"))?;
    let has_ptxas = skipped.unless("the checks with ptxas", cuda::tools(shell))?.is_some();

    let has_driver = cuda::has_driver(shell);
    if !has_driver {
        skipped.0.push("running on CUDA: there is no NVIDIA driver".into());
    }

    // One build has every backend, and the tests run on each device that it finds.
    let features = features(workspace);
    let all = ["--workspace", "--exclude", CHECK_MODE, "--no-fail-fast", "--features", &features];
    workspace.cargo("test").args(all).arg("--no-run").run()?;
    thread::scope(|scope| {
        // It keeps one core busy, and the tests often leave one idle.
        let (own, dx) = (shell.clone(), workspace.target("debug/cargo-dx"));
        let assembly = has_ptxas.then(|| scope.spawn(move || assemble(&own, &dx)));
        workspace.cargo("test").args(all).run()?;
        assembly.map_or(Ok(()), |thread| thread.join().expect("it returns its errors"))
    })?;
    if !has_driver {
        missing_driver_is_an_error(workspace)?;
    }
    // Naming the whole workspace gives other crates the same features, so their builds serve again.
    let checked = ["--workspace", "--test", "check", "--features", &format!("{CHECK_MODE}/check")];
    workspace.cargo("test").args(checked).run()?;

    for skipped in skipped.0 {
        eprintln!("xtask: skipped {skipped}");
    }
    eprintln!("xtask: all checks that ran have passed");
    Ok(())
}

fn debian_tool(shell: &Shell, name: &str) -> Result<()> {
    if install::has(shell, name) { Ok(()) } else { install::apt(shell, &[name]) }
}

/// Every feature of every package, but for check mode.
fn features(workspace: &Workspace) -> String {
    let packages =
        workspace.packages().iter().filter(|package| package.name.as_str() != CHECK_MODE);
    let features = packages.flat_map(|package| {
        let unchecked = package.features.keys().filter(|feature| !feature.ends_with("check"));
        unchecked.map(|feature| format!("{}/{feature}", package.name))
    });
    features.collect::<Vec<_>>().join(",")
}

fn missing_driver_is_an_error(workspace: &Workspace) -> Result<()> {
    // `cargo test` has built the program.
    let saxpy = workspace.shell.cmd(workspace.target("debug/saxpy"));
    let output = saxpy.env("DX_BACKEND", "cuda").ignore_status().output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.code() == Some(1) && output.stdout.is_empty() && message.contains("driver"),
        "with no driver, DX_BACKEND=cuda must give an error that says so, but it gave {output:?}"
    );
    eprintln!("xtask: with no driver, DX_BACKEND=cuda rightly says: {}", message.trim_end());
    Ok(())
}

fn assemble(shell: &Shell, dx: &Path) -> Result<()> {
    // The conformance suite takes minutes to compile again, and has its own test with ptxas.
    let listing =
        cmd!(shell, "{dx} build-ptx --workspace --exclude dx-conformance").quiet().read()?;
    // Each file's kernels are indented below it.
    for file in listing.lines().filter(|line| !line.starts_with(' ')) {
        cmd!(shell, "ptxas -arch=sm_90 --split-compile=0 {file} -o {file}.cubin").quiet().run()?;
        eprintln!("xtask: ptxas assembled {file}");
    }
    Ok(())
}
