//! The stages between the producer and the consumers, and the barriers that hand them over.

use dx_std::prelude::*;

use super::ptx::{self, BOX};
use super::{CLUSTER, CONSUMER_WARPS, Layout, WgmmaType};

const STAGES: u32 = 4;
const BOX_BYTES: u32 = BOX * BOX * 2;
/// A stage has a box of `a` for each warpgroup, and then four of `b`.
const A_BOXES: u32 = 2;
const B_BOXES: u32 = 4;
const STAGE_BYTES: u32 = (A_BOXES + B_BOXES) * BOX_BYTES;
/// The swizzle pattern repeats after eight rows, and a box must start where it does.
const PATTERN_BYTES: u32 = 1024;

/// One thread's position in the ring buffer. Addresses are within shared memory.
pub struct Ring {
    start: u32,
    slot: u32,
    /// The number of times round the ring so far, modulo 2, which is the parity of the barriers'
    /// phase.
    parity: u32,
}

impl Ring {
    /// Initialises the barriers, and waits for every thread of the cluster.
    #[inline(always)]
    pub fn new() -> Self {
        let storage = dx_shared!([u8; (PATTERN_BYTES + STAGES * (STAGE_BYTES + 16)) as usize]);
        let start = ptx::shared_address(storage.as_ptr().cast()).wrapping_add(PATTERN_BYTES - 1);
        let ring = Self { start: start & !(PATTERN_BYTES - 1), slot: 0, parity: 0 };
        if dx_thread_idx_x!() == 0 {
            for slot in 0..STAGES {
                // SAFETY: the barriers lie after the stages, within the storage.
                unsafe {
                    ptx::init_barrier(ring.full(slot), 1);
                    ptx::init_barrier(ring.empty(slot), (CLUSTER * CONSUMER_WARPS) as u32);
                }
            }
        }
        ptx::sync_cluster();
        ring
    }

    /// The barrier that says that a stage's copies have arrived.
    #[inline(always)]
    fn full(&self, slot: u32) -> u32 {
        self.start.wrapping_add(STAGES * STAGE_BYTES).wrapping_add(slot << 4)
    }

    /// The barrier that says that every consumer of the cluster has finished with a stage.
    #[inline(always)]
    fn empty(&self, slot: u32) -> u32 {
        self.full(slot).wrapping_add(8)
    }

    /// The address of a box of the current stage.
    #[inline(always)]
    fn address(&self, number: u32) -> u32 {
        let offset =
            self.slot.wrapping_mul(STAGE_BYTES).wrapping_add(number.wrapping_mul(BOX_BYTES));
        self.start.wrapping_add(offset)
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.slot = self.slot.wrapping_add(1) % STAGES;
        self.parity ^= u32::from(self.slot == 0);
    }

    /// Fills the stages for one tile.
    ///
    /// # Safety
    ///
    /// One thread of each block must call it, with the maps of these layouts.
    #[inline(always)]
    pub unsafe fn produce(
        &mut self,
        maps: [*const u64; 2],
        layouts: [Layout; 2],
        corner: [usize; 3],
        steps: u32,
        rank: u32,
    ) {
        let [batch, top, left] = corner.map(|it| it as u32);
        for step in 0..steps {
            let coordinates = |layout: Layout, first: u32, number: u32| {
                let (line, k) =
                    (first.wrapping_add(number.wrapping_mul(BOX)), step.wrapping_mul(BOX));
                let batch = if layout.sizes[2] == 1 { 0 } else { batch };
                if layout.is_transposed == 0 { [k, line, batch] } else { [line, k, batch] }
            };
            let full = self.full(self.slot);
            // SAFETY: no consumer reads the stage once it is empty, and the boxes lie within it.
            unsafe {
                // In the first round this passes at once.
                ptx::wait(self.empty(self.slot), self.parity ^ 1);
                ptx::expect_bytes(full, STAGE_BYTES);
                for number in 0..A_BOXES {
                    let from = coordinates(layouts[0], top, number);
                    ptx::copy_box(self.address(number), maps[0], from, full);
                }
                for own in 0..B_BOXES / CLUSTER as u32 {
                    let number = own * CLUSTER as u32 + rank;
                    let from = coordinates(layouts[1], left, number);
                    ptx::multicast_box(self.address(A_BOXES + number), maps[1], from, full);
                }
            }
            self.advance();
        }
    }

    /// Multiplies the stages of one tile, and gives this thread's sums. `A` and `B` are each
    /// layout's `is_transposed`.
    ///
    /// # Safety
    ///
    /// Every thread of both warpgroups must call it, with the producer's `steps`, which is not 0.
    #[inline(always)]
    pub unsafe fn consume<T: WgmmaType, const A: u32, const B: u32>(
        &mut self,
        steps: u32,
    ) -> [f32; 128] {
        let (mut sums, mut previous) = ([0.0; 128], 0);
        let warpgroup = (warp::id() / 4) as u32;
        for step in 0..steps {
            // SAFETY: the stage is full, and stays so until it is released. `sums` is not touched
            // until the last wait.
            unsafe {
                ptx::wait(self.full(self.slot), self.parity);
                ptx::begin_products();
                let (a, b) =
                    (descriptor(self.address(warpgroup), A), descriptor(self.address(A_BOXES), B));
                dx_unroll!(for part in 0..4 {
                    // Sixteen steps of `k` are 32 bytes of a row, or else 16 rows.
                    let offset =
                        |is_transposed| part as u64 * if is_transposed == 0 { 2 } else { 128 };
                    ptx::add_product::<T, A, B>(
                        &mut sums,
                        a.wrapping_add(offset(A)),
                        b.wrapping_add(offset(B)),
                    );
                });
                // This step's products run on while the last step's stage is refilled.
                ptx::commit_and_await_earlier_products();
                if step != 0 {
                    self.release(previous);
                }
            }
            previous = self.slot;
            self.advance();
        }
        // SAFETY: as above.
        unsafe {
            ptx::await_products(&mut sums);
            self.release(previous);
        }
        sums
    }

    /// Tells the producers of both blocks that this warp has finished with a stage.
    #[inline(always)]
    unsafe fn release(&self, slot: u32) {
        if warp::lane_id() < CLUSTER {
            // SAFETY: passed on from the caller.
            unsafe { ptx::arrive_in_block(self.empty(slot), warp::lane_id() as u32) };
        }
    }
}

/// The matrix descriptor that `wgmma` takes for some boxes, in units of 16 bytes: where they start,
/// how far apart they are if their rows go from line to line, how far apart each eight rows are,
/// and the swizzle pattern.
#[inline(always)]
fn descriptor(address: u32, is_transposed: u32) -> u64 {
    const SWIZZLE_128_BYTES: u64 = 1 << 62;
    let between_boxes = if is_transposed == 0 { 1 } else { BOX_BYTES >> 4 };
    let low = (address & 0x3_ffff) >> 4 | between_boxes << 16;
    u64::from(low) | u64::from(PATTERN_BYTES >> 4) << 32 | SWIZZLE_128_BYTES
}
