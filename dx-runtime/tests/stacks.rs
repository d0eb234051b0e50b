//! The stacks on which the CPU backend runs kernels.
//!
//! These kernels need more stack than the GPU build allows, or call the host's API, so they cannot
//! be in the conformance suite.

#![cfg(all(dx_cpu, target_os = "linux"))]

use std::hint::black_box;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};
use std::{env, fs, thread};

use dx_runtime::{Backend, Device, ErrorKind, Launch, Queue, Result};
use dx_std::prelude::*;

const SIGABRT: i32 = 6;
const SIGSEGV: i32 = 11;

/// Keeps `depth + 1` frames of 100 KB live across `innermost`, and gives the sum of `seed..=seed +
/// depth`.
#[inline(never)]
fn descend(seed: u32, depth: u32, innermost: &dyn Fn()) -> u32 {
    let mut frame = [0; 25_000];
    frame[seed as usize % 1000] = seed + depth;
    black_box(&mut frame);
    let below = match depth {
        0 => {
            innermost();
            0
        }
        _ => descend(seed, depth - 1, innermost),
    };
    below + frame[seed as usize % 1000]
}

#[dx_global]
fn deep(depth: u32, out: Split<u32>) {
    for (i, out) in out {
        *out = descend(i as u32, depth, &|| dx_syncthreads!());
    }
}

#[dx_global]
fn large_array(out: Split<u32>) {
    for (i, out) in out {
        let mut table = [0; 300_000];
        table[i] = 1;
        black_box(&mut table);
        dx_syncthreads!();
        *out = table[i];
    }
}

fn queue() -> Result<Queue> {
    Device::open(Backend::Cpu, 0)?.queue()
}

fn run_deep(queue: &Queue, blocks: usize, threads: usize, depth: u32) -> Result<()> {
    let mut out = queue.zeros(blocks * threads)?;
    queue.launch(Launch::new(blocks, threads), deep, (depth, &mut out))?;
    let want = (0..out.len() as u32).map(|seed| (seed..=seed + depth).sum::<u32>());
    assert_eq!(queue.download(&out)?, Vec::from_iter(want));
    Ok(())
}

/// Runs `body` in a process of its own, in which only the test `name` runs.
fn in_child(name: &str, body: impl FnOnce() -> Result<()>) -> Output {
    if env::var_os("DX_TEST_CHILD").is_some() {
        body().unwrap();
        std::process::exit(0);
    }
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -c 0; exec "$@""#, "sh"]).arg(env::current_exe().unwrap());
    command.args(["--exact", name, "--nocapture"]).env("DX_TEST_CHILD", "1").output().unwrap()
}

#[track_caller]
fn assert_killed(output: &Output, signal: i32, message: &str) {
    let text = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.signal() == Some(signal) && text.contains(message), "{output:?}");
}

#[test]
fn an_overflow_is_an_error_and_the_queue_goes_on() -> Result<()> {
    let queue = queue()?;
    let mut out = queue.zeros::<u32>(1024)?;
    for launch in [Launch::new(1, 2), Launch::new(4, 256), Launch::new(1, 2)] {
        queue.launch(launch, large_array, (&mut out,))?;
        let error = queue.wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        assert_eq!(error.kernel(), Some("stacks::large_array"));
        assert!(error.to_string().contains("overflowed its stack"), "{error}");
        run_deep(&queue, 2, 8, 3)?;
    }
    // A block of one thread has no coroutine, so this overflows the executor's stack.
    for _ in 0..2 {
        let error = run_deep(&queue, 1, 1, 120).unwrap_err();
        assert!(error.to_string().contains("`stacks::deep` overflowed its stack"), "{error}");
    }
    run_deep(&queue, 2, 8, 3)
}

#[test]
fn endless_recursion_aborts_with_a_message() {
    let name = "endless_recursion_aborts_with_a_message";
    let output = in_child(name, || run_deep(&queue()?, 1, 1, 1 << 20));
    assert_killed(&output, SIGABRT, "kernel `stacks::deep` overflowed its stack");
}

#[test]
fn an_overflow_on_the_host_is_still_reported_by_rust() {
    let output = in_child("an_overflow_on_the_host_is_still_reported_by_rust", || {
        run_deep(&queue()?, 1, 2, 0)?;
        black_box(descend(0, 1 << 20, &|| {}));
        Ok(())
    });
    assert_killed(&output, SIGABRT, "has overflowed its stack");
}

#[test]
fn any_other_fault_still_ends_the_process() {
    let output = in_child("any_other_fault_still_ends_the_process", || {
        unsafe extern "C" {
            fn strlen(text: usize) -> usize;
        }
        run_deep(&queue()?, 1, 2, 0)?;
        // SAFETY: the first page is never mapped, so the process ends here.
        black_box(unsafe { strlen(black_box(8)) });
        Ok(())
    });
    assert_killed(&output, SIGSEGV, "");
}

#[test]
fn the_launching_thread_may_have_a_small_stack() -> Result<()> {
    let small = thread::Builder::new().stack_size(256 << 10);
    small.spawn(|| run_deep(&queue()?, 1, 4, 3)).unwrap().join().unwrap()
}

#[test]
fn stacks_are_released() {
    fn megabytes(field: &str) -> usize {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        line.split_whitespace().next().unwrap().parse::<usize>().unwrap() >> 10
    }
    let output = in_child("stacks_are_released", || {
        let queue = queue()?;
        run_deep(&queue, 1, 512, 3)?;
        let (peak, now) = (megabytes("VmHWM:"), megabytes("VmRSS:"));
        assert!(peak > 190 && now < 50, "{now} MiB of {peak} are left");

        // Shallow stacks stay in the pool, until the last device is closed.
        let before = megabytes("VmSize:");
        queue.launch(Launch::new(1, 512), count_at_barrier, (&mut queue.zeros::<u32>(1)?,))?;
        assert!(megabytes("VmSize:") > before + 500);
        drop(queue);
        assert!(megabytes("VmSize:") < before + 100);
        Ok(())
    });
    assert!(output.status.success(), "{output:?}");
}

#[dx_global]
fn count_at_barrier(out: Split<u32>) {
    let count = block::reduce(1, |a, b| a + b);
    out.into_iter().for_each(|(_, out)| *out = count);
}

/// Each thread launches `blocks` blocks of three threads, before and after a barrier of its own.
#[dx_global]
fn nested(blocks: usize, out: Split<u32>) {
    let inner = || {
        let queue = queue()?;
        let mut counts = queue.zeros::<u32>(3 * blocks)?;
        queue.launch(Launch::new(blocks, 3), count_at_barrier, (&mut counts,))?;
        Result::<u32>::Ok(queue.download(&counts)?.iter().sum())
    };
    let sum = block::reduce(inner().unwrap(), |a, b| a + b) + inner().unwrap();
    out.into_iter().for_each(|(_, out)| *out = sum + dx_thread_idx_x!() as u32);
}

#[test]
fn a_kernel_may_launch_another() -> Result<()> {
    let queue = queue()?;
    for (outer, inner) in [(1, 1), (1, 50), (6, 1), (6, 50)] {
        let mut out = queue.zeros::<u32>(4 * outer)?;
        queue.launch(Launch::new(outer, 4), nested, (inner, &mut out))?;
        let want = (0..4 * outer).map(|i| (5 * 9 * inner + i % 4) as u32);
        assert_eq!(queue.download(&out)?, Vec::from_iter(want));
    }
    Ok(())
}
