//! Indices from quotients, joins and narrow signed arithmetic, and runs of shared arrays.

use dx_std::prelude::*;
use glam::Vec3;

const BLOCK: usize = 64;

/// The transposed position of pixel `i`, and its left neighbour in a row that wraps round.
#[inline(always)]
fn neighbours(i: usize, [width, height]: [usize; 2]) -> [usize; 2] {
    let (y, x) = (i / width, i % width);
    [x * height + y, if x == 0 { i + width - 1 } else { i - 1 }]
}

/// Narrow signed arithmetic on parts of `word`. The last result is an index from 0 to 14.
#[inline(always)]
fn narrow(word: u32) -> [i32; 6] {
    let (a, b) = (word as i8, (word >> 8) as i8 | 1);
    let (c, d) = ((word >> 16) as i16, i16::from(b));
    [
        i32::from(a.wrapping_div(b)) << 8 ^ i32::from(a.wrapping_rem(b)),
        i32::from(c.wrapping_div(d)) << 8 ^ i32::from(c.wrapping_rem(d)),
        i32::from(a / 7) << 16 ^ i32::from(c / -10),
        i32::from(a.min(b)) << 16 ^ i32::from(c.max(d)),
        i32::from(a.clamp(-100, 50)) << 16 ^ i32::from(c.clamp(-300, 20_000)),
        i32::from(a % 8) + 7,
    ]
}

#[dx_global(block = 64)]
fn shuffle_pixels(shape: [usize; 2], image: &[u32], palette: &[u32], out: Split<[i32; 6]>) {
    for (i, out) in out {
        let [transposed, left] = neighbours(i, shape);
        *out = narrow(image[transposed]);
        out[0] ^= image[left] as i32;
        out[5] = palette[out[5] as usize] as i32;
    }
}

/// The elements of the three shared arrays that come from `word`.
#[inline(always)]
fn elements(word: u32) -> (f32, u8, Vec3) {
    let [a, b, c, d] = word.to_le_bytes();
    (word as f32, a, Vec3::new(b.into(), c.into(), d.into()))
}

/// Sums `len` elements of each array from `starts`, to which a thread adds its index under `mask`.
#[dx_global(block = 64)]
fn sum_runs(starts: [usize; 3], mask: usize, len: usize, x: &[u32], out: Split<[f32; 4]>) {
    let (floats, bytes) = (dx_shared!([f32; 64]), dx_shared!([u8; 64]));
    let (points, t) = (dx_shared!([Vec3; 64]), dx_thread_idx_x!());
    let (float, byte, point) = elements(x[t]);
    floats[t].set(float);
    bytes[t].set(byte);
    points[t].set(point);
    dx_syncthreads!();
    let [in_floats, in_bytes, in_points] = starts.map(|start| start + (t & mask));
    for (_, out) in out {
        let mut sums = [0.0; 4];
        #[allow(clippy::needless_range_loop, reason = "the index is under test")]
        for k in 0..len.min(64) {
            sums[0] = sums[0] * 0.5 + floats[k].get() * points[k].get().y + bytes[k].get() as f32;
        }
        out[0] = sums[0];
        for k in 0..len {
            sums[1] = sums[1] * 0.5 + floats[in_floats + k].get();
        }
        out[1] = sums[1];
        for k in 0..len {
            sums[2] = sums[2] * 0.5 + f32::from(bytes[in_bytes + k].get());
        }
        out[2] = sums[2];
        for k in 0..len {
            let point = points[in_points + k].get();
            sums[3] = sums[3] * 0.5 + (point.x - point.y * point.z);
        }
        out[3] = sums[3];
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;
    use crate::specialisation::outcome::{expect_misses, read};

    cases![quotients_joins_and_narrow_values, runs_of_shared_arrays];

    /// The image lacks `missing` pixels, and the palette has `colours`.
    fn shuffle_with(queue: &Queue, shape: [usize; 2], missing: usize, colours: usize) -> Check {
        let len = shape[0] * shape[1];
        let mut all = inputs::random(len + 15);
        // The least `i8` and `i16`, with a divisor of -1.
        all[0] = 0x8000_ff80;
        let (buffer, image, palette) =
            (queue.upload(&all)?, &all[..len - missing], &all[..colours]);
        let mut want = vec![[-1; 6]; len];
        let mut out = queue.upload(&want)?;
        let arguments = (shape, buffer.view(..image.len())?, buffer.view(..colours)?, &mut out);
        queue.launch(Launch::new(len.div_ceil(BLOCK), BLOCK), shuffle_pixels, arguments)?;
        let thread = |(i, out): (usize, &mut [i32; 6])| {
            let [transposed, left] = neighbours(i, shape);
            *out = narrow(read(image, transposed, "image[transposed]")?);
            out[0] ^= read(image, left, "image[left]")? as i32;
            out[5] = read(palette, out[5] as usize, "palette[out[5]")? as i32;
            Ok(())
        };
        expect_misses(
            queue,
            source!("indices.rs"),
            BLOCK,
            want.iter_mut().enumerate().map(thread),
        )?;
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn quotients_joins_and_narrow_values(queue: &Queue) -> Check {
        // The last is specialised in any program, and not only in the suite.
        for shape in [[1, 1], [1, 70], [70, 1], [16, 8], [13, 11], [257, 128]] {
            for [missing, colours] in [[0, 15], [1, 15], [0, 14]] {
                shuffle_with(queue, shape, missing, colours)?;
            }
        }
        Ok(())
    }

    fn runs_with(
        queue: &Queue,
        blocks: usize,
        starts: [usize; 3],
        [mask, len]: [usize; 2],
    ) -> Check {
        let x = inputs::random(BLOCK);
        let all = Vec::from_iter(x.iter().copied().map(elements));
        let mut want = vec![[-1.0; 4]; blocks * BLOCK];
        let mut out = queue.upload(&want)?;
        let arguments = (starts, mask, len, &queue.upload(&x)?, &mut out);
        queue.launch(Launch::new(blocks, BLOCK), sum_runs, arguments)?;
        let thread = |(i, out): (usize, &mut [f32; 4])| {
            out[0] = all.iter().take(len).fold(0.0, |sum, &(float, byte, point)| {
                sum * 0.5 + float * point.y + f32::from(byte)
            });
            let codes = ["floats[in_floats", "bytes[in_bytes", "points[in_points"];
            for (array, code) in codes.into_iter().enumerate() {
                let start = starts[array] + (i & mask);
                out[array + 1] = (start..start + len).try_fold(0.0, |sum, index| {
                    let (float, byte, point) = read(&all, index, code)?;
                    Ok(sum * 0.5 + [float, byte.into(), point.x - point.y * point.z][array])
                })?;
            }
            Ok(())
        };
        expect_misses(
            queue,
            source!("indices.rs"),
            BLOCK,
            want.iter_mut().enumerate().map(thread),
        )?;
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn runs_of_shared_arrays(queue: &Queue) -> Check {
        for len in [0, 1, 3, 4, 5, 16, 19, 48] {
            for (start, mask) in [(0, 0), (1, 0), (4, 12), (2, 7), (64 - len, 0)] {
                runs_with(queue, 2, [start; 3], [mask, len])?;
            }
        }
        // One array's run ends in its last, a middle or its first iteration.
        for (array, start) in (0..3).flat_map(|array| [43, 52, 64, 1 << 32].map(|n| (array, n))) {
            let mut starts = [0; 3];
            starts[array] = start;
            runs_with(queue, 2, starts, [3, 19])?;
        }
        runs_with(queue, 512, [0, 16, 4], [12, 19])?;
        runs_with(queue, 512, [1, 3, 43], [3, 19])
    }
}
