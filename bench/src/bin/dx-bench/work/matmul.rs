//! The tiled matrix product.

use dx_bench::matmul::{TILE, matmul};

use super::prelude::*;

pub fn run(suite: &mut Suite) {
    let n = suite.scale.pick([4096, 512, 3 * TILE]);
    let [left, right] = [1, 2].map(|seed| data::random(n * n, seed, data::signed));
    let shape = Shape::cover([n, n], [TILE, TILE]);

    suite.row("matmul", Groups::BARRIER, |on| {
        let (a, b) = (on.queue.upload(&left)?, on.queue.upload(&right)?);
        let rayon = |c: &mut Buffer<f32>| {
            let (a, b) = (on.host(&a)?, on.host(&b)?);
            in_parts!(on.host_mut(c)?, n, |start, c| {
                for (c, a) in c.chunks_mut(n).zip(a[start..].chunks(n)) {
                    c.fill(0.0);
                    for (a, b) in a.iter().zip(b.chunks(n)) {
                        for (c, b) in c.iter_mut().zip(b) {
                            *c = a.mul_add(*b, *c);
                        }
                    }
                }
            })
        };
        on.race_into(
            n * n,
            |c| on.queue.launch(shape.launch(), matmul, (n, &a, &b, c)),
            |c| {
                let arguments = [Argument::size(n), on.memory(&a)?, on.memory(&b)?, on.memory(c)?];
                // SAFETY: all three matrices have that side, which is a multiple of the tile's.
                unsafe { on.peer("matmul", shape, &arguments, || rayon(c)) }
            },
            |c| check::product(n, &left, &right, c, 2e-5),
        )
    });
}
