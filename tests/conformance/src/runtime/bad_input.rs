//! Calls that are wrong. Each gives a clear error and loses nothing.

use ErrorKind::{Build, InvalidArgument, InvalidLaunch, OutOfMemory, WrongDevice};

use crate::authoring::demo::reverse_tiles;
use crate::authoring::split::{step, stepped, visit_pixels};
use crate::harness::*;

cases![
    empty_launches_do_nothing,
    oversized_blocks,
    oversized_grids,
    oversized_offsets,
    too_much_shared_memory,
    wrong_fixed_block,
    unseen_instance,
    buffer_of_another_device,
    ragged_rows,
    window_outside_the_image,
    view_outside_the_buffer,
    unequal_lengths,
    failed_allocation,
];

/// Runs `misuse` between two launches, neither of which it may disturb.
fn harmless(queue: &Queue, misuse: impl FnOnce(&mut Buffer<u32>) -> Check) -> Check {
    let start = inputs::random(512);
    let mut buffer = queue.upload(&start)?;
    queue.launch(Launch::cover(512), step, (&mut buffer,))?;
    misuse(&mut buffer)?;
    queue.launch(Launch::cover(512), step, (&mut buffer,))?;
    same(&queue.download(&buffer)?, stepped(&stepped(&start)));
    Ok(())
}

fn invalid(queue: &Queue, launches: &[Launch], words: &str) -> Check {
    harmless(queue, |buffer| {
        for &launch in launches {
            rejected(queue.launch(launch, step, (&mut *buffer,)), InvalidLaunch, words);
        }
        Ok(())
    })
}

fn empty_launches_do_nothing(queue: &Queue) -> Check {
    let exact = [
        Launch::new(0, 256),
        Launch::new(4, 0),
        Launch::new((2, 0), 256),
        Launch::new(1, (8, 8, 0)),
    ];
    harmless(queue, |buffer| {
        for launch in exact.into_iter().chain([Launch::cover(0), Launch::cover((5, 0, 5))]) {
            queue.launch(launch, step, (buffer.view_mut(..0)?,))?;
            rejected(queue.launch(launch, step, (&mut *buffer,)), InvalidLaunch, "no threads");
        }
        Ok(())
    })
}

fn oversized_blocks(queue: &Queue) -> Check {
    let blocks = [(1025, 1, 1), (33, 32, 1), (1, 1, 65), (1 << 32, 1 << 32, 1), (usize::MAX, 1, 1)];
    invalid(queue, &blocks.map(|block| Launch::new(1, block)), "1024")
}

fn oversized_grids(queue: &Queue) -> Check {
    let grids =
        [(1 << 31, 1, 1), (1, 65536, 1), (1, 1, 65536), ((1 << 32) + 1, 1, 1), (usize::MAX, 2, 2)];
    invalid(queue, &grids.map(|grid| Launch::new(grid, 256)), "65535")?;
    invalid(queue, &[Launch::cover(usize::MAX), Launch::cover((1, 1 << 20))], "65535")?;
    invalid(queue, &[Launch::new(((1 << 31) - 1, 65535, 65535), 256)], "2^63")
}

fn oversized_offsets(queue: &Queue) -> Check {
    let launch = Launch::new(1, 256);
    invalid(queue, &[launch.offset((1 << 63) - 255, 0, 0), launch.offset(0, 0, usize::MAX)], "2^63")
}

fn too_much_shared_memory(queue: &Queue) -> Check {
    let launch = Launch::new(1, 256);
    invalid(
        queue,
        &[launch.shared::<u8>((48 << 10) + 1), launch.shared::<u64>(usize::MAX)],
        "48 KiB",
    )
}

fn wrong_fixed_block(queue: &Queue) -> Check {
    let x = queue.zeros::<u32>(512)?;
    harmless(queue, |buffer| {
        for launch in [Launch::new(4, 128), Launch::new(1, 512), Launch::new(2, (16, 16))] {
            let error = rejected(
                queue.launch(launch, reverse_tiles::<u32>, (&x, &mut *buffer)),
                InvalidLaunch,
                "256",
            );
            assert!(error.to_string().contains("reverse_tiles"), "{error}");
        }
        Ok(())
    })
}

/// Only the host build has this module, so the GPU build does not see the instance it launches.
fn unseen_instance(queue: &Queue) -> Check {
    let (x, mut out) = (queue.zeros::<i32>(256)?, queue.upload(&[7; 256])?);
    let is_cpu = queue.device().backend() == Backend::Cpu;
    harmless(queue, |_| {
        let launched = queue.launch(Launch::new(1, 256), reverse_tiles::<i32>, (&x, &mut out));
        if is_cpu {
            return Ok(launched?);
        }
        rejected(launched, Build, "reverse_tiles<i32>");
        Ok(())
    })?;
    same(&queue.download(&out)?, [if is_cpu { 0 } else { 7 }; 256]);
    Ok(())
}

fn buffer_of_another_device(queue: &Queue) -> Check {
    // These are opened anew, so one of them is the same hardware.
    for device in Device::all()? {
        let other = device.queue()?;
        let mut foreign = other.upload(&[7u32; 512])?;
        harmless(queue, |own| {
            let results = [
                queue.launch(Launch::cover(512), step, (&mut foreign,)),
                queue.launch(Launch::cover(512), reverse_tiles::<u32>, (&foreign, &mut *own)),
                queue.copy(&foreign, &mut *own),
                queue.copy(&*own, &mut foreign),
                queue.write(&mut foreign, &[0; 512]),
                queue.fill(&mut foreign, 0),
                queue.read(&foreign, &mut [0; 512]),
                queue.download(&foreign).map(drop),
            ];
            for result in results {
                rejected(result, WrongDevice, device.name());
            }
            Ok(())
        })?;
        same(&other.download(&foreign)?, [7; 512]);
    }
    Ok(())
}

fn ragged_rows(queue: &Queue) -> Check {
    let mut image = queue.zeros(12)?;
    for width in [0, 5, 13, usize::MAX] {
        rejected(
            queue.launch(Launch::new(1, 256), visit_pixels, (image.rows_mut(width),)),
            InvalidArgument,
            "rows",
        );
    }
    same(&queue.download(&image)?, [[0; 5]; 12]);
    Ok(())
}

fn window_outside_the_image(queue: &Queue) -> Check {
    let mut image = queue.zeros(12)?;
    for [left, right, top, bottom] in
        [[0, 5, 0, 3], [0, 4, 0, 4], [3, 2, 0, 3], [5, 5, 0, 3], [0, 4, 1, usize::MAX]]
    {
        let rows = image.rows_mut(4).window(left..right, top..bottom);
        rejected(
            queue.launch(Launch::new(1, 256), visit_pixels, (rows,)),
            InvalidArgument,
            "window",
        );
    }
    same(&queue.download(&image)?, [[0; 5]; 12]);
    Ok(())
}

fn view_outside_the_buffer(queue: &Queue) -> Check {
    harmless(queue, |buffer| {
        for [start, end] in [[0, 513], [513, 513], [9, 8], [usize::MAX, 0]] {
            rejected(buffer.view(start..end), InvalidArgument, "512");
        }
        rejected(buffer.view_mut(..=usize::MAX), InvalidArgument, "512");
        rejected(buffer.split_at_mut(513), InvalidArgument, "512");
        rejected(buffer.view(..10)?.view(..11), InvalidArgument, "10");
        Ok(())
    })
}

fn unequal_lengths(queue: &Queue) -> Check {
    let (short, mut host) = (queue.zeros::<u32>(511)?, [7; 513]);
    harmless(queue, |buffer| {
        rejected(queue.copy(&short, &mut *buffer), InvalidArgument, "511");
        rejected(queue.write(&mut *buffer, &host), InvalidArgument, "513");
        rejected(queue.read(&*buffer, &mut host), InvalidArgument, "513");
        Ok(())
    })?;
    same(&host, [7; 513]);
    Ok(())
}

fn failed_allocation(queue: &Queue) -> Check {
    harmless(queue, |_| {
        rejected(queue.zeros::<u8>(1 << 60), OutOfMemory, "bytes");
        rejected(queue.zeros::<u8>(usize::MAX), OutOfMemory, "bytes");
        // The size in bytes wraps to 8.
        rejected(queue.zeros::<u64>((1 << 61) + 1), OutOfMemory, "bytes");
        Ok(())
    })
}
