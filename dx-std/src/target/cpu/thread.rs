//! The running kernel thread, and its way to the others of its block.

use core::alloc::Layout;
use core::cell::Cell;
use core::ptr;
use core::sync::atomic::{self, Ordering};

use crate::abi::header::Header;
use crate::index::Place;
use crate::shared::{Site, alignment};
use crate::{Dim3, warp};

/// What the runtime does for the threads of one block. Threads go by their number in it.
///
/// A call that waits takes over all the later threads of the block.
pub trait Team {
    /// Waits at a barrier.
    fn barrier(&self, thread: usize);
    /// Waits for the lanes of `mask`, and gives the operation's result.
    fn exchange(&self, thread: usize, mask: u32, op: WarpOp) -> u32;
    /// The storage of a shared array, or `None` if the block would then have too much.
    fn shared(&self, key: SharedKey) -> Option<*mut u8>;
    /// The start of the launch-sized array, aligned to 256 bytes.
    fn launch_shared(&self) -> *mut u8;
    /// Room for a printed line until the next call, or null if the line is dropped.
    fn reserve_in_log(&self, words: usize) -> *mut u64;
}

#[derive(Clone, Copy)]
pub enum WarpOp {
    Sync,
    Ballot(bool),
    Shuffle { word: u32, from: u32 },
}

/// One use of `dx_shared!` in one instance of its function. Two types may have one name, so the
/// layout is part of it.
#[derive(Clone, Copy)]
pub struct SharedKey {
    site: *const Site,
    instance: &'static str,
    pub layout: Layout,
}

impl PartialEq for SharedKey {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.site, self.layout) == (other.site, other.layout)
            && (ptr::eq(self.instance, other.instance) || self.instance == other.instance)
    }
}

/// One block of a launch.
pub struct Job<'a> {
    /// The header and the arguments.
    pub block: *const Header,
    pub index: Dim3,
    pub block_dim: Dim3,
    pub grid_dim: Dim3,
    pub team: &'a dyn Team,
    /// The thread that an entry was running when it returned or unwound.
    pub last: Cell<usize>,
}

/// It lives in the entry's own stack frame, where the optimiser can keep it in registers.
pub(super) struct Frame<'a> {
    pub job: &'a Job<'a>,
    pub header: Header,
    pub place: Cell<Place>,
    pub number: Cell<usize>,
    /// The team now runs the later threads.
    pub handed_over: Cell<bool>,
}

std::thread_local! {
    static FRAME: Cell<*const Frame<'static>> = const { Cell::new(ptr::null()) };
}

/// Makes a frame the current one until it is dropped.
pub(super) struct Entered<'a> {
    frame: &'a Frame<'a>,
    outer: *const Frame<'static>,
}

impl<'a> Entered<'a> {
    #[inline(always)]
    pub fn new(frame: &'a Frame<'a>) -> Self {
        Self { frame, outer: FRAME.replace(ptr::from_ref(frame).cast()) }
    }
}

impl Drop for Entered<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.frame.job.last.set(self.frame.number.get());
        FRAME.set(self.outer);
    }
}

/// Whether this OS thread is running a kernel.
pub fn in_kernel() -> bool {
    !FRAME.get().is_null()
}

#[inline(always)]
#[track_caller]
fn frame<'a>() -> &'a Frame<'a> {
    // SAFETY: the pointer is set only while its frame lives, and no caller keeps the reference.
    match unsafe { FRAME.get().cast::<Frame<'a>>().as_ref() } {
        Some(frame) => frame,
        None => panic!("this dx operation only works inside a kernel; launch one with dx-runtime"),
    }
}

/// Runs a call during which other threads of the block use this OS thread.
#[inline(always)]
#[track_caller]
fn wait<R>(call: impl FnOnce(&dyn Team, usize) -> R) -> R {
    /// The call may unwind, and destructors are still kernel code.
    struct Resume(*const Frame<'static>);
    impl Drop for Resume {
        #[inline(always)]
        fn drop(&mut self) {
            FRAME.set(self.0);
        }
    }
    let frame = frame();
    frame.handed_over.set(true);
    // A thread that starts meanwhile must not take this frame for its caller's.
    let _resume = Resume(FRAME.replace(ptr::null()));
    call(frame.job.team, frame.number.get())
}

macro_rules! indices {
    ($($name:ident: $field:ident),*) => {$(
        #[inline(always)]
        #[track_caller]
        pub fn $name() -> Dim3 {
            frame().place.get().$field
        }
    )*};
}

indices!(thread_idx: thread, block_idx: block, block_dim: block_dim, grid_dim: grid_dim);

/// The word of the header at byte `OFFSET`.
#[inline(always)]
#[track_caller]
pub fn header<const OFFSET: usize>() -> usize {
    const { assert!(OFFSET < size_of::<Header>() && OFFSET.is_multiple_of(8)) };
    // SAFETY: the header is all words, and this one lies inside it.
    unsafe { ptr::from_ref(&frame().header).byte_add(OFFSET).cast::<usize>().read() }
}

#[inline(always)]
#[track_caller]
pub fn lane() -> usize {
    frame().number.get() % warp::SIZE
}

#[inline(always)]
#[track_caller]
pub fn barrier() {
    wait(|team, thread| team.barrier(thread));
}

#[inline(always)]
#[track_caller]
pub fn reserve_in_log(words: usize) -> *mut u64 {
    frame().job.team.reserve_in_log(words)
}

#[inline(always)]
pub fn fence() {
    atomic::fence(Ordering::SeqCst);
}

#[inline(always)]
pub fn warp_barrier(mask: u32) {
    wait(|team, thread| team.exchange(thread, mask, WarpOp::Sync));
}

#[inline(always)]
pub fn ballot(mask: u32, vote: bool) -> u32 {
    wait(|team, thread| team.exchange(thread, mask, WarpOp::Ballot(vote)))
}

#[inline(always)]
pub fn shuffle(mask: u32, word: u32, from: u32) -> u32 {
    wait(|team, thread| team.exchange(thread, mask, WarpOp::Shuffle { word, from }))
}

#[inline(always)]
#[track_caller]
pub fn shared_array<C, Instance>(site: &'static Site) -> *const C {
    let layout = const {
        match Layout::from_size_align(size_of::<C>(), alignment::<C>()) {
            Ok(layout) => layout,
            Err(_) => panic!("the shared array is too large"),
        }
    };
    match frame().job.team.shared(SharedKey {
        site,
        instance: core::any::type_name::<(Instance, C)>(),
        layout,
    }) {
        Some(storage) => storage.cast(),
        None => panic!("the block needs more than 48 KiB of shared memory; use smaller arrays"),
    }
}

#[inline(always)]
pub fn launch_shared<C>() -> *const C {
    const { alignment::<C>() };
    frame().job.team.launch_shared().cast()
}
