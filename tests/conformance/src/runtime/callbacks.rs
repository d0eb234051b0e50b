//! Host functions in a queue.

use std::sync::{Arc, Mutex, mpsc};

use rayon::prelude::*;

use crate::authoring::demo::saxpy;
use crate::authoring::split::{step, stepped};
use crate::harness::*;

cases![
    run_in_order_after_the_work,
    may_use_their_own_queue,
    do_not_hold_back_the_device,
    rayons_workers_may_wait_for_them,
    learn_of_a_panic,
    their_panic_is_the_next_error,
    run_when_the_queue_is_dropped,
];

const LEN: usize = 1 << 18;

fn run_in_order_after_the_work(queue: &Queue) -> Check {
    let (mut values, seen) = (queue.zeros::<u32>(LEN)?, Arc::new(Mutex::new(Vec::new())));
    for round in 0..20 {
        queue.launch(Launch::new(1, 256), step, (&mut values,))?;
        let (event, seen) = (queue.record_event()?, seen.clone());
        queue.on_done(move |done| {
            seen.lock().unwrap().push((round, done.is_ok(), event.is_done().ok()))
        })?;
    }
    queue.wait()?;
    same(&seen.lock().unwrap(), (0..20).map(|round| (round, true, Some(true))));
    Ok(())
}

fn may_use_their_own_queue(queue: &Queue) -> Check {
    let (own, mut values, (sender, results)) =
        (queue.clone(), queue.upload(&[1, 2, 3])?, mpsc::channel());
    queue.on_done(move |_| {
        own.launch(Launch::cover(3), step, (&mut values,)).unwrap();
        let result = own.download(&values).unwrap();
        drop(values);
        own.device().clear_pool();
        own.on_done(move |_| sender.send(result).unwrap()).unwrap();
    })?;
    same(&results.recv()?, stepped(&[1, 2, 3]));
    Ok(())
}

fn do_not_hold_back_the_device(queue: &Queue) -> Check {
    let ((release, released), mut values) = (mpsc::channel(), queue.upload(&[1, 2, 3])?);
    queue.on_done(move |_| released.recv().unwrap())?;
    queue.launch(Launch::cover(3), step, (&mut values,))?;
    same(&queue.download(&values)?, stepped(&[1, 2, 3]));
    Ok(release.send(())?)
}

/// On the CPU backend the callbacks' launches need those same workers.
fn rayons_workers_may_wait_for_them(queue: &Queue) -> Check {
    let launch_later = |_| {
        let (own, other) = (queue.device().queue()?, queue.clone());
        let (mut values, (sender, result)) = (own.zeros::<u32>(LEN)?, mpsc::channel());
        own.on_done(move |_| {
            other.launch(Launch::cover(LEN), step, (&mut values,)).unwrap();
            sender.send(other.download(&values).unwrap()).unwrap();
        })?;
        own.wait()?;
        same(&result.try_recv()?, stepped(&vec![0; LEN]));
        Ok(())
    };
    (0..2 * rayon::current_num_threads()).into_par_iter().try_for_each(launch_later)
}

fn learn_of_a_panic(queue: &Queue) -> Check {
    let (x, mut y, (sender, outcomes)) =
        (queue.zeros::<f32>(2)?, queue.zeros::<f32>(3)?, mpsc::channel());
    queue.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
    queue.on_done(move |done| sender.send(done).unwrap())?;
    rejected(outcomes.recv()?, ErrorKind::Panic, "saxpy");
    assert_eq!(panic_of(queue).thread.x, 2);
    Ok(())
}

fn their_panic_is_the_next_error(queue: &Queue) -> Check {
    let (sender, later) = mpsc::channel();
    // This skips the hook, which would print.
    queue.on_done(|_| std::panic::resume_unwind(std::boxed::Box::new("on purpose")))?;
    queue.on_done(move |done| sender.send(done.is_ok()).unwrap())?;
    rejected(queue.wait(), ErrorKind::Callback, "on purpose");
    assert!(later.try_recv()?);
    Ok(())
}

fn run_when_the_queue_is_dropped(queue: &Queue) -> Check {
    let (sender, received) = mpsc::channel();
    let (first, second) = (queue.device().queue()?, queue.device().queue()?);
    let (mut values, from_first) = (first.zeros::<u32>(LEN)?, sender.clone());
    first.launch(Launch::new(1, 256), step, (&mut values,))?;
    first.on_done(move |_| from_first.send(1).unwrap())?;
    drop(first);
    assert_eq!(received.try_recv()?, 1);

    // Here the callback has the last handle.
    let (last, (release, released)) = (second.clone(), mpsc::channel());
    second.on_done(move |_| {
        released.recv().unwrap();
        drop(last);
        sender.send(2).unwrap();
    })?;
    drop(second);
    release.send(())?;
    assert_eq!(received.recv()?, 2);
    Ok(())
}
