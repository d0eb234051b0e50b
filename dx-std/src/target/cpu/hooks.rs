//! What a kernel thread asks of the runtime.

use core::alloc::Layout;
use core::any::TypeId;

use crate::shared::Site;

/// What the runtime does for the threads of a [`BlockRow`](super::BlockRow).
pub trait SchedulerHooks {
    /// Waits at a barrier or warp collective in a thread that is not on a coroutine, and meanwhile
    /// runs the later threads of its block as coroutines. `block` is an index in the block row, and
    /// `thread` one in the block.
    fn wait(&self, block: usize, thread: usize, wait: Wait) -> Answer;
    /// Ends a thread whose warp collective was answered with [`Answer::NONE`].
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
    /// The start of the dynamic shared memory, aligned to 256 bytes.
    fn launch_shared(&self) -> *mut u8;
    /// Takes a process-wide lock, which every other executor that makes this call waits for, and
    /// holds it until this executor is done.
    fn run_alone(&self);
    /// Room for a printed line until the next call, or null if the line is dropped.
    fn reserve_in_log(&self, words: usize) -> *mut u64;
}

/// What a thread waits for. It has no padding, and crosses a stack switch in a register. The mask
/// of a warp collective does not fit, and is left in the block row.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Wait {
    pub on: On,
    /// The lane that a shuffle reads.
    pub from: u16,
    /// A vote, or what is shuffled.
    pub word: u32,
}

/// The kind of thing that a thread waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u16)]
pub enum On {
    Barrier,
    /// The thread has returned. The answer is the next block in which its coroutine runs it.
    Block,
    WarpBarrier,
    Ballot,
    Shuffle,
    /// The answer is the mask of the lanes that wait with `ActiveLanes`, once no other lane of the
    /// warp can run.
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
    /// What the thread waits for will never happen.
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

/// A coroutine's way back to its scheduler. Kernels inline the stack switch, because a switch
/// inside a call causes two mispredicted returns.
#[cfg(feature = "__cpu")]
pub type Yielder = corosensei::Yielder<Answer, Wait>;

/// Without the CPU backend nothing runs a kernel's host build, so there are no coroutines.
#[cfg(not(feature = "__cpu"))]
pub enum Yielder {}

#[cfg(not(feature = "__cpu"))]
impl Yielder {
    pub(super) fn suspend(&self, _: Wait) -> Answer {
        match *self {}
    }
}

/// Identifies one generic instance of a `dx_shared!`. rustc may duplicate such a constant, so it is
/// compared by `TypeId` and not by address.
pub struct SharedArray {
    pub(super) instance: fn() -> TypeId,
    pub layout: Layout,
}

impl PartialEq for SharedArray {
    fn eq(&self, other: &Self) -> bool {
        (self.instance)() == (other.instance)()
    }
}
