//! Primitives in a recording.

use dx_kernels::{Destination, Gemm, Philox};

use super::operators::Checked;
use super::setup::*;
use crate::harness::*;

cases![a_time_step_is_one_replay, the_other_primitives, a_panic_spoils_only_its_own_run];
cases![a_replay_runs_beside_direct_calls, another_device_is_refused];

fn a_time_step_is_one_replay(queue: &Queue) -> Check {
    const LEN: usize = 9001;
    each_plan(queue, |primitives| {
        let (mut cells, mut speeds) = (queue.zeros::<u32>(LEN)?, queue.zeros::<f32>(LEN)?);
        let (mut running, mut residual) = (queue.zeros(LEN)?, queue.zeros(2)?);
        let (mut fastest, mut recording) = (queue.zeros(1)?, queue.recording());
        let mut recorded = primitives.record(&mut recording);
        recorded.dot_into(&speeds, &speeds, residual.view_mut(..1)?)?;
        recorded.sort_pairs_by_bits(&mut cells, &mut speeds, ..7)?;
        recorded.exclusive_scan(&speeds, &mut running, Sum)?;
        recorded.reduce_into(&speeds, residual.view_mut(1..)?, Max)?;
        recorded.argmax_into(&speeds, &mut fastest)?;
        let mut replay = recording.finish()?;
        same(&queue.download(&residual)?, [0.0; 2]);

        for step in 1..3 {
            let new_cells = seeded(LEN + step, |rng| rng.u32(..100));
            let new_speeds = &seeded(LEN + 2 * step, f32::term)[..LEN];
            queue.write(&mut cells, &new_cells[..LEN])?;
            queue.write(&mut speeds, new_speeds)?;
            replay.run()?;
            // This shares the replay's scratch memory, or replaces it with a larger one.
            let mut other = queue.recording();
            primitives.record(&mut other).sort(&mut queue.zeros::<u32>(step * LEN)?)?;
            other.finish()?.run()?;

            let mut order = Vec::from_iter(0..LEN);
            order.sort_by_key(|&i| new_cells[i]);
            let sorted = Vec::from_iter(order.iter().map(|&i| new_speeds[i]));
            let largest = sorted.iter().copied().fold(f32::MIN, f32::max);
            let squares = Vec::from_iter(new_speeds.iter().map(|speed| speed * speed));
            same(&queue.download(&cells)?, order.iter().map(|&i| new_cells[i]));
            same_bits(&queue.download(&running)?, prefixes(&sorted, 0.0, f32::plus));
            same_bits(&queue.download(&residual)?, [total(&squares, 0.0, f32::plus), largest]);
            same(&queue.download(&fastest)?, sorted.iter().position(|&speed| speed == largest));
        }
        Ok(())
    })
}

struct Results {
    floats: Buffer<f32>,
    counts: Buffer<u64>,
    indices: Buffer<usize>,
}

/// It takes either destination, as a user's own step can.
fn all_the_others(queue: &Queue, p: &mut Primitives<impl Destination>) -> Check<Results> {
    let (mut x, mut y) = (queue.zeros::<f32>(4)?, queue.zeros::<f32>(4)?);
    let (mut floats, mut counts) = (queue.zeros::<f32>(19)?, queue.zeros(2)?);
    let mut indices = queue.zeros(3)?;
    let (flags, offsets) = (queue.upload(&[0u8, 1, 0, 1])?, queue.upload(&[0u32, 1, 4])?);
    p.iota(&mut x)?;
    p.fill(&mut y, 1.0)?;
    p.axpy(2.0, &x, &mut y)?;
    p.fill(&mut floats, 0.0)?;
    p.transpose(&y, 2, floats.view_mut(..4)?)?;
    p.gemm(Gemm::new(2, 2, 2), &x, &y, floats.view_mut(4..8)?)?;
    p.select_into(&y, &flags, floats.view_mut(8..12)?, indices.view_mut(..1)?)?;
    p.segmented_inclusive_scan(&y, &offsets, floats.view_mut(12..16)?, Sum)?;
    p.scatter_add(&y, &queue.upload(&[1u32, 0, 1, 1])?, floats.view_mut(16..18)?)?;
    p.fill_uniform(floats.view_mut(18..)?, &mut Philox::new(0, 0))?;
    p.histogram(&y, 0.0..4.0, &mut counts)?;
    p.argmin_into(&y, indices.view_mut(1..2)?)?;
    p.argmin_into(&queue.upload(&[f32::NAN])?, indices.view_mut(2..)?)?;
    Ok(Results { floats, counts, indices })
}

fn the_other_primitives(queue: &Queue) -> Check {
    let (mut primitives, mut recording) = (Primitives::new(queue), queue.recording());
    let direct = all_the_others(queue, &mut primitives)?;
    let recorded = all_the_others(queue, &mut primitives.record(&mut recording))?;
    drop(primitives);
    same(&queue.download(&recorded.floats)?, [0.0; 19]);
    let mut replay = recording.finish()?;
    replay.run()?;
    replay.run()?;

    let (transposed, product) = ([1.0, 5.0, 3.0, 7.0], [5.0, 7.0, 17.0, 27.0]);
    let (selected, scanned) = ([3.0, 7.0, 0.0, 0.0], [1.0, 3.0, 8.0, 15.0]);
    let (scattered, random) = ([3.0, 13.0], [0x66_27e8 as f32 / (1 << 24) as f32]);
    let want = [&transposed[..], &product, &selected, &scanned, &scattered, &random].concat();
    for Results { floats, counts, indices } in [direct, recorded] {
        same(&queue.download(&floats)?, want.clone());
        same(&queue.download(&counts)?, [1, 1]);
        same(&queue.download(&indices)?, [2, 0, usize::MAX]);
    }
    Ok(())
}

/// The panic poisons the scratch memory, which the user cannot overwrite.
fn a_panic_spoils_only_its_own_run(queue: &Queue) -> Check {
    let (mut x, mut out) = (queue.filled(40_000, 1u32 << 20)?, queue.zeros(1)?);
    let mut recording = queue.recording();
    recording.fill(&mut out, 0)?;
    Primitives::new(queue).record(&mut recording).reduce_into(&x, &mut out, Checked)?;
    let mut replay = recording.finish()?;
    replay.run()?;
    assert_eq!(panic_of(queue).message.as_deref(), Some("too much"));
    queue.fill(&mut x, 2)?;
    replay.run()?;
    same(&on_a_new_thread(|| queue.download(&out))?, [80_000]);
    Ok(())
}

fn a_replay_runs_beside_direct_calls(queue: &Queue) -> Check {
    let (mut primitives, other) = (Primitives::new(queue), queue.device().queue()?);
    let (mut sevens, mut recording) = (other.filled(5000, 7u32)?, other.recording());
    primitives.record(&mut recording).sort(&mut sevens)?;
    let mut replay = recording.finish()?;
    std::thread::scope(|scope| {
        let replaying = scope.spawn(|| (0..40).try_for_each(|_| replay.run()));
        let descending = Vec::from_iter((0..5000u32).rev());
        for _ in 0..40 {
            let mut keys = queue.upload(&descending)?;
            primitives.sort(&mut keys)?;
            same(&queue.download(&keys)?, 0..5000);
        }
        Ok(replaying.join().unwrap()?)
    })
}

fn another_device_is_refused(queue: &Queue) -> Check {
    let other = opened_again(queue)?.queue()?;
    let (mut x, mut recording) = (other.zeros::<u32>(2)?, other.recording());
    let filled = Primitives::new(queue).record(&mut recording).fill(&mut x, 1);
    rejected(filled, ErrorKind::WrongDevice, "make both from one queue");
    Ok(())
}
