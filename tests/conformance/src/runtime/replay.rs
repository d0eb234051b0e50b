//! Recording work, and running it again.

use std::thread;

use crate::authoring::demo::{reverse_tiles, saxpy};
use crate::authoring::split::{step, stepped};
use crate::harness::*;
use crate::probes::poke;

cases![
    runs_every_step_in_order,
    sees_new_contents_and_other_queues,
    keeps_its_buffers,
    bad_steps_add_nothing,
    reports_each_panic,
    never_races_with_another_thread,
];

const LEN: usize = 1 << 16;

fn runs_every_step_in_order(queue: &Queue) -> Check {
    let mut want = inputs::random(512);
    let (mut a, mut b) = (queue.upload(&want)?, queue.zeros::<u32>(512)?);
    let (mut doubles, mut bytes) = (queue.zeros::<f64>(9)?, queue.zeros::<u8>(7)?);
    let mut recording = queue.recording();
    recording.launch(Launch::cover(512), step, (&mut a,))?;
    recording.launch(Launch::cover(512), reverse_tiles::<u32>, (&a, &mut b))?;
    recording.fill(b.view_mut(..3)?, 0x0102_0304)?;
    recording.copy(&b, &mut a)?;
    recording.fill(doubles.view_mut(2..)?, 1.1)?;
    recording.fill(bytes.view_mut(1..6)?, 7)?;
    // SAFETY: the one thread writes an element.
    unsafe { recording.launch_unsafe(Launch::new(1, 1), poke, (&mut bytes, 2, true)) }?;
    let mut replay = recording.finish()?;
    for _ in 0..4 {
        same(&queue.download(&a)?, want.iter().copied());
        replay.run()?;
        want = stepped(&want);
        want.chunks_mut(256).for_each(<[u32]>::reverse);
        want[..3].fill(0x0102_0304);
    }
    same(&queue.download(&doubles)?, [0.0, 0.0].into_iter().chain([1.1; 7]));
    same(&queue.download(&bytes)?, [0, 7, 1, 7, 7, 7, 0]);
    Ok(queue.recording().finish()?.run()?)
}

fn sees_new_contents_and_other_queues(queue: &Queue) -> Check {
    let (other, mut recording) = (queue.device().queue()?, queue.recording());
    let (mut x, mut y) = (queue.zeros::<f32>(LEN)?, queue.zeros::<f32>(LEN)?);
    // One block, to be slow.
    (0..5).try_for_each(|_| recording.launch(Launch::new(1, 256), saxpy, (2.0, &x, &mut y)))?;
    let mut replay = recording.finish()?;
    for value in [1.0, 10.0, 100.0] {
        other.fill(&mut x, value)?;
        replay.run()?;
    }
    same(&other.download(&y)?, vec![1110.0; LEN]);
    Ok(())
}

fn keeps_its_buffers(queue: &Queue) -> Check {
    let (mut y, mut recording) = (queue.zeros::<f32>(LEN)?, queue.device().queue()?.recording());
    recording.launch(Launch::new(1, 256), saxpy, (2.0, &queue.upload(&vec![3.0; LEN])?, &mut y))?;
    // If the input's memory was freed, this is likely to get it.
    let _reuse = queue.upload(&vec![100.0f32; LEN])?;
    recording.finish()?.run()?;
    same(&queue.download(&y)?, vec![6.0; LEN]);
    Ok(())
}

fn bad_steps_add_nothing(queue: &Queue) -> Check {
    let (mut values, mut recording) = (queue.upload(&[1, 2, 3])?, queue.recording());
    let mut theirs = opened_again(queue)?.queue()?.zeros::<u32>(3)?;
    rejected(
        recording.launch(Launch::new(1, 2000), step, (&mut values,)),
        ErrorKind::InvalidLaunch,
        "step",
    );
    rejected(
        recording.launch(Launch::cover(3), step, (&mut theirs,)),
        ErrorKind::WrongDevice,
        "step",
    );
    rejected(recording.copy(&theirs, &mut values), ErrorKind::WrongDevice, "belongs to");
    rejected(
        recording.copy(&queue.zeros::<u32>(2)?, &mut values),
        ErrorKind::InvalidArgument,
        "2 elements",
    );
    let no_threads = recording.launch(Launch::cover(0), step, (&mut values,));
    rejected(no_threads, ErrorKind::InvalidLaunch, "no threads");
    recording.launch(Launch::cover(0), step, (values.view_mut(..0)?,))?;
    recording.fill(values.view_mut(1..1)?, 9)?;
    recording.launch(Launch::cover(3), step, (&mut values,))?;
    recording.finish()?.run()?;
    same(&queue.download(&values)?, stepped(&[1, 2, 3]));
    Ok(())
}

fn reports_each_panic(queue: &Queue) -> Check {
    let (x, mut y, mut recording) =
        (queue.upload(&[1.0f32; 2])?, queue.zeros::<f32>(3)?, queue.recording());
    recording.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
    let mut replay = recording.finish()?;
    for _ in 0..3 {
        replay.run()?;
        let panic = panic_of(queue);
        assert!(panic.kernel.ends_with("saxpy") && panic.thread.x == 2, "{panic}");
    }
    same(&queue.download(&y)?, [3.0, 3.0, 0.0]);
    Ok(())
}

/// A replay borrows nothing, so safe code can try this. Each side happens whole or is refused.
fn never_races_with_another_thread(queue: &Queue) -> Check {
    let (other, mut recording) = (queue.device().queue()?, queue.recording());
    let (x, mut y) = (queue.upload(&vec![1.0f32; LEN])?, queue.zeros::<f32>(LEN)?);
    recording.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
    let mut replay = recording.finish()?;
    fn unless_in_use<T>(result: dx_runtime::Result<T>) -> Option<T> {
        result.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::InUse, "{error}")).ok()
    }
    let runs = thread::scope(|scope| {
        let runs = scope.spawn(|| (0..200).filter_map(|_| unless_in_use(replay.run())).count());
        for seen in (0..100).filter_map(|_| unless_in_use(other.download(&y))) {
            same(&seen, vec![seen[0]; LEN]);
        }
        runs.join().unwrap()
    });
    replay.run()?;
    same(&other.download(&y)?, vec![runs as f32 + 1.0; LEN]);
    Ok(())
}
