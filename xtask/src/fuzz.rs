//! `cargo xtask fuzz`.

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use xshell::cmd;

use crate::workspace::Workspace;
use crate::{bundle, cuda, setup};

/// The kernels in one program. Each program repeats the runtime, and a large one is slow to build.
const BATCH: u64 = 250;

struct Options {
    seeds: Range<u64>,
    bundle: bool,
    /// The runner's `--backend` option.
    backend: Option<String>,
}

impl Options {
    fn parse(arguments: &[OsString]) -> Result<Self> {
        let (mut seed, mut count, mut bundle, mut backend) = (0u64, 100, false, None);
        let mut arguments = arguments.iter().map(|argument| argument.to_string_lossy());
        while let Some(flag) = arguments.next() {
            let mut value = || arguments.next().with_context(|| format!("{flag} needs a value"));
            match &*flag {
                "--seed" => seed = value()?.parse().context("--seed takes a number")?,
                "--count" => count = value()?.parse().context("--count takes a number")?,
                "--backend" => backend = Some(format!("--backend={}", value()?)),
                "--bundle" => bundle = true,
                _ => {
                    bail!("fuzz takes --seed N, --count N, --backend NAME and --bundle, not {flag}")
                }
            }
        }
        let seeds = seed..seed.saturating_add(count);
        ensure!(!seeds.is_empty(), "--count must be at least 1");
        ensure!(
            !bundle || backend.is_none(),
            "a bundle has every backend; give --backend to its run.sh"
        );
        Ok(Self { seeds, bundle, backend })
    }

    fn batches(&self) -> impl Iterator<Item = Range<u64>> {
        let starts = self.seeds.clone().step_by(BATCH as usize);
        starts.map(|start| start..self.seeds.end.min(start.saturating_add(BATCH)))
    }
}

pub fn run(workspace: &Workspace, arguments: &[OsString]) -> Result<()> {
    let (options, shell) = (Options::parse(arguments)?, &workspace.shell);
    setup::rust_src(workspace)?;
    if options.bundle {
        return write_bundle(workspace, &options);
    }
    let features = cuda::backend_features(shell);

    let mut failed = Vec::new();
    for seeds in options.batches() {
        let runner = build(workspace, &seeds, features)?;
        if shell.cmd(runner).args(&options.backend).quiet().run().is_err() {
            failed.push(seeds);
        }
    }
    ensure!(failed.is_empty(), "there were failures among the seeds {failed:?}; see above");
    println!("the kernels of the seeds {:?} have all passed", options.seeds);
    Ok(())
}

fn write_bundle(workspace: &Workspace, options: &Options) -> Result<()> {
    let (shell, dist) = (&workspace.shell, workspace.root().join("dist/fuzz"));
    shell.remove_path(&dist)?;
    shell.create_dir(&dist)?;
    for script in ["tests/fuzz/run.sh", "xtask/machine.sh"] {
        shell.copy_file(workspace.root().join(script), &dist)?;
    }
    let mut runners = Vec::new();
    for seeds in options.batches() {
        let runner = dist.join(format!("seeds-{}-{}", seeds.start, seeds.end - 1));
        shell.copy_file(build(workspace, &seeds, "opencl,cuda")?, &runner)?;
        // Most of a runner is the text of its PTX.
        cmd!(shell, "gzip {runner}").quiet().run()?;
        runners.push(runner.with_extension("gz"));
    }
    bundle::print_size(&dist, runners)
}

/// Builds the runner of these seeds, in place of the last one.
fn build(workspace: &Workspace, seeds: &Range<u64>, features: &str) -> Result<PathBuf> {
    let (shell, root, start) = (&workspace.shell, workspace.root(), Instant::now());
    let (package, target) = (workspace.target("fuzz"), workspace.target(""));
    let manifest = shell.read_file(root.join("tests/fuzz/batch.toml"))?;
    shell.write_file(
        package.join("Cargo.toml"),
        manifest.replace("ROOT", &root.to_string_lossy()),
    )?;
    shell.copy_file(root.join("Cargo.lock"), &package)?;

    let cargo = env!("CARGO");
    cmd!(shell, "{cargo} build --manifest-path {package}/Cargo.toml --target-dir {target}")
        .args(["--features", features])
        .env("DX_FUZZ_SEEDS", format!("{seeds:?}"))
        .quiet()
        .run()
        .with_context(|| format!("the kernels of the seeds {seeds:?} do not build"))?;
    eprintln!("xtask: built the seeds {seeds:?} in {:.0?}", start.elapsed());
    Ok(workspace.target("debug/dx-fuzz-batch"))
}
