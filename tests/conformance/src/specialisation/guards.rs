//! A specialisation without some bounds checks, or with 32-bit arithmetic, serves only the launches
//! in which its guards hold. Each case first meets a guard, and then just misses it.

use dx_std::prelude::*;

#[dx_global]
fn stencil(len: usize, x: &[u32], out: Split<u32>) {
    for (i, out) in out {
        *out = if i >= 1 && i + 1 < len { x[i - 1] ^ x[i] >> 1 ^ x[i + 1] >> 2 } else { 0 };
    }
}

#[dx_global]
fn copy_rows([width, height, pitch]: [usize; 3], from: &[u32], to: &[DxCell<u32>]) {
    let (x, y) = (dx_global_idx_x!(), dx_global_idx_y!());
    if x < width && y < height {
        to[y * width + x].set(from[y * pitch + x]);
    }
}

/// One index wraps in 64 bits. The other wraps in 32, and has a sign.
fn wrapping(i: usize, [scale, shift]: [usize; 2], [times, plus]: [i32; 2]) -> [usize; 2] {
    let narrow = (i as i32).wrapping_mul(times).wrapping_add(plus);
    [i.wrapping_mul(scale).wrapping_add(shift), narrow as usize]
}

#[dx_global]
fn gather(wide: [usize; 2], narrow: [i32; 2], x: &[u32], out: Split<u32>) {
    for (i, out) in out {
        let [a, b] = wrapping(i, wide, narrow);
        *out = x[a] ^ x[b] >> 1;
    }
}

/// Each operation that has a cheaper form for small operands.
fn mix(a: u64, b: u64) -> [u64; 6] {
    let order = u64::from(a < b) + 2 * u64::from((a as i64) < b as i64) + 4 * u64::from(a == b);
    [a.wrapping_mul(b), a.wrapping_mul(a).wrapping_add(b), a << 30, a / (b | 1), a % (b | 1), order]
}

#[dx_global]
fn mix_near([a, b]: [u64; 2], out: Split<[u64; 6]>) {
    for (i, out) in out {
        *out = mix(a.wrapping_add(i as u64), b);
    }
}

#[dx_global]
fn eight_reads(shifts: [usize; 8], x: &[u32], out: Split<u32>) {
    for (i, out) in out {
        let mut sum = 0;
        dx_unroll!(for k in 0..8 {
            sum ^= x[i.wrapping_add(shifts[k])] >> k;
        });
        *out = sum;
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;
    use crate::specialisation::outcome::expect;

    cases![
        stencil_one_short,
        rows_one_short,
        indices_that_wrap,
        operands_around_32_bits,
        more_guard_sets_than_programs,
        large_launch_one_short,
    ];

    /// The input is a view, so a read past its end would find a value and go unnoticed.
    fn stencil_of(queue: &Queue, len: usize, given: usize) -> Check {
        let all = inputs::random(len + 8);
        let (buffer, x) = (queue.upload(&all)?, &all[3..3 + given]);
        let mut out = queue.upload(&vec![UNTOUCHED; len])?;
        queue.launch(Launch::cover(len), stencil, (len, buffer.view(3..3 + given)?, &mut out))?;
        let want = |i: usize| match (1..len - 1).contains(&i) {
            true => Some(x.get(i + 1)? >> 2 ^ x[i] >> 1 ^ x[i - 1]),
            false => Some(0),
        };
        expect(queue, &out, UNTOUCHED, (0..len).map(want))
    }

    fn stencil_one_short(queue: &Queue) -> Check {
        let lens = [[300, 300], [300, 299], [256, 256], [256, 255], [300, 0], [300, 300]];
        lens.into_iter().try_for_each(|[len, given]| stencil_of(queue, len, given))
    }

    /// A launch of this size has its guards evaluated in any program, and not only in the suite.
    fn large_launch_one_short(queue: &Queue) -> Check {
        stencil_of(queue, 1 << 16, 1 << 16)?;
        stencil_of(queue, 1 << 16, (1 << 16) - 1)
    }

    fn rows_one_short(queue: &Queue) -> Check {
        let [width, height, pitch] = [37, 11, 40];
        let all = inputs::random(height * pitch);
        let buffer = queue.upload(&all)?;
        // The columns and rows that are launched, and the last element that they read and write.
        for (xs, ys) in [(0..width, 0..height), (0..32, 0..8), (1..33, 2..10)] {
            let last = |pitch| (ys.end - 1) * pitch + xs.end - 1;
            for [read, written] in [[1, 1], [0, 1], [1, 0]] {
                let (read, written) = (last(pitch) + read, last(width) + written);
                let mut out = queue.upload(&vec![UNTOUCHED; width * height])?;
                let launch = Launch::cover((xs.len(), ys.len())).offset(xs.start, ys.start, 0);
                let (from, to) = (buffer.view(..read)?, out.view_mut(..written)?);
                queue.launch(launch, copy_rows, ([width, height, pitch], from, to))?;
                let want = |i: usize| match (i % width, i / width) {
                    (x, y) if !xs.contains(&x) || !ys.contains(&y) => Some(UNTOUCHED),
                    (x, y) => all[..read].get(y * pitch + x).copied().filter(|_| i < written),
                };
                expect(queue, &out, UNTOUCHED, (0..width * height).map(want))?;
            }
        }
        Ok(())
    }

    fn indices_that_wrap(queue: &Queue) -> Check {
        let all = inputs::random(200);
        let (buffer, x) = (queue.upload(&all)?, &all[50..150]);
        let minus = usize::wrapping_neg;
        let wide = [[1, 0], [1, 1], [1, minus(1)], [minus(1), 99], [minus(1), 98], [1, 1 << 32]];
        let wide = wide.into_iter().chain([[1 << 32 | 1, 0], [1 << 63 | 1, 0], [0, 1 << 63]]);
        let narrow = [[1, 1], [1, -1], [-1, 99], [-1, 98], [i32::MIN + 1, 0], [1, i32::MAX]];
        for (wide, narrow) in wide.map(|wide| (wide, [1, 0])).chain(narrow.map(|n| ([1, 0], n))) {
            let mut out = queue.upload(&[UNTOUCHED; 100])?;
            let arguments = (wide, narrow, buffer.view(50..150)?, &mut out);
            queue.launch(Launch::cover(100), gather, arguments)?;
            let want = |[a, b]: [usize; 2]| Some(x.get(a)? ^ x.get(b)? >> 1);
            expect(queue, &out, UNTOUCHED, (0..100).map(|i| want(wrapping(i, wide, narrow))))?;
        }
        Ok(())
    }

    fn operands_around_32_bits(queue: &Queue) -> Check {
        // The four values from each `a` end just inside a limit, or cross it.
        let limits = [0, 1 << 31, 1 << 32, 1 << 63, -1 << 31].map(|limit: i64| limit as u64);
        let near = |steps: [u64; 3]| limits.into_iter().flat_map(move |n| steps.map(|s| n ^ s));
        let starts = limits.into_iter().flat_map(|n| [0, 1, 3, 4].map(|s| n.wrapping_sub(s)));
        let mut out = queue.zeros(4)?;
        for a in starts {
            for b in near([0, 7, u64::MAX]) {
                queue.launch(Launch::cover(4), mix_near, ([a, b], &mut out))?;
                same(&queue.download(&out)?, (0..4).map(|i| mix(a.wrapping_add(i), b)));
            }
        }
        Ok(())
    }

    /// Each read in turn is the one too far, so a device runs out of programs for this kernel.
    fn more_guard_sets_than_programs(queue: &Queue) -> Check {
        let all = inputs::random(80);
        let (buffer, x) = (queue.upload(&all)?, &all[..71]);
        for far in [0, 1, 2, 4, 8, 16, 32, 64, 128, 3, 129, 255, 0u8] {
            let shifts = std::array::from_fn(|k| if far >> k & 1 == 1 { 8 } else { k });
            let mut out = queue.upload(&[UNTOUCHED; 64])?;
            queue.launch(Launch::cover(64), eight_reads, (shifts, buffer.view(..71)?, &mut out))?;
            let want = |i| (0..8).try_fold(0, |sum, k| Some(sum ^ *x.get(i + shifts[k])? >> k));
            expect(queue, &out, UNTOUCHED, (0..64).map(want))?;
        }
        Ok(())
    }
}
