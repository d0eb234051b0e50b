//! `gemm`.

use dx_runtime::{AsView, AsViewMut, Launch, Result};
use dx_std::math::Real;

use super::{Destination, Primitives, expect_len};
use crate::Number;
use crate::kernels::gemm::chunks::{SIDE, gemm_chunks};
use crate::kernels::gemm::tiles::{self, DEPTH, HEIGHT, THREADS, gemm_tiles};
use crate::kernels::gemm::{JobArgs, Sizes};

/// The sizes and factors of a matrix product, `c = alpha * a * b + beta * c`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Gemm<T> {
    sizes: [usize; 3],
    alpha: T,
    beta: T,
}

impl<T: Real> Gemm<T> {
    /// `c = a * b`, where `a` has `m` rows of `k`, `b` has `k` rows of `n`, and `c` has `m` of `n`.
    pub fn new(m: usize, n: usize, k: usize) -> Self {
        Self { sizes: [m, n, k], alpha: T::ONE, beta: T::ZERO }
    }

    /// Scales the product.
    pub fn alpha(self, alpha: T) -> Self {
        Self { alpha, ..self }
    }

    /// Adds this multiple of `c`. With zero, `c` is not read.
    pub fn beta(self, beta: T) -> Self {
        Self { beta, ..self }
    }
}

impl<D: Destination> Primitives<D> {
    /// Multiplies matrices that are stored row after row.
    ///
    /// Each element's `sum` starts at zero, and takes one `mul_add` for each step along `k`, in
    /// order. The result is `alpha * sum`, or `mul_add(beta, c, alpha * sum)`.
    pub fn gemm<T: Real + Number>(
        &mut self,
        Gemm { sizes: [m, n, k], alpha, beta }: Gemm<T>,
        a: impl AsView<T>,
        b: impl AsView<T>,
        mut c: impl AsViewMut<T>,
    ) -> Result<()> {
        let (mut on, _) = self.0.__parts()?;
        let (a, b, c) = (a.to_view(), b.to_view(), c.to_view_mut());
        expect_len("gemm", "a", a.len(), m.saturating_mul(k))?;
        expect_len("gemm", "b", b.len(), k.saturating_mul(n))?;
        expect_len("gemm", "c", c.len(), m.saturating_mul(n))?;
        let aligned = [a, b, c.view(..)?].iter().all(|matrix| matrix.is_aligned_to(16));
        let whole = aligned && k.is_multiple_of(DEPTH) && n.is_multiple_of(4);
        let job = (JobArgs { a, b, c, sizes: Sizes { m, n, k }, alpha, beta },);
        let launch =
            |height, width, threads| Launch::new(m.div_ceil(height) * n.div_ceil(width), threads);
        let tiles = launch(HEIGHT, tiles::width::<T>(), THREADS);
        match (on.plan.gpu, whole) {
            (true, true) => on.launch(tiles, gemm_tiles::<T, true>, job),
            (true, false) => on.launch(tiles, gemm_tiles::<T, false>, job),
            (false, _) => on.launch(launch(SIDE, SIDE, 1), gemm_chunks::<T>, job),
        }
    }
}
