//! What one checked launch leaves for the next on its OS thread. Fresh pages cost more than the
//! checks do.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr;

use super::region::CellAccesses;
use super::sets::Sets;
use super::stamp::Time;
use crate::Result;
use crate::error::fail;

const MAX_BYTES: usize = 1 << 30;
const MAX_SHADOWS: usize = 32;

/// A region's shadow memory. It may be longer than the region, and hold sets from earlier launches.
pub type Shadow = Box<[CellAccesses]>;

#[derive(Default)]
pub struct Spare {
    /// No shadow has a later time.
    pub time: Time,
    pub sets: Sets,
    shadows: Vec<Shadow>,
}

thread_local! {
    static SPARE: Cell<Spare> = Cell::default();
}

impl Spare {
    pub fn take() -> Self {
        let spare = SPARE.try_with(Cell::take).ok();
        spare.filter(|spare| spare.time < Time::MAX / 2).unwrap_or_default()
    }

    /// Keeps it for the next launch, with the newest shadows that fit.
    pub fn put_back(mut self, used: impl Iterator<Item = Shadow>) {
        self.shadows.extend(used);
        let bytes = |all: &[Shadow]| all.iter().map(|it| size_of_val(&**it)).sum::<usize>();
        while self.shadows.len() > MAX_SHADOWS || bytes(&self.shadows) > MAX_BYTES {
            self.shadows.remove(0);
        }
        // A thread that is ending has no use for it.
        _ = SPARE.try_with(|spare| spare.set(self));
    }

    /// A shadow of at least `len` entries, which is not zero. Only the pages that are touched take
    /// memory.
    pub fn shadow(&mut self, len: usize) -> Result<Shadow> {
        let fits = |shadow: &Shadow| (len..=2 * len).contains(&shadow.len());
        if let Some(index) = self.shadows.iter().rposition(fits) {
            return Ok(self.shadows.remove(index));
        }
        // SAFETY: the size is not zero.
        let start = Layout::array::<CellAccesses>(len).map(|it| unsafe { alloc::alloc_zeroed(it) });
        let Some(start) = start.ok().filter(|start| !start.is_null()) else {
            fail!(OutOfMemory, "check mode has no room to follow {len} cells; use smaller buffers")
        };
        // SAFETY: it was allocated as a box is, and zeros are empty sets.
        Ok(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(start.cast(), len)) })
    }
}
