//! The warp operations, in a block whose second warp has 16 lanes.

use cuda_std::warp::{self, WarpReductionOp as Op};
use cuda_std::{kernel, thread};

const ALL: u32 = u32::MAX;

#[kernel]
unsafe fn exchanges(x: &[u32], step: u32, width: u32, out: *mut [u32; 20]) {
    let i = thread::index_1d() as usize;
    let (own, pair) = (x[i], |(value, in_range): (u32, bool)| value << 1 | u32::from(in_range));
    // SAFETY: every lane makes each call, and `out` has a row for each thread.
    unsafe {
        warp::sync_warp(ALL);
        let reduced = |op| warp::warp_reduce(ALL, own, op);
        *out.add(i) = [
            warp::lane_id(),
            pair(warp::warp_shuffle_idx(ALL, own, step, width)),
            pair(warp::warp_shuffle_up(ALL, own, step, width)),
            pair(warp::warp_shuffle_down(ALL, own, step, width)),
            pair(warp::warp_shuffle_xor(ALL, own, step, width)),
            warp::warp_shuffle_xor(ALL, f64::from(own), 1, 32).0 as u32,
            warp::warp_shuffle_xor(ALL, own as i8, 2, 32).0 as u32,
            warp::warp_vote_ballot(ALL, own & 1 == 0),
            warp::warp_vote_any(ALL, own.is_multiple_of(32)).into(),
            warp::warp_vote_all(ALL, !own.is_multiple_of(31)).into(),
            reduced(Op::Add),
            reduced(Op::Max),
            reduced(Op::Xor),
            warp::warp_reduce(ALL, own as i32, Op::Min) as u32,
            warp::warp_reduce(ALL, own | 0xffff_fcf0, Op::And),
            warp::warp_reduce(ALL, own & own >> 8 & own >> 16, Op::Or),
            warp::warp_match_any(ALL, u64::from(own % 5) << 40),
            warp::warp_match_any(ALL, if own & 1 == 0 { 0.0 } else { -0.0f32 }),
            warp::warp_match_all(ALL, i as i64 / 32).unwrap_or(0),
            warp::warp_match_all(ALL, own).unwrap_or(0),
        ];
    }
}

/// Each lane records its mask, and the sum of the values of the lanes in it.
#[kernel]
unsafe fn branches(x: &[u32], out: *mut [[u32; 2]; 2]) {
    let i = thread::index_1d() as usize;
    // SAFETY: the lanes of an active mask all make the call, and `out` has a row for each thread.
    unsafe {
        let sum = |mask| [mask, warp::warp_reduce(mask, x[i], Op::Add)];
        (*out.add(i))[0] = sum(warp::activemask());
        match x[i] % 4 {
            0 => return,
            1 => (*out.add(i))[1] = sum(warp::activemask()),
            2 => {
                let mask = warp::activemask();
                (*out.add(i))[1] = [mask, warp::warp_vote_ballot(mask, true)];
            }
            _ => {}
        }
        thread::sync_threads();
    }
}

#[dx_std::prelude::dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![as_cuda_defines_them, active_masks_part_at_a_branch];

    const THREADS: usize = 48;

    fn warps(x: &[u32]) -> impl Iterator<Item = &[u32]> {
        x.chunks(THREADS).flat_map(|block| block.chunks(32))
    }

    fn mask(warp: &[u32], test: impl Fn(u32) -> bool) -> u32 {
        (0..warp.len()).map(|lane| u32::from(test(warp[lane])) << lane).sum()
    }

    fn row(warp: &[u32], lane: usize, step: usize, width: usize) -> [u32; 20] {
        let (own, segment) = (warp[lane], lane / width);
        let read = |from: usize, in_range: bool| {
            warp.get(from).filter(|_| in_range).unwrap_or(&own) << 1 | u32::from(in_range)
        };
        let fold = |op: fn(u32, u32) -> u32, each: fn(u32) -> u32| {
            warp.iter().map(|&x| each(x)).reduce(op).unwrap()
        };
        [
            lane as u32,
            read(segment * width + step % width, true),
            read(lane.wrapping_sub(step), lane % width >= step),
            read(lane + step, (lane + step) / width == segment),
            read(lane ^ step, (lane ^ step) / width <= segment),
            warp[lane ^ 1],
            warp[lane ^ 2] as i8 as u32,
            mask(warp, |x| x % 2 == 0),
            warp.iter().any(|x| x % 32 == 0).into(),
            warp.iter().all(|x| x % 31 != 0).into(),
            fold(u32::wrapping_add, |x| x),
            fold(u32::max, |x| x),
            fold(|a, b| a ^ b, |x| x),
            fold(|a, b| (a as i32).min(b as i32) as u32, |x| x),
            fold(|a, b| a & b, |x| x | 0xffff_fcf0),
            fold(|a, b| a | b, |x| x & x >> 8 & x >> 16),
            mask(warp, |x| x % 5 == own % 5),
            mask(warp, |x| x % 2 == own % 2),
            mask(warp, |_| true),
            0,
        ]
    }

    fn as_cuda_defines_them(queue: &Queue) -> Check {
        let x = inputs::random(THREADS);
        let (input, mut out) = (queue.upload(&x)?, queue.zeros::<[u32; 20]>(THREADS)?);
        let mut run = |step: usize, width: usize| {
            let arguments = (&input, step as u32, width as u32, &mut out);
            // SAFETY: `out` has a row for each thread.
            unsafe { queue.launch_unsafe(Launch::new(1, THREADS), exchanges, arguments)? };
            queue.download(&out)
        };
        for (step, width) in [(0, 32), (1, 32), (19, 32), (3, 16), (3, 8), (9, 8), (1, 2), (1, 1)] {
            let rows = |warp| (0..<[u32]>::len(warp)).map(move |lane| row(warp, lane, step, width));
            same(&run(step, width)?, warps(&x).flat_map(rows));
        }
        rejected(run(1, 12), ErrorKind::Panic, "width must be");
        Ok(())
    }

    /// Hardware may split a branch's lanes further, so only an emulated warp must have them all.
    fn active_masks_part_at_a_branch(queue: &Queue) -> Check {
        let x = inputs::random(4 * THREADS);
        let mut out = queue.zeros::<[[u32; 2]; 2]>(x.len())?;
        // SAFETY: `out` has a row for each thread.
        unsafe {
            queue.launch_unsafe(
                Launch::new(4, THREADS),
                branches,
                (&queue.upload(&x)?, &mut out),
            )?
        };
        let is_emulated = !queue.device().info().name.contains("NVIDIA");
        let lanes = warps(&x).flat_map(|warp| (0..warp.len()).map(move |lane| (warp, lane)));
        for ((warp, lane), [before, within]) in lanes.zip(queue.download(&out)?) {
            let sum = |mask: u32| {
                let members = (0..warp.len()).filter(|lane| mask >> lane & 1 != 0);
                members.fold(0, |sum, lane| warp[lane].wrapping_add(sum))
            };
            let (all, arm) = (mask(warp, |_| true), mask(warp, |x| x % 4 == warp[lane] % 4));
            assert_eq!(before, [all, sum(all)]);
            let own = if is_emulated { arm } else { within[0] & arm | 1 << lane };
            assert_eq!(
                within,
                [[0, 0], [own, sum(own)], [own, own], [0, 0]][warp[lane] as usize % 4]
            );
        }
        Ok(())
    }
}
