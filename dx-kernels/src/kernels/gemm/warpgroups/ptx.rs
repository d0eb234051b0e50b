//! Hopper's instructions, as inline PTX. An address of 32 bits is within shared memory.
//!
//! Each `unsafe` function has the conditions that the PTX ISA gives for its instructions.

use core::arch::asm;

use super::{Layout, WgmmaType};

/// The side of a *box*, which is what one copy moves. A row of it has the 128 bytes that the
/// swizzle pattern spans.
pub const BOX: u32 = 64;

/// Has each launch group its blocks into clusters of `SIZE`.
#[inline(always)]
pub fn form_clusters<const SIZE: usize>() {
    // SAFETY: dx-ptx turns it into a directive.
    unsafe { asm!("// dx.only dx.cluster {};", const SIZE, options(nomem, nostack)) }
}

#[inline(always)]
pub fn sync_cluster() {
    // SAFETY: a barrier changes no value.
    unsafe { asm!("barrier.cluster.arrive; barrier.cluster.wait;", options(nostack)) }
}

#[inline(always)]
pub fn shared_address(pointer: *const u8) -> u32 {
    let address: u64;
    // SAFETY: converting an address accesses no memory.
    unsafe {
        asm!("cvta.to.shared.u64 {}, {};", out(reg64) address, in(reg64) pointer, options(pure, nomem, nostack))
    };
    address as u32
}

/// Fills in a tensor map of zeros, for swizzled boxes of 16-bit elements. What lies outside the
/// array is copied as zeros.
#[inline(always)]
pub unsafe fn describe(map: u32, start: *const u8, Layout { sizes, strides, .. }: Layout) {
    macro_rules! set {
        ($field:literal, $type:literal, $values:literal $(, $($operand:tt)*)?) => {
            asm!(
                concat!("tensormap.replace.tile.", $field, ".shared::cta.b1024.", $type, " [{}], ", $values, ";"),
                in(reg32) map, $($($operand)*,)? options(nostack),
            )
        };
    }
    macro_rules! set_axis {
        ($axis:literal, $side:expr) => {
            set!("global_dim", "b32", "{}, {}", const $axis, in(reg32) sizes[$axis]);
            set!("box_dim", "b32", "{}, {}", const $axis, const $side);
            set!("element_stride", "b32", "{}, 1", const $axis);
        };
    }
    // SAFETY: passed on from the caller.
    unsafe {
        set!("global_address", "b64", "{}", in(reg64) start);
        // The rank is given less one.
        set!("rank", "b32", "2");
        set_axis!(0, BOX);
        set_axis!(1, BOX);
        set_axis!(2, 1);
        set!("global_stride", "b64", "0, {}", in(reg64) strides[0]);
        set!("global_stride", "b64", "1, {}", in(reg64) strides[1]);
        // These are `u16`, no interleaving, a swizzle of 128 bytes, and zeros.
        set!("elemtype", "b32", "1");
        set!("interleave_layout", "b32", "0");
        set!("swizzle_mode", "b32", "3");
        set!("fill_mode", "b32", "0");
    }
}

/// Copies a tensor map to global memory. The whole warp must call it.
#[inline(always)]
pub unsafe fn publish_map(from: u32, to: *mut u64) {
    // SAFETY: passed on from the caller.
    unsafe {
        asm!(
            "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [{}], [{}], 128;",
            in(reg64) to, in(reg32) from, options(nostack),
        )
    }
}

/// A proxy fence, after which TMA uses no cached copy of an earlier tensor map at this address.
#[inline(always)]
pub unsafe fn acquire_map(map: *const u64) {
    // SAFETY: passed on from the caller. The empty group of copies waits until the fence is done.
    unsafe {
        asm!(
            "fence.proxy.tensormap::generic.acquire.gpu [{}], 128;",
            "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;",
            in(reg64) map, options(nostack),
        )
    }
}

#[inline(always)]
pub unsafe fn init_barrier(barrier: u32, arrivals: u32) {
    // SAFETY: passed on from the caller.
    unsafe {
        asm!(
            "mbarrier.init.shared::cta.b64 [{}], {}; fence.mbarrier_init.release.cluster;",
            in(reg32) barrier, in(reg32) arrivals, options(nostack),
        )
    }
}

/// Waits until the barrier's phase of this parity has completed.
#[inline(always)]
pub unsafe fn wait(barrier: u32, parity: u32) {
    // SAFETY: passed on from the caller.
    unsafe {
        asm!(
            "{{ .reg .pred is_over; again: mbarrier.try_wait.parity.shared::cta.b64 is_over, [{}], {};",
            "@!is_over bra again; }}",
            in(reg32) barrier, in(reg32) parity, options(nostack),
        )
    }
}

/// Arrives at a barrier, whose phase then also waits for copies of `bytes` bytes.
#[inline(always)]
pub unsafe fn expect_bytes(barrier: u32, bytes: u32) {
    // SAFETY: passed on from the caller.
    unsafe {
        asm!(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};",
            in(reg32) barrier, in(reg32) bytes, options(nostack),
        )
    }
}

/// Arrives at the barrier that has this address in the cluster's block number `rank`.
#[inline(always)]
pub unsafe fn arrive_in_block(barrier: u32, rank: u32) {
    // SAFETY: passed on from the caller.
    unsafe {
        asm!(
            "{{ .reg .b32 remote; mapa.shared::cluster.u32 remote, {}, {};",
            "mbarrier.arrive.shared::cluster.b64 _, [remote]; }}",
            in(reg32) barrier, in(reg32) rank, options(nostack),
        )
    }
}

macro_rules! copy {
    ($(#[$doc:meta])* $name:ident, $modifier:literal, $blocks:literal) => {
        $(#[$doc])*
        #[inline(always)]
        pub unsafe fn $name(to: u32, map: *const u64, [x, y, z]: [u32; 3], barrier: u32) {
            // SAFETY: passed on from the caller.
            unsafe {
                asm!(
                    concat!(
                        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes",
                        $modifier, " [{}], [{}, {{{}, {}, {}}}], [{}]", $blocks, ";"
                    ),
                    in(reg32) to, in(reg64) map, in(reg32) x, in(reg32) y, in(reg32) z,
                    in(reg32) barrier, options(nostack),
                )
            }
        }
    };
}

copy! {
    /// Starts to copy a box, whose bytes then count at the barrier.
    copy_box, "", ""
}
copy! {
    /// The same, to that address and that barrier in both blocks of the cluster.
    multicast_box, ".multicast::cluster", ", 3"
}

#[inline(always)]
pub unsafe fn begin_products() {
    // SAFETY: passed on from the caller.
    unsafe { asm!("wgmma.fence.sync.aligned;", options(nostack)) }
}

#[inline(always)]
pub unsafe fn commit_and_await_earlier_products() {
    // SAFETY: passed on from the caller.
    unsafe {
        asm!("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;", options(nostack))
    }
}

/// `asm!` with a list of all 128 sums between two texts.
macro_rules! with_sums {
    ($sums:ident, $before:expr, $after:literal, $($operand:tt)*) => {
        with_sums!(@ $sums, $before, $after, [
            1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
            33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61
            62 63 64 65 66 67 68 69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90
            91 92 93 94 95 96 97 98 99 100 101 102 103 104 105 106 107 108 109 110 111 112 113 114
            115 116 117 118 119 120 121 122 123 124 125 126 127
        ], $($operand)*)
    };
    (@ $sums:ident, $before:expr, $after:literal, [$($i:literal)*], $($operand:tt)*) => {
        asm!(
            concat!($before, " {{{0}", $(", {", $i, "}",)* "}}", $after),
            inout(reg32) $sums[0], $(inout(reg32) $sums[$i],)* $($operand)*
        )
    };
}

/// Starts to add a product of 64 by 256 by 16, whose factors the descriptors name.
#[inline(always)]
pub unsafe fn add_product<T: WgmmaType, const A: u32, const B: u32>(
    sums: &mut [f32; 128],
    a: u64,
    b: u64,
) {
    macro_rules! of {
        ($type:literal) => {
            with_sums!(
                sums,
                concat!("wgmma.mma_async.sync.aligned.m64n256k16.f32.", $type, ".", $type),
                ", {128}, {129}, 1, 1, 1, {130}, {131};",
                in(reg64) a, in(reg64) b, const A, const B, options(nostack)
            )
        };
    }
    // SAFETY: passed on from the caller.
    unsafe { if const { T::IS_BF16 } { of!("bf16") } else { of!("f16") } }
}

/// Waits for all products. Naming the sums keeps LLVM from reading them any earlier.
#[inline(always)]
pub unsafe fn await_products(sums: &mut [f32; 128]) {
    // SAFETY: passed on from the caller.
    unsafe { with_sums!(sums, "wgmma.wait_group.sync.aligned 0; //", "", options(nostack)) }
}
