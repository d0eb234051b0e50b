//! The matrix product on Hopper, with `wgmma` and the Tensor Memory Accelerator (TMA). It gives the
//! same bits as the kernels that use `mma`.
//!
//! The kernel is warp-specialised. One thread, the producer, has TMA fill a ring buffer of stages.
//! Two warpgroups, the consumers, multiply them, and each keeps half of the block's tile. A cluster
//! of two blocks works on tiles that lie one above the other, and each multicasts half of `b` to
//! both.
//!
//! A panic must not leave other threads waiting for its thread, so the epilogue of a cluster's last
//! tile comes after all waiting. A cluster may take several tiles only if its epilogue cannot
//! panic.

#[cfg(target_arch = "nvptx64")]
mod ptx;
#[cfg(target_arch = "nvptx64")]
mod ring;

use dx_std::__private::Env;
use dx_std::prelude::*;
use dx_std::tile::Half;
#[cfg(target_arch = "nvptx64")]
use {dx_std::tile::Tile, ptx::BOX, ring::Ring};

use super::{ClosureOf, Output};

/// The blocks in a cluster.
pub const CLUSTER: usize = 2;
/// The rows and columns of `c` that a cluster computes at a time.
pub const TILE: [usize; 2] = [256, 256];
const CONSUMER_WARPS: usize = 8;
pub const THREADS: usize = 32 * (CONSUMER_WARPS + 1);
/// The words of a tensor map, which describes an array to TMA.
pub const MAP_WORDS: usize = 16;

/// A type that `wgmma` multiplies.
pub trait WgmmaType: Half {
    #[cfg_attr(not(target_arch = "nvptx64"), allow(dead_code))]
    const IS_BF16: bool;
}

impl WgmmaType for half::f16 {
    const IS_BF16: bool = false;
}

impl WgmmaType for half::bf16 {
    const IS_BF16: bool = true;
}

/// How a factor lies in memory. Its *lines* are the rows of `a`, or the columns of `b`.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Layout {
    /// The length of each axis, from the contiguous one to that of the batch.
    pub sizes: [u32; 3],
    /// 1 if the contiguous axis goes from line to line, and 0 if it goes along `k`.
    pub is_transposed: u32,
    /// The bytes between neighbours along the other two axes.
    pub strides: [u64; 2],
}

/// Writes the tensor maps of `a` and `b`.
///
/// # Safety
///
/// Each layout must describe its factor, and all its addresses and strides must be multiples of 16.
/// `maps` must hold two maps, and be aligned to 128 bytes.
#[dx_global(block = 32, cuda_only)]
pub unsafe fn describe_factors<T: Half>(
    a: NdSlice<T, 3>,
    b: NdSlice<T, 3>,
    layouts: [Layout; 2],
    maps: &[DxCell<u64>],
) {
    #[derive(Clone, Copy, Pod)]
    #[repr(C, align(128))]
    struct Map([u64; MAP_WORDS]);

    let draft = &dx_shared!([Map; 1])[0];
    let (start, layout) = match dx_block_idx_x!() {
        0 => (a.as_ptr(), layouts[0]),
        _ => (b.as_ptr(), layouts[1]),
    };
    let address = ptx::shared_address(draft.as_ptr().cast());
    if warp::lane_id() == 0 {
        draft.set(Map([0; MAP_WORDS]));
        // SAFETY: `address` is that of `draft`, which has a tensor map's size and alignment.
        unsafe { ptx::describe(address, start.cast(), layout) };
    }
    warp::sync(warp::ALL);
    // SAFETY: passed on from the caller.
    unsafe { ptx::publish_map(address, maps[dx_block_idx_x!() * MAP_WORDS].as_ptr()) };
}

/// # Safety
///
/// `maps` must be what [`describe_factors`] wrote for these layouts, whose factors must fit `c` and
/// have a `k` that is not 0. The grid must be whole clusters, with one for each tile if `epilogue`
/// can panic.
#[dx_global(block = THREADS, registers = 168, cuda_only)]
pub unsafe fn gemm_warpgroups_with<T: WgmmaType, U: Pod, E: ClosureOf<f32, U>>(
    // The kernel reads these through `maps`. As parameters they order it after their writers.
    _a: NdSlice<T, 3>,
    _b: NdSlice<T, 3>,
    layouts: [Layout; 2],
    maps: &[u64],
    c: Output<'_, U>,
    epilogue: Env<'_, E>,
) {
    ptx::form_clusters::<CLUSTER>();
    let mut ring = Ring::new();
    let depth = layouts[0].sizes[layouts[0].is_transposed as usize % 2];
    let (steps, tiles) = (depth.div_ceil(BOX), super::tile_count(c.shape(), TILE));
    let (rank, clusters) = (dx_block_idx_x!() % CLUSTER, dx_grid_dim_x!() / CLUSTER);
    let corner = |tile: usize| {
        let [batch, top, left] = super::tile_corner(tile, c.shape(), TILE);
        [batch, top + rank * TILE[0] / CLUSTER, left]
    };
    let mut tile = dx_block_idx_x!() / CLUSTER;

    if warp::id() == CONSUMER_WARPS {
        if warp::lane_id() == 0 {
            let maps = [maps.as_ptr(), maps.as_ptr().wrapping_add(MAP_WORDS)];
            // SAFETY: passed on from the caller.
            unsafe {
                ptx::acquire_map(maps[0]);
                ptx::acquire_map(maps[1]);
                while tile < tiles {
                    ring.produce(maps, layouts, corner(tile), steps, rank as u32);
                    tile += clusters;
                }
            }
        }
        return;
    }

    while tile < tiles {
        // SAFETY: both warpgroups are whole, and the producer fills these steps.
        let sums = unsafe {
            match (layouts[0].is_transposed, layouts[1].is_transposed) {
                (0, 0) => ring.consume::<T, 0, 0>(steps),
                (0, _) => ring.consume::<T, 0, 1>(steps),
                (_, 0) => ring.consume::<T, 1, 0>(steps),
                _ => ring.consume::<T, 1, 1>(steps),
            }
        };
        let [batch, top, left] = corner(tile);
        tile += clusters;
        if tile >= tiles {
            // A block must not end while the other still signals its barriers.
            ptx::sync_cluster();
        }
        let sums = Tile::<f32, 16, 256>::__from_parts(
            #[inline(always)]
            |_, block, i| sums[8 * block + i],
        );
        let first = [batch, top + 16 * warp::id(), left];
        super::warps::store_tile(&sums, c.matrix(batch), first, epilogue);
    }
}
