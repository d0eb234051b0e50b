//! The host's record of a kernel, and the loop that runs a block's threads.

use core::cell::Cell;
use core::ops::Range;
use core::sync::atomic::AtomicUsize;

use super::thread::{Entered, Frame, Job};
use crate::Dim3;
use crate::abi::param::{Block, Cursor, Window};
use crate::abi::signature::{Kind, Signature};
use crate::index::Place;

/// Runs these threads of a block in order, until one of them waits for the others.
pub type Entry = unsafe fn(&Job<'_>, Range<usize>);

/// One instance of a kernel, as the runtime sees it.
pub struct Instance {
    pub path: &'static str,
    /// With the path, it finds the kernel in `ptx`.
    pub line: u32,
    pub signature: &'static Signature,
    pub block: Option<Dim3>,
    /// Missing for a `cuda_only` kernel.
    pub entry: Option<Entry>,
    /// The modules of all the crate's kernels of this name; empty with no GPU backend on.
    pub ptx: &'static str,
    /// The runtime's number for it; 0 until its first launch.
    pub number: AtomicUsize,
}

/// Declares one instance of a kernel, and gives its `&'static Instance`.
#[doc(hidden)]
#[macro_export]
macro_rules! __dx_instance {
    ($path:expr, $signature:expr, $block:expr, $registers:expr, $cuda_only:tt, $ptx:expr, $call:expr) => {{
        // Only the GPU build uses it, but any build should check it.
        const _: u32 = $registers;
        const __DX_SIGNATURE: &$crate::__private::Signature = &$signature;
        static __DX_INSTANCE: $crate::__private::Instance = $crate::__private::Instance {
            path: $path,
            line: ::core::line!(),
            signature: __DX_SIGNATURE,
            block: $block,
        entry: $crate::__dx_instance!(@entry $cuda_only $call),
            ptx: $ptx,
            number: ::core::sync::atomic::AtomicUsize::new(0),
        };
        &__DX_INSTANCE
    }};
    (@entry true $call:expr) => {
        ::core::option::Option::None
    };
    (@entry false $call:expr) => {
        // SAFETY: the runtime passes a block that matches the signature.
        ::core::option::Option::Some(|job, threads| unsafe {
            $crate::__private::run::<{ __DX_SIGNATURE.words() }, { __DX_SIGNATURE.splits() }>(
                __DX_SIGNATURE,
                job,
                threads,
                $call,
            )
        })
    };
}

impl Signature {
    /// Whether there is a `Split` or a `Split2`.
    pub const fn splits(&self) -> bool {
        let mut slots = self.slots();
        while let [slot, rest @ ..] = slots {
            if matches!(slot.kind, Kind::Split | Kind::Split2) {
                return true;
            }
            slots = rest;
        }
        false
    }
}

/// The body of every [`Entry`].
///
/// # Safety
///
/// `job.block` must match `signature`, which is what `kernel` decodes, and no thread may run twice.
#[inline(always)]
pub unsafe fn run<const WORDS: usize, const SPLITS: bool>(
    signature: &Signature,
    job: &Job<'_>,
    threads: Range<usize>,
    kernel: impl Fn(&Cursor) + Copy,
) {
    // SAFETY: passed on from the caller, and `wide` runs only where its features were found.
    unsafe {
        if !has_wide_features() {
            narrow::<WORDS>(job, threads, kernel)
        } else if SPLITS && one_each(signature, job) {
            wide::<WORDS, SPLITS>(job, threads, kernel)
        } else {
            wide::<WORDS, false>(job, threads, kernel)
        }
    }
}

#[inline(always)]
fn has_wide_features() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

#[inline(never)]
unsafe fn narrow<const WORDS: usize>(
    job: &Job<'_>,
    threads: Range<usize>,
    kernel: impl Fn(&Cursor),
) {
    // SAFETY: passed on from the caller.
    unsafe { each_thread::<WORDS>(job, threads, false, kernel) }
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
#[inline(never)]
unsafe fn wide<const WORDS: usize, const ONCE: bool>(
    job: &Job<'_>,
    threads: Range<usize>,
    kernel: impl Fn(&Cursor),
) {
    // SAFETY: passed on from the caller.
    unsafe { each_thread::<WORDS>(job, threads, ONCE, kernel) }
}

#[inline(always)]
unsafe fn each_thread<const WORDS: usize>(
    job: &Job<'_>,
    threads: Range<usize>,
    once: bool,
    kernel: impl Fn(&Cursor),
) {
    // SAFETY: the caller vouches for the block. A copy cannot alias the kernel's stores.
    let (header, block) = unsafe { (job.block.read(), job.block.cast::<Block<WORDS>>().read()) };
    let mut place = place_of(job, threads.start);
    let frame = Frame {
        job,
        header,
        place: Cell::new(place),
        number: Cell::new(threads.start),
        handed_over: Cell::new(false),
    };
    let _entered = Entered::new(&frame);
    let mut row = threads.start - place.thread.x;
    while row < threads.end {
        for x in place.thread.x..place.block_dim.x.min(threads.end - row) {
            place.thread.x = x;
            // SAFETY: the frame is this thread's own, and nothing borrows its cells.
            unsafe { (*frame.place.as_ptr()).thread.x = x };
            frame.number.set(row.wrapping_add(x));
            kernel(&Cursor::new(&block, place, once));
            if frame.handed_over.get() {
                return;
            }
        }
        row += place.block_dim.x;
        place = place_of(job, row);
        frame.place.set(place);
    }
}

#[inline(always)]
fn place_of(job: &Job<'_>, thread: usize) -> Place {
    let Job { index, block_dim, grid_dim, .. } = *job;
    let thread = if thread < block_dim.x {
        Dim3::new(thread, 0, 0)
    } else {
        let row = thread / block_dim.x;
        Dim3::new(thread % block_dim.x, row % block_dim.y, row / block_dim.y)
    };
    Place { thread, block: index, block_dim, grid_dim }
}

/// Whether every thread of the block has exactly one element of each `Split` and `Split2`.
unsafe fn one_each(signature: &Signature, job: &Job<'_>) -> bool {
    let Job { index, block_dim, grid_dim, .. } = *job;
    let thread = Dim3::new(block_dim.x - 1, block_dim.y - 1, block_dim.z - 1);
    let last = Place { thread, block: index, block_dim, grid_dim };
    let fits = |(first, step): (usize, usize), len: usize| first < len && len <= step;
    signature.slots().iter().all(|slot| {
        let rest = job.block.wrapping_byte_add(usize::from(slot.offset) + 8);
        match slot.kind {
            // SAFETY: the length follows the address.
            Kind::Split => fits(last.along_line(), unsafe { rest.cast::<usize>().read() }),
            Kind::Split2 => {
                // SAFETY: the window follows the address.
                let Window { xs, ys, .. } = unsafe { rest.cast::<Window>().read() };
                fits(last.along_columns(), xs[1] - xs[0]) && fits(last.along_rows(), ys[1] - ys[0])
            }
            _ => true,
        }
    })
}
