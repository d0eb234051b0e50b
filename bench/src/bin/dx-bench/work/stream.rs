//! BabelStream.

use anyhow::ensure;
use dx_bench::stream::{DOT_BLOCK, add, copy, dot, mul, triad};
use rayon::prelude::*;

use super::prelude::*;

const SCALAR: f64 = 0.4;

pub fn run(suite: &mut Suite) {
    let len = suite.scale.pick([1 << 26, 1 << 24, 5000]);
    let [a, b] = [1, 2].map(|seed| data::random(len, seed, |rng| rng.f64()));
    let (scalar, n) = (Argument::of(SCALAR), Argument::size(len));
    let launch = Shape::line(len).launch();

    suite.row("copy", Groups::KERNEL, |on| {
        let x = on.queue.upload(&a)?;
        let dx = |c: &mut Buffer<f64>| on.queue.launch(launch, copy, (&x, c));
        let peer = ("stream_copy", &[on.memory(&x)?][..]);
        elementwise(on, [&x, &x], [&a, &a], dx, peer, |a, _| a)
    });
    suite.row("mul", Groups::KERNEL, |on| {
        let x = on.queue.upload(&a)?;
        let dx = |c: &mut Buffer<f64>| on.queue.launch(launch, mul, (SCALAR, &x, c));
        let peer = ("stream_mul", &[scalar, on.memory(&x)?][..]);
        elementwise(on, [&x, &x], [&a, &a], dx, peer, |a, _| SCALAR * a)
    });
    suite.row("add", Groups::KERNEL, |on| {
        let (x, y) = (on.queue.upload(&a)?, on.queue.upload(&b)?);
        let dx = |c: &mut Buffer<f64>| on.queue.launch(launch, add, (&x, &y, c));
        let peer = ("stream_add", &[on.memory(&x)?, on.memory(&y)?][..]);
        elementwise(on, [&x, &y], [&a, &b], dx, peer, |a, b| a + b)
    });
    suite.row("triad", Groups::KERNEL, |on| {
        let (x, y) = (on.queue.upload(&a)?, on.queue.upload(&b)?);
        let dx = |c: &mut Buffer<f64>| on.queue.launch(launch, triad, (SCALAR, &x, &y, c));
        let peer = ("stream_triad", &[scalar, on.memory(&x)?, on.memory(&y)?][..]);
        elementwise(on, [&x, &y], [&a, &b], dx, peer, |a, b| SCALAR.mul_add(b, a))
    });

    suite.row("dot", Groups::BARRIER, |on| {
        let (x, y, device) = (on.queue.upload(&a)?, on.queue.upload(&b)?, on.queue.device());
        // A CPU runs each thread's grid-stride loop to its end, so a long one would miss the cache
        // at every step.
        let per_block = if device.is_gpu() { usize::MAX } else { 3 * DOT_BLOCK };
        let blocks = len.div_ceil(per_block).max(8 * device.info().compute_units);
        let shape = Shape::line(blocks * DOT_BLOCK);
        let expected: f64 = a.par_iter().zip(&*b).map(|(a, b)| a * b).sum();
        let rayon = |sums: &mut Buffer<f64>| {
            let (x, y, share) = (on.host(&x)?, on.host(&y)?, len.div_ceil(blocks));
            in_parts!(on.host_mut(sums)?, 1, |start, sums| {
                for (block, sum) in (start..).zip(sums) {
                    let pairs = x.iter().zip(y).skip(block * share).take(share);
                    *sum = pairs.map(|(x, y)| x * y).sum();
                }
            })
        };
        on.race_into(
            blocks,
            |sums| on.queue.launch(shape.launch(), dot, (&x, &y, sums)),
            |sums| {
                let arguments = [on.memory(&x)?, on.memory(&y)?, on.memory(sums)?, n];
                // SAFETY: the inputs have `n` elements, and each block has a sum.
                unsafe { on.peer("stream_dot", shape, &arguments, || rayon(sums)) }
            },
            |sums| {
                let sum: f64 = sums.iter().sum();
                ensure!(close(sum, expected, 1e-11 * expected), "{sum} is not {expected}");
                Ok(())
            },
        )
    });
}

/// A race of `c[i] = formula(a[i], b[i])`. The peer takes `c` and its length after `inputs`.
fn elementwise(
    on: &Target,
    [x, y]: [&Buffer<f64>; 2],
    [a, b]: [&[f64]; 2],
    dx: impl Fn(&mut Buffer<f64>) -> dx_runtime::Result<()>,
    (name, inputs): (&str, &[Argument]),
    formula: impl Fn(f64, f64) -> f64 + Sync,
) -> Result<Times> {
    let rayon = |c: &mut Buffer<f64>| {
        let (x, y) = (on.host(x)?, on.host(y)?);
        in_parts!(on.host_mut(c)?, 8, |start, c| {
            for ((c, &x), &y) in c.iter_mut().zip(&x[start..]).zip(&y[start..]) {
                *c = formula(x, y);
            }
        })
    };
    let peer = |c: &mut Buffer<f64>| {
        let arguments = [inputs, &[on.memory(c)?, Argument::size(a.len())]].concat();
        // SAFETY: all three buffers have that length.
        unsafe { on.peer(name, Shape::line(a.len()), &arguments, || rayon(c)) }
    };
    on.race_into(a.len(), dx, peer, |c| {
        check::each(c, |i, &c| close(c, formula(a[i], b[i]), 1e-15))
    })
}
