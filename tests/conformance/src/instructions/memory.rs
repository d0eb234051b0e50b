//! PTX memory has no types, and its loads widen by the instruction's sign.

use dx_std::prelude::*;

use crate::mirror::Record;

/// Writes and reads the same eight bytes as several types. `view` and `same` are equal.
///
/// # Safety
///
/// Both must point to a `u64` that no other thread uses.
#[inline(never)]
unsafe fn pun(view: *mut u64, same: *mut u64, x: u32) -> [u64; 4] {
    // SAFETY: every access lies inside the `u64`, and is aligned.
    unsafe {
        *view = u64::MAX;
        *same.cast::<f32>() = x as f32;
        let first = *view;
        *same.cast::<u16>().add(3) = x as u16;
        let second = *view.cast::<u32>().add(1);
        *same.cast::<f64>() = f64::from(x) / 3.0;
        let third = *view.cast::<i16>().add(1);
        same.cast::<u8>().add(2).write_volatile(0x80);
        [first, second.into(), third as u64, view.read_volatile()]
    }
}

#[dx_global(block = 64)]
fn pun_everywhere(zero: usize, x: &[u32], global: &[DxCell<u64>], out: Split<[[u64; 4]; 3]>) {
    let (shared, mut local) = (dx_shared!([u64; 64]), [0; 2]);
    for (i, out) in out {
        let places = [global[i].as_ptr(), shared[dx_thread_idx_x!()].as_ptr(), local.as_mut_ptr()];
        // SAFETY: each place is this thread's own, and `zero` is zero.
        *out = places.map(|place| unsafe { pun(place, place.wrapping_add(zero), x[i]) });
    }
}

macro_rules! widen {
    ($bytes:ident, $at:ident, $($narrow:ty => $wide:ty),*) => {
        [$({
            // SAFETY: any bits are valid, and the slice starts at an aligned address.
            let (_, values, _) = unsafe { $bytes.align_to::<$narrow>() };
            <$wide>::from(values[$at % values.len()]) as i64
        }),*]
    };
}

#[derive(Clone, Copy, Pod)]
#[repr(C, align(16))]
struct Bytes([u8; 64]);

#[repr(C, packed)]
struct Packed(u8, u64, i16, f32);

/// Reads 64 aligned bytes in every width, aligned and not.
#[dx_device]
fn loads(bytes: &[u8; 64], at: usize) -> [[i64; 6]; 3] {
    let signed =
        widen!(bytes, at, i8 => i16, i8 => i32, i8 => i64, i16 => i32, i16 => i64, i32 => i64);
    let unsigned =
        widen!(bytes, at, u8 => u16, u8 => u32, u8 => i64, u16 => u32, u16 => i64, u32 => i64);
    let odd = bytes[at % 48..].as_ptr();
    // SAFETY: 16 bytes are left, and these reads need no alignment.
    let (packed, wide) =
        unsafe { (odd.cast::<Packed>().read(), odd.cast::<u128>().read_unaligned()) };
    let Packed(byte, long, short, float) = packed;
    [
        signed,
        unsigned,
        [
            byte.into(),
            long as i64,
            short.into(),
            float.to_bits().into(),
            wide as i64,
            (wide >> 64) as i64,
        ],
    ]
}

#[dx_global]
fn load_every_width(x: &[Bytes], out: Split<[[[i64; 6]; 3]; 2]>) {
    for (i, out) in out {
        let mut local = x[i / 64];
        local.0[i % 64] ^= 0x80;
        *out = [loads(&x[i / 64].0, i), loads(&local.0, i)];
    }
}

/// Neighbouring threads write neighbouring bytes, so a store must not be any wider.
#[dx_global(block = 64)]
fn narrow_stores(bytes: &[DxCell<u8>], triples: Split<[u8; 3]>, shorts: Split<i16>) {
    let (tile, t) = (dx_shared!([u8; 64]), dx_thread_idx_x!());
    tile[t].set(t as u8 * 4);
    dx_syncthreads!();
    bytes[t].set(tile[63 - t].get());
    triples.into_iter().for_each(|(i, out)| *out = [i as u8, !(i as u8), 7]);
    shorts.into_iter().for_each(|(i, out)| *out = -(i as i16));
}

#[repr(align(64))]
struct Aligned([u8; 3]);

static ODD: [u8; 3] = [1, 2, 3];
static ALIGNED: Aligned = Aligned([4, 5, 6]);

/// The mask is hidden from the compiler, which would otherwise trust the declared alignment.
fn declared_alignment([x]: [u32; 1], out: &mut impl Record) {
    let (odd, local) = ([x as u8; 5], Aligned([x as u8, 8, 9]));
    let mask = core::hint::black_box(63);
    let (odd, local) = core::hint::black_box((&odd, &local));
    let i = x as usize % 3;
    record!(
        out,
        core::ptr::from_ref(local).addr() & mask,
        core::ptr::from_ref(&ALIGNED).addr() & mask
    );
    record!(out, odd[i], local.0[i], ODD[i], ALIGNED.0[i]);
}

#[inline(never)]
fn pick<T>(first: bool, a: T, b: T) -> T {
    if first { a } else { b }
}

/// Moving a float is not arithmetic, so even a signalling NaN keeps its bits.
fn moved_nans([a, b]: [u32; 2], out: &mut impl Record) {
    let singles = [a, b, a | 0xff << 23, 0x7f80_0001].map(f32::from_bits);
    let double = f64::from_bits(0x7ff << 52 | u64::from(a) << 19 | 1);
    record!(
        out,
        singles[b as usize % 4].to_bits(),
        pick(b % 2 == 0, singles[2], singles[3]).to_bits()
    );
    record!(out, pick(b % 3 == 0, 1.0, double).to_bits());
}

fn volatile_and_unions([a, b]: [u32; 2], out: &mut impl Record) {
    union Parts {
        whole: u64,
        halves: [f32; 2],
        bytes: [i8; 8],
    }
    let mut parts = Parts { whole: u64::from(a) << 32 | u64::from(b) };
    // SAFETY: every field is plain data of the same size, and the pointers come from references.
    unsafe {
        (&raw mut parts.bytes[a as usize % 8]).write_volatile(-2);
        parts.halves[b as usize % 2] = a as f32;
        record!(
            out,
            (&raw const parts.whole).read_volatile(),
            parts.bytes,
            (&raw const ODD[b as usize % 3]).read_volatile()
        );
    }
}

mirrored! {
    declared_alignment: [u32; 1] = inputs::words();
    moved_nans: [u32; 2] = inputs::words();
    volatile_and_unions: [u32; 2] = inputs::words();
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![types_may_alias, narrow_and_unaligned_loads, narrow_stores_leave_their_neighbours];

    fn types_may_alias(queue: &Queue) -> Check {
        let (x, mut global, mut out) = (inputs::random(128), queue.zeros(128)?, queue.zeros(128)?);
        queue.launch(
            Launch::cover(128),
            pun_everywhere,
            (0, &queue.upload(&x)?, &mut global, &mut out),
        )?;
        let want = x.iter().map(|&x| {
            let (single, double) =
                (u64::from((x as f32).to_bits()), (f64::from(x) / 3.0).to_bits());
            [[
                u64::MAX << 32 | single,
                u64::from(x << 16 | 0xffff),
                (double >> 16) as i16 as u64,
                double & !0xff_0000 | 0x80_0000,
            ]; 3]
        });
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn narrow_and_unaligned_loads(queue: &Queue) -> Check {
        let mut rng = inputs::rng();
        let x = [(); 4].map(|()| Bytes([(); 64].map(|()| rng.u8(..))));
        let mut out = queue.zeros(256)?;
        queue.launch(Launch::cover(256), load_every_width, (&queue.upload(&x)?, &mut out))?;
        let want = (0..256).map(|i| {
            let mut local = x[i / 64];
            local.0[i % 64] ^= 0x80;
            [loads(&x[i / 64].0, i), loads(&local.0, i)]
        });
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn narrow_stores_leave_their_neighbours(queue: &Queue) -> Check {
        let (mut bytes, mut triples, mut shorts) =
            (queue.upload(&[9; 66])?, queue.zeros(65)?, queue.upload(&[9; 65])?);
        let args = (bytes.view_mut(1..65)?, triples.view_mut(1..)?, shorts.view_mut(1..)?);
        queue.launch(Launch::new(1, 64), narrow_stores, args)?;
        same(
            &queue.download(&bytes)?,
            [9].into_iter().chain((0..64).rev().map(|t| t * 4)).chain([9]),
        );
        same(&queue.download(&triples)?, [[0; 3]].into_iter().chain((0..64).map(|i| [i, !i, 7])));
        same(&queue.download(&shorts)?, [9].into_iter().chain((0..64).map(|i| -i)));
        Ok(())
    }
}
