//! The atomics of `core`, which PTX has for global and shared memory only, and not in every width.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{self, AtomicBool, AtomicI16, AtomicI64, AtomicU8, AtomicU16, AtomicU32};

use dx_std::prelude::*;

use crate::mirror::Record;

// rust-lang/rust#146686
#[inline(never)]
fn increment(counter: &AtomicU32) -> u32 {
    counter.fetch_add(1, Relaxed)
}

macro_rules! exercise {
    ($name:ident: $atomic:ty, $type:ty) => {
        #[inline(never)]
        fn $name(atomic: &$atomic, x: $type) -> [$type; 12] {
            [
                atomic.fetch_add(x, Relaxed),
                atomic.fetch_xor(x >> 1, Relaxed),
                atomic.fetch_max(x, Relaxed),
                atomic.fetch_sub(77, Relaxed),
                atomic.fetch_nand(x, Relaxed),
                atomic.fetch_min(!x, Relaxed),
                atomic.fetch_or(x & 0x55, Relaxed),
                atomic.fetch_and(x | 3, Relaxed),
                atomic.compare_exchange(x & 1, 9, Relaxed, Relaxed).unwrap_or_else(|old| !old),
                atomic.swap(x, Relaxed),
                atomic.compare_exchange(x, 9, Relaxed, Relaxed).unwrap_or_else(|old| !old),
                atomic.load(Relaxed),
            ]
        }
    };
}

exercise!(on_u8: AtomicU8, u8);
exercise!(on_i16: AtomicI16, i16);
exercise!(on_u32: AtomicU32, u32);
exercise!(on_i64: AtomicI64, i64);

fn on_the_stack([a, b]: [u32; 2], out: &mut impl Record) {
    let counter = AtomicU32::new(0);
    record!(out, increment(&counter), counter.load(Relaxed), on_u32(&AtomicU32::new(a), b));
    record!(out, on_i64(&AtomicI64::new(i64::from(a as i32) << 20), i64::from(b as i32) << 24));

    let (bytes, shorts) = (a.to_le_bytes().map(AtomicU8::new), [a as i16, -1].map(AtomicI16::new));
    record!(out, on_u8(&bytes[b as usize % 4], (b >> 8) as u8), bytes.map(AtomicU8::into_inner));
    record!(
        out,
        on_i16(&shorts[b as usize % 2], (b >> 8) as i16),
        shorts.map(AtomicI16::into_inner)
    );
    let flag = AtomicBool::new(a % 2 == 0);
    record!(out, core::hint::black_box(&flag).fetch_xor(b % 2 == 0, Relaxed), flag.into_inner());
}

fn ordered_updates([a, b]: [u32; 2], out: &mut impl Record) {
    let (word, byte) = (AtomicU32::new(a), AtomicU8::new(a as u8));
    let (word, byte) = core::hint::black_box((&word, &byte));
    record!(out, word.fetch_add(b, Acquire), word.fetch_xor(b >> 3, Release), word.swap(a, AcqRel));
    record!(out, word.fetch_max(b, SeqCst), byte.fetch_sub(b as u8, SeqCst), byte.load(SeqCst));
    record!(out, word.compare_exchange(a, 1, Relaxed, Acquire).unwrap_or_else(|old| !old));
    record!(out, word.compare_exchange(b, 2, Release, SeqCst).unwrap_or_else(|old| !old));
    record!(out, word.load(Acquire));
}

mirrored! {
    on_the_stack: [u32; 2] = inputs::words();
    ordered_updates: [u32; 2] = inputs::words();
}

/// Threads contend for neighbouring bytes and shorts of the same words.
#[dx_global(block = 64)]
fn narrow_counters(
    bytes: &[DxCell<u8>],
    shorts: &[DxCell<u16>],
    words: &[DxCell<u32>],
    from_shared: Split<u8>,
) {
    let (tile, t, i) = (dx_shared!([u8; 64]), dx_thread_idx_x!(), dx_global_idx_x!());
    tile[t].set(250);
    dx_syncthreads!();
    // SAFETY: between the barriers, these cells are only used as atomics.
    unsafe {
        AtomicU8::from_ptr(bytes[i % 7].as_ptr()).fetch_add(3, Relaxed);
        AtomicU16::from_ptr(shorts[i % 3].as_ptr()).fetch_max(i as u16 * 60, Relaxed);
        AtomicU8::from_ptr(tile[t % 4].as_ptr()).fetch_add(1, Relaxed);
        increment(AtomicU32::from_ptr(words[i % 2].as_ptr()));
    }
    dx_syncthreads!();
    from_shared.into_iter().for_each(|(_, out)| *out = tile[t].get());
}

// rust-lang/rust#136480 and #150515. The thread that counts last reads what all the others wrote.
#[dx_global(block = 64)]
fn publish(
    data: &[DxCell<u32>],
    flags: &[DxCell<u32>],
    count: &[DxCell<u32>],
    total: &[DxCell<u32>],
) {
    // SAFETY: these cells are only used as atomics.
    let as_atomic = |cell: &DxCell<u32>| unsafe { AtomicU32::from_ptr(cell.as_ptr()) };
    let i = dx_global_idx_x!();
    data[i].set(i as u32);
    as_atomic(&flags[i]).store(1, Release);
    atomic::fence(Release);
    if as_atomic(&count[0]).fetch_add(1, Relaxed) as usize == data.len() - 1 {
        atomic::fence(Acquire);
        let published =
            flags.iter().zip(data).filter(|(flag, _)| as_atomic(flag).load(Acquire) == 1);
        let sum = published.map(|(_, value)| value.get()).sum();
        atomic::fence(SeqCst);
        as_atomic(&total[0]).store(sum, SeqCst);
    }
}

// rust-lang/rust#136480. As `publish`, but the update's own ordering stands in for the fences.
#[dx_global(block = 64)]
fn publish_by_update(data: &[DxCell<u32>], count: &[DxCell<u32>], total: &[DxCell<u32>]) {
    // SAFETY: this cell is only used as an atomic.
    let count = unsafe { AtomicU32::from_ptr(count[0].as_ptr()) };
    let i = dx_global_idx_x!();
    data[i].set(i as u32);
    if count.fetch_add(1, AcqRel) as usize == data.len() - 1 {
        total[0].set(data.iter().map(DxCell::get).sum());
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        narrow_atomics_under_contention,
        fences_acquire_and_release,
        an_update_acquires_and_releases
    ];

    fn narrow_atomics_under_contention(queue: &Queue) -> Check {
        let (mut bytes, mut shorts, mut words) =
            (queue.zeros(8)?, queue.zeros(4)?, queue.zeros(2)?);
        let mut from_shared = queue.zeros(1024)?;
        queue.launch(
            Launch::cover(1024),
            narrow_counters,
            (&mut bytes, &mut shorts, &mut words, &mut from_shared),
        )?;
        same(
            &queue.download(&bytes)?,
            (0..8).map(|slot| (3 * (0..1024).filter(|i| i % 7 == slot).count()) as u8),
        );
        same(&queue.download(&shorts)?, [1023 * 60, 1021 * 60, 1022 * 60, 0]);
        same(&queue.download(&words)?, [512, 512]);
        same(&queue.download(&from_shared)?, (0..1024).map(|i| if i % 64 < 4 { 10 } else { 250 }));
        Ok(())
    }

    fn an_update_acquires_and_releases(queue: &Queue) -> Check {
        let (mut data, mut count, mut total) =
            (queue.zeros(8192)?, queue.zeros(1)?, queue.zeros(1)?);
        queue.launch(
            Launch::cover(8192),
            publish_by_update,
            (&mut data, &mut count, &mut total),
        )?;
        same(&queue.download(&total)?, [8191 * 8192 / 2]);
        Ok(())
    }

    fn fences_acquire_and_release(queue: &Queue) -> Check {
        let (mut data, mut flags) = (queue.zeros(8192)?, queue.zeros(8192)?);
        let (mut count, mut total) = (queue.zeros(1)?, queue.zeros(1)?);
        queue.launch(
            Launch::cover(8192),
            publish,
            (&mut data, &mut flags, &mut count, &mut total),
        )?;
        same(&queue.download(&total)?, [8191 * 8192 / 2]);
        Ok(())
    }
}
