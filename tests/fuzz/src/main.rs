//! Runs random kernels on every device, and compares the results bit for bit.

mod check;
mod generate;
#[path = "../worker.rs"]
mod worker;

use std::error::Error;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, io};

use clap::Parser;
use dx_fuzz::CASES;
use dx_runtime::{Backend, Device};

use worker::Worker;

/// The exit status when no kernel that was built is among those chosen.
const NOTHING_CHOSEN: u8 = 3;

/// Runs the random kernels that were built in, and compares each device with the CPU backend.
#[derive(Parser)]
struct Options {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds [default: all that were built, or 1 with --source]
    #[arg(long)]
    count: Option<u64>,
    /// Only every Nth kernel, starting at I, which counts from 0
    #[arg(long, value_name = "I/N", default_value = "0/1", value_parser = shard)]
    shard: (usize, usize),
    /// Only the devices of this backend: cuda, opencl or cpu
    #[arg(long)]
    backend: Option<Backend>,
    /// Only the device of this number within the backend
    #[arg(long, requires = "backend")]
    device: Option<usize>,
    /// The seconds after which a kernel counts as hung
    #[arg(long, default_value_t = 60)]
    timeout: u64,
    /// Prints the kernels of any seeds, and runs nothing
    #[arg(long)]
    source: bool,
    /// Runs as the worker process for the device of this number
    #[arg(long, hide = true, requires = "backend")]
    worker: Option<usize>,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let parts = text.split_once('/').and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
    parts.filter(|(i, n)| i < n).ok_or("write I/N with I below N, such as 0/4")
}

fn main() -> ExitCode {
    run(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("dx-fuzz: {error}");
        ExitCode::from(2)
    })
}

fn run(options: &Options) -> Result<ExitCode, Box<dyn Error>> {
    if let Some((backend, index)) = options.backend.zip(options.worker) {
        return serve(backend, index).map(|()| ExitCode::SUCCESS);
    }
    let count = options.count.unwrap_or(if options.source { 1 } else { u64::MAX });
    let range = options.seed..options.seed.saturating_add(count);
    if options.source {
        range.for_each(|seed| print!("{}", generate::source(seed)));
        return Ok(ExitCode::SUCCESS);
    }

    let seeds = CASES.iter().map(|case| case.seed).filter(|seed| range.contains(seed));
    let (shard, shards) = options.shard;
    let seeds: Vec<_> = seeds.skip(shard).step_by(shards).collect();
    if seeds.is_empty() {
        eprintln!("dx-fuzz: none of the chosen seeds is built into this program");
        return Ok(ExitCode::from(NOTHING_CHOSEN));
    }
    let mut failed = 0;
    for device in devices(options)? {
        failed += run_on(&device, &seeds, Duration::from_secs(options.timeout))?;
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The devices to test. A missing backend is an error only if it was asked for, or is OpenCL in CI.
fn devices(options: &Options) -> Result<Vec<Device>, Box<dyn Error>> {
    if let Some((backend, index)) = options.backend.zip(options.device) {
        return Ok(vec![Device::open(backend, index)?]);
    }
    let mut devices = Device::all()?;
    let has = |backend| devices.iter().any(|device| device.backend() == backend);
    for backend in options.backend.map_or(vec![Backend::Cuda, Backend::OpenCl], |only| vec![only]) {
        if !has(backend)
            && let Err(why) = Device::open(backend, 0)
        {
            let in_ci = cfg!(feature = "opencl") && env::var("CI").as_deref() == Ok("true");
            if options.backend.is_some() || in_ci && backend == Backend::OpenCl {
                return Err(why.into());
            }
            println!("{backend} not tested: {why}");
        }
    }
    devices.retain(|device| options.backend.is_none_or(|only| device.backend() == only));
    Ok(devices)
}

/// Runs the kernels in worker processes, prints the totals, and returns how many failed.
fn run_on(device: &Device, seeds: &[u64], timeout: Duration) -> Result<usize, Box<dyn Error>> {
    let (mut panicked, mut failed, mut idle) = (0, 0, None);
    for &seed in seeds {
        let mut worker = match idle.take() {
            Some(worker) => worker,
            None => start_worker(device)?,
        };
        let answer = worker.ask(&seed.to_string(), timeout);
        match answer.and_then(|answer| answer.parse::<bool>().map_err(|_| answer)) {
            Ok(has_panicked) => {
                panicked += usize::from(has_panicked);
                idle = Some(worker);
            }
            // The worker ends here, because a wrong kernel may have damaged its memory.
            Err(why) => {
                failed += 1;
                println!(
                    "FAILED seed {seed} on {device}: {why}\n  \
                     its source: cargo run -p dx-fuzz -- --source --seed {seed}"
                );
            }
        }
    }
    let passed = seeds.len() - failed;
    println!("{passed} passed, {failed} failed, {panicked} rightly panicked on {device}");
    Ok(failed)
}

/// Starts this program again, as a process that calls [`serve`] for `device`.
fn start_worker(device: &Device) -> io::Result<Worker> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(format!("--backend={}", device.backend()));
    command.arg(format!("--worker={}", device.index()));
    Worker::start(&mut command)
}

/// The worker process. It answers each seed with `true` if the kernel passed with a panic, `false`
/// if it passed without one, and otherwise with what went wrong.
fn serve(backend: Backend, index: usize) -> Result<(), Box<dyn Error>> {
    check::install_hook();
    let queue = Device::open(backend, index)?.queue()?;
    let cpu = Device::open(Backend::Cpu, 0)?.queue()?;
    let run_seed = |request: &str| -> Result<bool, Box<dyn Error>> {
        let seed: u64 = request.parse()?;
        let case = CASES.iter().find(|case| case.seed == seed).ok_or("no such seed was built")?;
        // Odd seeds run the code that small launches get.
        dx_runtime::__private::specialise_every_launch(seed.is_multiple_of(2));
        check::case(case, &queue, &cpu)
    };
    worker::serve(|request| match run_seed(request) {
        Ok(has_panicked) => has_panicked.to_string(),
        Err(error) => error.to_string(),
    })?;
    Ok(())
}
