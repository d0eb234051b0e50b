//! A five-point stencil.

use dx_std::prelude::*;

/// One step of diffusion, which leaves the border as it is.
#[dx_global]
pub fn stencil(rate: f32, old: &[f32], new: Split2<f32>) {
    let (width, height) = (new.width(), new.height());
    for ((x, y), new) in new {
        let i = y * width + x;
        *new = if x > 0 && y > 0 && x + 1 < width && y + 1 < height {
            let around = old[i - 1] + old[i + 1] + old[i - width] + old[i + width];
            math::mul_add(rate, math::mul_add(-4.0, old[i], around), old[i])
        } else {
            old[i]
        };
    }
}
