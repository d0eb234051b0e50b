//! The code that runs on the device, with a file for each primitive. `host` launches it.
//!
//! Most primitives have two strategies. In *tiles*, the threads of a block work together, as suits
//! a GPU. In *chunks*, each thread works alone through a run of elements, as suits a CPU.

/// `dx_unroll!` for the GPU alone. On the host it would mostly make tiles slow to compile.
macro_rules! repeat {
    (for $counter:ident in $start:tt..$end:tt $body:block) => {{
        #[cfg(target_arch = "nvptx64")]
        dx_std::dx_unroll!(for $counter in $start..$end $body);
        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(unused_parens, clippy::needless_range_loop)]
        for $counter in $start..$end $body
    }};
}

pub mod chain;
pub mod dot;
pub mod elementwise;
pub mod extreme;
pub mod gemm;
pub mod histogram;
pub mod indices;
pub mod look_back;
pub mod random;
pub mod reduce;
pub mod scan;
pub mod scatter;
pub mod segments;
pub mod select;
pub mod sort;
pub mod source;
pub mod tile;
pub mod transpose;
pub mod tree;

use core::ops::Range;

use dx_std::prelude::*;

/// The indices of run number `number`, where `0..len` is cut into runs of `size`.
#[dx_device]
pub fn run(number: usize, size: usize, len: usize) -> Range<usize> {
    let start = (number * size).min(len);
    start..start + size.min(len - start)
}

/// As `array::from_fn`, but unrolled, so that the array can stay in registers. It starts as copies
/// of `padding`, all of which are overwritten.
#[dx_device]
pub fn array_of<T: Copy, const N: usize>(padding: T, mut f: impl FnMut(usize) -> T) -> [T; N] {
    let mut values = [padding; N];
    repeat!(for i in 0..N {
        values[i] = f(i);
    });
    values
}
