//! Products and transposes of square matrices.

use std::fmt::Debug;

use dx_kernels::{Gemm, Number, Primitives};
use dx_std::math::Real;

use super::{ON_CUDA, OTHER, PrimitivePeer};
use crate::work::prelude::*;
use crate::work::{matmul, transpose};

pub fn run(suite: &mut Suite) {
    let n = suite.scale.pick([4096, 1024, 75]);
    let [a, b] = [1, 2].map(|seed| data::random(n * n, seed, data::signed));
    // TF32 would fail this tolerance.
    suite.row("sgemm", ON_CUDA, |on| gemm(on, "gemm_f32", n, [&a, &b], 2e-5));
    let [a, b] = [3, 4].map(|seed| data::random(n * n, seed, |rng| 2.0 * rng.f64() - 1.0));
    suite.row("dgemm", ON_CUDA, |on| gemm(on, "gemm_f64", n, [&a, &b], 1e-13));

    let n = suite.scale.pick([8192, 4096, 75]);
    let matrix = data::random(n * n, 5, data::signed);
    suite.row("transpose f32", OTHER, |on| {
        let (from, mut dx) = (on.queue.upload(&matrix)?, Primitives::new(&on.queue));
        let peer = PrimitivePeer::new(on, Peer::Cublas, "transpose_f32", n)?;
        peer.race(on.steps_into(
            n * n,
            |to| dx.transpose(&from, n, to),
            |to| {
                let buffers = [on.address(&from)?, on.address(&*to)?];
                // SAFETY: both matrices have the peer's side.
                unsafe { peer.run(&buffers, || transpose::rayon(on, n, &from, to)) }
            },
            |to| check::transpose(n, &matrix, to),
        )?)
    });
}

fn gemm<T>(
    on: &Target,
    name: &str,
    n: usize,
    [left, right]: [&[T]; 2],
    tolerance: f64,
) -> Result<Times>
where
    T: Number + Real + Debug + Into<f64> + Send + Sync,
{
    let (a, b, mut dx) =
        (on.queue.upload(left)?, on.queue.upload(right)?, Primitives::new(&on.queue));
    let peer = PrimitivePeer::new(on, Peer::Cublas, name, n)?;
    peer.race(on.steps_into(
        n * n,
        |c| dx.gemm(Gemm::new(n, n, n), &a, &b, c),
        |c| {
            let buffers = [on.address(&a)?, on.address(&b)?, on.address(&*c)?];
            // SAFETY: all three matrices have the peer's side.
            unsafe { peer.run(&buffers, || matmul::rayon(on, n, [&a, &b], c)) }
        },
        |c| check::product(n, left, right, c, tolerance),
    )?)
}
