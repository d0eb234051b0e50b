//! Barriers and warp collectives that the threads do not all reach.

use dx_std::prelude::*;

/// Each side of a branch has its own barrier.
#[dx_global]
pub fn barrier_in_each_branch(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(data[t].get());
    if fixed || t < 32 {
        dx_syncthreads!();
        data[t].set(tile[63 - t].get());
    } else {
        dx_syncthreads!(); // The other one.
        data[t].set(0);
    }
}

/// Only one warp calls a block operation.
#[dx_global]
pub fn reduce_in_a_branch(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let t = dx_thread_idx_x!();
    if fixed || t < 32 {
        data[t].set(block::reduce(t as u32, |a, b| a + b));
    }
    dx_syncthreads!();
}

/// The mask names lanes that have gone on to a barrier.
#[dx_global]
pub fn mask_too_wide(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let t = dx_thread_idx_x!();
    if t % 32 < 16 {
        data[t].set(warp::ballot(if fixed { 0xffff } else { warp::ALL }, t < 3));
    }
    dx_syncthreads!();
}

/// Two halves of a warp call different operations with one mask.
#[dx_global]
pub fn operations_differ(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let t = dx_thread_idx_x!();
    if fixed || t % 32 < 16 {
        data[t].set(warp::shuffle(warp::ALL, t as u32, 5));
    } else {
        warp::any(warp::ALL, true);
        warp::sync(warp::ALL);
    }
}
