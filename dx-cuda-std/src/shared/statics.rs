//! What `#[address_space(shared)]` expands to.
//!
//! Where a macro sees every use of the static, each becomes a call of [`Shared`]. Any other shared
//! static stays a real one. dx-ptx moves that to shared memory, and on the CPU backend the blocks
//! take turns with it.

use dx_std::__private::{Site, shared_array};

/// The stand-in for a shared static: a handle to a `T` of which each block has its own.
#[repr(C)]
pub struct Shared<T> {
    site: Site,
    /// It is never read. It is here so that dx-llvm can refuse one that is not zero.
    initialiser: T,
}

// SAFETY: no method gives access to `initialiser`. A block's own value is shared as a `static` is,
// and the user's code has the same duties towards it.
unsafe impl<T> Sync for Shared<T> {}

impl<T> Shared<T> {
    /// The stand-in for a static with this initialiser.
    pub const fn new(initialiser: T) -> Self {
        Self { site: Site::new(), initialiser }
    }

    /// The running block's value.
    #[inline(always)]
    #[track_caller]
    pub fn as_ptr(&'static self) -> *mut T {
        shared_array::<T, ()>(&self.site, 1).cast_mut()
    }

    /// The same, for a static that is not `mut`.
    #[inline(always)]
    #[track_caller]
    pub fn get(&'static self) -> &'static T {
        // SAFETY: shared memory is never freed. The macro has checked that any bits are a `T`.
        unsafe { &*self.as_ptr() }
    }
}

/// Fails to compile for a type with a niche, since safe code may read a static that is not `mut`
/// before any thread has written it.
pub const fn assert_any_bits<T>() {
    // An `Option<T>` is no larger than `T` if it can keep its tag in bits that are not a valid `T`.
    assert!(
        size_of::<Option<T>>() > size_of::<T>(),
        "a shared static starts unwritten, so it cannot hold a reference, `bool` or enum; make it \
         `static mut`, or use `MaybeUninit`"
    );
}

/// A record in `inventory`'s registry, which says that the program has a shared static that stayed
/// a real one.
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

/// What each thread of a `#[kernel]` does first. The host build cannot tell which kernels reach a
/// real static, so if the program has one, the blocks of all of them take turns.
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
