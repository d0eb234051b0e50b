//! The five-point stencil.

use dx_bench::stencil::stencil;

use super::prelude::*;

const RATE: f32 = 0.2;

pub fn run(suite: &mut Suite) {
    let (width, height) = suite.scale.pick([(8192, 8192), (8192, 4096), (75, 21)]);
    let image = data::random(width * height, 1, data::signed);
    let shape = Shape::cover([width, height], [32, 8]);
    let expected = |i: usize| {
        let at = |i: usize| f64::from(image[i]);
        if !(1..width - 1).contains(&(i % width)) || !(1..height - 1).contains(&(i / width)) {
            return at(i);
        }
        at(i)
            + f64::from(RATE)
                * (at(i - 1) + at(i + 1) + at(i - width) + at(i + width) - 4.0 * at(i))
    };

    suite.row("stencil", Groups::KERNEL, |on| {
        let old = on.queue.upload(&image)?;
        let rayon = |new: &mut Buffer<f32>| {
            let old = on.host(&old)?;
            in_parts!(on.host_mut(new)?, width, |start, new| {
                for (y, row) in (start / width..).zip(new.chunks_mut(width)) {
                    diffuse(old, y, row);
                }
            })
        };
        on.race_into(
            width * height,
            |new| on.queue.launch(shape.launch(), stencil, (RATE, &old, new.rows_mut(width))),
            |new| {
                let [width, height] = [width, height].map(Argument::size);
                let arguments =
                    [Argument::of(RATE), on.memory(&old)?, on.memory(new)?, width, height];
                // SAFETY: both images have that size.
                unsafe { on.peer("stencil", shape, &arguments, || rayon(new)) }
            },
            |new| check::each(new, |i, &found| close(found, expected(i), 1e-6)),
        )
    });
}

/// Makes row `y`.
#[inline(always)]
fn diffuse(old: &[f32], y: usize, new: &mut [f32]) {
    let width = new.len();
    let row = |y: usize| &old[y * width..][..width];
    if y == 0 || (y + 1) * width == old.len() {
        return new.copy_from_slice(row(y));
    }
    let (above, middle, below) = (row(y - 1), row(y), row(y + 1));
    (new[0], new[width - 1]) = (middle[0], middle[width - 1]);
    for x in 1..width - 1 {
        let around = middle[x - 1] + middle[x + 1] + above[x] + below[x];
        new[x] = RATE.mul_add(middle[x].mul_add(-4.0, around), middle[x]);
    }
}
