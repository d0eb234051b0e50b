//! The chores of the dx repository.

mod api;
mod bundle;
mod cuda;
mod drivers;
mod fuzz;
mod fuzz_functions;
mod install;
mod program;
mod ptx;
mod python;
mod ranks;
mod setup;
mod test;
mod workspace;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

use workspace::Workspace;

const USAGE: &str = "\
Usage: cargo xtask TASK

Tasks:
  setup      Installs what is missing of rust-src, an OpenCL device (PoCL) and Open MPI
  demo       Renders a hologram on every device: [--ply FILE] [--size WxH], and more under --help
  ranks      Runs the lattice-Boltzmann example as an MPI job: N [--backends A,B] [--two-hosts], and
             the example's own options
  bench      Times dx beside its peers on every device: [--json FILE], and more under --help
  build-ptx  Writes target/ptx/<crate>.ptx for each kernel crate: the options of `cargo dx build-ptx`
  test       Runs the tests on every device; --long adds the slowest
  drivers    Runs the suite on Intel's runtime, PoCL 7 and rusticl, and compiles every kernel for AMD's
             and Intel's GPUs: [--quick], and the names of the parts to run
  api        Compares the public API with its listing in tests/public-api, or with --update adds to it
  python     Checks the repository's Python with ruff and mypy
  fuzz       Compares random kernels on every device: [--seed N] [--count N] [--backend NAME];
             with --bundle, fills dist/fuzz/ with them for a GPU machine that has no Rust
  fuzz-functions
             Compares random integer functions with their native build: the same options, and
             --without FIX, which shows that they find a known fault
  bundle     Fills dist/ with programs for a GPU machine that has no Rust";

fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    if let Err(error) = run(&arguments) {
        eprintln!("xtask: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(arguments: &[OsString]) -> Result<()> {
    let Some((task, rest)) = arguments.split_first() else { bail!("name a task\n\n{USAGE}") };
    match (&*task.to_string_lossy(), rest) {
        ("demo", _) => program::run(&Workspace::open()?, "dx-examples", "hologram", rest),
        ("bench", _) => program::run(&Workspace::open()?, "dx-bench", "dx-bench", rest),
        ("build-ptx", _) => ptx::run(&Workspace::open()?, rest),
        ("drivers", _) => drivers::run(&Workspace::open()?, rest),
        ("fuzz", _) => fuzz::run(&Workspace::open()?, rest),
        ("fuzz-functions", _) => fuzz_functions::run(&Workspace::open()?, rest),
        ("ranks", _) => ranks::run(&Workspace::open()?, rest),
        ("setup", []) => setup::with_mpi(&Workspace::open()?),
        ("test", []) => test::run(&Workspace::open()?, false),
        ("test", [flag]) if flag == "--long" => test::run(&Workspace::open()?, true),
        ("api", []) => api::check(&Workspace::open()?),
        ("api", [flag]) if flag == "--update" => api::update(&Workspace::open()?),
        ("python", []) => python::check(&Workspace::open()?),
        ("bundle", []) => bundle::run(&Workspace::open()?),
        ("help" | "--help" | "-h", _) => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("there is no task `{}`\n\n{USAGE}", arguments.join(" ".as_ref()).display()),
    }
}
