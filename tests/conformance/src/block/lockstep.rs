//! Neighbouring threads, which a backend may run as one SIMD group until they diverge.

use core::hint::select_unpredictable;

use dx_std::prelude::*;

const OPERATIONS: u64 = 42;
const WIDTH: usize = 16;

/// A block does just one operation, so that divergence in one cannot hide a bug in another.
#[inline(always)]
fn operation(which: u64, x: u64, y: u64, t: u64) -> u64 {
    let (a, b) = (x as u32, y as u32);
    let (p, q) = (a as i32 as f32, y as i64 as f32);
    match which {
        0 => (x < y).into(),
        1 => (x as i64 >= y as i64).into(),
        2 => (a <= b).into(),
        3 => (a as i32 > b as i32).into(),
        4 => (x == y).into(),
        5 => (b.wrapping_sub(t as u32) != a).into(),
        6 => (x.wrapping_mul(3) < y.wrapping_add(t)).into(),
        7 => x.checked_add(y).unwrap_or(7),
        8 => a.into(),
        9 => a as i32 as u64,
        10 => u64::from(a.wrapping_add(b)) * 12,
        11 => (i64::from(a.wrapping_add(b) as i32) * -12) as u64,
        12 => u64::from(b.wrapping_sub(a)) * 0xffff_fff0,
        13 => x.min(y),
        14 => (y as i64).max(x as i64) as u64,
        15 => a.saturating_sub(b).into(),
        16 => (!a as i32).min(b as i32) as u64,
        17 => x.wrapping_mul(8) >> 2,
        18 => (a.wrapping_mul(4) as i32 >> 1) as u64,
        19 => x >> 3,
        20 => ((t >> 3) << 20) + ((t >> 1) << 10) + (t & 7) * 3 + (t & 8) + (t & 6),
        21 => (t << 4 | 5) ^ (y << 7),
        22 => (t | y << 2).wrapping_add(t ^ 4),
        23 => (x << 3 | 6).wrapping_add(x | 6),
        24 => (x & 63).wrapping_add(x & !7),
        25 => (x << 62).wrapping_add((a << 29).into()),
        26 => u64::from(x as u16) + (x as i8 as u64 >> 1),
        27 => a.rotate_left(7).wrapping_sub(a.swap_bytes()).into(),
        28 => x.rotate_right(9) ^ x.wrapping_shl(b),
        29 => ((u64::from(a) * u64::from(b)) >> 32) + u64::from(a / 7),
        30 => (a as i32 / 7) as u64,
        31 => ((a as i32) << 5 >> 12) as u64 ^ u64::from(a >> 9 & 0x7ff),
        32 => (a as i32).unsigned_abs().into(),
        33 => (x as i16).wrapping_mul(y as i16).max(-3) as u64,
        34 => math::mul_add(p, 0.1, q).to_bits().into(),
        35 => (math::sqrt(x as f64) / 3.0).to_bits(),
        36 => math::min(x as f32, math::abs(q)).to_bits().into(),
        37 => (if p < q { -p } else { (f64::from(q) * 0.3) as f32 }).to_bits().into(),
        38 => math::floor(p / 3.0) as i16 as u64,
        39 => select_unpredictable(x < y, x, 0).wrapping_mul(5),
        40 => select_unpredictable(y & 1 == 0, 9, a).into(),
        _ => ((u128::from(x) * 3 + u128::from(y)) >> 60) as u64,
    }
}

/// `x` counts up across a block from its job's `start`. With `LOADED` the steps come from memory,
/// so no compiler can know that `x` is linear in the lane's number.
#[dx_global(LOADED = [false, true])]
fn operate<const LOADED: bool>(jobs: &[[u64; 3]], steps: &[u64], out: &[DxCell<u64>]) {
    let ([which, start, y], t) = (jobs[dx_block_idx_x!()], dx_thread_idx_x!());
    let step = if LOADED { steps[t] } else { t as u64 };
    out[dx_global_idx_x!()].set(operation(which, start.wrapping_add(step), y, t as u64));
}

/// In each round the thread that `strays` names diverges. It may change `common`, which is uniform,
/// or `index`, which is linear in the lane's number, before it reconverges at the barrier.
#[dx_global]
fn diverge_and_reconverge(strays: &[[u32; 2]], bytes: &[i8], out: &[DxCell<u32>]) {
    let (at, size) = (dx_thread_idx!(), dx_block_dim!());
    let (t, count) = ((at.z * size.y + at.y) * size.x + at.x, size.x * size.y * size.z);
    let tile = dx_shared!([u32; 128]);
    let (mut common, mut index, mut own) = (1u32, t, bytes[t] as u32);
    for &[stray, change] in strays {
        out[t].set(out[t].get().wrapping_add(own));
        tile[t].set(own);
        if t == stray as usize {
            assert!(change != FATAL, "it strayed");
            out[count].set(own);
            common += change & 1;
            index += change as usize & 2;
        }
        dx_syncthreads!();
        own = own.wrapping_mul(common).wrapping_add(tile[count - 1 - t].get());
        own = own.wrapping_add(bytes[index] as u32);
        common += 2;
        dx_syncthreads!();
    }
    out[t].set(out[t].get() ^ own);
}

/// The `change` with which the diverging thread panics.
const FATAL: u32 = 4;

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![indices_that_wrap, values_that_differ, threads_part_and_join, one_of_them_panics];

    /// Each value at which something wraps falls on every lane, and beside all of them.
    fn jobs() -> Vec<[u64; 3]> {
        let edges = [0u64, 1 << 16, 1 << 29, 1 << 30, 1 << 31, 1 << 32, 1 << 61, 1 << 63];
        let starts = edges.into_iter().flat_map(|edge| (0..10).map(move |n| edge.wrapping_sub(n)));
        let pairs = starts.flat_map(|start| {
            let near = [!0, 0, 1, 7, 8, 14, 15].map(|n| start.wrapping_add(n));
            near.into_iter().chain([0, 3, !2, 1 << 31]).map(move |y| (start, y))
        });
        pairs.flat_map(|(start, y)| (0..OPERATIONS).map(move |which| [which, start, y])).collect()
    }

    fn operations<const LOADED: bool>(queue: &Queue) -> Check {
        let (jobs, steps) = (jobs(), Vec::from_iter(0..WIDTH as u64));
        let mut out = queue.zeros(jobs.len() * WIDTH)?;
        let arguments = (&queue.upload(&jobs)?, &queue.upload(&steps)?, &mut out);
        queue.launch(Launch::new(jobs.len(), WIDTH), operate::<LOADED>, arguments)?;
        for (got, &[which, start, y]) in queue.download(&out)?.chunks(WIDTH).zip(&jobs) {
            let want = steps.iter().map(|&t| operation(which, start.wrapping_add(t), y, t));
            assert_eq!(got, Vec::from_iter(want), "operation {which} of {start:#x} and {y:#x}");
        }
        Ok(())
    }

    fn indices_that_wrap(queue: &Queue) -> Check {
        operations::<false>(queue)
    }

    fn values_that_differ(queue: &Queue) -> Check {
        operations::<true>(queue)
    }

    fn model(count: usize, strays: &[[u32; 2]], bytes: &[i8]) -> Vec<u32> {
        let mut threads: Vec<_> = (0..count).map(|t| (t, 1u32, t, bytes[t] as u32)).collect();
        let (mut out, mut tile) = (vec![0u32; count + 1], vec![0; count]);
        for &[stray, change] in strays {
            for &(t, .., own) in &threads {
                (out[t], tile[t]) = (out[t].wrapping_add(own), own);
            }
            threads.retain(|&(t, ..)| (t as u32, change) != (stray, FATAL));
            for (t, common, index, own) in &mut threads {
                if *t == stray as usize {
                    out[count] = *own;
                    *common += change & 1;
                    *index += change as usize & 2;
                }
                *own = own.wrapping_mul(*common).wrapping_add(tile[count - 1 - *t]);
                *own = own.wrapping_add(bytes[*index] as u32);
                *common += 2;
            }
        }
        threads.iter().for_each(|&(t, .., own)| out[t] ^= own);
        out
    }

    fn stray(queue: &Queue, strays: &[[u32; 2]], finish: impl Fn([usize; 3])) -> Check {
        let bytes: Vec<_> = inputs::random(140).into_iter().map(|word| word as i8).collect();
        for [x, y, z] in [[64, 1, 1], [8, 3, 2], [24, 2, 1], [12, 4, 1], [45, 1, 1]] {
            let mut out = queue.zeros(x * y * z + 1)?;
            let arguments = (&queue.upload(strays)?, &queue.upload(&bytes)?, &mut out);
            queue.launch(Launch::new(1, (x, y, z)), diverge_and_reconverge, arguments)?;
            finish([x, y, z]);
            same(&queue.download(&out)?, model(x * y * z, strays, &bytes));
        }
        Ok(())
    }

    const NOBODY: [u32; 2] = [999, 0];

    fn threads_part_and_join(queue: &Queue) -> Check {
        for thread in [0, 7, 8, 35] {
            for change in 0..4 {
                stray(queue, &[NOBODY, [thread, change], NOBODY, [33, 0], NOBODY], |_| ())?;
            }
        }
        Ok(())
    }

    fn one_of_them_panics(queue: &Queue) -> Check {
        [0, 7, 8, 35].into_iter().try_for_each(|thread| {
            stray(queue, &[[34, 0], [thread, FATAL], NOBODY, NOBODY], |[x, y, _]| {
                let panic = panic_of(queue);
                source!("lockstep.rs").assert_at(&panic, "assert!(change != FATAL");
                assert_eq!(
                    (panic.thread.z * y + panic.thread.y) * x + panic.thread.x,
                    thread as usize
                );
            })
        })
    }
}
