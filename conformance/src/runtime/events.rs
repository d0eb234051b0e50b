//! Events, the description of a device, and the driver's own handles.

use std::time::{Duration, Instant};

use dx_runtime::interop::{RawDevice, RawMemory, RawQueue};

use crate::authoring::split::step;
use crate::harness::*;

cases![events_time_the_work_between_them, events_of_two_devices, description, raw_handles, casts];

fn events_time_the_work_between_them(queue: &Queue) -> Check {
    let mut buffer = queue.zeros::<u32>(1 << 18)?;
    let (host_start, start) = (Instant::now(), queue.record()?);
    queue.launch(Launch::new(1, 256), step, (&mut buffer,))?;
    let end = queue.record()?;
    let between = end.since(&start)?;
    assert!(start.is_done()? && end.is_done()?);
    assert!(!between.is_zero() && between <= host_start.elapsed(), "{between:?}");
    assert_eq!(start.since(&end)?, Duration::ZERO);
    Ok(())
}

fn events_of_two_devices(queue: &Queue) -> Check {
    let other =
        Device::open(queue.device().backend(), queue.device().index())?.queue()?.record()?;
    other.wait()?;
    rejected(queue.record()?.since(&other), ErrorKind::WrongDevice, "clocks differ");
    Ok(())
}

fn description(queue: &Queue) -> Check {
    let (info, backend) = (queue.device().info(), queue.device().backend());
    assert!(info.compute_units >= 1);
    assert_eq!(info.memory_bytes >= Some(1 << 20), backend != Backend::Cpu);
    assert!(backend != Backend::Cuda || info.native_warps && info.blocks_make_progress);
    assert!(queue.device().is_gpu() || !info.native_warps);
    Ok(())
}

fn raw_handles(queue: &Queue) -> Check {
    let buffer = queue.upload(&[1u32, 2, 3, 4])?;
    let (whole, part) = (queue.raw_memory(&buffer)?, queue.raw_memory(buffer.view(3..)?)?);
    match (queue.device().raw(), queue.raw(), whole) {
        (RawDevice::Cuda { .. }, RawQueue::Cuda { .. }, RawMemory::Cuda { address }) => {
            assert_eq!(part, RawMemory::Cuda { address: address + 12 });
        }
        (RawDevice::OpenCl { .. }, RawQueue::OpenCl { .. }, RawMemory::OpenCl { memory, .. }) => {
            assert_eq!(part, RawMemory::OpenCl { memory, offset: 12 });
        }
        (RawDevice::Cpu, RawQueue::Cpu, RawMemory::Cpu { address }) => {
            // SAFETY: the buffer is live, and no work uses it.
            assert_eq!(unsafe { address.cast::<[u32; 4]>().read() }, [1, 2, 3, 4]);
        }
        mixed => panic!("the handles are of different backends: {mixed:?}"),
    }
    Ok(())
}

fn casts(queue: &Queue) -> Check {
    let mut buffer = queue.upload(&[1u32, 2, 3, 4, 5])?;
    // SAFETY: none of these types has padding.
    unsafe {
        assert_eq!(queue.download(buffer.view(2..4)?.cast::<u64>()?)?, [4 << 32 | 3]);
        rejected(buffer.view(1..3)?.cast::<u64>(), ErrorKind::InvalidArgument, "alignment 8");
        rejected(buffer.view(..3)?.cast::<u64>(), ErrorKind::InvalidArgument, "12 bytes");
        rejected(buffer.view(..3)?.cast::<()>(), ErrorKind::InvalidArgument, "size 0");
        assert!(buffer.view(1..1)?.cast::<u64>()?.is_empty());
        queue.write(buffer.view_mut(4..)?.cast::<u8>()?.into_view_mut(1..2)?, &[1])?;
    }
    assert_eq!(queue.download(&buffer)?, [1, 2, 3, 4, 0x105]);
    Ok(())
}
