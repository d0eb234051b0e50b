//! The kernels of `queue.iter(...)`. A chain is a type, so that all of it inlines into one kernel.
//!
//! Each is compiled in the user's crate, once for each chain. So a kernel calls a closure in few
//! places, inside plain loops that LLVM unrolls only if the closure is small.

pub mod adaptors;
pub mod for_each;
pub mod inputs;
pub mod operation;
pub mod reduce;
pub mod scan;
pub mod select;

use core::ops::Range;

use dx_std::__private::{Env, Parameter};
use dx_std::prelude::*;

use super::source::{GROUP, Rows, index};
use super::{array_of, tile};
use inputs::Inputs;

/// What a kernel gets for the parameter `P`.
pub type Value<'k, P> = <P as Parameter>::Value<'k>;

/// The elements of all of a chain's read-only inputs at one index.
pub type Loaded<S> = <<S as Stage>::Inputs as Inputs>::Loaded;

/// How a kernel's signature takes a chain.
pub type Chain<'k, S> = Env<'k, <S as Stage>::Parameter>;

/// The inputs of a chain, and its adaptors up to some point. The trait is sealed.
pub trait Stage: 'static {
    /// The inputs' buffers and the closures' captures.
    type Parameter: Parameter;
    type Inputs: Inputs;
    type Item<'k>;
    const FILTERS: bool;

    fn inputs(own: Value<'_, Self::Parameter>) -> Value<'_, <Self::Inputs as Inputs>::Parameter>;

    /// The item at index `i`, unless a filter drops it.
    ///
    /// # Safety
    ///
    /// `i` must be below the length. With a mutable input, it may come up only once in a launch.
    unsafe fn item<'k>(
        own: Value<'k, Self::Parameter>,
        loaded: Loaded<Self>,
        i: usize,
    ) -> Option<Self::Item<'k>>;

    /// # Safety
    ///
    /// As [`item`](Self::item).
    #[inline(always)]
    unsafe fn item_at(own: Value<'_, Self::Parameter>, i: usize) -> Option<Self::Item<'_>> {
        // SAFETY: passed on from the caller.
        unsafe { Self::item(own, Self::Inputs::load(Self::inputs(own), i), i) }
    }
}

/// A chain whose items are values of type `T`, and borrow nothing.
pub trait Yields<T>: for<'k> Stage<Item<'k> = T> {}

impl<T, S: for<'k> Stage<Item<'k> = T>> Yields<T> for S {}

/// Whether a tile of `rows` rows has all its items, and inputs that are aligned for vector loads.
#[dx_device]
fn is_whole<S: Stage>(chain: Chain<'_, S>, tile: &Range<usize>, rows: usize) -> bool {
    tile.len() == tile::size(rows) && S::Inputs::is_aligned(S::inputs(chain.0))
}

/// The items of the thread's rows from group `first` of `tile`, with `padding` for those that are
/// dropped or lie past the end. All loads come first, so that they overlap.
///
/// `WHOLE` is a constant because LLVM would join the two kinds of load into scalar ones, if they
/// were the arms of one branch.
///
/// # Safety
///
/// `tile` must not be empty, must lie below the length, and must start on a multiple of `GROUP`. No
/// group may come up twice. `WHOLE` needs [`is_whole`].
#[dx_device]
unsafe fn rows<S: Yields<T>, T: Copy, const ROWS: usize, const WHOLE: bool>(
    chain: Chain<'_, S>,
    tile: &Range<usize>,
    first: usize,
    padding: T,
) -> Rows<T, ROWS> {
    let (inputs, last) = (S::inputs(chain.0), (tile.end - tile.start - 1) as u32);
    let offset = |row, i| index(first, row, i) as u32;
    let at = |offset: u32| tile.start.wrapping_add(offset as usize);
    // SAFETY: the tile is whole, or the `min` keeps each index inside it.
    let loaded: Rows<Loaded<S>, ROWS> = unsafe {
        if WHOLE {
            let start = at(offset(0, 0));
            let group = |row| S::Inputs::load_group(inputs, start.wrapping_add(index(0, row, 0)));
            array_of(group(0), group)
        } else {
            let one = |row, i| S::Inputs::load(inputs, at(offset(row, i).min(last)));
            let mut loaded = [[one(0, 0); GROUP]; ROWS];
            for number in 1..ROWS * GROUP {
                let (row, i) = (number / GROUP, number % GROUP);
                loaded[row][i] = one(row, i);
            }
            loaded
        }
    };
    let mut items = [[padding; GROUP]; ROWS];
    for number in 0..ROWS * GROUP {
        let (row, i) = (number / GROUP, number % GROUP);
        if WHOLE || offset(row, i) <= last {
            // SAFETY: the index is inside the tile, and belongs to this thread.
            let item = unsafe { S::item(chain.0, loaded[row][i], at(offset(row, i))) };
            items[row][i] = item.unwrap_or(padding);
        }
    }
    items
}
