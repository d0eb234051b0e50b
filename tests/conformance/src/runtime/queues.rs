//! The order of work, on one queue and across several.

use std::thread;

use crate::authoring::demo::saxpy;
use crate::authoring::split::{step, stepped};
use crate::harness::*;

cases![
    one_queue_keeps_its_order,
    buffer_moves_between_queues,
    write_waits_for_readers_elsewhere,
    buffer_outlives_its_queue,
    host_threads_share_a_queue,
    device_opened_twice,
];

/// Long enough that a launch is still running when the next call is made.
const LEN: usize = 1 << 19;

fn one_queue_keeps_its_order(queue: &Queue) -> Check {
    let (mut a, mut b) = (queue.zeros::<u32>(LEN)?, queue.zeros::<u32>(LEN)?);
    queue.fill(&mut a, 5)?;
    queue.launch(Launch::cover(LEN), step, (&mut a,))?;
    queue.copy(&a, &mut b)?;
    queue.write(&mut a, &vec![1; LEN])?;
    queue.launch(Launch::cover(LEN), step, (&mut b,))?;
    same(&queue.download(&b)?, stepped(&stepped(&vec![5; LEN])));
    same(&queue.download(&a)?, vec![1; LEN]);
    Ok(())
}

fn buffer_moves_between_queues(queue: &Queue) -> Check {
    let queues = [queue.clone(), queue.device().queue()?, queue.device().queue()?];
    let mut want = inputs::random(LEN);
    let mut buffer = queue.upload(&want)?;
    for queue in queues.iter().cycle().take(20) {
        queue.launch(Launch::cover(LEN), step, (&mut buffer,))?;
    }
    let got = queues[2].download(&buffer)?;
    (0..20).for_each(|_| want = stepped(&want));
    same(&got, want);
    Ok(())
}

fn write_waits_for_readers_elsewhere(queue: &Queue) -> Check {
    let other = queue.device().queue()?;
    let (mut x, mut y) = (queue.upload(&vec![1.0f32; LEN])?, queue.zeros::<f32>(LEN)?);
    for _ in 0..10 {
        // One block, to be slow.
        other.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
    }
    queue.fill(&mut x, 100.0)?;
    same(&queue.download(&y)?, vec![10.0; LEN]);
    Ok(())
}

fn buffer_outlives_its_queue(queue: &Queue) -> Check {
    let (start, other) = (inputs::random(LEN), queue.device().queue()?);
    let mut buffer = other.upload(&start)?;
    other.launch(Launch::cover(LEN), step, (&mut buffer,))?;
    drop(other);
    same(&queue.download(&buffer)?, stepped(&start));
    Ok(())
}

fn host_threads_share_a_queue(queue: &Queue) -> Check {
    let x = queue.upload(&[1.0f32; 1000])?;
    let work = |n: usize| -> dx_runtime::Result<Buffer<f32>> {
        let queue = if n < 2 { queue.clone() } else { queue.device().queue()? };
        let mut y = queue.zeros::<f32>(1000)?;
        for _ in 0..100 {
            queue.launch(Launch::cover(1000), saxpy, (n as f32 + 1.0, &x, &mut y))?;
        }
        Ok(y)
    };
    let results = thread::scope(|scope| {
        [0, 1, 2, 3].map(|n| scope.spawn(move || work(n))).map(|thread| thread.join())
    });
    // Each buffer is read and freed on another thread than the one that made it.
    for (y, want) in results.into_iter().zip([100.0, 200.0, 300.0, 400.0]) {
        same(&queue.download(&y.unwrap()?)?, [want; 1000]);
    }
    Ok(())
}

fn device_opened_twice(queue: &Queue) -> Check {
    let start = inputs::random(100);
    let mut first = queue.upload(&start)?;
    {
        let again = opened_again(queue)?.queue()?;
        let mut second = again.upload(&start)?;
        again.launch(Launch::cover(100), step, (&mut second,))?;
        same(&again.download(&second)?, stepped(&start));
    }
    // Closing one must not close the other.
    queue.launch(Launch::cover(100), step, (&mut first,))?;
    same(&queue.download(&first)?, stepped(&start));
    Ok(())
}
