//! The source of `format-1.ptx`, as the library of a package called `stored`. It is not a module
//! of this crate.
//!
//! Never make `format-1.ptx` again, and never edit it. It stands for the files that users have
//! kept, so a test that fails on it has found a release that cannot open them. A new format gets a
//! new pair of files.

#![no_std]

use dx_std::prelude::*;

#[dx_global]
pub fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

#[dx_global(T = [u32, f32], block = 256)]
pub fn reverse_tiles<T: Pod>(x: &[T], out: &[DxCell<T>]) {
    let tile = dx_shared!([T; 256]);
    let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
    tile[t].set(x[i]);
    dx_syncthreads!();
    out[i].set(tile[255 - t].get());
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Brush {
    pub colour: [u8; 3],
    pub step: u32,
}

/// Pixel (x, y) becomes `colour[x % 3] + step * y`, or its complement. `count[0]` counts them.
#[dx_global]
pub fn paint(brush: Brush, invert: bool, image: Split2<u32>, count: &[DxAtomic<u32>]) {
    for ((x, y), pixel) in image {
        let value = u32::from(brush.colour[x % 3]) + brush.step * y as u32;
        *pixel = if invert { !value } else { value };
        count[0].fetch_add(1);
    }
}

#[derive(DxParams)]
pub struct Line<'a> {
    pub slope: i32,
    pub intercept: i64,
    pub x: &'a [i32],
}

#[dx_global]
pub fn affine(line: Line, out: Split<i64>) {
    for (i, out) in out {
        *out = i64::from(line.slope) * i64::from(line.x[i]) + line.intercept;
    }
}

#[dx_global]
pub fn greet(value: f32) {
    dx_println!("thread {} has {value:.2}", dx_global_idx_x!());
}

/// # Safety
///
/// Both buffers must hold `len` elements.
#[dx_global]
pub unsafe fn double_raw(from: *const u32, to: *mut u32, len: usize) {
    let i = dx_global_idx_x!();
    if i < len {
        // SAFETY: passed on from the caller, and no other thread has this `i`.
        unsafe { to.add(i).write(from.add(i).read().wrapping_mul(2)) }
    }
}

#[dx_global(cuda_only)]
pub fn lane_ids(out: Split<u32>) {
    for (_, out) in out {
        // SAFETY: it only reads a special register.
        unsafe { core::arch::asm!("mov.u32 {}, %laneid;", out(reg32) *out) }
    }
}

/// With 64 launch-sized `u32`s, thread t of a block writes `1001 * (63 - t)`.
#[dx_global(cuda_only, block = 64)]
pub fn large_tile(out: Split<u32>) {
    let (fixed, sized) = (dx_shared!([[u32; 256]; 64]), dx_shared!([u32]));
    let t = dx_thread_idx_x!();
    fixed[t][0].set(t as u32);
    sized[t].set(1000 * t as u32);
    dx_syncthreads!();
    for (_, out) in out {
        *out = fixed[63 - t][0].get() + sized[63 - t].get();
    }
}
