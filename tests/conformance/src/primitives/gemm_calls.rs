//! The calls of `gemm_nd` that its cases make. A call gets its kernels only if the GPU build sees
//! it, so they are outside the host-only module of the cases.

use dx_kernels::{Primitives, Product};
use dx_runtime::{Buffer, NdView, NdViewMut, Result};
use dx_std::dx_fn;
use half::{bf16, f16};

/// The batches `a`, `b` and `c`.
pub type Operands<'a, T, U> = (NdView<'a, T, 3>, NdView<'a, T, 3>, NdViewMut<'a, U, 3>);

/// A product that is rounded to the type of its factors.
pub fn of_bf16(primitives: &mut Primitives, (a, b, c): Operands<'_, bf16, bf16>) -> Result<()> {
    primitives.gemm_nd(a, b, c)
}

/// A product of integers.
pub fn of_bytes(primitives: &mut Primitives, (a, b, c): Operands<'_, i8, i32>) -> Result<()> {
    primitives.gemm_nd(a, b, c)
}

/// A product in `f64`.
pub fn of_doubles(primitives: &mut Primitives, (a, b, c): Operands<'_, f64, f64>) -> Result<()> {
    primitives.gemm_nd(a, b, c)
}

/// A product whose epilogue captures a buffer.
pub fn with_bias(
    primitives: &mut Primitives,
    (a, b, c): Operands<'_, f16, f32>,
    bias: &Buffer<f32>,
) -> Result<()> {
    primitives.gemm_nd_with(a, b, c, dx_fn!(|p| p.sum + bias[p.column] - p.old))
}

/// An epilogue that reads all of its [`Product`].
pub fn mix(sum: f32, old: u16, [batch, row, column]: [usize; 3]) -> u16 {
    (sum.to_bits() as u16 ^ old).wrapping_add((batch + 3 * row + 5 * column) as u16)
}

/// A product with [`mix`] as its epilogue.
pub fn with_mix(primitives: &mut Primitives, (a, b, c): Operands<'_, f32, u16>) -> Result<()> {
    let epilogue = dx_fn!(|p: Product<f32, u16>| mix(p.sum, p.old, [p.batch, p.row, p.column]));
    primitives.gemm_nd_with(a, b, c, epilogue)
}
