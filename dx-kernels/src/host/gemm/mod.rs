//! Matrix products.

mod arrays;
mod dense;
mod flat;
#[cfg(feature = "half")]
mod hopper;
mod tensor_cores;
mod types;

use dx_runtime::{NdView, NdViewMut, Pod, Result};

pub use arrays::{Matrices, MatricesMut};
pub use flat::Gemm;
pub use tensor_cores::Choices;
pub use types::{FromSum, Multiplicand};

use super::destination::Target;
use super::scratch::{Scratch, Workspace};

/// A product whose shapes have been checked, and whose `c` is not empty.
pub struct Job<'a, T, U, A> {
    on: Target<'a>,
    workspace: &'a mut Workspace,
    a: NdView<'a, T, 3>,
    b: NdView<'a, T, 3>,
    c: NdViewMut<'a, U, 3>,
    /// The closure, as a kernel's argument.
    epilogue: A,
    /// Whether the epilogue can panic, as any closure of the user's can.
    #[cfg_attr(not(feature = "half"), expect(dead_code))]
    may_panic: bool,
}

/// A copy of a factor in row-major order, with `pitch` elements from each row to the next.
fn repack<'s, T: Pod>(
    on: &mut Target<'_>,
    scratch: &'s mut Scratch,
    factor: NdView<'_, T, 3>,
    pitch: usize,
) -> Result<NdView<'s, T, 3>> {
    let [batches, rows, columns] = factor.shape();
    let padded = scratch.array::<T>(on.queue, batches * rows * pitch)?;
    let mut copy = padded.shaped_mut([batches, rows, pitch])?.slice((.., .., ..columns))?;
    on.copy(factor, copy.view_mut())?;
    Ok(copy.into_view())
}
