//! What `#[address_space(shared)]` expands to.
//!
//! Where a macro sees every use of the static, each becomes a call of [`Shared`]. Any other shared
//! static stays a real one. dx-ptx moves that to shared memory, and on the CPU backend the blocks
//! take turns with it.

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, AtomicI8, AtomicI16, AtomicPtr, AtomicU8, AtomicU16};

use dx_std::__private::{Site, shared_array};

use crate::parameter::Atomic;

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
        // SAFETY: shared memory is never freed. The macro has checked that `T` is `AnyBits`.
        unsafe { &*self.as_ptr() }
    }
}

/// What a shared static that is not `mut` may hold. Safe code can read such a static before any
/// thread has written it.
///
/// A type's layout cannot show this: `Option<&u32>` has no niche, and a struct's private fields may
/// have invariants. So the types are listed.
///
/// # Safety
///
/// Whatever its bits are, safe code in many threads must be able to use a `&Self` soundly.
#[diagnostic::on_unimplemented(
    message = "a shared static starts unwritten, so safe code must not read `{Self}` from it",
    note = "make it `static mut`, or use numbers, atomics, `MaybeUninit`, or arrays of those"
)]
pub unsafe trait AnyBits {}

macro_rules! any_bits {
    ($($type:ty),*) => {$(
        // SAFETY: it is a number, or makes only atomic accesses to an integer.
        unsafe impl AnyBits for $type {}
    )*};
}

any_bits!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
any_bits!(half::f16, half::bf16, f32, f64);
// An `AtomicBool` holds a `u8`, which its methods compare with zero.
any_bits!(AtomicBool, AtomicU8, AtomicI8, AtomicU16, AtomicI16);

// SAFETY: it is laid out as a number, and makes only atomic accesses.
#[diagnostic::do_not_recommend]
unsafe impl<T: Atomic> AnyBits for T {}
// SAFETY: any bits are a raw pointer, and only `unsafe` code can follow one.
unsafe impl<T> AnyBits for AtomicPtr<T> {}
// SAFETY: only `unsafe` code can reach its contents through a shared reference.
unsafe impl<T> AnyBits for MaybeUninit<T> {}
// SAFETY: only `unsafe` code can reach its contents through a shared reference.
unsafe impl<T> AnyBits for UnsafeCell<T> {}
// SAFETY: it holds nothing but its elements.
unsafe impl<T: AnyBits, const N: usize> AnyBits for [T; N] {}

/// Fails to compile unless a shared static that is not `mut` may hold a `T`.
pub const fn assert_any_bits<T: AnyBits>() {}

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
