//! The runtime under many threads, long runs and large buffers.

use std::any::Any;
use std::boxed::Box;
use std::{fs, thread};

use crate::authoring::demo::saxpy;
use crate::authoring::split::{step, stepped};
use crate::harness::*;
use crate::probes::{number_bytes, poke};

cases![sixteen_threads_share_everything, drops_in_any_order];
cases![alone: memory_stays_flat, past_4_gib];
children![long_run];

fn sixteen_threads_share_everything(queue: &Queue) -> Check {
    const LAUNCHES: usize = 100_000 / 16;
    let device = queue.device();
    let queues = [queue.clone(), device.queue()?, device.queue()?, device.queue()?];
    let x = queue.upload(&Vec::from_iter((0..64u8).map(f32::from)))?;
    // The threads also write their own parts of one buffer.
    let mut results = queue.zeros::<f32>(16 * 64)?;
    let work = |number: usize, result: ViewMut<f32>| -> Check {
        let (mut random, a) = (fastrand::Rng::with_seed(number as u64), number as f32 + 1.0);
        let (mut queue, mut y) = (&queues[0], queues[number % 4].zeros::<f32>(64)?);
        for done in 1..=LAUNCHES {
            queue.launch(Launch::new(1, 256), saxpy, (a, &x, &mut y))?;
            match random.u16(..400) {
                0..20 => queue = &queues[random.usize(..4)],
                20 => same(&queue.download(&y)?, (0..64).map(|i| a * (i * done) as f32)),
                21..25 => {
                    let mut moved = queue.zeros::<f32>(64)?;
                    queue.copy(&y, &mut moved)?;
                    y = moved;
                }
                _ => {}
            }
        }
        Ok(queue.copy(&y, result)?)
    };
    thread::scope(|scope| {
        let (mut rest, mut threads) = (results.view_mut(..)?, Vec::new());
        for number in 0..16 {
            let own;
            (own, rest) = rest.into_split_at_mut(64)?;
            threads.push(scope.spawn(move || work(number, own)));
        }
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    let want = (1..=16).flat_map(|a| (0..64).map(move |i| (a * i * LAUNCHES) as f32));
    same(&queue.download(&results)?, want);
    Ok(())
}

/// Every order of the device, the queue and the buffer, with a replay, an event and a pinned array
/// in among them.
fn drops_in_any_order(queue: &Queue) -> Check {
    const LEN: usize = 1 << 18;
    let (start, mut random) = (inputs::random(LEN), fastrand::Rng::with_seed(5));
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let device = opened_again(queue)?;
        let (queue, mut result) = (device.queue()?, device.pinned::<u32>(LEN)?);
        let (mut buffer, mut spare) = (queue.upload(&start)?, device.pinned::<u32>(LEN)?);
        let mut recording = queue.recording();
        // One block, to be slow.
        recording.launch(Launch::new(1, 256), step, (&mut buffer,))?;
        let mut replay = recording.finish()?;
        replay.run()?;
        queue.launch(Launch::new(1, 256), step, (&mut buffer,))?;
        queue.read_async(&buffer, &mut result, ..)?;
        queue.read_async(&buffer, &mut spare, ..)?;

        let extras: [Box<dyn Any>; 3] =
            [Box::new(replay), Box::new(queue.record_event()?), Box::new(spare)];
        let mut main: [Option<Box<dyn Any>>; 3] =
            [Some(Box::new(device)), Some(Box::new(queue)), Some(Box::new(buffer))];
        let mut all: Vec<_> = order.into_iter().filter_map(|index| main[index].take()).collect();
        extras.into_iter().for_each(|extra| all.insert(random.usize(..=all.len()), extra));
        drop(all);
        same(result.slice(..)?, stepped(&stepped(&start)));
    }
    Ok(())
}

fn memory_stays_flat(queue: &Queue) -> Check {
    if !cfg!(target_os = "linux") {
        return Err(Stop::Skipped("it reads /proc"));
    }
    Child::named("long_run").output_on(queue.device()).map(drop)
}

#[derive(Debug, Default)]
struct MemoryUse {
    /// The process's peak resident memory.
    host_mib: usize,
    device_mib: usize,
}

fn memory_use(device: &Device) -> Check<MemoryUse> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    let memory = device.memory()?;
    let by_dx = memory.buffer_bytes + memory.pooled_bytes;
    let on_device =
        memory.total_bytes.zip(memory.free_bytes).map_or(by_dx, |(all, free)| all - free);
    Ok(MemoryUse { host_mib: peak.unwrap().parse::<usize>()? >> 10, device_mib: on_device >> 20 })
}

/// It never waits between rounds. A leak of 16 bytes in each launch would show.
fn long_run() -> Check {
    const ROUNDS: usize = 10_000;
    const SLACK_MIB: usize = 12;
    let queue = Device::best()?.queue()?;
    let (x, mut y) = (queue.upload(&[1.0f32])?, queue.zeros::<f32>(1)?);
    let (mut random, mut warm) = (fastrand::Rng::with_seed(1), MemoryUse::default());
    for round in 0..ROUNDS {
        let mut temporary = queue.zeros::<f32>(random.usize(1..1 << 16))?;
        for _ in 0..100 {
            queue.launch(Launch::new(1, 1), saxpy, (1.0, &x, temporary.view_mut(..1)?))?;
        }
        queue.launch(Launch::new(1, 1), saxpy, (1.0, &temporary, &mut y))?;
        if round % 10 == 0 {
            // A queue that comes and goes must leave nothing behind in the one that stays.
            queue.device().queue()?.fill(&mut temporary, 0.0)?;
            queue.fill(&mut temporary, 1.0)?;
        }
        if round == ROUNDS / 10 {
            warm = memory_use(queue.device())?;
        }
    }
    same(&queue.download(&y)?, [100.0 * ROUNDS as f32]);
    let end = memory_use(queue.device())?;
    assert!(end.host_mib <= warm.host_mib + SLACK_MIB, "from {warm:?} to {end:?}");
    assert!(end.device_mib <= warm.device_mib + SLACK_MIB, "from {warm:?} to {end:?}");
    Ok(())
}

fn past_4_gib(queue: &Queue) -> Check {
    const LEN: usize = (1 << 32) + (1 << 20);
    let info = queue.device().info();
    let room = info
        .memory_bytes
        .map_or(0, |bytes| bytes / 3)
        .min(info.max_buffer_bytes.unwrap_or(usize::MAX));
    if !queue.device().is_gpu() || room < LEN {
        return Err(Stop::Skipped("it needs a GPU with room for two such buffers"));
    }
    let (mut a, mut b) = (queue.zeros::<u8>(LEN)?, queue.zeros::<u8>(LEN)?);
    let holds = |buffer: &Buffer<u8>, want: &dyn Fn(usize) -> u8| -> Check {
        for start in [0, (1 << 31) - 500, (1 << 32) - 500, LEN - 1000] {
            same(
                &queue.download(buffer.view(start..start + 1000)?)?,
                (start..start + 1000).map(want),
            );
        }
        Ok(())
    };
    // A thread for each element, and then a grid that strides.
    for launch in [Launch::cover(LEN), Launch::new(4096, 256)] {
        queue.fill(&mut a, 255)?;
        holds(&a, &|_| 255)?;
        queue.launch(launch, number_bytes, (&mut a,))?;
        holds(&a, &|i| (i % 251) as u8)?;
    }
    queue.copy(&a, &mut b)?;
    queue.write(b.view_mut(1 << 32..(1 << 32) + 1)?, &[255])?;
    // SAFETY: the one thread writes an element.
    unsafe {
        queue.launch_unsafe(Launch::new(1, 1).offset(LEN - 2, 0, 0), poke, (&mut b, 1, true))
    }?;
    holds(&b, &|i| {
        if i == 1 << 32 {
            255
        } else if i == LEN - 1 {
            1
        } else {
            (i % 251) as u8
        }
    })?;

    let mut recording = queue.recording();
    recording.fill(&mut a, 9)?;
    recording.copy(&a, &mut b)?;
    recording.finish()?.run()?;
    holds(&b, &|_| 9)?;
    drop((a, b));
    queue.device().clear_pool();
    Ok(())
}
