//! Runs a chain for its effects. In each kernel, `len` must be that of the chain's inputs.

use dx_std::prelude::*;

use super::{Chain, Stage, Yields};
use crate::kernels::run;
use crate::kernels::tile::THREADS;

/// The items of each thread. A GPU cannot start threads as fast as they can finish one cheap item.
pub const ITEMS: usize = 2;

#[dx_global(block = THREADS)]
pub unsafe fn for_each_tiles<S: Stage>(chain: Chain<'_, S>, len: usize) {
    let first = dx_block_idx_x!() * (ITEMS * THREADS) + dx_thread_idx_x!();
    for item in 0..ITEMS {
        let i = first + item * THREADS;
        if i < len {
            // SAFETY: no other thread of a one-dimensional launch has this index.
            unsafe { S::item_at(chain.0, i) };
        }
    }
}

#[dx_global]
pub unsafe fn for_each_chunks<S: Stage>(chain: Chain<'_, S>, len: usize, size: usize) {
    for i in run(dx_global_idx_x!(), size, len) {
        // SAFETY: no other thread of a one-dimensional launch has this index.
        unsafe { S::item_at(chain.0, i) };
    }
}

/// One thread writes the item at index `i` to `out`.
#[dx_global]
pub unsafe fn fetch<S: Yields<T>, T: DxData>(
    chain: Chain<'_, S>,
    len: usize,
    i: usize,
    out: *mut T,
) {
    assert!(i < len);
    // SAFETY: passed on from the launch.
    unsafe {
        if let Some(item) = S::item_at(chain.0, i) {
            out.write(item);
        }
    }
}
