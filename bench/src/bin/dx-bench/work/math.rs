//! `math`'s `f32` functions beside the platform's own.

use std::iter;

use dx_bench::repeat::{STEP, sums};

use super::prelude::*;

pub fn run(suite: &mut Suite) {
    // With one call a thread a GPU is memory-bound, and with many it is compute-bound.
    for (terms, lens) in [(1, [1 << 26, 1 << 22, 512]), (256, [1 << 23, 1 << 14, 512])] {
        let x = data::random(suite.scale.pick(lens), 1, |rng| 16.0 - 16.0 * rng.f32());
        row::<0>(suite, "exp", terms, &x, f32::exp);
        row::<1>(suite, "ln", terms, &x, f32::ln);
        row::<2>(suite, "sin", terms, &x, f32::sin);
        row::<3>(suite, "cos", terms, &x, f32::cos);
    }
}

fn row<const FUNCTION: usize>(
    suite: &mut Suite,
    name: &str,
    terms: u32,
    points: &data::Lazy<f32>,
    function: impl Fn(f32) -> f32 + Copy + Sync,
) {
    let values =
        |x: f32| iter::successors(Some(x), |&x| Some(x + STEP)).take(terms as usize).map(function);
    let is_sum = |i: usize, &found: &f32| {
        let values = values(points[i]).map(f64::from);
        close(found, values.clone().sum(), 1e-5 * values.map(f64::abs).sum::<f64>())
    };
    suite.row(&format!("math {name} x{terms}"), Groups::OTHER, |on| {
        let (x, shape) = (on.queue.upload(points)?, Shape::line(points.len()));
        let rayon = |out: &mut Buffer<f32>| {
            let x = on.host(&x)?;
            in_parts!(on.host_mut(out)?, 1, |start, out| {
                out.iter_mut().zip(&x[start..]).for_each(|(out, &x)| *out = values(x).sum());
            })
        };
        on.race_into(
            x.len(),
            |out| on.queue.launch(shape.launch(), sums::<FUNCTION>, (terms, &x, out)),
            |out| {
                let arguments = [Argument::of(terms), on.memory(&x)?, on.memory(out)?];
                // SAFETY: both buffers have an element for each thread.
                unsafe { on.peer(&format!("sums_{name}"), shape, &arguments, || rayon(out)) }
            },
            |out| check::sample(out, is_sum),
        )
    });
}
