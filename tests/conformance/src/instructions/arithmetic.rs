//! Integer idioms that LLVM turns into single instructions with rules of their own.

use crate::mirror::Record;

/// PTX clamps a shift's amount where OpenCL C masks it, and LLVM drops the guards that
/// this makes needless.
fn shifts_and_bit_fields([a, b, n]: [u128; 3], out: &mut impl Record) {
    let (long, other, n) = (a as u64, b as u64, n as u32);
    let (word, short, high) = (long as u32, long as u16, other as u32);
    record!(
        out,
        if n < 32 { word << n } else { 0 },
        if n > 31 { 0 } else { word >> n },
        word as i32 >> n.min(31)
    );
    record!(
        out,
        if n < 64 { long << n } else { 0 },
        if n > 63 { 0 } else { long >> n },
        long as i64 >> n.min(63)
    );
    record!(
        out,
        if n < 16 { short << n } else { 0 },
        if n > 15 { 0 } else { short >> n },
        short as i16 >> n.min(15)
    );
    // A rotation by whole bytes has an instruction of its own.
    record!(out, word.rotate_right(n << 3), word.rotate_left(n << 3));
    // The amount is wider than the 32 bits that PTX takes.
    record!(
        out,
        if other < 64 { long << other } else { 0 },
        if other < 32 { word >> other } else { 0 }
    );

    let pair = u64::from(high) << 32 | u64::from(word);
    record!(
        out,
        (pair << (n % 32) >> 32) as u32,
        (pair >> (n % 32)) as u32,
        (pair >> n.min(32)) as u32
    );
    record!(
        out,
        high << 7 | word >> 25,
        other << 13 | long >> 51,
        word << (n % 32) | high >> 1 >> (!n % 32)
    );
    record!(out, ((u128::from(other) << 64 | u128::from(long)) >> (n % 64)) as u64);

    record!(
        out,
        word >> 5 & 0x7ff,
        (word << 9) as i32 >> 20,
        long >> 29 & 0xf_ffff,
        (long << 3) as i64 >> 40
    );
    record!(
        out,
        word >> (n % 32) & 0xff,
        word & 1u32.unbounded_shl(n).wrapping_sub(1),
        word & !0xff00 | high << 8 & 0xff00
    );
    let ([w, x, y, z], [p, q, ..]) = (word.to_le_bytes(), high.to_le_bytes());
    record!(
        out,
        u32::from_le_bytes([z, p, w, q]),
        x as i8 as i32,
        y as i8 as i64,
        word & high | !word & n
    );
}

/// C leaves signed overflow undefined, and widens a `ushort` to a signed `int`.
fn overflow_and_carries([a, b, c]: [u128; 3], out: &mut impl Record) {
    let (x, y, long, other) = (a as i32, b as i32, a as i64, b as i64);
    record!(
        out,
        x.wrapping_add(1) > x,
        x.wrapping_neg() < 0,
        x.wrapping_abs() < 0,
        x.wrapping_mul(2) / 2
    );
    record!(
        out,
        long.wrapping_add(1) > long,
        long.wrapping_abs() < 0,
        i64::from(x.wrapping_add(y)),
        x.wrapping_sub(y) < 0
    );
    record!(out, (0..4).map(|step| x.wrapping_add(step)).filter(|&next| next >= x).count());
    record!(
        out,
        (a as u16).wrapping_mul(b as u16),
        u32::from(a as u16) * u32::from(b as u16) > 1 << 31
    );

    record!(
        out,
        i32::from(a as i16) * i32::from(b as i16),
        i64::from(x) * i64::from(y),
        u64::from(x as u32) * u64::from(y as u32)
    );
    record!(
        out,
        (i64::from(x) * i64::from(y)).wrapping_add(long),
        x.wrapping_mul(y).wrapping_add(c as i32)
    );
    record!(out, (i64::from(x) * i64::from(y)) >> 32, (i128::from(long) * i128::from(other)) >> 64);
    record!(
        out,
        (u128::from(long as u64) * u128::from(other as u64)) >> 64,
        i64::from(x) * -3,
        i64::from(x) << 4
    );
    record!(
        out,
        x.checked_div(y),
        x.checked_rem(y),
        long.checked_div(other),
        long.checked_rem(other)
    );

    // Carries that run through every word of a 256-bit sum and difference.
    let (low, carry) = a.overflowing_add(b);
    let (less, borrow) = a.overflowing_sub(b);
    record!(
        out,
        low,
        (!a).carrying_add(a, carry),
        less,
        c.borrowing_sub(c, borrow),
        a.wrapping_mul(b).wrapping_add(c)
    );
}

/// LLVM packs small arrays into one register, and has instructions for their lanes.
fn packed_lanes([a, b, _]: [u32; 3], out: &mut impl Record) {
    let (x, y) = (a.to_le_bytes(), b.to_le_bytes());
    let bytes = |op: fn(u8, u8) -> u8| u32::from_le_bytes(core::array::from_fn(|i| op(x[i], y[i])));
    record!(
        out,
        bytes(u8::wrapping_add),
        bytes(u8::saturating_sub),
        bytes(u8::min),
        bytes(u8::abs_diff)
    );
    record!(
        out,
        bytes(|x, y| (x as i8).max(y as i8) as u8),
        bytes(|x, y| u8::from(x < y).wrapping_neg())
    );
    record!(out, x.iter().zip(y).map(|(&x, y)| i32::from(x as i8) * i32::from(y)).sum::<i32>());

    let (x, y) = ([a as i16, (a >> 16) as i16], [b as i16, (b >> 16) as i16]);
    let halves = |op: fn(i16, i16) -> i16| {
        u32::from(op(x[0], y[0]) as u16) | u32::from(op(x[1], y[1]) as u16) << 16
    };
    record!(
        out,
        halves(i16::wrapping_add),
        halves(i16::wrapping_mul),
        halves(i16::max),
        halves(i16::saturating_add)
    );
}

#[cfg(not(target_arch = "nvptx64"))]
fn all_widths() -> std::vec::Vec<[u128; 3]> {
    [16, 32, 64, 128].map(crate::harness::inputs::integers).concat()
}

mirrored! {
    shifts_and_bit_fields: [u128; 3] = all_widths();
    overflow_and_carries: [u128; 3] = all_widths();
    packed_lanes: [u32; 3] = inputs::words();
}
