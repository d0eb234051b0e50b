//! Memory that any thread may read and write.

use core::cell::UnsafeCell;

use crate::{Pod, target};

/// One element that every thread may `get` and `set`.
///
/// A kernel takes a buffer of them as `&[DxCell<T>]`, and [`dx_shared!`](crate::dx_shared) makes
/// them in shared memory. Put a barrier between one thread's write and another's read: without
/// one the reader gets an unspecified value, though never undefined behaviour.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn scatter(targets: &[usize], out: &[DxCell<usize>]) {
///     let i = dx_global_idx_x!();
///     if let Some(&target) = targets.get(i) {
///         out[target].set(i);
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let (targets, mut out) = (queue.upload(&[2usize, 0, 1])?, queue.zeros(3)?);
/// queue.launch(Launch::cover(3), scatter, (&targets, &mut out))?;
/// assert_eq!(queue.download(&out)?, [1, 2, 0]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[repr(transparent)]
pub struct DxCell<T>(UnsafeCell<T>);

impl<T: Pod> DxCell<T> {
    /// Reads the value.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn get(&self) -> T {
        watch!(read(self.0.get(), 1));
        // SAFETY: the cell is live, and every write to it goes through `target::store`.
        unsafe { target::load(self.0.get()) }
    }

    /// Writes the value.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn set(&self, value: T) {
        watch!(write(self.0.get(), 1));
        // SAFETY: the cell is live, and no reference to its inside exists.
        unsafe { target::store(self.0.get(), value) }
    }

    /// Reads the value and writes back `f` of it. This is not atomic: see
    /// [`DxAtomic`](crate::DxAtomic).
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    pub fn update(&self, f: impl FnOnce(T) -> T) {
        self.set(f(self.get()));
    }

    /// The address of the value.
    #[inline(always)]
    pub const fn as_ptr(&self) -> *mut T {
        self.0.get()
    }
}
