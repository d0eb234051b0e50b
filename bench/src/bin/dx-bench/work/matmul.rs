//! The tiled matrix product.

use dx_bench::matmul::{TILE, matmul};
use dx_std::Pod;
use dx_std::math::{Real, mul_add};

use super::prelude::*;

pub fn run(suite: &mut Suite) {
    let n = suite.scale.pick([4096, 512, 3 * TILE]);
    let [left, right] = [1, 2].map(|seed| data::random(n * n, seed, data::signed));
    let shape = Shape::cover([n, n], [TILE, TILE]);

    suite.row("matmul", Groups::BARRIER, |on| {
        let (a, b) = (on.queue.upload(&left)?, on.queue.upload(&right)?);
        on.race_into(
            n * n,
            |c| on.queue.launch(shape.launch(), matmul, (n, &a, &b, c)),
            |c| {
                let arguments = [Argument::size(n), on.memory(&a)?, on.memory(&b)?, on.memory(c)?];
                // SAFETY: all three matrices have that side, which is a multiple of the tile's.
                unsafe { on.peer("matmul", shape, &arguments, || rayon(on, n, [&a, &b], c)) }
            },
            |c| check::product(n, &left, &right, c, 2e-5),
        )
    });
}

/// The product of square matrices, with the loops in the order that vectorises.
pub fn rayon<T: Real + Pod + Send + Sync>(
    on: &Target,
    n: usize,
    [a, b]: [&Buffer<T>; 2],
    c: &mut Buffer<T>,
) -> Result<()> {
    let (a, b) = (on.host(a)?, on.host(b)?);
    in_parts!(on.host_mut(c)?, n, |start, c| {
        for (c, a) in c.chunks_mut(n).zip(a[start..].chunks(n)) {
            c.fill(T::ZERO);
            for (a, b) in a.iter().zip(b.chunks(n)) {
                for (c, b) in c.iter_mut().zip(b) {
                    *c = mul_add(*a, *b, *c);
                }
            }
        }
    })
}
