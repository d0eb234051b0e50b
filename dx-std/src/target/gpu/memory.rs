//! Cells and atomics on the GPU.

use core::arch::asm;
use core::mem::MaybeUninit;

use crate::Pod;
use crate::pod::{Mover, moved};
use crate::target::{Atomic, Word};

/// A word that another thread may be writing.
///
/// LLVM treats a racing load as undefined. Passing it through a `mov` that LLVM cannot see into
/// acts as `freeze`, and still lets LLVM merge and reorder loads, which a volatile or atomic load
/// would not.
pub trait Raced {
    fn frozen(self) -> Self;
}

macro_rules! raced {
    ($($type:ty: $class:ident $mov:literal),*) => {$(
        impl Raced for $type {
            #[inline(always)]
            fn frozen(self) -> Self {
                let copy;
                // SAFETY: it copies a register.
                unsafe {
                    asm!($mov, out($class) copy, in($class) self, options(pure, nomem, nostack))
                };
                copy
            }
        }
    )*};
}

raced! {
    u8: reg16 "mov.b16 {}, {};",
    u16: reg16 "mov.b16 {}, {};",
    u32: reg32 "mov.b32 {}, {};",
    u64: reg64 "mov.b64 {}, {};"
}

/// Reads a cell. `at` must be valid and aligned.
#[inline(always)]
pub unsafe fn load<T: Pod>(at: *mut T) -> T {
    struct Freeze;
    impl Mover for Freeze {
        #[inline(always)]
        unsafe fn word<W: Word>(&self, from: *const W, to: *mut W) {
            // SAFETY: passed on from the caller.
            unsafe { to.write(from.read().frozen()) }
        }
    }
    // SAFETY: passed on from the caller.
    unsafe { moved(at, &Freeze) }
}

/// Writes a cell. `at` must be valid and aligned.
#[inline(always)]
pub unsafe fn store<T: Pod>(at: *mut T, value: T) {
    // SAFETY: passed on from the caller.
    unsafe { at.write(value) }
}

/// A part of a wide access. It may hold padding.
type Bits32 = MaybeUninit<u32>;

// LLVM sometimes splits a wide copy, so `load_wide` and `store_wide` are inline PTX. Each needs
// `at` to be valid and aligned, and a size of 4 bytes, 8 bytes or a multiple of 16.
#[inline(always)]
pub unsafe fn load_wide<T: Pod, const N: usize>(at: *mut [T; N]) -> [T; N] {
    let mut value = MaybeUninit::<[T; N]>::uninit();
    let (from, to) = (at.cast::<Bits32>(), value.as_mut_ptr().cast::<Bits32>());
    let [mut a, mut b, mut c, mut d]: [Bits32; 4];
    // SAFETY: the caller vouches for `at` and for the size, so the loads fill the whole value.
    unsafe {
        if const { size_of::<[T; N]>() == 4 } {
            asm!(
                "ld.b32 {}, [{}];", out(reg32) a, in(reg64) from, options(pure, readonly, nostack)
            );
            to.write_unaligned(a);
        } else if const { size_of::<[T; N]>() == 8 } {
            asm!(
                "ld.v2.b32 {{{}, {}}}, [{}];",
                out(reg32) a, out(reg32) b, in(reg64) from,
                options(pure, readonly, nostack),
            );
            to.cast::<[Bits32; 2]>().write_unaligned([a, b]);
        } else {
            for i in 0..size_of::<[T; N]>() / 16 {
                asm!(
                    "ld.v4.b32 {{{}, {}, {}, {}}}, [{}];",
                    out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d,
                    in(reg64) from.cast::<[Bits32; 4]>().add(i),
                    options(pure, readonly, nostack),
                );
                to.cast::<[Bits32; 4]>().add(i).write_unaligned([a, b, c, d]);
            }
        }
        value.assume_init()
    }
}

#[inline(always)]
pub unsafe fn store_wide<T: Pod, const N: usize>(at: *mut [T; N], value: [T; N]) {
    let (from, to) = ((&raw const value).cast::<Bits32>(), at.cast::<Bits32>());
    // SAFETY: the caller vouches for `at` and for the size.
    unsafe {
        if const { size_of::<[T; N]>() == 4 } {
            let a = from.read_unaligned();
            asm!("st.b32 [{}], {};", in(reg64) to, in(reg32) a, options(nostack));
        } else if const { size_of::<[T; N]>() == 8 } {
            let [a, b] = from.cast::<[Bits32; 2]>().read_unaligned();
            asm!(
                "st.v2.b32 [{}], {{{}, {}}};",
                in(reg64) to, in(reg32) a, in(reg32) b,
                options(nostack),
            );
        } else {
            for i in 0..size_of::<[T; N]>() / 16 {
                let [a, b, c, d] = from.cast::<[Bits32; 4]>().add(i).read_unaligned();
                asm!(
                    "st.v4.b32 [{}], {{{}, {}, {}, {}}};",
                    in(reg64) to.cast::<[Bits32; 4]>().add(i),
                    in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d,
                    options(nostack),
                );
            }
        }
    }
}

// core's atomics have system scope, which is slower, and dx-ptx cannot assume that their addresses
// are in a buffer or in shared memory. So these are inline PTX with GPU scope.
macro_rules! atomic {
    ($bits:ty, $class:ident, $width:literal, $add_float:ident) => {
        impl Atomic for $bits {
            #[inline(always)]
            unsafe fn load(at: *mut Self) -> Self {
                atomic!(@ $class, concat!("ld.relaxed.gpu.b", $width, " {}, [{}];"), at)
            }
            #[inline(always)]
            unsafe fn store(at: *mut Self, value: Self) {
                // SAFETY: passed on from the caller.
                unsafe {
                    asm!(
                        concat!("st.relaxed.gpu.b", $width, " [{}], {};"),
                        in(reg64) at, in($class) value, options(nostack),
                    )
                }
            }
            #[inline(always)]
            unsafe fn compare_swap(at: *mut Self, current: Self, new: Self) -> Self {
                atomic!(
                    @ $class, concat!("atom.relaxed.gpu.cas.b", $width, " {}, [{}], {}, {};"),
                    at, current, new
                )
            }
            #[inline(always)]
            unsafe fn add_float(at: *mut Self, bits: Self) -> Self {
                // SAFETY: passed on from the caller.
                unsafe { $add_float(at, bits) }
            }
            atomic! {
                @ $class $width: swap "exch.b", add "add.u", and "and.b", or "or.b",
                xor "xor.b", min_unsigned "min.u", max_unsigned "max.u", min_signed "min.s",
                max_signed "max.s"
            }
        }
    };
    (@ $class:ident $width:literal: $($name:ident $op:literal),*) => {$(
        #[inline(always)]
        unsafe fn $name(at: *mut Self, value: Self) -> Self {
            atomic!(
                @ $class, concat!("atom.relaxed.gpu.", $op, $width, " {}, [{}], {};"), at, value
            )
        }
    )*};
    (@ $class:ident, $text:expr, $at:ident $(, $operand:ident)*) => {{
        let old;
        // SAFETY: passed on from the caller.
        unsafe {
            asm!($text, out($class) old, in(reg64) $at, $(in($class) $operand,)* options(nostack))
        };
        old
    }};
}

atomic!(u32, reg32, 32, add_f32);
atomic!(u64, reg64, 64, add_f64);

#[inline(always)]
unsafe fn add_f64(at: *mut u64, bits: u64) -> u64 {
    atomic!(@ reg64, "atom.relaxed.gpu.add.f64 {}, [{}], {};", at, bits)
}

/// The hardware's `f32` sum flushes subnormals. That cannot matter for an operand of 2^-100 or
/// more: a subnormal is too small to change it, and any sum with it is zero or a multiple of
/// 2^-124.
#[inline(always)]
unsafe fn add_f32(at: *mut u32, bits: u32) -> u32 {
    const TINY: f32 = f32::from_bits((127 - 100) << 23);
    let value = f32::from_bits(bits);
    if value.abs() < TINY {
        core::hint::cold_path();
        let add = |old| (f32::from_bits(old) + value).to_bits();
        // SAFETY: passed on from the caller.
        return unsafe {
            if value == 0.0 {
                // Zeros are common, and only ever change a -0, so they need no retry loop.
                Atomic::compare_swap(at, (-0f32).to_bits(), bits)
            } else {
                Atomic::update(at, add)
            }
        };
    }
    atomic!(@ reg32, "atom.relaxed.gpu.add.f32 {}, [{}], {};", at, bits)
}
