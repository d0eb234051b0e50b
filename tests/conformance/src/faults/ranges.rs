//! Kernels that tempt the range analysis to take two values for one.
//!
//! Each applies an unsigned operation to an `i32` as a `u32`, and again to its sign extension. For
//! a negative value the results differ, so a test of the first says nothing about the second.

use dx_std::prelude::*;

#[dx_global]
fn count_shifted(seed: i32, _divisor: i32, buckets: u32, counts: &[DxAtomic<u32>]) {
    let h = (dx_global_idx_x!() as i32).wrapping_mul(seed);
    if (h as u32) >> 24 < buckets {
        counts[(h as usize) >> 24].fetch_add(1);
    }
}

// LLVM gives a 64-bit division a second path for small operands, which would hide the pattern. It
// leaves that out if it sees that the dividend is large, so these two kernels set its sign.
#[dx_global]
fn count_quotients(seed: i32, divisor: i32, buckets: u32, counts: &[DxAtomic<u32>]) {
    let h = (dx_global_idx_x!() as i32).wrapping_mul(seed) | i32::MIN;
    if h as u32 / (divisor as u32) < buckets {
        counts[h as usize / divisor as usize].fetch_add(1);
    }
}

#[dx_global]
fn count_remainders(seed: i32, divisor: i32, buckets: u32, counts: &[DxAtomic<u32>]) {
    let h = (dx_global_idx_x!() as i32).wrapping_mul(seed) | i32::MIN;
    if h as u32 % (divisor as u32) < buckets {
        counts[h as usize % divisor as usize].fetch_add(1);
    }
}

#[dx_global]
fn chosen(seed: i32, limit: i32, out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    let h = (i as i32 + 1).wrapping_mul(seed);
    if (h as u32) >> 24 < limit as u32 {
        out[i].set(if (h as u64) >> 24 < limit as u64 { seed as u32 } else { 7 });
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![shifted_index, divided_index, remainder_index, selection];

    const SEED: i32 = 0x9e37_79b9_u32 as i32;
    const BUCKETS: usize = 256;
    /// The elements on each side of the view, where a write that escaped its check would land.
    const MARGIN: usize = 1024;

    /// Checks a counting kernel, which sets the bits `sign` and whose operation is `apply`, in the
    /// launches that have their guards evaluated in any program: a large and a recorded one.
    macro_rules! check_counts {
        ($queue:ident, $kernel:ident, $sign:expr, $divisor:expr, $apply:expr) => {{
            let (view, buckets) = (MARGIN..MARGIN + BUCKETS, BUCKETS as u32);
            let mut counts = $queue.zeros::<u32>(BUCKETS + 2 * MARGIN)?;
            let arguments = (SEED, $divisor, buckets, counts.view_mut(view.clone())?);
            $queue.launch(Launch::new(128, 256), $kernel, arguments)?;
            expect_counts($queue, &counts, 128 * 256, $sign, |h| $apply(h, $divisor as u64))?;

            $queue.fill(&mut counts, 0)?;
            let mut recording = $queue.recording();
            let arguments = (SEED, $divisor, buckets, counts.view_mut(view)?);
            recording.launch(Launch::new(1, 2), $kernel, arguments)?;
            recording.finish()?.run()?;
            expect_counts($queue, &counts, 2, $sign, |h| $apply(h, $divisor as u64))
        }};
    }

    /// The threads whose index is outside the view have panicked, and all others have counted.
    fn expect_counts(
        queue: &Queue,
        counts: &Buffer<u32>,
        threads: i32,
        sign: i32,
        apply: impl Fn(u64) -> u64,
    ) -> Check {
        let (mut want, mut panics) = (vec![0; BUCKETS + 2 * MARGIN], false);
        let hashes = (0..threads).map(|i| i.wrapping_mul(SEED) | sign);
        for h in hashes.filter(|&h| apply((h as u32).into()) < BUCKETS as u64) {
            match apply(h as u64) as usize {
                index @ ..BUCKETS => want[MARGIN + index] += 1,
                _ => panics = true,
            }
        }
        assert!(panics, "no thread of {threads} has a bad index, so the case shows nothing");
        let panic = panic_of(queue);
        let message = panic.message.as_deref().unwrap_or_default();
        assert!(message.starts_with("index out of bounds"), "{panic}");
        same(&queue.download(counts)?, want);
        Ok(())
    }

    fn shifted_index(queue: &Queue) -> Check {
        check_counts!(queue, count_shifted, 0, 24, |h, amount| h >> amount)
    }

    fn divided_index(queue: &Queue) -> Check {
        check_counts!(queue, count_quotients, i32::MIN, 1 << 24, |h, divisor| h / divisor)
    }

    fn remainder_index(queue: &Queue) -> Check {
        // Thread 1 has the remainders 153 in 32 bits and 693 in 64.
        check_counts!(queue, count_remainders, i32::MIN, 996, |h, divisor| h % divisor)
    }

    fn selection(queue: &Queue) -> Check {
        let mut out = queue.zeros::<u32>(64)?;
        queue.launch(Launch::new(1, 64), chosen, (SEED, 256, &mut out))?;
        let want = (1..=64).map(|i: i32| if i.wrapping_mul(SEED) < 0 { 7 } else { SEED as u32 });
        same(&queue.download(&out)?, want);
        Ok(())
    }
}
