//! Times `math`'s `f32` exp, ln, sin and cos on CUDA, beside CUDA's own.

use std::path::{self, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use dx_examples::repeat::{NAMES, sum, sums};
use dx_runtime::prelude::*;

/// Far more than the cache holds.
const LEN: usize = 1 << 27;
const ROUNDS: usize = 21;

#[derive(Parser)]
#[command(name = "math-bench", about = "Times exp, ln, sin and cos on CUDA, beside CUDA's own")]
struct Options {
    /// The program that `nvcc -O3 -arch=native` makes of cuda/math.cu.
    #[arg(long, value_name = "PROGRAM")]
    twin: PathBuf,
}

fn main() -> Result<()> {
    let twin = path::absolute(Options::parse().twin)?;
    let queue = Device::open(Backend::Cuda, 0)?.queue()?;
    // cuda/math.cu makes the same points, scattered over (0, 16].
    let point = |i: usize| (((i as u32).wrapping_mul(2_654_435_761) >> 8) + 1) as f32 / 1_048_576.0;
    let (x, mut out) = (queue.upload(&Vec::from_iter((0..LEN).map(point)))?, queue.zeros(LEN)?);
    let kernels = [
        Kernel::of(sums::<0>),
        Kernel::of(sums::<1>),
        Kernel::of(sums::<2>),
        Kernel::of(sums::<3>),
    ];
    let on_host = [sum::<0>, sum::<1>, sum::<2>, sum::<3>];

    println!("{}: median ms to launch and wait, {LEN} threads", queue.device());
    println!("function  terms       dx     CUDA  ratio");
    for terms in [1, 256] {
        for (function, kernel) in kernels.into_iter().enumerate() {
            let mut times = Vec::new();
            for _ in 0..ROUNDS {
                let start = Instant::now();
                queue.launch(Launch::cover(LEN), kernel, (terms, &x, &mut out))?;
                queue.wait()?;
                times.push(start.elapsed().as_secs_f64() * 1e3);
            }
            times.sort_by(f64::total_cmp);

            let output = Command::new(&twin)
                .args([function, terms as usize, LEN, ROUNDS].map(|n| n.to_string()))
                .output()?;
            let numbers: Vec<f32> = String::from_utf8(output.stdout)?
                .split_whitespace()
                .map(str::parse)
                .collect::<Result<_, _>>()?;
            let [theirs, their_last] = numbers[..] else {
                anyhow::bail!("the twin failed: {}", output.status)
            };
            let (last, want) = (
                queue.download(out.view(LEN - 1..)?)?[0],
                on_host[function](point(LEN - 1), terms),
            );
            ensure!(
                last == want && (their_last - want).abs() < 1e-4 * want.abs().max(1.0),
                "the results differ"
            );

            let (name, ours) = (NAMES[function], times[ROUNDS / 2]);
            println!("{name:8}{terms:7}{ours:9.3}{theirs:9.3}{:7.2}", ours / f64::from(theirs));
        }
    }
    Ok(())
}
