//! Runtimes that lost track of queued work.

use crate::authoring::split::{step, stepped};
use crate::harness::*;

cases![
    upload_unfinished_at_launch,
    empty_launch_fails_later,
    out_of_memory_spoils_the_device,
    results_invisible_to_the_host,
    handles_dropped_under_queued_work
];

// Rust-GPU/rust-cuda#15
fn upload_unfinished_at_launch(queue: &Queue) -> Check {
    for round in 0..1000 {
        let fresh = vec![round; if round % 100 == 0 { 1 << 18 } else { 2048 }];
        let mut buffer = queue.upload(&fresh)?;
        queue.launch(Launch::cover(fresh.len()), step, (&mut buffer,))?;
        same(&queue.download(&buffer)?, stepped(&fresh));
    }
    Ok(())
}

fn still_works(queue: &Queue) -> Check {
    let mut buffer = queue.upload(&[1, 2, 3])?;
    queue.launch(Launch::cover(3), step, (&mut buffer,))?;
    same(&queue.download(&buffer)?, [4, 8, 12]);
    Ok(())
}

// tracel-ai/cubecl#1349
fn empty_launch_fails_later(queue: &Queue) -> Check {
    let mut empty = queue.zeros::<u32>(0)?;
    queue.launch(Launch::cover(empty.len()), step, (&mut empty,))?;
    same(&queue.download(&empty)?, []);
    still_works(queue)
}

// tracel-ai/cubecl#1401. No device has 256 TiB, and no host can map that much.
fn out_of_memory_spoils_the_device(queue: &Queue) -> Check {
    rejected(queue.zeros::<u32>(1 << 46), ErrorKind::OutOfMemory, queue.device().name());
    still_works(queue)
}

// kenba/opencl3#32
fn results_invisible_to_the_host(queue: &Queue) -> Check {
    let mut want = inputs::random(100_000);
    let (mut buffer, mut got) = (queue.upload(&want)?, vec![0; want.len()]);
    for _ in 0..3 {
        queue.launch(Launch::cover(want.len()), step, (&mut buffer,))?;
        queue.read(&buffer, &mut got)?;
        want = stepped(&want);
        same(&got, want.iter().copied());
    }
    Ok(())
}

// kenba/opencl3#51 and #52
fn handles_dropped_under_queued_work(queue: &Queue) -> Check {
    let len = 1 << 20;
    let device = opened_again(queue)?;
    let queue = device.queue()?;
    let mut source = inputs::random(len);
    let want = stepped(&source);
    let (mut input, mut output) = (queue.upload(&source)?, queue.zeros::<u32>(len)?);
    source.fill(UNTOUCHED);
    // One block, to be slow.
    queue.launch(Launch::new(1, 256), step, (&mut input,))?;
    queue.copy(&input, &mut output)?;
    drop((source, input, device));
    // If the input's memory was freed too soon, this is likely to get it.
    let _reuse = queue.device().queue()?.upload(&vec![UNTOUCHED; len])?;
    same(&queue.download(&output)?, want);
    Ok(())
}
