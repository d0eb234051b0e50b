//! The operations that differ between the two builds of a kernel. Both modules offer the same
//! names, and the rest of the crate is written once on top of them.

#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
#[cfg(target_arch = "nvptx64")]
mod gpu;

#[cfg(not(target_arch = "nvptx64"))]
pub use cpu::*;
#[cfg(target_arch = "nvptx64")]
pub use gpu::*;

/// An unsigned integer of up to 64 bits, the unit in which values are moved.
pub trait Word: Copy + Raced {
    fn widen(self) -> u64;
    fn narrow(bits: u64) -> Self;
}

macro_rules! words {
    ($($type:ty),*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn widen(self) -> u64 {
                self.into()
            }
            #[inline(always)]
            fn narrow(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

words!(u8, u16, u32, u64);

/// Relaxed atomic operations that return the old value. Each needs `at` to be aligned, and in a
/// buffer or in shared memory.
#[expect(clippy::missing_safety_doc, reason = "stated once, above")]
pub trait Atomic: Copy + PartialEq {
    unsafe fn load(at: *mut Self) -> Self;
    unsafe fn store(at: *mut Self, value: Self);
    unsafe fn swap(at: *mut Self, value: Self) -> Self;
    unsafe fn compare_swap(at: *mut Self, current: Self, new: Self) -> Self;
    unsafe fn add(at: *mut Self, value: Self) -> Self;
    unsafe fn add_float(at: *mut Self, bits: Self) -> Self;
    unsafe fn and(at: *mut Self, value: Self) -> Self;
    unsafe fn or(at: *mut Self, value: Self) -> Self;
    unsafe fn xor(at: *mut Self, value: Self) -> Self;
    unsafe fn min_unsigned(at: *mut Self, value: Self) -> Self;
    unsafe fn max_unsigned(at: *mut Self, value: Self) -> Self;
    unsafe fn min_signed(at: *mut Self, value: Self) -> Self;
    unsafe fn max_signed(at: *mut Self, value: Self) -> Self;

    /// Replaces the value with `f` of it, in a compare-and-swap loop.
    #[inline(always)]
    unsafe fn update(at: *mut Self, mut f: impl FnMut(Self) -> Self) -> Self {
        // SAFETY: passed on from the caller.
        let mut old = unsafe { Self::load(at) };
        loop {
            let new = f(old);
            // SAFETY: passed on from the caller.
            match unsafe { Self::compare_swap(at, old, new) } {
                seen if seen == old => return old,
                seen => old = seen,
            }
        }
    }
}
