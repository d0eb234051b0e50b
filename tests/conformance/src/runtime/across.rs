//! Work that spans devices.

use crate::authoring::demo::saxpy;
use crate::authoring::split::{step, stepped};
use crate::harness::*;

cases![copies_to_every_device, copy_carries_a_panic, peer_access, queue_waits_for_any_event];

/// A queue on a newly opened `Device` for each device found, including the one under test.
fn other_queues() -> Check<Vec<Queue>> {
    Ok(Device::all()?.iter().map(Device::queue).collect::<Result<_, _>>()?)
}

fn copies_to_every_device(queue: &Queue) -> Check {
    // A copy through the host goes in pieces, and this needs more than one.
    const LEN: usize = (16 << 20) / 4 + 1000;
    let start = inputs::random(LEN);
    let want = stepped(&start);
    for other in other_queues()?.iter().chain([queue]) {
        let (mut from, mut to) = (queue.upload(&start)?, other.zeros::<u32>(LEN)?);
        queue.launch(Launch::cover(LEN), step, (&mut from,))?;
        queue.copy_across(from.view(1..)?, other, to.view_mut(..LEN - 1)?)?;
        queue.fill(&mut from, UNTOUCHED)?;
        same(&other.download(&to)?, want[1..].iter().copied().chain([0]));
        rejected(
            queue.copy_across(&from, other, to.view_mut(1..)?),
            ErrorKind::InvalidArgument,
            "elements",
        );
        if other.device() != queue.device() {
            rejected(
                other.copy_across(&from, queue, &mut to),
                ErrorKind::WrongDevice,
                "belongs to",
            );
        }
    }
    Ok(())
}

fn copy_carries_a_panic(queue: &Queue) -> Check {
    let other = opened_again(queue)?.queue()?;
    let (x, mut y, mut to) =
        (queue.zeros::<f32>(2)?, queue.zeros::<f32>(3)?, other.zeros::<f32>(3)?);
    queue.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
    let copied = queue.copy_across(&y, &other, &mut to).and_then(|()| other.download(&to));
    rejected(copied, ErrorKind::Panic, "saxpy");
    // Only CUDA queues such a copy without a wait, so only there is the panic still pending.
    assert_eq!(queue.wait().is_err(), queue.device().backend() == Backend::Cuda);
    Ok(())
}

fn peer_access(queue: &Queue) -> Check {
    let (own, start) = (opened_again(queue)?.queue()?, inputs::random(1 << 18));
    let device = own.device();
    for peer in other_queues()? {
        let (mut theirs, there) = (peer.upload(&start)?, peer.device());
        rejected(own.download(&theirs), ErrorKind::WrongDevice, "copy_across");
        let can = device.can_access_peer(there)?;
        if (there.backend(), there.index()) == (device.backend(), device.index()) {
            assert_eq!(can, device.backend() != Backend::OpenCl);
        }
        if !can {
            rejected(device.enable_peer_access(there), ErrorKind::Unsupported, "copy_across");
            continue;
        }
        device.enable_peer_access(there)?;
        device.enable_peer_access(there)?;
        for queue in [&own, &peer, &own] {
            queue.launch(Launch::new(1, 256), step, (&mut theirs,))?;
        }
        same(&peer.download(&theirs)?, stepped(&stepped(&stepped(&start))));
        rejected(peer.download(&own.zeros::<u8>(1)?), ErrorKind::WrongDevice, "belongs to");
    }
    Ok(())
}

fn queue_waits_for_any_event(queue: &Queue) -> Check {
    let mut busy = queue.zeros::<u32>(1 << 19)?;
    for other in other_queues()?.into_iter().chain([queue.device().queue()?]) {
        queue.launch(Launch::new(1, 256), step, (&mut busy,))?;
        let event = queue.record_event()?;
        other.wait_for(&event)?;
        other.record_event()?.wait()?;
        assert!(event.is_done()?, "{other:?}");
    }
    Ok(())
}
