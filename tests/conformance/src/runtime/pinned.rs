//! Pinned arrays, and copies that run beside the host and beside kernels.

use crate::authoring::demo::saxpy;
use crate::authoring::split::{step, stepped};
use crate::harness::*;
use crate::probes::churn;

cases![
    round_trip_in_parts,
    host_waits_for_copies,
    pipeline_over_three_queues,
    dropped_in_flight,
    reports_a_panic,
    misuse,
    copies_overlap_with_a_kernel,
];
children![copy_beside_a_kernel];

const LEN: usize = 1 << 19;

fn round_trip_in_parts(queue: &Queue) -> Check {
    let (mut host, mut buffer) = (queue.device().pinned::<u32>(6)?, queue.upload(&[9; 4])?);
    same(host.slice(..)?, [0; 6]);
    host.slice_mut(1..)?.copy_from_slice(&[1, 2, 3, 4, 5]);
    queue.write_async(buffer.view_mut(1..3)?, &host, 4..)?;
    queue.read_async(buffer.view(..3)?, &mut host, ..3)?;
    same(host.slice(..)?, [9, 4, 5, 3, 4, 5]);

    let mut empty = queue.device().pinned::<u32>(0)?;
    queue.read_async(buffer.view(4..)?, &mut empty, ..)?;
    assert!(empty.is_empty() && empty.slice(..)?.is_empty() && host.len() == 6);
    Ok(())
}

fn host_waits_for_copies(queue: &Queue) -> Check {
    let (start, mut host) = (inputs::random(LEN), queue.device().pinned::<u32>(LEN)?);
    let (mut busy, mut buffer) = (queue.zeros::<u32>(LEN)?, queue.zeros::<u32>(LEN)?);
    host.slice_mut(..)?.copy_from_slice(&start);
    // One block, to be slow.
    queue.launch(Launch::new(1, 256), step, (&mut busy,))?;
    queue.write_async(&mut buffer, &host, ..)?;
    host.slice_mut(..)?.fill(UNTOUCHED);
    queue.launch(Launch::new(1, 256), step, (&mut buffer,))?;
    queue.read_async(&buffer, &mut host, ..)?;
    same(host.slice(..)?, stepped(&start));
    Ok(())
}

/// One queue writes, one computes and one reads, through two buffers. Nothing but dx orders them.
fn pipeline_over_three_queues(queue: &Queue) -> Check {
    const PART: usize = LEN / 16;
    let (device, start) = (queue.device(), inputs::random(LEN));
    let (writer, reader) = (device.queue()?, device.queue()?);
    let (mut input, mut output) = (device.pinned::<u32>(LEN)?, device.pinned::<u32>(LEN)?);
    let mut buffers = [queue.zeros::<u32>(PART)?, queue.zeros::<u32>(PART)?];
    for (index, data) in start.chunks(PART).enumerate() {
        let (part, buffer) = (index * PART..(index + 1) * PART, &mut buffers[index % 2]);
        input.slice_mut(part.clone())?.copy_from_slice(data);
        writer.write_async(&mut *buffer, &input, part.clone())?;
        queue.launch(Launch::new(1, 256), step, (&mut *buffer,))?;
        reader.read_async(&*buffer, &mut output, part)?;
    }
    same(output.slice(..)?, start.chunks(PART).flat_map(stepped));
    Ok(())
}

fn dropped_in_flight(queue: &Queue) -> Check {
    let (start, mut host) = (inputs::random(LEN), queue.device().pinned::<u32>(LEN)?);
    let (mut busy, mut buffer) = (queue.zeros::<u32>(LEN)?, queue.zeros::<u32>(LEN)?);
    host.slice_mut(..)?.copy_from_slice(&start);
    queue.launch(Launch::new(1, 256), step, (&mut busy,))?;
    queue.write_async(&mut buffer, &host, ..)?;
    queue.read_async(&busy, &mut host, ..)?;
    drop((busy, host));
    same(queue.device().pinned::<u32>(LEN)?.slice(..)?, vec![0; LEN]);
    same(&queue.download(&buffer)?, start);
    Ok(())
}

fn reports_a_panic(queue: &Queue) -> Check {
    let (x, mut y) = (queue.upload(&[1.0f32; 2])?, queue.zeros::<f32>(3)?);
    let (reader, mut host) = (queue.device().queue()?, queue.device().pinned::<f32>(3)?);
    queue.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
    reader.read_async(&y, &mut host, ..)?;
    rejected(host.slice(..), ErrorKind::Panic, "saxpy");
    same(host.slice(..)?, [1.0, 1.0, 0.0]);
    assert_eq!(panic_of(&reader), panic_of(queue));
    Ok(())
}

fn misuse(queue: &Queue) -> Check {
    let (mut host, mut buffer) = (queue.device().pinned::<u32>(4)?, queue.upload(&[1, 2, 3])?);
    rejected(host.slice(2..5), ErrorKind::InvalidArgument, "2..5");
    rejected(
        queue.write_async(&mut buffer, &host, ..),
        ErrorKind::InvalidArgument,
        "4 elements to 3",
    );
    rejected(queue.read_async(&buffer, &mut host, 2..5), ErrorKind::InvalidArgument, "2..5");
    let other = opened_again(queue)?.pinned::<u32>(3)?;
    rejected(queue.write_async(&mut buffer, &other, ..), ErrorKind::WrongDevice, "another device");
    rejected(queue.device().pinned::<u64>(usize::MAX), ErrorKind::OutOfMemory, "no memory");
    same(&queue.download(&buffer)?, [1, 2, 3]);
    Ok(())
}

/// In a child, where no other case's free or build makes the driver wait for the whole GPU.
fn copies_overlap_with_a_kernel(queue: &Queue) -> Check {
    match queue.device().is_gpu() {
        true => Child::named("copy_beside_a_kernel").output_on(queue.device()).map(drop),
        false => Err(Stop::Skipped("only a GPU has an engine for copies")),
    }
}

fn copy_beside_a_kernel() -> Check {
    let (device, start) = (Device::best()?, inputs::random(LEN));
    let (queue, copier) = (device.queue()?, device.queue()?);
    let (mut busy, mut buffer) = (queue.zeros::<u32>(1)?, copier.zeros::<u32>(LEN)?);
    let (mut input, mut output) = (device.pinned::<u32>(LEN)?, device.pinned::<u32>(LEN)?);
    input.slice_mut(..)?.copy_from_slice(&start);
    // However slow the copies are, one of these kernels outlasts them unless they wait for it.
    for rounds in (20..30).map(|bits| 1 << bits) {
        queue.launch(Launch::new(1, 1), churn, (rounds, &mut busy))?;
        let kernel = queue.record_event()?;
        copier.write_async(&mut buffer, &input, ..)?;
        copier.read_async(&buffer, &mut output, ..)?;
        let copied = output.slice(..)?;
        let overlapped = !kernel.is_done()?;
        same(copied, start.iter().copied());
        if overlapped {
            return Ok(());
        }
    }
    panic!("the copies always ended after the kernel");
}
