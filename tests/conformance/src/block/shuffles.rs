//! Shuffles and votes, among all of a warp's lanes or some.

use dx_std::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
struct Mixed {
    byte: u8,
    double: f64,
    shorts: [i16; 3],
}

#[dx_global(T = [u8, u32, Mixed])]
fn shuffle_four_ways<T: Pod>(masks: &[u32], x: &[T], operands: &[usize], out: Split<[T; 4]>) {
    let i = dx_global_idx_x!();
    let (mask, value, n) = (masks[i], x[i], operands[i]);
    if mask == 0 {
        return;
    }
    let results = [
        warp::shuffle(mask, value, n),
        warp::shuffle_up(mask, value, n),
        warp::shuffle_down(mask, value, n),
        warp::shuffle_xor(mask, value, n),
    ];
    out.into_iter().for_each(|(_, out)| *out = results);
}

#[dx_global]
fn vote(masks: &[u32], votes: &[u32], out: Split<[u32; 3]>) {
    let i = dx_global_idx_x!();
    let (mask, yes) = (masks[i], votes[i] != 0);
    if mask == 0 {
        return;
    }
    let results =
        [warp::ballot(mask, yes), warp::any(mask, yes).into(), warp::all(mask, yes).into()];
    out.into_iter().for_each(|(_, out)| *out = results);
}

#[dx_host]
mod check {
    use core::fmt::Debug;

    use super::*;
    use crate::block::lane_masks::{BLOCKS, LaneMasks, THREADS, lane};
    use crate::harness::*;

    cases![
        whole_and_partial_warps,
        exited_lanes,
        masks,
        any_plain_data,
        votes,
        mask_without_the_caller_panics
    ];

    const LEN: usize = BLOCKS * THREADS;

    fn shuffles<T: Pod + PartialEq + Debug>(
        queue: &Queue,
        all: Vec<LaneMasks>,
        value: fn(u32) -> T,
    ) -> Check {
        let x: Vec<T> = inputs::random(LEN).into_iter().map(value).collect();
        let mut rng = inputs::rng();
        let mut operands =
            [0, 1, 5, 16, 31, 32, 33, 1 << 32, usize::MAX].map(|n| vec![n; LEN]).to_vec();
        operands.push((0..LEN).map(|_| rng.usize(..36)).collect());
        for (masks, operands) in
            all.iter().flat_map(|masks| operands.iter().map(move |n| (masks, n)))
        {
            let mut out = queue.upload(&[[value(0); 4]; LEN])?;
            let args = (
                &queue.upload(&masks.of_threads)?,
                &queue.upload(&x)?,
                &queue.upload(operands)?,
                &mut out,
            );
            queue.launch(Launch::new(BLOCKS, THREADS), shuffle_four_ways::<T>, args)?;
            let want = (0..LEN).map(|i| {
                let Some(group) = masks.group_of(i) else { return [value(0); 4] };
                let (own, n) = (lane(i), operands[i]);
                let sources = [Some(n), own.checked_sub(n), own.checked_add(n), Some(own ^ n)];
                sources.map(|from| x[*group.iter().find(|&&j| Some(lane(j)) == from).unwrap_or(&i)])
            });
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn whole_and_partial_warps(queue: &Queue) -> Check {
        shuffles(queue, LaneMasks::whole(), |word| word)
    }

    fn exited_lanes(queue: &Queue) -> Check {
        shuffles(queue, LaneMasks::with_exits(), |word| word)
    }

    fn masks(queue: &Queue) -> Check {
        shuffles(queue, LaneMasks::with_masks(), |word| word)
    }

    fn any_plain_data(queue: &Queue) -> Check {
        shuffles(queue, LaneMasks::whole(), |word| word as u8)?;
        shuffles(queue, LaneMasks::with_exits(), |word| Mixed {
            byte: word as u8,
            double: f64::from(word) / 7.0,
            shorts: [3, 9, 16].map(|shift| (word >> shift) as i16),
        })
    }

    fn votes(queue: &Queue) -> Check {
        let random = inputs::random(LEN);
        let ballots = [
            vec![0; LEN],
            vec![1; LEN],
            random.iter().map(|word| word % 2).collect(),
            random.iter().map(|word| word % 16).collect(),
        ];
        for masks in
            [LaneMasks::whole(), LaneMasks::with_exits(), LaneMasks::with_masks()].iter().flatten()
        {
            for votes in &ballots {
                let mut out = queue.upload(&[[UNTOUCHED; 3]; LEN])?;
                let args = (&queue.upload(&masks.of_threads)?, &queue.upload(votes)?, &mut out);
                queue.launch(Launch::new(BLOCKS, THREADS), vote, args)?;
                let want = (0..LEN).map(|i| {
                    let Some(group) = masks.group_of(i) else { return [UNTOUCHED; 3] };
                    let ballot: u32 =
                        group.iter().map(|&j| u32::from(votes[j] != 0) << lane(j)).sum();
                    [
                        ballot,
                        (ballot != 0).into(),
                        (ballot.count_ones() as usize == group.len()).into(),
                    ]
                });
                same(&queue.download(&out)?, want);
            }
        }
        Ok(())
    }

    /// The other lanes' masks include the lane that panics, and they go on without it.
    fn mask_without_the_caller_panics(queue: &Queue) -> Check {
        let mut masks = [warp::ALL; THREADS];
        masks[35] = 1;
        let mut out = queue.upload(&[[UNTOUCHED; 3]; THREADS])?;
        let args = (&queue.upload(&masks)?, &queue.upload(&[1; THREADS])?, &mut out);
        queue.launch(Launch::new(1, THREADS), vote, args)?;
        let panic = panic_of(queue);
        source!("shuffles.rs").assert_at(&panic, "warp::ballot(mask");
        assert_eq!(panic.message.as_deref(), Some("a warp mask must include the caller's lane"));
        let ballots = [warp::ALL, !(1 << 3), (1 << (THREADS - 64)) - 1];
        same(
            &queue.download(&out)?,
            (0..THREADS).map(|t| if t == 35 { [UNTOUCHED; 3] } else { [ballots[t / 32], 1, 1] }),
        );
        Ok(())
    }
}
