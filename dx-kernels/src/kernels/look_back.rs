//! The tile status of a single-pass scan with look-back: each tile publishes its total for later
//! ones.
//!
//! Level 0 has an entry for each tile, and each further level one for every 32 entries of the one
//! below. A tile reads at most 31 entries of each level, all at once. It never takes another's
//! prefix, so no chain of waits forms, and the order of combining does not depend on timing.

use dx_std::prelude::*;

use super::tile::LANE_LEVELS;
use super::tree::{self, Combine};

/// Enough levels for the largest grid.
pub const LEVELS: usize = 7;
/// The threads that use the tile status: a warp to publish, and one to read each level.
pub const USERS: usize = (1 + LEVELS) * warp::SIZE;

/// Marks a word as written. The value's half of the word arrives with it, so no fence is needed.
const PUBLISHED: u64 = 1 << 32;

/// The words from one entry to the next. Threads that poll a cache line slow down a store to it.
const ENTRY_STRIDE: usize = 16;

/// A tile whose operator panics may never publish. After this many polls, a wait ends at any panic.
const POLLS_BEFORE_PANIC_CHECK: u32 = 1 << 14;

/// A value padded to whole 32-bit halves of a status word. The launch gives shared memory for
/// `USERS` of them.
#[derive(Clone, Copy, Pod)]
#[repr(C, align(4))]
pub struct Padded<T>(T);

const fn halves<T>() -> usize {
    size_of::<Padded<T>>() / 4
}

/// How many words the status of `tiles` tiles takes. They must start as zero.
pub fn words(tiles: usize) -> usize {
    ENTRY_STRIDE * (1 + (0..LEVELS).map(|level| tiles >> (level * LANE_LEVELS)).sum::<usize>())
}

/// A word that the tile status leaves free, for a result that the host reads.
pub const RESULT: usize = 1;

#[derive(Clone, Copy)]
pub struct TileStatus<'a>(pub &'a [DxAtomic<u64>]);

impl<'a> TileStatus<'a> {
    /// The number of the block's tile. Tiles are handed out by an atomic counter, so the block of
    /// every earlier tile has started.
    #[dx_device]
    pub fn take_tile(self) -> usize {
        let tile = dx_shared!([u32; 1]);
        if dx_thread_idx_x!() == 0 {
            tile[0].set(self.0[0].fetch_add(1) as u32);
        }
        dx_syncthreads!();
        tile[0].get() as usize
    }

    #[dx_device]
    fn entry<T>(self, level: usize, entry: usize) -> &'a [DxAtomic<u64>] {
        let below: usize = (0..level).map(|level| dx_grid_dim_x!() >> (level * LANE_LEVELS)).sum();
        &self.0[(1 + below + entry) * ENTRY_STRIDE..][..halves::<T>()]
    }

    #[dx_device]
    fn publish<T: Pod>(self, level: usize, entry: usize, value: T) {
        let (whole, halves) = own_slot::<T>();
        whole.set(Padded(value));
        for (word, half) in self.entry::<T>(level, entry).iter().zip(halves) {
            word.store(PUBLISHED | u64::from(half.get()));
        }
    }

    /// Lane `i` waits for and returns entry `i` of the aligned 32 that include `entry`. The lanes
    /// from `entry`'s own on return `own`.
    #[dx_device]
    fn siblings<T: Pod, O: Combine<T>>(self, level: usize, entry: usize, own: T) -> T {
        let (lane, earlier) = (dx_thread_idx_x!() % warp::SIZE, entry % warp::SIZE);
        if lane >= earlier {
            return own;
        }
        let ((whole, halves), mut polls) = (own_slot::<T>(), 0);
        for (word, half) in self.entry::<T>(level, entry - earlier + lane).iter().zip(halves) {
            half.set(loop {
                let seen = word.load();
                if seen >= PUBLISHED {
                    break seen as u32;
                }
                if O::MAY_PANIC {
                    if polls < POLLS_BEFORE_PANIC_CHECK {
                        polls += 1;
                    } else if dx_has_panicked!() {
                        return own;
                    }
                }
            });
        }
        whole.get().0
    }

    /// Publishes a tile's total, and each entry above that it completes. A whole warp calls it.
    #[dx_device]
    pub fn publish_total<T: Pod, O: Combine<T>>(self, op: O, tile: usize, mut total: T) {
        let (last, mut level, mut entry) = (warp::SIZE - 1, 0, tile);
        loop {
            if dx_thread_idx_x!() % warp::SIZE == last {
                self.publish(level, entry, total);
            }
            if entry % warp::SIZE != last {
                return;
            }
            let leaf = self.siblings::<T, O>(level, entry, total);
            total = tree::lane_node::<T, O, LANE_LEVELS>(op, leaf, warp::SIZE);
            (level, entry) = (level + 1, entry / warp::SIZE);
        }
    }

    /// Sets `nodes[b]` to the node for each set bit `b` of `tile` that belongs to this level. A
    /// whole warp calls it.
    #[dx_device]
    pub fn read_level<T: Pod, O: Combine<T>>(
        self,
        op: O,
        tile: usize,
        level: usize,
        nodes: &[DxCell<T>],
    ) {
        let entry = tile >> (level * LANE_LEVELS);
        let (earlier, end) = (entry % warp::SIZE, dx_thread_idx_x!() % warp::SIZE + 1);
        if earlier != 0 {
            let leaf = self.siblings::<T, O>(level, entry, op.identity());
            let node = tree::lane_node::<T, O, LANE_LEVELS>(op, leaf, earlier);
            let bit = end.trailing_zeros() as usize;
            if earlier >> bit == end >> bit {
                nodes[level * LANE_LEVELS + bit].set(node);
            }
        }
    }
}

/// The thread's slot of dynamic shared memory, as a value and as 32-bit halves. The two alias,
/// because all dynamic shared arrays start at one address.
#[dx_device]
fn own_slot<T: Pod>() -> (&'static DxCell<Padded<T>>, &'static [DxCell<u32>]) {
    let thread = dx_thread_idx_x!();
    (
        &dx_shared!([Padded<T>])[thread],
        &dx_shared!([u32])[thread * halves::<T>()..][..halves::<T>()],
    )
}
