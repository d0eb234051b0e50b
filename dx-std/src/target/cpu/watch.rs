//! The instrumentation for check mode, which `watch!` calls at each access, barrier, warp
//! collective and fence.

use core::cell::Cell;
use core::panic::Location;

use super::hooks::On;
use super::thread::{Frame, current};
use crate::shared::Cells;

pub type Source = &'static Location<'static>;

/// What an atomic operation does to its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Atomically {
    Load,
    Store,
    Update,
}

/// The array that one `dx_shared!` returned.
pub struct Declaration {
    pub start: *mut u8,
    pub bytes: usize,
    /// The size of the innermost element, in bytes.
    pub element: usize,
    /// Whether the array is dynamic shared memory.
    pub is_launch_sized: bool,
    pub source: Source,
}

/// dx-runtime's race detector. `thread` is an index in the running block. Each access is reported
/// before it is made.
pub trait Watcher {
    fn declare(&self, array: Declaration);
    fn read(&self, thread: usize, at: *mut u8, bytes: usize, source: Source);
    fn write(&self, thread: usize, at: *mut u8, bytes: usize, source: Source);
    fn atomic(&self, thread: usize, at: *mut u8, bytes: usize, source: Source, how: Atomically);
    fn fence(&self, thread: usize);
    /// The thread is about to wait at a barrier or warp collective. Either `resume` or `deadlock`
    /// follows.
    fn arrive(&self, thread: usize, on: On, mask: u32, source: Source);
    fn resume(&self, thread: usize);
    fn deadlock(&self, thread: usize);
}

/// What every event needs, ready in the thread's frame.
pub(super) struct Watched<'a> {
    watcher: Option<&'a dyn Watcher>,
    thread: Cell<usize>,
}

impl<'a> Watched<'a> {
    #[inline(always)]
    pub fn new(watcher: Option<&'a dyn Watcher>) -> Self {
        Self { watcher, thread: Cell::new(0) }
    }
}

#[inline(always)]
pub(super) fn begin(frame: &Frame<'_>) {
    frame.watched.thread.set(frame.number());
}

#[inline(always)]
fn notify(event: impl FnOnce(&dyn Watcher, usize)) {
    if let Some(Frame { watched: Watched { watcher: Some(watcher), thread }, .. }) = current() {
        event(*watcher, thread.get());
    }
}

#[inline]
#[track_caller]
pub(crate) fn declare<C: Cells>(start: *const C, bytes: usize, is_launch_sized: bool) {
    let (start, source) = (start.cast_mut().cast(), Location::caller());
    let array = Declaration { start, bytes, element: C::ELEMENT, is_launch_sized, source };
    if bytes != 0 {
        notify(|watcher, _| watcher.declare(array));
    }
}

macro_rules! cells {
    ($($event:ident),*) => {$(
        #[inline(always)]
        #[track_caller]
        pub(crate) fn $event<T>(first: *mut T, count: usize) {
            let (source, mut i) = (Location::caller(), 0);
            while i < count && size_of::<T>() != 0 {
                let at = first.wrapping_add(i).cast();
                notify(|watcher, thread| watcher.$event(thread, at, size_of::<T>(), source));
                i += 1;
            }
        }
    )*};
}

cells!(read, write);

macro_rules! atomics {
    ($($event:ident $how:ident),*) => {$(
        #[inline(always)]
        #[track_caller]
        pub(crate) fn $event<T>(at: *mut T) {
            atomic(at.cast(), size_of::<T>(), Location::caller(), Atomically::$how);
        }
    )*};
}

atomics!(load Load, store Store, update Update);

#[inline(never)]
fn atomic(at: *mut u8, bytes: usize, source: Source, how: Atomically) {
    notify(|watcher, thread| watcher.atomic(thread, at, bytes, source, how));
}

#[inline(never)]
pub(crate) fn fence() {
    notify(|watcher, thread| watcher.fence(thread));
}

#[inline(never)]
#[track_caller]
pub(crate) fn arrive(on: On, mask: u32) {
    let source = Location::caller();
    notify(|watcher, thread| watcher.arrive(thread, on, mask, source));
}

#[inline(never)]
pub(crate) fn resume() {
    notify(|watcher, thread| watcher.resume(thread));
}

pub(crate) fn deadlock() {
    notify(|watcher, thread| watcher.deadlock(thread));
}
