//! Iterators and closures.

use core::{array, iter};

use crate::mirror::Record;

fn hash(values: impl IntoIterator<Item = u32>) -> u32 {
    values.into_iter().fold(17, |hash, value| hash.rotate_left(5).wrapping_mul(31) ^ value)
}

fn adapters(x: [u32; 12], out: &mut impl Record) {
    let (n, step) = (x[0] as usize % 13, x[1] as usize % 4 + 1);
    let some = || x[..n].iter().copied();
    record!(out, hash(some().rev()), hash(some().step_by(step)), hash(some().skip(step).take(5)));
    record!(
        out,
        hash(some().filter(|v| v % 3 == 0).map(|v| v / 3)),
        hash(some().filter_map(|v| v.checked_mul(2)))
    );
    record!(out, hash(some().chain(x[n..].iter().map(|v| !v))), hash(some().cycle().take(20)));
    record!(out, hash(some().zip(x.iter().rev()).enumerate().map(|(i, (a, b))| a ^ b >> i)));
    record!(
        out,
        hash(some().flat_map(|v| 0..v % 4)),
        hash(some().flat_map(u32::to_le_bytes).map(u32::from))
    );
    record!(out, hash(some().take_while(|v| v % 8 != 0)), hash(some().skip_while(|v| v % 2 == 0)));
    record!(
        out,
        hash(x.windows(step).map(|w| w[0] ^ w[step - 1])),
        hash(x.chunks(step + 1).map(|c| c.len() as u32))
    );
    record!(out, hash(iter::successors(Some(x[2]), |&v| (v > 0).then_some(v / 7))));
    let running = some().scan(0u32, |sum, v| {
        *sum = sum.checked_add(v / 4)?;
        Some(*sum)
    });
    record!(out, hash(running), hash((x[3] % 5..=x[4] % 20).rev().step_by(step)));

    let (mut runs, mut rest) = (0u32, some().map(|v| v % 2).peekable());
    while let Some(first) = rest.next() {
        while rest.next_if_eq(&first).is_some() {}
        runs += 1;
    }
    record!(out, runs);
}

fn consumers(x: [u32; 12], out: &mut impl Record) {
    let some = || x[..x[0] as usize % 13].iter().copied();
    record!(out, some().map(u64::from).sum::<u64>(), some().map(|v| v as f32).sum::<f32>());
    record!(
        out,
        some().map(|v| f64::from(v % 9 + 1)).product::<f64>(),
        some().reduce(u32::wrapping_sub)
    );
    record!(
        out,
        some().min(),
        some().max(),
        some().max_by_key(|v| v % 5),
        some().min_by(|a, b| (a % 7).cmp(&(b % 7)))
    );
    record!(
        out,
        some().position(|v| v % 4 == 1),
        some().rposition(|v| v % 4 == 1),
        some().find(|v| v % 5 == 0)
    );
    record!(
        out,
        some().any(|v| v > 1 << 31),
        some().all(|v| v != 3),
        some().filter(|v| v % 2 == 0).count()
    );
    record!(
        out,
        some().nth(x[1] as usize % 12),
        some().next_back(),
        some().try_fold(0u32, u32::checked_add)
    );
    record!(
        out,
        some().map(|v| (v % 9 != 0).then_some(v % 100)).sum::<Option<u32>>(),
        some().is_sorted()
    );
    record!(out, some().cmp(some().rev()), some().map(|v| v % 2).eq(some().map(|v| v % 4)));
    record!(out, array::from_fn::<_, 5, _>(|i| x[i] ^ x[11 - i]), x.map(|v| v as u8));
}

fn compose<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C {
    move |x| g(f(x))
}

#[inline(never)]
fn repeat(times: u32, mut action: impl FnMut(u32)) {
    (0..times).for_each(&mut action);
}

#[inline(never)]
fn once<T>(make: impl FnOnce() -> T) -> T {
    make()
}

fn closures(x: [u32; 4], out: &mut impl Record) {
    let scale = |by: u32| move |value: u32| u64::from(value) * u64::from(by);
    record!(out, compose(scale(x[0]), |wide| (wide >> 20) as f32)(x[1]));

    let (mut total, mut seen) = (0u64, [0u8; 4]);
    repeat(x[2] % 20, |i| {
        total += u64::from(x[i as usize % 4]);
        repeat(i % 3, |j| seen[(i + j) as usize % 4] += 1);
    });
    record!(out, total, seen, once(move || (seen[x[3] as usize % 4], total as f64 / 3.0)));

    let mut state = (x[0], x[1]);
    let fibonacci = iter::from_fn(|| {
        state = (state.1, state.0.checked_add(state.1)?);
        Some(state.0)
    });
    record!(out, hash(fibonacci.take(50)), state);
}

mirrored! {
    adapters: [u32; 12] = inputs::words();
    consumers: [u32; 12] = inputs::words();
    closures: [u32; 4] = inputs::words();
}
