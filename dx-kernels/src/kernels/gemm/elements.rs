//! The matrix product with no tensor cores, in which one thread computes one element. It needs no
//! tiling: emulating a tensor core's arithmetic takes far longer than loading its operands does.

use dx_std::__private::Env;
use dx_std::prelude::*;
use dx_std::tile::Factor;

use super::{ClosureOf, Output, factor, store};

#[dx_global]
pub fn gemm_elements_with<T: Factor + Default, U: Pod, E: ClosureOf<T::Sum, U>>(
    a: NdSlice<T, 3>,
    b: NdSlice<T, 3>,
    c: Output<'_, U>,
    epilogue: Env<'_, E>,
) where
    T::Sum: Default,
{
    let ([_, m, n], i) = (c.shape(), dx_global_idx_x!());
    if i >= c.len() {
        return;
    }
    let index @ [batch, row, column] = [i / n / m, i / n % m, i % n];
    let (a, b) = (factor(a, batch), factor(b, batch).transposed());
    let mut sum = T::Sum::default();
    for first in (0..a.shape()[1]).step_by(16) {
        let sixteen = |matrix: NdSlice<T, 2>, line: usize| {
            core::array::from_fn(|k| matrix.get([line, first + k]).copied().unwrap_or_default())
        };
        sum = T::add_products(sum, &sixteen(a, row), &sixteen(b, column));
    }
    store(c, index, sum, epilogue);
}
