//! Which calls report a panic, where there are several queues or host threads.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use super::reports::fail_between;
use crate::harness::*;
use crate::probes::churn;

cases![
    it_follows_the_data_to_other_queues,
    it_is_not_passed_over_while_its_kernel_runs,
    own_panic_comes_first,
    it_outlives_its_queue,
    it_does_not_linger_in_a_dropped_queue,
    each_thread_that_launched_is_told,
    none_is_lost_to_a_thread_that_only_waits,
];

/// Queues a launch in which one of three threads panics, and gives its output.
pub fn failing(queue: &Queue, thread: usize) -> Check<Buffer<u32>> {
    let mut out = queue.zeros(3)?;
    queue.launch(Launch::new(1, 256), fail_between, ([thread, thread + 1], &mut out))?;
    Ok(out)
}

fn it_follows_the_data_to_other_queues(queue: &Queue) -> Check {
    let device = queue.device();
    let (second, third, fourth) = (device.queue()?, device.queue()?, device.queue()?);
    let (input, out, _) = (queue.upload(&[7u32])?, failing(queue, 1)?, failing(&second, 2)?);
    same(&third.download(&input)?, [7]);

    let mut copy = third.zeros::<u32>(3)?;
    third.copy(&out, &mut copy)?;
    rejected(fourth.download(&copy), ErrorKind::Panic, "thread (1, 0, 0)");
    same(&fourth.download(&copy)?, [0, 0, 2]);
    assert_eq!([&third, &second, queue].map(|queue| panic_of(queue).thread.x), [1, 2, 1]);
    // The panic has been reported to this thread, so reading its output is not an error.
    same(&second.download(&out)?, [0, 0, 2]);
    Ok(())
}

fn it_is_not_passed_over_while_its_kernel_runs(queue: &Queue) -> Check {
    let (second, third) = (queue.device().queue()?, queue.device().queue()?);
    let (mut clean, mut copy) = (second.zeros::<u32>(1)?, second.zeros::<u32>(3)?);
    // llvmpipe ends so long a loop early, and dx reports that as a panic. Meeting it here ends the
    // case, before it can be taken for the panic under test.
    queue.launch(Launch::new(1, 1), churn, (1 << 23, &mut queue.zeros::<u32>(1)?))?;
    queue.wait()?;
    second.write(&mut clean, &[7])?;
    queue.launch(Launch::new(1, 1), churn, (1 << 23, &mut queue.zeros::<u32>(1)?))?;
    let out = failing(queue, 1)?;
    second.copy(&out, &mut copy)?;
    // `clean` depends on no panic, but dx may not know that. One of the downloads must report it.
    let (first, then) = (third.download(&clean), third.download(&out));
    rejected(first.and(then), ErrorKind::Panic, "fail_between");
    assert_eq!(panic_of(&second), panic_of(queue));
    Ok(())
}

fn own_panic_comes_first(queue: &Queue) -> Check {
    let (second, out) = (queue.device().queue()?, failing(queue, 1)?);
    second.copy(&out, &mut failing(&second, 2)?)?;
    rejected(second.wait(), ErrorKind::Panic, "thread (2, 0, 0)");
    assert_eq!([&second, queue].map(|queue| panic_of(queue).thread.x), [1, 1]);
    Ok(())
}

fn it_outlives_its_queue(queue: &Queue) -> Check {
    let out = failing(&queue.device().queue()?, 1)?;
    rejected(queue.download(&out), ErrorKind::Panic, "fail_between");
    same(&queue.download(&out)?, [0, 0, 2]);
    same(&queue.device().queue()?.download(&out)?, [0, 0, 2]);
    Ok(())
}

fn it_does_not_linger_in_a_dropped_queue(queue: &Queue) -> Check {
    let (device, out) = (queue.device(), failing(queue, 1)?);
    let mut copy = queue.upload(&[9; 3])?;
    device.queue()?.copy(&out, &mut copy)?;
    rejected(device.queue()?.download(&copy), ErrorKind::Panic, "fail_between");
    panic_of(queue);
    same(&device.queue()?.download(&copy)?, [0, 0, 2]);
    Ok(())
}

fn each_thread_that_launched_is_told(queue: &Queue) -> Check {
    let (clean, out) = (queue.upload(&[7u32])?, failing(queue, 1)?);
    thread::scope(|scope| {
        scope.spawn(|| rejected(queue.download(&clean), ErrorKind::Panic, "fail_between"));
    });
    assert!(thread::scope(|scope| scope.spawn(|| queue.wait().is_ok()).join().unwrap()));
    rejected(queue.download(&out), ErrorKind::Panic, "fail_between");
    same(&queue.download(&out)?, [0, 0, 2]);
    Ok(())
}

/// The waiting thread may clear the fault record at any moment during the other thread's launches.
fn none_is_lost_to_a_thread_that_only_waits(queue: &Queue) -> Check {
    let is_over = AtomicBool::new(false);
    let told = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(SeqCst) {
                drop(queue.wait());
                thread::yield_now();
            }
        });
        let round =
            |i: usize| Some(queue.download(&failing(queue, i % 3).ok()?).err()?.panic()?.thread.x);
        let told: Vec<_> = (0..300).map(round).collect();
        is_over.store(true, SeqCst);
        told
    });
    same(&told, (0..300).map(|i| Some(i % 3)));
    Ok(())
}
