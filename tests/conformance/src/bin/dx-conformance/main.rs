//! Runs the conformance suite on every device that dx finds.

mod report;
mod run;

use std::env;
use std::error::Error;
use std::num::NonZero;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use dx_conformance::{Case, Child};
use dx_runtime::{Backend, Device};

use crate::run::Outcome;

/// Runs dx's conformance suite on every device found.
#[derive(Parser)]
struct Options {
    /// Run only the cases whose name holds one of these texts
    filters: Vec<String>,
    /// Run only on this backend's devices: cuda, opencl or cpu
    #[arg(long)]
    backend: Option<Backend>,
    /// Print the names of the cases, and run none
    #[arg(long)]
    list: bool,
    /// Leave small launches unspecialised, with every bounds check, as other programs do
    #[arg(long)]
    plain: bool,
    /// Give OpenCL devices that are CPUs the passes and the OpenCL C of a GPU
    #[arg(long)]
    as_gpu: bool,
    /// Let dx refuse a case for what the device lacks, such as f64 or room for 1024 threads
    #[arg(long)]
    allow_refusals: bool,
    /// How many cases run at once
    #[arg(long, default_value = "2")]
    jobs: NonZero<usize>,
    /// The seconds after which a case counts as hung, and ends the run
    #[arg(long, default_value = "180")]
    timeout: u64,
    /// Be the child process of a case
    #[arg(long, hide = true)]
    child: Option<String>,
}

fn main() -> ExitCode {
    match suite(Options::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Does what the options ask, and returns whether nothing failed.
fn suite(options: Options) -> Result<bool, Box<dyn Error>> {
    if let Some(child) = &options.child {
        Child::run(child).map_err(|stop| format!("{stop:?}"))?;
        return Ok(true);
    }
    let (mut cases, filters) = (Case::all(), &options.filters);
    if let Some(unmatched) =
        filters.iter().find(|it| !cases.iter().any(|case| case.name().contains(*it)))
    {
        return Err(format!("no case has `{unmatched}` in its name; `--list` prints them").into());
    }
    cases.retain(|case| filters.is_empty() || filters.iter().any(|it| case.name().contains(it)));
    if options.list {
        cases.iter().for_each(|case| println!("{}", case.name()));
        return Ok(true);
    }

    Child::prepare();
    if options.as_gpu {
        dx_runtime::__private::lower_cpus_as_gpus();
    }
    let mut report = report::Report::default();
    report.allows_refusals = options.allow_refusals;
    let devices = devices(options.backend)?;
    let enabled =
        [(Backend::Cuda, cfg!(feature = "cuda")), (Backend::OpenCl, cfg!(feature = "opencl"))];
    for (backend, _) in enabled.into_iter().filter(|&(_, on)| on && options.backend.is_none()) {
        if !devices.iter().any(|device| device.backend() == backend) {
            let required =
                backend == Backend::OpenCl && env::var("CI").is_ok_and(|ci| ci == "true");
            report.missing(backend, Device::open(backend, 0).err(), required);
        }
    }
    for device in devices {
        println!("running {} cases on {device}", cases.len());
        let outcomes = run_on(&device, &cases, &options);
        let hung = has_hung(&outcomes);
        report.add(&device, outcomes);
        if hung {
            // Closing the device would wait for the kernel that hangs.
            report.print();
            std::process::exit(1);
        }
    }
    Ok(report.print())
}

/// Runs the cases in which every launch is specialised, and then the others. The setting is
/// process-wide, so the two groups cannot overlap.
fn run_on(device: &Device, cases: &[&'static Case], options: &Options) -> Vec<(String, Outcome)> {
    // dx-kernels gives a CPU few threads, so no real launch of its kernels has guards there, and
    // PoCL takes seconds over each further build.
    let is_plain = |case: &&Case| {
        let topics = ["primitives::", "closures::"];
        options.plain || !device.is_gpu() && topics.iter().any(|it| case.name().starts_with(it))
    };
    let (plain, specialised): (Vec<_>, Vec<_>) = cases.iter().copied().partition(is_plain);
    let timeout = Duration::from_secs(options.timeout);
    let mut outcomes = Vec::new();
    for (cases, specialises) in [(specialised, true), (plain, false)] {
        dx_runtime::__private::specialise_every_launch(specialises);
        outcomes.extend(run::all(&cases, device, options.jobs.get(), timeout));
        if has_hung(&outcomes) {
            break;
        }
    }
    outcomes
}

fn has_hung(outcomes: &[(String, Outcome)]) -> bool {
    outcomes.iter().any(|(_, outcome)| matches!(outcome, Outcome::Hung))
}

/// Every device, or those of the `only` backend, for which it is an error to have none.
fn devices(only: Option<Backend>) -> dx_runtime::Result<Vec<Device>> {
    // Starting an OpenCL driver takes long under Valgrind.
    if only == Some(Backend::Cpu) {
        return Ok(vec![Device::open(Backend::Cpu, 0)?]);
    }
    let mut devices = Device::all()?;
    if let Some(backend) = only {
        devices.retain(|device| device.backend() == backend);
        if devices.is_empty() {
            // Its error says what is missing.
            devices.push(Device::open(backend, 0)?);
        }
    }
    Ok(devices)
}
