//! The kernels that the cases of `runtime` share.

use dx_std::prelude::*;

/// Takes a time in proportion to `rounds`, and leaves [`churned`] in each element.
#[dx_global]
pub fn churn(rounds: u32, values: Split<u32>) {
    for (_, value) in values {
        *value = churned(*value, rounds);
    }
}

pub fn churned(value: u32, rounds: u32) -> u32 {
    (0..rounds).fold(value, |x, _| (x ^ x >> 15).wrapping_mul(0x2c1b_3c6d).wrapping_add(1))
}

/// Writes the shape of the block in which it runs.
#[dx_global]
pub fn block_size(out: Split<[usize; 3]>) {
    for (_, out) in out {
        *out = [dx_block_dim_x!(), dx_block_dim_y!(), dx_block_dim_z!()];
    }
}

/// Keeps about 140 registers live, so that blocks of 256 threads leave many of a multiprocessor's
/// registers unused. It writes the result of [`mixed`] and the block's width.
#[dx_global]
pub fn crowded(rounds: u32, out: Split<[u32; 2]>) {
    for (i, out) in out {
        *out = [mixed(i as u32, rounds), dx_block_dim_x!() as u32];
    }
}

#[inline(always)]
pub fn mixed(seed: u32, rounds: u32) -> u32 {
    const WORDS: usize = 136;
    let mut state = [0; WORDS];
    dx_unroll!(for i in 0..WORDS {
        state[i] = seed ^ i as u32;
    });
    for _ in 0..rounds {
        dx_unroll!(for i in 0..WORDS {
            state[i] = state[i].rotate_left(5).wrapping_add(state[(i + 1) % WORDS]);
        });
    }
    let mut sum = 0;
    dx_unroll!(for i in 0..WORDS {
        sum ^= state[i];
    });
    sum
}

/// Treats dynamic shared memory as rows of 256. Thread `t` fills column `t`, and sums column
/// `255 - t`.
#[dx_global(cuda_only, block = 256)]
pub fn large_shared(out: Split<u32>) {
    let (tile, t) = (dx_shared!([u32]), dx_thread_idx_x!());
    (t..tile.len()).step_by(256).for_each(|i| tile[i].set(i as u32));
    dx_syncthreads!();
    for (_, out) in out {
        *out = (255 - t..tile.len()).step_by(256).map(|i| tile[i].get()).sum();
    }
}

/// Gives each byte a number that depends on the high bits of its index too.
#[dx_global]
pub fn number_bytes(out: Split<u8>) {
    for (i, out) in out {
        *out = (i % 251) as u8;
    }
}

/// Writes `is_on` as a byte at `to + offset + i`, where `i` is the thread's global index.
///
/// # Safety
///
/// Each of those addresses must be an element that no other thread writes.
#[dx_global]
pub unsafe fn poke(to: *mut u8, offset: usize, is_on: bool) {
    // SAFETY: passed on from the caller.
    unsafe { to.add(offset + dx_global_idx_x!()).write(is_on.into()) }
}
