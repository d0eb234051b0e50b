//! The product of a sparse matrix and a vector.

use dx_std::prelude::*;

/// `y = matrix · x`, with a row for each thread. The matrix is in compressed sparse rows.
#[dx_global]
pub fn spmv(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: Split<f32>) {
    for (row, y) in y {
        let mut sum = 0.0;
        for i in starts[row] as usize..starts[row + 1] as usize {
            sum = math::mul_add(values[i], x[columns[i] as usize], sum);
        }
        *y = sum;
    }
}
