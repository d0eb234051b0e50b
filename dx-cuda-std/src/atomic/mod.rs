//! Atomic floats, and atomic operations through pointers.
//!
//! Every scope is the whole device. An ordering stronger than `Relaxed` adds a fence before the
//! operation, after it, or both. A GPU may flush `f32` subnormals in a sum.

mod raw;

use core::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64};

pub use raw::{intrinsics, mid};

/// Runs a relaxed operation between the fences that `order` needs.
#[inline(always)]
fn ordered<T>(order: Ordering, relaxed: impl FnOnce() -> T) -> T {
    if !matches!(order, Relaxed | Acquire) {
        dx_std::dx_threadfence!();
    }
    let result = relaxed();
    if !matches!(order, Relaxed | Release) {
        dx_std::dx_threadfence!();
    }
    result
}

#[inline(always)]
#[track_caller]
fn loaded<T>(order: Ordering, relaxed: impl FnOnce() -> T) -> T {
    assert!(!matches!(order, Release | Ordering::AcqRel), "a load cannot release");
    ordered(order, relaxed)
}

#[inline(always)]
#[track_caller]
fn stored(order: Ordering, relaxed: impl FnOnce()) {
    assert!(!matches!(order, Acquire | Ordering::AcqRel), "a store cannot acquire");
    ordered(order, relaxed);
}

/// Defines an atomic float. Unlike a `DxAtomic`, it may lie on a thread's stack. So it is made of
/// `core`'s atomics and of an `atom.add` with the same system scope, for which dx-ptx tests the
/// address space.
macro_rules! atomic_float {
    ($name:ident($float:ident, $bits:ident, $class:ident) $($unsafe:ident)?) => {
        #[doc = concat!(
            "An `", stringify!($float), "` that threads update atomically, with the same layout."
        )]
        ///
        /// Each `fetch_` method returns the value that was there before.
        $(
            ///
            /// # Safety
            ///
            #[doc = concat!(
                "The methods are `", stringify!($unsafe), "` only because cuda_std's are."
            )]
        )?
        #[repr(transparent)]
        pub struct $name($bits);

        #[doc(hidden)]
        // SAFETY: it is an atomic integer of the float's size.
        unsafe impl crate::parameter::Atomic for $name {
            type Number = $float;
        }

        #[allow(clippy::missing_safety_doc, reason = "stated on the type")]
        impl $name {
            /// An atomic with this value.
            pub const fn new(value: $float) -> Self {
                Self($bits::new(value.to_bits()))
            }

            /// The float at `pointer`, as an atomic.
            ///
            /// # Safety
            ///
            /// It must be valid for `'a`, and see only atomic accesses meanwhile.
            #[inline(always)]
            pub const unsafe fn from_ptr<'a>(pointer: *mut $float) -> &'a Self {
                // SAFETY: passed on from the caller, and the layouts are the same.
                unsafe { &*pointer.cast() }
            }

            /// The value.
            #[inline(always)]
            pub fn into_inner(self) -> $float {
                $float::from_bits(self.0.into_inner())
            }

            /// Reads the value.
            ///
            /// # Panics
            ///
            /// If `order` is `Release` or `AcqRel`.
            #[inline(always)]
            #[track_caller]
            pub $($unsafe)? fn load(&self, order: Ordering) -> $float {
                $float::from_bits(loaded(order, || self.0.load(Relaxed)))
            }

            /// Writes the value.
            ///
            /// # Panics
            ///
            /// If `order` is `Acquire` or `AcqRel`.
            #[inline(always)]
            #[track_caller]
            pub $($unsafe)? fn store(&self, value: $float, order: Ordering) {
                stored(order, || self.0.store(value.to_bits(), Relaxed));
            }

            /// Adds `value`.
            #[inline(always)]
            pub $($unsafe)? fn fetch_add(&self, value: $float, order: Ordering) -> $float {
                ordered(order, || self.add(value))
            }

            /// Subtracts `value`.
            #[inline(always)]
            pub $($unsafe)? fn fetch_sub(&self, value: $float, order: Ordering) -> $float {
                ordered(order, || self.add(-value))
            }

            atomic_float!(@bitwise $float, fetch_and "and", $($unsafe)?);
            atomic_float!(@bitwise $float, fetch_or "or", $($unsafe)?);
            atomic_float!(@bitwise $float, fetch_xor "exclusive or", $($unsafe)?);

            #[cfg(not(target_arch = "nvptx64"))]
            #[inline(always)]
            fn add(&self, value: $float) -> $float {
                let sum = |old| ($float::from_bits(old) + value).to_bits();
                $float::from_bits(self.0.update(Relaxed, Relaxed, sum))
            }

            #[cfg(target_arch = "nvptx64")]
            #[inline(always)]
            fn add(&self, value: $float) -> $float {
                let old;
                // SAFETY: it is an atomic access to `self`.
                unsafe {
                    core::arch::asm!(
                        concat!("atom.relaxed.sys.add.", stringify!($float), " {}, [{}], {};"),
                        out($class) old, in(reg64) self.0.as_ptr(), in($class) value,
                        options(nostack),
                    )
                };
                old
            }
        }
    };
    (@bitwise $float:ident, $method:ident $what:literal, $($unsafe:ident)?) => {
        #[doc = concat!("Bitwise ", $what, " with the bits of `value`.")]
        #[inline(always)]
        pub $($unsafe)? fn $method(&self, value: $float, order: Ordering) -> $float {
            $float::from_bits(ordered(order, || self.0.$method(value.to_bits(), Relaxed)))
        }
    };
}

atomic_float!(AtomicF32(f32, AtomicU32, reg32));
atomic_float!(AtomicF64(f64, AtomicU64, reg64));
atomic_float!(BlockAtomicF32(f32, AtomicU32, reg32) unsafe);
atomic_float!(BlockAtomicF64(f64, AtomicU64, reg64) unsafe);
atomic_float!(SystemAtomicF32(f32, AtomicU32, reg32));
atomic_float!(SystemAtomicF64(f64, AtomicU64, reg64));
