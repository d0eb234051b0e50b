//! `cargo xtask test`.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::{env, io, thread};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace::Workspace;
use crate::{cuda, drivers, install, python, ranks, setup};

/// The package that tests check mode.
pub const CHECK_MODE: &str = "dx-check-mode";

/// The features that turn check mode on. It slows the CPU backend, so only its own tests get it.
const CHECK_FEATURES: [&str; 2] = ["dx-runtime/check", "dx-std/__check"];

const MPI: &str = "dx-mpi";
const PYTHON: &str = "dx-python";

/// The tests that build packages as a user would.
const PACKAGE_TESTS: [&str; 2] = ["--test=cli", "--test=packages"];

/// What this machine cannot check.
#[derive(Default)]
struct Skipped(Vec<String>);

impl Skipped {
    /// Records that `check` is skipped unless `need` is met. In CI a skipped check is an error.
    fn unless<T>(&mut self, check: &str, need: Result<T>) -> Result<Option<T>> {
        if env::var("CI").as_deref() == Ok("true") {
            return need.map(Some).with_context(|| format!("CI cannot skip {check}"));
        }
        if let Err(error) = &need {
            self.0.push(format!("{check}: {error:#}"));
        }
        Ok(need.ok())
    }
}

/// With `is_long`, it also runs the tests that take too long for CI.
pub fn run(workspace: &Workspace, is_long: bool) -> Result<()> {
    let shell = &workspace.shell;
    let mut skipped = Skipped::default();
    setup::rust_src(workspace)?;
    let has_opencl = skipped.unless("OpenCL", setup::opencl(shell))?.is_some();
    skipped.unless("Oclgrind's checks", debian_tool(shell, "oclgrind"))?;
    if is_long {
        skipped.unless("Valgrind's checks", debian_tool(shell, "valgrind"))?;
    }
    skipped.unless("the check with gdb", debian_tool(shell, "gdb"))?;
    let has_mpi = skipped.unless("dx-mpi", setup::mpi(shell))?.is_some();
    let has_python = skipped.unless("dx-python", python::tools(shell))?.is_some();
    let has_ptxas = skipped.unless("the checks with ptxas", cuda::tools(shell))?.is_some();

    let has_driver = cuda::has_driver(shell);
    if !has_driver {
        skipped.0.push("running on CUDA: there is no NVIDIA driver".into());
    }

    // One build has every backend, and the tests run on each device that it finds.
    let (mut packages, mut excluded) = (vec!["--workspace"], vec![CHECK_MODE]);
    for (name, can_build) in [(MPI, has_mpi), (PYTHON, has_python)] {
        if !can_build {
            packages.extend(["--exclude", name]);
            excluded.push(name);
        }
    }
    let features = features(workspace, &excluded);
    let packages = &packages[..];
    let all =
        &[packages, &["--exclude", CHECK_MODE, "--no-fail-fast", "--features", &features]].concat();
    workspace.cargo("test").args(all).arg("--no-run").run()?;
    let run_tests = |more: &[&str]| Command::from(workspace.cargo("test").args(all).args(more));
    let (mut of_packages, mut others) = (run_tests(&PACKAGE_TESTS), run_tests(&["--", "--exact"]));
    if is_long {
        // `stand_in` is ignored because it is a program for other tests to start.
        of_packages.args(["--", "--include-ignored", "--skip", "stand_in::"]);
    } else {
        others.args(["--skip", "every_case_on_every_device", "--skip", "memcheck_finds_nothing"]);
    }
    let names = workspace.cargo("test").args(all).args(PACKAGE_TESTS).args(["--", "--list"]);
    for name in names.read()?.lines().filter_map(|line| line.strip_suffix(": test")) {
        others.args(["--skip", name]);
    }
    thread::scope(|scope| {
        // The package tests mostly wait for each other's cargo, so they run beside the others.
        let of_packages = scope.spawn(|| of_packages.output());
        let others = others.status()?;
        let suite = if is_long { Ok(()) } else { short_suite(workspace, has_opencl, has_driver) };
        let of_packages = of_packages.join().expect("it returns its errors")?;
        io::stderr().write_all(&of_packages.stderr)?;
        io::stdout().write_all(&of_packages.stdout)?;
        ensure!(others.success() && of_packages.status.success(), "some tests have failed");
        suite
    })?;
    if is_long {
        workspace.cargo("test").args(all).args(["--test=bench", "--", "--ignored"]).run()?;
        if has_ptxas {
            assemble(shell, &workspace.target("debug/cargo-dx"))?;
        }
    }
    if let Some(packages) =
        skipped.unless("other OpenCL drivers", drivers::Packages::install(shell))?
    {
        let build = workspace.cargo("test").args(all).arg("--no-run");
        drivers::sample(workspace, &packages, build, is_long)?;
    }
    if has_mpi {
        let two_hosts = skipped.unless("MPI on two hosts", ranks::prepare_hosts(shell))?;
        ranks::compare(workspace, two_hosts.is_some())?;
    }
    if !has_driver {
        missing_driver_is_an_error(workspace)?;
    }
    // Naming the whole workspace gives other crates the same features, so none is built again.
    let checked = ["--test", "check", "--features", &format!("{CHECK_MODE}/check")];
    // These two are built again for check mode, which takes far longer than its tests run.
    let unoptimised = ["dx-kernels", "dx-examples"]
        .map(|name| format!("--config=profile.dev.package.{name}.opt-level=0"));
    workspace.cargo("test").args(packages).args(checked).args(unoptimised).run()?;

    for skipped in skipped.0 {
        eprintln!("xtask: skipped {skipped}");
    }
    eprintln!("xtask: all checks that ran have passed");
    Ok(())
}

/// The conformance suite, with only every sixth case of the topics that OpenCL builds most slowly.
fn short_suite(workspace: &Workspace, has_opencl: bool, has_cuda: bool) -> Result<()> {
    const SLOW_TOPICS: [&str; 11] = [
        "arrays::",
        "closures::",
        "crates::",
        "numbers::",
        "primitives::",
        "rust::",
        "tiles::",
        "tuning::",
        "specialisation::counted_loops::",
        "specialisation::searches::",
        "specialisation::unusual_floats::",
    ];
    let (shell, suite) = (&workspace.shell, workspace.target("debug/dx-conformance"));
    cmd!(shell, "{suite} --backend=cpu").quiet().run()?;
    if has_cuda {
        cmd!(shell, "{suite} --backend=cuda").quiet().run()?;
    }
    if has_opencl {
        let names = cmd!(shell, "{suite} --list").quiet().read()?;
        let is_slow = |name: &&str| SLOW_TOPICS.iter().any(|topic| name.starts_with(topic));
        let (slow, mut cases): (Vec<_>, Vec<_>) = names.lines().partition(is_slow);
        eprintln!("xtask: OpenCL gets a sixth of {SLOW_TOPICS:?}; --long runs them all");
        cases.extend(slow.into_iter().step_by(6));
        cmd!(shell, "{suite} --backend=opencl {cases...}").quiet().run()?;
    }
    Ok(())
}

fn debian_tool(shell: &Shell, name: &str) -> Result<()> {
    if install::has(shell, name) { Ok(()) } else { install::apt(shell, &[name]) }
}

/// Every feature of the workspace, except [`CHECK_FEATURES`] and those that belong to an `excluded`
/// package or depend on one.
fn features(workspace: &Workspace, excluded: &[&str]) -> String {
    let needs_excluded =
        |implied: &String| implied.strip_prefix("dep:").is_some_and(|it| excluded.contains(&it));
    let mut features = Vec::new();
    for package in workspace.packages().iter().filter(|it| !excluded.contains(&it.name.as_str())) {
        for (feature, implied) in &package.features {
            let feature = format!("{}/{feature}", package.name);
            if !CHECK_FEATURES.contains(&feature.as_str()) && !implied.iter().any(needs_excluded) {
                features.push(feature);
            }
        }
    }
    features.join(",")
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

/// Has ptxas assemble the stored file of each package.
fn assemble(shell: &Shell, dx: &Path) -> Result<()> {
    // This compiles each package again, so only `--long` runs it. The conformance suite has a test
    // of its own with ptxas.
    let listing = cmd!(shell, "{dx} build-ptx --workspace").quiet().read()?;
    // Each file's kernels are indented below it.
    for file in listing.lines().filter(|line| !line.starts_with(' ')) {
        cmd!(shell, "ptxas -arch=sm_90 --split-compile=0 {file} -o {file}.cubin").quiet().run()?;
        eprintln!("xtask: ptxas assembled {file}");
    }
    Ok(())
}
