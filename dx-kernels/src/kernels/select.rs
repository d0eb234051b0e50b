//! Stream compaction. One pass packs the flags into masks and counts them, a scan gives each run
//! its position, and a second pass moves the values.

use dx_std::prelude::*;

use super::source::Source;
use super::{array_of, run};
use crate::number::Bits;

/// The flags in one mask.
pub const MASK: usize = 32;
/// A warp's elements, with a mask for each lane.
pub const WARP_RUN: usize = warp::SIZE * MASK;
pub const THREADS: usize = 256;

/// A bit for each byte that is not zero.
#[dx_device]
fn bits_of(bytes: u32) -> u32 {
    // Any low bit of a byte carries into its top bit. The product gathers those in bits 28 to 31.
    let tops = (bytes | (bytes & 0x7f7f_7f7f).wrapping_add(0x7f7f_7f7f)) & 0x8080_8080;
    tops.wrapping_mul(0x0020_4081) >> 28
}

#[dx_device]
fn mask_of(words: [u32; MASK / 4]) -> u32 {
    let mut mask = 0;
    repeat!(for i in 0..(MASK / 4) {
        mask |= bits_of(words[i]) << (4 * i);
    });
    mask
}

/// Mask number `number`, from flags with any alignment and length.
#[dx_device]
fn mask_at(flags: &[u8], number: usize) -> u32 {
    let own = &flags[run(number, MASK, flags.len())];
    match own.as_chunks::<4>() {
        (words, _) if own.len() == MASK => mask_of(array_of(0, |i| u32::from_le_bytes(words[i]))),
        _ => own.iter().rev().fold(0, |mask, &flag| mask << 1 | u32::from(flag != 0)),
    }
}

/// The first pass for a GPU: a thread makes one mask, and a warp counts the bits of its masks.
/// `words` is the start of `flags` for vector loads, or is empty if `flags` is not aligned.
#[dx_global(block = THREADS)]
pub fn select_count_warps(
    flags: &[u8],
    words: &[u32],
    masks: &[DxCell<u32>],
    counts: &[DxCell<usize>],
) {
    let number = dx_global_idx_x!();
    let mask = match (words.rows(2 * number), words.rows(2 * number + 1)) {
        (Some([[a, b, c, d]]), Some([[e, f, g, h]])) => mask_of([a, b, c, d, e, f, g, h]),
        _ => mask_at(flags, number),
    };
    if let Some(cell) = masks.get(number) {
        cell.set(mask);
    }
    let count = warp::reduce(warp::ALL, mask.count_ones(), |a, b| a + b);
    if let Some(cell) =
        counts.get(number / warp::SIZE).filter(|_| number.is_multiple_of(warp::SIZE))
    {
        cell.set(count as usize);
    }
}

/// The first pass for a CPU, with a count for each chunk. `size` is a multiple of `MASK`.
#[dx_global]
pub fn select_count_chunks(flags: &[u8], size: usize, masks: &[DxCell<u32>], counts: Split<usize>) {
    for (chunk, count) in counts {
        *count = 0;
        for number in run(chunk, size / MASK, masks.len()) {
            let mask = mask_at(flags, number);
            masks[number].set(mask);
            *count += mask.count_ones() as usize;
        }
    }
}

#[derive(DxParams)]
pub struct Job<'a, B> {
    pub values: &'a [B],
    pub masks: &'a [u32],
    /// How many values are kept ahead of each run, and then in all.
    pub starts: &'a [usize],
    pub out: &'a [DxCell<B>],
}

#[dx_global(block = THREADS, B = [u32, u64], __only_listed)]
pub fn select_warps<B: Bits>(job: Job<'_, B>) {
    let (number, lane) = (dx_global_idx_x!() / warp::SIZE, dx_thread_idx_x!() % warp::SIZE);
    let own = &job.values[run(number, WARP_RUN, job.values.len())];
    if own.is_empty() {
        return;
    }
    // Where warps are emulated, each shuffle would cost a barrier.
    let masks =
        &dx_shared!([[u32; warp::SIZE]; THREADS / warp::SIZE])[dx_thread_idx_x!() / warp::SIZE];
    masks[lane].set(job.masks.get(number * warp::SIZE + lane).copied().unwrap_or(0));
    let (start, end) = (job.starts[number], job.starts[number + 1]);
    let values: [B; MASK] = match own.len() {
        WARP_RUN => array_of(B::ZERO, |row| own[row * MASK + lane]),
        _ => array_of(B::ZERO, |row| own.get(row * MASK + lane).copied().unwrap_or(B::ZERO)),
    };
    let (out, mut kept) = (&job.out[start..end], 0);
    warp::sync(warp::ALL);
    repeat!(for row in 0..MASK {
        let mask = masks[row].get();
        if mask & 1 << lane != 0 {
            out[(kept + (mask & ((1 << lane) - 1)).count_ones()) as usize].set(values[row]);
        }
        kept += mask.count_ones();
    });
}

#[dx_global(B = [u32, u64], __only_listed)]
pub fn select_chunks<B: Bits>(job: Job<'_, B>, size: usize) {
    let chunk = dx_global_idx_x!();
    let Some(&start) = job.starts.get(chunk) else { return };
    let mut kept = start;
    for number in run(chunk, size / MASK, job.masks.len()) {
        let mut mask = job.masks[number];
        while mask != 0 {
            job.out[kept].set(job.values[number * MASK + mask.trailing_zeros() as usize]);
            (kept, mask) = (kept + 1, mask & (mask - 1));
        }
    }
}
