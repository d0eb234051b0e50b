//! The atomic floats, and the atomic functions on pointers. Every sum is exact in any order.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

use cuda_std::atomic::{AtomicF32, AtomicF64, BlockAtomicF32, SystemAtomicF64, intrinsics, mid};
use cuda_std::{kernel, thread};

/// Its argument is in a buffer or on the stack.
#[inline(never)]
fn bump(atomic: &AtomicF32, by: f32) -> f32 {
    atomic.fetch_add(by, Relaxed)
}

#[kernel]
unsafe fn tally(
    x: &[u32],
    singles: &[AtomicF32],
    double: *const AtomicF64,
    tickets: &AtomicU32,
    integers: *mut i32,
    out: *mut f32,
) {
    let i = thread::index_1d() as usize;
    let (word, small) = (x[i], (x[i] % 64) as f32);
    let own = AtomicF32::new(0.5);
    let seen = bump(if word & 1 == 0 { &own } else { &singles[0] }, small);
    singles[1].fetch_sub(small, SeqCst);
    singles[2].fetch_or(f32::from_bits(1 << (word % 20)), Release);
    singles[3].fetch_and(f32::from_bits(!(1 << (word % 20))), Acquire);
    singles[4].fetch_xor(f32::from_bits(word >> 9), AcqRel);
    // SAFETY: the buffers are long enough, and only `out` sees plain accesses, one for each thread.
    unsafe {
        (*double).fetch_add(word.into(), Relaxed);
        SystemAtomicF64::from_ptr(double.add(1).cast_mut().cast()).fetch_sub(0.25, Relaxed);
        mid::atomic_fetch_min_i32_device(integers, Relaxed, word as i32);
        intrinsics::atomic_fetch_max_relaxed_u32_block(integers.add(1).cast(), word);
        intrinsics::atomic_fetch_sub_acqrel_i32_system(integers.add(2), 3);
        if intrinsics::atomic_fetch_cas_volatile_i32_device(integers.add(3), 0, 9) == 0 {
            mid::atomic_fetch_exch_f32_device(integers.add(4).cast(), SeqCst, 1.5);
            intrinsics::atomic_fetch_add_release_i32_device(integers.add(5), 1);
        }
        let local = BlockAtomicF32::new(0.0);
        local.store(if word & 1 == 0 { seen + own.into_inner() } else { 0.0 }, Release);
        *out.add(i) = local.load(Acquire);

        // The last thread to get here sees what all the others added.
        thread::device_fence();
        if tickets.fetch_add(1, Relaxed) as usize == x.len() - 1 {
            mid::device_thread_fence(Acquire);
            let total = intrinsics::atomic_load_acquire_32_device(integers.add(2).cast());
            mid::atomic_store_32_system(integers.add(6).cast(), SeqCst, total);
        }
    }
}

#[dx_std::prelude::dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![every_update_counts];

    fn every_update_counts(queue: &Queue) -> Check {
        let x = inputs::random(64 * 48);
        let mut singles = queue.upload(&[0.0, 0.0, 0.0, 1.999_999_9f32, 0.0])?;
        let (mut doubles, mut tickets) = (queue.zeros::<f64>(2)?, queue.zeros::<u32>(1)?);
        let (mut integers, mut out) = (queue.zeros::<i32>(7)?, queue.zeros::<f32>(x.len())?);
        let input = queue.upload(&x)?;
        let arguments = (&input, &mut singles, &mut doubles, &mut tickets, &mut integers, &mut out);
        // SAFETY: the buffers are as long as the kernel needs.
        unsafe { queue.launch_unsafe(Launch::new(64, 48), tally, arguments)? };

        let (words, count) = (|| x.iter().copied(), x.len() as i32);
        let small = |word: u32| (word % 64) as f32;
        let want = [
            words().filter(|word| word & 1 != 0).map(small).sum::<f32>().to_bits(),
            (-words().map(small).sum::<f32>()).to_bits(),
            0xf_ffff,
            0x3ff0_0000,
            words().fold(0, |bits, word| bits ^ word >> 9),
        ];
        same(&queue.download(&singles)?.into_iter().map(f32::to_bits).collect::<Vec<_>>(), want);
        same(&queue.download(&doubles)?, [words().map(f64::from).sum(), -0.25 * f64::from(count)]);
        let (least, most) = (words().map(|word| word as i32).min(), words().max());
        let (taken, swapped) = (-3 * count, 1.5f32.to_bits() as i32);
        let want = [least.unwrap(), most.unwrap() as i32, taken, 9, swapped, 1, taken];
        same(&queue.download(&integers)?, want);
        let own = |word| if word & 1 == 0 { 1.0 + small(word) } else { 0.0 };
        same(&queue.download(&out)?, words().map(own));
        Ok(())
    }
}
