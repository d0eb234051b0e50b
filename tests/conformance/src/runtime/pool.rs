//! The memory of dropped buffers.

use crate::authoring::split::{step, stepped};
use crate::harness::*;

cases![busy_memory_is_not_given_to_another_queue];
// A case that runs out of memory empties every pool.
cases![alone: a_loop_reuses_one_block, stays_within_its_limit, full_device_stays_usable];

/// The bytes in buffers, and those in the pool.
fn held(device: &Device) -> Check<(usize, usize)> {
    let memory = device.memory()?;
    Ok((memory.buffer_bytes, memory.pooled_bytes))
}

fn a_loop_reuses_one_block(queue: &Queue) -> Check {
    let queue = opened_again(queue)?.queue()?;
    for len in (900..=1000).rev() {
        let mut temporary = queue.zeros::<u32>(len)?;
        same(&queue.download(&temporary)?, vec![0; len]);
        queue.fill(&mut temporary, UNTOUCHED)?;
        assert_eq!(held(queue.device())?, (4000, 0));
    }
    // So small a buffer does not take the pooled block, most of which it would waste.
    let _small = queue.zeros::<u32>(10)?;
    assert_eq!(held(queue.device())?, (40, 4000));
    queue.device().clear_pool();
    assert_eq!(held(queue.device())?, (40, 0));
    Ok(())
}

fn stays_within_its_limit(queue: &Queue) -> Check {
    let queue = opened_again(queue)?.queue()?;
    let device = queue.device();
    device.set_pool_limit(50_000);
    let buffers = [10_000, 20_000, 30_000, 60_000].map(|bytes| queue.zeros::<u8>(bytes));
    for (buffer, pooled) in buffers.into_iter().zip([10_000, 30_000, 50_000, 50_000]) {
        drop(buffer?);
        assert_eq!(device.memory()?.pooled_bytes, pooled);
    }
    device.set_pool_limit(0);
    drop(queue.zeros::<u8>(1)?);
    assert_eq!(held(device)?, (0, 0));
    Ok(())
}

fn busy_memory_is_not_given_to_another_queue(queue: &Queue) -> Check {
    const LEN: usize = 1 << 19;
    let (other, start) = (queue.device().queue()?, inputs::random(LEN));
    let mut out = queue.zeros::<u32>(LEN)?;
    for next_owner in [queue, &other] {
        let mut temporary = queue.upload(&start)?;
        // One block, to be slow.
        queue.launch(Launch::new(1, 256), step, (&mut temporary,))?;
        queue.copy(&temporary, &mut out)?;
        drop(temporary);
        let next = next_owner.zeros::<u32>(LEN)?;
        same(&other.download(&next)?, vec![0; LEN]);
        same(&queue.download(&out)?, stepped(&start));
    }
    Ok(())
}

fn full_device_stays_usable(queue: &Queue) -> Check {
    // Only NVIDIA's GPUs have a compute capability. Another's memory may be the host's.
    let info = queue.device().info();
    let Some(total) = info.memory_bytes.filter(|_| info.compute_capability.is_some()) else {
        return Err(Stop::Skipped(
            "the memory may be the host's, which the system would end the suite for filling",
        ));
    };
    let (start, other) = (inputs::random(1000), opened_again(queue)?.queue()?);
    let (mut earlier, mut hoard) = (queue.upload(&start)?, Vec::new());
    other.device().set_pool_limit(usize::MAX);
    let refusal = (0..17).try_for_each(|_| other.zeros::<u8>(total / 16).map(|it| hoard.push(it)));
    let error = rejected(refusal, ErrorKind::OutOfMemory, "drop some buffers");
    assert_eq!(error.operation(), Some(Operation::Allocate));
    other.wait()?;
    queue.launch(Launch::cover(1000), step, (&mut earlier,))?;

    // This fits only once the other device's pool is given back.
    drop(hoard);
    let large = queue.zeros::<u8>(total / 8)?;
    same(&queue.download(large.view(large.len() - 9..)?)?, [0; 9]);
    same(&queue.download(&earlier)?, stepped(&start));
    drop(large);
    queue.device().clear_pool();
    Ok(())
}
