//! Indices that LLVM does not compute from a counter of their own, a counter that it starts by
//! copying a sum, and a count that no 32-bit counter holds.

use dx_std::prelude::*;

const BLOCK: usize = 64;

/// Sums column `row` of a packed lower triangle, below its diagonal.
#[dx_global(block = 64)]
fn below_diagonal(n: usize, packed: &[u32], out: Split<u32>) {
    for (row, out) in out {
        let mut sum = 0u32;
        for k in row + 1..n {
            sum = sum.wrapping_mul(3).wrapping_add(packed[k * (k + 1) / 2 + row]);
        }
        *out = sum;
    }
}

/// Goes backwards over elements of 4 and of 12 bytes, after `skipped` of the latter.
#[dx_global(block = 64)]
fn backwards(skipped: usize, words: &[u32], triples: &[[u32; 3]], x: &[u32], out: Split<u32>) {
    for (i, out) in out {
        let mut sum = 0u32;
        for (k, &word) in words.iter().enumerate().rev() {
            sum = sum.wrapping_mul(word).wrapping_add(x[k * 2 + i]);
        }
        for (k, triple) in triples[skipped..].iter().enumerate().rev() {
            sum = sum.wrapping_mul(triple[1]).wrapping_add(x[k * 3 + i]);
        }
        for (k, &word) in words.iter().rev().enumerate() {
            sum = sum.wrapping_mul(word).wrapping_add(x[k * 5 + i]);
        }
        *out = sum;
    }
}

/// The counter and the lane's own value both start at zero.
#[dx_global(block = 64)]
fn least_in_rounds(rounds: u32, out: Split<u32>) {
    for (i, out) in out {
        let mut own = 0u32;
        for round in 0..rounds {
            own += (i as u32 ^ round) + warp::reduce(warp::ALL, own, u32::min) % 5;
        }
        *out = own;
    }
}

#[dx_global]
fn sum_of_swapped_pairs(n: u64, out: &[DxCell<u64>]) {
    out[0].set((0..n).fold(0, |sum, k| sum.wrapping_add(k ^ 1)));
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;
    use crate::specialisation::outcome::{expect_misses, read};

    cases![previous_values, reversed_iterators, counter_beside_a_divergent_sum, long_count];

    /// Once it is unrolled four times, the loop has more than 2^31 iterations.
    fn long_count(queue: &Queue) -> Check {
        if queue.device().backend() != Backend::OpenCl || queue.device().is_gpu() {
            return Err(Stop::Skipped("only OpenCL on a CPU runs the GPU's loop fast enough"));
        }
        let (n, mut out) = ((1 << 33) + 22, queue.zeros(1)?);
        queue.launch(Launch::new(1, 1), sum_of_swapped_pairs, (n, &mut out))?;
        same(&queue.download(&out)?, [(n / 2).wrapping_mul(n - 1)]);
        Ok(())
    }

    fn previous_values(queue: &Queue) -> Check {
        for (n, missing) in [(1, 0), (2, 0), (41, 0), (41, 1), (41, 2), (41, 400), (64, 2)] {
            let packed = inputs::random(n * (n + 1) / 2 - missing);
            let mut want = vec![7; BLOCK];
            let mut out = queue.upload(&want)?;
            let arguments = (n, &queue.upload(&packed)?, &mut out);
            queue.launch(Launch::new(1, BLOCK), below_diagonal, arguments)?;
            let thread = |(row, out): (usize, &mut u32)| {
                *out = (row + 1..n).try_fold(0u32, |sum, k| {
                    let word = read(&packed, k * (k + 1) / 2 + row, "packed[k * (k + 1)")?;
                    Ok(sum.wrapping_mul(3).wrapping_add(word))
                })?;
                Ok(())
            };
            let threads = want.iter_mut().enumerate().map(thread);
            expect_misses(queue, source!("counters.rs"), BLOCK, threads)?;
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    /// `x` has `len` elements.
    fn backwards_with(queue: &Queue, [words, triples, skipped, len]: [usize; 4]) -> Check {
        let (words, x) = (inputs::random(words), inputs::random(len));
        let triples = Vec::from_iter(inputs::random(triples).into_iter().map(|word| [0, word, 1]));
        let mut want = vec![7; BLOCK];
        let mut out = queue.upload(&want)?;
        let buffers = (queue.upload(&words)?, queue.upload(&triples)?, queue.upload(&x)?);
        let arguments = (skipped, &buffers.0, &buffers.1, &buffers.2, &mut out);
        queue.launch(Launch::new(1, BLOCK), backwards, arguments)?;
        let thread = |(i, out): (usize, &mut u32)| {
            let mut sum = 0u32;
            for k in (0..words.len()).rev() {
                sum = sum.wrapping_mul(words[k]).wrapping_add(read(&x, k * 2 + i, "x[k * 2")?);
            }
            for k in (0..triples.len() - skipped).rev() {
                let factor = triples[skipped + k][1];
                sum = sum.wrapping_mul(factor).wrapping_add(read(&x, k * 3 + i, "x[k * 3")?);
            }
            for (k, &word) in words.iter().rev().enumerate() {
                sum = sum.wrapping_mul(word).wrapping_add(read(&x, k * 5 + i, "x[k * 5")?);
            }
            *out = sum;
            Ok(())
        };
        let threads = want.iter_mut().enumerate().map(thread);
        expect_misses(queue, source!("counters.rs"), BLOCK, threads)?;
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn reversed_iterators(queue: &Queue) -> Check {
        // With 11 words the loops reach 83 and 113, and with 31 triples 153.
        for len in [83, 84, 113, 114] {
            backwards_with(queue, [11, 3, 3, len])?;
        }
        for len in [153, 154] {
            backwards_with(queue, [1, 33, 2, len])?;
        }
        Ok(())
    }

    fn counter_beside_a_divergent_sum(queue: &Queue) -> Check {
        // The last warp has only some of its lanes.
        let (rounds, len) = (9, 2 * BLOCK - 11);
        let mut out = queue.zeros(len)?;
        queue.launch(Launch::new(2, BLOCK), least_in_rounds, (rounds, &mut out))?;
        let mut want = vec![0u32; len];
        for round in 0..rounds {
            for (warp, lanes) in want.chunks_mut(32).enumerate() {
                let least = lanes.iter().min().unwrap() % 5;
                for (lane, own) in lanes.iter_mut().enumerate() {
                    *own += ((warp * 32 + lane) as u32 ^ round) + least;
                }
            }
        }
        same(&queue.download(&out)?, want);
        Ok(())
    }
}
