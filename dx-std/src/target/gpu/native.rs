//! The instructions of NVIDIA's newer GPUs, and the queries that say where they may run.
//!
//! Both are written as PTX comments, which dx-ptx reads. It answers each query when it specialises
//! a kernel for a launch, and "no" must always be a safe answer.

use core::arch::asm;

use super::thread::{active_lanes, ballot};
use crate::warp;

macro_rules! query {
    ($name:literal, $subject:expr $(, $option:ident)?) => {{
        let mut answer = 0u32;
        // SAFETY: dx-ptx replaces it with a constant.
        unsafe {
            asm!(
                concat!("// dx.only ", $name, " {}, {};"),
                inout(reg32) answer,
                in(reg64) $subject,
                options($($option,)? nomem, nostack),
            )
        };
        answer != 0
    }};
}

/// Whether the device has the instructions of this module.
#[inline(always)]
pub fn is_present() -> bool {
    query!("dx.has.native", 0u64, pure)
}

/// Whether the device may also multiply 16-bit floats with them.
#[cfg(feature = "half")]
#[inline(always)]
pub fn has_half_products() -> bool {
    query!("dx.has.half_products", 0u64, pure)
}

/// Whether `pointer` is known to point into shared memory.
#[inline(always)]
pub fn is_shared<T>(pointer: *const T) -> bool {
    query!("dx.is.shared", pointer.cast::<u8>(), pure)
}

/// Whether [`copy_async`] is present, and `from` points into a buffer.
#[inline(always)]
pub fn can_copy_async<T>(from: *const T) -> bool {
    is_present() & query!("dx.is.buffer", from.cast::<u8>(), pure)
}

/// Whether all 32 lanes are known to be here with the same `value`, unless one has panicked.
#[inline(always)]
fn is_uniform(value: usize) -> bool {
    query!("dx.is.uniform", value)
}

/// As [`is_uniform`], but compares the lanes at run time where the compiler cannot tell. It never
/// waits for a lane that is absent.
#[inline(always)]
pub fn lanes_agree(value: usize) -> bool {
    is_uniform(value)
        || active_lanes() == warp::ALL
            && warp::all(warp::ALL, warp::fetch(warp::ALL, value, 0) == value)
}

/// Whether every thread of the block is known to be here, but for those that have panicked.
#[inline(always)]
pub fn is_whole_block() -> bool {
    query!("dx.is.whole_block", 0u64)
}

/// Whether all 32 lanes are here. It is a warp collective.
#[inline(always)]
pub fn is_whole_warp() -> bool {
    // A ballot also synchronises with lanes that are at another ballot instruction, whereas `mma`
    // needs all of them at the same one.
    is_uniform(0)
        || ballot(warp::ALL, true) == warp::ALL && (!is_present() || active_lanes() == warp::ALL)
}

/// Defines an `mma` of 16 rows by 8 columns. The whole warp must run it, on a device for which
/// [`is_present`] holds.
macro_rules! product {
    (
        $name:ident, $shape:literal, $class:ident, $sum:ty, $word:ty,
        [$($a:ident),*], [$($b:ident),*], $operands:literal
    ) => {
        #[inline(always)]
        pub unsafe fn $name(
            mut sums: [$sum; 4],
            [$($a),*]: [$word; [$(stringify!($a)),*].len()],
            [$($b),*]: [$word; [$(stringify!($b)),*].len()],
        ) -> [$sum; 4] {
            // SAFETY: passed on from the caller.
            unsafe {
                asm!(
                    concat!(
                        "// dx.only mma.sync.aligned.", $shape, " {{{0}, {1}, {2}, {3}}}, ",
                        $operands, ", {{{0}, {1}, {2}, {3}}};"
                    ),
                    inout($class) sums[0], inout($class) sums[1],
                    inout($class) sums[2], inout($class) sums[3],
                    $(in($class) $a,)* $(in($class) $b,)*
                    options(nomem, nostack),
                )
            };
            sums
        }
    };
}

#[cfg(feature = "half")]
product!(
    mma_f16,
    "m16n8k16.row.col.f32.f16.f16.f32",
    reg32,
    f32,
    u32,
    [a0, a1, a2, a3],
    [b0, b1],
    "{{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}"
);
#[cfg(feature = "half")]
product!(
    mma_bf16,
    "m16n8k16.row.col.f32.bf16.bf16.f32",
    reg32,
    f32,
    u32,
    [a0, a1, a2, a3],
    [b0, b1],
    "{{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}"
);
product!(
    mma_i8,
    "m16n8k16.row.col.s32.s8.s8.s32",
    reg32,
    i32,
    u32,
    [a0, a1],
    [b0],
    "{{{4}, {5}}}, {{{6}}}"
);
product!(
    mma_f64,
    "m16n8k8.row.col.f64.f64.f64.f64",
    reg64,
    f64,
    f64,
    [a0, a1, a2, a3],
    [b0, b1],
    "{{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}"
);

/// Converts a generic address into one within shared memory.
#[inline(always)]
unsafe fn shared_address(pointer: *const u8) -> u64 {
    let address;
    // SAFETY: it only computes.
    unsafe {
        asm!(
            "cvta.to.shared.u64 {}, {};",
            out(reg64) address, in(reg64) pointer,
            options(pure, nomem, nostack),
        )
    };
    address
}

/// Loads four matrices of 8 by 8 16-bit elements, of which each lane names one row.
///
/// # Safety
///
/// The whole warp must run it, and [`is_present`] must hold. `row` must be 16 aligned bytes of
/// shared memory.
#[inline(always)]
pub unsafe fn load_matrices(row: *const u8, is_transposed: bool) -> [u32; 4] {
    let [a, b, c, d]: [u32; 4];
    macro_rules! load {
        ($transposed:literal) => {
            asm!(
                concat!(
                    "// dx.only ldmatrix.sync.aligned.m8n8.x4", $transposed,
                    ".shared.b16 {{{}, {}, {}, {}}}, [{}];"
                ),
                out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d,
                in(reg64) shared_address(row),
                options(readonly, nostack),
            )
        };
    }
    // SAFETY: passed on from the caller.
    unsafe { if is_transposed { load!(".trans") } else { load!("") } };
    [a, b, c, d]
}

/// Starts to copy 16 bytes from a buffer to shared memory, with `cp.async`.
///
/// # Safety
///
/// Both addresses must be valid and aligned to 16 bytes, and [`can_copy_async`] must hold.
#[inline(always)]
pub unsafe fn copy_async(from: *const u8, to: *const u8) {
    // SAFETY: passed on from the caller.
    unsafe {
        asm!(
            "// dx.only cp.async.cg.shared.global [{}], [{}], 16;",
            in(reg64) shared_address(to),
            in(reg64) from,
            options(nostack),
        )
    }
}

/// Commits this thread's outstanding asynchronous copies as one group.
#[inline(always)]
pub fn commit_copies() {
    // SAFETY: it changes no value, and dx-ptx drops it where it is not present.
    unsafe { asm!("// dx.only cp.async.commit_group;", options(nostack)) }
}

/// Waits for this thread's groups of copies, but for the last `STAGES - 2`.
#[inline(always)]
pub fn await_copies<const STAGES: usize>() {
    // SAFETY: as for `commit_copies`.
    unsafe {
        asm!("// dx.only cp.async.wait_group {};", const STAGES.saturating_sub(2), options(nostack))
    }
}

/// Defines a conversion of two floats to packed 16-bit ones. `pair` is the result of a slower,
/// portable conversion, which is returned on a device that lacks the instruction. On any other
/// device the instruction overwrites it, and the slower conversion is dead code.
macro_rules! shortcut {
    ($name:ident, $type:literal) => {
        #[inline(always)]
        pub fn $name(mut pair: u32, [low, high]: [f32; 2]) -> u32 {
            // SAFETY: it only computes.
            unsafe {
                asm!(
                    concat!("// dx.only cvt.rn.", $type, ".f32 {}, {}, {};"),
                    inout(reg32) pair, in(reg32) high, in(reg32) low,
                    options(pure, nomem, nostack),
                )
            };
            pair
        }
    };
}

#[cfg(feature = "half")]
shortcut!(or_to_f16_pair, "f16x2");
shortcut!(or_to_bf16_pair, "bf16x2");

/// The bits of the nearest `bf16`, in plain integer arithmetic.
#[inline(always)]
pub fn to_bf16(x: f32) -> u32 {
    let bits = x.to_bits();
    if bits << 1 > 0xff00_0000 {
        0x7fff
    } else {
        bits.wrapping_add(0x7fff).wrapping_add(bits >> 16 & 1) >> 16
    }
}
