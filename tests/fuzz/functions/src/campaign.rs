//! Runs batches on a device, with a worker process on each core, and reports the failures.

use std::ops::Range;
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::Result;
use dx_runtime::Device;
use tempfile::TempDir;

use crate::batch::Batch;
use crate::device::{WRONG_RESULT, results_file};
use crate::explain::explain;
use crate::worker::Worker;
use crate::{generate, source};

/// The worker's answer when all is well.
pub const PASSED: &str = "passed";

#[derive(clap::Args)]
pub struct Limits {
    /// How many workers run at once [default: one for each core]
    #[arg(long)]
    jobs: Option<std::num::NonZero<usize>>,
    /// Starts no kernel on a device after it has run for so many seconds
    #[arg(long)]
    seconds: Option<u64>,
    /// The seconds after which a kernel counts as hung
    #[arg(long, default_value_t = 120)]
    timeout: u64,
    /// Stops at the first failure
    #[arg(long)]
    pub fail_fast: bool,
}

#[derive(Default)]
pub struct Tally {
    pub passed: u64,
    /// The seeds of the functions that failed.
    pub failed: Vec<u64>,
    pub time: Duration,
}

/// The testing of one device.
pub struct Campaign<'a> {
    pub device: Device,
    limits: &'a Limits,
    tally: Mutex<Tally>,
}

impl<'a> Campaign<'a> {
    pub fn new(device: Device, limits: &'a Limits) -> Self {
        Self { device, limits, tally: Mutex::default() }
    }

    pub fn tally(&self) -> std::sync::MutexGuard<'_, Tally> {
        self.tally.lock().expect("nothing panics while it holds the lock")
    }

    /// Runs those functions of the batches that are among `seeds`.
    pub fn run(&self, batches: &[Batch], seeds: &Range<u64>) -> Result<()> {
        let jobs = self.limits.jobs.map_or_else(thread::available_parallelism, Ok)?.get();
        // Each share of the kernels costs the start of a worker. About two shares for each job keep
        // all cores busy to the end.
        let shares_of_batch = (2 * jobs).div_ceil(batches.len().max(1));
        let mut shares = Vec::new();
        for batch in batches {
            let chosen = batch.seeds.start.max(seeds.start)..batch.seeds.end.min(seeds.end);
            let kernels: Vec<_> = source::kernels(chosen).collect();
            let size = kernels.len().div_ceil(shares_of_batch).max(1);
            shares.extend(kernels.chunks(size).map(|kernels| (batch, kernels.to_vec())));
        }

        let (shares, start) = (Mutex::new(shares.into_iter()), Instant::now());
        let next = || shares.lock().expect("taking a share does not panic").next();
        let work = || -> Result<()> {
            while let Some((batch, kernels)) = next() {
                let mut runner =
                    Runner { campaign: self, batch, cache: TempDir::new()?, idle: None };
                for seeds in kernels.into_iter().take_while(|_| !self.is_over(start.elapsed())) {
                    runner.test_kernel(seeds)?;
                }
            }
            Ok(())
        };
        let outcome = thread::scope(|scope| {
            let threads: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("it returns its errors"))
        });
        self.tally().time += start.elapsed();
        outcome
    }

    /// Whether to start no more kernels, because of `--seconds` or `--fail-fast`. `running` is the
    /// time of the current [`run`](Self::run), which the tally does not include yet.
    pub fn is_over(&self, running: Duration) -> bool {
        let tally = self.tally();
        let is_late =
            self.limits.seconds.is_some_and(|max| (tally.time + running).as_secs() >= max);
        is_late || self.limits.fail_fast && !tally.failed.is_empty()
    }
}

/// Runs kernels of one batch, and starts a new worker after each failure.
struct Runner<'a> {
    campaign: &'a Campaign<'a>,
    batch: &'a Batch,
    /// The drivers' caches, which spare a new worker the builds and would otherwise fill the disk.
    cache: TempDir,
    idle: Option<Worker>,
}

impl Runner<'_> {
    /// Runs the functions of one kernel together, and one by one if that fails.
    fn test_kernel(&mut self, seeds: Range<u64>) -> Result<()> {
        let mut failures = Vec::new();
        if let Some(together) = self.failure(&seeds)? {
            for seed in seeds.clone() {
                failures.extend(self.failure(&(seed..seed + 1))?.map(|why| (seed, why)));
            }
            if failures.is_empty() {
                let why = format!("{together}, only when the functions {seeds:?} run together");
                failures.push((seeds.start, why));
            }
        }
        for (seed, why) in &failures {
            self.report(*seed, why);
        }
        let mut tally = self.campaign.tally();
        tally.passed += seeds.end - seeds.start - failures.len() as u64;
        tally.failed.extend(failures.iter().map(|(seed, _)| seed));
        Ok(())
    }

    /// What goes wrong when these functions run, if anything.
    fn failure(&mut self, seeds: &Range<u64>) -> Result<Option<String>> {
        let mut worker = self.idle.take().map_or_else(|| self.start(), Ok)?;
        let timeout = Duration::from_secs(self.campaign.limits.timeout);
        match worker.ask(&format!("{} {}", seeds.start, seeds.end), timeout) {
            Ok(answer) if answer == PASSED => {
                self.idle = Some(worker);
                Ok(None)
            }
            // The worker ends here, because a wrong function may have damaged its memory.
            Ok(why) | Err(why) => Ok(Some(why)),
        }
    }

    fn start(&self) -> Result<Worker> {
        let (device, Batch { folder, seeds }) = (&self.campaign.device, self.batch);
        let mut command = Command::new(env::current_exe()?);
        command
            .arg("worker")
            .arg(folder)
            .args([seeds.start, seeds.end].map(|seed| seed.to_string()));
        command.args([device.backend().to_string(), device.index().to_string()]);
        command.env("POCL_CACHE_DIR", self.cache.path()).env("CUDA_CACHE_PATH", self.cache.path());
        // The other cores have workers of their own.
        command.env("POCL_MAX_PTHREAD_COUNT", "1");
        Ok(Worker::start(&mut command)?)
    }

    fn report(&self, seed: u64, why: &str) {
        let device = &self.campaign.device;
        let mut report = format!("FAILED function {seed} on {device}: {why}\n");
        report += &generate::function(seed);
        if why == WRONG_RESULT {
            let file = results_file(&self.batch.folder, device, seed);
            report += &explain(&file).unwrap_or_else(|error| {
                format!(
                    "The input is not known here ({error:#}). Where there is Rust, run \
                     `cargo run -p dx-fuzz-functions -- explain` on {}",
                    file.display()
                )
            });
        }
        println!("{report}\n");
    }
}
