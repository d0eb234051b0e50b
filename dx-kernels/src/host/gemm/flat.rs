//! `gemm`, on flat buffers. Its kernels come with this crate, so a program needs no build script.

use dx_runtime::{AsView, AsViewMut, Result};
use dx_std::math::Real;

use super::dense::{self, Kernel};
use super::tensor_cores::Tiling;
use crate::Number;
use crate::host::{Destination, Primitives, expect_len};
use crate::kernels::gemm::chunks::gemm_chunks;
use crate::kernels::gemm::tiles::gemm_tiles;
use crate::kernels::gemm::warps::{gemm_large, gemm_small};
use crate::kernels::gemm::{DenseArgs, Scale};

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
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the length of `a`, `b` or `c` does not match the sizes, and those of
    /// [every primitive](Primitives#errors).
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
        if c.is_empty() {
            return Ok(());
        }
        if size_of::<T>() == 8 && on.plan.tensor_cores {
            // SAFETY: `f64` is the only type of 8 bytes that is both `Real` and `Number`.
            let (a, b, c) = unsafe { (a.cast::<f64>()?, b.cast::<f64>()?, c.cast::<f64>()?) };
            let scale = Scale { alpha: alpha.to_f64(), beta: beta.to_f64() };
            let arguments =
                (a.shaped([1, m, k])?, b.shaped([1, k, n])?, c.shaped_mut([1, m, n])?, scale);
            let tiling = Tiling::untuned::<f64>(&on, [1, m, n], Tiling::large::<f64>(&on));
            let launch = tiling.launch::<f64>([1, m, n]);
            return match tiling {
                Tiling::Small => on.launch(launch, gemm_small, arguments),
                _ => on.launch(launch, gemm_large, arguments),
            };
        }
        let c = c.shaped_mut([1, m, n])?;
        let (kernel, launch) = dense::choose(&on, [a, b], k, c.view());
        let arguments = (DenseArgs { a, b, k, steps: [0usize; 2] }, c, Scale { alpha, beta });
        match kernel {
            Kernel::WholeTiles => on.launch(launch, gemm_tiles::<T, true>, arguments),
            Kernel::Tiles => on.launch(launch, gemm_tiles::<T, false>, arguments),
            Kernel::Chunks => on.launch(launch, gemm_chunks::<T>, arguments),
        }
    }
}
