//! What a launch's `Split`, `Split2` and `NdSplit` arguments mean for its size.

use dx_abi::{Header, Parts, Slot};
use dx_std::Dim3;

use super::arguments::Arguments;
use super::launch::Launch;
use crate::Result;
use crate::driver::code::Code;
use crate::error::fail;
use crate::types::shape::{MAX_BLOCK, MAX_GRID, Shape, count};

const WARP: usize = dx_std::warp::SIZE;

/// The parameters whose sizes bear on a launch, picked out once so that no launch searches for
/// them.
pub struct SizedParameters {
    splits: Box<[Slot]>,
    /// The word that holds the last stride of each array.
    last_strides: Box<[usize]>,
}

impl SizedParameters {
    pub fn of(kernel: &Code) -> Self {
        Self {
            splits: kernel.slots.iter().copied().filter(|slot| slot.kind.is_split()).collect(),
            last_strides: kernel.slots.iter().filter_map(Slot::last_stride_word).collect(),
        }
    }

    /// The parts of each split.
    #[inline]
    fn parts<'a>(&'a self, arguments: &'a Arguments<'_>) -> impl Iterator<Item = Parts> {
        self.splits.iter().filter_map(|slot| slot.parts(|word| number_at(arguments, word)))
    }

    /// Whether there is a split, and no thread has a second part of any.
    #[inline]
    pub fn is_single(&self, launch: &Launch, kernel: &Code, arguments: &Arguments<'_>) -> bool {
        !self.splits.is_empty()
            && self.parts(arguments).all(|parts| has_owner_for_each(launch, kernel.block, parts))
    }

    /// Whether there is an array, and the last axis of each has a stride of 1.
    #[inline]
    pub fn has_unit_strides(&self, arguments: &Arguments<'_>) -> bool {
        !self.last_strides.is_empty()
            && self.last_strides.iter().all(|&word| number_at(arguments, word) == 1)
    }
}

/// One word of a parameter that holds a length or a stride.
#[inline]
fn number_at(arguments: &Arguments<'_>, word: usize) -> usize {
    debug_assert!(word >= size_of::<Header>() / 8);
    // SAFETY: every word after the header has been written.
    unsafe { arguments.words()[word].assume_init() as usize }
}

/// Whether a launch gives each part an owner of its own, whatever block it picks.
#[inline]
fn has_owner_for_each(launch: &Launch, fixed_block: Option<Dim3>, parts: Parts) -> bool {
    let threads = launch.least_threads();
    match parts {
        Parts::Line(len) => len <= count(threads),
        Parts::Plane([x, y]) => x <= threads.x && y <= threads.y.saturating_mul(threads.z),
        Parts::Volume([x, y, z]) => x <= threads.x && y <= threads.y && z <= threads.z,
        Parts::Warps(rows) => rows <= count(threads) / WARP,
        Parts::Blocks(rows) => rows <= launch.least_blocks(fixed_block),
    }
}

/// What `Launch::auto` stands for, with blocks of `threads` unless the kernel fixes them.
pub fn auto(
    kernel: &Code,
    sized: &SizedParameters,
    arguments: &Arguments<'_>,
    threads: usize,
) -> Result<Launch> {
    let threads = kernel.block.map_or(threads, count);
    let threads_needed = |parts: &Parts| match *parts {
        Parts::Warps(rows) => rows.saturating_mul(WARP),
        Parts::Blocks(rows) => rows.saturating_mul(threads),
        parts => parts.count(),
    };
    let Some(largest) = sized.parts(arguments).max_by_key(threads_needed) else {
        fail!(
            InvalidLaunch,
            "`Launch::auto` takes its size from a `Split`, `Split2` or `NdSplit`, and the kernel \
             has none; use `Launch::cover` or `Launch::new`"
        );
    };
    let in_line = kernel.block.unwrap_or(Dim3::new(threads, 1, 1));
    let blocks = |blocks: usize| Launch::new(blocks.min(MAX_GRID.x), in_line);
    Ok(match largest {
        Parts::Blocks(rows) => blocks(rows),
        Parts::Warps(rows) => blocks(rows.div_ceil(threads.div_ceil(WARP))),
        Parts::Line(len) if kernel.block.is_some() => blocks(len.div_ceil(threads)),
        Parts::Line(len) => Launch::cover(len.min(MAX_GRID.x * WARP)),
        Parts::Plane([x, y]) => over_axes([x, y, 1], kernel.block, threads),
        Parts::Volume(size) => over_axes(size, kernel.block, threads),
    })
}

/// A launch with a thread for each position in an array of two or three axes.
fn over_axes(size: [usize; 3], fixed_block: Option<Dim3>, threads: usize) -> Launch {
    let [x, y, z] = size;
    match fixed_block {
        Some(block) => clamped(size, block),
        // `cover` knows the device's best block, but that is a warp wide, and its grid has limits.
        None if x > WARP / 2 && x <= MAX_GRID.x && y <= MAX_GRID.y && z <= MAX_GRID.z => {
            Launch::cover((x, y, z))
        }
        None => clamped(size, block_within(size, threads)),
    }
}

/// A block of about `threads` that is no larger than `size` needs along any axis.
fn block_within(size: [usize; 3], threads: usize) -> Dim3 {
    let at_most = |len: usize, room: usize| len.clamp(1, room).next_power_of_two().min(room);
    let x = at_most(size[0], threads);
    let y = at_most(size[1], threads / x);
    Dim3::new(x, y, at_most(size[2], (threads / (x * y)).min(MAX_BLOCK.z)))
}

/// As many of these blocks as cover `size`, or as a grid may have.
pub fn clamped([x, y, z]: [usize; 3], block: Dim3) -> Launch {
    let blocks = |len: usize, block: usize, limit: usize| len.div_ceil(block).min(limit);
    let grid = Dim3::new(
        blocks(x, block.x, MAX_GRID.x),
        blocks(y, block.y, MAX_GRID.y),
        blocks(z, block.z, MAX_GRID.z),
    );
    Launch::picked(grid, block)
}

/// Refuses a launch of no threads that would leave the elements of a split unwritten.
#[cold]
pub fn check_empty_launch(sized: &SizedParameters, arguments: &Arguments<'_>) -> Result<()> {
    if let Some(parts) = sized.parts(arguments).find(|parts| parts.count() != 0) {
        fail!(
            InvalidLaunch,
            "it has no threads, so none would take the {} parts of its output; round the number of \
             blocks up with `div_ceil`, or use `Launch::auto`",
            parts.count()
        );
    }
    Ok(())
}

/// Refuses a launch along y or z of a kernel that [needs a flat one](Code::needs_flat_launch).
#[inline]
pub fn check_flat(kernel: &Code, shape: &Shape) -> Result<()> {
    let Shape { grid, block, .. } = shape;
    if kernel.needs_flat_launch() && grid.y * grid.z * block.y * block.z != 1 {
        fail!(
            InvalidLaunch,
            "it discards the index of a `Split` and reads its global y or z, but a `Split` gives \
             out its elements block by block, so they are not at those coordinates; take an \
             `NdSplit`, which gives each element with its own, or name the index if this is meant"
        );
    }
    Ok(())
}
