//! Calls of `gemm_nd`, whose kernels are built with its caller. They are in the library because the
//! program does not compile for the GPU.

use dx_kernels::Primitives;
use dx_runtime::{NdBuffer, Result};
use half::{bf16, f16};

/// A matrix in row-major order.
pub type Matrix<T> = NdBuffer<T, 2>;

/// `c = a · b`.
///
/// # Errors
///
/// As [`Primitives::gemm_nd`].
pub fn of_bf16(
    dx: &mut Primitives,
    a: &Matrix<bf16>,
    b: &Matrix<bf16>,
    c: &mut Matrix<bf16>,
) -> Result<()> {
    dx.gemm_nd(a, b, c)
}

/// `c = a · b`.
///
/// # Errors
///
/// As [`Primitives::gemm_nd`].
pub fn of_f16(
    dx: &mut Primitives,
    a: &Matrix<f16>,
    b: &Matrix<f16>,
    c: &mut Matrix<f16>,
) -> Result<()> {
    dx.gemm_nd(a, b, c)
}
