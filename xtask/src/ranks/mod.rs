//! `cargo xtask ranks`: the lattice-Boltzmann example as an MPI job.

mod hosts;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use xshell::cmd;

use crate::workspace::Workspace;
use crate::{cuda, setup};
use hosts::TwoHosts;
pub use hosts::prepare as prepare_hosts;

const PROGRAM: &str = "lattice_boltzmann_ranks";

#[derive(Default)]
struct Job {
    ranks: usize,
    /// The ranks take these in turn. With none, each takes its best device.
    backends: Vec<String>,
    on_two_hosts: bool,
    arguments: Vec<OsString>,
}

pub fn run(workspace: &Workspace, arguments: &[OsString]) -> Result<()> {
    let job = Job::parse(arguments)?;
    setup::run(workspace)?;
    setup::mpi(&workspace.shell)?;
    let features = &format!("mpi,{}", cuda::backend_features(&workspace.shell));
    let program = ["--release", "--package=dx-examples", "--bin", PROGRAM, "--features", features];
    workspace.cargo("build").args(program).run()?;
    let program = workspace.target("release").join(PROGRAM);
    print!("{}", job.output(workspace, &program, Path::new("."))?);
    Ok(())
}

/// Compares the checksums of a few short jobs with that of the example for one device. `cargo test`
/// must have built both programs.
pub fn compare(workspace: &Workspace, with_two_hosts: bool) -> Result<()> {
    let (shell, folder) = (&workspace.shell, tempfile::tempdir()?);
    let arguments = ["--height=12", "--steps=30"];
    let alone = workspace.target("debug/lattice_boltzmann");
    let alone = {
        let _in_folder = shell.push_dir(folder.path());
        cmd!(shell, "{alone} {arguments...}").env("DX_BACKEND", "cpu").quiet().read()?
    };
    let want = format!("checksum={}", alone.rsplit(' ').next().unwrap_or_default());

    let jobs = [
        (1, "cpu", false),
        (3, "cpu", false),
        (2, "opencl,cpu", false),
        (4, "cpu", with_two_hosts),
    ];
    for (ranks, backends, on_two_hosts) in jobs {
        let backends = backends.split(',').map(String::from).collect();
        let job =
            Job { ranks, backends, on_two_hosts, arguments: arguments.map(Into::into).into() };
        let output =
            job.output(workspace, &workspace.target("debug").join(PROGRAM), folder.path())?;
        ensure!(output.lines().last() == Some(&want), "{ranks} ranks must give {want}:\n{output}");
    }
    eprintln!("xtask: 1 to 4 ranks all give {want}");
    Ok(())
}

impl Job {
    fn parse(arguments: &[OsString]) -> Result<Self> {
        let mut arguments = arguments.iter();
        let ranks = arguments.next().and_then(|count| count.to_str()?.parse().ok());
        let Some(ranks @ 1..) = ranks else { bail!("`ranks` needs the number of ranks first") };
        let mut job = Self { ranks, ..Self::default() };
        while let Some(argument) = arguments.next() {
            if argument == "--backends" {
                let list = arguments.next().context("--backends needs a list, as in opencl,cpu")?;
                job.backends = list.to_string_lossy().split(',').map(String::from).collect();
            } else if argument == "--two-hosts" {
                job.on_two_hosts = true;
            } else {
                job.arguments.push(argument.clone());
            }
        }
        Ok(job)
    }

    /// Runs the job in `folder`, and returns what it prints on standard output.
    fn output(&self, workspace: &Workspace, program: &Path, folder: &Path) -> Result<String> {
        let hosts = if self.on_two_hosts { Some(TwoHosts::new(&workspace.shell)?) } else { None };
        let mut command = hosts.as_ref().map_or_else(|| Command::new("mpirun"), TwoHosts::mpirun);
        command.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]);
        for rank in 0..self.ranks {
            // Each rank is an application context of its own, so that it can have its own backend.
            if rank != 0 {
                command.arg(":");
            }
            command.args(["-n", "1"]);
            if hosts.is_some() {
                command.args(["--host", hosts::ADDRESSES[2 * rank / self.ranks]]);
            }
            if !self.backends.is_empty() {
                let backend = &self.backends[rank % self.backends.len()];
                command.args(["env", &format!("DX_BACKEND={backend}")]);
            }
            command.arg(program).args(&self.arguments);
        }
        let output = command.current_dir(folder).stderr(Stdio::inherit()).output()?;
        let text = String::from_utf8(output.stdout)?;
        ensure!(output.status.success(), "the job has failed\n{text}");
        Ok(text)
    }
}
