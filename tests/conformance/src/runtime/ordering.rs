//! Random work on ranges of a few buffers, spread over several queues, against one plain loop.

use crate::authoring::split::{step, stepped};
use crate::harness::*;

cases![random_work_on_many_queues];

const LEN: usize = 1 << 16;

fn random_work_on_many_queues(queue: &Queue) -> Check {
    (0..4).try_for_each(|seed| play(queue.device(), &mut fastrand::Rng::with_seed(seed)))
}

fn play(device: &Device, random: &mut fastrand::Rng) -> Check {
    let mut queues = [device.queue()?, device.queue()?, device.queue()?];
    let mut buffers = [queues[0].zeros::<u32>(LEN)?, queues[1].zeros::<u32>(LEN)?];
    let (mut pinned, mut on_host) = (device.pinned::<u32>(LEN)?, vec![0; LEN]);
    let mut want = [vec![0; LEN], vec![0; LEN]];
    for turn in 0..400 {
        // Short ranges exceed the number of uses that a buffer tracks separately. Work on long ones
        // is still running at the next call.
        let len = if random.u8(..4) == 0 { random.usize(..=LEN) } else { random.usize(..LEN / 64) };
        let [here, there] =
            [(); 2].map(|()| random.usize(..=LEN - len)).map(|start| start..start + len);
        if random.bool() {
            buffers.reverse();
            want.reverse();
        }
        let (queue, [buffer, other], [model, other_model]) =
            (&mut queues[random.usize(..3)], &mut buffers, &mut want);
        let (view, part) = (buffer.view_mut(here.clone())?, &mut model[here]);
        match random.u8(..40) {
            0..12 => {
                queue.launch(Launch::new(1, 256), step, (view,))?;
                part.copy_from_slice(&stepped(part));
            }
            12..22 => {
                queue.copy(other.view(there.clone())?, view)?;
                part.copy_from_slice(&other_model[there]);
            }
            22..27 => {
                queue.fill(view, turn)?;
                part.fill(turn);
            }
            27..31 => {
                queue.write_async(view, &pinned, there.clone())?;
                part.copy_from_slice(&on_host[there]);
            }
            31..35 => {
                queue.read_async(view, &mut pinned, there.clone())?;
                on_host[there].copy_from_slice(part);
            }
            35 => {
                pinned.slice_mut(there.clone())?.iter_mut().for_each(|word| *word ^= turn);
                on_host[there].iter_mut().for_each(|word| *word ^= turn);
            }
            36 => same(&queue.download(view)?, part.iter().copied()),
            37 => *queue = device.queue()?,
            _ => {
                let mut new = queue.zeros::<u32>(LEN)?;
                queue.copy(&*buffer, &mut new)?;
                *buffer = new;
            }
        }
    }
    same(pinned.slice(..)?, on_host);
    for (buffer, want) in buffers.iter().zip(want) {
        same(&queues[0].download(buffer)?, want);
    }
    Ok(())
}
