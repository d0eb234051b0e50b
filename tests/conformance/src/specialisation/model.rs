//! Running the body of a kernel as plain Rust on the host, to learn what each thread must store
//! and where it must panic.
//!
//! A body takes a [`Side`] and panics only through that or through a [`Slice`]. In a kernel both
//! inline to ordinary Rust. On the host they unwind with the source location, and print nothing.

use core::ops::{Deref, Index, Range};
use core::panic::Location;

use dx_std::prelude::*;

/// Where a body runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Device,
    Host,
}

/// The source location of a thread's panic. It is `None` if the panic is inside `core`.
type Site = Option<&'static Location<'static>>;

impl Side {
    #[inline(always)]
    pub fn slice<T>(self, items: &[T]) -> Slice<'_, T> {
        Slice { side: self, items }
    }

    /// Panics at the caller.
    #[inline(always)]
    #[track_caller]
    pub fn fail(self) -> ! {
        self.predict(|| true, Some(Location::caller()));
        panic!("the operand is refused");
    }

    /// Returns `x.clamp(lo, hi)`, which panics if a limit is NaN or the limits are out of order.
    #[inline(always)]
    pub fn clamp(self, x: f32, lo: f32, hi: f32) -> f32 {
        self.predict(|| lo > hi || lo.is_nan() || hi.is_nan(), None);
        x.clamp(lo, hi)
    }

    /// Ends the thread if it runs on the host and is about to panic at `site`.
    #[inline(always)]
    #[cfg_attr(target_arch = "nvptx64", allow(unused_variables))]
    fn predict(self, panics: impl FnOnce() -> bool, site: Site) {
        #[cfg(not(target_arch = "nvptx64"))]
        if matches!(self, Self::Host) && panics() {
            std::panic::resume_unwind(std::boxed::Box::new(site));
        }
    }
}

#[inline(always)]
pub fn this_thread() -> (Side, usize) {
    (Side::Device, dx_global_idx_x!())
}

/// What thread `i` works on. `form` picks the piece of code, and `out` is its own `ROW` elements.
pub struct Job<'a, T, const ROW: usize> {
    pub side: Side,
    pub i: usize,
    pub form: u32,
    pub count: usize,
    pub x: &'a [T],
    pub table: &'a [T],
    pub out: &'a [DxCell<T>],
}

impl<'a, T, const ROW: usize> Job<'a, T, ROW> {
    #[inline(always)]
    pub fn new(
        (side, i): (Side, usize),
        form: u32,
        count: usize,
        [x, table]: [&'a [T]; 2],
        out: &'a [DxCell<T>],
    ) -> Self {
        Self { side, i, form, count, x, table, out: &out[i * ROW..][..ROW] }
    }

    /// Leaves the thread only its own `ROW` elements of `x`.
    #[inline(always)]
    pub fn with_own_row(self) -> Self {
        Self { x: &self.x[self.i * ROW..][..ROW], ..self }
    }
}

/// A slice whose failed bounds checks the host can locate.
pub struct Slice<'a, T> {
    side: Side,
    items: &'a [T],
}

impl<T> Slice<'_, T> {
    /// Returns `&slice[range]`.
    #[inline(always)]
    #[track_caller]
    pub fn part(&self, range: Range<usize>) -> Self {
        self.side.predict(|| self.items.get(range.clone()).is_none(), Some(Location::caller()));
        Self { side: self.side, items: &self.items[range] }
    }
}

impl<T> Index<usize> for Slice<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        self.side.predict(|| index >= self.items.len(), Some(Location::caller()));
        &self.items[index]
    }
}

impl<T> Deref for Slice<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.items
    }
}

#[cfg(not(target_arch = "nvptx64"))]
pub use host::{Model, THREADS, launch};

#[cfg(not(target_arch = "nvptx64"))]
mod host {
    use std::fmt::Debug;
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

    use dx_std::prelude::{DxCell, Pod};

    use super::Site;
    use crate::harness::*;

    const BLOCK: usize = 64;
    /// The threads of every launch that a [`Model`] describes.
    pub const THREADS: usize = 2 * BLOCK;

    pub fn launch() -> Launch {
        Launch::new(THREADS / BLOCK, BLOCK)
    }

    /// What a launch must leave in its output, and which threads panic where.
    pub struct Model<T> {
        out: Vec<T>,
        threads: Vec<Result<(), Site>>,
    }

    impl<T: Pod + PartialEq + Debug> Model<T> {
        /// Runs `body` for each thread in turn, on an output that starts as `before`.
        pub fn new(before: &[T], body: impl Fn(usize, &[DxCell<T>])) -> Self {
            let mut out = before.to_vec();
            // SAFETY: A `DxCell<T>` has the layout of a `T`, and nothing else uses `out` meanwhile.
            let cells = unsafe { &*(&raw mut out[..] as *const [DxCell<T>]) };
            let thread = |i| {
                catch_unwind(AssertUnwindSafe(|| body(i, cells)))
                    .map_err(|payload| *payload.downcast().unwrap_or_else(|it| resume_unwind(it)))
            };
            let threads = (0..THREADS).map(thread).collect();
            Self { out, threads }
        }

        /// Asserts that the queue reports the panic of one of the threads, if any has one, and that
        /// `out` is as the host left it. `inputs` names the launch in a failure.
        #[track_caller]
        pub fn expect(&self, queue: &Queue, out: &Buffer<T>, inputs: &str) -> Check {
            match queue.wait() {
                Ok(()) => {
                    let lost = self.threads.iter().enumerate().find(|(_, end)| end.is_err());
                    assert!(lost.is_none(), "{inputs}: the panic {lost:?} is lost");
                }
                Err(error) => {
                    let Some(panic) = error.panic() else { return Err(error.into()) };
                    let got = panic.location.as_ref().map(ToString::to_string).unwrap_or_default();
                    match self.threads[panic.block.x * BLOCK + panic.thread.x] {
                        Ok(()) => panic!("{inputs}: this thread must not panic: {panic}"),
                        Err(Some(site)) => assert_eq!(got, site.to_string(), "{inputs}: {panic}"),
                        Err(None) => assert!(got.contains("core"), "{inputs}: {panic}"),
                    }
                }
            }
            let row = self.out.len().div_ceil(THREADS);
            for (k, (got, want)) in queue.download(out)?.iter().zip(&self.out).enumerate() {
                let (thread, slot) = (k / row, k % row);
                assert!(
                    is_same(got, want),
                    "{inputs}: slot {slot} of thread {thread} is {got:?}, not {want:?}"
                );
            }
            Ok(())
        }
    }

    /// Compares like `==`, except that the two zeros differ and all NaNs count as one.
    fn is_same<T: PartialEq + 'static>(got: &T, want: &T) -> bool {
        let float = |value: &T| (value as &dyn std::any::Any).downcast_ref::<f32>().copied();
        match (float(got), float(want)) {
            (Some(a), Some(b)) => a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan(),
            _ => got == want,
        }
    }
}
