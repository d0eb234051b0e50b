//! Races from wrong assumptions about which accesses a warp collective orders.

use dx_std::prelude::*;

/// The last steps of a sum count on a warp running in lockstep.
#[dx_global]
pub fn warp_in_lockstep(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(data[t].get());
    dx_syncthreads!();
    if t < 32 {
        for step in [32, 16, 8, 4, 2, 1] {
            if t < step {
                tile[t].update(|own| own + tile[t + step].get());
            }
            if fixed {
                warp::sync(warp::ALL);
            }
        }
    }
    data[t].set(tile[t].get());
}

/// `warp::sync` stands in for a barrier, but `load4` reads what another warp writes.
#[dx_global]
pub fn sync_for_barrier(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(data[t].get());
    if fixed {
        dx_syncthreads!();
    } else {
        warp::sync(warp::ALL);
    }
    data[t].set(tile.load4(t * 4 % 64).w);
}

/// Each half of a warp synchronises with itself, and reads from the other.
#[dx_global]
pub fn mask_too_narrow(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(data[t].get());
    warp::sync(if fixed { warp::ALL } else { 0xffff << (t & 16) });
    data[t].set(tile[t ^ 16].get());
}

/// The kernel assumes that a shuffle orders memory accesses.
#[dx_global]
pub fn shuffle_for_sync(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(data[t].get());
    let other = warp::shuffle_xor(warp::ALL, t, 1);
    if fixed {
        warp::sync(warp::ALL);
    }
    data[t].set(tile[other].get());
}

/// Lane 1 should order lane 0's write before lane 2's read, but synchronises with the reader first.
#[dx_global]
pub fn relay_out_of_order(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let word = &dx_shared!([u32; 1])[0];
    match dx_thread_idx_x!() {
        0 => {
            word.set(7);
            warp::sync(0b011);
        }
        1 => {
            warp::sync(if fixed { 0b011 } else { 0b110 });
            warp::sync(if fixed { 0b110 } else { 0b011 });
        }
        2 => {
            warp::sync(0b110);
            data[0].set(word.get());
        }
        _ => {}
    }
}

/// The writer returns, and so takes no part in the `sync`.
#[dx_global]
pub fn writer_returns(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (word, t) = (&dx_shared!([u32; 1])[0], dx_thread_idx_x!());
    if t == 1 {
        word.set(7);
        if !fixed {
            return;
        }
    }
    warp::sync(warp::ALL);
    if t == 0 {
        data[0].set(word.get());
    }
}

/// The writer synchronises with only the first and the last of three readers.
#[dx_global]
pub fn reader_left_out(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (word, t) = (&dx_shared!([u32; 1])[0], dx_thread_idx_x!());
    if t == 0 {
        word.set(7);
    }
    dx_syncthreads!();
    if t < 3 {
        data[t].set(word.get());
    }
    let mask = if fixed { 0b1111 } else { 0b1101 };
    if t < 4 && mask >> t & 1 != 0 {
        warp::sync(mask);
    }
    if t == 3 {
        word.set(8);
    }
}
