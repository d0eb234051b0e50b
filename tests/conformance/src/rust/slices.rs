//! Comparing, copying and sorting slices whose lengths are known only at run time.

use core::array;

use crate::mirror::Record;

fn comparison(x: [u32; 8], out: &mut impl Record) {
    // Mostly equal, and with bytes on both sides of 0x80.
    let a: [u8; 40] = array::from_fn(|i| (x[0] >> (i % 25)) as u8);
    let mut b = a;
    b[x[1] as usize % 40] ^= x[2] as u8;
    let (start, len) = (x[3] as usize % 8, x[4] as usize % 32);
    let (left, right) = (&a[start..][..len], &b[start..][..len + x[5] as usize % 4 / 3]);
    record!(
        out,
        left == right,
        left.cmp(right),
        left > right,
        a == b,
        a.cmp(&b),
        a[..16] == b[..16]
    );
    record!(out, b.starts_with(&a[..len]), b.ends_with(&a[len..]), left.contains(&(x[6] as u8)));

    let (words, signed) = (x.map(|word| word % 2), x.map(|word| (word % 3) as i16 - 1));
    let n = len % 5;
    record!(
        out,
        words[..n] == words[4..][..n],
        words[..n].cmp(&words[4..]),
        signed[..n].cmp(&signed[4..])
    );
}

/// Elements that are wider than a byte are copied and filled a word at a time.
fn copying_words(x: [u32; 8], out: &mut impl Record) {
    let [from, to, len] = [x[0] % 8, x[1] % 8, x[2] % 13].map(|n| n as usize);
    let shorts: [u16; 20] = array::from_fn(|i| (x[3] >> i) as u16);
    let triples: [[u32; 3]; 20] = array::from_fn(|i| [x[4] ^ i as u32, x[5], i as u32]);
    let (mut halves, mut rows, mut longs) = ([7u16; 20], [[9u32; 3]; 20], [u64::MAX; 20]);
    halves[to..][..len].copy_from_slice(&shorts[from..][..len]);
    rows[to..][..len].copy_from_slice(&triples[from..][..len]);
    longs[from..][..len].fill(0);
    halves[from..][..len / 2].fill(0xabab);
    record!(out, halves, rows[x[6] as usize % 20], rows[to], rows[to + len], longs);
}

fn copying(x: [u32; 8], out: &mut impl Record) {
    let [from, to, len, turn] = [x[0] % 16, x[1] % 16, x[2] % 25, x[3] % 41].map(|n| n as usize);
    let mut bytes: [u8; 40] = array::from_fn(|i| (i as u8).wrapping_mul(x[4] as u8 | 1));
    let mut other = [0xee; 40];
    other[to..][..len].copy_from_slice(&bytes[from..][..len]);
    // These overlap, in either direction.
    bytes.copy_within(from..from + len, to);
    record!(out, other, bytes);
    other[from..][..len].fill(x[5] as u8);
    other[..len].swap_with_slice(&mut bytes[to..][..len]);
    bytes.rotate_left(turn);
    other[from..].reverse();
    record!(out, other, bytes);

    let mut words: [u64; 40] = array::from_fn(|i| u64::from(x[i % 8]) << (i % 32));
    words.copy_within(to..to + len, from);
    words[turn..].fill(0);
    words[..to].fill(u64::from(x[6]) << 7);
    let mut copies = [words, [1; 40]];
    copies[x[7] as usize % 2] = copies[x[6] as usize % 2];
    copies[0][from..].rotate_right(len);
    record!(out, copies);
}

const NETWORK: [(usize, usize); 19] = [
    (0, 2),
    (1, 3),
    (4, 6),
    (5, 7),
    (0, 4),
    (1, 5),
    (2, 6),
    (3, 7),
    (0, 1),
    (2, 3),
    (4, 5),
    (6, 7),
    (2, 4),
    (3, 5),
    (1, 4),
    (3, 6),
    (1, 2),
    (3, 4),
    (5, 6),
];

fn network<T: Copy + PartialOrd>(mut values: [T; 8]) -> [T; 8] {
    for (i, j) in NETWORK {
        if values[j] < values[i] {
            values.swap(i, j);
        }
    }
    values
}

#[inline(never)]
fn insertion_sort<T: Copy + PartialOrd>(values: &mut [T]) {
    for i in 1..values.len() {
        let value = values[i];
        let place = values[..i].partition_point(|&other| other <= value);
        values.copy_within(place..i, place + 1);
        values[place] = value;
    }
}

fn sorting(x: [u32; 8], out: &mut impl Record) {
    let sorted = network(x);
    record!(
        out,
        sorted,
        sorted.is_sorted(),
        network(x.map(|v| v as i8)),
        network(x.map(|v| v as i32 as f32))
    );
    record!(out, sorted.binary_search(&x[0]).is_ok(), sorted.binary_search(&5).err());
    let mut pairs = x.map(|v| (v as u8 % 4, u64::from(v)));
    insertion_sort(&mut pairs[..x[0] as usize % 9]);
    record!(out, pairs);
    if let ([first, middle @ .., last], rest) = sorted.split_at(x[1] as usize % 9) {
        record!(out, last - first, middle, rest.split(|v| v % 3 == 0).count());
    }
}

mirrored! {
    comparison: [u32; 8] = inputs::words();
    copying: [u32; 8] = inputs::words();
    copying_words: [u32; 8] = inputs::words();
    sorting: [u32; 8] = inputs::words();
}
