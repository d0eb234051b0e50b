//! Cells and atomics on the host. A data race there is undefined behaviour, so every access to a
//! cell is a relaxed atomic.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use crate::Pod;
use crate::pod::{Mover, moved};
use crate::target::{Atomic, Word};

/// Access to a word that another thread may be writing. Each needs `at` to be valid.
#[expect(clippy::missing_safety_doc, reason = "stated once, above")]
pub trait Raced {
    unsafe fn read(at: *mut Self) -> Self;
    unsafe fn write(at: *mut Self, value: Self);
}

macro_rules! raced {
    ($($type:ty: $atomic:ty),*) => {$(
        impl Raced for $type {
            #[inline(always)]
            unsafe fn read(at: *mut Self) -> Self {
                // SAFETY: passed on from the caller.
                unsafe { <$atomic>::from_ptr(at) }.load(Relaxed)
            }
            #[inline(always)]
            unsafe fn write(at: *mut Self, value: Self) {
                // SAFETY: passed on from the caller.
                unsafe { <$atomic>::from_ptr(at) }.store(value, Relaxed)
            }
        }
    )*};
}

raced!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, u64: AtomicU64);

/// Reads a cell word by word. `at` must be valid and aligned.
#[inline(always)]
pub unsafe fn load<T: Pod>(at: *mut T) -> T {
    struct Load;
    impl Mover for Load {
        #[inline(always)]
        unsafe fn word<W: Word>(&self, from: *const W, to: *mut W) {
            // SAFETY: passed on from the caller.
            unsafe { to.write(W::read(from.cast_mut())) }
        }
    }
    // SAFETY: passed on from the caller.
    unsafe { moved(at, &Load) }
}

/// Writes a cell word by word. `at` must be valid and aligned.
#[inline(always)]
pub unsafe fn store<T: Pod>(at: *mut T, value: T) {
    struct Store;
    impl Mover for Store {
        #[inline(always)]
        unsafe fn word<W: Word>(&self, from: *const W, to: *mut W) {
            // SAFETY: passed on from the caller.
            unsafe { W::write(to, from.read()) }
        }
    }
    // SAFETY: passed on from the caller.
    unsafe { T::__move(&value, at, &Store) }
}

pub use {load as load_wide, store as store_wide};

/// Reads elements that no thread writes. `at` must be valid and aligned.
#[inline(always)]
pub unsafe fn read_wide<T: Pod, const N: usize>(at: *mut [T; N]) -> [T; N] {
    // SAFETY: passed on from the caller.
    unsafe { at.read() }
}

macro_rules! atomic {
    ($bits:ty, $unsigned:ty, $signed:ty, $float:ty) => {
        impl Atomic for $bits {
            #[inline(always)]
            unsafe fn load(at: *mut Self) -> Self {
                // SAFETY: passed on from the caller.
                unsafe { Raced::read(at) }
            }
            #[inline(always)]
            unsafe fn store(at: *mut Self, value: Self) {
                // SAFETY: passed on from the caller.
                unsafe { Raced::write(at, value) }
            }
            #[inline(always)]
            unsafe fn compare_swap(at: *mut Self, current: Self, new: Self) -> Self {
                // SAFETY: passed on from the caller.
                let atomic = unsafe { <$unsigned>::from_ptr(at) };
                let (Ok(old) | Err(old)) = atomic.compare_exchange(current, new, Relaxed, Relaxed);
                old
            }
            #[inline(always)]
            unsafe fn add_float(at: *mut Self, bits: Self) -> Self {
                let add = |old| (<$float>::from_bits(old) + <$float>::from_bits(bits)).to_bits();
                // SAFETY: passed on from the caller.
                unsafe { Self::update(at, add) }
            }
            atomic!(@ $unsigned: swap swap, add fetch_add);
            atomic!(@ $unsigned: and fetch_and, or fetch_or, xor fetch_xor);
            atomic!(@ $unsigned: min_unsigned fetch_min, max_unsigned fetch_max);
            atomic!(@ $signed: min_signed fetch_min, max_signed fetch_max);
        }
    };
    (@ $atomic:ty: $($name:ident $method:ident),*) => {$(
        #[inline(always)]
        unsafe fn $name(at: *mut Self, value: Self) -> Self {
            // SAFETY: passed on from the caller.
            unsafe { <$atomic>::from_ptr(at.cast()) }.$method(value as _, Relaxed) as Self
        }
    )*};
}

atomic!(u32, AtomicU32, AtomicI32, f32);
atomic!(u64, AtomicU64, AtomicI64, f64);
