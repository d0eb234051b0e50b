//! The loop that runs a kernel's threads, and its three copies (function multiversioning): `plain`,
//! `wide` for AVX2, and `single` for threads that have one element of each split.

use core::cell::Cell;
use core::hint::assert_unchecked;
use core::ptr::{self, NonNull};

use super::block_row::Job;
use super::entry::split_words;
use super::thread::{self, Frame};
use crate::Dim3;
use crate::abi::param::{ArgBlock, Cursor};
use crate::index::ThreadPosition;
use crate::instance::Definition;

type Address = NonNull<u8>;

/// Room for the arguments of any kernel. LLVM keeps only the words that are used.
type Arguments = ArgBlock<{ dx_abi::MAX_BYTES / 8 }>;

/// The entry of every kernel. Each copy costs build time, so only a kernel whose package is
/// optimised gets `wide`.
///
/// # Safety
///
/// As [`Job::run`], with the arguments of `K`. Blocks must have the size `K::BLOCK`.
pub unsafe fn run<K: Definition>(job: &Job<'_>) {
    // SAFETY: passed on from the caller. A job is single only where the features were found.
    unsafe {
        if const { split_words(K::SIGNATURE) != 0 } && job.single {
            let address = |word: u8| match word {
                0 => Address::dangling(),
                _ => job.block_row.arguments.cast::<Address>().add(word.into()).read(),
            };
            let [a, b, c, d] = const { split_words(K::SIGNATURE).to_le_bytes() };
            single::<K>(job, address(a), address(b), address(c), address(d))
        } else if const { ALWAYS_WIDE || !K::OPTIMISED } || !job.block_row.wide {
            plain::<K>(job)
        } else {
            wide::<K>(job)
        }
    }
}

/// The copy for the target's baseline features. It has the safety conditions of [`run`].
#[inline(never)]
unsafe fn plain<K: Definition>(job: &Job<'_>) {
    let mut arguments = Arguments::UNINIT;
    // SAFETY: passed on from the caller.
    unsafe {
        copy_arguments::<K>(job, &mut arguments);
        each_thread::<K>(job, &arguments, false, K::BLOCK)
    }
}

macro_rules! with_features {
    (@detect [$($feature:tt),*]) => {
        /// Whether `wide` would be the same as `plain`: the whole program is built with the
        /// features, or the target is not x86-64.
        const ALWAYS_WIDE: bool =
            cfg!(any(not(target_arch = "x86_64"), all($(target_feature = $feature),*)));

        pub(super) fn has_wide_features() -> bool {
            #[cfg(target_arch = "x86_64")]
            return $(std::is_x86_feature_detected!($feature))&&*;
            #[cfg(not(target_arch = "x86_64"))]
            true
        }
    };
    (@enable [$($feature:tt),*] $function:item) => {
        #[cfg_attr(target_arch = "x86_64", target_feature($(enable = $feature),*))]
        #[inline(never)]
        $function
    };
    ($features:tt $($function:item)*) => {
        with_features!(@detect $features);
        $(with_features!(@enable $features $function);)*
    };
}

with_features! {
    ["avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt"]

    /// The copy for AVX2 and FMA.
    unsafe fn wide<K: Definition>(job: &Job<'_>) {
        let mut arguments = Arguments::UNINIT;
        // SAFETY: passed on from the caller.
        unsafe {
            copy_arguments::<K>(job, &mut arguments);
            each_thread::<K>(job, &arguments, false, K::BLOCK)
        }
    }

    /// The copy for threads that have one element of each split.
    ///
    /// The addresses of the splits come as parameters, because LLVM knows that those cannot point
    /// into the stack frame. It then sees that a kernel with no barrier never sets `stop`, and can
    /// vectorise the loop over threads.
    unsafe fn single<K: Definition>(
        job: &Job<'_>,
        a: Address,
        b: Address,
        c: Address,
        d: Address,
    ) {
        let mut arguments = Arguments::UNINIT;
        // SAFETY: passed on from the caller, who read each address from that word.
        unsafe {
            copy_arguments::<K>(job, &mut arguments);
            let start = (&raw mut arguments).cast::<Address>();
            let words = const { split_words(K::SIGNATURE).to_le_bytes() };
            // A word of 0 is in the header, which no parameter reads.
            start.add(words[0].into()).write(a);
            start.add(words[1].into()).write(b);
            start.add(words[2].into()).write(c);
            start.add(words[3].into()).write(d);
            each_thread::<K>(job, &arguments, true, None)
        }
    }
}

/// Copies the parameter buffer to the stack, where the kernel's stores cannot alias it.
#[inline(always)]
unsafe fn copy_arguments<K: Definition>(job: &Job<'_>, copy: &mut Arguments) {
    let (from, to) = (job.block_row.arguments.cast::<u64>(), ptr::from_mut(copy).cast::<u64>());
    // SAFETY: the caller vouches for the size, and no signature is larger than `Arguments`.
    unsafe { ptr::copy_nonoverlapping(from, to, const { K::SIGNATURE.words() }) }
}

/// Runs the job's threads in order, with the kernel inlined. `fixed` is the kernel's block size, if
/// it has one.
#[inline(always)]
unsafe fn each_thread<K: Definition>(
    job: &Job<'_>,
    arguments: &Arguments,
    single: bool,
    fixed: Option<Dim3>,
) {
    let Job { block_row, row, end, yielder, .. } = *job;
    // SAFETY: the arguments start with a header.
    let header = unsafe { *block_row.arguments };
    let (start, mut x) = (block_row.position(row), job.x.get() as usize);
    let (stop, reciprocal) = (Cell::new(false), block_row.reciprocal);
    let frame = Frame {
        stop,
        yielder,
        block_row,
        x: &job.x,
        start,
        reciprocal,
        header,
        #[cfg(dx_check)]
        watched: super::watch::Watched::new(block_row.watcher),
    };
    frame.enter();
    loop {
        if !single {
            // Storing the frame's address again lets LLVM forward it to the kernel's index macros,
            // which then need no load.
            frame.enter();
        }
        job.x.set(x as u32);
        watch!(begin(&frame));
        if let Some(fixed) = fixed {
            let (thread, size) = (thread::thread_idx(), thread::block_dim());
            // SAFETY: passed on from the caller. It removes bounds checks on a tile of that size.
            unsafe {
                assert_unchecked((size.x == fixed.x) & (thread.x < fixed.x));
                assert_unchecked((size.y == fixed.y) & (thread.y < fixed.y));
                assert_unchecked((size.z == fixed.z) & (thread.z < fixed.z));
            }
        }
        let position = ThreadPosition { thread: Dim3 { x, ..row }, ..start };
        // SAFETY: passed on from the caller.
        unsafe { K::call(&Cursor::new(arguments, position, single)) };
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
