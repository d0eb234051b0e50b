//! arrayvec, itoa and ryu: uninitialised memory, raw pointers and large tables.

use arrayvec::{ArrayString, ArrayVec};

use crate::mirror::Record;

fn array_vectors(x: [u32; 12], out: &mut impl Record) {
    let mut list: ArrayVec<(u8, u32), 8> =
        x.iter().filter(|&&v| v % 2 == 0).take(5).map(|&v| (0, v)).collect();
    for (step, &word) in (1..).zip(&x) {
        let place = word as usize / 8 % (list.len() + 1);
        match word % 8 {
            0..=2 => record!(out, list.try_push((step, word)).is_ok()),
            3 | 4 => record!(out, list.try_insert(place, (step, word)).is_ok()),
            5 => record!(out, list.pop_at(place)),
            6 => list.retain(|item| item.1 % 3 != 0),
            _ => record!(out, list.drain(place / 2..place).next_back()),
        }
    }
    record!(out, list.len(), list.as_slice());

    let mut text = ArrayString::<16>::new();
    let letters = x.iter().filter_map(|&word| char::from_u32(word >> (12 + word % 16)));
    record!(
        out,
        letters.take_while(|&letter| text.try_push(letter).is_ok()).count(),
        text.as_bytes()
    );
}

fn integers_to_text([a, b, _]: [u128; 3], out: &mut impl Record) {
    let mut buffer = itoa::Buffer::new();
    record!(out, buffer.format(a).as_bytes(), buffer.format(b as i128).as_bytes());
    record!(
        out,
        buffer.format(a as i64).as_bytes(),
        buffer.format(b as u32).as_bytes(),
        buffer.format(a as i8).as_bytes()
    );
}

fn floats_to_text([x, y, _]: [f64; 3], out: &mut impl Record) {
    let mut buffer = ryu::Buffer::new();
    record!(out, buffer.format(x).as_bytes(), buffer.format(y as f32).as_bytes());
}

mirrored! {
    array_vectors: [u32; 12] = inputs::words();
    integers_to_text: [u128; 3] = inputs::integers(128);
    floats_to_text: [f64; 3] = inputs::doubles();
}
