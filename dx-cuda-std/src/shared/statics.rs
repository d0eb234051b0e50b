//! What `#[address_space(shared)]` expands to.
//!
//! Where a macro sees every use of the static, each becomes a call of [`Shared`]. Any other shared
//! static stays a real one. dx-ptx moves that to shared memory, and on the CPU backend the blocks
//! take turns with it.

use core::marker::PhantomData;

use dx_std::__private::{Site, shared_array};

/// Names a `T` of which each block has its own.
#[repr(transparent)]
pub struct Shared<T>(Site, PhantomData<fn() -> T>);

impl<T> Shared<T> {
    /// The initialiser never runs, but its type is checked and its imports count as used.
    pub const fn new(_: fn() -> T) -> Self {
        Self(Site::new(), PhantomData)
    }

    /// The running block's value.
    #[inline(always)]
    #[track_caller]
    pub fn as_ptr(&'static self) -> *mut T {
        shared_array::<T, ()>(&self.0).cast_mut()
    }

    /// The same, for a static that is not `mut`.
    #[inline(always)]
    #[track_caller]
    pub fn get(&'static self) -> &'static T {
        // SAFETY: shared memory is never freed. The macro has checked that any bits are a `T`.
        unsafe { &*self.as_ptr() }
    }
}

/// Safe code may read a static that is not `mut` before any thread has written it.
pub const fn assert_any_bits<T>() {
    // An `Option` is no larger if some bits are not a `T`.
    assert!(
        size_of::<Option<T>>() > size_of::<T>(),
        "a shared static starts unwritten, so it cannot hold a reference, `bool` or enum; make it \
         `static mut`, or use `MaybeUninit`"
    );
}

/// Says that the program holds a real static that kernels take for shared.
pub struct RealStatic;

#[cfg(not(target_arch = "nvptx64"))]
inventory::collect!(RealStatic);

/// Registers a [`RealStatic`].
#[doc(hidden)]
#[macro_export]
macro_rules! __register_shared_static {
    () => {
        #[cfg(not(target_arch = "nvptx64"))]
        $crate::__private::inventory::submit!($crate::__private::RealStatic);
    };
}

/// What each thread of a `#[kernel]` does first. Nothing shows which kernels reach a real static.
#[inline(always)]
pub fn enter() {
    #[cfg(not(target_arch = "nvptx64"))]
    if inventory::iter::<RealStatic>().next().is_some() {
        dx_std::__private::run_alone();
    }
    #[cfg(target_arch = "nvptx64")]
    dx_std::__private::warn_of_platform_math();
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: it is a comment, from which dx-build knows that this kernel may use a real static.
    unsafe {
        core::arch::asm!("// dx.takes_turns", options(nomem, nostack));
    }
}
