//! Enums, `match`, `?`, loops and destructors.

use core::cell::Cell;
use core::num::NonZero;

use crate::mirror::Record;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Shape {
    Empty,
    Dot(u8),
    Circle { radius: f32 },
    Polygon([i16; 5], bool),
    Tagged(Option<NonZero<u64>>, char),
}

#[inline(never)]
fn shape(word: u32) -> Shape {
    match word % 5 {
        0 => Shape::Empty,
        1 => Shape::Dot((word >> 8) as u8),
        2 => Shape::Circle { radius: (word >> 20) as f32 / 8.0 },
        3 => Shape::Polygon([1, 4, 7, 12, 16].map(|shift| (word >> shift) as i16), word & 64 != 0),
        _ => Shape::Tagged(NonZero::new(u64::from(word & 0x300) << 30), char::from(word as u8)),
    }
}

#[inline(never)]
fn measure(shape: Shape) -> f64 {
    match shape {
        Shape::Empty | Shape::Dot(0) => -1.0,
        Shape::Dot(small @ 1..=127) => small.into(),
        Shape::Dot(_) => 1000.0,
        Shape::Circle { radius } if radius > 100.0 => (radius * radius).into(),
        Shape::Circle { radius } => radius.into(),
        Shape::Polygon([first, .., last], true) => f64::from(first) - f64::from(last),
        Shape::Polygon(sides, false) => sides.iter().map(|&side| f64::from(side)).sum(),
        Shape::Tagged(Some(tag), _) => tag.get() as f64,
        Shape::Tagged(None, letter) => u32::from(letter).into(),
    }
}

enum Fault {
    Missing,
    TooLarge(u32),
}

impl From<u32> for Fault {
    fn from(value: u32) -> Self {
        Self::TooLarge(value)
    }
}

fn quotient(x: &[u32], i: u32) -> Option<u32> {
    x.get(i as usize % 6)?.checked_div(*x.last()? % 4)?.checked_sub(2)
}

#[inline(never)]
fn narrow(x: &[u32], i: u32) -> Result<u16, Fault> {
    let value = quotient(x, i).ok_or(Fault::Missing)? >> (i % 24);
    Ok(u16::try_from(value).map_err(|_| value)?)
}

fn enums(x: [u32; 4], out: &mut impl Record) {
    let mut shapes = x.map(shape);
    shapes.swap(x[0] as usize % 4, 3);
    record!(out, shapes.map(measure), shapes[0] == shapes[1], shapes[2] < shapes[3]);
    if let Shape::Polygon(sides, closed) = &mut shapes[x[1] as usize % 4] {
        sides.reverse();
        *closed ^= true;
    }
    record!(
        out,
        shapes.map(measure),
        quotient(&x, x[0]),
        quotient(&x, x[1]).xor(quotient(&x, x[2]))
    );
    let outcome = match narrow(&x, x[0]) {
        Ok(value) => (0, value.into()),
        Err(Fault::Missing) => (1, 0),
        Err(Fault::TooLarge(value)) => (2u8, value),
    };
    record!(out, outcome);
}

/// A small interpreter, whose `match` is dense enough for a jump table.
fn jump_tables(program: [u32; 16], out: &mut impl Record) {
    let (mut a, mut b, mut at) = (program[0], program[1], 0);
    for _ in 0..40 {
        let word = program[at % 16];
        at += 1;
        match word % 16 {
            0 => a = a.wrapping_add(b),
            1 => a = a.wrapping_mul(word | 1),
            2 => (a, b) = (b, a),
            3 => b ^= a >> 3,
            4 => a = a.rotate_left(b),
            5 if a % 2 == 0 => at += word as usize >> 28,
            6 => b = b.checked_div(a % 100).unwrap_or(7),
            7 => a = a.reverse_bits(),
            8 | 9 => b = b.wrapping_sub(word),
            10 if b % 8 == 0 => break,
            11 => continue,
            13 => record!(out, a),
            14 => a = (a as f32 * 0.75) as u32,
            _ => a = !a,
        }
        b = b.wrapping_add(1);
    }
    // These become a table of values, a bit test and a search.
    let days = match a % 14 {
        2 => 28u8,
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    let sparse = match i64::from(b as i8) << 33 {
        0 => 1u8,
        0x2_0000_0000 => 2,
        -0x6_0000_0000 => 3,
        i64::MIN..0 => 4,
        _ => 5,
    };
    record!(out, a, b, at, days, sparse, matches!(a % 64, 1 | 2 | 3 | 5 | 8 | 13 | 21 | 34 | 55));
}

fn labelled_loops([a, b, c]: [u32; 3], out: &mut impl Record) {
    let mut trace = 0u32;
    let found = 'search: {
        'rows: for row in 0..a % 9 {
            let mut column = b % 5;
            'columns: loop {
                column += 1;
                for depth in 0..4 {
                    trace = trace.wrapping_mul(33) ^ (row << 8 | column << 4 | depth);
                    match (trace ^ c) % 23 {
                        0 => break 'search Some((row, column)),
                        1 => break 'rows,
                        2 | 3 => continue 'rows,
                        4 => break 'columns,
                        5..=8 if column < 12 => continue 'columns,
                        _ => {}
                    }
                }
                if column >= 8 {
                    break;
                }
            }
            trace = !trace;
        }
        None
    };
    record!(out, found, trace);

    // Once the states are threaded into jumps, this loop has more than one way in.
    let (mut state, mut value, mut steps) = (a % 3, u64::from(b % 1000 + 1), 0u32);
    while state != 3 {
        steps += 1;
        (state, value) = match state {
            0 if value == 1 => (3, value),
            0 => (1 + value as u32 % 2, value),
            1 => (0, value.div_ceil(2)),
            _ => (1, 3 * value + 1),
        };
    }
    record!(out, steps);
}

struct Guard<'a>(&'a Cell<u64>, u64);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() * 10 + self.1);
    }
}

#[inline(never)]
fn guarded(log: &Cell<u64>, x: u32) -> Option<Guard<'_>> {
    let (_first, second) = (Guard(log, 1), Guard(log, 2));
    let mut third = (x & 1 != 0).then(|| Guard(log, 3));
    (x >> 1 & 3).checked_sub(1)?;
    if x & 8 != 0 {
        third = Some(second);
    }
    let _all = [Guard(log, 4), Guard(log, 5)];
    third
}

fn destructors([x]: [u32; 1], out: &mut impl Record) {
    let log = Cell::new(0);
    let kept = guarded(&log, x);
    record!(out, log.get(), kept.map(|guard| guard.1), log.get());
}

/// Ranges that start or end at a type's limits, or where its signed and unsigned orders differ.
fn inclusive_ranges([x, y]: [u32; 2], out: &mut impl Record) {
    macro_rules! walk {
        ($($type:ty),*) => {$(
            let base = [<$type>::MIN, 0, <$type>::MAX / 2 - 5, <$type>::MAX - 7][x as usize >> 8 & 3];
            let (start, end) = (base + (x & 7) as $type, base + (y & 7) as $type);
            let mut sums = [0u64; 4];
            let mut mix = |i: usize, k: $type| sums[i] = sums[i].wrapping_mul(31) ^ k as u64;
            for k in start..=end {
                mix(0, k);
            }
            for k in (start..=end).rev() {
                mix(1, k);
            }
            for k in <$type>::MAX - (x & 7) as $type..=<$type>::MAX - 2 {
                mix(2, k);
            }
            for k in (<$type>::MIN + 2..=<$type>::MIN + (y & 7) as $type).rev() {
                mix(3, k);
            }
            record!(out, sums[0], sums[1], sums[2], sums[3]);
        )*};
    }
    walk!(i8, u8, i32, usize);
}

mirrored! {
    inclusive_ranges: [u32; 2] = inputs::words();
    enums: [u32; 4] = inputs::words();
    jump_tables: [u32; 16] = inputs::words();
    labelled_loops: [u32; 3] = inputs::words();
    destructors: [u32; 1] = inputs::words();
}
