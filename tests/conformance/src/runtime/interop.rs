//! The driver's own handles, going out and coming in, and views as other types.

use dx_runtime::interop::{RawDevice, RawMemory, RawQueue};

use crate::authoring::split::{step, stepped};
use crate::harness::*;

cases![raw_handles, foreign_memory, foreign_memory_that_is_wrong, casts];

/// Another buffer stands in for the other library, and is left alone meanwhile.
fn foreign_memory(queue: &Queue) -> Check {
    const LEN: usize = 1 << 18;
    let (start, other) = (inputs::random(LEN), queue.device().queue()?);
    let mut owner = queue.upload(&start)?;
    let raw = queue.raw_memory_mut(owner.view_mut(3..)?)?;
    // SAFETY: the memory holds that many, and outlives the buffer.
    let mut foreign = unsafe { queue.device().foreign_buffer::<u32>(raw, LEN - 4) }?;
    assert!(!foreign.view(..)?.is_aligned_to(8) && foreign.view(1..)?.is_aligned_to(16));
    assert_eq!(other.raw_memory(&foreign)?, raw);
    // One block, to be slow.
    other.launch(Launch::new(1, 256), step, (&mut foreign,))?;
    drop(foreign);
    let want = [&start[..3], &stepped(&start[3..LEN - 1]), &start[LEN - 1..]].concat();
    same(&queue.download(&owner)?, want);
    Ok(())
}

fn foreign_memory_that_is_wrong(queue: &Queue) -> Check {
    let (device, owner) = (queue.device(), queue.zeros::<u8>(1 << 20)?);
    let (null, odd) = (std::ptr::null_mut(), queue.raw_memory(owner.view(1..)?)?);
    // SAFETY: each is refused.
    unsafe {
        rejected(
            device.foreign_buffer::<u32>(odd, 1),
            ErrorKind::InvalidArgument,
            "not aligned to 4",
        );
        let nulls = [
            RawMemory::Cuda { address: 0 },
            RawMemory::OpenCl { memory: null, offset: 0 },
            RawMemory::Cpu { address: null },
        ];
        for raw in nulls {
            rejected(device.foreign_buffer::<u8>(raw, 0), ErrorKind::InvalidArgument, "null");
        }
        if device.backend() == Backend::OpenCl {
            rejected(
                device.foreign_buffer::<u8>(odd, 2 << 20),
                ErrorKind::InvalidArgument,
                "too few",
            );
            let elsewhere = opened_again(queue)?.foreign_buffer::<u8>(odd, 1);
            rejected(elsewhere, ErrorKind::WrongDevice, "another context");
        }
    }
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
