//! Running cases on one device, each under a watchdog.

use std::any::Any;
use std::fmt;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use dx_conformance::{Case, Stop};
use dx_runtime::Device;

pub enum Outcome {
    Passed,
    Stopped(Stop),
    Hung,
}

/// Runs the cases, `jobs` at a time, and returns each one's name and outcome. After a case hangs,
/// no other starts.
pub fn all(
    cases: &[&'static Case],
    device: &Device,
    jobs: usize,
    timeout: Duration,
) -> Vec<(String, Outcome)> {
    let label = format!("{} {}", device.backend(), device.index());
    let waiting = Mutex::new(cases.iter());
    let next = || waiting.lock().unwrap().next();
    let worker = || {
        let mut outcomes = Vec::new();
        while let Some(case) = next() {
            let (name, start) = (case.name(), Instant::now());
            println!("{label}: {name} ...");
            let outcome = watched(case, device, timeout);
            println!("{label}: {name} [{:.1} s] {outcome}", start.elapsed().as_secs_f64());
            if let Outcome::Hung = outcome {
                *waiting.lock().unwrap() = [].iter();
            }
            outcomes.push((name, outcome));
        }
        outcomes
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.min(cases.len())).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

/// Runs the case on a new thread, which is abandoned if it has not ended within `timeout`.
fn watched(case: &'static Case, device: &Device, timeout: Duration) -> Outcome {
    // Nothing is sent. The thread drops `alive` when it returns or unwinds, which ends the wait.
    let (alive, ended) = mpsc::channel::<()>();
    let device = device.clone();
    // As much stack as a main thread has, because OpenCL drivers compile on the caller's.
    let thread = thread::Builder::new().name(case.name()).stack_size(8 << 20).spawn(move || {
        let _alive = alive;
        case.run(&device)
    });
    let thread = thread.expect("cannot start a thread");
    if ended.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
        return Outcome::Hung;
    }
    match thread.join() {
        Ok(Ok(())) => Outcome::Passed,
        Ok(Err(stop)) => Outcome::Stopped(stop),
        Err(payload) => Outcome::Stopped(Stop::Failed(message(&*payload).to_owned())),
    }
}

fn message(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("it panicked")
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => write!(f, "ok"),
            Self::Stopped(Stop::Failed(why)) => write!(f, "FAILED: {why}"),
            Self::Stopped(Stop::Unsupported(why)) => write!(f, "REFUSED: {why}"),
            Self::Stopped(Stop::Refused(why)) => write!(f, "refused, as expected: {why}"),
            Self::Stopped(Stop::Skipped(why)) => write!(f, "skipped: {why}"),
            Self::Hung => write!(f, "HUNG, so the run ends here"),
        }
    }
}
