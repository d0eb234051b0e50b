//! Atomic numbers in global and shared memory.

use core::cell::UnsafeCell;

use crate::target::Atomic;
use crate::{Integer, Scalar};

/// A number that threads update atomically.
///
/// A kernel takes a buffer of them as `&[DxAtomic<T>]`, and [`dx_shared!`](crate::dx_shared) makes
/// them in shared memory. Every operation is relaxed: it orders no other memory access. For that,
/// use a barrier or [`dx_threadfence!`](crate::dx_threadfence).
///
/// Each `fetch_` method returns the value that was there before. Integers wrap. A float sum
/// depends on the order in which threads arrive.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn histogram(values: &[u8], counts: &[DxAtomic<u32>]) {
///     if let Some(&value) = values.get(dx_global_idx_x!()) {
///         counts[usize::from(value)].fetch_add(1);
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let (values, mut counts) = (queue.upload(&[2u8, 0, 2, 2])?, queue.zeros(3)?);
/// queue.launch(Launch::cover(values.len()), histogram, (&values, &mut counts))?;
/// assert_eq!(queue.download(&counts)?, [1, 0, 3]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[repr(transparent)]
pub struct DxAtomic<T>(UnsafeCell<T>);

impl<T: Scalar> DxAtomic<T> {
    /// Runs `op` on the address of the value's bits.
    ///
    /// `DxAtomic` has no constructor, so that address is in a buffer or in shared memory, where
    /// atomics are valid. Every `unsafe` block in this file relies on that.
    #[inline(always)]
    fn apply(&self, op: impl FnOnce(*mut T::__Bits) -> T::__Bits) -> T {
        T::__from_bits(op(self.0.get().cast()))
    }

    /// Reads the value.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn load(&self) -> T {
        watch!(load(self.0.get()));
        // SAFETY: see `apply`.
        self.apply(|at| unsafe { Atomic::load(at) })
    }

    /// Writes the value.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn store(&self, value: T) {
        watch!(store(self.0.get()));
        // SAFETY: see `apply`.
        unsafe { Atomic::store(self.0.get().cast(), value.__to_bits()) }
    }

    /// Writes the value and returns the old one.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn swap(&self, value: T) -> T {
        watch!(update(self.0.get()));
        // SAFETY: see `apply`.
        self.apply(|at| unsafe { Atomic::swap(at, value.__to_bits()) })
    }

    /// Writes `new` if the value has the same bits as `current`.
    ///
    /// Returns the old value: as `Ok` if it was replaced, as `Err` if not.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        watch!(load(self.0.get()));
        let current = current.__to_bits();
        // SAFETY: see `apply`.
        let old = self.apply(|at| unsafe { Atomic::compare_swap(at, current, new.__to_bits()) });
        if old.__to_bits() == current {
            watch!(update(self.0.get()));
            Ok(old)
        } else {
            Err(old)
        }
    }

    /// Replaces the value with `f` of it, and returns the old one.
    ///
    /// It is a compare-and-swap loop, so `f` runs again whenever another thread has changed the
    /// value in between.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn update(&self, mut f: impl FnMut(T) -> T) -> T {
        watch!(update(self.0.get()));
        // SAFETY: see `apply`.
        self.apply(|at| unsafe { Atomic::update(at, |old| f(T::__from_bits(old)).__to_bits()) })
    }

    /// Adds `value`.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn fetch_add(&self, value: T) -> T {
        watch!(update(self.0.get()));
        // SAFETY: see `apply`.
        self.apply(|at| unsafe { value.__fetch_add(at) })
    }

    /// Subtracts `value`.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn fetch_sub(&self, value: T) -> T {
        self.fetch_add(value.__negated())
    }

    /// Stores the minimum of the old value and `value`. If just one is a NaN, it stores the other.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn fetch_min(&self, value: T) -> T {
        watch!(update(self.0.get()));
        // SAFETY: see `apply`.
        self.apply(|at| unsafe { value.__fetch_min(at) })
    }

    /// Stores the maximum of the old value and `value`. If just one is a NaN, it stores the other.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn fetch_max(&self, value: T) -> T {
        watch!(update(self.0.get()));
        // SAFETY: see `apply`.
        self.apply(|at| unsafe { value.__fetch_max(at) })
    }
}

impl<T: Integer> DxAtomic<T> {
    /// Bitwise and with `value`.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn fetch_and(&self, value: T) -> T {
        watch!(update(self.0.get()));
        // SAFETY: see `apply`.
        self.apply(|at| unsafe { Atomic::and(at, value.__to_bits()) })
    }

    /// Bitwise or with `value`.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn fetch_or(&self, value: T) -> T {
        watch!(update(self.0.get()));
        // SAFETY: see `apply`.
        self.apply(|at| unsafe { Atomic::or(at, value.__to_bits()) })
    }

    /// Bitwise exclusive or with `value`.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn fetch_xor(&self, value: T) -> T {
        watch!(update(self.0.get()));
        // SAFETY: see `apply`.
        self.apply(|at| unsafe { Atomic::xor(at, value.__to_bits()) })
    }
}
