//! Poisoned memory: which reads report it, what spreads it and what clears it.

use std::sync::mpsc;

use super::audience::failing;
use crate::authoring::demo::saxpy;
use crate::authoring::split::step;
use crate::harness::*;

cases![
    a_third_thread_is_told,
    later_work_spreads_it,
    rewriting_clears_it,
    rewriting_element_by_element_clears_it,
    confirmed_memory_stays_clean,
    a_replay_spreads_and_clears_it,
    it_crosses_devices,
    it_reaches_pinned_memory,
    it_passes_through_foreign_work,
    a_late_callback_is_told,
    a_buffer_may_fail_many_times,
    many_queues_write_one_buffer,
];

/// Whether a new reader gets the panic. Its second read must succeed.
#[track_caller]
fn is_poisoned<T: dx_runtime::Pod>(queue: &Queue, memory: View<'_, T>) -> bool {
    let (first, second) =
        on_a_new_thread(|| (queue.download(memory).map(drop), queue.download(memory).map(drop)));
    second.expect("a reader is told once");
    first.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Panic, "{error}")).is_err()
}

/// The output of a launch whose panic this thread has handled.
fn handled(queue: &Queue) -> Check<Buffer<u32>> {
    let out = failing(queue, 1)?;
    panic_of(queue);
    Ok(out)
}

fn a_third_thread_is_told(queue: &Queue) -> Check {
    let clean = queue.upload(&[7u32])?;
    let out = on_a_new_thread(|| failing(queue, 1))?;
    on_a_new_thread(|| rejected(queue.download(&clean), ErrorKind::Panic, "fail_between"));
    for reader in [queue, &queue.device().queue()?] {
        on_a_new_thread(|| {
            reader.wait()?;
            same(&reader.download(&clean)?, [7]);
            rejected(reader.download(&out), ErrorKind::Panic, "thread (1, 0, 0)");
            same(&reader.download(&out)?, [0, 0, 2]);
            Check::Ok(())
        })?;
    }
    Ok(())
}

fn later_work_spreads_it(queue: &Queue) -> Check {
    let (out, other) = (handled(queue)?, queue.device().queue()?);
    let (mut copy, mut sum) = (queue.zeros::<u32>(6)?, queue.zeros::<f32>(3)?);
    other.copy(&out, copy.view_mut(3..)?)?;
    // SAFETY: neither type has padding.
    let floats = unsafe { copy.view(3..)?.cast::<f32>() }?;
    queue.launch(Launch::new(1, 256), saxpy, (0.0, floats, &mut sum))?;
    // The panic has been reported to this thread, so its reads succeed.
    queue.device().queue()?.download(&sum)?;
    other.wait()?;
    queue.wait()?;
    assert!(is_poisoned(queue, sum.view(..)?) && is_poisoned(queue, copy.view(5..)?));
    assert!(!is_poisoned(queue, copy.view(..3)?));
    Ok(())
}

fn rewriting_clears_it(queue: &Queue) -> Check {
    let (clean, host) = (queue.upload(&[5u32; 3])?, queue.device().pinned::<u32>(3)?);
    let other = queue.device().queue()?;
    type Rewrite<'a> = &'a dyn Fn(ViewMut<'_, u32>) -> dx_runtime::Result<()>;
    let rewrites: [Rewrite<'_>; 5] = [
        &|to| queue.write(to, &[1, 2]),
        &|to| queue.fill(to, 9),
        &|to| other.fill(to, 9),
        &|to| queue.copy(clean.view(1..)?, to),
        &|to| queue.write_async(to, &host, 1..),
    ];
    for rewrite in rewrites {
        let mut out = handled(queue)?;
        rewrite(out.view_mut(1..)?)?;
        assert!(!is_poisoned(queue, out.view(1..)?) && is_poisoned(queue, out.view(..)?));
        rewrite(out.view_mut(..2)?)?;
        assert!(!is_poisoned(queue, out.view(..)?));
    }

    // A kernel may read what it is given to write, or skip some of it.
    let mut out = handled(queue)?;
    queue.launch(Launch::new(1, 256), step, (&mut out,))?;
    assert!(is_poisoned(queue, out.view(..)?));

    let own = opened_again(queue)?.queue()?;
    drop(handled(&own)?);
    let reused = own.zeros::<u32>(3)?;
    assert!(!is_poisoned(&own, reused.view(..)?));
    Ok(())
}

fn rewriting_element_by_element_clears_it(queue: &Queue) -> Check {
    const LEN: usize = 400;
    let (x, mut y) = (queue.zeros::<f32>(1)?, queue.zeros::<f32>(LEN)?);
    queue.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
    panic_of(queue);
    let mut order = Vec::from_iter(0..LEN);
    fastrand::Rng::with_seed(0).shuffle(&mut order);
    for &i in &order[1..] {
        queue.fill(y.view_mut(i..=i)?, 1.0)?;
    }
    assert!(is_poisoned(queue, y.view(..)?));
    queue.fill(y.view_mut(order[0]..=order[0])?, 1.0)?;
    assert!(!is_poisoned(queue, y.view(..)?));
    Ok(())
}

/// A wait that follows a launch, on any queue, confirms that the launch did not panic.
fn confirmed_memory_stays_clean(queue: &Queue) -> Check {
    let other = queue.device().queue()?;
    for waiter in [queue, &other] {
        let (mut first, mut copy) = (queue.zeros::<u32>(3)?, other.zeros::<u32>(3)?);
        queue.launch(Launch::new(1, 256), step, (&mut first,))?;
        other.copy(&first, &mut copy)?;
        waiter.wait()?;
        let (out, mut later) = (handled(queue)?, queue.zeros::<u32>(3)?);
        queue.launch(Launch::new(1, 256), step, (&mut later,))?;
        for clean in [&first, &copy, &later] {
            assert!(!is_poisoned(&other, clean.view(..)?));
        }
        assert!(is_poisoned(&other, out.view(..)?));
    }
    Ok(())
}

fn a_replay_spreads_and_clears_it(queue: &Queue) -> Check {
    let (mut input, mut out) = (handled(queue)?, queue.zeros::<u32>(3)?);
    let mut recording = queue.recording();
    recording.copy(input.view(..1)?, out.view_mut(..1)?)?;
    recording.fill(out.view_mut(1..)?, 4)?;
    recording.launch(Launch::new(1, 256), step, (&mut out,))?;
    let mut replay = recording.finish()?;
    replay.run()?;
    assert!(is_poisoned(queue, out.view(..)?));
    queue.fill(&mut input, 1)?;
    replay.run()?;
    assert!(!is_poisoned(queue, out.view(..)?));

    let (x, mut y) = (queue.zeros::<f32>(2)?, queue.zeros::<f32>(3)?);
    let mut recording = queue.recording();
    recording.fill(&mut y, 0.0)?;
    recording.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
    recording.finish()?.run()?;
    panic_of(queue);
    assert!(is_poisoned(queue, y.view(..)?));
    Ok(())
}

fn it_crosses_devices(queue: &Queue) -> Check {
    let (out, clean) = (handled(queue)?, queue.upload(&[7u32; 3])?);
    for device in Device::all()? {
        let other = device.queue()?;
        let mut copy = other.zeros::<u32>(3)?;
        queue.copy_across(&out, &other, &mut copy)?;
        same(&other.download(&copy)?, [0, 0, 2]);
        assert!(is_poisoned(&other, copy.view(..)?), "{device}");
        queue.copy_across(&clean, &other, &mut copy)?;
        assert!(!is_poisoned(&other, copy.view(..)?), "{device}");
    }
    Ok(())
}

fn it_reaches_pinned_memory(queue: &Queue) -> Check {
    let (out, mut back) = (handled(queue)?, queue.zeros::<u32>(3)?);
    let mut host = queue.device().pinned::<u32>(6)?;
    queue.read_async(&out, &mut host, 3..)?;
    same(host.slice(..)?, [0, 0, 0, 0, 0, 2]);
    on_a_new_thread(|| {
        same(host.slice(..3)?, [0; 3]);
        rejected(host.slice(4..), ErrorKind::Panic, "fail_between");
        same(host.slice(3..)?, [0, 0, 2]);
        Check::Ok(())
    })?;
    queue.write_async(&mut back, &host, 3..)?;
    assert!(is_poisoned(queue, back.view(..)?));
    host.slice_mut(3..)?.fill(1);
    queue.write_async(&mut back, &host, 3..)?;
    assert!(!is_poisoned(queue, back.view(..)?));

    // `slice` is a wait too, so it reports a kernel ahead of its copy that wrote other memory.
    let _unrelated = failing(queue, 2)?;
    queue.read_async(&back, &mut host, ..3)?;
    queue.read_async(&back, &mut host, 3..)?;
    rejected(host.slice(..3), ErrorKind::Panic, "thread (2, 0, 0)");
    on_a_new_thread(|| host.slice(..3).map(|clean| same(clean, [1; 3])))?;
    assert_eq!(panic_of(queue).thread.x, 2);
    Ok(())
}

fn it_passes_through_foreign_work(queue: &Queue) -> Check {
    let (input, other) = (handled(queue)?, queue.device().queue()?);
    let [mut before, mut after, mut apart] = [(); 3].map(|()| queue.zeros::<u32>(3).unwrap());
    other.raw_memory_mut(&mut before)?;
    other.raw_memory(&input)?;
    other.raw_memory_mut(&mut after)?;
    other.fill(&mut apart, 1)?;
    other.raw_memory_mut(&mut apart)?;
    assert!(is_poisoned(queue, before.view(..)?) && is_poisoned(queue, after.view(..)?));
    assert!(!is_poisoned(queue, apart.view(..)?));
    Ok(())
}

/// The callback runs only after a download has taken the error.
fn a_late_callback_is_told(queue: &Queue) -> Check {
    let ((release, released), (sender, outcomes)) = (mpsc::channel(), mpsc::channel());
    queue.on_done(move |_| released.recv().unwrap())?;
    let out = failing(queue, 1)?;
    queue.on_done(move |done| sender.send(done).unwrap())?;
    rejected(queue.download(&out), ErrorKind::Panic, "fail_between");
    release.send(())?;
    rejected(outcomes.recv()?, ErrorKind::Panic, "fail_between");
    Ok(())
}

fn a_buffer_may_fail_many_times(queue: &Queue) -> Check {
    let (x, mut y) = (queue.upload(&[1.0f32; 2])?, queue.zeros::<f32>(3)?);
    for round in 1..=100 {
        queue.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
        panic_of(queue);
        same(&queue.download(&y)?, [round as f32, round as f32, 0.0]);
    }
    assert!(is_poisoned(queue, y.view(..)?));
    Ok(())
}

/// There are more queues than the unconfirmed epochs that a buffer tracks. An early one panics.
fn many_queues_write_one_buffer(queue: &Queue) -> Check {
    const QUEUES: usize = 200;
    let (x, mut y) = (queue.upload(&[1.0f32; 3])?, queue.zeros::<f32>(3)?);
    let queues = (0..QUEUES).map(|_| queue.device().queue()).collect::<Result<Vec<_>, _>>()?;
    for (index, queue) in queues.iter().enumerate() {
        let x = x.view(..if index == 5 { 2 } else { 3 })?;
        queue.launch(Launch::new(1, 256), saxpy, (1.0, x, &mut y))?;
    }
    assert!(is_poisoned(queue, y.view(..)?));
    for (index, queue) in queues.iter().enumerate().rev() {
        assert_eq!(queue.wait().is_err(), index >= 5, "queue {index}");
    }
    same(&queue.download(&y)?, [QUEUES, QUEUES, QUEUES - 1].map(|count| count as f32));
    Ok(())
}
