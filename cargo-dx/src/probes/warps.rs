//! Warp and block collectives, which dx builds from sub-groups or shared memory on OpenCL.

use dx_std::prelude::*;

/// The identity of [`compose`].
pub const IDENTITY: u32 = 1 << 16;
/// The lanes that take one side of a branch in `partial_masks`.
pub const SOME_LANES: u32 = 0x4c71_9a36;

/// Composes two affine maps of 16 bits, which is associative but does not commute. With odd factors
/// the result depends on every operand.
pub fn compose(first: u32, second: u32) -> u32 {
    let factor = second >> 16;
    (first >> 16).wrapping_mul(factor) << 16
        | first.wrapping_mul(factor).wrapping_add(second) & 0xffff
}

#[dx_global]
pub fn shuffles(x: &[u32], out: &[DxCell<[u32; 5]>]) {
    let i = dx_global_idx_x!();
    let value = x[i];
    let wide = warp::shuffle_xor(warp::ALL, u64::from(value) << 20, 17);
    out[i].set([
        warp::shuffle(warp::ALL, value, value as usize % 40),
        warp::shuffle_up(warp::ALL, value, 3),
        warp::shuffle_down(warp::ALL, value, 5),
        wide as u32,
        (wide >> 32) as u32,
    ]);
}

#[dx_global]
pub fn ballots(x: &[u32], out: &[DxCell<[u32; 3]>]) {
    let i = dx_global_idx_x!();
    let value = x[i];
    if value.is_multiple_of(7) {
        return;
    }
    out[i].set([
        warp::ballot(warp::ALL, value & 1 == 1),
        u32::from(warp::any(warp::ALL, value % 32 == 1)),
        u32::from(warp::all(warp::ALL, value % 32 != 2)),
    ]);
}

/// Each side of the branch has its own collectives, over its own lanes.
#[dx_global]
pub fn partial_masks(x: &[u32], out: &[DxCell<[u32; 2]>]) {
    let i = dx_global_idx_x!();
    let value = x[i];
    if SOME_LANES >> warp::lane_id() & 1 == 1 {
        let votes = warp::ballot(SOME_LANES, value & 1 == 1);
        out[i].set([votes, warp::shuffle_down(SOME_LANES, value, 1)]);
    } else {
        out[i].set([0, warp::reduce(!SOME_LANES, value, compose)]);
    }
}

#[dx_global]
pub fn warp_reduce_and_scan(x: &[u32], out: &[DxCell<[u32; 2]>]) {
    let i = dx_global_idx_x!();
    let total = warp::reduce(warp::ALL, x[i], compose);
    out[i].set([total, warp::inclusive_scan(warp::ALL, x[i], compose)]);
}

#[dx_global]
pub fn block_reduce(x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    out[i].set(block::reduce(x[i], compose));
}

#[dx_global]
pub fn block_scan(x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    if x[i].is_multiple_of(7) {
        return;
    }
    out[i].set(block::exclusive_scan(x[i], IDENTITY, compose));
}
