//! Times six workloads on the CPU backend. Run it with and without the feature `check`.

use std::time::{Duration, Instant};

use dx_check_mode::others::{fence_in_every_thread, filter, saxpy};
use dx_kernels::Primitives;
use dx_runtime::Result;
use dx_runtime::prelude::*;
use example::{Sizes, matmul};

#[allow(dead_code, reason = "it has a `main`")]
#[path = "../../../examples/src/bin/matmul.rs"]
mod example;

const LEN: usize = 1 << 22;
const SIDE: usize = 512;

fn main() -> Result<()> {
    let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    let time = |name: &str, work: &mut dyn FnMut() -> Result<()>| -> Result<()> {
        let mut times = [Duration::ZERO; 9];
        for time in &mut times {
            let start = Instant::now();
            work()?;
            queue.wait()?;
            *time = start.elapsed();
        }
        let first = times[0];
        times.sort();
        println!("{name:10} median {:10.2?}, first {first:10.2?}", times[times.len() / 2]);
        Ok(())
    };

    let (x, mut y) = (queue.upload(&vec![1.0f32; LEN])?, queue.zeros::<f32>(LEN)?);
    time("saxpy", &mut || queue.launch(Launch::cover(LEN), saxpy, (2.0, &x, &mut y)))?;

    let sizes = Sizes { rows: SIDE, inner: SIDE, columns: SIDE };
    time("matmul", &mut || queue.launch(sizes.launch(), matmul, (sizes, &x, &x, &mut y)))?;

    let (mut primitives, mut rng) = (Primitives::new(&queue), fastrand::Rng::with_seed(1));
    let random = queue.upload(&(0..LEN).map(|_| rng.u32(..)).collect::<Vec<_>>())?;
    let (mut counts, mut keys) = (queue.zeros(256)?, queue.zeros::<u32>(LEN)?);
    time("histogram", &mut || primitives.histogram(&random, 0..=u32::MAX, &mut counts))?;
    time("sort", &mut || queue.copy(&random, &mut keys).and_then(|()| primitives.sort(&mut keys)))?;

    let (few, mut cells) = (Launch::cover(1 << 16), queue.zeros::<u32>(1 << 17)?);
    time("filter", &mut || queue.launch(few, filter, (64, &mut cells)))?;
    let mut done = queue.zeros::<u32>(1)?;
    time("fences", &mut || queue.launch(few, fence_in_every_thread, (&mut cells, &mut done)))
}
