//! Sorting, searching, counting and comparing integers.

use super::kernels::integers;
use crate::work::plain::prelude::*;

rows![bitonic, lower_bound, count_bytes, row_prefix, edit_distance];

fn bitonic(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([1 << 24], [2048]);
    let (keys, out) = (on.random(n, |rng| rng.u32(..))?, on.output::<u32>(n, EXACT)?);
    race!(on, Shape::cover([n / 2, 1], [512, 1]), integers::bitonic(keys, out), [])
}

fn lower_bound(on: &Trial) -> Result<Times> {
    let [count, n] = on.sizes([1_000_000, 1 << 23], [100, 700]);
    let keys = on.table(count, |i, rng| 16 * i as u32 + rng.u32(..16))?;
    let (queries, places) = (on.indices(n, 16 * count)?, on.output::<u32>(n, EXACT)?);
    race!(on, Shape::line(n), integers::lower_bound(keys, queries, places), [count, n])
}

fn count_bytes(on: &Trial) -> Result<Times> {
    let [n, grid] = on.sizes([1 << 28, 4096], [5000, 3]);
    let bytes = on.random(n, |rng| rng.u8(..))?;
    let counts = on.in_place(on.upload(&[0u32; 256])?, EXACT)?;
    race!(on, blocks(grid), integers::count_bytes(bytes, counts), [n])
}

fn row_prefix(on: &Trial) -> Result<Times> {
    let [rows, cols] = on.sizes([8192, 4096], [3, 600]);
    let (x, sums) = (on.indices(rows * cols, 256)?, on.output::<u32>(rows * cols, EXACT)?);
    race!(on, blocks(rows), integers::row_prefix(cols, x, sums), [])
}

fn edit_distance(on: &Trial) -> Result<Times> {
    let [n, len, letters] = on.sizes([1 << 17, 64, 48], [300, 11, 9]);
    let dna = |len| on.random(len, |rng| b"ACGT"[rng.usize(..4)]);
    let (pattern, texts, distances) = (dna(letters)?, dna(n * len)?, on.output::<u32>(n, EXACT)?);
    race!(on, Shape::line(n), integers::edit_distance(len, pattern, texts, distances), [letters, n])
}
