//! Replay, temporary buffers, and copies that overlap with kernels.

use std::time::Instant;

use anyhow::bail;
use dx_bench::stream::saxpy;

use super::prelude::*;
use crate::peers::Driver;
use crate::peers::cuda::Cuda;
use crate::race::Lap;
use crate::target::Peers;

const STEPS: usize = 200;

pub fn run(suite: &mut Suite) {
    let on_cuda = |group| Groups { cuda: Some(group), ..Groups::NONE };
    suite.row("replay", on_cuda(Group::Launch), |on| replay(on, 256));
    suite.row("replay, 2^20 threads", on_cuda(Group::Launch), |on| replay(on, 1 << 20));
    suite.row("temporary buffer", on_cuda(Group::Other), temporary);
    let on_gpus = Groups { opencl_gpu: Some(Group::Other), ..on_cuda(Group::Other) };
    suite.row("overlapped copies", on_gpus, pipeline);
}

/// Each side adds ones to a buffer of its own, `STEPS` times in a lap that ends with a wait.
struct Sums<'a> {
    on: &'a Target,
    cuda: &'a Cuda,
    x: Buffer<f32>,
    y: Buffer<f32>,
    /// The peer's `x` and `y`.
    peer_buffers: [Buffer<f32>; 2],
    peer_addresses: [usize; 2],
}

impl<'a> Sums<'a> {
    fn new(on: &'a Target, len: usize) -> Result<Self> {
        let Peers::Cuda(cuda) = &on.peers else { bail!("the peer is CUDA's") };
        let pair = || anyhow::Ok([on.queue.upload(&vec![1.0; len])?, on.queue.zeros(len)?]);
        let ([x, y], peer_buffers) = (pair()?, pair()?);
        let peer_addresses = [on.address(&peer_buffers[0])?, on.address(&peer_buffers[1])?];
        on.queue.wait()?;
        Ok(Self { on, cuda, x, y, peer_buffers, peer_addresses })
    }

    fn race(
        &mut self,
        mut dx: impl FnMut(&Buffer<f32>, &mut Buffer<f32>) -> dx_runtime::Result<()>,
        peer: impl Fn() -> Result<()>,
    ) -> Result<Times> {
        let mut laps = [0, 0];
        let times = self.on.interleave(BOTH, |side| {
            laps[side as usize] += 1;
            let start = Instant::now();
            match side {
                Side::Dx => dx(&self.x, &mut self.y).and_then(|()| self.on.queue.wait())?,
                Side::Peer => peer().and_then(|()| self.cuda.finish())?,
            }
            Ok(Lap::Host(start.elapsed()))
        })?;
        let [_, peer_y] = &self.peer_buffers;
        for (y, laps) in [&self.y, peer_y].into_iter().zip(laps) {
            check::each(&self.on.queue.download(y)?, |_, &y| y == (laps * STEPS) as f32)?;
        }
        Ok(times.per(STEPS))
    }
}

fn replay(on: &Target, len: usize) -> Result<Times> {
    let (mut sums, mut recording) = (Sums::new(on, len)?, on.queue.recording());
    for _ in 0..STEPS {
        recording.launch(Launch::cover(len), saxpy, (1.0, &sums.x, &mut sums.y))?;
    }
    let mut replay = recording.finish()?;
    // SAFETY: the peer's buffers have that length, and each lap ends with a wait.
    let graph = unsafe { sums.cuda.saxpy_graph(sums.peer_addresses, len as u32, STEPS as u32) }?;
    Ok(sums.race(|_, _| replay.run(), graph)?.against(Peer::CudaGraph))
}

fn temporary(on: &Target) -> Result<Times> {
    const LEN: usize = 1 << 16;
    let mut sums = Sums::new(on, LEN)?;
    let dx = |x: &Buffer<f32>, y: &mut Buffer<f32>| {
        (0..STEPS).try_for_each(|_| {
            let mut temporary = on.queue.zeros::<f32>(LEN)?;
            on.queue.launch(Launch::cover(LEN), saxpy, (1.0, x, &mut temporary))?;
            on.queue.launch(Launch::cover(LEN), saxpy, (1.0, &temporary, &mut *y))
        })
    };
    // SAFETY: as in `replay`.
    let add = unsafe { sums.cuda.temporary(sums.peer_addresses, LEN as u32) }?;
    Ok(sums.race(dx, || (0..STEPS).try_for_each(|_| add()))?.against(Peer::CudaPool))
}

/// Parts are uploaded, go through some launches and are downloaded. dx's side has a queue for each
/// stage, and the peer is dx with one queue for all.
fn pipeline(on: &Target) -> Result<Times> {
    const PARTS: usize = 16;
    const LAUNCHES: usize = 20;
    let (device, queue, len) =
        (on.queue.device(), &on.queue, on.scale.pick([1 << 22, 1 << 16, 1 << 10]));
    let (writer, reader, ones) =
        (device.queue()?, device.queue()?, queue.upload(&vec![1.0f32; len])?);
    let (mut input, mut output) =
        (device.pinned::<f32>(PARTS * len)?, device.pinned::<f32>(PARTS * len)?);
    let mut buffers = [queue.zeros::<f32>(len)?, queue.zeros(len)?, queue.zeros(len)?];
    let first = |i: usize| (i % 1001) as f32;
    input.slice_mut(..)?.iter_mut().enumerate().for_each(|(i, x)| *x = first(i));

    let mut lap = |side, output: &mut dx_runtime::Pinned<f32>| {
        let [writer, reader] = if side == Side::Dx { [&writer, &reader] } else { [queue; 2] };
        let start = Instant::now();
        for part in 0..PARTS {
            let (range, buffer) = (part * len..(part + 1) * len, &mut buffers[part % 3]);
            writer.write_async(&mut *buffer, &input, range.clone())?;
            for _ in 0..LAUNCHES {
                queue.launch(Launch::cover(len), saxpy, (1.0, &ones, &mut *buffer))?;
            }
            reader.read_async(&*buffer, output, range)?;
        }
        output.slice(..)?;
        anyhow::Ok(Lap::Host(start.elapsed()))
    };
    for &side in BOTH {
        output.slice_mut(..)?.fill(check::poison());
        lap(side, &mut output)?;
        check::each(output.slice(..)?, |i, &y| y == first(i) + LAUNCHES as f32)?;
    }
    Ok(on.interleave(BOTH, |side| lap(side, &mut output))?.against(Peer::OneQueue))
}
