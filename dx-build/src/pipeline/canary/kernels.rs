//! The canary's kernels, which dx-build hands to rustc as text.

#![no_std]
#![feature(asm_experimental_arch, core_intrinsics)]

use core::sync::atomic::{AtomicU32, Ordering};

use dx_std::prelude::*;

/// Puts `$step` between two branches on one condition, where jump threading would duplicate it.
macro_rules! between_branches {
    ($name:ident, $value:ident => $step:expr) => {
        #[dx_global]
        pub fn $name(n: usize, x: &[u32], out: &[DxCell<u32>]) {
            let i = dx_global_idx_x!();
            let inside = i < n;
            let mut $value = 0;
            if inside {
                $value = x[i];
            }
            $step;
            if inside {
                out[i].set($value);
            }
        }
    };
}

between_branches!(barrier, value => dx_syncthreads!());
// SAFETY: it never runs.
between_branches!(inline_barrier, value => unsafe { core::arch::asm!("bar.sync 0;") });
between_branches!(shuffle, value => value = warp::shuffle_xor(warp::ALL, value, 1));

// These take pointers, so that no bounds check adds to their code.
macro_rules! computing {
    ($($name:ident($($x:ident: $type:ty),*) -> $result:ty = $value:expr;)*) => {$(
        #[dx_global]
        pub unsafe fn $name($($x: $type,)* out: *mut $result) {
            // SAFETY: it never runs.
            unsafe { out.write($value) }
        }
    )*};
}

static GAIN: AtomicU32 = AtomicU32::new(3);

#[dx_constant]
static WEIGHTS: [u32; 4] = [3, 14, 15, 92];

computing! {
    arguments(_a: u8, _b: (), _c: [u16; 5], d: u32) -> u32 = d;
    arithmetic_f32(x: f32, y: f32, z: f32) -> f32 = (x * y + z) / x;
    arithmetic_f64(x: f64, y: f64, z: f64) -> f64 = (x * y + z) / x;
    remainder(x: f32, y: f32) -> f32 = x % y;
    shift(x: u64, n: u64) -> u64 = if n < 64 { x << n } else { 0 };
    top_bit(x: i32) -> i64 = ((x % 2).min(0) << 31) as i64;
    wrapping_indices(middle: *const u32, k: i8) -> u32 =
        *middle.offset(k.into()) ^ *middle.offset(k.wrapping_add(64).into());
    distant_indices(table: *const u32, k: u8) -> [u32; 2] =
        [100, 164].map(|end: u8| *table.add((end - (k & 63)).into()));
    weight(i: usize) -> u32 = WEIGHTS[i % 4];
    gain() -> u32 = GAIN.load(Ordering::Relaxed);
    ordered(at: *mut u32) -> u32 = AtomicU32::from_ptr(at).fetch_add(1, Ordering::AcqRel);
    // It only takes the address, as a kernel that called the function would be refused.
    address_of_loose() -> usize = loose as fn(f32, f32) -> f32 as usize;
}

fn loose(x: f32, y: f32) -> f32 {
    core::intrinsics::fadd_algebraic(x, y)
}
