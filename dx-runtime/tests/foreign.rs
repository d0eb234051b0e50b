//! What the arrays of other libraries need: any strides, flips, owners, and errors with no wait.

#![cfg(feature = "cpu")]

use std::sync::Arc;
use std::thread;

use dx_runtime::interop::RawMemory;
use dx_runtime::prelude::*;
use dx_runtime::{ErrorKind, Result};
use dx_std::prelude::*;

fn cpu() -> Result<Queue> {
    Device::open(Backend::Cpu, 0)?.queue()
}

/// The offset of each element in row-major order, where a flipped axis counts from its end.
fn offsets(shape: [usize; 3], strides: [usize; 3], flipped: [bool; 3]) -> Vec<usize> {
    let mut offsets = vec![0];
    for axis in 0..3 {
        let mut steps = Vec::from_iter((0..shape[axis]).map(|i| i * strides[axis]));
        if flipped[axis] {
            steps.reverse();
        }
        offsets = offsets.iter().flat_map(|at| steps.iter().map(move |step| at + step)).collect();
    }
    offsets
}

#[test]
fn views_with_any_strides_are_read_and_flipped_on_every_device() -> Result<()> {
    let values = Vec::from_iter(0..200u32);
    for device in Device::all()? {
        let (queue, mut rng) = (device.queue()?, fastrand::Rng::with_seed(1));
        let buffer = queue.upload(&values)?;
        for _ in 0..200 {
            let shape = [(); 3].map(|()| rng.usize(..5));
            let strides = [(); 3].map(|()| rng.choice([0, 1, 1, 2, 4, 4, 16]).unwrap());
            let (start, flipped) = (rng.usize(..5), [(); 3].map(|()| rng.bool()));
            let at = |flipped| {
                Vec::from_iter(offsets(shape, strides, flipped).iter().map(|at| values[start + at]))
            };

            let view = buffer.view(start..)?.strided(shape, strides)?;
            assert_eq!(queue.download(view)?, at([false; 3]), "{view:?} on {device}");
            let mut copy = queue.zeros_nd(shape)?;
            queue.copy_flipped(view, copy.view_mut(), flipped)?;
            assert_eq!(queue.download(&copy)?, at(flipped), "{view:?}, {flipped:?} on {device}");
        }
    }
    Ok(())
}

#[test]
fn a_view_to_write_never_repeats_an_element() -> Result<()> {
    let (mut buffer, mut rng) = (cpu()?.zeros::<u8>(200)?, fastrand::Rng::with_seed(2));
    let mut accepted = 0;
    for _ in 0..2000 {
        let (shape, strides) =
            ([(); 3].map(|()| rng.usize(1..4)), [(); 3].map(|()| rng.usize(..12)));
        if buffer.view_mut(..)?.strided_mut(shape, strides).is_ok() {
            let mut offsets = offsets(shape, strides, [false; 3]);
            offsets.sort_unstable();
            assert!(offsets.windows(2).all(|pair| pair[0] != pair[1]), "{shape:?}, {strides:?}");
            accepted += 1;
        }
    }
    assert!(accepted > 500, "only {accepted} were accepted");
    Ok(())
}

#[test]
fn a_view_stays_within_its_buffer() -> Result<()> {
    let buffer = cpu()?.zeros::<u8>(10)?;
    assert_eq!(buffer.view(..)?.strided([4], [3])?.len(), 4);
    assert_eq!(buffer.view(..)?.strided([1, 2], [usize::MAX, 9])?.strides(), [2, 9]);
    for (start, shape, strides) in [(1, [1, 4], [0, 3]), (0, [3, 3], [1 << 63, 1 << 63])] {
        let error = buffer.view(start..)?.strided(shape, strides).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
    Ok(())
}

#[test]
fn a_replay_keeps_the_owner_of_a_buffer_that_was_handed_back() -> Result<()> {
    let (queue, mut values) = (cpu()?, vec![0u32; 3]);
    let memory = RawMemory::Cpu { address: values.as_mut_ptr().cast() };
    let owner = Arc::new(values);
    // SAFETY: the vector has that many elements, and is not read until the replay is dropped.
    let mut buffer = unsafe { queue.device().foreign_buffer_with_owner(memory, 3, owner.clone()) }?;
    let mut recording = queue.recording();
    recording.fill(&mut buffer, 7u32)?;
    let mut replay = recording.finish()?;
    // SAFETY: the queue has no work.
    unsafe { queue.hand_back(buffer) };

    assert_eq!(Arc::strong_count(&owner), 2);
    replay.run()?;
    drop(replay);
    assert_eq!(Arc::into_inner(owner), Some(vec![7; 3]));
    Ok(())
}

#[dx_global]
fn expect(is_fine: bool) {
    assert!(is_fine);
}

#[test]
fn a_poll_tells_each_thread_that_launched_once() -> Result<()> {
    let queue = cpu()?;
    queue.launch(Launch::new(1, 1), expect, (true,))?;
    queue.poll()?;

    queue.launch(Launch::new(1, 1), expect, (false,))?;
    let elsewhere = thread::scope(|scope| scope.spawn(|| queue.poll()).join().unwrap());
    assert_eq!(elsewhere.unwrap_err().kind(), ErrorKind::Panic);
    assert_eq!(queue.poll().unwrap_err().kind(), ErrorKind::Panic);
    queue.poll()
}
