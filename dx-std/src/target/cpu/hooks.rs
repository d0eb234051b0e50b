//! What a kernel thread asks of the runtime.

use core::alloc::Layout;
use core::any::TypeId;

use crate::shared::Site;

/// What the runtime does for the threads of a [`BlockRow`](super::BlockRow).
pub trait SchedulerHooks {
    /// Waits in a thread that is not on a coroutine, and takes over the later ones of its block.
    /// Blocks go by their number in the block row, and threads by theirs in the block.
    fn wait(&self, block: usize, thread: usize, wait: Wait) -> Answer;
    /// Ends a thread whose wait was answered with [`Answer::NONE`].
    fn deadlock(&self) -> !;
    /// Whether any thread of the launch has panicked.
    fn has_panicked(&self) -> bool;
    /// The storage of `count` copies of an array, or `None` if the block would then have too much.
    fn shared(
        &self,
        site: &'static Site,
        array: &'static SharedArray,
        count: usize,
    ) -> Option<*mut u8>;
    /// The start of the launch-sized array, aligned to 256 bytes.
    fn launch_shared(&self) -> *mut u8;
    /// Keeps the blocks of every other executor from running kernels that make this call, until this
    /// executor is done.
    fn run_alone(&self);
    /// Room for a printed line until the next call, or null if the line is dropped.
    fn reserve_in_log(&self, words: usize) -> *mut u64;
}

/// What a thread waits for. It has no padding, and crosses a stack switch in a register. The mask
/// of a warp operation does not fit, and is left in the block row.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Wait {
    pub on: On,
    /// The lane that a shuffle reads.
    pub from: u16,
    /// A vote, or what is shuffled.
    pub word: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u16)]
pub enum On {
    Barrier,
    /// The thread has returned. The answer is the next block in which its coroutine runs it.
    Block,
    WarpBarrier,
    Ballot,
    Shuffle,
    /// The answer is the lanes that wait for this, once no other lane of the warp can run.
    ActiveLanes,
}

impl From<On> for Wait {
    #[inline(always)]
    fn from(on: On) -> Self {
        Self { on, from: 0, word: 0 }
    }
}

/// An `Option<u32>` that crosses a stack switch in a register.
#[derive(Clone, Copy)]
pub struct Answer(u64);

impl Answer {
    /// What was waited for will never come.
    pub const NONE: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn new(value: u32) -> Self {
        Self(value.into())
    }

    #[inline(always)]
    pub fn get(self) -> Option<u32> {
        (self.0 != Self::NONE.0).then_some(self.0 as u32)
    }
}

/// A coroutine's way back to its scheduler. Kernels inline the switch, because one made inside a
/// call leaves the processor two mispredicted returns.
#[cfg(feature = "__cpu")]
pub type Yielder = corosensei::Yielder<Answer, Wait>;

/// Nothing runs a kernel's host build, so there are no coroutines.
#[cfg(not(feature = "__cpu"))]
pub enum Yielder {}

#[cfg(not(feature = "__cpu"))]
impl Yielder {
    pub(super) fn suspend(&self, _: Wait) -> Answer {
        match *self {}
    }
}

/// Tells apart the instances of one `dx_shared!`. Equal ones may lie at several addresses.
pub struct SharedArray {
    pub(super) instance: fn() -> TypeId,
    pub layout: Layout,
}

impl PartialEq for SharedArray {
    fn eq(&self, other: &Self) -> bool {
        (self.instance)() == (other.instance)()
    }
}
