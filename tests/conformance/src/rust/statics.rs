//! Statics and constants, with pointers in them.

use crate::mirror::Record;

static BYTES: [i8; 5] = [-128, -1, 0, 1, 127];
static DOUBLES: [f64; 4] = [-0.0, 5e-324, f64::INFINITY, 0.1];
static WIDE: [u128; 2] = [u128::MAX / 7, 1 << 100];
static ZEROS: [u32; 100] = [0; 100];
static PADDED: [(u8, u64, Option<u16>); 2] = [(1, 1 << 40, None), (2, 3, Some(4))];

/// More than the 64 KiB that OpenCL promises for constants.
static LARGE: [u32; 20_000] = {
    let (mut table, mut i) = ([0; 20_000], 0);
    while i < table.len() {
        table[i] = (i as u32).wrapping_mul(0x85eb_ca6b);
        i += 1;
    }
    table
};

fn plain_data([x]: [u32; 1], out: &mut impl Record) {
    const PRIMES: [u16; 6] = [2, 3, 5, 251, 257, 65_521];
    let i = x as usize;
    let (byte, long, short) = PADDED[i % 2];
    record!(out, BYTES[i % 5], DOUBLES[i % 4], WIDE[i % 2], ZEROS[i % 100], byte, long, short);
    record!(out, LARGE[i % LARGE.len()], PRIMES[i % 6], b"a\0\"\\\xff"[i % 5]);
}

static NAMES: [&str; 4] = ["zero", "", "zwölf", "三"];
static RAGGED: [&[i8]; 3] = [&BYTES, BYTES.split_at(3).1, &[9, -9]];
static INDIRECT: [Option<&&[i8]>; 3] = [Some(&RAGGED[1]), None, Some(&RAGGED[2])];

struct Node {
    value: u8,
    next: Option<&'static Node>,
}

static TAIL: Node = Node { value: 3, next: None };
static LIST: [Node; 2] = [
    Node { value: 1, next: Some(&Node { value: 2, next: Some(&TAIL) }) },
    Node { value: 4, next: Some(&TAIL) },
];

struct Command {
    name: &'static str,
    run: fn(u16, u16) -> u16,
}

static COMMANDS: [Command; 3] = [
    Command { name: "add", run: u16::wrapping_add },
    Command { name: "largest", run: |a, b| a.max(b) },
    Command { name: "mask", run: |a, b| a & !b },
];

fn pointers([a, b]: [u32; 2], out: &mut impl Record) {
    let (i, j) = (a as usize, b as usize);
    record!(out, NAMES[i % 4].len(), NAMES[i % 4].as_bytes(), NAMES[i % 4] == NAMES[j % 4]);
    record!(out, RAGGED[i % 3], INDIRECT[j % 3].map(|row| row[i % 2]));
    record!(out, core::ptr::eq(&RAGGED[i % 3][0], &BYTES[j % 5]));

    let nodes = core::iter::successors(Some(&LIST[i % 2]), |node| node.next);
    record!(out, nodes.fold(0u32, |digits, node| digits * 10 + u32::from(node.value)));
    let command = &COMMANDS[j % 3];
    record!(out, command.name.as_bytes(), (command.run)(a as u16, b as u16));
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Packed {
    tag: u8,
    name: &'static [u8; 2],
    tail: &'static [i8],
    run: fn(u16, u16) -> u16,
}

static PACKED: [Packed; 2] = [
    Packed { tag: 1, name: b"ab", tail: BYTES.split_at(3).1, run: u16::wrapping_sub },
    Packed { tag: 2, name: b"cd", tail: &BYTES, run: u16::wrapping_mul },
];

fn unaligned_pointers([a, b]: [u32; 2], out: &mut impl Record) {
    let Packed { tag, name, tail, run } = PACKED[a as usize % 2];
    record!(out, name[1] + tag, tail, run(a as u16, b as u16));
}

mirrored! {
    unaligned_pointers: [u32; 2] = inputs::words();
    plain_data: [u32; 1] = inputs::words();
    pointers: [u32; 2] = inputs::words();
}
