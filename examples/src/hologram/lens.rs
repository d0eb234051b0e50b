//! The kernels of the reconstruction, which send the hologram's light back to one depth.
//!
//! Near the axis a wave's phase is a part for x plus a part for y. So the sum over all pixels is
//! separable: one down the columns and then one along the rows, each a product with a matrix of
//! weights.

use dx_std::prelude::*;

use super::kernel::Complex;

/// A thread makes a run of this many outputs, and so reads an input once for all of them.
pub const RUN: usize = 8;

/// The sum along x or y. Positions count the hologram's pixels.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
pub struct Axis {
    /// The number of inputs, and of outputs.
    pub len: usize,
    /// The number of inputs that a run reads.
    pub span: usize,
    /// The position of output 0.
    pub origin: f64,
    /// From one output to the next.
    pub step: f64,
    /// An input further from an output than this has fringes too fine for the grid.
    pub reach: f64,
    /// The size of a pixel, in half wavelengths.
    pub pitch: f64,
    /// The depth in focus, in half wavelengths.
    pub depth: f64,
}

impl Axis {
    #[dx_device]
    fn position(&self, output: usize) -> f64 {
        self.origin + output as f64 * self.step
    }

    #[dx_device]
    fn first_input(&self, run: usize) -> usize {
        ((self.position(run * RUN) - self.reach) as usize).min(self.len - self.span)
    }
}

/// What one input counts for in each output of a run.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C, align(16))]
pub struct Weights {
    re: [f64; RUN],
    im: [f64; RUN],
}

/// Fills a row of `table` for each run from `first_run` on, with a column for each of its inputs.
#[dx_global]
pub fn weigh(axis: Axis, fresnel: bool, first_run: usize, table: Split2<Weights>) {
    let Axis { pitch, depth, .. } = axis;
    let size = pitch / math::sqrt(2.0 * depth);
    for ((column, row), weights) in table {
        let run = first_run + row;
        let input = (axis.first_input(run) + column) as f64;
        for i in 0..RUN {
            let apart = input - axis.position(run * RUN + i);
            let squared = (apart * pitch) * (apart * pitch);
            let r = if fresnel { depth } else { math::sqrt(squared + depth * depth) };
            // This is `r - depth`, without the loss of digits.
            let (sin, cos) = math::sincospi(squared / (r + depth));
            let size = if math::abs(apart) <= axis.reach { size } else { 0.0 };
            (weights.re[i], weights.im[i]) = (size * cos, -size * sin);
        }
    }
}

/// Sums down each of the `columns` of `input`, and writes that column's outputs as a row.
///
/// The launch has a thread for each column and each row of `table`. Neighbouring threads read
/// neighbouring inputs and the same weights.
#[dx_global(block = 128)]
pub fn gather(
    axis: Axis,
    first_run: usize,
    table: &[Weights],
    columns: usize,
    input: &[Complex],
    output: &[DxCell<Complex>],
) {
    let (column, row) = (dx_global_idx_x!(), dx_global_idx_y!());
    if column >= columns {
        return;
    }
    let run = first_run + row;
    let mut at = axis.first_input(run) * columns + column;
    let (mut re, mut im) = ([0.0; RUN], [0.0; RUN]);
    for weights in &table[row * axis.span..][..axis.span] {
        let [a, b] = input[at];
        at += columns;
        dx_unroll!(for i in 0..RUN {
            re[i] = math::mul_add(a, weights.re[i], math::mul_add(-b, weights.im[i], re[i]));
            im[i] = math::mul_add(a, weights.im[i], math::mul_add(b, weights.re[i], im[i]));
        });
    }
    dx_unroll!(for i in 0..RUN {
        if run * RUN + i < axis.len {
            output[column * axis.len + run * RUN + i].set([re[i], im[i]]);
        }
    });
}
