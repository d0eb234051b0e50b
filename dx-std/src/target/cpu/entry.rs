//! The host's record of a kernel, and the loop that runs its threads.

use core::cell::Cell;
use core::hint::assert_unchecked;
use core::sync::atomic::AtomicUsize;

use super::strip::Job;
use super::thread::{self, Frame};
use crate::Dim3;
use crate::abi::header::Header;
use crate::abi::param::{Block, Cursor};
use crate::abi::signature::{Kind, Signature};
use crate::index::Place;

/// What [`Job::run`] calls.
pub type Entry = unsafe fn(&Job<'_>);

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
        entry: $crate::__dx_instance!(@entry $cuda_only $block, $call),
            ptx: $ptx,
            number: ::core::sync::atomic::AtomicUsize::new(0),
        };
        &__DX_INSTANCE
    }};
    (@entry true $block:expr, $call:expr) => {
        ::core::option::Option::None
    };
    (@entry false $block:expr, $call:expr) => {
        // SAFETY: the runtime passes a block that matches the signature, and obeys `$block`.
        ::core::option::Option::Some(|job| unsafe {
            $crate::__private::run::<{ __DX_SIGNATURE.words() }, { __DX_SIGNATURE.splits() }>(
                job,
                #[inline(always)]
                || const { $block },
                $call,
            )
        })
    };
}

impl Signature {
    /// Whether there is a `Split` or a `Split2`.
    pub const fn splits(&self) -> bool {
        self.has(Kind::Split) || self.has(Kind::Split2)
    }

    /// Whether the kernel has a parameter of this kind.
    pub(super) const fn has(&self, kind: Kind) -> bool {
        let mut slots = self.slots();
        while let [slot, rest @ ..] = slots {
            if slot.kind as u16 == kind as u16 && slot.offset as usize >= size_of::<Header>() {
                return true;
            }
            slots = rest;
        }
        false
    }
}

/// The body of every [`Entry`]. It picks one of the kernel's copies, each of which costs build time,
/// so a profile that optimises little goes without the last.
///
/// # Safety
///
/// As [`Job::run`], where `kernel` decodes the arguments. Blocks must have the size `fixed`.
#[inline(always)]
pub unsafe fn run<const WORDS: usize, const SPLITS: bool>(
    job: &Job<'_>,
    fixed: impl Fn() -> Option<Dim3>,
    kernel: impl Fn(&Cursor),
) {
    // SAFETY: passed on from the caller, and `wide` runs only where its features were found.
    unsafe {
        if SPLITS && job.single {
            wide::<WORDS, SPLITS>(job, fixed, kernel)
        } else if const { ALWAYS_WIDE || cfg!(dx_quick_build) } || !job.strip.wide {
            plain::<WORDS>(job, fixed, kernel)
        } else {
            wide::<WORDS, false>(job, fixed, kernel)
        }
    }
}

macro_rules! wide {
    ($($feature:tt),*) => {
        /// The whole program is built with the features, so `plain` has them too.
        const ALWAYS_WIDE: bool =
            cfg!(any(not(target_arch = "x86_64"), all($(target_feature = $feature),*)));

        pub(super) fn has_wide_features() -> bool {
            #[cfg(target_arch = "x86_64")]
            return $(std::is_x86_feature_detected!($feature))&&*;
            #[cfg(not(target_arch = "x86_64"))]
            true
        }

        #[cfg_attr(target_arch = "x86_64", target_feature($(enable = $feature),*))]
        #[inline(never)]
        unsafe fn wide<const WORDS: usize, const SINGLE: bool>(
            job: &Job<'_>,
            fixed: impl Fn() -> Option<Dim3>,
            kernel: impl Fn(&Cursor),
        ) {
            // SAFETY: passed on from the caller.
            unsafe { each_thread::<WORDS>(job, SINGLE, fixed(), kernel) }
        }
    };
}

wide!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt");

#[inline(never)]
unsafe fn plain<const WORDS: usize>(
    job: &Job<'_>,
    fixed: impl Fn() -> Option<Dim3>,
    kernel: impl Fn(&Cursor),
) {
    // SAFETY: passed on from the caller.
    unsafe { each_thread::<WORDS>(job, false, fixed(), kernel) }
}

#[inline(always)]
unsafe fn each_thread<const WORDS: usize>(
    job: &Job<'_>,
    single: bool,
    fixed: Option<Dim3>,
    kernel: impl Fn(&Cursor),
) {
    let Job { strip, row, end, yielder, .. } = *job;
    // Buffers whose addresses are read before the frame's is given out cannot overlap it. That is
    // how LLVM learns that a plain kernel never sets `stop`, and can vectorise the loop.
    // SAFETY: the caller vouches for the arguments.
    let (header, arguments) =
        unsafe { (*strip.arguments, *strip.arguments.cast::<Block<WORDS>>()) };
    let (start, mut x) = (strip.place(row), job.x.get() as usize);
    let (stop, reciprocal) = (Cell::new(false), strip.reciprocal);
    let frame = Frame { stop, yielder, strip, x: &job.x, start, reciprocal, header };
    frame.enter();
    loop {
        if !single {
            // Stored again, so that the kernel need not load it to find its indices.
            frame.enter();
        }
        job.x.set(x as u32);
        if let Some(fixed) = fixed.filter(|_| !single) {
            let (thread, size) = (thread::thread_idx(), thread::block_dim());
            // SAFETY: passed on from the caller. It removes bounds checks on a tile of that size.
            unsafe {
                assert_unchecked((size.x == fixed.x) & (thread.x < fixed.x));
                assert_unchecked((size.y == fixed.y) & (thread.y < fixed.y));
                assert_unchecked((size.z == fixed.z) & (thread.z < fixed.z));
            }
        }
        let place = Place { thread: Dim3 { x, ..row }, ..start };
        kernel(&Cursor::new(&arguments, place, single));
        if frame.stop.get() {
            match if single { None } else { frame.next_block() } {
                Some(next) => x = next,
                None => return,
            }
        } else {
            x = x.wrapping_add(1);
            if x >= end {
                return;
            }
        }
    }
}
